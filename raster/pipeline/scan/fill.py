"""One triangle, block by block, with exact integer edge functions (Pineda, 1988) and the top-left rule."""

import math
from typing import Any

import numpy as np

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, inline
from raster.jit.memory import load_block, store, store_block
from raster.jit.simd import (
    any_lane,
    bits_of,
    clamp,
    floats,
    from_bits,
    ints,
    lane_numbers,
    maximum,
    minimum,
    paired,
    select,
    whole_number,
    with_sign,
)
from raster.jit.types import LANES
from raster.pipeline.layout import BLOCK_HEIGHT, BLOCK_WIDTH, LAYERED, PIXEL, PLANE, STRIDE, SUBPIXEL_BITS, Job, Tile
from raster.pipeline.scan.layers import insert_layer
from raster.pipeline.scan.vertices import touch
from raster.pipeline.vectors import block_x, block_y

_FAR_EDGE = 1 << 38
"""An edge function this large keeps its sign over the tile, so it can be capped to fit 32 bits."""
Edge = tuple[int, int, int, int, int]
"""a x + b y + c over the tile's pixels at the first sample, not negative inside; then the least and greatest c."""


@inline
def is_top_left(a: Any, b: Any) -> Any:
    """Whether an edge with these steps across and down owns the samples exactly on it: if a > 0, or a = 0 and b > 0."""
    return a * (1 << 24) + b > 0


@device
def _edge(job: Job, tile: Tile, index: int, x: int, y: int, a: int, b: int) -> Edge:
    """Through (x, y). Leaves what the other samples add in `tile.edge_offsets`."""
    at_corner = min(max(is_top_left(a, b) - 1 - a * x - b * y, -_FAR_EDGE), _FAR_EDGE)
    c = (at_corner + a * job.sample_x[0] + b * job.sample_y[0]) >> SUBPIXEL_BITS
    least_c = greatest_c = c
    for sample in range(1, job.samples):
        at_sample = (at_corner + a * job.sample_x[sample] + b * job.sample_y[sample]) >> SUBPIXEL_BITS
        tile.edge_offsets[sample, index] = at_sample - c
        least_c, greatest_c = min(least_c, at_sample), max(greatest_c, at_sample)
    return a, b, c, least_c, greatest_c


@inline
def _narrowed(edge: Any, rows: Ints, lefts: Floats, rights: Floats) -> tuple[Floats, Floats]:
    """Cuts the spans of the bands that start at `rows` to where the edge may let a sample in."""
    a, b, _, _, c = edge
    crossing = floats(rows * b + (c + maximum(b, 0))) * (-1.0 / a)
    return select(ints(a) > 0, maximum(lefts, crossing), lefts), select(ints(a) < 0, minimum(rights, crossing), rights)


@inline
def _at_block(edge: Any, x: Any, y: Any) -> Ints:
    a, b, c, _, _ = edge
    return (block_x() * a + block_y() * b) + (a * x + b * y + c)  # type: ignore[no-any-return]


@inline
def _least(edge: Any) -> Any:
    """What the sample that is farthest outside adds."""
    return edge[3] - edge[2]


@inline
def _raise(keys: Any, at: Any, key: Any) -> None:
    store_block(keys, at, STRIDE, maximum(load_block(keys, at, STRIDE), key))


@device
def _fill_span(
    job: Job,
    tile: Tile,
    edges: tuple[Edge, Edge, Edge],
    nearness: Floats,
    slope: np.float32,
    y: int,
    left: int,
    right: int,
    samples: int,
    is_layered: bool,
) -> None:
    """`nearness` is that of the band's first block."""
    first, second, third = _at_block(edges[0], left, y), _at_block(edges[1], left, y), _at_block(edges[2], left, y)
    keys, ids, offsets, x = tile.keys, ints(tile.primitive_id), tile.edge_offsets, floats(left)
    for at in range(y * STRIDE + left, y * STRIDE + right, BLOCK_WIDTH):
        here = nearness + x * slope
        worst = (first + _least(edges[0])) | (second + _least(edges[1])) | (third + _least(edges[2]))
        if samples > 1 and not is_layered and not any_lane(worst < 0):
            for sample in range(samples):
                _raise(keys, sample * PLANE + at, paired(bits_of(here + tile.nearness_offsets[sample]), ids))
        else:
            for sample in range(samples):
                outside, own = first | second | third, here
                if sample:
                    outside = (
                        (first + offsets[sample, 0]) | (second + offsets[sample, 1]) | (third + offsets[sample, 2])
                    )
                    own = here + tile.nearness_offsets[sample]
                # A set sign bit makes the key negative, and so it loses.
                key = paired(bits_of(with_sign(own, from_bits(outside))), ids)
                if is_layered:
                    insert_layer(job, tile, at, sample, key)
                else:
                    _raise(keys, sample * PLANE + at, key)
        first += edges[0][0] * BLOCK_WIDTH
        second += edges[1][0] * BLOCK_WIDTH
        third += edges[2][0] * BLOCK_WIDTH
        x += BLOCK_WIDTH


