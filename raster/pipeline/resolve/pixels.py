"""From light to the picture's bytes, in sRGB and over the background.

The lanes round light to half precision, and scalar code, which would otherwise be idle, looks up its bytes.
"""

from typing import Any

import numpy as np

from raster.jit.kernel import kernel
from raster.jit.lanes import HalfTriple, Triple, converted, inline
from raster.jit.memory import load, load_triple, prefetch, unsigned_lanes
from raster.jit.simd import any_lane, clamp, each, minimum, select, whole_number
from raster.jit.struct import Struct
from raster.jit.texels import half_words
from raster.jit.types import F32, I32, LANES, U8
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import stage
from raster.pipeline.tiles.light import take_light
from raster.pipeline.tiles.record import (
    ALPHA,
    BLOCK_HEIGHT,
    BLOCK_WIDTH,
    PLANE,
    STRIDE,
    Tile,
    pixel_of,
    row_start,
    touched,
)
from raster.srgb import from_linear

_WORD_OF_ONE, _WORD_OF_INFINITY = 0x3C00, 0x7C00
_LIGHTS = np.arange(_WORD_OF_ONE, dtype=np.uint16).view(np.float16).astype(np.float32)
BYTE_OF_STEP = np.zeros(1 << 16, np.uint8)
"""For the bits of any float16. Its steps are a twentieth of a byte or less."""
BYTE_OF_STEP[:_WORD_OF_ONE] = np.rint(255 * from_linear(_LIGHTS))
BYTE_OF_STEP[_WORD_OF_ONE : _WORD_OF_INFINITY + 1] = 255


class Pixels(Struct):
    color: I32
    backgrounds: F32
    """Per row: linear red, green, blue and alpha."""
    byte_of_step: U8


@inline
def _words(pixels: Pixels, light: Triple, alpha: Any) -> Any:
    """Eight RGBA words, from light and the bytes of alpha."""
    table: Any = pixels.byte_of_step
    alphas = [0xFF] * LANES if alpha is None else unsigned_lanes(alpha)
    return tuple(
        table.unsigned(red) | table.unsigned(green) << 8 | table.unsigned(blue) << 16 | own_alpha << 24
        for red, green, blue, own_alpha in zip(
            *(unsigned_lanes(half_words(part)) for part in light.parts), alphas, strict=True
        )
    )


@inline
def _write_block(image: Any, at: Any, row_length: Any, words: Any) -> None:
    for lane, word in enumerate(words):
        image.write(at + lane // BLOCK_WIDTH * row_length + lane % BLOCK_WIDTH, converted(word, image.element).value)


@inline
def _over(pixels: Pixels, lit: Triple, alpha: Any, background: Triple) -> Any:
    return _words(pixels, each(lambda part: minimum(part, alpha), lit) + background * (1.0 - alpha), None)


@kernel
def resolve(pixels: Pixels, tile: Tile) -> None:
    """The last step, for the light that has been accumulated in the tile."""
    image, light, width, is_opaque = pixels.color, tile.light, tile.width, pixels.backgrounds[3] > 0
    for y in range(tile.height):
        start, (left, right) = row_start(tile, y), touched(tile, y)
        background = load_triple(pixels.backgrounds, 4 * (tile.y + y))
        for x in range(left, right, LANES):
            prefetch(image, start + x + 2 * tile.lens.width)
            alpha = load(light, y * STRIDE + x + ALPHA * PLANE)
            if not any_lane(alpha > 0.0):
                continue
            lit = take_light(light, y * STRIDE + x)
            if is_opaque:
                words = _over(pixels, lit, alpha, background)
            else:
                straight = clamp(lit * select(alpha > 0.5 / 255, 1.0 / alpha, 0.0), 0.0, 1.0)
                words = _words(pixels, straight, whole_number(clamp(alpha, 0.0, 1.0) * 255.0))
            if x + LANES <= width:
                _write_block(image, start + x, BLOCK_WIDTH, words)
            else:
                for lane in range(width - x):
                    image[start + x + lane] = words[lane]
    # The row under an odd height holds light too.
    for x in range(0, tile.rights[tile.height >> 1] * (tile.height & 1), LANES):
        take_light(light, tile.height * STRIDE + x)


@stage(branches=True)
def write_pixels(pixels: Pixels, tile: Tile, packet: Packet, color: HalfTriple) -> None:
    """Ends a program where each pixel shows one surface and nothing else, so that no light need be accumulated."""
    image, words, (left, top) = pixels.color, _words(pixels, color, None), pixel_of(packet.at, 0)
    # The picture's memory is slow to reach, so the rows below are sent for now.
    prefetch(image, row_start(tile, top + BLOCK_HEIGHT + (left >> 2 & 1)) + left)
    if packet.is_full and left + BLOCK_WIDTH <= tile.width and top + BLOCK_HEIGHT <= tile.height:
        _write_block(image, row_start(tile, top) + left, tile.lens.width, words)
    else:
        for lane in range(LANES):
            x, y = left + lane % BLOCK_WIDTH, top + lane // BLOCK_WIDTH
            if packet.samples[lane] and x < tile.width and y < tile.height:
                image[row_start(tile, y) + x] = words[lane]
