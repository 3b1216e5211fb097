"""A texture, as kernels read it."""

from typing import Annotated

from raster.jit.struct import Struct
from raster.jit.types import F32, I32, U8, U16


class Levels(Struct):
    """A mipmap (Williams, 1983). Each level has a border of one texel, which holds what wraps there."""

    words: U16
    """Colours: four channels of linear light, so that they are filtered rightly."""
    bytes: U8
    """Or else plain numbers."""
    starts: Annotated[I32, (16,)]
    finest: int
    """The first level that is in memory."""
    coarsest: int
    width: int
    height: int
    """Of level 0."""


class Mipmap(Struct):
    levels: Levels
    wanted: int
    """The finest level that a pixel has asked for."""


class Map(Struct):
    mipmap: Mipmap
    wrap_s: int
    wrap_t: int
    is_nearest: int
    transform: Annotated[F32, (6,)]
    """From u and v to s and t, which run from the image's top-left corner."""
