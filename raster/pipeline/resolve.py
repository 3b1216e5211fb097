"""From light to the picture's bytes, in sRGB and over the background.

The lanes round light to steps, and scalar code, which would otherwise be idle, looks up their bytes.
"""

import numpy as np

from raster.arrays import frozen
from raster.jit.kernel import device, kernel
from raster.jit.lanes import Ints, Triple
from raster.jit.memory import load, load_triple, store
from raster.jit.simd import any_lane, bits_of, clamp, ints, minimum, select, triple, whole_number
from raster.jit.types import F32, I32, LANES, U8, U16
from raster.pipeline.layout import BLOCK_HEIGHT, BLOCK_WIDTH, PLANE, STRIDE, Job, Tile
from raster.pipeline.outputs import row_start, touched
from raster.pipeline.vectors import pixel_of
from raster.srgb import from_linear

_WHITE = 1 << 13
"""Light is rounded to this many steps, each under half a byte even near black."""
_ROUNDER = 2.0**23 / _WHITE
"""Added to light, it leaves the nearest step in the float's low bits."""
_BYTES = np.rint(255 * from_linear(np.arange(_WHITE + 1) / _WHITE)).astype(np.uint8)
BYTE_OF_STEP = frozen(np.pad(_BYTES, (0, 0xFFFF - _WHITE), "edge"))
"""Long enough for any 16 bits."""
_OPAQUE = -1 << 24


@device
def _put_steps(steps: I32, slot: int, light: Triple, alpha: Ints, is_opaque: bool) -> None:
    """A vector of red with green, and one of blue with alpha."""
    rounded = light + _ROUNDER
    store(steps, 2 * LANES * slot, bits_of(rounded.x) & 0xFFFF | bits_of(rounded.y) << 16)
    store(
        steps, 2 * LANES * slot + LANES, bits_of(rounded.z) if is_opaque else bits_of(rounded.z) & 0xFFFF | alpha << 16
    )


@device
def _word(table: U8, halves: U16, slot: int, lane: int, is_opaque: bool) -> int:
    at = 2 * (2 * LANES * slot + lane)
    red, green, blue = table[halves[at]], table[halves[at + 1]], table[halves[at + 2 * LANES]]
    alpha = _OPAQUE if is_opaque else np.int64(halves[at + 2 * LANES + 1]) << 24
    return int(alpha | np.int64(red) | np.int64(green) << 8 | np.int64(blue) << 16)


@device
def _take_light(light: F32, at: int) -> Triple:
    """Leaves the tile dark for the next."""
    lit = triple(load(light, at), load(light, at + PLANE), load(light, at + 2 * PLANE))
    for channel in range(4):
        store(light, at + channel * PLANE, 0.0)
    return lit


@device
def _resolve_row(job: Job, tile: Tile, y: int, is_opaque: bool) -> None:
    color, light, steps, count, width = job.color, tile.light, tile.steps, 0, tile.width
    start = row_start(job, tile, y)
    background = load_triple(job.backgrounds, 4 * (tile.y + y))
    left, right = touched(tile, y)
    for x in range(left, right, LANES):
        alpha = load(light, y * STRIDE + x + 3 * PLANE)
        if not any_lane(alpha > 0.0):
            continue
        lit = _take_light(light, y * STRIDE + x)
        if is_opaque:
            lit += background * (1.0 - alpha)
        else:
            lit = clamp(lit * select(alpha > 0.5 / 255, 1.0 / alpha, 0.0), 0.0, 1.0)
        _put_steps(steps, count, lit, whole_number(clamp(alpha, 0.0, 1.0) * 255.0), is_opaque)
        tile.step_starts[count], count = x, count + 1
    table, halves = job.byte_of_step, tile.step_halves
    for slot in range(count):
        x = tile.step_starts[slot]
        if x + LANES <= width:
            for lane in range(LANES):
                color[start + x + lane] = _word(table, halves, slot, lane, is_opaque)
        else:
            for lane in range(width - x):
                color[start + x + lane] = _word(table, halves, slot, lane, is_opaque)


@kernel
def resolve(job: Job, tile: Tile) -> None:
    """The last stage, for the light that has been accumulated in the tile."""
    for y in range(tile.height):
        # A constant argument gives each case loops of its own.
        if job.backgrounds[3]:
            _resolve_row(job, tile, y, True)
        else:
            _resolve_row(job, tile, y, False)
    # The row under an odd height holds light too.
    for x in range(0, tile.rights[tile.height >> 1] * (tile.height & 1), LANES):
        _take_light(tile.light, tile.height * STRIDE + x)


@kernel
def write_pixels(job: Job, tile: Tile) -> None:
    """Ends a program where each pixel shows one surface and nothing else, so that no light need be accumulated."""
    color, table, halves, steps = job.color, job.byte_of_step, tile.step_halves, tile.steps
    for slot in range(tile.packet_count):
        lit = tile.packets[slot].color
        _put_steps(steps, slot, triple(minimum(lit.x, 1.0), minimum(lit.y, 1.0), minimum(lit.z, 1.0)), ints(255), True)
    corner, row_length, width, height = row_start(job, tile, 0), job.lens.width, tile.width, tile.height
    for slot in range(tile.packet_count):
        packet = tile.packets[slot]
        x, y = pixel_of(packet.at, 0)
        if packet.is_full and x + BLOCK_WIDTH <= width and y + BLOCK_HEIGHT <= height:
            for lane in range(LANES):
                at = corner + (y + lane // BLOCK_WIDTH) * row_length + x + lane % BLOCK_WIDTH
                color[at] = _word(table, halves, slot, lane, True)
        else:
            for lane in range(LANES):
                x, y = pixel_of(packet.at, lane)
                if packet.samples[lane] and x < width and y < height:
                    color[corner + y * row_length + x] = _word(table, halves, slot, lane, True)
