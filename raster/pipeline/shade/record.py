"""What shading works on."""

from typing import Annotated

from raster.jit.lanes import Floats, Ints
from raster.jit.struct import Struct, Table
from raster.jit.types import F32, I32, LANES
from raster.pipeline.cull.record import Draw
from raster.pipeline.tiles.record import Tile

WAVE = 32
"""Packets shaded by one call of a stage."""
TRIPLE = 3 * LANES
"""Floats in the widest varying. The first register is this wide, and holds ones."""


class Packet(Struct):
    """A block of pixels that show one draw. Lanes of no weight hold harmless values."""

    draw: Draw
    material: int
    """Where its material's values start."""
    at: int
    """The block's index in a plane of the tile."""
    is_full: int
    """Whether it has every sample of the block."""
    ids: Annotated[I32, (LANES,)]
    samples: Ints
    """A bit for each sample that shows the primitive."""
    weight: Floats
    x: Floats
    y: Floats
    nearness: Floats
    """With x and y, the centroid of those samples."""


class Wave(Struct):
    """One thread's packets that run the same program."""

    tile: Tile
    count: int
    registers: F32
    """Each holds one varying, for every packet."""
    packets: Annotated[Table[Packet], (WAVE,)]
