"""Textures, as kernels read them."""

from typing import Annotated

from raster.jit.struct import Struct
from raster.jit.types import I32, U16


class Bundle(Struct):
    """Four or eight channels of maps that are sampled together, interleaved so that one address serves them all."""

    words: U16
    """Float16. Colours are in linear light, so that they are filtered rightly."""


class Mipmap(Struct):
    """Where the levels lie in some bundles (Williams, 1983).

    The coarsest comes first, and a level's first row is its lowest. A border of one texel holds what wraps there.
    """

    starts: Annotated[I32, (16,)]
    ends: Annotated[I32, (16,)]
    width: int
    height: int
    """Of level 0."""
    coarsest: int
    finest: int
    """The finest level that is in memory."""
    wanted: int
    """The finest that a pixel has asked for."""
    wrap_s: int
    wrap_t: int
    is_nearest: int
