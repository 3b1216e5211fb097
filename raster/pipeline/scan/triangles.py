"""A cluster of triangles, eight at a time. Small ones are finished in the lanes; the rest go to `fill` or `clip`."""

from typing import Any

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, Mask, inline
from raster.jit.memory import gather_named_rows, scatter_maximum
from raster.jit.simd import (
    any_lane,
    bits_of,
    floats,
    from_bits,
    greatest,
    ints,
    lane_numbers,
    leading_zeros,
    maximum,
    minimum,
    paired,
    select,
    total,
)
from raster.jit.struct import call_kernel
from raster.jit.types import LANES
from raster.pipeline.layout import CLUSTER_BITS, LAYERED, PIXEL, PLANE, STRIDE, SUBPIXEL_BITS, Job, Tile
from raster.pipeline.scan.fill import top_left_bias
from raster.pipeline.scan.vertices import BEHIND, current_cluster, project_cluster, touch_item

_SMALL_WIDTH, _SMALL_HEIGHT = 8, 12
_ROWS_PER_WORD = 32 // _SMALL_WIDTH
UNUSED_KEYS = PLANE - LANES
"""Where idle lanes scatter to: the padding at the end of a plane."""
Corner = tuple[Ints, Ints, Ints, Ints]


@inline
def first_pixel(low: Ints, offset: Any) -> Ints:
    """The first pixel whose sample, at `offset` within it, is not before `low`."""
    return maximum((low + (PIXEL - 1 - offset)) >> SUBPIXEL_BITS, 0)


@inline
def last_pixel(high: Ints, offset: Any, size: Any) -> Ints:
    return minimum((high - offset) >> SUBPIXEL_BITS, size - 1)


@inline
def _edge(start: Corner, end: Corner, flip: Ints, x: Ints, y: Ints) -> tuple[Ints, Ints, Ints]:
    """Its steps per pixel, and its value at a sample. `flip` is −1 where the triangle is wound backward."""
    a, b = ((start[1] - end[1]) ^ flip) - flip, ((end[0] - start[0]) ^ flip) - flip
    return a, b, (a * (x - start[0]) + b * (y - start[1]) + top_left_bias(a, b)) >> SUBPIXEL_BITS


@device
def _scatter(tile: Tile, covered: Ints, at: Ints, nearness: Floats, across: Floats, down: Floats, ids: Ints) -> None:
    """Writes one covered pixel from each lane until none is left. Bit 31 is the pixel at `at`."""
    keys = tile.keys
    while any_lane(covered != 0):
        is_live, bit = covered != 0, leading_zeros(covered) & 31
        column, row = bit & (_SMALL_WIDTH - 1), bit >> 3
        key = paired(bits_of(nearness + across * floats(column) + down * floats(row)), ids)
        scatter_maximum(keys, select(is_live, at + row * STRIDE + column, lane_numbers() + UNUSED_KEYS), key)
        covered &= ~(ints(1) << (31 - bit))


