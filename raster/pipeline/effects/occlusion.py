"""Ambient occlusion, from one depth for each pixel.

Nearness is linear across a plane, so where two opposite neighbours are on average nearer than a pixel, it lies in a
crease.
"""

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats
from raster.jit.memory import load
from raster.jit.simd import clamp, floats, maximum, minimum, select
from raster.jit.types import LANES
from raster.pipeline.effects.darkening import (
    Darkening,
    Relief,
    blank_relief,
    darken_kernel,
    padded_start,
    pixels_per_nearness,
)
from raster.pipeline.resolve.outputs import put
from raster.pipeline.tiles.record import Tile, nearest_at, touched
from raster.pipeline.tiles.step import Step
from raster.pipeline.workspace import Workspace

_PAIRS = 12
_RADIUS = 0.032
"""As a share of the picture's height."""
_STRENGTH = 1.4
_AGREEMENT = 1.6
_FLAT, _STEEPEST = 0.08, 0.6
"""Slopes: a gentler crease is not darkened, and a steeper one no further."""
_DARKEST = 0.42
"""The share of a pixel's bytes that a crease can take away."""


def occlusion_steps(color: Array, workspace: Workspace) -> Darkening:
    relief = blank_relief(color, workspace, "nearness", _RADIUS, _PAIRS)
    return Darkening(Step(_keep_nearness, relief), Step(_darken_creases, relief))


@kernel
def _keep_nearness(relief: Relief, tile: Tile) -> None:
    for y in range(tile.height):
        start, (left, right) = padded_start(relief, tile, y), touched(tile, y)
        for x in range(left, right, LANES):
            nearness, ids = nearest_at(tile, x, y)
            put(relief.nearness, start + x, select(ids >= 0, nearness, 0.0), tile.width - x)


@device
def _darkness(relief: Relief, tile: Tile, at: int, centre: Floats) -> Floats:
    nearness, fading = relief.nearness, floats(relief.tap_scales[_PAIRS - 1] * 0.4)
    to_pixels = pixels_per_nearness(tile, centre)
    total, both = floats(-_PAIRS * _FLAT), centre + centre
    for tap in range(_PAIRS):
        rise = (load(nearness, at + relief.taps[tap]) + load(nearness, at - relief.taps[tap]) - both) * to_pixels
        # What is far in front is another object, which shades nothing.
        total += maximum(minimum(rise * relief.tap_scales[tap], _STEEPEST - rise * fading), _FLAT)
    # A lone tap counts for little, or a pole would leave a ghost of itself at each tap's offset.
    total *= minimum(total * (1 / _AGREEMENT), 1.0)
    return select(centre > 0.0, clamp(total * (_STRENGTH / _PAIRS), 0.0, _DARKEST), 0.0)  # type: ignore[no-any-return]


_darken_creases = darken_kernel(_darkness)
