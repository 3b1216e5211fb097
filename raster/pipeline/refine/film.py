"""The sums of all the passes so far. A tile adds its light, and gets back their mean."""

import numpy as np

from raster.jit.kernel import kernel
from raster.jit.lanes import Floats, Triple, inline
from raster.jit.memory import load, store
from raster.jit.simd import each, floats, maximum, minimum, mix
from raster.jit.struct import Struct
from raster.jit.types import F32, I32, LANES
from raster.options import Size
from raster.pipeline.tiles.light import load_planes, store_planes
from raster.pipeline.tiles.record import (
    ALPHA,
    BANDS,
    LIGHT_PLANES,
    PLANE,
    SHADOWED,
    STRIDE,
    UNSHADOWED,
    UNTONED,
    Tile,
    tile_count,
)
from raster.pipeline.vectors import luminance

_WEIGHT, _PLANES = LIGHT_PLANES, LIGHT_PLANES + 1


class Film(Struct):
    sums: F32
    """For each tile, the planes of its light and one of their weight."""
    spans: I32
    """For each band of each tile, the pixels that any pass has touched."""
    passes: int
    trust: float
    """How much of the shadows to show: while few directions are known, they would be blotches."""
    adaptation: float
    """The factor by which deep shade is brightened."""
    least_light: float
    """The share of the light that reaches even a closed room."""
    visibilities: F32
    """For each tile, in lanes: the sum over its pixels of the unshadowed fraction of their light, and their number."""
    glare: float
    """Where light is tone-mapped, its gain."""


def new_film(size: Size) -> Film:
    """Pages that no pass touches cost nothing."""
    tiles = tile_count(*size)
    return Film(
        sums=np.zeros(tiles * _PLANES * PLANE, np.float32),
        spans=np.zeros(tiles * 2 * BANDS, np.int32),
        visibilities=np.zeros(tiles * 2 * LANES, np.float32),
        adaptation=1,
    )


@inline
def _add(sums: F32, at: int, value: Floats) -> Floats:
    store(sums, at, total := load(sums, at) + value)
    return total


@inline
def _adapted(film: Film, shadowed: Floats, unshadowed: Floats) -> Floats:
    """Their ratio, on a curve that lifts the shade and leaves full light as it is."""
    ratio = maximum(shadowed + 1e-9, 0.0) / maximum(unshadowed + 1e-9, 1e-9)
    ratio = mix(ratio, 1.0, film.least_light)
    return ratio * film.adaptation / (1.0 + (film.adaptation - 1.0) * minimum(ratio, 1.0))  # type: ignore[no-any-return]


@inline
def _develop(film: Film, light: F32, at: int, start: int) -> tuple[Floats, Floats]:
    """Eight pixels, whose place in the film is `start`. Returns what they add to `visibilities`."""
    color, alpha, untoned = load_planes(light, at), load(light, at + ALPHA * PLANE), load(light, at + UNTONED * PLANE)
    # A glaring sample counts for less, as it would once tone-mapped, or highlights would stay jagged (Karis, 2014).
    per_alpha = 1.0 / maximum(alpha, 1e-9)
    weight = 1.0 / (1.0 + maximum(*color.parts) * per_alpha * (1.0 - untoned * per_alpha) * film.glare)

    def summed(plane: int) -> Triple:
        parts = (load_planes(light, at + plane * PLANE) * weight).parts
        return Triple(*(_add(film.sums, start + (plane + index) * PLANE, part) for index, part in enumerate(parts)))

    color, shadowed, unshadowed = summed(0), summed(SHADOWED), summed(UNSHADOWED)
    ratio = each(lambda total, above, below: _adapted(film, total + above, total + below), color, shadowed, unshadowed)
    cover = _add(film.sums, start + ALPHA * PLANE, alpha) * (1.0 / film.passes)
    scale = cover / maximum(_add(film.sums, start + _WEIGHT * PLANE, alpha * weight), 1e-20)
    store_planes(light, at, color * mix(1.0, ratio, film.trust) * scale)
    store(light, at + ALPHA * PLANE, cover)
    store(light, at + UNTONED * PLANE, _add(film.sums, start + UNTONED * PLANE, untoned) * (1.0 / film.passes))
    for plane in range(SHADOWED, LIGHT_PLANES):
        store(light, at + plane * PLANE, 0.0)
    return minimum(luminance(ratio), 1.0) * cover, cover


@kernel
def develop(film: Film, tile: Tile) -> None:
    spans, start = film.spans, tile.index * _PLANES * PLANE
    visibilities = count = floats(0.0)
    for band in range((tile.height + 1) >> 1):
        span = 2 * (tile.index * BANDS + band)
        if spans[span + 1]:
            tile.lefts[band], tile.rights[band] = (
                min(tile.lefts[band], spans[span]),
                max(tile.rights[band], spans[span + 1]),
            )
        spans[span], spans[span + 1] = tile.lefts[band], tile.rights[band]
        for row in range(2 * band * STRIDE, 2 * (band + 1) * STRIDE, STRIDE):
            for at in range(row + tile.lefts[band], row + tile.rights[band], LANES):
                visibility, cover = _develop(film, tile.light, at, start + at)
                visibilities, count = visibilities + visibility, count + cover
    store(film.visibilities, 2 * LANES * tile.index, visibilities)
    store(film.visibilities, (2 * tile.index + 1) * LANES, count)
