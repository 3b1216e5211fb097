"""Points: discs that face the eye, wide enough to close the gaps of their cloud."""

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints
from raster.jit.memory import load, load_triple, scatter_maximum, store
from raster.jit.simd import (
    any_lane,
    bits_of,
    clamp,
    dot,
    floats,
    ints,
    lane_numbers,
    maximum,
    minimum,
    nearest_whole,
    paired,
    select,
    sqrt,
    truncated,
    whole_number,
)
from raster.jit.struct import Struct
from raster.jit.types import LANES
from raster.pipeline.lens import lifted
from raster.pipeline.primitives import Footprint, Primitive, Sizing
from raster.pipeline.primitives.strokes import STEEPEST, STROKE_PROVIDERS, fill_quad
from raster.pipeline.scan.boxes import count_of, first_pixel, pixels_to
from raster.pipeline.scan.record import Scanner
from raster.pipeline.scan.vertices import projected, send_for_next, touch_item
from raster.pipeline.tiles.record import LAYERED, PIXEL, PLANE, STRIDE, Tile

_ROUND_FROM = 1.5
"""Points with a smaller radius are squares."""
_WIDE = 5
"""Pixels across, from which a disc is quicker to fill by rows."""
_POINTS_PER_HEIGHT = 75
"""Sets the largest size that points are given by default."""
_OVERLAP = 1.5
"""A point's width in gaps between points: enough to close most holes."""


class _Sizes(Struct):
    largest: float
    is_fixed: int
    lift: float
    """In radii."""


def _footprint(sizing: Sizing) -> Footprint:
    largest, lift = (
        sizing.point_size or max(sizing.image_height / _POINTS_PER_HEIGHT, 2),
        STEEPEST * sizing.has_surfaces,
    )
    return Footprint(
        _Sizes(largest=largest, is_fixed=sizing.point_size > 0, lift=lift), largest / 2, lift * largest / 2
    )


@device
def _fill_discs(tile: Tile, x: Floats, y: Floats, nearness: Floats, radius: Floats, ids: Ints) -> None:
    """Each lane steps over its own square, all in time. Those with a negative radius draw nothing."""
    keys, reach = tile.key_words, select(radius < _ROUND_FROM, 1e9, radius * radius)
    right, bottom = minimum(x + radius, tile.width) - 1 / PIXEL, minimum(y + radius, tile.height) - 1 / PIXEL
    for sample in range(tile.samples):
        offset_x, offset_y = tile.pattern.offsets[0, sample], tile.pattern.offsets[1, sample]
        left, top = first_pixel(x - radius, offset_x), first_pixel(y - radius, offset_y)
        columns, rows = count_of(pixels_to(right, left, offset_x)), count_of(pixels_to(bottom, top, offset_y))
        at, down = whole_number(top * STRIDE + left), top + offset_y
        if columns >= _WIDE:
            # One disc at a time, with the lanes along its rows.
            heights = select(down <= bottom, truncated(bottom - down) + 1, 0)
            for lane in range(LANES):
                key = paired(bits_of(floats(nearness[lane])), ints(ids[lane]))
                for offset in range(0, columns, LANES):
                    xs, ys = floats(lane_numbers() + offset) + (left + offset_x)[lane], floats(down[lane])
                    is_within, first = xs <= right[lane], sample * PLANE + at[lane] + offset
                    for place in range(first, first + heights[lane] * STRIDE * any_lane(is_within), STRIDE):
                        inside = is_within & (
                            (xs - x[lane]) * (xs - x[lane]) + (ys - y[lane]) * (ys - y[lane]) <= reach[lane]
                        )
                        held = load(tile.keys, place)
                        store(tile.keys, place, select(inside, maximum(held, key), held))
                        ys += 1.0
            continue
        for row in range(sample * PLANE, sample * PLANE + rows * STRIDE, STRIDE):
            across = left + offset_x
            for offset in range(row, row + columns):
                inside = (across <= right) & (down <= bottom)
                inside &= (across - x) * (across - x) + (down - y) * (down - y) <= reach
                scatter_maximum(keys, at, offset, paired(bits_of(select(inside, nearness, -1.0)), ids))
                across += 1.0
            down += 1.0


@kernel
def scan_points(sizes: _Sizes, scanner: Scanner, tile: Tile) -> None:
    """Each point is its own vertex."""
    draw, lens, count = scanner.draw, tile.lens, scanner.primitive_count
    # The gap between the cloud's points, in pixels at W = 1, sets their width.
    a, b, c = load_triple(draw.to_camera), load_triple(draw.to_camera, 4), load_triple(draw.to_camera, 8)
    gap = sqrt((dot(a, a) + dot(b, b) + dot(c, c)) * (1 / 3)) * (_OVERLAP * draw.geometry.spacing * lens.to_clip[0, 0])
    least_width = sizes.largest if sizes.is_fixed else max(sizes.largest * draw.geometry.sparseness, 1.0)
    for start in range(0, count, LANES):
        send_for_next(scanner, start)
        x, y, nearness, _, inverse_w = projected(lens, draw, scanner.snapped_corner, scanner.first_vertex + start)
        radius = nearest_whole(clamp(inverse_w * gap, least_width, sizes.largest) * (PIXEL / 2)) * (1 / PIXEL)
        if sizes.lift:
            nearness = lifted(lens, nearness, radius * sizes.lift)
        shown = (x + radius > 0.0) & (x - radius < tile.width) & (y + radius > 0.0) & (y - radius < tile.height)
        shown &= lane_numbers() < count - start
        if tile.group != LAYERED:
            x, y, radius = select(shown, x, 0.0), select(shown, y, 0.0), select(shown, radius, -1.0)
            _fill_discs(tile, x, y, nearness, radius, lane_numbers() + (scanner.first_id + start))
        elif any_lane(shown):
            for lane in range(LANES):
                if ints(shown)[lane]:
                    scanner.screen[0], scanner.screen[1], scanner.screen[2] = x[lane], y[lane], nearness[lane]
                    scanner.primitive_id = scanner.first_id + start + lane
                    fill_quad(scanner, tile, 0, 0, radius[lane], 0.0, 0.0)
    touch_item(scanner, tile)


PRIMITIVE = Primitive(scans=(scan_points, scan_points), footprint=_footprint, providers=STROKE_PROVIDERS)
