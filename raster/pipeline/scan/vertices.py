"""A cluster's vertices in a tile: projected, and snapped once, so that every triangle agrees on where they are."""

from typing import Any

from raster.jit.kernel import device
from raster.jit.lanes import Floats, Ints, inline
from raster.jit.memory import load, load_rows, prefetch, store, store_rows
from raster.jit.simd import bits_of, from_bits, lane_numbers, maximum, minimum, select, triple
from raster.jit.types import LANES
from raster.pipeline.cull.record import Draw
from raster.pipeline.lens import Lens
from raster.pipeline.prepare.record import CLUSTER_VERTICES
from raster.pipeline.scan.record import Scanner
from raster.pipeline.tiles.record import PIXEL, TILE_WIDTH, Tile
from raster.pipeline.vectors import row_times

GUARD_BAND = 8000
"""Pixels from a tile's corner. Within it, an edge function stepped over the tile fits in 32 bits."""
_OFF_SCREEN, BEHIND = 1.0, 2.0
"""Why a vertex needs clipping."""
SNAPPER = 1.5 * 2**23 / PIXEL
"""Floats near this one are a 256th apart."""
SPARE_ROW = CLUSTER_VERTICES + LANES
"""From here on, `scanner.screen` holds the corners that clipping and strokes make."""
SCREEN_ROWS = SPARE_ROW + 16


@device
def touch(tile: Tile, band: int, lefts: Ints, rights: Ints) -> None:
    """Records the pixels that may have changed in eight bands. Later stages look only at those."""
    is_empty = lefts >= rights
    store(tile.lefts, band, minimum(load(tile.lefts, band), select(is_empty, TILE_WIDTH, lefts & -LANES)))
    store(tile.rights, band, maximum(load(tile.rights, band), select(is_empty, 0, rights)))


@device
def touch_item(scanner: Scanner, tile: Tile) -> None:
    end = (scanner.bottom + 1) >> 1
    for band in range(scanner.top >> 1, end, LANES):
        is_inside = lane_numbers() < end - band
        touch(tile, band, select(is_inside, scanner.left, 0), select(is_inside, scanner.right, 0))


@inline
def send_for_next(scanner: Scanner, place: Any) -> None:
    """Eight vertices and primitives of the next item. The processor would drop most of them if all came at once."""
    geometry = scanner.next_geometry
    for line in (0, 16):
        prefetch(geometry.vertices, 4 * (scanner.next_vertex + place) + line)
    prefetch(geometry.corner_words, scanner.next_primitive + place)


@inline
def projected(lens: Lens, draw: Draw, corner: Any, first: Any) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Eight vertices' rows of `scanner.screen`, and 1/W. One that needs clipping has NaN for x."""
    x, y, z, _ = load_rows(draw.geometry.vertices, first)
    position, matrix = triple(from_bits(x), from_bits(y), from_bits(z)), draw.to_clip
    inverse_w = 1.0 / row_times(matrix, 3, position)
    nearness = row_times(matrix, 2, position) * inverse_w
    x = row_times(matrix, 0, position) * inverse_w + SNAPPER - corner[0]
    y = row_times(matrix, 1, position) * inverse_w + SNAPPER - corner[1]
    is_in_front = (inverse_w > 0.0) & (nearness <= lens.nearest)
    flags = select(is_in_front, select((abs(x) < GUARD_BAND) & (abs(y) < GUARD_BAND), 0.0, _OFF_SCREEN), BEHIND)
    return from_bits(bits_of(x) | select(flags > 0.0, -1, 0)), y, nearness, flags, inverse_w


@device
def project_cluster(scanner: Scanner, tile: Tile) -> None:
    screen, lens, draw, first = scanner.screen, tile.lens, scanner.draw, scanner.first_vertex
    for vertex in range(0, scanner.vertex_count, LANES):
        x, y, nearness, flags, _ = projected(lens, draw, scanner.snapped_corner, first + vertex)
        store_rows(screen, vertex, 1, x, y, nearness, flags)
