"""Arithmetic on single 3-vectors, for the kernels that walk a mesh one element at a time."""

import math

import numpy as np

from raster.jit.kernel import device
from raster.jit.types import F32x2

Point = tuple[float, float, float]


@device
def row(array: F32x2, index: int) -> Point:
    at = np.uint64(index)
    return np.float64(array[at, 0]), np.float64(array[at, 1]), np.float64(array[at, 2])


@device
def set_row(array: F32x2, index: int, value: Point) -> None:
    array[index, 0], array[index, 1], array[index, 2] = value


@device
def plus(a: Point, b: Point, times: float) -> Point:
    return a[0] + b[0] * times, a[1] + b[1] * times, a[2] + b[2] * times


@device
def inner(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@device
def outer(a: Point, b: Point) -> Point:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@device
def direction(a: Point) -> Point:
    """Zero stays zero."""
    scale = 1 / math.sqrt(inner(a, a) + 1e-300)
    return a[0] * scale, a[1] * scale, a[2] * scale
