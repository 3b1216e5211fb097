"""See-through surfaces: each sample keeps its nearest few, sorted, and they are shaded front to back.

`tile.keys` holds a plane per sample for the opaque surfaces, then for each layer, then for the ceiling: the key below
which the next pass starts, if there were more layers than fit. Last comes one plane for the nearest solid layer.
"""

import numpy as np

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Doubles
from raster.jit.memory import load, load_block, store, store_block
from raster.jit.simd import any_lane, maximum, minimum, select
from raster.jit.struct import call_kernel
from raster.jit.types import LANES
from raster.pipeline.layout import BLOCK_HEIGHT, BLOCK_WIDTH, LAYERED, LAYERS, MOST_SAMPLES, PLANE, STRIDE, Job, Tile
from raster.pipeline.scan.bins import has_items
from raster.pipeline.vectors import empty_key

FRONT = (LAYERS + 2) * MOST_SAMPLES * PLANE
KEY_COUNT = FRONT + PLANE
DARK = 1e-4
"""A sample less clear than this shows nothing more."""
_CEILING = LAYERS + 1


@device
def plane_of(job: Job, layer: int, sample: int) -> int:
    return (layer * job.samples + sample) * PLANE


@device
def insert_layer(job: Job, tile: Tile, at: int, sample: int, key: Doubles) -> None:
    keys, nothing = tile.keys, empty_key(0.0)
    shows = key > load_block(keys, sample * PLANE + at, STRIDE)
    shows &= key < load_block(keys, plane_of(job, _CEILING, sample) + at, STRIDE)
    if not any_lane(shows):
        return
    key, count = select(shows, key, nothing), tile.layer_counts[at]
    for layer in range(1, count + 1):
        held = load_block(keys, plane_of(job, layer, sample) + at, STRIDE)
        store_block(keys, plane_of(job, layer, sample) + at, STRIDE, maximum(held, key))
        key = minimum(held, key)
    if any_lane(key > nothing):
        if count == LAYERS:
            tile.overflowed = 1
        else:
            for other in range(job.samples):
                store_block(keys, plane_of(job, count + 1, other) + at, STRIDE, key if other == sample else nothing)
            tile.layer_counts[at] = count + 1


@device
def _lower_ceilings(job: Job, tile: Tile) -> bool:
    """Returns whether any sample can still show more."""
    keys, nothing, is_open = tile.keys, empty_key(0.0), False
    for row in range(0, tile.height * STRIDE, BLOCK_HEIGHT * STRIDE):
        for at in range(row, row + tile.width, BLOCK_WIDTH):
            for sample in range(job.samples):
                last = nothing
                if tile.layer_counts[at] == LAYERS:
                    is_clear = load_block(tile.clearness, sample * PLANE + at, STRIDE) > DARK
                    last = select(is_clear, load_block(keys, plane_of(job, LAYERS, sample) + at, STRIDE), nothing)
                    is_open |= any_lane(last > nothing)
                store_block(keys, plane_of(job, _CEILING, sample) + at, STRIDE, last)
    return is_open


@kernel
def draw_layers(job: Job, tile: Tile) -> None:
    if not has_items(job, tile, LAYERED):
        return
    tile.is_veiled, tile.group, end = 1, LAYERED, (tile.height + 1 & -BLOCK_HEIGHT) * STRIDE
    for at in range(0, end, LANES):
        store(tile.keys, FRONT + at, empty_key(0.0))
        for sample in range(job.samples):
            store(tile.keys, plane_of(job, _CEILING, sample) + at, empty_key(np.inf))
            store(tile.clearness, sample * PLANE + at, 1.0)
    while True:
        tile.overflowed, deepest = 0, 0
        for at in range(0, end, LANES):
            store(tile.layer_counts, at, 0)
        call_kernel(job.scan_bin, job, tile)
        for at in range(0, end, BLOCK_WIDTH):
            deepest = max(deepest, tile.layer_counts[at])
        for layer in range(1, deepest + 1):
            tile.layer = layer
            call_kernel(job.shade_plane, job, tile)
        if not (tile.overflowed and _lower_ceilings(job, tile)):
            break


@kernel
def merge_front(job: Job, tile: Tile) -> None:
    """Puts the nearest solid layer in the Z-buffer's first sample, for depth, ids and occlusion."""
    if tile.is_veiled:
        for at in range(0, tile.height * STRIDE, LANES):
            store(tile.keys, at, maximum(load(tile.keys, at), load(tile.keys, FRONT + at)))
        tile.is_veiled = 0
