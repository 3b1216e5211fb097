"""The picture of what is behind glass: keeping a tile's light, and looking it up."""

from typing import Any

from raster.jit.kernel import kernel
from raster.jit.lanes import LONG, Floats, HalfTriple, Halves, Triple, converted, fold, inline
from raster.jit.memory import load, unsigned_lanes
from raster.jit.simd import clamp, floats, greatest, halves, least, whole_number
from raster.jit.struct import Struct
from raster.jit.texels import by_channel, half_words, no_sums, weigh_quads
from raster.jit.types import F32, LANES, U16
from raster.pipeline.bilinear import quad_number, quad_weights
from raster.pipeline.shade.texture import level_weight, levels_between, place_in
from raster.pipeline.shade.texture_record import Bundle, Mipmap
from raster.pipeline.tiles.light import take_light
from raster.pipeline.tiles.record import ALPHA, PLANE, STRIDE, Tile

_CORNERS = 4


class Backdrop(Struct):
    mipmap: Mipmap
    bundle: Bundle
    last_level: int
    background: F32
    """Four numbers for each row of the picture, which start with the light where there is nothing."""


class LightImage(Struct):
    words: U16
    """Level 0 of a mipmap, with its top row first."""
    brightest: float


@kernel
def keep_light(image: LightImage, tile: Tile) -> None:
    words = image.words
    for y in range(tile.height + 1 & -2):
        start = (tile.y + y + 1) * (tile.lens.width + 2) + tile.x + 1
        for x in range(tile.lefts[y >> 1], tile.rights[y >> 1], LANES):
            alpha = load(tile.light, y * STRIDE + x + ALPHA * PLANE)
            light = clamp(take_light(tile.light, y * STRIDE + x), 0.0, image.brightest)
            for channel, part in enumerate((light.x, light.y, light.z, alpha)):
                values = half_words(part)
                for lane in range(min(LANES, tile.width - x) * (y < tile.height)):
                    words[4 * (start + x + lane) + channel] = values[lane]


@inline
def look_behind(backdrop: Backdrop, s: Floats, t: Floats, level: Floats) -> tuple[HalfTriple, Halves]:
    """The light, times its cover, and that cover. Four taps round the place hide the squares of a coarse level."""
    detail = clamp(level - 0.5, 0.0, backdrop.last_level)
    in_64ths = whole_number(detail * 64.0)

    def add_level(number: Any, sums: Any) -> Any:
        own, count = backdrop.mipmap.levels[number], converted(number > 0, LONG) * (_CORNERS - 1) + 1
        weight = level_weight(halves(floats(in_64ths) * (1 / 64)), number) * halves(1.0 / count)
        reach = floats(number > 0)

        def add_corner(corner: Any, sums: Any) -> Any:
            at_s = clamp(s - 0.5 + reach * (((corner & 1) - 0.5) / own.width), -0.5, 0.5)
            at_t = clamp(t - 0.5 + reach * (((corner >> 1) - 0.5) / own.height), -0.5, 0.5)
            x, y = place_in(own, at_s, at_t)
            quads = unsigned_lanes(quad_number(x, y, own.stride, own.start))
            return weigh_quads(backdrop.bundle.words, 4, quads, own.stride, quad_weights(x, y, weight), sums)

        return fold(count - count, count, sums, add_corner)

    first, end = levels_between(least(in_64ths), greatest(in_64ths))
    *light, cover = by_channel(fold(first, end, no_sums(4), add_level))  # type: ignore[arg-type]
    return Triple(*light), cover
