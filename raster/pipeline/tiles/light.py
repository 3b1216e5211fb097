"""Reading and writing a tile's light, eight pixels of a row at a time."""

from typing import Any

from raster.jit.kernel import device
from raster.jit.lanes import Floats, Triple, inline
from raster.jit.memory import load, store
from raster.jit.simd import any_lane
from raster.jit.types import LANES
from raster.pipeline.tiles.record import ALPHA, PLANE, STRIDE, Tile


@inline
def load_planes(light: Any, at: Any) -> Triple:
    """Three planes, from the one that `at` is in."""
    return Triple(*(load(light, at + channel * PLANE) for channel in range(3)))


@inline
def store_planes(light: Any, at: Any, values: Triple) -> None:
    for channel, part in enumerate(values.parts):
        store(light, at + channel * PLANE, part)


@inline
def take_light(light: Any, at: Any) -> Triple:
    """Leaves the tile dark for the next."""
    lit = load_planes(light, at)
    for channel in range(4):
        store(light, at + channel * PLANE, 0.0)
    return lit


@device
def is_open(tile: Tile, x: int, y: int) -> bool:
    """Whether anything behind can show."""
    return any_lane(load(tile.light, y * STRIDE + x + ALPHA * PLANE) < 1.0)


@device
def lay_under(tile: Tile, x: int, y: int, light: Triple, alpha: Floats) -> None:
    """`light` is already multiplied by `alpha`."""
    at, planes, band = y * STRIDE + x, tile.light, y >> 1
    cover = load(planes, at + ALPHA * PLANE)
    store_planes(planes, at, load_planes(planes, at) + light * (1.0 - cover))
    store(planes, at + ALPHA * PLANE, cover + alpha * (1.0 - cover))
    tile.lefts[band], tile.rights[band] = min(tile.lefts[band], x), max(tile.rights[band], min(x + LANES, tile.width))