@device
def _scan_small(job: Job, tile: Tile, a: Corner, b: Corner, c: Corner, area: Ints, small: Mask, ids: Ints) -> None:
    flip, per_area = area >> 31, 1.0 / floats(area)
    to_b, to_c = (from_bits(b[2]) - from_bits(a[2])) * per_area, (from_bits(c[2]) - from_bits(a[2])) * per_area
    across = to_b * floats(c[1] - a[1]) - to_c * floats(b[1] - a[1])
    down = to_c * floats(b[0] - a[0]) - to_b * floats(c[0] - a[0])
    for sample in range(job.samples):
        offset_x, offset_y = job.sample_x[sample], job.sample_y[sample]
        left, top = first_pixel(minimum(a[0], b[0], c[0]), offset_x), first_pixel(minimum(a[1], b[1], c[1]), offset_y)
        last_column = last_pixel(maximum(a[0], b[0], c[0]), offset_x, tile.width) - left
        last_row = last_pixel(maximum(a[1], b[1], c[1]), offset_y, tile.height) - top
        is_live = small & ((last_column | last_row) >= 0)
        last_row = select(is_live, last_row, -1)
        rows, columns = greatest(last_row) + 1, greatest(select(is_live, last_column, 0)) + 1
        if rows == 0:
            continue
        x, y = (left << SUBPIXEL_BITS) + offset_x, (top << SUBPIXEL_BITS) + offset_y
        a0, b0, e0 = _edge(a, b, flip, x, y)
        a1, b1, e1 = _edge(b, c, flip, x, y)
        a2, b2, e2 = _edge(c, a, flip, x, y)
        nearness = from_bits(a[2]) + across * floats(x - a[0]) + down * floats(y - a[1])
        at = top * STRIDE + left + sample * PLANE
        # The columns within the tile, as the highest bits of a byte.
        in_tile = (ints(0xFF00) >> ((last_column & 7) + 1)) & 0xFF
        for first_row in range(0, rows, _ROWS_PER_WORD):
            covered = ints(0)
            for row in range(first_row, min(first_row + _ROWS_PER_WORD, rows)):
                f0, f1, f2, missed = e0, e1, e2, ints(0)
                for _ in range(columns):
                    missed = missed + missed - ((f0 | f1 | f2) >> 31)
                    f0, f1, f2 = f0 + a0, f1 + a1, f2 + a2
                inside = (~missed << (_SMALL_WIDTH - columns)) & select(last_row >= row, in_tile, 0)
                covered |= inside << (24 - _SMALL_WIDTH * (row - first_row))
                e0, e1, e2 = e0 + b0, e1 + b1, e2 + b2
            first = nearness + down * (first_row * PIXEL)
            _scatter(tile, covered, at + first_row * STRIDE, first, across * PIXEL, down * PIXEL, ids)


@kernel
def scan_triangles(job: Job, tile: Tile) -> None:
    draw, geometry, first_vertex, vertex_count, first_primitive, count = current_cluster(job, tile)
    project_cluster(job, tile, draw, geometry, first_vertex, vertex_count)
    screen, corners, first_id = tile.screen, geometry.corners, tile.item << CLUSTER_BITS
    tile.cull, has_small = draw.cull, False
    small_width = 0 if tile.group == LAYERED else _SMALL_WIDTH * PIXEL
    # With one sample, a triangle that lies between pixel centres goes no further.
    earliest, latest = (PIXEL // 2, PIXEL // 2) if job.samples == 1 else (0, PIXEL - 1)
    for start in range(0, count, LANES):
        at = 4 * (first_primitive + start)
        a, b, c = (
            gather_named_rows(screen, corners, at),
            gather_named_rows(screen, corners, at + 1),
            gather_named_rows(screen, corners, at + 2),
        )
        low_x, high_x = minimum(a[0], b[0], c[0]), maximum(a[0], b[0], c[0])
        low_y, high_y = minimum(a[1], b[1], c[1]), maximum(a[1], b[1], c[1])
        columns = last_pixel(high_x, earliest, tile.width) - first_pixel(low_x, latest)
        rows = last_pixel(high_y, earliest, tile.height) - first_pixel(low_y, latest)
        flags = a[3] | b[3] | c[3]
        exists = lane_numbers() < count - start
        in_tile = exists & ((columns | rows) >= 0) & (flags == 0)
        is_small = (high_x - low_x < small_width) & (high_y - low_y < _SMALL_HEIGHT * PIXEL)
        area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
        small = in_tile & is_small & (area != 0) & (area * draw.cull <= 0)
        if any_lane(small):
            _scan_small(job, tile, a, b, c, area, small, lane_numbers() + (first_id + start))
            has_small = True
        is_cut = exists & (flags != 0) & ((a[3] & b[3] & c[3] & BEHIND) == 0)
        others = (in_tile & ~is_small) | is_cut
        if any_lane(others):
            lanes = total(select(others, ints(1) << lane_numbers(), 0))
            for lane in range(LANES):
                if lanes >> lane & 1:
                    tile.a, tile.b, tile.c = (
                        corners[at + 4 * lane],
                        corners[at + 4 * lane + 1],
                        corners[at + 4 * lane + 2],
                    )
                    tile.primitive_id = first_id + start + lane
                    call_kernel(job.clip_triangle if flags[lane] else job.fill_triangle, job, tile)
    if has_small:
        touch_item(job, tile)
