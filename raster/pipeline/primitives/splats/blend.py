"""Blend: sorted ellipses go under what is there, a block of pixels at a time (Kerbl and others, 2023)."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from raster.jit.kernel import Kernel, device, kernel
from raster.jit.lanes import Floats, Triple, inline
from raster.jit.memory import load, load_triple, prefetch, store
from raster.jit.simd import any_lane, floats, lowest_bit, select
from raster.jit.types import F32, LANES
from raster.pipeline.primitives.splats.composite import blocks_between
from raster.pipeline.primitives.splats.project import RIM, opacity_at
from raster.pipeline.primitives.splats.record import (
    ACROSS,
    BOX,
    COLUMNS,
    DOWN,
    ELLIPSE,
    NEARNESS,
    PEAK,
    PIXEL_PLANES,
    RED,
    SLANT,
    SURFACE_PLANES,
    Blender,
    X,
    Y,
)
from raster.pipeline.primitives.splats.surfaces import COVER, HIDDEN, share_shown
from raster.pipeline.tiles.record import BANDS, BLOCK_HEIGHT, TILE_WIDTH, Tile, block_y

SOLID = 0.5
"""A pixel has the depth of the splat that takes its transmittance below this."""
_WORK_BETWEEN_LOOKS = 6000
"""Blocks that are blended before it is worth finding out which have closed."""
_NARROW = 4
"""Blocks. A wider ellipse is cut to its own span in each band."""


@inline
def _add_color(pixels: F32, block: Any, color: Triple, weight: Floats) -> None:
    for plane, part in enumerate(color.parts, 1):
        at = (block * PIXEL_PLANES + plane) * LANES
        store(pixels, at, load(pixels, at) + part * weight)


@inline
def _lay_color(pixels: F32, _: F32, block: Any, values: Triple, __: Floats, before: Floats, weight: Floats) -> None:
    _add_color(pixels, block, values, weight)


@inline
def _lay_among(
    pixels: F32, surfaces: F32, block: Any, values: Triple, nearness: Floats, _: Floats, weight: Floats
) -> None:
    shown, hiding = share_shown(surfaces, block, nearness)
    _add_color(pixels, block, values, weight * shown)
    for plane, share in ((COVER, shown), (HIDDEN, hiding)):
        at = block * SURFACE_PLANES * LANES + plane
        store(surfaces, at, load(surfaces, at) + weight * share)


@inline
def _lay_solid(pixels: F32, _: F32, block: Any, values: Triple, __: Floats, before: Floats, weight: Floats) -> None:
    """Keeps the nearness and the number of each splat until the pixel is solid."""
    for plane, part in ((1, values.x), (2, values.y)):
        at = (block * PIXEL_PLANES + plane) * LANES
        store(pixels, at, select(before >= SOLID, part, load(pixels, at)))


@inline
def _all_shown(_: F32, block: Any, nearness: Floats) -> Floats:
    return floats(1.0)


@inline
def _shown_among(surfaces: F32, block: Any, nearness: Floats) -> Floats:
    return share_shown(surfaces, block, nearness)[0]


@device
def _span_in_band(ellipses: F32, at: int, band: int) -> int:
    """The blocks, as bits."""
    dy, slant = BLOCK_HEIGHT * band + 0.5 - ellipses[at + Y], ellipses[at + SLANT]
    room = ellipses[at + PEAK] - RIM - ellipses[at + DOWN] * max(abs(dy) - 0.5, 0.0) ** 2
    half = math.sqrt(np.float32(max(room, 0.0)) / ellipses[at + ACROSS]) + abs(slant) * 0.5
    middle, end = ellipses[at + X] + slant * dy, TILE_WIDTH - 1.0
    return blocks_between(int(min(max(middle - half + 1, 0.0), end)) >> 2, int(min(max(middle + half, 0.0), end)) >> 2)


def _blend_kernel(lay: Callable[..., None], shown: Callable[..., Floats], first_value: int) -> Kernel[..., None]:
    @kernel
    def blend(blender: Blender, _: Tile) -> None:
        ellipses, pixels, surfaces, columns = blender.ellipses, blender.pixels, blender.surfaces, blender.columns
        ready, open_blocks, end, work = blender.ready, blender.open_blocks, blender.end_ready, blender.work
        for entry in range(blender.first_ready, end):
            at = (ready[entry] & 0xFFFFFFFF) * ELLIPSE
            prefetch(ellipses, (ready[min(entry + 6, end - 1)] & 0xFFFFFFFF) * ELLIPSE + BOX)
            prefetch(ellipses, (ready[min(entry + 6, end - 1)] & 0xFFFFFFFF) * ELLIPSE)
            box = blender.words[at + BOX] + 0
            in_box, is_wide = blocks_between(box & 255, box >> 8 & 255), (box >> 8 & 255) - (box & 255) >= _NARROW
            x, slant, across = floats(ellipses[at + X]), floats(ellipses[at + SLANT]), floats(ellipses[at + ACROSS])
            down, peak, rows = (
                floats(ellipses[at + DOWN]),
                floats(ellipses[at + PEAK]),
                floats(block_y()) - ellipses[at + Y],
            )
            values, nearness = load_triple(ellipses, at + first_value), floats(ellipses[at + NEARNESS])
            for band in range(box >> 16 & 255, (box >> 24) + 1):
                # The blocks of this band that are still open.
                blocks = open_blocks[band] & in_box
                if not blocks:
                    continue
                if is_wide:
                    blocks &= _span_in_band(ellipses, at, band)
                # Blend it in there. The band's y is read from among the columns' x, which is quicker than converting.
                dy = rows + columns[(band >> 1) * LANES + 2 * (band & 1)]
                middle, ridge = x + slant * dy, peak - down * dy * dy
                while blocks:
                    column, blocks, work = lowest_bit(blocks), blocks & blocks - 1, work + 1
                    block, dx = band * COLUMNS + column, load(columns, column * LANES) - middle
                    before = load(pixels, block * PIXEL_PLANES * LANES)
                    weight = before * opacity_at(ridge - across * dx * dx)
                    store(pixels, block * PIXEL_PLANES * LANES, before - weight)
                    lay(pixels, surfaces, block, values, nearness, before, weight)
            if work > _WORK_BETWEEN_LOOKS:
                # Close the blocks in which nothing farther could show.
                for band in range(BANDS):
                    blocks, work = open_blocks[band], 0
                    while blocks:
                        column, blocks = lowest_bit(blocks), blocks & blocks - 1
                        block = band * COLUMNS + column
                        lets = shown(surfaces, block, nearness) * load(pixels, block * PIXEL_PLANES * LANES)
                        open_blocks[band] ^= (not any_lane(lets >= blender.spent)) << column
        blender.work = work

    return blend


blend_colors = _blend_kernel(_lay_color, _all_shown, RED)
blend_among_surfaces = _blend_kernel(_lay_among, _shown_among, RED)
blend_solid = _blend_kernel(_lay_solid, _all_shown, NEARNESS)
