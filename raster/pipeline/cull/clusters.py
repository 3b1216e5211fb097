"""Cull: the clusters that are in the frustum and face the eye become items, each with its box in the image."""

from typing import Any

import numpy as np

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, Mask, Triple, inline
from raster.jit.memory import load, load_triple
from raster.jit.simd import any_lane, bits_of, clamp, dot, floats, ints, lane_numbers, select, sqrt, triple, truncated
from raster.jit.types import F32, LANES
from raster.pipeline.cull.record import (
    BOTTOM,
    DRAW,
    FIRST_PRIMITIVE,
    FIRST_VERTEX,
    GROUP,
    ITEM,
    LEFT,
    NEAREST,
    PRIMITIVES,
    RIGHT,
    SET_UPS,
    TOP,
    VERTICES,
    Batch,
    Culling,
    Draw,
)
from raster.pipeline.lens import lifted
from raster.pipeline.prepare.record import AXIS, CENTRE, CLUSTER_BITS, HALF, RADIUS, SPREAD, VOLUME
from raster.pipeline.tiles.record import HALO
from raster.pipeline.vectors import row_times

_LARGE = 32
"""Pixels of its clusters' boxes per triangle, from which a draw's triangles are worth setting up as planes."""
_DEEP, _BISECTIONS = 0.95, 8
"""A box whose nearest depth is less than this share of its centre's has loose bounds at first."""
_ROUNDING = 0.05
"""Pixels by which snapping and float32 may move a vertex."""


@inline
def _triple_at(volumes: Any, at: Any) -> Triple:
    return Triple(*(load(volumes, at + axis * LANES) for axis in range(3)))


@inline
def _reach(matrix: Any, row: Any, ratio: Any, half: Triple) -> Floats:
    """How far a clip coordinate, less `ratio` times W, strays over a box from its value at the centre."""
    slopes = load_triple(matrix, 4 * row) - load_triple(matrix, 12) * floats(ratio)
    return dot(Triple(*map(abs, slopes.parts)), half)


@inline
def _span(middle: Floats, reach: Floats, margin: Floats, size: Any, is_bounded: Mask) -> tuple[Floats, Floats]:
    low = select(is_bounded, clamp(middle - reach, -margin, size + margin), -margin)
    return low, select(is_bounded, clamp(middle + reach, -margin, size + margin), size + margin)


@device
def _tightened(
    matrix: F32, row: int, centre: Triple, half: Triple, span: tuple[Floats, Floats]
) -> tuple[Floats, Floats]:
    """By bisection: each end moves in for as long as the box stays to one side of its plane through the eye."""
    (low, high), middle, w = span, row_times(matrix, row, centre), row_times(matrix, 3, centre)
    step = high - low
    for _ in range(_BISECTIONS):
        step *= 0.5
        low = select(middle - (low + step) * w > 1.001 * _reach(matrix, row, low + step, half), low + step, low)
        high = select((high - step) * w - middle > 1.001 * _reach(matrix, row, high - step, half), high - step, high)
    return low, high


@inline
def _pixels(span: Any, margin: Floats, size: Any) -> tuple[Ints, Ints]:
    return truncated(clamp(span[0] - margin, 0.0, size)), truncated(clamp(span[1] + margin + 1.0, 0.0, size))


@device
def _minor(m: F32, a: int, b: int, c: int) -> float:
    """Of three columns of the rows X, Y and W."""
    d, e, f = np.float64(m[12 + a]), np.float64(m[12 + b]), np.float64(m[12 + c])
    return float(
        m[a] * (m[4 + b] * f - m[4 + c] * e)
        - m[b] * (m[4 + a] * f - m[4 + c] * d)
        + m[c] * (m[4 + a] * e - m[4 + b] * d)
    )


@device
def _line_of_sight(draw: Draw) -> tuple[Triple, Floats]:
    """(d, w): a face through p with normal n is dropped if n · (d + w p) > 0. By the Cauchy-Binet formula."""
    m = draw.to_clip
    x, y, z, w = _minor(m, 1, 2, 3), -_minor(m, 0, 2, 3), _minor(m, 0, 1, 3), _minor(m, 0, 1, 2)
    scale = draw.cull / (abs(x) + abs(y) + abs(z) + abs(w) + 1e-300)
    return triple(x * scale, y * scale, z * scale), floats(w * scale)


