"""A cluster of triangles, eight at a time. Small ones are finished in the lanes; the rest go to `fill` or `clip`.

A small triangle's edge functions are multiples of 2⁻¹⁶ below 2⁸, so float32 holds them exactly.
"""

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Mask, inline
from raster.jit.memory import gather_named_pairs, gather_named_rows, load, scatter_maximum
from raster.jit.simd import (
    bits_of,
    floats,
    from_bits,
    ints,
    lane_numbers,
    maximum,
    minimum,
    paired,
    select,
    total,
    whole_number,
    with_sign,
)
from raster.jit.struct import call_kernel
from raster.jit.types import LANES
from raster.pipeline.scan.boxes import HALF_STEP, count_of, first_pixel, pixels_to
from raster.pipeline.scan.fill import is_top_left, polygon_offset
from raster.pipeline.scan.layers import add_samples
from raster.pipeline.scan.record import Scanner
from raster.pipeline.scan.vertices import BEHIND, project_cluster, send_for_next, touch_item
from raster.pipeline.tiles.record import PIXEL, PLANE, STRIDE, Tile

_SMALL = float(LANES)
"""Pixels. The padding of a tile's rows takes what such a triangle writes past the edge."""
Pair = tuple[Floats, Floats]


@inline
def _has_sample(low: Floats, high: Floats, slack: Floats, size: Floats) -> Mask:
    """Whether the ends round to different whole numbers."""
    return maximum(low - slack, 0.0) + 2.0**23 < minimum(high + slack, size) + 2.0**23


@inline
def _biased(value: Floats, edge: Pair) -> Floats:
    return value + select(is_top_left(*edge), 0.0, -1.0 / PIXEL**2)  # type: ignore[no-any-return]


@device
def _scan_small(scanner: Scanner, tile: Tile, first: int, count: int, is_layered: bool) -> None:
    """Eight triangles from the queue. Each lane steps over its own box, all in time."""
    ax, ay, aq, _ = gather_named_rows(scanner.screen, scanner.queue_bytes, 4 * first)
    bx, by, bq, _ = gather_named_rows(scanner.screen, scanner.queue_bytes, 4 * first + 1)
    cx, cy, cq, _ = gather_named_rows(scanner.screen, scanner.queue_bytes, 4 * first + 2)
    ids, keys = (load(scanner.queue, first) >> 24) + scanner.first_id, tile.key_words
    area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
    sign = with_sign(floats(1.0), area)
    # The steps across and down of the edge that faces each corner.
    facing_b, facing_c = ((cy - ay) * sign, (ax - cx) * sign), ((ay - by) * sign, (bx - ax) * sign)
    facing_a = (-(facing_b[0] + facing_c[0]), -(facing_b[1] + facing_c[1]))
    # Nearness is a plane.
    per_area = sign / area
    to_b, to_c = (bq - aq) * per_area, (cq - aq) * per_area
    across, down = facing_b[0] * to_b + facing_c[0] * to_c, facing_b[1] * to_b + facing_c[1] * to_c
    if scanner.draw.has_offset:
        factor, shift = polygon_offset(scanner.draw, area, (abs(across) + abs(down)) * (1 / PIXEL), aq)
        aq = aq * factor + shift
    low_x, high_x, low_y, high_y = minimum(ax, bx, cx), maximum(ax, bx, cx), minimum(ay, by, cy), maximum(ay, by, cy)
    for sample in range(tile.samples):
        offset_x, offset_y = tile.pattern.offsets[0, sample], tile.pattern.offsets[1, sample]
        # Evaluate the edge functions at the first sample of each box, and step them over it.
        left, top = first_pixel(low_x, offset_x), first_pixel(low_y, offset_y)
        columns, rows = count_of(pixels_to(high_x, left, offset_x)), count_of(pixels_to(high_y, top, offset_y))
        x, y = left + offset_x - ax, top + offset_y - ay
        edge_b, edge_c = facing_b[0] * x + facing_b[1] * y, facing_c[0] * x + facing_c[1] * y
        edge_a = _biased(abs(area) - edge_b - edge_c, facing_a)
        edge_b, edge_c, nearness = _biased(edge_b, facing_b), _biased(edge_c, facing_c), aq + across * x + down * y
        at, room = whole_number(top * STRIDE + left), (tile.height - 0.5) - top
        if is_layered:
            room = select(lane_numbers() < count, room, 0.0)
        for row in range(sample * PLANE, sample * PLANE + rows * STRIDE, STRIDE):
            a, b, c, here = select(room > 0.0, edge_a, -1e9), edge_b, edge_c, nearness
            for offset in range(row, row + columns):
                # A set sign bit makes the key negative, and so it loses.
                outside = from_bits(bits_of(a) | bits_of(b) | bits_of(c))
                key = paired(bits_of(with_sign(here, outside)), ids)
                if is_layered:
                    add_samples(scanner, tile, at + offset, key, bits_of(outside) >= 0)
                else:
                    scatter_maximum(keys, at, offset, key)
                a, b, c, here = a + facing_a[0], b + facing_b[0], c + facing_c[0], here + across
            edge_a, edge_b, edge_c = edge_a + facing_a[1], edge_b + facing_b[1], edge_c + facing_c[1]
            nearness, room = nearness + down, room - 1.0


