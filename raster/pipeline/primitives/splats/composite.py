"""A tile's splats, front to back. Clusters are projected only as the blending reaches them, and hidden ones never."""

from raster.jit.kernel import device, kernel
from raster.jit.memory import store
from raster.jit.struct import call_kernel
from raster.jit.types import I32, I64, LANES
from raster.pipeline.primitives.splats.project import project
from raster.pipeline.primitives.splats.record import COLUMNS, PIXEL_PLANES, Blender, Splatting
from raster.pipeline.tiles.record import BANDS, BLOCK_HEIGHT, LAYERED, OPAQUE, Tile

DIGIT_BITS = 11
_ROUND = 1500
"""Splats that are projected between two rounds of blending, unless more than that were left over."""
_LAST = 1 << 31


@device
def blocks_between(first: int, last: int) -> int:
    """As bits."""
    return (2 << last) - (1 << first)


@device
def _can_show(blender: Blender, tile: Tile, boxes: I32, at: int) -> bool:
    left, right = max(boxes[at] - tile.x, 0), min(boxes[at + 2] - tile.x, tile.width)
    top, bottom = max(boxes[at + 1] - tile.y, 0), min(boxes[at + 3] - tile.y, tile.height)
    is_open = 0
    for band in range(top >> 1, (bottom + 1) >> 1):
        is_open |= blender.open_blocks[band]
    return is_open & blocks_between(left >> 2, (right - 1) >> 2) != 0


@device
def _sort_by_digit(keys: I64, start: int, end: int, count: int, least: int, shift: int, bits: int, counts: I32) -> None:
    mask, total = (1 << bits) - 1, end
    for digit in range(mask + 1):
        counts[digit] = 0
    for at in range(start, start + count):
        counts[((keys[at] >> 32) - least) >> shift & mask] += 1
    for digit in range(mask + 1):
        counts[digit], total = total, total + counts[digit]
    for at in range(start, start + count):
        digit = ((keys[at] >> 32) - least) >> shift & mask
        keys[counts[digit]] = keys[at]
        counts[digit] += 1


@device
def _make_ready(blender: Blender, count: int, frontier: int) -> int:
    """Takes the waiting splats that rank before the frontier, and sorts them by radix. Returns how many are left."""
    waiting, ready, taken, left, least, most = blender.waiting, blender.ready, 0, 0, _LAST, -_LAST
    for at in range(count):
        ready[taken] = waiting[left] = key = waiting[at]
        is_ready = key >> 32 < frontier
        taken, left = taken + is_ready, left + 1 - is_ready
        least, most = min(least, key >> 32), max(most, key >> 32)
    # As few digits as the range of ranks needs, each with no more values than there are splats.
    range_bits, widest = 0, 4
    while max(min(most, frontier) - least, 0) >> range_bits:
        range_bits += 1
    while widest < DIGIT_BITS and taken >> widest:
        widest += 1
    digits, start = (range_bits + widest - 1) // widest, 0
    for digit in range(digits):
        bits = (range_bits + digits - 1) // digits
        _sort_by_digit(ready, start, taken - start, taken, least, digit * bits, bits, blender.histogram)
        start = taken - start
    blender.first_ready, blender.end_ready = start, start + taken
    return left


@device
def _clear(blender: Blender, tile: Tile) -> None:
    pixels, last, blender.work = blender.pixels, (tile.width - 1) >> 2, 0
    for band in range(BANDS):
        blender.open_blocks[band] = blocks_between(0, last) * (BLOCK_HEIGHT * band < tile.height)
    for band in range((tile.height + 1) >> 1):
        for block in range(band * COLUMNS, band * COLUMNS + last + 1):
            for plane in range(PIXEL_PLANES):
                store(pixels, (block * PIXEL_PLANES + plane) * LANES, 0.0 if plane else 1.0)


@kernel
def composite(splatting: Splatting, tile: Tile) -> None:
    """Leaves the result in the thread's blender."""
    clusters, blender = splatting.clusters, splatting.blenders[tile.thread]
    blender.is_drawn = clusters.tile_counts[tile.index]
    if not blender.is_drawn:
        return
    _clear(blender, tile)
    blender.spent = splatting.spent
    blend, blender.is_among = (
        splatting.blend,
        splatting.blend_among and tile.item_counts[OPAQUE] + tile.item_counts[LAYERED],
    )
    if blender.is_among:
        blend = splatting.blend_among
        call_kernel(splatting.note_surfaces, blender, tile)
    boxes, bin, size, row, count, enough = clusters.boxes, blender.bin, 0, 0, 0, _ROUND
    for at in range(0, len(boxes), 4):
        bin[size] = at >> 2
        is_across = (boxes[at] < tile.x + tile.width) & (boxes[at + 2] > tile.x)
        size += is_across & (boxes[at + 1] < tile.y + tile.height) & (boxes[at + 3] > tile.y)
    # Each cluster is projected once the next is known, which is sent for meanwhile.
    held = -1
    for entry in range(size):
        cluster = bin[entry] + 0
        if not _can_show(blender, tile, boxes, 4 * cluster):
            continue
        if held >= 0:
            row, count = project(clusters, held, cluster, splatting.has_color, blender, tile, row, count)
        if count >= enough:
            # No splat that is still to come can be nearer than this cluster's box.
            count = _make_ready(blender, count, clusters.ranks[cluster])
            enough = count + max(count // 2, _ROUND)
            call_kernel(blend, blender, tile)
        held = cluster
    if held >= 0:
        row, count = project(clusters, held, held, splatting.has_color, blender, tile, row, count)
    _make_ready(blender, count, _LAST)
    call_kernel(blend, blender, tile)
