"""From what people pass for a mesh's arrays to read-only ones of the right type and shape, or a ValueError."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, frozen, numbers
from raster.errors import ModelWarning
from raster.scene.picture import rgba_bytes

_WIDEST_FAN = 16
"""The most polygons that are believed all to start at one vertex."""


def checked_points(value: ArrayLike, copy: bool, count: int | None = None) -> Array:
    points = numbers(value, "vertices")
    return checked_rows(points, np.float32 if points.dtype == np.float32 else np.float64, 3, "vertices", copy, count)


def checked_rows(value: ArrayLike, dtype: type, width: int, what: str, copy: bool, count: int | None = None) -> Array:
    array = numbers(value, what)
    if array.dtype == dtype:
        array = np.array(array, order="C", copy=copy or None)
    else:
        with np.errstate(over="ignore", invalid="ignore"):
            array = array.astype(dtype, order="C")
    if not array.size:
        array = array.reshape(0, width)
    if array.ndim != 2 or array.shape[1] != width or count not in (None, len(array)):
        raise ValueError(f"{what} must have shape ({'n' if count is None else count}, {width}), not {array.shape}")
    return frozen(array)


def checked_colors(value: ArrayLike | None, count: int, what: str) -> Array | None:
    if value is None:
        return None
    array = numbers(value, what)
    if array.shape not in ((count, 3), (count, 4)):
        raise ValueError(f"{what} must have shape ({count}, 3) or ({count}, 4), not {array.shape}")
    return rgba_bytes(array, what)


def checked_corners(faces: Any, sides: ArrayLike | None, vertex_count: int, copy: bool) -> tuple[Array, Array | None]:
    """Checked indices: (m, 1 to 3) and None, or flat polygons and the number of sides of each."""
    if faces is None:
        return np.arange(vertex_count, dtype=np.int32)[:, None], None
    is_listed = isinstance(faces, list | tuple) or (isinstance(faces, np.ndarray) and faces.dtype == object)
    if sides is None and is_listed and len({len(face) if hasattr(face, "__len__") else 1 for face in faces}) > 1:
        faces, sides = np.concatenate(faces), [len(face) for face in faces]
    given = numbers(faces, "faces")
    if sides is None and given.size and copy:
        given, sides = _unpadded(given, vertex_count)
    if given.size and not (given.min() >= 0 and given.max() < vertex_count):
        wrong = given.min() if given.min() < 0 else given.max()
        numbering = f"the vertices are numbered 0 to {vertex_count - 1}" if vertex_count else "there are no vertices"
        raise ValueError(f"a face names vertex {wrong}, but {numbering}")
    corners = np.array(given, dtype=np.int32, order="C", copy=copy or None)
    if given.dtype.kind not in "iu" and (corners != given).any():
        raise ValueError("faces must hold whole numbers")
    if not corners.size:
        return corners.reshape(0, 3), None
    if sides is None:
        if corners.ndim != 2:
            raise ValueError(f"faces must have shape (m, corners), not {corners.shape}")
        if corners.shape[1] <= 3:
            return corners, None
        sides = np.full(len(corners), corners.shape[1])
    counts = np.asarray(sides, dtype=np.int64)
    if counts.ndim != 1 or counts.sum() != corners.size or counts.min() < 3:
        raise ValueError("each polygon needs three corners or more, and sides must add up to the length of faces")
    return (corners.reshape(-1, 3), None) if counts.max() == 3 else (corners.ravel(), counts)


def _unpadded(faces: Array, vertex_count: int) -> tuple[Array, list[int] | None]:
    """Without the number of corners that VTK and PyVista put before each face, and those numbers if they vary."""
    if faces.ndim == 2:
        sides = faces.shape[1] - 1
        if sides < 2 or faces[0, 0] != sides or (faces[:, 0] != sides).any():
            return faces, None
        # Or else every face starts at the vertex of that number, as a fan might; but none could then name it again.
        is_padded = sides >= vertex_count or (faces[:, 1:] == sides).any() or (sides > 2 and len(faces) > _WIDEST_FAN)
        if not is_padded and sides > 2 and len(faces) > 1:
            cause = f"every face starts with {sides}, which is taken for a vertex"
            warnings.warn(f"{cause}; if it counts the corners, pass faces[:, 1:]", ModelWarning, stacklevel=4)
        return faces[:, 1:] if is_padded else faces, None
    if faces.ndim != 1 or faces.dtype.kind not in "iu":
        return faces, None
    if (sides := int(faces[0])) > 0 and len(faces) % (sides + 1) == 0 and (faces[:: sides + 1] == sides).all():
        return faces.reshape(-1, sides + 1)[:, 1:], None
    listed, starts = faces.tolist(), [0]
    while starts[-1] < len(listed) and listed[starts[-1]] > 2:
        starts.append(starts[-1] + listed[starts[-1]] + 1)
    return (np.delete(faces, starts[:-1]), faces[starts[:-1]].tolist()) if starts[-1] == len(listed) else (faces, None)