@device
def _scan_large(scanner: Scanner, tile: Tile, word: int, place: int) -> None:
    scanner.a, scanner.b, scanner.c = word & 255, word >> 8 & 255, word >> 16 & 255
    scanner.primitive_id = scanner.first_id + place
    a, b, c = scanner.screen[4 * scanner.a + 3], scanner.screen[4 * scanner.b + 3], scanner.screen[4 * scanner.c + 3]
    if a + b + c < 3 * BEHIND:
        call_kernel(scanner.clip_triangle if a + b + c else scanner.fill_triangle, scanner, tile)


@device
def _scan_cluster(scanner: Scanner, tile: Tile, is_layered: bool) -> None:
    geometry, first_primitive, count = scanner.draw.geometry, scanner.first_primitive, scanner.primitive_count
    project_cluster(scanner, tile)
    screen, corners, words, queue, queued = scanner.screen, geometry.corners, geometry.corner_words, scanner.queue, 0
    cull, width, height = floats(scanner.draw.cull), floats(tile.width), floats(tile.height)
    # With one sample, a triangle that lies between pixels' centres goes no further.
    slack = floats(HALF_STEP if tile.samples == 1 else 0.5 - HALF_STEP)
    # Sort the triangles: those that face away or hold no sample are dropped, and small ones are queued.
    for start in range(0, count, LANES):
        first = first_primitive + start
        send_for_next(scanner, start)
        ax, ay = gather_named_pairs(screen, corners, 4 * first)
        bx, by = gather_named_pairs(screen, corners, 4 * first + 1)
        cx, cy = gather_named_pairs(screen, corners, 4 * first + 2)
        low_x, high_x = minimum(ax, bx, cx), maximum(ax, bx, cx)
        low_y, high_y = minimum(ay, by, cy), maximum(ay, by, cy)
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        in_tile = _has_sample(low_x, high_x, slack, width) & _has_sample(low_y, high_y, slack, height)
        bit, is_small = ints(1) << lane_numbers(), maximum(high_x - low_x, high_y - low_y) < _SMALL
        kinds = select(in_tile, select(is_small, select(abs(area) > area * cull, bit, 0), bit << LANES), 0)
        # A corner that needs clipping has made the area NaN.
        lanes = total(select(area == area, kinds, bit << LANES)) & ((1 << min(count - start, LANES)) - 1) * 0x101
        if lanes & 255:
            for lane in range(LANES):
                queue[queued] = words[first + lane] & 0xFFFFFF | (start + lane) << 24
                queued += lanes >> lane & 1
        if lanes >> LANES:
            for lane in range(LANES):
                if lanes >> (LANES + lane) & 1:
                    _scan_large(scanner, tile, words[first + lane], start + lane)
    if queued:
        # Drawing an opaque triangle twice changes nothing, so the last fills up its vector.
        for lane in range(LANES):
            queue[queued + lane] = queue[queued - 1]
        for first in range(0, queued, LANES):
            _scan_small(scanner, tile, first, queued - first, is_layered)
        touch_item(scanner, tile)


@kernel
def scan_triangles(_: int, scanner: Scanner, tile: Tile) -> None:
    _scan_cluster(scanner, tile, False)


@kernel
def scan_layered_triangles(_: int, scanner: Scanner, tile: Tile) -> None:
    _scan_cluster(scanner, tile, True)
