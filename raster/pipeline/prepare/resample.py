"""Shrinking an image by a box filter: each texel is the mean of the area that it covers."""

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.types import F32, U8, U16

_NO_BYTES, _NO_WORDS = np.zeros(0, np.uint8), np.zeros(0, np.uint16)


def resample(source: Array, border: int, target: Array, table: Array, weighs_alpha: bool) -> None:
    """Between (h, w, 4) of bytes or of words. The target has a border of one, which is left alone.

    Bytes are read through `table` when the target holds words. With `weighs_alpha`, clear texels do not bleed.
    """
    arrays = [
        (image.ravel(), _NO_WORDS) if image.dtype == np.uint8 else (_NO_BYTES, image.ravel())
        for image in (source, target)
    ]
    height, width = (side - 2 * border for side in source.shape[:2])
    rows = np.empty(4 * width, np.float32), np.empty(4 * width + 4, np.float32)
    sizes = width, height, border, target.shape[1] - 2, target.shape[0] - 2
    _resample(*arrays[0], *arrays[1], table, *rows, *sizes, weighs_alpha)  # type: ignore[call-arg]


@device
def _read_row(octets: U8, words: U16, table: F32, is_decoded: bool, row: F32) -> None:
    if len(words):
        for at in range(len(row)):
            row[at] = words[at]
    elif is_decoded:
        for texel in range(len(row) >> 2):
            for channel in range(4):
                row[4 * texel + channel] = table[256 * channel + octets[4 * texel + channel]]
    else:
        for at in range(len(row)):
            row[at] = octets[at]


@device
def _shrink_row(total: F32, width: int, new_width: int) -> None:
    """In place."""
    if width == 2 * new_width:
        for texel in range(new_width):
            for channel in range(4):
                total[4 * texel + channel] = (total[8 * texel + channel] + total[8 * texel + 4 + channel]) * np.float32(
                    0.5
                )
    elif width != new_width:
        # An odd width: each texel covers one whole, and parts of the two beside it.
        scale = np.float32(1 / width)
        for texel in range(new_width):
            left, middle, right = np.float32(new_width - texel), np.float32(new_width), np.float32(texel + 1)
            for at in range(8 * texel, 8 * texel + 4):
                total[at - 4 * texel] = (total[at] * left + total[at + 4] * middle + total[at + 8] * right) * scale


@kernel
def _resample(
    octets: U8,
    words: U16,
    new_octets: U8,
    new_words: U16,
    table: F32,
    row: F32,
    total: F32,
    width: int,
    height: int,
    border: int,
    new_width: int,
    new_height: int,
    weighs_alpha: bool,
) -> None:
    """The new size is the same, or half, rounded down."""
    for y in range(new_height):
        # Down: add up the rows that this one covers.
        for at in range(len(total)):
            total[at] = 0
        top, bottom = y * height, (y + 1) * height
        for old in range(top // new_height, (bottom - 1) // new_height + 1):
            weight = np.float32((min(bottom, (old + 1) * new_height) - max(top, old * new_height)) / height)
            start = 4 * ((old + border) * (width + 2 * border) + border)
            _read_row(octets[start:], words[start:], table, len(new_words) > 0, row)
            for texel in range(width * weighs_alpha):
                for channel in range(3):
                    row[4 * texel + channel] *= row[4 * texel + 3] + np.float32(1)
            for at in range(len(row)):
                total[at] += row[at] * weight
        # Across.
        _shrink_row(total, width, new_width)
        for texel in range(new_width * weighs_alpha):
            for channel in range(3):
                total[4 * texel + channel] /= total[4 * texel + 3] + np.float32(1)
        start = 4 * ((y + 1) * (new_width + 2) + 1)
        to_octets, to_words = new_octets[start:], new_words[start:]
        for at in range(4 * new_width * (len(new_words) > 0)):
            to_words[at] = np.int32(total[at] + np.float32(0.5))
        for at in range(4 * new_width * (len(new_octets) > 0)):
            to_octets[at] = np.int32(total[at] + np.float32(0.5))
