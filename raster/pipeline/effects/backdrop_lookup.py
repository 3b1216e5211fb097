"""The picture of what is behind glass: keeping a tile's light, and looking it up."""

from typing import Annotated

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Triple
from raster.jit.memory import load
from raster.jit.simd import clamp, greatest, ints, least, whole_number
from raster.jit.struct import Struct
from raster.jit.types import F32, LANES, U16
from raster.pipeline.shade.texture import WHOLE_WEIGHT, add_bilinear, channels_of, level_weight
from raster.pipeline.shade.texture_record import Levels
from raster.pipeline.tiles.light import take_light
from raster.pipeline.tiles.record import ALPHA, PLANE, STRIDE, Tile, row_start

_BRIGHTEST = 8.0
"""A word's largest value stands for this."""
_CORNERS = 4


class Backdrop(Struct):
    levels: Levels
    background: Annotated[F32, (6,)]
    """The light at the top and at the bottom, where there is nothing."""


class LightImage(Struct):
    words: U16


@kernel
def keep_light(image: LightImage, tile: Tile) -> None:
    words = image.words
    for y in range(tile.height + 1 & -2):
        for x in range(tile.lefts[y >> 1], tile.rights[y >> 1], LANES):
            alpha = load(tile.light, y * STRIDE + x + ALPHA * PLANE)
            light = take_light(tile.light, y * STRIDE + x)
            for channel, part in enumerate((light.x, light.y, light.z, alpha)):
                values = whole_number(clamp(part * (65535 / _BRIGHTEST), 0.0, 65535.0))
                for lane in range(min(LANES, tile.width - x) * (y < tile.height)):
                    words[4 * (row_start(tile, y) + x + lane) + channel] = values[lane]


@device
def look_behind(backdrop: Backdrop, s: Floats, t: Floats, level: Floats) -> tuple[Triple, Floats]:
    """The light, times its cover, and that cover. Four taps round the place hide the squares of a coarse level."""
    levels = backdrop.levels
    detail, sums = whole_number(clamp(level - 0.5, 0.0, levels.coarsest) * 128.0), (ints(0), ints(0), ints(0), ints(0))
    for index in range(least(detail) >> 7, (greatest(detail) + 127 >> 7) + 1):
        taps = _CORNERS if index else 1
        weight, reach = level_weight(detail, index) * (WHOLE_WEIGHT // 128 // taps), 0.5 * (1 << index) * (index > 0)
        for tap in range(taps):
            at_s = clamp(s + ((tap & 1) * 2 - 1) * reach / levels.width, 0.0, 1.0)
            at_t = clamp(t + ((tap & 2) - 1) * reach / levels.height, 0.0, 1.0)
            sums = add_bilinear(sums, levels.words, levels, index, at_s, at_t, weight)
    return channels_of(sums, _BRIGHTEST / 65535 / WHOLE_WEIGHT)
