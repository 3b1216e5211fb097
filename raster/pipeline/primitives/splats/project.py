"""Project: each splat becomes an ellipse, by the projection's slope at its centre (Zwicker and others, 2002).

At an offset (dx, dy) from its centre, an ellipse has the *level* PEAK − ACROSS (dx − SLANT dy)² − DOWN dy².
That is the logarithm of its opacity there, scaled and shifted to suit `opacity_at`.
"""

import math
from typing import Any

import numpy as np

from raster.jit.kernel import device
from raster.jit.lanes import Floats, Ints, Mask, Triple, inline
from raster.jit.memory import load, load_triple, prefetch, store, store_rows
from raster.jit.simd import (
    any_lane,
    bits_of,
    clamp,
    cross,
    dot,
    floats,
    from_bits,
    ints,
    lane_numbers,
    log2,
    maximum,
    minimum,
    select,
    sqrt,
    whole_number,
)
from raster.jit.types import LANES
from raster.pipeline.primitives.splats.harmonics import seen_color, triple_at
from raster.pipeline.primitives.splats.record import (
    AXES,
    BLUR,
    CENTRE,
    CLUSTER,
    ELLIPSE,
    FAINTEST,
    LOG_OPACITY,
    SHAPE,
    Blender,
    Clusters,
)
from raster.pipeline.tiles.record import Tile
from raster.pipeline.vectors import row_times

_SCALE, _SHIFT, _FLOOR = 0.07672853, 0.79424506, 0.36822904
"""(SCALE x + SHIFT)² + FLOOR is a fit to the eighth root of exp x."""
_LOG_FAINTEST = math.log(FAINTEST)
RIM = _SCALE * _LOG_FAINTEST + _SHIFT
"""The level at which a splat ends."""
_CACHE_LINE = 16
_THICKENING = 0.12
"""Added to the logarithm of opacities for each group that a cluster is thinned by."""
_ROWS = ELLIPSE // 4


@inline
def opacity_at(level: Floats) -> Floats:
    """Within 0.008 of the Gaussian, and never above 0.993: trainers let some light through every splat."""
    root = level * level + _FLOOR
    for _ in range(3):
        root *= root
    return select(level > RIM, root, 0.0)  # type: ignore[no-any-return]


@inline
def _in_pixels(matrix: Any, row: Any, place: Floats, per_w: Floats, shapes: Any, at: Any) -> Triple:
    """How far each of a splat's three axes reaches along one axis of the image."""
    slopes = (load_triple(matrix, 4 * row) - load_triple(matrix, 12) * place) * per_w
    return Triple(*(dot(slopes, triple_at(shapes, at + AXES + 3 * axis * LANES)) for axis in range(3)))


@inline
def _covered(centre: Floats, radius: Floats, size: Any) -> tuple[Ints, Ints, Mask]:
    """The first and last pixel within a radius, and whether there are any."""
    low, high = maximum(centre - radius + 0.499, 0.0), minimum(centre + radius - 0.499, floats(size - 1))
    first, last = whole_number(low), whole_number(high)
    return first, last, (first <= last) & (radius < 1e6) & (abs(centre) < 2e6)


@device
def _prefetch(clusters: Clusters, cluster: int, place: int, has_color: int) -> None:
    """One group of a cluster."""
    cloud = clusters.placed[clusters.sources[3 * cluster]].cloud
    group, words = clusters.sources[3 * cluster + 1] * (CLUSTER // LANES) + place, cloud.words * has_color
    for line in range(0, SHAPE, _CACHE_LINE):
        prefetch(cloud.shapes, group * SHAPE + line)
    for line in range(0, words, _CACHE_LINE):
        prefetch(cloud.harmonics, group * words + line)


@device
def project(
    clusters: Clusters, cluster: int, coming: int, has_color: int, blender: Blender, tile: Tile, row: int, count: int
) -> tuple[int, int]:
    """Adds ellipses from `row` on, and their keys to the `count` that wait. Returns both anew."""
    placed, slack = clusters.placed[clusters.sources[3 * cluster]], clusters.slack
    matrix, shapes, first = placed.to_clip, placed.cloud.shapes, clusters.sources[3 * cluster + 1] * (CLUSTER // LANES)
    groups = clusters.sources[3 * cluster + 2] + 0
    for group in range(first, first + groups):
        _prefetch(clusters, coming, group - first, has_color)
        # The centre in the image.
        at = group * SHAPE
        centre, log_opacity = triple_at(shapes, at + CENTRE), load(shapes, at + LOG_OPACITY)
        per_w = 1.0 / row_times(matrix, 3, centre)
        x, y = row_times(matrix, 0, centre) * per_w, row_times(matrix, 1, centre) * per_w
        nearness = row_times(matrix, 2, centre) * per_w
        # The covariance there, blurred. As a sum of squares, its determinant stays exact for the thinnest splat.
        across = _in_pixels(matrix, 0, clamp(x, slack[0], slack[2]), per_w, shapes, at)
        down = _in_pixels(matrix, 1, clamp(y, slack[1], slack[3]), per_w, shapes, at)
        xx, yy, normal = dot(across, across) + BLUR, dot(down, down) + BLUR, cross(across, down)
        determinant = dot(normal, normal) + (xx + yy - BLUR) * BLUR
        if groups < CLUSTER // LANES:
            log_opacity = minimum(log_opacity + _THICKENING * (CLUSTER // LANES - groups), 0.0)
        if placed.cloud.antialiased:
            log_opacity += log2(dot(normal, normal) / determinant) * (math.log(2) / 2)
        # The box round its rim, within the tile.
        x, y, reach = x - (tile.x + 0.5), y - (tile.y + 0.5), (log_opacity - clusters.log_faintest) * 2.0
        left, right, has_columns = _covered(x, sqrt(xx * reach), tile.width)
        top, bottom, has_rows = _covered(y, sqrt(yy * reach), tile.height)
        shows = (
            has_columns & has_rows & (per_w > 0.0) & (nearness <= tile.lens.nearest) & (nearness > clusters.farthest)
        )
        shows &= row_times(placed.plane, 0, centre) < 0.0
        if not any_lane(shows):
            continue
        # The ellipse, with its box in blocks.
        inverse, ellipses = 1.0 / yy, blender.ellipses
        store_rows(ellipses, _ROWS * row, _ROWS, x, y, dot(across, down) * inverse, yy / determinant * (_SCALE / 2))
        number = from_bits(lane_numbers() + (cluster * CLUSTER + (group - first) * LANES))
        store_rows(
            ellipses, _ROWS * row + 1, _ROWS, inverse * (_SCALE / 2), log_opacity * _SCALE + _SHIFT, nearness, number
        )
        color = seen_color(placed, group, centre) if has_color else centre
        box = from_bits(left >> 2 | (right >> 2) << 8 | (top >> 1) << 16 | (bottom >> 1) << 24)
        store_rows(ellipses, _ROWS * row + 2, _ROWS, color.x, color.y, color.z, box)
        # Those that show wait their turn, by `rank_of` their nearness.
        bits, lanes, waiting = bits_of(nearness), blender.lanes, blender.waiting
        store(lanes, 0, ~(bits ^ (bits >> 31 & 0x7FFFFFFF)))
        store(lanes, LANES, ints(shows))
        for lane in range(LANES):
            waiting[count] = np.int64(lanes[lane]) << 32 | row + lane
            count += lanes[LANES + lane]
        row += LANES
    return row, count
