"""The Gz renderer: a matrix stack, attributes and triangles, in the order that the course's application calls them."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, Matrix, finite
from raster.camera.transforms import IDENTITY
from raster.course.gz_camera import GzCamera, xsp
from raster.course.gz_image import GzImage, GzPixel, ScreenTriangles
from raster.course.gz_shading import Shader, normalized
from raster.options import parse_size, suggestion
from raster.output.atomic import PathLike
from raster.output.stills import save_image

STACK_DEPTH = 100
BACKGROUND = (128, 112, 96)
MODEL_MATRICES = (
    ((3.25, 0, 0, 0), (0, 3.25, 0, -3.25), (0, 0, 3.25, 3.5), (0, 0, 0, 1)),
    ((0.866, 0, -0.5, 0), (0, 1, 0, 0), (0.5, 0, 0.866, 0), (0, 0, 0, 1)),
    ((1, 0, 0, 0), (0, 0.7071, 0.7071, 0), (0, -0.7071, 0.7071, 0), (0, 0, 0, 1)),
)
"""What the course's application pushes, in order: a scale, a turn about y and a turn about x."""


class GzError(ValueError):
    """Where the course's functions return GZ_FAILURE."""


class _Level(NamedTuple):
    to_screen: Matrix
    turn: Array
    """(3, 3) from the model's normals to image space."""


@dataclass
class _Run:
    """Triangles that were put under one matrix and one shader. They are transformed together, when they are needed."""

    level: _Level
    instance: int
    shader: Shader
    positions: list[Array] = field(default_factory=list)
    normals: list[Array] = field(default_factory=list)
    colors: list[Array] = field(default_factory=list)

    def transformed(self, shader: int) -> tuple[Array, Array, Array, Array, Array]:
        """For each triangle: the instance, (3, 4) screen corners before the divide, normals, colour and `shader`."""
        matrix, colors = self.level.to_screen, np.concatenate(self.colors)
        corners = np.concatenate(self.positions).reshape(-1, 3) @ matrix[:, :3].T + matrix[:, 3]
        normals = normalized(np.concatenate(self.normals).reshape(-1, 3) @ self.level.turn.T)
        instances, shaders = np.full(len(colors), self.instance), np.full(len(colors), shader)
        return instances, corners.reshape(-1, 3, 4), normals.reshape(-1, 3, 3), colors, shaders


