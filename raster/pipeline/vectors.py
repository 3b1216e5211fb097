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
    paired,
    polynomial,
    select,
    small_floats,
    triple,
)
from raster.pipeline.layout import BLOCK_WIDTH, STRIDE, Lens

NORMAL_STEPS = (1023, 1023, 511)
"""A unit normal is packed in 11, 11 and 10 bits, x highest, each counted from the middle of its range."""
_TWO_BITS = 0x40000000
_PER_STRIDE = (1 << 32) // STRIDE + 1

_LINEAR_FROM_BYTE = (-2.59335623e-11, 3.08539753e-08, 8.76336712e-06, 1.03744554e-04, 1.14413557e-03)
"""A fit to the sRGB curve, within a sixth of a byte, so that a byte survives the round trip."""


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
def unpacked_normal(word: Ints) -> Triple:
    """Each field goes to the top of the mantissa of a float from 2 to 4."""
    fields = (word >> 9) & 0x7FF000, (word << 2) & 0x7FF000, (word << 13) & 0x7FE000
    return Triple(*(from_bits(field | _TWO_BITS) - 3.0 for field in fields))


@inline
def vertex_at(vertices: Any, index: Ints) -> tuple[Triple, Triple]:
    """A position and a normal."""
    x, y, z, word = gather_rows(vertices, index)
    return Triple(from_bits(x), from_bits(y), from_bits(z)), unpacked_normal(word)


@inline
def block_x() -> Ints:
    return lane_numbers() & 3


@inline
def block_y() -> Ints:
    return lane_numbers() >> 2


@device
def pixel_of(at: int, lane: int) -> tuple[int, int]:
    """x and y within the tile, of a lane of the block at this index."""
    row = at * _PER_STRIDE >> 32
    return at - row * STRIDE + (lane & BLOCK_WIDTH - 1), row + lane // BLOCK_WIDTH


@inline
def empty_key(nearness: Any) -> Doubles:
    return paired(bits_of(floats(nearness)), ints(-1))


@inline
def channels(words: Ints) -> tuple[Triple, Floats]:
    """RGBA words → the colour's bytes, and alpha from 0 to 1."""
    red, green, blue, alpha = (small_floats(words >> shift & 255) for shift in (0, 8, 16, 24))
    return Triple(red, green, blue), alpha * (1 / 255)


@inline
def decoded(color: Triple) -> Triple:
    """sRGB from 0 to 255 → linear."""
    return Triple(*(select(c > 10.31, polynomial(c, _LINEAR_FROM_BYTE), c * (1 / 255 / 12.92)) for c in color.parts))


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
    """With a z of 1."""
    return triple(x * lens.view_ray[0] + lens.view_ray[1], y * lens.view_ray[2] + lens.view_ray[3], 1.0)
