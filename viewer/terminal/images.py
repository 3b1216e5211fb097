"""The three ways to put real pixels in a terminal. Each draws at the cursor, over a whole number of cells."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from raster.arrays import Array
from raster.options import Size
from raster.output.dither import Ditherer
from raster.output.palette import choose_palette
from raster.output.sixel import sixel_image

_KITTY_CHUNK = 4096
_PALETTE_PIXELS = 10_000


def file_of(picture: Image.Image, **settings: Any) -> bytes:
    picture.save(buffer := io.BytesIO(), **settings)
    return buffer.getvalue()


def png_of(picture: Image.Image) -> bytes:
    return file_of(picture, format="PNG", compress_level=3)


def kitty_image(png: bytes, cells: Size, keys: str = "") -> bytes:
    data = base64.b64encode(png)
    starts = range(0, len(data), _KITTY_CHUNK)
    first = f"a=T,f=100,q=2,c={cells[0]},r={cells[1]},{keys}".encode()
    return b"".join(
        b"\x1b_G%sm=%d;%s\x1b\\" % (b"" if start else first, start != starts[-1], data[start : start + _KITTY_CHUNK])
        for start in starts
    )


def kitty_deletion(number: int) -> bytes:
    return b"\x1b_Ga=d,d=I,q=2,i=%d\x1b\\" % number


def iterm2_image(file: bytes, cells: Size) -> bytes:
    keys = f"inline=1;size={len(file)};width={cells[0]};height={cells[1]};preserveAspectRatio=0"
    return b"\x1b]1337;File=%s:%s\x07" % (keys.encode(), base64.b64encode(file))


class Palette:
    """The colours of one picture, which serve for the like ones that follow it."""

    def __init__(self, rgba: Array) -> None:
        step = max(1, round((rgba.size / 4 / _PALETTE_PIXELS) ** 0.5))
        self._ditherer = Ditherer(choose_palette([np.ascontiguousarray(rgba[::step, ::step])]))

    def indexed(self, picture: Image.Image) -> Image.Image:
        rgba = np.asarray(picture.convert("RGBA"))
        indices = np.zeros(rgba.shape[:2], np.uint8)
        self._ditherer.update(indices, rgba, np.zeros_like(rgba))
        indexed = Image.fromarray(indices)
        indexed.putpalette(self._ditherer.palette.tobytes())
        return indexed

    def sixel(self, picture: Image.Image) -> bytes:
        return sixel_image(np.asarray(self.indexed(picture)), self._ditherer.palette)
