"""See-through surfaces: each sample keeps its nearest few, sorted, and they are shaded front to back.

`tile.keys` holds a plane per sample for the opaque surfaces, then for each layer, then for the ceiling: the key below
which the next pass starts, if there were more layers than fit. Last comes one plane for the nearest solid layer.
"""

import numpy as np

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Doubles, Ints, Mask
from raster.jit.memory import load, load_block, store, store_block
from raster.jit.simd import any_lane, ints, lane_numbers, lowest_bit, maximum, minimum, select, total
from raster.jit.struct import call_kernel
from raster.jit.types import LANES
from raster.pipeline.layout import BLOCK_HEIGHT, BLOCK_WIDTH, LAYERED, LAYERS, MOST_SAMPLES, PLANE, STRIDE, Job, Tile
from raster.pipeline.scan.bins import has_items
from raster.pipeline.vectors import empty_key, pixel_of

FRONT = (LAYERS + 2) * MOST_SAMPLES * PLANE
_SPARE = FRONT + PLANE
KEY_COUNT = _SPARE + LANES
DARK = 1e-4
"""A sample less clear than this shows nothing more."""
_CEILING = LAYERS + 1


@device
def plane_of(job: Job, layer: int, sample: int) -> int:
    return (layer * job.samples + sample) * PLANE


@device
def _add_layer(job: Job, tile: Tile, at: int) -> bool:
    """An empty one, to a block. Returns whether there was room."""
    if tile.layer_counts[at] == LAYERS:
        tile.overflowed = 1
        return False
    tile.layer_counts[at] += 1
    for sample in range(job.samples):
        store_block(tile.keys, plane_of(job, tile.layer_counts[at], sample) + at, STRIDE, empty_key(0.0))
    return True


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
    if any_lane(key > nothing) and _add_layer(job, tile, at):
        store_block(keys, plane_of(job, count + 1, sample) + at, STRIDE, key)


@device
def insert_samples(job: Job, tile: Tile, places: Ints, sample: int, keys: Doubles, is_inside: Mask) -> None:
    """The same for keys that each have a pixel of their own, one by one."""
    words, step, waiting = tile.key_words, plane_of(job, 1, 0), total(select(is_inside, ints(1) << lane_numbers(), 0))
    store(tile.spans, 0, places)
    store(tile.keys, _SPARE, keys)
    while waiting:
        lane, waiting = lowest_bit(waiting), waiting & waiting - 1
        (x, y), key, at = pixel_of(tile.spans[lane], 0), words[_SPARE + lane], sample * PLANE + tile.spans[lane]
        if x < tile.width and words[at] < key < words[at + _CEILING * step]:
            block = (y & -BLOCK_HEIGHT) * STRIDE + (x & -BLOCK_WIDTH)
            for _ in range(tile.layer_counts[block]):
                at += step
                words[at], key = max(words[at], key), min(words[at], key)
            if key >> 32 and _add_layer(job, tile, block):
                words[at + step] = key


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
