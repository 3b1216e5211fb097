"""From colours to palette indices. A pixel whose colour stays the same keeps its index, so nothing flickers.

In smooth areas a colour is a mix of its nearest entry and one other, laid out by a Bayer matrix (after Yliluoma's
ordered dithering). The pattern is only as strong as the gap between those two, and an entry's own colour has none.
"""

from typing import Any

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.lanes import Ints, inline
from raster.jit.memory import gather, gather_pairs, load, store
from raster.jit.simd import any_lane, ints, lane_numbers, lowest_bit, maximum, minimum, select, total
from raster.jit.types import I32, I64, LANES, F32x2, U8x2, U32x2
from raster.output.palette import COLORS, SPARE
from raster.output.pixels import is_opaque, words

CLEAR = COLORS
"""The index of transparency."""

_BAYER = (0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5)
_NOISE_COST = 0.35
"""What a pattern's variance costs beside an error in its mean, which the eye sees much better."""
_CACHE_BITS = 18
_ROUGH = 1 << 24
"""Marks a key that stands for eight neighbouring colours. No visible pixel has so little alpha."""
_SETTLED = 1 << 23
"""Marks a mix whose second entry has been looked for, which only a smooth area needs."""
_NO_ENTRY = 2**31 - 1
_GAIN_STEPS = 16
_REACH = 3
"""A pixel's contrast is the lesser of its differences from the pixels this far to each side."""

# Differences between colours are squared levels, summed over the channels.
_LEAST_GAIN = 1.5
"""A pattern that gains less is not worth its bytes."""
_TEXTURED = 6
"""From this contrast up, colours a level apart share one search of the palette."""
_BUSY = 30
"""Past this contrast there can be no bands to hide."""
_LEAST_SLACK, _MOST_SLACK = 14, 200
"""The error that a pixel with any contrast hides, and the most that one with much contrast does."""
_WORTH_AN_ENTRY, _WORTH_A_SPARE = 48, 1200
"""A colour that the previews missed by this much gets an entry of its own, while there are any."""


def screen_door(rgba: Array) -> Array:
    """A GIF has no half alpha. So areas of it, such as shadows and glass, get a pattern; edges are left to round."""
    if is_opaque(rgba):
        return rgba
    pixels = words(rgba)
    partial = np.pad((pixels >= 1 << 24) & (pixels < 255 << 24), _REACH)
    before, here, after = slice(-2 * _REACH), slice(_REACH, -_REACH), slice(2 * _REACH, None)
    across, down = partial[here, before] | partial[here, after], partial[before, here] | partial[after, here]
    y, x = np.divmod(np.flatnonzero(partial[here, here] & across & down), pixels.shape[1])
    patterned = rgba.copy()
    patterned[y, x, 3] = 255 * (rgba[y, x, 3] >= 16 * np.array(_BAYER)[y % 4 * 4 + x % 4] + 8)
    return patterned


