"""From formats that give each input of a material its own texture, to the combined maps that a `Material` has."""

from collections.abc import Sequence

import numpy as np

from raster.arrays import Array
from raster.scene.picture import Picture
from raster.scene.texture import Texture


def sampled_like(texture: Texture, picture: Picture | None) -> Texture:
    """Another picture, with this texture's wrap and coordinates."""
    return Texture(picture or texture.picture, texture.wrap, texture.nearest, texture.transform, texture.uv_set)


def rescaled(picture: Picture, scale: Sequence[float], bias: Sequence[float]) -> Picture:
    """With each of its four channels, from 0 to 1, times `scale` plus `bias`."""
    levels = np.arange(256)[:, None] * np.asarray(scale) + 255 * np.asarray(bias)
    table = np.nan_to_num(levels).clip(0, 255).round().astype(np.uint8)
    has_alpha = picture.may_have_alpha or table[255, 3] < 255
    return Picture(picture.size, _looked_up, picture, table, may_have_alpha=bool(has_alpha))


def _looked_up(picture: Picture, table: Array) -> Array:
    pixels = picture.decode()
    return np.stack([table[:, channel].take(pixels[..., channel]) for channel in range(4)], axis=-1)
