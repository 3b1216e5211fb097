"""A splat's colour from the side that it is seen from: real spherical harmonics, with the trainers' signs."""

import math
from typing import Any

from raster.jit.kernel import device
from raster.jit.lanes import Floats, Triple, inline
from raster.jit.memory import load, load_triple
from raster.jit.simd import clamp, from_bits, normalized
from raster.jit.types import LANES
from raster.pipeline.primitives.splats.record import DEGREE_STARTS, SHAPE, TINT, Placed

_FIRST, _SECOND, _THIRD = DEGREE_STARTS[:3]
_BRIGHTEST = 100.0


@inline
def triple_at(shapes: Any, at: Any) -> Triple:
    return Triple(*(load(shapes, at + axis * LANES) for axis in range(3)))


def _added(color: Triple, words: Any, at: Any, *terms: tuple[float, Floats]) -> Triple:
    """Each term is a polynomial, after π times the square of the factor that normalizes it, with its sign."""
    parts = list(color.parts)
    for term, (square, polynomial) in enumerate(terms):
        basis = polynomial * math.copysign(math.sqrt(abs(square) / math.pi), square)
        for channel in range(3):
            word, is_low = divmod(3 * term + channel, 2)
            # The upper coefficient keeps the lower as its last digits, which saves masking it.
            parts[channel] += from_bits(load(words, at + word * LANES) << 16 * is_low) * basis
    return Triple(*parts)


@inline
def _first_degree(color: Triple, words: Any, at: Any, direction: Triple) -> Triple:
    x, y, z = direction.parts
    return _added(color, words, at, (-3 / 4, y), (3 / 4, z), (-3 / 4, x))


@inline
def _second_degree(color: Triple, words: Any, at: Any, direction: Triple) -> Triple:
    x, y, z = direction.parts
    terms = (15 / 4, x * y), (-15 / 4, y * z), (45 / 16, z * z - 1 / 3), (-15 / 4, x * z), (15 / 16, x * x - y * y)
    return _added(color, words, at, *terms)


@inline
def _third_degree(color: Triple, words: Any, at: Any, direction: Triple) -> Triple:
    x, y, z = direction.parts
    xx, yy, zz = x * x, y * y, z * z
    return _added(
        color,
        words,
        at,
        (-35 / 32, y * (3.0 * xx - yy)),
        (105 / 4, x * y * z),
        (-525 / 32, y * (zz - 0.2)),
        (175 / 16, z * (zz - 0.6)),
        (-525 / 32, x * (zz - 0.2)),
        (105 / 16, z * (xx - yy)),
        (-35 / 32, x * (xx - 3.0 * yy)),
    )


@device
def seen_color(placed: Placed, group: int, centre: Triple) -> Triple:
    """Of eight splats, in sRGB."""
    cloud, color = placed.cloud, triple_at(placed.cloud.shapes, group * SHAPE + TINT)
    if cloud.words:
        direction = normalized(centre * placed.eye[3] - load_triple(placed.eye))
        at = group * cloud.words
        color = _first_degree(color, cloud.harmonics, at + _FIRST, direction)
        if cloud.words > _SECOND:
            color = _second_degree(color, cloud.harmonics, at + _SECOND, direction)
        if cloud.words > _THIRD:
            color = _third_degree(color, cloud.harmonics, at + _THIRD, direction)
    return clamp(color, 0.0, _BRIGHTEST)
