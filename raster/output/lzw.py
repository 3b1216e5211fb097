"""GIF's variable-width LZW (GIF89a, appendix F), for 8-bit indices.

Where a pixel has slack, an entry that makes a known string longer is written in place of its own, if it is no more
than that much farther from the pixel's true colour. What the frame before left in a pixel stays on the same terms.
"""

import functools

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import kernel
from raster.jit.memory import gather, load, store
from raster.jit.simd import any_lane, maximum, select
from raster.jit.types import I32, LANES, U8, U16, U32, I32x2
from raster.output.dither import CLEAR, difference, load_bytes

_RESET, _END, _FIRST_FREE, _CODES = 256, 257, 258, 4096
_BLOCK = 255
_STAND_INS = 12
"""How many of an entry's nearest others are tried."""
_LONG_RUN = 5
"""Unchanged pixels are left transparent in runs of this many. Shorter ones would only break up strings."""


class Compressor:
    def __init__(self) -> None:
        self._longer = np.zeros(_CODES * 256, np.uint16)
        self._filled = np.zeros(_CODES, np.int32)
        self._stand_ins = np.full((256, _STAND_INS), 1 << 30, np.int32)
        """For each entry, others as squared distance << 8 | index, nearest first."""
        self._entries = np.zeros(256, np.uint32)
        self._colors = 0

    def use_palette(self, palette: Array) -> None:
        if len(palette) > self._colors:
            self._colors = len(palette)
            self._entries[: len(palette)] = palette @ [1, 1 << 8, 1 << 16]
            gaps = np.square(palette[:, None].astype(np.int32) - palette).sum(axis=2)
            nearest = np.sort(gaps << 8 | np.arange(len(palette)))[:, 1 : 1 + _STAND_INS]
            # The first entry is the commonest colour, most often the background, which must stay flat.
            self._stand_ins[1 : len(palette), : nearest.shape[1]] = nearest[1:]

    def image_data(self, indices: Array, pixels: Array, slack: Array, below: Array) -> bytes:
        """The data blocks of an image drawn over `below`. `indices`, of the words `pixels`, become what it shows."""
        # Twelve bits a pixel at worst, and a reset for each table.
        packed = np.empty(indices.size * 25 // 16 + 16, np.uint8)
        symbols, stays = _flat(indices), np.empty(indices.size + LANES, np.uint8)
        arrays = _flat(pixels), _flat(slack), _flat(below), self._entries, stays
        _find_staying(indices.size, symbols, *arrays)
        _clear_long_runs(symbols := symbols[: indices.size], stays)
        length = _compress(symbols, *arrays, self._stand_ins, self._longer, self._filled, packed)
        written = symbols.reshape(indices.shape)
        # CLEAR has every bit set, so this chooses without the branch that `np.where` takes at each pixel.
        np.bitwise_and(written, below | -(written != CLEAR).view(np.uint8), out=indices)
        whole, rest = divmod(length, _BLOCK)
        blocks = np.full((whole, 1 + _BLOCK), _BLOCK, np.uint8)
        blocks[:, 1:] = packed[: length - rest].reshape(whole, _BLOCK)
        last = bytes([rest]) + packed[length - rest : length].tobytes() if rest else b""
        return b"\x08" + blocks.tobytes() + last + b"\x00"


def _flat(image: Array) -> Array:
    """A copy, past whose end a vector may reach."""
    flat = np.empty(image.size + LANES, image.dtype)
    flat[: image.size].reshape(image.shape)[:], flat[image.size :] = image, 0
    return flat


@kernel
def _find_staying(count: int, symbols: U8, pixels: U32, slack: U8, below: U8, entries: U32, stays: U8) -> None:
    """CLEAR where the entry that is already shown will do for a pixel, and elsewhere 0."""
    for at in range(0, count, LANES):
        symbol, shown, allowed = load_bytes(symbols, at), load_bytes(below, at), load_bytes(slack, at)
        may_stay, has_choice = shown == symbol, (allowed > 0) & (maximum(shown, symbol) != CLEAR)
        if any_lane(has_choice):
            word = load(pixels, at)
            loss = difference(word, gather(entries, shown)) - difference(word, gather(entries, symbol))
            may_stay |= has_choice & (loss <= allowed)
        store(stays, at, select(may_stay, CLEAR, 0))


def _clear_long_runs(symbols: Array, stays: Array) -> None:
    count = max(len(symbols) - _LONG_RUN + 1, 0)
    starts = functools.reduce(np.bitwise_and, (stays[step : step + count] for step in range(_LONG_RUN)))
    for step in range(_LONG_RUN):
        symbols[step : step + count] |= starts


@kernel
def _compress(
    symbols: U8,
    pixels: U32,
    slack: U8,
    below: U8,
    entries: U32,
    stays: U8,
    stand_ins: I32x2,
    longer: U16,
    filled: I32,
    packed: U8,
) -> int:
    """`longer[symbol << 12 | code]` is the code of a string with one more symbol, or 0. It ends all 0, as it came."""
    bits, bit_count, length = np.int64(_RESET), 9, 0
    width, free = 9, _FIRST_FREE
    at, count = 0, len(symbols)
    while at < count:
        # Take the longest known string.
        code, slot = np.int64(symbols[at]), np.int64(0)
        at += 1
        while at < count:
            symbol = np.int64(symbols[at])
            slot = symbol << 12 | code
            extended = longer[slot]
            if extended == 0:
                # What is already shown can be written either as itself or as transparent.
                word, shown = np.int64(pixels[at]), np.int64(below[at])
                other = shown if symbol == CLEAR else np.int64(CLEAR)
                if symbol == CLEAR or stays[at]:
                    extended = longer[other << 12 | code]
                    symbols[at] = other if extended else symbol
            if extended == 0:
                error = difference(word, np.int64(entries[symbol]))
                # An entry twice as far from this one as the pixel is can be just as near the pixel.
                reach = 4 * error + slack[at] if slack[at] else -1
                for choice in range(_STAND_INS):
                    if stand_ins[symbol, choice] >> 8 > reach:
                        break
                    other = np.int64(stand_ins[symbol, choice] & 0xFF)
                    known = longer[other << 12 | code]
                    if known and difference(word, np.int64(entries[other])) <= error + slack[at]:
                        extended, symbols[at] = known, other
                        break
                if extended == 0:
                    break
            code = np.int64(extended)
            at += 1
        bits |= code << bit_count
        bit_count += width
        # Learn that string with its next symbol. The decoder widens its codes one string later than it learns.
        if free == 1 << width and width < 12:
            width += 1
        if at < count and free < _CODES:
            longer[slot], filled[free] = free, slot
            free += 1
        else:
            for learnt in range(_FIRST_FREE, free):
                longer[filled[learnt]] = 0
            bits |= (_RESET if at < count else _END) << bit_count
            bit_count += width
            width, free = 9, _FIRST_FREE
        while bit_count >= (8 if at < count else 1):
            packed[length] = bits & 0xFF
            bits, bit_count, length = bits >> 8, bit_count - 8, length + 1
    return length
