"""Things to draw beside a model: lines, arrows, axes, boxes and cameras. Each is one mesh, however many it holds."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, coordinates, finite, number, numbers
from raster.camera.camera import Camera
from raster.options import Options, Size
from raster.scene.material import Material
from raster.scene.mesh import Mesh
from raster.scene.primitives import lathe

ORANGE = "#f0802c"
"""It shows on dark and on light."""
_AXIS_COLORS = ((226, 68, 68), (76, 178, 72), (64, 122, 235))
_SHAFT, _HEAD, _HEAD_LENGTH = 0.025, 2.6, 7.0
"""The shaft's radius, in lengths of the arrow; and the head's radius and length, in radii of the shaft."""


def lines(points: Any, color: Any = ORANGE, width: float | None = None, *, closed: bool = False) -> Mesh:
    """One path through (n, 3) points, or several: (m, k, 3), or a list of any lengths. `width` is in pixels."""
    is_one = len(points) and np.ndim(points[0]) < 2
    if isinstance(points, list | tuple) and len(points) and not is_one:
        paths = [coordinates(path, 3, "a line's points") for path in points]
        vertices, counts = np.concatenate(paths), np.array(list(map(len, paths)))
    else:
        given = coordinates(points, 3, "a line's points") if len(points) else np.zeros((0, 2, 3))
        vertices, counts = given.reshape(-1, 3), np.full(1 if is_one else len(given), given.shape[-2])
    if counts.min(initial=2) < 2:
        raise ValueError("a line needs two points or more")
    lasts, following = np.cumsum(counts) - 1, np.arange(len(vertices)) + 1
    following[lasts] = lasts + 1 - counts
    faces = np.column_stack([np.arange(len(vertices)), following])
    faces = faces if closed else np.delete(faces, lasts, axis=0)
    # As in plotting, a NaN is a gap.
    return Mesh(vertices, faces, name="lines", quiet=True, **_paint(color, counts, line_width=width))


def arrows(
    starts: ArrayLike,
    vectors: ArrayLike,
    color: Any = ORANGE,
    thickness: float | None = None,
    *,
    values: ArrayLike | None = None,
    **scale: Any,
) -> Mesh:
    """Solid arrows from (n, 3) starts along (n, 3) vectors; either may be just one.

    `thickness` is the shafts' width in the scene's units, and by default grows with each one's length. `values` has
    a number for each arrow, and with it go the keywords of `Mesh.with_values`.
    """
    if scale and values is None:
        raise TypeError(f"arrows takes {next(iter(scale))!r} only with values")
    tails, ways = (coordinates(each, 3, "an arrow's start or vector").reshape(-1, 3) for each in (starts, vectors))
    if len(tails) != len(ways) and 1 not in (len(tails), len(ways)):
        raise ValueError(f"there are {len(tails):,} starts for {len(ways):,} vectors")
    tails, ways = np.broadcast_arrays(tails, ways)
    lengths = np.linalg.norm(ways, axis=1)
    is_shown = (lengths > 0) & np.isfinite(lengths + tails.sum(axis=1))
    tails, ways, lengths = tails[is_shown], ways[is_shown], lengths[is_shown, None]
    if thickness is not None and not number(thickness, "thickness") > 0:
        raise ValueError(f"an arrow's thickness must be above zero, not {thickness}")
    radii = _SHAFT * lengths if thickness is None else np.minimum(thickness / 2, lengths / (1.5 * _HEAD_LENGTH))
    # The model's neck is at y = 0 and its tip at y = 1, so that a head can keep its shape on a shaft of any length.
    model = lathe([(0, -1), (1, -1), (1, 0), (_HEAD, 0), (0, 1)], 24 if len(tails) <= 300 else 6)
    x, y, z = model.vertices.T
    along = ways / lengths
    across = np.cross(along, np.eye(3)[abs(along).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    heights = (y >= 0) * (lengths + (y - 1) * _HEAD_LENGTH * radii)
    frames = np.stack([across, along, np.cross(across, along)], axis=1)
    vertices = np.stack([x * radii, heights, z * radii], axis=2) @ frames + tails[:, None]
    faces = model.faces + len(x) * np.arange(len(tails), dtype=np.int32)[:, None, None]
    counts = is_shown * len(x)
    paint = _paint(color, counts)
    mesh = Mesh(vertices.reshape(-1, 3), faces.reshape(-1, 3), crease_angle=62, name="arrows", **paint)
    if values is None:
        return mesh
    if (each := numbers(values, "values")).shape != counts.shape:
        raise ValueError(f"values must be one number for each arrow ({len(counts):,}), not shape {each.shape}")
    return mesh.with_values(np.repeat(each, counts), **scale)


def axes(length: float = 1.0) -> Mesh:
    """Arrows from the origin: x is red, y green and z blue."""
    mesh = arrows((0, 0, 0), np.eye(3) * number(length, "length"), _AXIS_COLORS)
    mesh.name = "axes"
    return mesh


def boxes(bounds: ArrayLike, color: Any = ORANGE, width: float | None = None) -> Mesh:
    """The edges of a box from its (2, 3) lowest and highest corner, as `scene.bounds` gives them; or of (n, 2, 3)."""
    ends = coordinates(bounds, 3, "a box's corners")
    if ends.ndim not in (2, 3) or ends.shape[-2] != 2:
        raise ValueError(f"a box is its lowest and highest corner, (2, 3), or several, not shape {ends.shape}")
    corners = ends.reshape(-1, 2, 3)[:, list(itertools.product((0, 1), repeat=3)), range(3)]
    edges = [(corner, corner + step) for step in (1, 2, 4) for corner in range(8) if not corner & step]
    return _wires(corners, edges, "boxes", color, width)


def frusta(
    cameras: Camera | Iterable[Camera],
    depth: float = 1.0,
    color: Any = ORANGE,
    width: float | None = None,
    *,
    size: Size = Options.size,
) -> Mesh:
    """What each camera sees, out to `depth`, with a roof on its top. `size` is for those that are not calibrated."""
    if not number(depth, "depth") > 0:
        raise ValueError(f"a frustum's depth must be above zero, not {depth}")
    marks = finite([(0, 0), (1, 0), (1, 1), (0, 1), (0.3, 0), (0.5, -0.25), (0.7, 0)], (7, 2), "a frustum")
    corners = []
    for camera in [cameras] if isinstance(cameras, Camera) else cameras:
        if not isinstance(camera, Camera):
            raise TypeError(f"expected a Camera, not {type(camera).__name__}: Camera.opencv makes one from a pose")
        pixels = camera.size or size
        corners.append(camera.unproject(np.vstack([marks, marks[:4]]) * pixels, [depth] * 7 + [0] * 4, pixels))
    rim = [(corner, (corner + 1) % 4) for corner in range(4)]
    edges = [*rim, (4, 5), (5, 6), *((corner, corner + 7) for corner in range(4)), *((a + 7, b + 7) for a, b in rim)]
    return _wires(np.reshape(corners, (-1, 11, 3)), edges, "frusta", color, width)


def _wires(corners: Array, edges: list[tuple[int, int]], name: str, color: Any, width: float | None) -> Mesh:
    """(n, k, 3): the corners of n figures with the same edges."""
    count, each = corners.shape[:2]
    faces = np.add.outer(each * np.arange(count), edges).reshape(-1, 2)
    return Mesh(corners.reshape(-1, 3), faces, name=name, **_paint(color, np.full(count, each), line_width=width))


def _paint(color: Any, counts: Array, **material: Any) -> dict[str, Any]:
    """A mesh's keywords for one colour, or for one for each figure, which have these numbers of vertices."""
    if isinstance(color, str) or not isinstance(color[0], Iterable):
        return {"material": Material(color, **material)}
    if len(color) != len(counts):
        raise ValueError(f"there are {len(color):,} colours for {len(counts):,} figures: give one, or one for each")
    rows = color if isinstance(color, np.ndarray) and color.ndim == 2 else [Material(each).color for each in color]
    return {"colors": np.repeat(rows, counts, axis=0), "material": Material(**material)}
