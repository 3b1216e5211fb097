"""Bilinear filtering, for textures and for tables of light."""

from typing import Any

from raster.jit.lanes import Floats, Halves, Ints, inline
from raster.jit.memory import unsigned_lanes
from raster.jit.simd import bits_of
from raster.jit.texels import by_channel, fraction_of, weigh_quads

FIXED = 2.0**15
"""Added to a place in texels, it leaves that in the float's low bits, in 256ths. Texels' centres are whole."""
_FIXED_BITS = 0x47000000


@inline
def in_256ths(place: Floats) -> Ints:
    """Of a place to which `FIXED` has been added. They keep its bits, which `quad_number` allows for."""
    return bits_of(place)


@inline
def quad_number(x: Ints, y: Ints, stride: Any, start: Any) -> Ints:
    """That of the upper left of the four texels round a place."""
    return (y >> 8) * stride + ((x >> 8) + (start - (_FIXED_BITS >> 8) * (stride + 1)))  # type: ignore[no-any-return]


@inline
def quad_weights(x: Ints, y: Ints, weight: Any) -> tuple[Halves, Halves, Halves, Halves]:
    """Those of the four, row by row. They add up to `weight`."""
    right, lower = fraction_of(x), fraction_of(y) * weight
    upper = weight - lower
    return upper - upper * right, upper * right, lower - lower * right, lower * right


def look_up(words: Any, channels: int, stride: Any, x: Floats, y: Floats) -> tuple[Halves, ...]:
    """For inline functions: an image's channels at a place that is within it, and to which `FIXED` has been added."""
    x, y = in_256ths(x), in_256ths(y)
    quads = unsigned_lanes(quad_number(x, y, stride, 0))
    return by_channel(weigh_quads(words, channels, quads, stride, quad_weights(x, y, 1.0)))
