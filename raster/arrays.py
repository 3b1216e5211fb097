"""Array types, and the checks that turn what people pass into them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Vector = NDArray[np.float64]
"""(3,)"""
Matrix = NDArray[np.float64]
"""(4, 4), acting on column vectors."""


def frozen(array: Array) -> Array:
    array.flags.writeable = False
    return array


def finite(value: ArrayLike, shape: tuple[int, ...], what: str) -> NDArray[np.float64]:
    """A read-only float64 copy of exactly this shape, or a ValueError that names `what`."""
    array = np.array(value, dtype=np.float64)
    if array.shape != shape:
        raise ValueError(f"{what} must have shape {shape}, not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{what} must be finite, not {array.tolist()}")
    return frozen(array)


def unit(vector: ArrayLike, what: str = "a direction") -> Vector:
    checked = finite(vector, (3,), what)
    largest = np.abs(checked).max()
    if largest == 0:
        raise ValueError(f"{what} must not be zero")
    # Scaled first, so that squaring neither overflows nor underflows.
    scaled = checked / largest
    return frozen(scaled / np.sqrt(scaled @ scaled))


def cross(a: Vector, b: Vector) -> Vector:
    """np.cross for one pair, which it takes twenty times as long over."""
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def ranges(starts: Array, counts: Array) -> Array:
    """arange(start, start + count) for each pair, joined."""
    ends = np.cumsum(counts)
    joined: Array = np.repeat(starts - (ends - counts), counts) + np.arange(ends[-1] if len(ends) else 0)
    return joined
