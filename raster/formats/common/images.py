"""A model's image files as pictures. One that cannot be had is a warning, and the model shows without it."""

import os
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.formats.common.image_files import open_picture
from raster.formats.common.shelves import Folders
from raster.formats.common.side_files import SideFileError, locate, mention, read_side_file
from raster.formats.source import Source, quoted
from raster.scene.picture import Picture
from raster.scene.texture import Texture

RED, GREEN, BLUE, ALPHA, GREY, OPACITY = range(6)
"""GREY is the luminance, and OPACITY is the alpha of a picture that has any, and else its grey."""
_SAME_SUFFIX = {".jpg": [".jpeg"], ".jpeg": [".jpg"], ".tif": [".tiff"], ".tiff": [".tif"]}


class Channel(NamedTuple):
    """One of a picture's, stretched so that its 0 and 1 become `low` and `high`."""

    picture: Picture
    which: int
    low: float = 0.0
    high: float = 1.0


Slot = Channel | tuple[Picture, int] | None
"""None is full throughout."""


class Images:
    """Each image is read once, and none is decoded. None stands for one that was left out."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._pictures: dict[Hashable, Picture | None] = {}
        self._paths: dict[tuple[str, Path | None], Path | None] = {}
        self._mentioned: set[tuple[str, Path | None]] = set()

    def mention(self, name: str, beside: Path | None = None) -> None:
        """Counts a side file among the model's inputs, even if it is never shown."""
        if name and (name, beside) not in self._mentioned:
            self._mentioned.add((name, beside))
            mention(self._source, name, beside)

    def named(self, name: str, beside: Path | None = None) -> Picture | None:
        """From a side file."""
        if (name, beside) not in self._paths:
            self._paths[name, beside] = None
            try:
                self._paths[name, beside] = self._locate(name, beside)
            except SideFileError as error:
                self._source.warn(f"the texture {error}")
        if (path := self._paths[name, beside]) is None:
            return None
        return self.embedded(path, quoted(name), lambda: read_side_file(self._source, path))

    def _locate(self, name: str, beside: Path | None) -> Path:
        """Model sites convert the images of a download. On a disk, a.png may be our own picture of a.obj."""
        try:
            return locate(self._source, name, beside)
        except SideFileError:
            stem, suffix = os.path.splitext(name)
            others = [stem + other for other in _SAME_SUFFIX.get(suffix.lower(), ())]
            if not isinstance(self._source.shelf, Folders):
                others += [start + other for start in (stem, name) for other in (".png", ".jpg", ".jpeg")]
            for other in others:
                with suppress(SideFileError):
                    return locate(self._source, other, beside)
            raise

    def embedded(self, key: Hashable, label: str, contents: Callable[[], bytes]) -> Picture | None:
        if key not in self._pictures:
            self._pictures[key] = None
            try:
                self._pictures[key] = open_picture(contents(), f"the texture {label}", self._source)
            except SideFileError as error:
                self._source.warn(f"the texture {error}")
        return self._pictures[key]

    def packed(self, red: Slot, green: Slot, blue: Slot, alpha: Slot = None) -> Picture | None:
        """Channels of several pictures as one, at the size of the largest."""
        channels = tuple(slot and Channel(*slot) for slot in (red, green, blue, alpha))
        if channels not in self._pictures and any(channels):
            width, height = map(max, zip(*(channel.picture.size for channel in channels if channel), strict=True))
            self._source.budget.spend(4 * width * height, "maps that are combined", pixels=True)
            size = width, height
            self._pictures[channels] = Picture(size, _packed, size, channels, may_have_alpha=alpha is not None)
        return self._pictures.get(channels)

    def cut_out(self, color: Picture | None, opacity: Picture | Channel) -> Picture | None:
        """`color`, or white, with an opacity map as its alpha."""
        if color is opacity:
            return color
        red, green, blue = ((color, which) if color else None for which in (RED, GREEN, BLUE))
        return self.packed(red, green, blue, opacity if isinstance(opacity, Channel) else (opacity, OPACITY))


def laid_like(picture: Picture | None, like: Texture | None) -> Texture | None:
    """A texture of `picture` that is sampled as another is."""
    return Texture(picture, like.wrap, like.nearest, like.transform, like.uv_set) if picture and like else None


def _packed(size: tuple[int, int], channels: tuple[Channel | None, ...]) -> Array:
    pixels = np.full((*size[::-1], 4), 255, np.uint8)
    for picture in dict.fromkeys(channel.picture for channel in channels if channel):
        image = picture.decode()
        for place, channel in enumerate(channels):
            if channel and channel.picture is picture:
                pixels[..., place] = _resized(_plane(image, channel), *size)
    return pixels


def _plane(image: Array, channel: Channel) -> Array:
    picture, which, low, high = channel
    if which == OPACITY:
        which = ALPHA if picture.has_alpha else GREY
    if which == GREY:
        from PIL import Image

        plane = np.asarray(Image.fromarray(image).convert("L"))
    else:
        plane = image[..., which]
    return plane if (low, high) == (0, 1) else (255 * np.linspace(low, high, 256)).round().astype(np.uint8)[plane]


def _resized(image: Array, width: int, height: int) -> Array:
    """By the nearest pixel."""
    for axis, length in enumerate((height, width)):
        if image.shape[axis] != length:
            image = image.take(((np.arange(length) + 0.5) * image.shape[axis] / length).astype(int), axis)
    return image
