"""A picture behind everything, which fills the frame and is cropped to its shape."""

import functools
import os

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import kernel
from raster.jit.memory import load
from raster.jit.struct import Struct
from raster.jit.types import I32, LANES
from raster.options import GivenImage, Size
from raster.pipeline.tiles.light import is_open, lay_under
from raster.pipeline.tiles.record import Tile, row_start
from raster.pipeline.tiles.step import Step
from raster.pipeline.vectors import channels, decoded
from raster.scene.picture import as_picture, pillow_pixels

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "TGA")


class _Photograph(Struct):
    words: I32
    """RGBA, with some to spare at the end."""


def photograph_step(source: str | GivenImage, size: Size) -> Step:
    stat = os.stat(source) if isinstance(source, str) else None
    words = _fitted(source, size, stat and (stat.st_ino, stat.st_mtime_ns, stat.st_size))
    return Step(_draw_photograph, _Photograph(words=words), everywhere=True)


@functools.lru_cache(2)
def _fitted(source: str | GivenImage, size: Size, _version: object) -> Array:
    from PIL import Image, ImageOps

    pixels = _read(source) if isinstance(source, str) else as_picture(source.image).decode()
    if pixels.shape[1::-1] != size:
        pixels = np.asarray(ImageOps.fit(Image.fromarray(pixels), size, Image.Resampling.LANCZOS))
    return np.append(pixels.view(np.int32), np.zeros(LANES, np.int32))


def _read(path: str) -> Array:
    from PIL import Image, ImageOps

    with open(path, "rb") as file:
        try:
            return pillow_pixels(ImageOps.exif_transpose(Image.open(file, formats=_FORMATS)))
        except MemoryError:
            raise
        except Exception:  # Pillow raises many kinds.
            raise ValueError(f"{path}: the background is damaged, too large, or not an image of a known kind") from None


@kernel
def _draw_photograph(photograph: _Photograph, tile: Tile) -> None:
    for y in range(tile.height):
        for x in range(0, tile.width, LANES):
            if is_open(tile, x, y):
                color, alpha = channels(load(photograph.words, row_start(tile, y) + x))
                lay_under(tile, x, y, decoded(color) * alpha, alpha)
