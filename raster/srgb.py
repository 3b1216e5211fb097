"""The sRGB transfer curve (IEC 61966-2-1), for arrays of values from 0 to 1."""

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array


def to_linear(encoded: ArrayLike) -> Array:
    value = np.maximum(encoded, 0.0)
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def from_linear(light: ArrayLike) -> Array:
    value = np.clip(light, 0.0, 1.0)
    encoded: Array = np.where(value <= 0.0031308, value * 12.92, 1.055 * value ** (1 / 2.4) - 0.055)
    return encoded
