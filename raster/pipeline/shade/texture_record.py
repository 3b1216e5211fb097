"""Textures, as kernels read them."""

from raster.jit.struct import Struct, Table
from raster.jit.types import U16


class Bundle(Struct):
    """Up to eight channels of maps that are sampled together, interleaved so that one address serves them all."""

    words: U16
    """Float16. Colours are in linear light, so that they are filtered rightly."""
    channels: int


class Level(Struct):
    """What takes centred coordinates to a level's texels, as `bilinear.py` counts them."""

    width: float
    height: float
    middle_x: float
    middle_y: float
    stride: int
    start: int
    last_quad: int


class Mipmap(Struct):
    """Where the levels lie in some bundles (Williams, 1983).

    The coarsest comes first, and a level's first row is its lowest. A border of one texel holds what wraps there.
    """

    levels: Table[Level]
    bundles: Table[Bundle]
    finest: int
    """The finest level that is in memory."""
    wanted: int
    """The finest that a pixel has asked for."""
    wrap_s: int
    wrap_t: int
    fraction_bits: int
    """All ones, or none to take the nearest texel."""
