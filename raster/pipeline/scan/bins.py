"""Scan: a tile's bin, item by item, skipping those that are wholly behind what is there already."""

import numpy as np

from raster.jit.kernel import device, kernel
from raster.jit.memory import load, prefetch, publish, published
from raster.jit.simd import any_lane, ints, lane_numbers, minimum, paired, unpaired
from raster.jit.struct import aligned_zeros, call_kernel
from raster.jit.types import LANES
from raster.pipeline.cull.record import (
    BOTTOM,
    DRAW,
    FIRST_PRIMITIVE,
    FIRST_VERTEX,
    ITEM,
    LEFT,
    NEAREST,
    PRIMITIVES,
    RIGHT,
    SET_UPS,
    TOP,
    VERTICES,
)
from raster.pipeline.prepare.record import CLUSTER_BITS
from raster.pipeline.scan.clip import clip_triangle
from raster.pipeline.scan.fill import fill_triangle
from raster.pipeline.scan.layers import longest_list
from raster.pipeline.scan.record import Scan, Scanner
from raster.pipeline.scan.vertices import SCREEN_ROWS, SNAPPER
from raster.pipeline.tiles.record import GROUPS, LAYERED, PLANE, STRIDE, Tile


def new_scanner(_thread: int) -> Scanner:
    queue = aligned_zeros(256, np.int32)
    return Scanner(
        fill_triangle=fill_triangle.address,
        clip_triangle=clip_triangle.address,
        screen=aligned_zeros(4 * SCREEN_ROWS, np.float32),
        queue=queue,
        queue_bytes=queue.view(np.uint8),
    )


@device
def _is_hidden(tile: Tile, left: int, top: int, right: int, bottom: int, nearest: int) -> bool:
    """Reads the Z-buffer itself: an item that shows is found out at once, and the others have paid for the look."""
    keys, first = tile.keys, tile.floors
    if tile.key_words[first + ((top + bottom) >> 1) * STRIDE + ((left + right) >> 1)] >> 32 <= nearest:
        return False
    for x in range(left, right, LANES):
        farthest = paired(ints(nearest + 1), ints(0))
        for sample in range(tile.samples):
            for row in range(top, bottom):
                farthest = minimum(farthest, load(keys, first + sample * PLANE + row * STRIDE + x))
        if any_lane((unpaired(farthest)[0] <= nearest) & (lane_numbers() < right - x)):
            return False
    return True


@device
def _set_up(scan: Scan, scanner: Scanner, at: int) -> None:
    """Only when an item is first found to show. Two threads may both do it, and then write the same."""
    items = scan.visible.items
    for number in range(published(items, at + SET_UPS), scan.set_up_count):
        call_kernel(scan.set_ups[number, 0], scan.set_ups[number, 1], scanner)
        publish(items, at + SET_UPS, number + 1)


@kernel
def scan_bin(scan: Scan, tile: Tile) -> None:
    """The bin of `tile.group`."""
    visible, scanner = scan.visible, scan.scanners[tile.thread]
    items, bins, start = visible.items, visible.bins, visible.bin_starts[tile.index * GROUPS + tile.group]
    scanner.snapped_corner[0], scanner.snapped_corner[1] = tile.x + SNAPPER, tile.y + SNAPPER
    scanner.longest_list = longest_list(tile)
    end = start + tile.item_counts[tile.group]
    for entry in range(start, end):
        at = bins[entry] * ITEM
        prefetch(items, bins[min(entry + 4, end - 1)] * ITEM)
        left, right = max(items[at + LEFT] - tile.x, 0), min(items[at + RIGHT] - tile.x, tile.width)
        top, bottom = max(items[at + TOP] - tile.y, 0), min(items[at + BOTTOM] - tile.y, tile.height)
        if _is_hidden(tile, left, top, right, bottom, items[at + NEAREST]):
            continue
        ahead = bins[min(entry + 1, end - 1)] * ITEM
        scanner.next_geometry = visible.draws[items[ahead + DRAW]].geometry
        scanner.next_vertex, scanner.next_primitive = items[ahead + FIRST_VERTEX], items[ahead + FIRST_PRIMITIVE]
        scanner.draw = draw = visible.draws[items[at + DRAW]]
        scanner.first_id = bins[entry] << CLUSTER_BITS
        scanner.first_vertex, scanner.vertex_count = items[at + FIRST_VERTEX], items[at + VERTICES]
        scanner.first_primitive, scanner.primitive_count = items[at + FIRST_PRIMITIVE], items[at + PRIMITIVES]
        scanner.left, scanner.top, scanner.right, scanner.bottom = left, top, right, bottom
        if scan.set_up_count:
            _set_up(scan, scanner, at)
        call_kernel(draw.kind.scans[1 if tile.group == LAYERED else 0], draw.kind.settings, scanner, tile)
