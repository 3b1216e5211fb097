"""Small pieces of vector code that several stages use."""

from typing import Any

from raster.jit.kernel import device
from raster.jit.lanes import Doubles, Floats, Ints, Triple, inline
from raster.jit.memory import gather_rows
from raster.jit.simd import (
    bits_of,
    clamp,
    floats,
    from_bits,
    ints,
    lane_numbers,
    normalized,
    paired,
    polynomial,
    rounded,
    select,
    sqrt,
    triple,
)
from raster.pipeline.layout import Lens

NORMAL_STEPS = (1023, 1023, 511)
"""A unit normal is packed in 11, 11 and 10 signed bits, x highest."""

# Least-squares fits to the sRGB curve, each within a fifth of a byte, so that a byte survives the round trip.
_BYTE_FROM_ROOT = (-78.94968, 214.9367, -240.9621, 369.2218, -9.436902)
_LINEAR_FROM_BYTE = (-2.59335623e-11, 3.08539753e-08, 8.76336712e-06, 1.03744554e-04, 1.14413557e-03)


@inline
def row_times(matrix: Any, row: Any, point: Triple) -> Floats:
    """One row of a matrix of four columns, times (point, 1)."""
    at = row * 4
    return point.x * matrix[at] + (point.y * matrix[at + 1] + (point.z * matrix[at + 2] + floats(matrix[at + 3])))  # type: ignore[no-any-return]


@inline
def transformed(matrix: Any, point: Triple) -> Triple:
    return Triple(*(row_times(matrix, row, point) for row in range(3)))


@inline
def rotated(matrix: Any, vector: Triple) -> Triple:
    return Triple(*(vector.x * matrix[i] + vector.y * matrix[i + 1] + vector.z * matrix[i + 2] for i in (0, 4, 8)))


@inline
def blended(shares: Triple, a: Any, b: Any, c: Any) -> Any:
    return a * shares.x + b * shares.y + c * shares.z


@inline
def vertex_at(vertices: Any, index: Ints) -> tuple[Triple, Triple]:
    """A position and a normal, which is 2³¹ long."""
    x, y, z, word = gather_rows(vertices, index)
    normal = triple(word & -(1 << 21), (word << 11) & -(1 << 21), word << 22)
    return Triple(from_bits(x), from_bits(y), from_bits(z)), normal


@inline
def block_x() -> Ints:
    return lane_numbers() & 3


@inline
def block_y() -> Ints:
    return lane_numbers() >> 2


@inline
def empty_key(nearness: Any) -> Doubles:
    return paired(bits_of(floats(nearness)), ints(-1))


@inline
def channels(words: Ints) -> tuple[Triple, Floats]:
    """RGBA words → the colour's bytes, and alpha from 0 to 1."""
    return triple(words & 255, (words >> 8) & 255, (words >> 16) & 255), floats((words >> 24) & 255) / 255.0


@inline
def decoded(color: Triple) -> Triple:
    """sRGB from 0 to 255 → linear."""
    return Triple(*(select(c > 10.31, polynomial(c, _LINEAR_FROM_BYTE), c * (1 / 255 / 12.92)) for c in color.parts))


@inline
def encoded(light: Triple) -> Ints:
    """Linear from 0 to 1 → sRGB bytes in a word."""
    red, green, blue = (
        rounded(select(c > 0.0031308, polynomial(sqrt(c), _BYTE_FROM_ROOT), c * (255 * 12.92))) for c in light.parts
    )
    return red | (green << 8) | (blue << 16)


@inline
def smooth_step(value: Floats) -> Floats:
    share = clamp(value, 0.0, 1.0)
    return share * share * (3.0 - 2.0 * share)


@device
def depth_at(lens: Lens, nearness: Floats) -> Floats:
    return 1.0 / nearness if lens.is_perspective else lens.backdrop - nearness


@device
def position_at(lens: Lens, x: Floats, y: Floats, depth: Floats) -> Triple:
    """In camera space."""
    reach = depth if lens.is_perspective else floats(1.0)
    return triple((x * lens.ray[0] + lens.ray[1]) * reach, (y * lens.ray[2] + lens.ray[3]) * reach, -depth)


@device
def toward_eye(lens: Lens, x: Floats, y: Floats) -> Triple:
    if lens.is_perspective:
        return -normalized(position_at(lens, x, y, floats(1.0)))
    return triple(0.0, 0.0, 1.0)
