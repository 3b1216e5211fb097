"""Array types, and the checks that turn what people pass into them."""

import contextlib
import math
import reprlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from raster.caching import without_memos

Array = NDArray[Any]
Vector = NDArray[np.float64]
"""(3,)"""
Matrix = NDArray[np.float64]
"""(4, 4), acting on column vectors."""

_AXES = {
    sign + name: [float(f"{sign}1") if name == other else 0.0 for other in "xyz"]
    for name in "xyz"
    for sign in ("", "+", "-")
}


def frozen(array: Array) -> Array:
    array.setflags(write=False)
    return array


class StaysFrozen:
    """For an object whose arrays are read-only, since pickle and deepcopy make them writable again."""

    def __getstate__(self) -> dict[str, Any]:
        return without_memos(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(
            {name: frozen(held) if isinstance(held, np.ndarray) else held for name, held in state.items()}
        )


def numbers(value: Any, what: str) -> Array:
    """`value` as an array of real numbers, uncopied if it is one, or a ValueError that names `what`."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{what} must have rows of one length, not {reprlib.repr(value)}") from None
    if array.dtype.kind in "biuf":
        return array
    if array.dtype == object and value is not None:
        with contextlib.suppress(TypeError, ValueError):
            return array.astype(np.float64)
    raise ValueError(f"{what} must be numeric, not {reprlib.repr(value)}")


def finite(value: ArrayLike, shape: tuple[int, ...], what: str) -> NDArray[np.float64]:
    """A read-only float64 copy of exactly this shape, or a ValueError that names `what`."""
    array = np.array(numbers(value, what), dtype=np.float64)
    if array.shape != shape:
        raise ValueError(f"{what} must have shape {shape}, not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{what} must be finite, not {array.tolist()}")
    return frozen(array)


def number(value: Any, what: str) -> float:
    """One that is finite, or a ValueError that names `what`."""
    return value if type(value) is float and math.isfinite(value) else float(finite(value, (), what))


def coordinates(value: ArrayLike, width: int, what: str) -> NDArray[np.float64]:
    """(..., width) float64, or a ValueError that names `what`."""
    array = numbers(value, what).astype(np.float64, copy=False)
    if array.shape == (0,):
        return array.reshape(0, width)
    if array.shape[-1:] != (width,):
        raise ValueError(f"{what} must have shape (n, {width}), not {array.shape}")
    return array


def direction(vector: ArrayLike, what: str) -> Vector:
    """From three numbers, or an axis's name."""
    if isinstance(vector, str):
        if (axis := _AXES.get(vector.strip().lower())) is None:
            raise ValueError(f'{what} is three numbers, or an axis such as "z" or "-y", not {vector!r}')
        vector = axis
    return finite(vector, (3,), what)


def unit(vector: ArrayLike, what: str = "a direction") -> Vector:
    checked = direction(vector, what)
    largest = np.abs(checked).max()
    if largest == 0:
        raise ValueError(f"{what} must not be zero")
    # Scaled first, so that squaring neither overflows nor underflows.
    scaled = checked / largest
    return frozen(scaled / np.sqrt(scaled @ scaled))


def cross(a: Vector, b: Vector) -> Vector:
    """np.cross for (3,) or (3, n) arrays, without its overhead: it takes twenty times as long over one pair."""
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def ranges(starts: Array, counts: Array) -> Array:
    """arange(start, start + count) for each pair, joined."""
    ends = np.cumsum(counts)
    joined: Array = np.repeat(starts - (ends - counts), counts) + np.arange(ends[-1] if len(ends) else 0)
    return joined
