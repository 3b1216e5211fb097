"""Filling the levels of a mipmap by a box filter: each texel is the mean of the area that it covers.

A level is given as its rows, border and all, with `channels` words for a texel.
"""

import numpy as np

from raster.jit.kernel import device, kernel
from raster.jit.memory import store
from raster.jit.simd import floats, lane_numbers, select
from raster.jit.texels import half_words, load_texel
from raster.jit.types import F32, U8, U16, I64x2

_CLEAREST = np.float32(1 / 255)
"""The weight of a texel with no alpha. Any more, and its colour would bleed."""


@kernel
def paste(pixels: U8, moves: I64x2, tables: U16, level: U16, channels: int, width: int, height: int) -> None:
    """From RGBA bytes, top row first, to a level as large. Each move is from a channel, through a table, to another."""
    for y in range(height):
        for move in range(len(moves)):
            source, table = np.uint64(4 * (height - 1 - y) * width + moves[move, 0]), np.uint64(256 * move)
            target = np.uint64(((y + 1) * (width + 2) + 1) * channels + moves[move, 1])
            for _ in range(width):
                level[target] = tables[table + pixels[source]]
                source, target = source + np.uint64(4), target + np.uint64(channels)


@kernel
def paste_shrunk(
    pixels: U8,
    channel: int,
    table: F32,
    level: U16,
    channels: int,
    width: int,
    height: int,
    old_width: int,
    old_height: int,
    weighs_alpha: bool,
) -> None:
    """One channel of a larger picture, to the first channel of a level."""
    for y in range(height):
        rows, right = range(y * old_height // height, (y + 1) * old_height // height), 0
        for x in range(width):
            left, right, total, weights = right, (x + 1) * old_width // width, np.float32(0), np.float32(0)
            for row in rows:
                for at in range(4 * (row * old_width + left), 4 * (row * old_width + right), 4):
                    weight = np.float32(pixels[np.uint64(at + 3)] + 1 if weighs_alpha else 1)
                    total, weights = total + table[pixels[np.uint64(at + channel)]] * weight, weights + weight
            level[((height - y) * (width + 2) + x + 1) * channels] = half_words(floats(total / weights))[0]


@device
def _share(place: int, step: int, side: int, new_side: int) -> float:
    """That of the `step`th texel under a new one. With an odd side, it covers one whole and parts of two."""
    if side == 2 * new_side or side == 1:
        return new_side / side
    return (new_side - place if step == 0 else new_side if step == 1 else place + 1) / side


@device
def _halve(
    finer: U16, level: U16, channels: int, old_width: int, old_height: int, weighs_alpha: bool, is_even: bool
) -> None:
    width, height, is_color = max(old_width >> 1, 1), max(old_height >> 1, 1), lane_numbers() < 3
    columns = 2 if is_even else min(old_width, 2 + (old_width & 1))
    rows = 2 if is_even else min(old_height, 2 + (old_height & 1))
    for y in range(height):
        for x in range(width):
            total = floats(0.0)
            for row in range(rows):
                for column in range(columns):
                    texel = load_texel(finer, ((2 * y + row + 1) * (old_width + 2) + 2 * x + column + 1) * channels)
                    if weighs_alpha:
                        texel *= select(is_color, texel[3] + _CLEAREST, 1.0)
                    share = (
                        0.25 if is_even else _share(x, column, old_width, width) * _share(y, row, old_height, height)
                    )
                    total += texel * share
            if weighs_alpha:
                total /= select(is_color, total[3] + _CLEAREST, 1.0)
            store(level, ((y + 1) * (width + 2) + x + 1) * channels, half_words(total))


@kernel
def halve(finer: U16, level: U16, channels: int, old_width: int, old_height: int, weighs_alpha: bool) -> None:
    """With `weighs_alpha`, the first four channels are a colour and its alpha. The border may be written over."""
    # Constant arguments give the common case a loop of its own.
    if (old_width | old_height) & 1 or weighs_alpha:
        _halve(finer, level, channels, old_width, old_height, weighs_alpha, False)
    else:
        _halve(finer, level, channels, old_width, old_height, False, True)
