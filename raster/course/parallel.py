"""The simplest camera: (x, y, z) projects to (x, y), and faces are painted in turn, with no depth test."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, finite, frozen
from raster.camera.transforms import transform_points
from raster.course.screen import line_pixels, scan, screen_vertices
from raster.formats.course.dat import parse_indexed
from raster.formats.source import Source
from raster.options import Color, parse_color, parse_size
from raster.output.atomic import PathLike
from raster.output.stills import save_image
from raster.scene.mesh import Mesh
from raster.scene.picture import rgba_bytes

_ROUNDING = 1e-12
"""A turn of 90° leaves this much in a coefficient that should be zero."""


class Face:
    """A polygon, wound counter-clockwise as seen from its front."""

    def __init__(self, vertices: ArrayLike, color: Color = (0.5, 0.5, 0.5)) -> None:
        self.vertices = finite(vertices, (max(3, len(np.asarray(vertices))), 3), "a face's vertices")
        self.color = parse_color(color)

    def set_color(self, red: float, green: float, blue: float) -> None:
        self.color = parse_color((red, green, blue))

    @property
    def plane(self) -> tuple[float, float, float, float]:
        """(a, b, c, d) of ax + by + cz − d = 0, with (a, b, c) of length 1. It follows the vertices."""
        centre = self.vertices.mean(axis=0)
        # Newell's sum is right for concave faces too.
        normal = np.cross(self.vertices - centre, np.roll(self.vertices, -1, axis=0) - centre).sum(axis=0)
        normal /= np.linalg.norm(normal) or 1
        normal[np.abs(normal) < _ROUNDING] = 0
        (a, b, c), d = normal.tolist(), float(normal @ centre)
        return a, b, c, d if abs(d) > _ROUNDING * np.abs(self.vertices).max() else 0.0

    @property
    def faces_viewer(self) -> bool:
        """Whether a point far up the z axis is in front of its plane."""
        _, _, c, d = self.plane
        return c > 0 or (c == 0 and d < 0)

    def transform(self, matrix: ArrayLike) -> None:
        checked = finite(matrix, (4, 4), "a transform")
        moved = transform_points(checked, self.vertices)
        # A mirror would turn the front to the inside.
        self.vertices = finite(moved[::-1] if np.linalg.det(checked) < 0 else moved, moved.shape, "a face's vertices")


class GObject:
    def __init__(self, faces: Iterable[Face]) -> None:
        self.faces = list(faces)

    @classmethod
    def load(cls, path: PathLike) -> "GObject":
        """From an indexed .dat file."""
        model = parse_indexed(Source(Path(path)))
        faces = {index: Face(model.vertices[face]) for index, face in enumerate(model.faces) if len(face) > 2}
        if model.colors is not None:
            for index, face in faces.items():
                face.set_color(*model.colors[index][:3])
        return cls(faces.values())

    def transform(self, matrix: ArrayLike) -> None:
        for face in self.faces:
            face.transform(matrix)


class Drawable:
    """The film. Its origin is the top-left pixel, and a polygon covers its own outline, corners included."""

    def __init__(self, width: int, height: int, background: Color = (1.0, 1.0, 1.0)) -> None:
        self.width, self.height = parse_size((width, height))
        self.background = parse_color(background)
        self._polygons: list[tuple[Array, Color]] = []

    def clear(self) -> None:
        self._polygons.clear()

    def draw_polygon(self, points: ArrayLike, color: Color) -> None:
        """(n, 2) display coordinates."""
        corners = finite(points, (max(3, len(np.asarray(points))), 2), "a polygon's points")
        self._polygons.append((corners, parse_color(color)))

    @property
    def pixels(self) -> Array:
        """(height, width, 3) uint8, read-only."""
        palette = rgba_bytes(np.array([*(color for _, color in self._polygons), self.background]), "colours")[:, :3]
        return frozen(palette[self._last_painted()])

    def _last_painted(self) -> Array:
        """(height, width): the last polygon over each pixel, or −1."""
        if not self._polygons:
            return np.full((self.height, self.width), -1)
        size, sides = (self.width, self.height), np.array([len(points) for points, _ in self._polygons])
        points = np.concatenate([points for points, _ in self._polygons])
        owner, corners = np.repeat(np.arange(len(sides)), sides), np.arange(len(points))
        # Each polygon is nearer than those before it, so the depth test paints them in order.
        mesh = Mesh(screen_vertices(np.column_stack([points, -owner])), corners, sides=sides)
        last: Array = np.append(owner[mesh.faces[:, 0]], -1)[scan(mesh, size).triangles]
        following = corners + 1
        following[np.cumsum(sides) - 1] -= sides
        edge, (columns, rows) = line_pixels(points, points[following], size)
        np.maximum.at(last, (rows, columns), owner[edge])
        return last

    def save(self, path: PathLike) -> None:
        save_image(path, self.pixels)


class ParallelCamera:
    """Maps a window on the plane z = 0 onto the whole drawable: x' = aX + bX·x and y' = aY + bY·y."""

    def __init__(self, drawable: Drawable, eliminate_back_faces: bool = True) -> None:
        self.drawable = drawable
        self.eliminate_back_faces = eliminate_back_faces
        self.set_window(-1, 1, -1, 1)
        self.click()

    def set_window(self, xmin: float, xmax: float, ymin: float, ymax: float) -> None:
        """Takes effect at the next `click`."""
        if not (0 < xmax - xmin < np.inf and 0 < ymax - ymin < np.inf):
            raise ValueError(f"a window needs xmin < xmax and ymin < ymax, not {xmin}, {xmax}, {ymin}, {ymax}")
        self.xmin, self.xmax, self.ymin, self.ymax = xmin, xmax, ymin, ymax

    def click(self) -> None:
        """Fixes the mapping from the window and the drawable's size. y is up, so ymax lands on row 0."""
        self.width, self.height = self.drawable.width, self.drawable.height
        self.bX = (self.width - 1) / (self.xmax - self.xmin)
        self.bY = -(self.height - 1) / (self.ymax - self.ymin)
        self.aX, self.aY = -self.bX * self.xmin, -self.bY * self.ymax

    def to_display(self, points: ArrayLike) -> Array:
        """(..., 2 or 3) → (..., 2): the column and row of each. Halves round up."""
        exact = np.asarray(points, dtype=np.float64)[..., :2] * (self.bX, self.bY) + (self.aX, self.aY)
        rounded: Array = np.floor(exact + 0.5).astype(np.int64)
        return rounded

    def display_face(self, face: Face) -> None:
        if face.faces_viewer or not self.eliminate_back_faces:
            self.drawable.draw_polygon(self.to_display(face.vertices), face.color)

    def display_object(self, shape: GObject) -> None:
        for face in shape.faces:
            self.display_face(face)
