"""See-through surfaces: each sample keeps a sorted list of them, which is shaded front to back.

This is a k-buffer (Bavoil and others, 2007). If a list overflows, the tile is scanned again for the layers beyond,
as in depth peeling (Everitt, 2001).
"""

import numpy as np

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Doubles, Ints, Mask
from raster.jit.memory import load, load_block, store, store_block
from raster.jit.simd import any_lane, ints, lane_numbers, lowest_bit, maximum, minimum, select, total
from raster.jit.types import LANES
from raster.pipeline.scan.record import Scanner
from raster.pipeline.tiles.record import (
    BLOCK_HEIGHT,
    BLOCK_WIDTH,
    CEILINGS,
    DARK,
    FRONT,
    LAYER_PLANES,
    LAYERED,
    OPAQUE,
    PLANE,
    STRIDE,
    Tile,
    empty_key,
    pixel_of,
    plane_of,
)
from raster.pipeline.tiles.step import Step


def layer_steps(scan: Step, shade: Step, are_cut_outs: bool) -> list[Step]:
    """They follow the opaque scan, and come before the opaque surfaces are shaded."""
    return [Step(_begin_layers), scan, shade, Step(_peel), *[Step(_forget_layers)] * are_cut_outs]


@device
def _add_layer(tile: Tile, at: int) -> bool:
    """An empty one, to a block. Returns whether there was room."""
    layer = tile.layer_counts[at] + 1
    if layer * tile.samples > LAYER_PLANES:
        tile.overflowed = 1
        return False
    tile.layer_counts[at], tile.layer_count = layer, max(tile.layer_count, layer)
    for sample in range(tile.samples):
        store_block(tile.keys, plane_of(tile, layer, sample) + at, STRIDE, empty_key(0.0))
    return True


@device
def insert_layer(tile: Tile, at: int, sample: int, key: Doubles) -> None:
    """Into the lists of a block's pixels."""
    keys, nothing, step = tile.keys, empty_key(0.0), tile.samples * PLANE
    shows = key > load_block(keys, sample * PLANE + at, STRIDE)
    shows &= key < load_block(keys, CEILINGS + sample * PLANE + at, STRIDE)
    if not any_lane(shows):
        return
    # Items come nearest first, so the place is looked for from the back.
    key, first = select(shows, key, nothing), plane_of(tile, 1, sample) + at
    place = end = first + tile.layer_counts[at] * step
    while place > first and any_lane(key > load_block(keys, place - step, STRIDE)):
        place -= step
    while place < end:
        held = load_block(keys, place, STRIDE)
        store_block(keys, place, STRIDE, maximum(held, key))
        key, place = minimum(held, key), place + step
    if any_lane(key > nothing) and _add_layer(tile, at):
        store_block(keys, end, STRIDE, key)


@device
def insert_samples(scanner: Scanner, tile: Tile, places: Ints, sample: int, keys: Doubles, is_inside: Mask) -> None:
    """The same for keys that each have a pixel of their own, one by one."""
    words, step, waiting = tile.key_words, tile.samples * PLANE, total(select(is_inside, ints(1) << lane_numbers(), 0))
    store(scanner.spans, 0, places)
    store(scanner.key_lanes, 0, keys)
    while waiting:
        lane, waiting = lowest_bit(waiting), waiting & waiting - 1
        (x, y), at = pixel_of(scanner.spans[lane], 0), sample * PLANE + scanner.spans[lane]
        key = np.float64(scanner.key_lanes[lane]).view(np.int64)
        if x < tile.width and words[at] < key < words[CEILINGS + at]:
            block, first = (y & -BLOCK_HEIGHT) * STRIDE + (x & -BLOCK_WIDTH), plane_of(tile, 1, 0) + at
            place = end = first + tile.layer_counts[block] * step
            while place > first and key > words[place - step]:
                place -= step
            while place < end and key >> 32:
                words[place], key, place = key, words[place], place + step
            if key >> 32 and _add_layer(tile, block):
                words[end] = key


@device
def _empty_lists(tile: Tile) -> None:
    tile.overflowed = tile.layer_count = 0
    for at in range(0, (tile.height + 1 & -BLOCK_HEIGHT) * STRIDE, LANES):
        store(tile.layer_counts, at, 0)


@kernel
def _begin_layers(_: int, tile: Tile) -> None:
    tile.group, tile.overflowed = LAYERED, 0
    if tile.item_counts[LAYERED]:
        tile.has_layers = 1
        _empty_lists(tile)
        for at in range(0, (tile.height + 1 & -BLOCK_HEIGHT) * STRIDE, LANES):
            store(tile.keys, FRONT + at, empty_key(0.0))
            for sample in range(tile.samples):
                store(tile.keys, CEILINGS + sample * PLANE + at, empty_key(np.inf))
                store(tile.transmittance, sample * PLANE + at, 1.0)


@kernel
def _peel(_: int, tile: Tile) -> None:
    """Goes back to the scan if light can still come from behind a list that overflowed."""
    keys, nothing, is_open = tile.keys, empty_key(0.0), False
    for row in range(0, tile.height * STRIDE * tile.overflowed, BLOCK_HEIGHT * STRIDE):
        for at in range(row, row + tile.width, BLOCK_WIDTH):
            for sample in range(tile.samples):
                last = nothing
                if tile.layer_counts[at] == tile.layer_count:
                    is_clear = load_block(tile.transmittance, sample * PLANE + at, STRIDE) > DARK
                    last = load_block(keys, plane_of(tile, tile.layer_count, sample) + at, STRIDE)
                    last = select(is_clear, last, nothing)
                    is_open |= any_lane(last > nothing)
                store_block(keys, CEILINGS + sample * PLANE + at, STRIDE, last)
    if is_open:
        _empty_lists(tile)
        tile.next_step -= 3
    else:
        tile.group = OPAQUE


@kernel
def _forget_layers(_: int, tile: Tile) -> None:
    tile.has_layers = 0


@kernel
def merge_front(_: int, tile: Tile) -> None:
    """Puts the nearest solid layer in the Z-buffer's first sample, for depth, ids and occlusion."""
    if tile.has_layers:
        for at in range(0, tile.height * STRIDE, LANES):
            store(tile.keys, at, maximum(load(tile.keys, at), load(tile.keys, FRONT + at)))
        tile.has_layers = 0
