"""A Gz renderer's triangles once they are in screen space: the picture that they make, and why a pixel is as it is."""

from dataclasses import dataclass

import numpy as np

from raster.arrays import Array
from raster.caching import cached
from raster.course.gz_shading import Shader, normalized, to_bytes
from raster.course.screen import scan, screen_vertices
from raster.options import Size
from raster.scene.mesh import Mesh


@dataclass(frozen=True)
class ScreenTriangles:
    """Those that were not skipped."""

    number: Array
    """(t,) each one's place among all that were put, from 0."""
    instance: Array
    """(t,) which matrix it was put under, counting from 0 those that drew something."""
    screen: Array
    """(t, 3, 3)"""
    normals: Array
    """(t, 3, 3) in image space."""
    colors: Array
    """(t, 3) for flat shading."""
    shader: Array
    """(t,) an index into the shaders."""


@dataclass(frozen=True)
class GzPixel:
    """One pixel, in the numbers that a student's own rasterizer has."""

    instance: int
    triangle: int
    """Its place among all that were put, from 0."""
    screen: Array
    """(3, 3): each vertex's screen x, y and z."""
    barycentrics: Array
    depth: float
    """Screen z."""
    normals: Array
    """(3, 3): each vertex's, in image space."""
    normal: Array
    shading: str
    vertex_colors: Array | None
    """(3, 3) under Gouraud shading."""
    color: tuple[int, ...]
    """Bytes, as in the file."""

    def __str__(self) -> str:
        lines = [f"instance      {self.instance}", f"triangle      {self.triangle} (the first is 0)"]
        for index, ((x, y, z), normal) in enumerate(zip(self.screen, self.normals, strict=True)):
            lit = "" if self.vertex_colors is None else f"  colour {_spelt(self.vertex_colors[index])}"
            lines.append(f"vertex {index}      screen ({x:z.3f}, {y:z.3f}, {z:z.0f})  normal {_spelt(normal)}{lit}")
        lines += [f"barycentrics  {_spelt(self.barycentrics)}", f"depth         {self.depth:.0f} (screen z)"]
        lines += [f"normal        {_spelt(self.normal)} in image space", f"colour        {self.color}, {self.shading}"]
        return "\n".join(lines)


def _spelt(values: Array) -> str:
    return "(" + ", ".join(f"{value:z.4f}" for value in values) + ")"


class GzImage:
    def __init__(self, triangles: ScreenTriangles, shaders: list[Shader], size: Size, background: Array) -> None:
        # Reversed: of two equal depths Gz keeps the first, and the pipeline the last.
        triangles = ScreenTriangles(**{name: values[::-1] for name, values in vars(triangles).items()})
        self._triangles, self._shaders, self._background = triangles, shaders, background
        corners = triangles.screen.reshape(-1, 3)
        self._mesh = Mesh(screen_vertices(corners), np.arange(len(corners)).reshape(-1, 3))
        self._frame = scan(self._mesh, size)

    @property
    def numbers(self) -> Array:
        """(h, w): the triangle at each pixel, or −1."""
        numbers: Array = np.append(self._triangles.number, -1)[self._frame.triangles]
        return numbers

    @cached
    def pixels(self) -> Array:
        """(h, w, 3) uint8"""
        triangles, covered = self._triangles, self._frame.ids >= 0
        shown = self._frame.triangles[covered]
        pixels = np.empty((*covered.shape, 3), np.uint8)
        pixels[:] = self._background
        if all(shader.shading == "flat" for shader in self._shaders):
            pixels[covered] = to_bytes(triangles.colors)[shown]
            return pixels
        # Three values cross each triangle: its colour if it is flat or Gouraud, and its normal if it is Phong.
        values = np.repeat(triangles.colors[:, None], 3, axis=1)
        for shader, own in self._by_shader(triangles.shader):
            if shader.shading != "flat":
                normals = triangles.normals[own]
                lit = shader.shading == "gouraud"
                values[own] = shader.lit(normals.reshape(-1, 3)).reshape(-1, 3, 3) if lit else normals
        colors = self._frame.interpolate(self._mesh, values.reshape(-1, 3), perspective=False)[covered]
        for shader, own in self._by_shader(triangles.shader[shown]):
            if shader.shading == "phong":
                colors[own] = shader.lit(normalized(colors[own]))
        pixels[covered] = to_bytes(colors)
        return pixels

    def _by_shader(self, indices: Array) -> list[tuple[Shader, Array]]:
        order = np.argsort(indices, kind="stable")
        groups = np.split(order, np.searchsorted(indices[order], np.arange(1, len(self._shaders))))
        return list(zip(self._shaders, groups, strict=True))

    def inspect(self, x: int, y: int) -> GzPixel | None:
        """None where the background shows."""
        height, width = self._frame.ids.shape
        if not (0 <= x < width and 0 <= y < height):
            raise ValueError(f"pixel ({x}, {y}) is outside the {width}×{height} image")
        report = self._frame.inspect(x, y)
        if report is None:
            return None
        triangles, index, weights = self._triangles, report.triangle, np.asarray(report.barycentrics)
        shader = self._shaders[triangles.shader[index]]
        screen, normals = triangles.screen[index], triangles.normals[index]
        return GzPixel(
            instance=int(triangles.instance[index]),
            triangle=int(triangles.number[index]),
            screen=screen,
            barycentrics=weights,
            depth=float(weights @ screen[:, 2]),
            normals=normals,
            normal=normalized(weights @ normals),
            shading=shader.shading,
            vertex_colors=shader.lit(normals) if shader.shading == "gouraud" else None,
            color=tuple(self.pixels[y, x].tolist()),
        )
