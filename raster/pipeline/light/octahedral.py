"""Light from every direction, as a square: the sphere is projected on an octahedron, which is unfolded.

See Cigolle and others, 2014. A look-up needs no trigonometry.
"""

from typing import Annotated, Any

from raster.jit.lanes import HalfTriple, Halves, Lanes, Triple, inline
from raster.jit.memory import gather_pairs
from raster.jit.simd import clamp, floats, maximum, minimum, mix, nearest_whole, whole_number, with_sign
from raster.jit.struct import Struct
from raster.jit.types import F32, U16
from raster.pipeline.bilinear import FIXED, look_up

CHANNELS = 8


class Octahedra(Struct):
    """Levels, one under another, each with a border of one texel."""

    words: U16
    """Float16. A texel has four channels of its own level and then four of the next, so one look-up gives both."""
    stride: int
    places: Annotated[F32, (16, 2)]
    """Half of each level's side, and its middle row plus `FIXED`."""
    last_level: int


@inline
def _unfolded(direction: Triple) -> tuple[Lanes, Lanes]:
    """From a direction of any length to −1…1. The lower half folds outward, to the corners."""
    scale = 1.0 / (abs(direction.x) + abs(direction.y) + abs(direction.z))
    fold = maximum(direction.y * -scale, 0.0)
    s, t = (floats(with_sign(minimum(abs(part) * scale + fold, 1.0), part)) for part in (direction.x, direction.z))
    return s, t


def _channels(octahedra: Octahedra, direction: Triple, half_side: Any, middle: Any) -> tuple[Halves, ...]:
    s, t = _unfolded(direction)
    x, y = s * half_side + (half_side + (FIXED + 0.5)), t * half_side + middle
    return look_up(octahedra.words, CHANNELS, octahedra.stride, x, y)


@inline
def light_on_level(octahedra: Octahedra, direction: Triple, level: Any) -> HalfTriple:
    return Triple(*_channels(octahedra, direction, octahedra.places[2 * level], octahedra.places[2 * level + 1])[:3])


@inline
def light_between_levels(octahedra: Octahedra, direction: Triple, level: Halves) -> HalfTriple:
    level = clamp(level, 0.0, octahedra.last_level)
    finer = maximum(nearest_whole(level - 0.5), 0.0)
    channels = _channels(octahedra, direction, *gather_pairs(octahedra.places, whole_number(finer + finer), 0))
    return mix(Triple(*channels[:3]), Triple(*channels[4:7]), level - finer)  # type: ignore[no-any-return]
