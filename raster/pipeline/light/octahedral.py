"""Light from every direction, as a square: the sphere is projected on an octahedron, which is unfolded.

See Cigolle and others, 2014. A look-up needs no trigonometry.
"""

from typing import Annotated, Any

from raster.jit.kernel import device
from raster.jit.lanes import Floats, Triple, inline
from raster.jit.memory import by_channel, weigh_quads
from raster.jit.simd import (
    clamp,
    floats,
    greatest,
    least,
    maximum,
    nearest_whole,
    triple,
    whole_number,
    with_sign,
)
from raster.jit.struct import Struct
from raster.jit.types import F32, I32


class Octahedra(Struct):
    """Levels of four channels, each with a border of one texel."""

    texels: F32
    sides: Annotated[I32, (16,)]
    starts: Annotated[I32, (16,)]
    last_level: int


@inline
def bilinear_sums(texels: Any, start: Any, stride: Any, x: Floats, y: Floats, weight: Any) -> Any:
    """For `by_channel`. Texels' centres are at whole numbers."""
    column, row = nearest_whole(x - 0.499), nearest_whole(y - 0.499)
    lower = (y - row) * weight
    upper_right, lower_right = (x - column) * (weight - lower), (x - column) * lower
    weights = weight - lower - upper_right, upper_right, lower - lower_right, lower_right
    return weigh_quads(texels, whole_number(row) * stride + whole_number(column) + start, stride, weights)


@inline
def _unfolded(direction: Triple) -> tuple[Floats, Floats]:
    """From a direction of any length to the unit square. The lower half folds outward, to the corners."""
    scale = 0.5 / (abs(direction.x) + abs(direction.y) + abs(direction.z) + 1e-30)
    fold = maximum(direction.y * -scale, 0.0)
    s, t = (clamp(with_sign(abs(part) * scale + fold, part) + 0.5, 0.0, 1.0) for part in (direction.x, direction.z))
    return s, t


@inline
def _level_sums(octahedra: Octahedra, level: Any, s: Floats, t: Floats, weight: Any) -> Any:
    side = octahedra.sides[level]
    return bilinear_sums(octahedra.texels, octahedra.starts[level], side + 2, s * side + 0.5, t * side + 0.5, weight)


@inline
def look_up_level(octahedra: Octahedra, direction: Triple, level: Any) -> Triple:
    return Triple(*by_channel(_level_sums(octahedra, level, *_unfolded(direction), 1.0))[:3])


@device
def look_up(octahedra: Octahedra, direction: Triple, level: Floats) -> Triple:
    """`level` may lie between two."""
    (s, t), level = _unfolded(direction), clamp(level, 0.0, octahedra.last_level)
    a = b = c = d = floats(0.0)
    for index in range(least(whole_number(level - 0.499)), greatest(whole_number(level + 0.499)) + 1):
        sums = _level_sums(octahedra, index, s, t, maximum(1.0 - abs(level - index), 0.0))
        a, b, c, d = a + sums[0], b + sums[1], c + sums[2], d + sums[3]
    red, green, blue, _ = by_channel((a, b, c, d))
    return triple(red, green, blue)
