"""Ambient occlusion, from the depth at pixels' centres.

Nearness is linear across a plane, so where two opposite neighbours are on average nearer than a pixel, it lies in a
crease. The neighbours are the same for every pixel and every frame: there is no noise to flicker.
"""

import functools
import math

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import kernel
from raster.jit.memory import load, store
from raster.jit.simd import any_lane, clamp, floats, maximum, minimum, select
from raster.jit.types import LANES
from raster.pipeline.canvas import Canvas
from raster.pipeline.layout import PLANE, STRIDE, Job, Tile
from raster.pipeline.lens import View

_PAIRS = 12
_RADIUS = 0.032
"""As a share of the picture's height."""
_STRENGTH = 2.3
_FLAT, _STEEPEST = 0.08, 0.6
"""Slopes: a gentler crease is not darkened, and a steeper one no further."""
_DARKEST = 0.3
_GOLDEN_TURN = math.pi * (math.sqrt(5) - 1) / 2


@functools.lru_cache(8)
def _taps(width: int, height: int) -> tuple[int, Array, Array]:
    """A spiral: the margin that it needs, each tap's offset in the padded image, and one over its pair's width."""
    margin = math.ceil(max(_RADIUS * height, 3)) + LANES
    numbers = np.arange(_PAIRS)
    spiral = np.round(
        (1.2 + (margin - LANES - 1.2) * ((numbers + 0.5) / _PAIRS) ** 1.3) * np.exp(1j * _GOLDEN_TURN * numbers)
    )
    offsets = spiral.imag * (width + 2 * margin) + spiral.real
    return margin, offsets.astype(np.int32), (0.5 / abs(spiral)).astype(np.float32)


def set_occlusion(canvas: Canvas, view: View) -> None:
    job, (width, height) = canvas.job, view.size
    job.margin, job.taps, job.tap_scales = margin, _, _ = _taps(width, height)
    shape = height + 2 * margin, width + 2 * margin
    job.nearness = canvas.memory.reserve("nearness", math.prod(shape))
    job.nearness[: math.prod(shape)] = 0


@kernel
def darken_creases(job: Job, tile: Tile) -> None:
    nearness, light, pixel = job.nearness, tile.light, abs(job.lens.ray[2])
    fading = floats(job.tap_scales[_PAIRS - 1] * 0.4)
    for y in range(tile.height):
        start = (tile.y + y + job.margin) * (job.lens.width + 2 * job.margin) + tile.x + job.margin
        for x in range(tile.lefts[y >> 1], tile.rights[y >> 1], LANES):
            centre = load(nearness, start + x)
            if not any_lane(centre > 0.0):
                continue
            # From a difference in nearness to a height in pixels.
            to_pixels = 1.0 / (centre * pixel) if job.lens.is_perspective else 1.0 / floats(pixel)
            total, both = floats(-_PAIRS * _FLAT), centre + centre
            for tap in range(_PAIRS):
                rise = (
                    load(nearness, start + x + job.taps[tap]) + load(nearness, start + x - job.taps[tap]) - both
                ) * to_pixels
                # What is far in front is another object, which shades nothing.
                total += maximum(minimum(rise * job.tap_scales[tap], _STEEPEST - rise * fading), _FLAT)
            factor = select(centre > 0.0, clamp(1.0 - total * (_STRENGTH / _PAIRS), _DARKEST, 1.0), 1.0)
            for at in range(y * STRIDE + x, y * STRIDE + x + 3 * PLANE, PLANE):
                store(light, at, load(light, at) * factor)
