"""Colours as files give them."""

from collections.abc import Sequence

import numpy as np

from raster.arrays import Array
from raster.scene.material import PLAIN

_GREY = 0.7


def unit_colors(values: Array) -> Array:
    """(n, 3 or 4) on a scale that the file does not state → floats from 0 to 1.

    The scale is 1, 255 or 65,535, whichever the largest value fits. Alpha may be on another one than the rest.
    """
    colors = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    for channels in (colors[:, :3], colors[:, 3:]):
        largest = channels.max(initial=0)
        channels /= 1 if largest < 2 else 255 if largest < 256 else 65_535
    return visible(colors.clip(0, 1, out=colors))


def partial_colors(values: Array, channels: Array) -> Array:
    """Like `unit_colors`, where each row holds only (n,) `channels` numbers. Those with no colour are grey."""
    colors = unit_colors(np.where(np.arange(values.shape[1]) < channels[:, None], values, 0))
    colors[channels < 3, :3] = _GREY
    colors[channels < 4, 3:] = 1
    return colors


def is_filler(colors: Array) -> bool:
    """Whether these are one grey throughout, as exporters write where they have no colours to give."""
    # Real colours show in a sample, which saves looking at millions.
    return all((rows[:, :3] == colors[:1, :1]).all() for rows in (colors[::1024], colors))


def visible(colors: Array) -> Array:
    """Without its alpha if that is zero throughout, as some scanners leave it."""
    return colors if colors[:, 3:].any() else colors[:, :3]


def from_linear(light: Sequence[float], most: float = 1.0) -> tuple[float, ...]:
    """One linear colour as sRGB, up to `most`. A file may hold thousands, and numpy is slow over three numbers."""
    parts = (max(float(part), 0.0) for part in light)
    return tuple(
        min(12.92 * part if part <= 0.0031308 else 1 + 1.055 * (part ** (1 / 2.4) - 1), most) for part in parts
    )


def highlight(specular: Sequence[float] | None, exponent: float | None) -> tuple[float, float]:
    """A Phong material's specular colour and exponent → a `Material`'s `specular` and `shininess`.

    Files' values were chosen for light added in sRGB, and taken at face value they wash a model out. Half, the usual
    one, becomes the default strength, and a highlight so wide that it would cover the surface fades.
    """
    strength = PLAIN.specular * (1 if specular is None else 2 * min(max(*specular[:3], 0), 1))
    if exponent is None:
        return strength, PLAIN.shininess
    return strength * min(max(exponent, 0) / 16, 1), min(max(exponent, 4), 1000)
