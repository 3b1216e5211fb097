"""Lamps, as kernels read them. A lamp is a light in camera space."""

from typing import Annotated

from raster.jit.kernel import device
from raster.jit.lanes import Triple
from raster.jit.memory import load_triple
from raster.jit.simd import clamp, dot, inverse_sqrt, maximum
from raster.jit.struct import Struct, Table
from raster.jit.types import F32

WHITE_LAMPS = 3


class Lamp(Struct):
    place: Annotated[F32, (3,)]
    """A position, or the unit direction toward it."""
    color: Annotated[F32, (3,)]
    """What it makes of a white surface that faces it."""
    is_local: int
    has_highlights: int
    dims: int
    """Whether any of the following apply."""
    fading: float
    """0, or else the scene's units in one of camera space, squared."""
    inverse_range: float
    """Squared."""
    aim: Annotated[F32, (3,)]
    cone_offset: float
    """A spot's share of its light is the square of this plus `aim` · the way that the light goes."""


class Lamps(Struct):
    """Only the first casts a shadow."""

    table: Table[Lamp]
    any_local: int
    white: Annotated[F32, (3 * WHITE_LAMPS,)]
    """If they are few, white and distant: toward each, times its intensity."""
    ambient: float
    sky: Annotated[F32, (3,)]
    """Up. Its length is how much more ambient light comes from there."""


@device
def incident(lamp: Lamp, position: Triple) -> tuple[Triple, Triple]:
    """The direction toward a lamp, and the light that arrives from it (KHR_lights_punctual)."""
    if not lamp.is_local:
        return load_triple(lamp.place), load_triple(lamp.color)
    offset = load_triple(lamp.place) - position
    square = dot(offset, offset)
    toward, color = offset * inverse_sqrt(square), load_triple(lamp.color)
    if lamp.dims:
        spot, reach = (
            clamp(lamp.cone_offset - dot(load_triple(lamp.aim), toward), 0.0, 1.0),
            square * lamp.inverse_range,
        )
        color *= spot * spot * maximum(1.0 - reach * reach, 0.0)
        if lamp.fading:
            color *= 1.0 / maximum(square * lamp.fading, 1e-12)
    return toward, color
