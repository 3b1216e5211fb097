"""What lies behind everything, row by row."""

import functools

import numpy as np

from raster.arrays import Array
from raster.options import Background
from raster.srgb import to_linear


@functools.lru_cache(8)
def background_rows(background: Background, height: int) -> tuple[Array, Array]:
    """Linear red, green, blue and alpha for each row, flat, and each row's RGBA word."""
    rgba = np.zeros((height, 4), np.uint8)
    if background:
        rgba[:, :3], rgba[:, 3] = np.rint(255 * np.linspace(background[0], background[-1], height)), 255
    return to_linear(rgba / 255).astype(np.float32).ravel(), rgba.view(np.int32).ravel()
