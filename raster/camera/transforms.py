"""4×4 transforms on column vectors: in `a @ b`, b acts first. Angles are in degrees."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, Matrix, coordinates, finite, frozen, numbers, unit

IDENTITY: Matrix = frozen(np.eye(4))


def as_transform(value: ArrayLike, what: str = "a transform") -> Matrix:
    """A read-only copy of a 4×4 matrix, or of its top three rows completed, or a ValueError that names `what`."""
    given = numbers(value, what)
    if given.shape == (3, 4):
        given = np.vstack([given, IDENTITY[3]])
    elif given.shape != (4, 4):
        raise ValueError(f"{what} must have shape (4, 4) or (3, 4), not {given.shape}")
    # Python checks sixteen numbers in a third of numpy's time, and a file may have a million of these.
    matrix = frozen(given.astype(np.float64))
    if not math.isfinite(sum(cells := matrix.ravel().tolist())):
        finite(matrix, (4, 4), what)
    if cells[3::4] == [0, 0, 0, 1] and max(map(abs, cells[12:15])) > 1e-6:
        raise ValueError(f"{what} has its translation in the last row: transpose it, to act on column vectors")
    return matrix


def translate(x: ArrayLike, y: float | None = None, z: float | None = None) -> Matrix:
    """By three numbers, or by one vector, which may be a column as OpenCV's are."""
    offset: Any = np.squeeze(x) if y is None and z is None else (x, y, z)
    if np.shape(offset) != (3,) or (y is None) != (z is None):
        raise TypeError("translate takes three numbers, or one vector of three")
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def scale(x: Any, y: float | None = None, z: float | None = None) -> Matrix:
    """By one factor along every axis, or by three, which may be a vector."""
    if np.shape(x) == (3,) and y is None and z is None:
        x, y, z = x
    if np.ndim(x) or (y is None) != (z is None):
        raise TypeError("scale takes one factor, or three")
    return np.diag([x, x if y is None else y, x if z is None else z, 1.0])


def rotate(degrees: float, axis: ArrayLike) -> Matrix:
    """Counter-clockwise as seen from the axis's tip (Rodrigues' formula)."""
    x, y, z = unit(axis, "an axis of rotation")
    crossing = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    angle = math.radians(degrees)
    matrix = np.eye(4)
    matrix[:3, :3] += math.sin(angle) * crossing + (1 - math.cos(angle)) * crossing @ crossing
    return matrix


def about(centre: ArrayLike, matrix: Matrix) -> Matrix:
    """`matrix`, acting about `centre` in place of the origin."""
    point = np.asarray(centre, dtype=np.float64)
    return translate(*point) @ matrix @ translate(*-point)


def transform_points(matrix: Matrix, points: ArrayLike) -> Array:
    """(..., 3) → (..., 3), divided by w."""
    moved = coordinates(points, 3, "points") @ matrix[:, :3].T + matrix[:, 3]
    divided: Array = moved[..., :3] / moved[..., 3:]
    return divided
