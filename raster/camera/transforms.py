"""4×4 transforms on column vectors: in `a @ b`, b acts first. Angles are in degrees."""

import math

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, Matrix, frozen, unit

IDENTITY: Matrix = frozen(np.eye(4))


def translate(x: float, y: float, z: float) -> Matrix:
    matrix = np.eye(4)
    matrix[:3, 3] = x, y, z
    return matrix


def scale(x: float, y: float | None = None, z: float | None = None) -> Matrix:
    """With one argument, the same along every axis."""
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
    moved = np.asarray(points, dtype=np.float64) @ matrix[:, :3].T + matrix[:, 3]
    divided: Array = moved[..., :3] / moved[..., 3:]
    return divided
