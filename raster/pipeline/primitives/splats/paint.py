"""From the blended splats to the tile's light. They were trained to blend in sRGB, with what is behind them too."""

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Triple, inline
from raster.jit.memory import load, load_block, load_triple, store_block
from raster.jit.simd import any_lane, clamp, each, exp2, floats, log2, maximum, paired, select, triple, unpaired
from raster.jit.struct import Struct, Table
from raster.jit.types import F32, LANES
from raster.pipeline.primitives.splats.blend import SOLID
from raster.pipeline.primitives.splats.harmonics import triple_at
from raster.pipeline.primitives.splats.record import COLUMNS, PIXEL_PLANES, SURFACE_PLANES, Blender
from raster.pipeline.primitives.splats.surfaces import COVER, HIDDEN
from raster.pipeline.tiles.record import BLOCK_HEIGHT, BLOCK_WIDTH, PLANE, STRIDE, Tile, block_y
from raster.pipeline.vectors import decoded


class Painting(Struct):
    blenders: Table[Blender]
    backgrounds: F32
    """As in `Pixels`, or empty if nothing is behind."""


@inline
def _encoded(light: Triple) -> Triple:
    """Linear → sRGB, from 0 to 1."""
    return each(lambda c: select(c > 0.0031308, exp2(log2(c) * (1 / 2.4)) * 1.055 - 0.055, c * 12.92), light)


@inline
def block_light(tile: Tile, at: int) -> tuple[Triple, Floats]:
    red, green, blue, alpha = (load_block(tile.light, at + plane * PLANE, STRIDE) for plane in range(4))
    return Triple(red, green, blue), alpha


@inline
def store_block_light(tile: Tile, at: int, light: Triple, alpha: Floats) -> None:
    for plane, part in enumerate((*light.parts, alpha)):
        store_block(tile.light, at + plane * PLANE, STRIDE, part)


@device
def touch_block(tile: Tile, band: int, column: int) -> None:
    x = column * BLOCK_WIDTH & -LANES
    tile.lefts[band], tile.rights[band] = min(tile.lefts[band], x), max(tile.rights[band], min(x + LANES, tile.width))


@device
def _background(painting: Painting, tile: Tile, band: int) -> tuple[Triple, Floats]:
    rows, upper = painting.backgrounds, tile.y + BLOCK_HEIGHT * band
    if not len(rows):
        return triple(0.0, 0.0, 0.0), floats(0.0)
    lower = min(upper + 1, tile.lens.height - 1)
    return select(block_y() > 0, load_triple(rows, 4 * lower), load_triple(rows, 4 * upper)), floats(rows[3])


@kernel
def paint(painting: Painting, tile: Tile) -> None:
    blender = painting.blenders[tile.thread]
    for band in range((tile.height + 1) >> 1 if blender.is_drawn else 0):
        background, is_opaque = _background(painting, tile, band)
        encoded_background = _encoded(background)
        for column in range((tile.width + 3) >> 2):
            block, at = band * COLUMNS + column, band * BLOCK_HEIGHT * STRIDE + column * BLOCK_WIDTH
            left = load(blender.pixels, block * PIXEL_PLANES * LANES)
            if not any_lane(left < 1.0):
                continue
            # The shares of the pixel that are left for surfaces and for the background. A spent pixel has none.
            lit, alpha = block_light(tile, at)
            cover, shown = 1.0 - left, floats(0.0)
            if blender.is_among:
                cover = load(blender.surfaces, block * SURFACE_PLANES * LANES + COVER)
                shown = 1.0 - load(blender.surfaces, block * SURFACE_PLANES * LANES + HIDDEN)
                shown = select(shown < blender.spent, 0.0, shown)
            clear = 1.0 - cover - shown * alpha
            clear = select(clear < blender.spent, 0.0, clear)
            behind, under = shown * alpha + clear * is_opaque, encoded_background
            if any_lane(shown * alpha > 0.0):
                lit_under = clamp(lit, 0.0, alpha) * shown + background * clear
                under = _encoded(lit_under * (1.0 / maximum(behind, 1e-9)))
            # Mix in sRGB. The background is added in linear light later, and so is taken away here.
            mixed = triple_at(blender.pixels, (block * PIXEL_PLANES + 1) * LANES) + under * behind
            mixed = decoded(clamp(mixed * (255.0 / maximum(cover + behind, 1e-9)), 0.0, 255.0))
            light = mixed * (1.0 - clear + clear * is_opaque) - background * clear
            store_block_light(tile, at, select(cover > 0.0, light, lit), select(cover > 0.0, 1.0 - clear, alpha))
            touch_block(tile, band, column)
            if blender.is_among:
                # Surfaces that splats hide have no creases to darken.
                nearness, ids = unpaired(load_block(tile.keys, at, STRIDE))
                is_hidden = (shown < SOLID) & (ids >= 0)
                store_block(tile.keys, at, STRIDE, paired(nearness, select(is_hidden, -1, ids)))
