"""Ambient occlusion, from one depth for each pixel.

Nearness is linear across a plane, so where two opposite neighbours are on average nearer than a pixel, it lies in a
crease. The neighbours are the same for every pixel and every frame: there is no noise to flicker.
"""

import functools
import math

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats
from raster.jit.memory import load, store
from raster.jit.simd import any_lane, clamp, floats, ints, maximum, minimum, mix_bytes, select, whole_number
from raster.jit.struct import Struct
from raster.jit.types import F32, I32, LANES
from raster.pipeline.resolve.outputs import put
from raster.pipeline.tiles.record import Tile, nearest_at, row_start, touched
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
_ALPHA = -1 << 24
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


class _Occlusion(Struct):
    color: I32
    nearness: F32
    """Of each pixel's first sample, in an image with a margin all round."""
    margin: int
    taps: I32
    tap_scales: F32


def occlusion_steps(color: Array, workspace: Workspace) -> tuple[Step, Step]:
    """One for the pass that draws the picture, and one for a pass of its own, since it reads other tiles' depth."""
    height, width = color.shape[:2]
    margin, taps, tap_scales = _taps(width, height)
    length = (height + 2 * margin) * (width + 2 * margin)
    nearness = workspace.array("nearness", length, np.float32)
    nearness[:length] = 0
    record = _Occlusion(
        color=color.view(np.int32).ravel(), nearness=nearness, margin=margin, taps=taps, tap_scales=tap_scales
    )
    return Step(_keep_nearness, record), Step(darken_creases, record)


@device
def _padded_start(occlusion: _Occlusion, tile: Tile, y: int) -> int:
    return (tile.y + y + occlusion.margin) * (tile.lens.width + 2 * occlusion.margin) + tile.x + occlusion.margin


@kernel
def _keep_nearness(occlusion: _Occlusion, tile: Tile) -> None:
    for y in range(tile.height):
        start, (left, right) = _padded_start(occlusion, tile, y), touched(tile, y)
        for x in range(left, right, LANES):
            nearness, ids = nearest_at(tile, x, y)
            put(occlusion.nearness, start + x, select(ids >= 0, nearness, 0.0), tile.width - x)


@device
def _darkness(occlusion: _Occlusion, tile: Tile, at: int, centre: Floats) -> Floats:
    nearness, pixel, fading = occlusion.nearness, abs(tile.lens.ray[2]), floats(occlusion.tap_scales[_PAIRS - 1] * 0.4)
    # From a difference in nearness to a height in pixels.
    to_pixels = 1.0 / (centre * pixel) if tile.lens.is_perspective else 1.0 / floats(pixel)
    total, both = floats(-_PAIRS * _FLAT), centre + centre
    for tap in range(_PAIRS):
        rise = (load(nearness, at + occlusion.taps[tap]) + load(nearness, at - occlusion.taps[tap]) - both) * to_pixels
        # What is far in front is another object, which shades nothing.
        total += maximum(minimum(rise * occlusion.tap_scales[tap], _STEEPEST - rise * fading), _FLAT)
    # A lone tap counts for little, or a pole would leave a ghost of itself at each tap's offset.
    total *= minimum(total * (1 / _AGREEMENT), 1.0)
    return select(centre > 0.0, clamp(total * (_STRENGTH / _PAIRS), 0.0, _DARKEST), 0.0)  # type: ignore[no-any-return]


@kernel
def darken_creases(occlusion: _Occlusion, tile: Tile) -> None:
    color = occlusion.color
    for y in range(tile.height):
        padded, start = _padded_start(occlusion, tile, y), row_start(tile, y)
        for x in range(0, tile.width, LANES):
            centre = load(occlusion.nearness, padded + x)
            if any_lane(centre > 0.0):
                share = whole_number(_darkness(occlusion, tile, padded + x, centre) * 128.0)
                if x + LANES <= tile.width:
                    words = load(color, start + x)
                    store(color, start + x, mix_bytes(words, words & _ALPHA, share))
                else:
                    for lane in range(tile.width - x):
                        words = ints(color[start + x + lane])
                        color[start + x + lane] = mix_bytes(words, words & _ALPHA, share)[lane]
