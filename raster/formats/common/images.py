"""A model's image files as pictures. One that cannot be had is a warning, and the model shows without it."""

from collections.abc import Callable, Hashable
from pathlib import Path

import numpy as np

from raster.arrays import Array
from raster.formats.common.image_files import open_picture
from raster.formats.common.side_files import SideFileError, locate, read_side_file
from raster.formats.common.source import Source, quoted
from raster.scene.picture import Picture

RED, GREEN, BLUE, ALPHA = range(4)
Channel = tuple[Picture, int] | None
"""One channel of a picture. None is full throughout."""


class Images:
    """Each image is read once, and none is decoded. None stands for one that was left out."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._pictures: dict[Hashable, Picture | None] = {}
        self._paths: dict[tuple[str, Path | None], Path | None] = {}

    def named(self, name: str, beside: Path | None = None) -> Picture | None:
        """From a side file."""
        if (name, beside) not in self._paths:
            self._paths[name, beside] = None
            try:
                self._paths[name, beside] = locate(self._source, name, beside)
            except SideFileError as error:
                self._source.warn(f"the texture {error}")
        if (path := self._paths[name, beside]) is None:
            return None
        return self.embedded(path, quoted(name), lambda: read_side_file(self._source, path))

    def embedded(self, key: Hashable, label: str, contents: Callable[[], bytes]) -> Picture | None:
        if key not in self._pictures:
            self._pictures[key] = None
            try:
                self._pictures[key] = open_picture(contents(), f"the texture {label}", self._source)
            except SideFileError as error:
                self._source.warn(f"the texture {error}")
        return self._pictures[key]

    def packed(self, red: Channel, green: Channel, blue: Channel, alpha: Channel = None) -> Picture | None:
        """Channels of several pictures as one, at the size of the largest."""
        channels = red, green, blue, alpha
        if channels not in self._pictures and any(channels):
            width, height = map(max, zip(*(picture.size for picture, _ in filter(None, channels)), strict=True))
            self._source.budget.spend(4 * width * height, "maps that are combined", pixels=True)
            size = width, height
            self._pictures[channels] = Picture(size, _packed, size, channels, may_have_alpha=alpha is not None)
        return self._pictures.get(channels)

    def cut_out(self, color: Picture | None, opacity: Picture) -> Picture | None:
        """`color`, or white, with an opacity map as its alpha: that map's own alpha if it has any, or else its grey."""
        if color is opacity:
            return color
        red, green, blue = (color and (color, channel) for channel in (RED, GREEN, BLUE))
        return self.packed(red, green, blue, (opacity, ALPHA if opacity.has_alpha else RED))


def _packed(size: tuple[int, int], channels: tuple[Channel, ...]) -> Array:
    pixels = np.full((*size[::-1], 4), 255, np.uint8)
    for picture in dict.fromkeys(picture for picture, _ in filter(None, channels)):
        image = _resized(picture.decode(), *size)
        for place, channel in enumerate(channels):
            if channel and channel[0] is picture:
                pixels[..., place] = image[..., channel[1]]
    return pixels


def _resized(image: Array, width: int, height: int) -> Array:
    """By the nearest pixel."""
    for axis, length in enumerate((height, width)):
        if image.shape[axis] != length:
            image = image.take(((np.arange(length) + 0.5) * image.shape[axis] / length).astype(int), axis)
    return image
