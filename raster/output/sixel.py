"""DEC's sixel images: bands six pixels high, each painted one colour at a time, with runs counted."""

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.types import I32, U8, I32x2, U8x2
from raster.output.escapes import put_number

_BAND = 6
_COLOR, _REPEAT, _RETURN, _NEXT_BAND, _BLANK = b"#!$-?"
_STROKE_BYTES = 20
"""More than a colour, a gap and a run take."""


def sixel_image(indices: Array, palette: Array) -> bytes:
    """From (h, w) uint8 indices into (k, 3) uint8 colours. Pixels below the last row are left as they are."""
    height, width = indices.shape
    used, strokes = np.zeros(256, np.uint8), np.empty((_BAND * width, 4), np.int32)
    out = np.empty((indices.size + height) * _STROKE_BYTES, np.uint8)  # of which only the start is ever touched
    length = _encode(
        np.ascontiguousarray(indices), strokes, np.empty(256, np.int32), np.empty(256, np.int32), used, out
    )
    percents = np.rint(palette / 2.55).astype(int).tolist()
    colors = "".join("#{};2;{};{};{}".format(index, *percents[index]) for index in np.flatnonzero(used).tolist())
    return f'\x1bP0;1q"1;1;{width};{height}{colors}'.encode() + out[: length - 1].tobytes() + b"\x1b\\"


@kernel
def _encode(indices: U8x2, strokes: I32x2, first: I32, last: I32, used: U8, out: U8) -> int:
    """A stroke is a run of one pattern in one colour: its start, its end, its six bits, and that colour's next one."""
    height, width = indices.shape
    end = 0
    for top in range(0, height, _BAND):
        # List each colour's strokes, from left to right.
        depth, count = min(_BAND, height - top), 0
        for color in range(len(first)):
            first[color] = -1
        for x in range(width):
            left = (1 << depth) - 1
            for y in range(depth):
                if left >> y & 1:
                    color, bits = indices[top + y, x], 0
                    for below in range(y, depth):
                        bits |= (indices[top + below, x] == color) << below
                    left ^= bits
                    count = _add_stroke(strokes, count, first, last, color, x, bits)
        # Paint them. A colour that starts past the end of the one before needs no return.
        x = 0
        for color in range(len(first)):
            stroke = first[color]
            if stroke < 0:
                continue
            if strokes[stroke, 0] < x:
                out[end], end, x = _RETURN, end + 1, 0
            out[end], used[color] = _COLOR, 1
            end = put_number(out, end + 1, color)
            while stroke >= 0:
                end = _put_run(out, end, strokes[stroke, 0] - x, 0)
                end = _put_run(out, end, strokes[stroke, 1] - strokes[stroke, 0], strokes[stroke, 2])
                x, stroke = strokes[stroke, 1], strokes[stroke, 3]
        out[end], end = _NEXT_BAND, end + 1
    return end


@device
def _add_stroke(strokes: I32x2, count: int, first: I32, last: I32, color: int, x: int, bits: int) -> int:
    if first[color] < 0:
        first[color] = count
    elif strokes[last[color], 1] == x and strokes[last[color], 2] == bits:
        strokes[last[color], 1] = x + 1
        return count
    else:
        strokes[last[color], 3] = count
    strokes[count, 0], strokes[count, 1], strokes[count, 2], strokes[count, 3] = x, x + 1, bits, -1
    last[color] = count
    return count + 1


@device
def _put_run(out: U8, end: int, length: int, bits: int) -> int:
    if length > 3:
        out[end] = _REPEAT
        end, length = put_number(out, end + 1, length), 1
    for place in range(length):
        out[end + place] = _BLANK + bits
    return end + length
