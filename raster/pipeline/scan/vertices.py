"""A cluster's vertices in a tile: projected, and snapped once, so that every triangle agrees on where they are."""

from raster.jit.kernel import device
from raster.jit.lanes import Floats, Ints
from raster.jit.memory import load, load_rows, store, store_rows
from raster.jit.simd import bits_of, from_bits, lane_numbers, maximum, minimum, select, triple
from raster.jit.types import LANES
from raster.pipeline.layout import (
    BOTTOM,
    DRAW,
    FIRST_PRIMITIVE,
    FIRST_VERTEX,
    ITEM,
    LEFT,
    PIXEL,
    PRIMITIVES,
    RIGHT,
    TILE_WIDTH,
    TOP,
    VERTICES,
    Draw,
    Job,
    Tile,
)
from raster.pipeline.prepare.record import CLUSTER_VERTICES, Geometry
from raster.pipeline.vectors import row_times

GUARD_BAND = 8000
"""Pixels from a tile's corner. Within it, an edge function stepped over the tile fits in 32 bits."""
_OFF_SCREEN, BEHIND = 1.0, 2.0
"""Why a vertex needs clipping."""
SNAPPER = 1.5 * 2**23 / PIXEL
"""Floats near this one are a 256th apart."""
SPARE_ROW = CLUSTER_VERTICES + LANES
"""From here on, `tile.screen` holds the corners that clipping and strokes make."""
SCREEN_ROWS = SPARE_ROW + 16


@device
def current_cluster(job: Job, tile: Tile) -> tuple[Draw, Geometry, int, int, int, int]:
    """Of `tile.item`: its first vertex, their number, its first primitive and their number follow."""
    items, at = job.items, tile.item * ITEM
    draw = job.draws[items[at + DRAW]]
    first_vertex, first_primitive = items[at + FIRST_VERTEX], items[at + FIRST_PRIMITIVE]
    geometry = job.surfaces[draw.surface].geometry
    return draw, geometry, first_vertex, items[at + VERTICES], first_primitive, items[at + PRIMITIVES]


@device
def item_box(job: Job, tile: Tile) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of `tile.item`, within the tile."""
    items, at = job.items, tile.item * ITEM
    left, top = max(items[at + LEFT] - tile.x, 0), max(items[at + TOP] - tile.y, 0)
    return left, top, min(items[at + RIGHT] - tile.x, tile.width), min(items[at + BOTTOM] - tile.y, tile.height)


@device
def touch(tile: Tile, band: int, lefts: Ints, rights: Ints) -> None:
    """Records the pixels that may have changed in eight bands. Later stages look only at those."""
    is_empty = lefts >= rights
    store(tile.lefts, band, minimum(load(tile.lefts, band), select(is_empty, TILE_WIDTH, lefts & -LANES)))
    store(tile.rights, band, maximum(load(tile.rights, band), select(is_empty, 0, rights)))


@device
def touch_item(job: Job, tile: Tile) -> None:
    left, top, right, bottom = item_box(job, tile)
    for band in range(top >> 1, (bottom + 1) >> 1, LANES):
        is_inside = lane_numbers() < ((bottom + 1) >> 1) - band
        touch(tile, band, select(is_inside, left, 0), select(is_inside, right, 0))


@device
def projected(
    job: Job, tile: Tile, draw: Draw, geometry: Geometry, first: int
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Eight vertices' rows of `tile.screen`, and 1/W. One that needs clipping has NaN for x."""
    x, y, z, _ = load_rows(geometry.vertices, first)
    position, matrix = triple(from_bits(x), from_bits(y), from_bits(z)), draw.to_clip
    corner = tile.snapped_corner
    inverse_w = 1.0 / row_times(matrix, 3, position)
    nearness = row_times(matrix, 2, position) * inverse_w
    x = row_times(matrix, 0, position) * inverse_w + SNAPPER - corner[0]
    y = row_times(matrix, 1, position) * inverse_w + SNAPPER - corner[1]
    is_in_front = (inverse_w > 0.0) & (nearness <= job.lens.nearest)
    flags = select(is_in_front, select((abs(x) < GUARD_BAND) & (abs(y) < GUARD_BAND), 0.0, _OFF_SCREEN), BEHIND)
    return from_bits(bits_of(x) | select(flags > 0.0, -1, 0)), y, nearness, flags, inverse_w


@device
def project_cluster(job: Job, tile: Tile, draw: Draw, geometry: Geometry, first: int, count: int) -> None:
    screen = tile.screen
    for vertex in range(0, count, LANES):
        x, y, nearness, flags, _ = projected(job, tile, draw, geometry, first + vertex)
        store_rows(screen, vertex, 1, x, y, nearness, flags)
