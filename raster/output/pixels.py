"""Small steps on (h, w, 4) uint8 pictures that several writers share."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array

Encode = Callable[[Array, int], None]
"""Takes an (h, w, 4) uint8 frame, which it may keep, and the number of frame periods that it lasts."""


def words(rgba: Array) -> Array:
    """(h, w): each pixel as one number, 0xAABBGGRR, which compares and reduces much faster than four bytes."""
    return rgba.view("<u4")[..., 0]


def box_around(marked: Array) -> tuple[slice, slice]:
    """The rows and columns that hold every marked pixel; the first pixel, if none is marked."""
    rows, columns = (np.flatnonzero(marked.any(axis=axis)).tolist() or [0] for axis in (1, 0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def rgba_copy(picture: ArrayLike) -> Array:
    """A Frame, or (h, w, 3 or 4) uint8 → a new, contiguous (h, w, 4)."""
    pixels = np.asarray(picture)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] not in (3, 4) or not pixels.size:
        raise ValueError(f"a picture is (h, w, 3 or 4) uint8, not {pixels.shape} {pixels.dtype}")
    return (
        pixels.copy() if pixels.shape[2] == 4 else np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)]).copy()
    )


def is_opaque(rgba: Array) -> bool:
    return bool(words(rgba).min() >= 0xFF000000)


def on_white(rgba: Array) -> Array:
    """For formats with no alpha."""
    from PIL import Image

    if is_opaque(rgba):
        return rgba
    picture = Image.fromarray(rgba)
    return np.asarray(Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture))
