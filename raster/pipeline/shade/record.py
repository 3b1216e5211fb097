"""What shading works on."""

from typing import Annotated

from raster.jit.lanes import Floats, Halves, Ints
from raster.jit.struct import Struct, Table
from raster.jit.types import F32, I32, LANES
from raster.pipeline.cull.record import Draw
from raster.pipeline.tiles.record import Tile

WAVE = 32
"""Packets shaded by one call of a stage."""
HALF_ONES, FIRST_REGISTER = 3 * LANES, 5 * LANES
"""A packet's registers start with a triple of ones, and then one in half precision. These count words."""
MOST_TAPS = 6
"""Along a pixel's footprint in a texture, on each of up to 16 levels."""


class Packet(Struct):
    """A block of pixels that show one draw. Lanes of no weight hold harmless values."""

    draw: Draw
    material: int
    """Where its material's values start."""
    at: int
    """The block's index in a plane of the tile."""
    is_full: int
    """Whether it has every sample of the block."""
    is_uniform: int
    """Whether all its lanes hold one id."""
    ids: Annotated[I32, (LANES,)]
    samples: Ints
    """A bit for each sample that shows the primitive."""
    weight: Floats
    x: Floats
    y: Floats
    nearness: Floats
    """With x and y, the centroid of those samples."""


class Tap(Struct):
    """For each pixel of a packet, 2×2 texels of one level of a mipmap, and their weights."""

    quads: Annotated[I32, (LANES,)]
    stride: int
    upper_left: Halves
    upper_right: Halves
    lower_left: Halves
    lower_right: Halves


class Wave(Struct):
    """Packets that run the same program."""

    tile: Tile
    plane: int
    """Where in the tile's keys the layer starts that is being shaded."""
    program: int
    count: int
    registers: F32
    stride: int
    """From one packet's registers to the next's. Each holds one varying."""
    taps: Table[Tap]
    tap_count: int
    """Those of the maps that are being sampled."""
    packets: Annotated[Table[Packet], (WAVE,)]