class GzRender:
    def __init__(self, width: int = 256, height: int = 256) -> None:
        self.size = parse_size((width, height))
        self.camera = GzCamera()
        self._stack = [_Level(xsp(self.size), IDENTITY[:3, :3])]
        self._color = np.ones((1, 3))
        self._background = np.array(BACKGROUND, np.uint8)
        self._shader = Shader()
        self._runs: list[_Run] | None = None
        self._in_screen_space = False
        self._image: GzImage | None = None

    def put_camera(self, camera: GzCamera) -> None:
        """Takes effect at the next `begin_render`."""
        self.camera = camera

    def begin_render(self, screen_space: bool = False) -> None:
        """Clears the image, and leaves Xsp, Xpi and Xiw on the stack; or for `screen_space` just the identity."""
        self._runs, self._image, self._in_screen_space = [], None, screen_space
        self._stack = [_Level(IDENTITY if screen_space else xsp(self.size), IDENTITY[:3, :3])]
        if not screen_space:
            self._stack.append(_Level(self.top @ self.camera.xpi(), IDENTITY[:3, :3]))
            self.push_matrix(self.camera.xiw())

    @property
    def stack(self) -> list[Matrix]:
        """Each level is the product of all that were pushed up to it."""
        return [level.to_screen.copy() for level in self._stack]

    @property
    def top(self) -> Matrix:
        """From the model to the screen."""
        return self._top().to_screen.copy()

    def _top(self) -> _Level:
        if not self._stack:
            raise GzError("the matrix stack is empty")
        return self._stack[-1]

    def push_matrix(self, matrix: ArrayLike) -> None:
        """Multiplies on the right, so the last one pushed acts first."""
        if len(self._stack) == STACK_DEPTH:
            raise GzError(f"matrix stack overflow: it holds {STACK_DEPTH}")
        pushed = finite(matrix, (4, 4), "a matrix")
        # Normals are only rotated: by the nearest rotation to the matrix.
        left, _, right = np.linalg.svd(pushed[:3, :3])
        below = self._stack[-1] if self._stack else _Level(IDENTITY, IDENTITY[:3, :3])
        self._stack.append(_Level(below.to_screen @ pushed, below.turn @ left @ right))

    def pop_matrix(self) -> None:
        if not self._stack:
            raise GzError("matrix stack underflow: it is empty")
        self._stack.pop()

    def put_attribute(
        self, *, color: ArrayLike | None = None, background: ArrayLike | None = None, **shader: Any
    ) -> None:
        """Sets the flat `color` (0 to 1), the `background` (bytes) or fields of `Shader`, from now on."""
        if shader:
            known = [attribute.name for attribute in fields(Shader)]
            for name in shader.keys() - known:
                raise GzError(f"there is no attribute {name!r}{suggestion(name, [*known, 'color', 'background'])}")
            self._shader = replace(self._shader, **shader)
        if color is not None:
            self._color = finite(color, (3,), "color")[None]
        if background is not None:
            levels = finite(background, (3,), "background")
            if not np.isin(levels, range(256)).all():
                raise GzError(f"background is three whole numbers from 0 to 255, not {levels.tolist()}")
            self._background, self._image = levels.astype(np.uint8), None

    def put_triangle(self, positions: ArrayLike, normals: ArrayLike | None = None) -> None:
        """(3, 3) each, in model space. A triangle with a vertex behind the view plane is skipped."""
        self.put_triangles(np.asarray(positions)[None], None if normals is None else np.asarray(normals)[None])

    def put_triangles(
        self, positions: ArrayLike, normals: ArrayLike | None = None, colors: ArrayLike | None = None
    ) -> None:
        """(t, 3, 3) positions and normals at once. (t, 3) `colors` stand in for the flat colour."""
        if self._runs is None:
            raise GzError("call begin_render before putting triangles")
        if normals is None and self._shader.shading != "flat":
            raise GzError(f"{self._shader.shading} shading needs each vertex's normal")
        count, level = len(np.asarray(positions)), self._top()
        corners = finite(positions, (count, 3, 3), "positions")
        turned = np.zeros(corners.shape) if normals is None else finite(normals, corners.shape, "normals")
        painted = self._color.repeat(count, axis=0) if colors is None else finite(colors, (count, 3), "colors")
        run = self._runs[-1] if self._runs else None
        if run is None or run.level is not level or run.shader is not self._shader:
            run = _Run(level, run.instance + (run.level is not level) if run else 0, self._shader)
            self._runs.append(run)
        run.positions.append(corners)
        run.normals.append(turned)
        run.colors.append(painted)
        self._image = None

    def flush(self, path: PathLike | None = None) -> Array:
        """The picture as (height, width, 3) bytes. With a path it is also saved, as PPM or whatever the name says."""
        pixels = self._drawn().pixels.copy()
        if path is not None:
            save_image(path, pixels)
        return pixels

    def inspect(self, x: int, y: int) -> GzPixel | None:
        """Explains one pixel; None where the background shows."""
        return self._drawn().inspect(x, y)

    @property
    def skipped(self) -> int:
        """How many triangles have a vertex behind the view plane."""
        return sum(len(part) for run in self._runs or () for part in run.positions) - len(self._on_screen()[0].number)

    @property
    def triangles(self) -> Array:
        """(height, width): the number of the triangle at each pixel, from 0 in the order put, or −1."""
        return self._drawn().numbers

    def _drawn(self) -> GzImage:
        if self._image is None:
            self._image = GzImage(*self._on_screen(), self.size, self._background)
        return self._image

    def _on_screen(self) -> tuple[ScreenTriangles, list[Shader]]:
        shaders: dict[Shader, int] = {}
        parts = [(np.empty(0, int), np.empty((0, 3, 4)), np.empty((0, 3, 3)), np.empty((0, 3)), np.empty(0, int))]
        for run in self._runs or ():
            parts.append(run.transformed(shaders.setdefault(run.shader, len(shaders))))
        instance, homogeneous, normals, colors, shader_of = map(np.concatenate, zip(*parts, strict=True))
        # The sign of z is tested before the divide, which would hide it.
        in_front = (homogeneous[..., 3] > 0) & (self._in_screen_space | (homogeneous[..., 2] >= 0))
        kept = np.flatnonzero(in_front.all(axis=1))
        screen = homogeneous[kept, :, :3] / homogeneous[kept, :, 3:]
        triangles = ScreenTriangles(kept, instance[kept], screen, normals[kept], colors[kept], shader_of[kept])
        return triangles, list(shaders)
