"""The surfaces that splats are drawn among. A pixel's samples and see-through layers are summed up as two depths."""

from typing import Any

import numpy as np

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, inline
from raster.jit.memory import load, load_block, store
from raster.jit.simd import floats, from_bits, maximum, minimum, select, unpaired
from raster.jit.types import F32, LANES
from raster.pipeline.primitives.splats.record import COLUMNS, SURFACE_PLANES, Blender
from raster.pipeline.tiles.record import BLOCK_HEIGHT, BLOCK_WIDTH, FRONT, PLANE, STRIDE, Tile

FIRST, LAST, BETWEEN, BEHIND, COVER, HIDDEN = (LANES * plane for plane in range(SURFACE_PLANES))
"""A pixel's nearest and farthest surface; the share of a splat that shows between them, and behind both; and how much
of the pixel, and of its surfaces, the splats have covered."""


@inline
def share_shown(surfaces: F32, block: Any, nearness: Floats) -> tuple[Floats, Floats]:
    """Of a splat this near: the share that shows, and the share that hides surfaces."""
    first, last, between, behind = (
        load(surfaces, block * SURFACE_PLANES * LANES + at) for at in (FIRST, LAST, BETWEEN, BEHIND)
    )
    in_front = select(nearness > first, 1.0, between)
    return select(nearness > last, in_front, behind), select(nearness > last, in_front, 0.0)


@device
def nearness_in(tile: Tile, at: int) -> Floats:
    """Of a block of keys. Where there is nothing it is less than any splat's."""
    nearness, ids = unpaired(load_block(tile.keys, at, STRIDE))
    return select(ids >= 0, from_bits(nearness), -np.inf)  # type: ignore[no-any-return]


@kernel
def note_surfaces(blender: Blender, tile: Tile) -> None:
    surfaces, share = blender.surfaces, 1 / tile.samples
    for band in range((tile.height + 1) >> 1):
        for column in range((tile.width + 3) >> 2):
            at, start = (
                band * BLOCK_HEIGHT * STRIDE + column * BLOCK_WIDTH,
                (band * COLUMNS + column) * SURFACE_PLANES * LANES,
            )
            # Find the nearest and the farthest surface among each pixel's samples.
            first, last, between, behind = floats(-np.inf), floats(np.inf), floats(0.0), floats(0.0)
            if tile.has_layers:
                first = nearness_in(tile, FRONT + at)
            for sample in range(tile.samples):
                nearness = nearness_in(tile, sample * PLANE + at)
                first, last = maximum(first, nearness), minimum(last, select(nearness > -np.inf, nearness, np.inf))
            last = minimum(first, last)
            # Add up how much of the pixel is open to a splat that lies between those, and to one behind both.
            for sample in range(tile.samples):
                nearness, clear = nearness_in(tile, sample * PLANE + at), floats(share)
                if tile.has_layers:
                    clear *= load_block(tile.transmittance, sample * PLANE + at, STRIDE)
                between += select(nearness <= (first + last) * 0.5, clear, 0.0)
                behind += select(nearness > -np.inf, 0.0, clear)
            store(surfaces, start + FIRST, first)
            store(surfaces, start + LAST, last)
            store(surfaces, start + BETWEEN, between)
            store(surfaces, start + BEHIND, behind)
            store(surfaces, start + COVER, 0.0)
            store(surfaces, start + HIDDEN, 0.0)