@kernel
def cull_clusters(culling: Culling, batch: Batch) -> None:
    lens, items, count, primitives = culling.lens, culling.visible.items, batch.first_item, 0
    for index in range(batch.first_draw, batch.end_draw):
        draw = culling.visible.draws[index]
        geometry, matrix = draw.geometry, draw.to_clip
        volumes, starts = geometry.volumes, geometry.starts
        margin = floats(draw.kind.margin + _ROUNDING)
        sight, sight_scale = _line_of_sight(draw)
        draw.first_id, area, shown = count << CLUSTER_BITS, 0, 0
        for first in range(0, geometry.cluster_count, LANES):
            at = first // LANES * VOLUME
            centre, half = _triple_at(volumes, at + CENTRE), _triple_at(volumes, at + HALF)
            # The cone of normals (Shirman and Abi-Ezzi, 1993): does every face point away, wherever it is?
            away = sight + centre * sight_scale
            slack = load(volumes, at + SPREAD) * sqrt(dot(away, away)) + load(volumes, at + RADIUS) * abs(sight_scale)
            kept = ~(dot(_triple_at(volumes, at + AXIS), away) > slack)
            kept &= lane_numbers() < geometry.cluster_count - first
            # The frustum: is the box wholly outside one of its planes?
            x, y = row_times(matrix, 0, centre), row_times(matrix, 1, centre)
            q, w = row_times(matrix, 2, centre), row_times(matrix, 3, centre)
            right, bottom = margin + lens.width, margin + lens.height
            kept &= (x + margin * w >= -_reach(matrix, 0, -margin, half)) & (
                x - right * w <= _reach(matrix, 0, right, half)
            )
            kept &= (y + margin * w >= -_reach(matrix, 1, -margin, half)) & (
                y - bottom * w <= _reach(matrix, 1, bottom, half)
            )
            kept &= q - w * lens.nearest <= _reach(matrix, 2, lens.nearest, half)
            kept &= q - w * lens.farthest >= -_reach(matrix, 2, lens.farthest, half)
            if not any_lane(kept):
                continue
            # The box in the image. One that reaches the eye's plane may be anywhere.
            least_w = w - _reach(matrix, 3, 0.0, half)
            is_bounded, spread = least_w > w * 1e-3, 1.001 / least_w
            x, y, q = x / w, y / w, q / w
            across = _span(x, _reach(matrix, 0, x, half) * spread, margin, lens.width, is_bounded)
            down = _span(y, _reach(matrix, 1, y, half) * spread, margin, lens.height, is_bounded)
            if any_lane(kept & (least_w < w * _DEEP)):
                across, down = _tightened(matrix, 0, centre, half, across), _tightened(matrix, 1, centre, half, down)
            lefts, rights = _pixels(across, margin, lens.width)
            tops, bottoms = _pixels(down, margin, lens.height)
            nearness = lifted(lens, q + _reach(matrix, 2, q, half) * spread, draw.kind.lift)
            nearest = bits_of(select(is_bounded, nearness * 1.00001, np.inf))
            flags = ints(kept & (lefts < rights) & (tops < bottoms))
            # Those that are left become items.
            for lane in range(min(LANES, geometry.cluster_count - first)):
                if flags[lane]:
                    item, cluster = count * ITEM, first + lane
                    items[item + FIRST_VERTEX], items[item + FIRST_PRIMITIVE] = (
                        starts[2 * cluster],
                        starts[2 * cluster + 1],
                    )
                    items[item + VERTICES] = starts[2 * cluster + 2] - starts[2 * cluster]
                    items[item + PRIMITIVES] = starts[2 * cluster + 3] - starts[2 * cluster + 1]
                    items[item + DRAW], items[item + GROUP], items[item + NEAREST] = index, draw.group, nearest[lane]
                    items[item + LEFT], items[item + RIGHT] = lefts[lane], rights[lane]
                    items[item + TOP], items[item + BOTTOM] = tops[lane], bottoms[lane]
                    items[item + SET_UPS] = 0
                    count += 1
                    area += (rights[lane] - lefts[lane]) * (bottoms[lane] - tops[lane])
                    shown += items[item + PRIMITIVES]
        draw.end_id, draw.has_planes = count << CLUSTER_BITS, area > _LARGE * shown and draw.group != HALO
        primitives += 0 if draw.group == HALO else shown
    batch.end_item, batch.primitive_count = count, primitives
