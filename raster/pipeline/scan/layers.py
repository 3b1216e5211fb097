"""See-through surfaces: each sample keeps a list of them, which is sorted and shaded front to back.

This is a k-buffer (Bavoil and others, 2007). If a list overflows, the tile is scanned again for the layers beyond,
as in depth peeling (Everitt, 2001).
"""

import numpy as np

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Doubles, Ints, Mask
from raster.jit.memory import load, load_block, scatter, store, store_block
from raster.jit.simd import (
    any_lane,
    from_bits,
    greatest,
    ints,
    lane_numbers,
    lowest_bit,
    maximum,
    minimum,
    paired,
    select,
    total,
    unpaired,
)
from raster.jit.types import I64, LANES
from raster.pipeline.scan.record import Scanner
from raster.pipeline.tiles.record import (
    BLOCK_HEIGHT,
    BLOCK_WIDTH,
    CEILINGS,
    DARK,
    FIRST_LAYER,
    FLOORS,
    FRONT,
    LAYER_PLANES,
    LAYERED,
    LENGTHS,
    OPAQUE,
    PLANE,
    STRIDE,
    Tile,
    block_x,
    block_y,
    empty_key,
    plane_of,
    written_end,
)
from raster.pipeline.tiles.step import Step


def layer_steps(scan: Step, shade: Step, are_cut_outs: bool) -> list[Step]:
    """They follow the opaque scan, and come before the opaque surfaces are shaded."""
    return [Step(_begin_layers), scan, Step(_sort_layers), shade, Step(_peel), *[Step(_forget_layers)] * are_cut_outs]


@device
def longest_list(tile: Tile) -> int:
    """One layer is spare."""
    return LAYER_PLANES // tile.samples - 1


@device
def _sink(words: I64, first: int, place: int, step: int) -> None:
    """Moves a key toward the front of its list, past those that are farther."""
    key = words[place]
    while place > first and key > words[place - step]:
        words[place], place = words[place - step], place - step
    words[place] = key


@device
def add_samples(scanner: Scanner, tile: Tile, places: Ints, keys: Doubles, is_inside: Mask) -> None:
    """Keys that each have a place of their own, counted from the first sample's plane, one by one."""
    words, step, waiting = tile.key_words, tile.samples * PLANE, total(select(is_inside, ints(1) << lane_numbers(), 0))
    longest = scanner.longest_list
    store(scanner.key_places, 0, places)
    store(scanner.key_lanes, 0, keys)
    while waiting:
        lane, waiting = lowest_bit(waiting), waiting & waiting - 1
        at, key = scanner.key_places[lane] + 0, np.float64(scanner.key_lanes[lane]).view(np.int64)
        first, length = FIRST_LAYER + at, words[LENGTHS + at]
        shows = (words[tile.floors + at] < key) & (key < words[CEILINGS + at])
        words[first + min(length, longest) * step], words[LENGTHS + at] = key, length + shows
        if length >= longest and shows:
            # A full list is kept in order from then on, so that it is the farthest key that falls off its end.
            for layer in range(1 if length == longest else longest, longest + 1):
                _sink(words, first, first + layer * step, step)
            for each in range(0 if tile.floors else step):
                words[FLOORS + each] = words[each]
            tile.overflowed, tile.floors = 1, FLOORS
            words[FLOORS + at] = words[first + (longest - 1) * step]


@device
def add_block(scanner: Scanner, tile: Tile, at: int, key: Doubles) -> None:
    """One sample of each of a block's pixels. A key that does not show is written too, but is not counted."""
    keys, places = tile.keys, block_y() * STRIDE + block_x() + at
    shows = (key > load_block(keys, tile.floors + at, STRIDE)) & (key < load_block(keys, CEILINGS + at, STRIDE))
    if tile.floors and not any_lane(shows):
        return
    lengths = unpaired(load_block(keys, LENGTHS + at, STRIDE))[1]
    if any_lane(lengths >= scanner.longest_list):
        add_samples(scanner, tile, places, key, shows)
    else:
        scatter(keys, places + lengths * (tile.samples * PLANE), FIRST_LAYER, key)
        store_block(keys, LENGTHS + at, STRIDE, paired(ints(0), lengths + ints(shows)))


@device
def _sort_block(tile: Tile, at: int, count: int) -> None:
    """An insertion sort of one sample's lists, which is quick as items come nearest first. It empties their ends."""
    keys, step, first, nothing = tile.keys, tile.samples * PLANE, FIRST_LAYER + at, empty_key(0.0)
    lengths = unpaired(load_block(keys, LENGTHS + at, STRIDE))[1]
    store_block(keys, LENGTHS + at, STRIDE, 0.0)
    for layer in range(count):
        place = first + layer * step
        key = select(lengths > layer, load_block(keys, place, STRIDE), nothing)
        while place > first and any_lane(key > load_block(keys, place - step, STRIDE)):
            held = load_block(keys, place - step, STRIDE)
            store_block(keys, place, STRIDE, minimum(held, key))
            key, place = maximum(held, key), place - step
        store_block(keys, place, STRIDE, key)


@kernel
def _sort_layers(_: int, tile: Tile) -> None:
    for band in range((tile.height + 1) >> 1 if tile.item_counts[LAYERED] else 0):
        row, right = band * BLOCK_HEIGHT * STRIDE, written_end(tile, band)
        for at in range(row + tile.lefts[band], row + right, BLOCK_WIDTH):
            lengths = ints(0)
            for sample in range(tile.samples):
                lengths = maximum(lengths, unpaired(load_block(tile.keys, LENGTHS + sample * PLANE + at, STRIDE))[1])
            count = min(greatest(lengths) + 0, longest_list(tile))
            if count:
                for sample in range(tile.samples):
                    _sort_block(tile, sample * PLANE + at, count)
                tile.layer_counts[at], tile.layer_count = count, max(tile.layer_count, count)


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
    keys, nothing, highest = tile.keys, empty_key(0.0), empty_key(0.0)
    for row in range(0, tile.height * STRIDE * tile.overflowed, BLOCK_HEIGHT * STRIDE):
        for at in range(row, row + tile.width, BLOCK_WIDTH):
            for sample in range(tile.samples):
                last = nothing
                if tile.layer_counts[at] == tile.layer_count:
                    is_clear = load_block(tile.transmittance, sample * PLANE + at, STRIDE) > DARK
                    last = load_block(keys, plane_of(tile, tile.layer_count, sample) + at, STRIDE)
                    last = select(is_clear, last, nothing)
                floor = select(last > nothing, load_block(keys, sample * PLANE + at, STRIDE), empty_key(np.inf))
                store_block(keys, CEILINGS + sample * PLANE + at, STRIDE, last)
                store_block(keys, FLOORS + sample * PLANE + at, STRIDE, floor)
                highest = maximum(highest, last)
    if any_lane(highest > nothing):
        tile.peeled = from_bits(ints(greatest(unpaired(highest)[0])))[0]
        _empty_lists(tile)
        tile.next_step -= 4
    else:
        tile.group, tile.floors = OPAQUE, 0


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
