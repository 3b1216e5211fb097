"""Small pieces of vector code that several stages use."""

from typing import Any

from raster.jit.lanes import Floats, Ints, Triple, inline
from raster.jit.memory import gather_rows
from raster.jit.simd import (
    floats,
    from_bits,
    polynomial,
    select,
    small_floats,
)

_TWO_BITS = 0x40000000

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
def matrix_times(rows: Any, vector: Triple) -> Triple:
    """For three rows of three constants."""
    return Triple(*(vector.x * a + vector.y * b + vector.z * c for a, b, c in rows))


@inline
def luminance(color: Triple) -> Floats:
    return color.x * 0.2126 + color.y * 0.7152 + color.z * 0.0722


@inline
def blended(weights: Triple, a: Any, b: Any, c: Any) -> Any:
    return a * weights.x + b * weights.y + c * weights.z


@inline
def unpacked_normal(word: Ints) -> Triple:
    """Each field goes to the top of the mantissa of a float from 2 to 4."""
    fields = (word >> 9) & 0x7FF000, (word << 2) & 0x7FF000, (word << 13) & 0x7FE000
    return Triple(*(from_bits(field | _TWO_BITS) - 3.0 for field in fields))


@inline
def unpacked_vertex(row: Any) -> tuple[Triple, Triple]:
    """A position and a normal, from the four columns of `Geometry.vertices`."""
    return Triple(*map(from_bits, row[:3])), unpacked_normal(row[3])


@inline
def vertex_at(vertices: Any, index: Ints) -> tuple[Triple, Triple]:
    return unpacked_vertex(gather_rows(vertices, index))


@inline
def channels(words: Ints) -> tuple[Triple, Floats]:
    """RGBA words → the colour's bytes, and alpha from 0 to 1."""
    red, green, blue, alpha = (small_floats(words >> shift & 255) for shift in (0, 8, 16, 24))
    return Triple(red, green, blue), alpha * (1 / 255)


@inline
def decoded(color: Triple) -> Triple:
    """sRGB from 0 to 255 → linear."""
    return Triple(*(select(c > 10.31, polynomial(c, _LINEAR_FROM_BYTE), c * (1 / 255 / 12.92)) for c in color.parts))
