"""The last stage: a tile's light, over the background, in sRGB.

The lanes turn a row of light into steps, and scalar code, which would otherwise be idle, looks up their bytes.
"""

import numpy as np

from raster.arrays import frozen
from raster.jit.kernel import device, kernel
from raster.jit.lanes import Triple
from raster.jit.memory import load, load_triple, store
from raster.jit.simd import any_lane, bits_of, clamp, ints, select, triple, whole_number
from raster.jit.types import F32, LANES, U8, U16
from raster.pipeline.layout import PLANE, STRIDE, Job, Tile
from raster.pipeline.outputs import blank_margins, put, row_start
from raster.srgb import from_linear

_WHITE = 8191
"""Light is rounded to this many steps, each under half a byte even near black."""
_BYTES = np.rint(255 * from_linear(np.arange(_WHITE + 1) / _WHITE)).astype(np.uint8)
BYTE_OF_STEP = frozen(np.pad(_BYTES, (0, 0xFFFF - _WHITE), "edge"))
"""Long enough for any 16 bits."""
_ROUNDER = 2.0**23
"""Added to a float, it leaves the nearest whole number in the low bits."""
_OPAQUE = -1 << 24


@device
def _take_light(light: F32, at: int) -> Triple:
    """Leaves the tile dark for the next."""
    lit = triple(load(light, at), load(light, at + PLANE), load(light, at + 2 * PLANE))
    for channel in range(4):
        store(light, at + channel * PLANE, 0.0)
    return lit


@device
def _look_up(job: Job, tile: Tile, start: int, count: int, is_opaque: bool) -> None:
    color, table, halves, starts, width = job.color, job.byte_of_step, tile.step_halves, tile.step_starts, tile.width
    for index in range(count):
        x = starts[index]
        if x + LANES <= width:
            for lane in range(LANES):
                color[start + x + lane] = _word(table, halves, 2 * (2 * LANES * index + lane), is_opaque)
        else:
            for lane in range(width - x):
                color[start + x + lane] = _word(table, halves, 2 * (2 * LANES * index + lane), is_opaque)


@device
def _word(table: U8, halves: U16, at: int, is_opaque: bool) -> int:
    alpha = _OPAQUE if is_opaque else np.int64(halves[at + 2 * LANES + 1]) << 24
    red, green, blue = (
        np.int64(table[halves[at]]),
        np.int64(table[halves[at + 1]]),
        np.int64(table[halves[at + 2 * LANES]]),
    )
    return int(alpha | red | green << 8 | blue << 16)


@device
def _resolve_row(job: Job, tile: Tile, y: int, is_opaque: bool) -> None:
    color, light, steps, count = job.color, tile.light, tile.steps, 0
    start, blank = row_start(job, tile, y), ints(job.background_words[tile.y + y])
    background = load_triple(job.backgrounds, 4 * (tile.y + y))
    left, right = blank_margins(tile, color, start, y, blank)
    for x in range(left, right, LANES):
        alpha = load(light, y * STRIDE + x + 3 * PLANE)
        if not any_lane(alpha > 0.0):
            put(color, start + x, blank, tile.width - x)
            continue
        lit = _take_light(light, y * STRIDE + x)
        if is_opaque:
            lit += background * (1.0 - alpha)
        else:
            lit = clamp(lit * select(alpha > 0.5 / 255, 1.0 / alpha, 0.0), 0.0, 1.0)
        rounded = lit * _WHITE + _ROUNDER
        last = bits_of(rounded.z)
        if not is_opaque:
            last = last & 0xFFFF | whole_number(clamp(alpha, 0.0, 1.0) * 255.0) << 16
        store(steps, 2 * LANES * count, bits_of(rounded.x) & 0xFFFF | bits_of(rounded.y) << 16)
        store(steps, 2 * LANES * count + LANES, last)
        tile.step_starts[count], count = x, count + 1
    _look_up(job, tile, start, count, is_opaque)


@kernel
def resolve(job: Job, tile: Tile) -> None:
    for y in range(tile.height):
        # A constant argument gives each case loops of its own.
        if job.backgrounds[3]:
            _resolve_row(job, tile, y, True)
        else:
            _resolve_row(job, tile, y, False)
    # The row under an odd height holds light too.
    for x in range(0, tile.rights[tile.height >> 1] * (tile.height & 1), LANES):
        _take_light(tile.light, tile.height * STRIDE + x)