class Ditherer:
    def __init__(self, palette: Array) -> None:
        self._palette = np.zeros((3, COLORS), np.float32)
        self._palette[:, : len(palette)] = palette.T
        self._used = np.array([len(palette)], np.int64)
        self._thresholds = np.tile(np.array(_BAYER, np.int32).reshape(4, 4), LANES // 4).ravel()
        self._mixes = np.zeros(2 << _CACHE_BITS, np.int32)

    @property
    def palette(self) -> Array:
        """(k, 3) uint8. It only ever grows."""
        return self._palette[:, : self._used[0]].T.astype(np.uint8)

    def update(self, indices: Array, rgba: Array, before: Array) -> Array:
        """Changes (h, w) `indices` from those of the picture `before` to those of `rgba`, and returns their slack."""
        width, images = indices.shape[1], [words(rgba), words(before), indices]
        if spare := -width % LANES:
            images = [np.pad(image, [(0, 0), (0, spare)], "edge") for image in images]
        slack = np.zeros_like(images[2])
        _dither(images[0], images[1], self._palette, self._used, self._thresholds, self._mixes, images[2], slack)
        if spare:
            indices[:] = images[2][:, :width]
        return slack[:, :width]


@kernel
def _dither(
    pixels: U32x2, before: U32x2, palette: F32x2, used: I64, thresholds: I32, mixes: I32, indices: U8x2, slack: U8x2
) -> None:
    """`mixes` remembers recent colours: a key, and from the low byte up the nearest entry, the other and its share."""
    height, width = pixels.shape
    for y in range(height):
        for x in range(0, width, LANES):
            at = y * width + x
            word = load(pixels, at)
            has_changed = word != load(before, at)
            if not any_lane(has_changed):
                continue
            if 0 < x < width - LANES:
                left, right = load(pixels, at - _REACH), load(pixels, at + _REACH)
            else:
                left = gather(pixels, maximum(lane_numbers() + (x - _REACH), 0) + y * width)
                right = gather(pixels, minimum(lane_numbers() + (x + _REACH), width - 1) + y * width)
            contrast = minimum(difference(word, left), difference(word, right))
            # Look each colour's mix up, and work out those that are not remembered.
            is_visible, is_smooth = word < 0, contrast < _BUSY
            key = select(contrast >= _TEXTURED, word & 0xFEFEFE | _ROUGH, word)
            slot = (key * 0x1E3779B1 >> 32 - _CACHE_BITS & (1 << _CACHE_BITS) - 1) * 2
            known, mix = gather_pairs(mixes, slot, 0)
            is_unknown = has_changed & is_visible & ((known != key) | is_smooth & (mix & _SETTLED == 0))
            unknown = total(select(is_unknown, 1 << lane_numbers(), 0)) + 0
            while unknown:
                lane, unknown = lowest_bit(unknown), unknown & unknown - 1
                found = _learn(word[lane], key[lane], slot[lane], is_smooth[lane], palette, used, mixes)
                mix = select(lane_numbers() == lane, found, mix)
            takes_other = is_smooth & (load(thresholds, (y & 3) * LANES) < (mix >> 16 & 0x1F))
            index = select(is_visible, select(takes_other, mix >> 8, mix), CLEAR)
            store(indices, at, select(has_changed, index, load_bytes(indices, at)))
            hidden = minimum(_LEAST_SLACK + 2 * contrast, _MOST_SLACK)
            store(slack, at, select(has_changed & is_visible & (contrast > 0), hidden, 0))


@inline
def load_bytes(array: Any, index: Any) -> Ints:
    return ints(load(array, index)) & 0xFF


@inline
def difference(a: Any, b: Any) -> Any:
    """Between two colours, each a word."""
    red, green, blue = ((a >> shift & 0xFF) - (b >> shift & 0xFF) for shift in (0, 8, 16))
    return red * red + green * green + blue * blue


@device
def _learn(word: Any, key: int, slot: int, is_smooth: bool, palette: F32x2, used: I64, mixes: I32) -> int:
    mix = mixes[slot + 1] + 0 if mixes[slot] == key else _nearest(word, palette, used)
    if is_smooth and not mix & _SETTLED:
        mix |= _partner(word, mix & 0xFF, palette, int(used[0])) << 8 | _SETTLED
    mixes[slot], mixes[slot + 1] = key, mix
    return int(mix)


@device
def _nearest(word: np.int64, palette: F32x2, used: I64) -> int:
    """An entry, which may be a new one. With `_SETTLED` set, no mix can do better."""
    red, green, blue = _channels(word)
    count, best = int(used[0]), np.int32(_NO_ENTRY)
    # With the index in its low byte, the search is a plain minimum, which vectorizes.
    for i in range(count):
        r, g, b = palette[0, i] - red, palette[1, i] - green, palette[2, i] - blue
        best = min(best, np.int32(np.int32(r * r + g * g + b * b) << 8 | i))
    error = best >> 8
    if count < COLORS and error > (_WORTH_AN_ENTRY if count < COLORS - SPARE else _WORTH_A_SPARE):
        palette[0, count], palette[1, count], palette[2, count], used[0] = red, green, blue, count + 1
        return count | _SETTLED
    return int(best & 0xFF) | (_SETTLED if error <= _LEAST_GAIN else 0)


@device
def _partner(word: np.int64, nearest: int, palette: F32x2, count: int) -> int:
    """Two bytes: the entry to mix with the nearest, and how many pixels in 16 take it."""
    red, green, blue = _channels(word)
    from_red, from_green, from_blue = palette[0, nearest], palette[1, nearest], palette[2, nearest]
    red, green, blue = red - from_red, green - from_green, blue - from_blue
    # With a share s of a step d from the nearest entry, and e wanted: cost = |e − s·d|² + noise · s(1 − s)|d|².
    best = np.int32(0)
    for i in range(count):
        r, g, b = palette[0, i] - from_red, palette[1, i] - from_green, palette[2, i] - from_blue
        length = r * r + g * g + b * b + np.float32(1e-6)
        pull = max(r * red + g * green + b * blue - np.float32(_NOISE_COST / 2) * length, np.float32(0))
        gain = np.float32(_GAIN_STEPS / (1 - _NOISE_COST)) * pull * pull / length
        best = max(best, np.int32(np.int32(gain) << 8 | i))
    if best >> 8 < _GAIN_STEPS * _LEAST_GAIN:
        return 0
    other = int(best & 0xFF)
    r, g, b = palette[0, other] - from_red, palette[1, other] - from_green, palette[2, other] - from_blue
    return other | int(16 * (r * red + g * green + b * blue) / (r * r + g * g + b * b) + 0.5) << 8


@device
def _channels(word: np.int64) -> tuple[np.float32, np.float32, np.float32]:
    return np.float32(word & 0xFF), np.float32(word >> 8 & 0xFF), np.float32(word >> 16 & 0xFF)