@device
def _corner(tile: Tile, row: int) -> tuple[int, int, float]:
    screen, at, steps = tile.screen, 4 * row, np.float32(PIXEL)
    return int(screen[at] * steps), int(screen[at + 1] * steps), np.float64(screen[at + 2])


@kernel
def fill_triangle(job: Job, tile: Tile) -> None:
    """The triangle of rows `tile.a`, `tile.b` and `tile.c`, all within the guard band."""
    x0, y0, q0 = _corner(tile, tile.a)
    x1, y1, q1 = _corner(tile, tile.b)
    x2, y2, q2 = _corner(tile, tile.c)
    area = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)
    left, right = max(min(x0, x1, x2) >> SUBPIXEL_BITS, 0), min(max(x0, x1, x2) >> SUBPIXEL_BITS, tile.width - 1)
    top, bottom = max(min(y0, y1, y2) >> SUBPIXEL_BITS, 0), min(max(y0, y1, y2) >> SUBPIXEL_BITS, tile.height - 1)
    # A singular projective transform leaves a clipped corner with no depth.
    if area == 0 or area * tile.cull > 0 or left > right or top > bottom or not math.isfinite(q0 + q1 + q2):
        return
    sign, samples = 1 if area > 0 else -1, job.samples
    edges = (
        _edge(job, tile, 0, x0, y0, (y0 - y1) * sign, (x1 - x0) * sign),
        _edge(job, tile, 1, x1, y1, (y1 - y2) * sign, (x2 - x1) * sign),
        _edge(job, tile, 2, x2, y2, (y2 - y0) * sign, (x0 - x2) * sign),
    )
    # Nearness is a plane, in steps of 1/256 of a pixel.
    per_area = 1.0 / area
    across = ((q1 - q0) * (y2 - y0) - (q2 - q0) * (y1 - y0)) * per_area
    down = ((q2 - q0) * (x1 - x0) - (q1 - q0) * (x2 - x0)) * per_area
    at_corner = q0 + across * (job.sample_x[0] - x0) + down * (job.sample_y[0] - y0)
    for sample in range(1, samples):
        step_x, step_y = job.sample_x[sample] - job.sample_x[0], job.sample_y[sample] - job.sample_y[0]
        tile.nearness_offsets[sample] = across * step_x + down * step_y
    slope, spans = np.float32(across * PIXEL), tile.spans
    in_block = floats(block_x()) * slope + floats(block_y()) * (down * PIXEL)

    for first_row in range(top & -BLOCK_HEIGHT, bottom + 1, LANES * BLOCK_HEIGHT):
        rows = lane_numbers() * BLOCK_HEIGHT + first_row
        lows, highs = _narrowed(edges[0], rows, floats(left), floats(right))
        lows, highs = _narrowed(edges[1], rows, lows, highs)
        lows, highs = _narrowed(edges[2], rows, lows, highs)
        lefts = whole_number(clamp(lows + 0.49, left, right + 1))
        rights = select(rows <= bottom, whole_number(clamp(highs + 0.51, left, right + 1)), 0)
        touch(tile, first_row >> 1, lefts, rights)
        store(spans, 0, lefts & -BLOCK_WIDTH)
        store(spans, LANES, select(lefts < rights, rights, 0))
        for band in range(min(LANES, ((bottom - first_row) >> 1) + 1)):
            y, start, end = first_row + band * BLOCK_HEIGHT, int(spans[band]), int(spans[LANES + band])
            nearness = in_block + (at_corner + down * (y * PIXEL))
            # Constant arguments give each common case a loop of its own.
            if tile.group == LAYERED:
                _fill_span(job, tile, edges, nearness, slope, y, start, end, samples, True)
            elif samples == 1:
                _fill_span(job, tile, edges, nearness, slope, y, start, end, 1, False)
            elif samples == 4:
                _fill_span(job, tile, edges, nearness, slope, y, start, end, 4, False)
            else:
                _fill_span(job, tile, edges, nearness, slope, y, start, end, samples, False)
