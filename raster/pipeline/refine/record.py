"""A probe, as kernels read it: the light that arrives from one direction, anywhere in the scene."""

from typing import Annotated

from raster.jit.struct import Struct, Table
from raster.jit.types import F32, I32
from raster.pipeline.effects.shadows import Shadow

MOST_LAYERS = 16


class Layers(Struct):
    """A layered depth image (Shade and others, 1998): every surface along a bundle of parallel rays, nearest first."""

    side: int
    counts: I32
    depths: F32
    """`MOST_LAYERS` for each ray."""
    colors: F32
    """Four numbers for each of those: the light that the surface sends back along the ray."""


class Probe(Struct):
    shadow: Shadow
    """Tells whether the environment is seen in that direction."""
    layers: Layers
    """Tells what is seen instead."""
    to_layers: Annotated[F32, (12,)]
    """From camera space to its x, y and depth."""
    texel: float
    """Of the layers, in camera space."""
    radiance: Annotated[F32, (3,)]
    weight: float
    """The solid angle that it stands for, in a pass."""


class Probes(Struct):
    table: Table[Probe]
