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
from raster.pipeline.cull.record import Draw
from raster.pipeline.scan.layers import add_block
from raster.pipeline.scan.record import Scanner
from raster.pipeline.scan.vertices import touch
from raster.pipeline.tiles.record import (
    BLOCK_HEIGHT,
    BLOCK_WIDTH,
    LAYERED,
    PIXEL,
    PLANE,
    STRIDE,
    SUBPIXEL_BITS,
    Tile,
    block_x,
    block_y,
)

_FAR_EDGE = 1 << 38
"""An edge function this large keeps its sign over the tile, so it can be capped to fit 32 bits."""
_ROUNDING, _LONGEST_STEP = 2.0**-21, 2e-4
Edge = tuple[int, int, int, int, int]
"""a x + b y + c over the tile's pixels at the first sample, not negative inside; then the least and greatest c."""


@inline
def is_top_left(a: Any, b: Any) -> Any:
    """Whether an edge with these steps across and down owns the samples exactly on it: if a > 0, or a = 0 and b > 0."""
    return a * (1 << 24) + b > 0


@inline
def polygon_offset(draw: Draw, area: Floats, slope: Floats, farthest: Floats) -> tuple[Floats, Floats]:
    """A factor and an offset for nearness, which put a decal before its host, and a front face before a back one.

    A step is the most that rounding and snapping can move a plane. `slope` is the change over a 256th of a pixel.
    """
    steps = select(area * draw.handedness > 0.0, -1.0 - draw.decal, draw.decal)
    return 1.0 + steps * _ROUNDING, steps * minimum(slope, farthest * _LONGEST_STEP)


@device
def _edge(scanner: Scanner, tile: Tile, index: int, x: int, y: int, a: int, b: int) -> Edge:
    """Through (x, y). Leaves what the other samples add in `scanner.edge_offsets`."""
    at_corner = min(max(is_top_left(a, b) - 1 - a * x - b * y, -_FAR_EDGE), _FAR_EDGE)
    c = (at_corner + a * tile.pattern.x[0] + b * tile.pattern.y[0]) >> SUBPIXEL_BITS
    least_c = greatest_c = c
    for sample in range(1, tile.samples):
        at_sample = (at_corner + a * tile.pattern.x[sample] + b * tile.pattern.y[sample]) >> SUBPIXEL_BITS
        scanner.edge_offsets[sample, index] = at_sample - c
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
    scanner: Scanner,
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
    keys, ids, offsets, x = tile.keys, ints(scanner.primitive_id), scanner.edge_offsets, floats(left)
    for at in range(y * STRIDE + left, y * STRIDE + right, BLOCK_WIDTH):
        here = nearness + x * slope
        worst = (first + _least(edges[0])) | (second + _least(edges[1])) | (third + _least(edges[2]))
        if samples > 2 and not is_layered and not any_lane(worst < 0):
            for sample in range(samples):
                _raise(keys, sample * PLANE + at, paired(bits_of(here + scanner.nearness_offsets[sample]), ids))
        else:
            for sample in range(samples):
                outside, own = first | second | third, here
                if sample:
                    outside = (
                        (first + offsets[sample, 0]) | (second + offsets[sample, 1]) | (third + offsets[sample, 2])
                    )
                    own = here + scanner.nearness_offsets[sample]
                # A set sign bit makes the key negative, and so it loses.
                key = paired(bits_of(with_sign(own, from_bits(outside))), ids)
                if is_layered:
                    add_block(scanner, tile, sample * PLANE + at, key)
                else:
                    _raise(keys, sample * PLANE + at, key)
        first += edges[0][0] * BLOCK_WIDTH
        second += edges[1][0] * BLOCK_WIDTH
        third += edges[2][0] * BLOCK_WIDTH
        x += BLOCK_WIDTH


@device
def _corner(scanner: Scanner, row: int) -> tuple[int, int, float]:
    screen, at, steps = scanner.screen, 4 * row, np.float32(PIXEL)
    return int(screen[at] * steps), int(screen[at + 1] * steps), np.float64(screen[at + 2])


@kernel
def fill_triangle(scanner: Scanner, tile: Tile) -> None:
    """The triangle of rows `scanner.a`, `scanner.b` and `scanner.c`, all within the guard band."""
    x0, y0, q0 = _corner(scanner, scanner.a)
    x1, y1, q1 = _corner(scanner, scanner.b)
    x2, y2, q2 = _corner(scanner, scanner.c)
    # Drop it if it faces away, misses the tile, or is a layer that an earlier scan dealt with.
    draw = scanner.draw
    area = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)
    left, right = max(min(x0, x1, x2) >> SUBPIXEL_BITS, 0), min(max(x0, x1, x2) >> SUBPIXEL_BITS, tile.width - 1)
    top, bottom = max(min(y0, y1, y2) >> SUBPIXEL_BITS, 0), min(max(y0, y1, y2) >> SUBPIXEL_BITS, tile.height - 1)
    # A singular projective transform leaves a clipped corner with no depth.
    if area == 0 or area * draw.cull > 0 or left > right or top > bottom or not math.isfinite(q0 + q1 + q2):
        return
    if tile.group == LAYERED and min(q0, q1, q2) > tile.peeled * (1 + 2 * _LONGEST_STEP):
        return
    # Set up the three edge functions, each positive inside.
    sign, samples = 1 if area > 0 else -1, tile.samples
    edges = (
        _edge(scanner, tile, 0, x0, y0, (y0 - y1) * sign, (x1 - x0) * sign),
        _edge(scanner, tile, 1, x1, y1, (y1 - y2) * sign, (x2 - x1) * sign),
        _edge(scanner, tile, 2, x2, y2, (y2 - y0) * sign, (x0 - x2) * sign),
    )
    # Nearness is a plane, in steps of 1/256 of a pixel.
    per_area = 1.0 / area
    across = ((q1 - q0) * (y2 - y0) - (q2 - q0) * (y1 - y0)) * per_area
    down = ((q2 - q0) * (x1 - x0) - (q1 - q0) * (x2 - x0)) * per_area
    at_corner = q0 + across * (tile.pattern.x[0] - x0) + down * (tile.pattern.y[0] - y0)
    if draw.has_offset and (draw.decal or area * draw.handedness > 0):
        factor, offset = polygon_offset(draw, floats(area), floats(abs(across) + abs(down)), floats(min(q0, q1, q2)))
        across, down, at_corner = across * factor[0], down * factor[0], at_corner * factor[0] + offset[0]
    for sample in range(1, samples):
        step_x, step_y = tile.pattern.x[sample] - tile.pattern.x[0], tile.pattern.y[sample] - tile.pattern.y[0]
        scanner.nearness_offsets[sample] = across * step_x + down * step_y
    slope, spans = np.float32(across * PIXEL), scanner.spans
    in_block = floats(block_x()) * slope + floats(block_y()) * (down * PIXEL)

    # Eight bands at a time, find the span of blocks that the edges leave, and fill each span.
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
                _fill_span(scanner, tile, edges, nearness, slope, y, start, end, samples, True)
            elif samples == 1:
                _fill_span(scanner, tile, edges, nearness, slope, y, start, end, 1, False)
            elif samples == 2:
                _fill_span(scanner, tile, edges, nearness, slope, y, start, end, 2, False)
            elif samples == 4:
                _fill_span(scanner, tile, edges, nearness, slope, y, start, end, 4, False)
            else:
                _fill_span(scanner, tile, edges, nearness, slope, y, start, end, samples, False)
