"""Darkening the finished picture by the depths round each pixel.

The neighbours are the same for every pixel and every frame: there is no noise to flicker.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import Kernel, device, kernel
from raster.jit.lanes import Floats
from raster.jit.memory import load, store
from raster.jit.simd import any_lane, floats, ints, mix_bytes, whole_number
from raster.jit.struct import Struct
from raster.jit.types import F32, I32, LANES
from raster.pipeline.tiles.record import Tile, row_start
from raster.pipeline.tiles.step import Step
from raster.pipeline.workspace import Workspace

_ALPHA = -1 << 24
_GOLDEN_TURN = math.pi * (math.sqrt(5) - 1) / 2


class Darkening(NamedTuple):
    keep: Step
    """For the pass that draws the picture."""
    darken: Step
    """For a pass of its own, since it reads other tiles' depth."""


class Relief(Struct):
    color: I32
    nearness: F32
    """Of each pixel's first sample, in an image with a margin all round. Only where it is positive is darkened."""
    margin: int
    taps: I32
    """Each stands for a pair of opposite neighbours."""
    tap_scales: F32


@functools.lru_cache(8)
def _taps(width: int, radius: int, pairs: int) -> tuple[Array, Array]:
    """A spiral: each tap's offset in an image of this width, and one over its pair's width."""
    numbers = np.arange(pairs)
    spiral = np.round((1.2 + (radius - 1.2) * ((numbers + 0.5) / pairs) ** 1.3) * np.exp(1j * _GOLDEN_TURN * numbers))
    return (spiral.imag * width + spiral.real).astype(np.int32), (0.5 / abs(spiral)).astype(np.float32)


def blank_relief(color: Array, workspace: Workspace, name: str, radius: float, pairs: int) -> Relief:
    """`radius` is a share of the picture's height."""
    height, width = color.shape[:2]
    margin = math.ceil(max(radius * height, 3)) + LANES
    taps, tap_scales = _taps(width + 2 * margin, margin - LANES, pairs)
    length = (height + 2 * margin) * (width + 2 * margin)
    nearness = workspace.array(name, length, np.float32)
    nearness[:length] = 0
    words = color.view(np.int32).ravel()
    return Relief(color=words, nearness=nearness, margin=margin, taps=taps, tap_scales=tap_scales)


@device
def padded_start(relief: Relief, tile: Tile, y: int) -> int:
    return (tile.y + y + relief.margin) * (tile.lens.width + 2 * relief.margin) + tile.x + relief.margin


@device
def pixels_per_nearness(tile: Tile, nearness: Floats) -> Floats:
    """From a difference in nearness to a height in pixels."""
    pixel = abs(tile.lens.ray[2])
    return 1.0 / (nearness * pixel) if tile.lens.is_perspective else 1.0 / floats(pixel)


def darken_kernel(darkness: Callable[[Relief, Tile, int, Floats], Floats]) -> Kernel[..., None]:
    """`darkness` gives the share of their bytes that eight pixels lose, from their index and their nearness."""

    @kernel
    def darken(relief: Relief, tile: Tile) -> None:
        color = relief.color
        for y in range(tile.height):
            padded, start = padded_start(relief, tile, y), row_start(tile, y)
            for x in range(0, tile.width, LANES):
                centre = load(relief.nearness, padded + x)
                if any_lane(centre > 0.0):
                    share = whole_number(darkness(relief, tile, padded + x, centre) * 128.0)
                    if x + LANES <= tile.width:
                        words = load(color, start + x)
                        store(color, start + x, mix_bytes(words, words & _ALPHA, share))
                    else:
                        for lane in range(tile.width - x):
                            words = ints(color[start + x + lane])
                            color[start + x + lane] = mix_bytes(words, words & _ALPHA, share)[lane]

    return darken
