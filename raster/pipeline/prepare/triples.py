"""Arithmetic on eight 3-vectors at once, for the kernels that prepare meshes."""

from typing import Any

from raster.jit.lanes import Floats, Ints, Triple, inline
from raster.jit.memory import gather_rows
from raster.jit.simd import bits_of, cross, from_bits, maximum, normalized, select

_ROUNDING = 4e-7
"""Of a float32 cross product, as a share of the product of its factors' sizes."""


@inline
def gather_vectors(array: Any, rows: Ints, width: Any) -> Triple:
    """From rows of three numbers or four. One more is read past a row of three."""
    return Triple(*gather_rows(array, rows, width)[:3])


@inline
def largest_part(vector: Triple) -> Floats:
    return maximum(*map(abs, vector.parts))


@inline
def unit(vector: Triple) -> Triple:
    """Scaled by a power of two first, so that its square neither overflows nor underflows. Zero stays zero."""
    return normalized(vector * from_bits(0x7F000000 - (bits_of(largest_part(vector)) & 0x7F800000)))


@inline
def area_normal(a: Triple, b: Triple, c: Triple) -> Triple:
    """Twice the triangle's area long, and zero if that is only rounding."""
    normal = cross(b - a, c - a)
    has_area = largest_part(normal) > largest_part(b - a) * largest_part(c - a) * _ROUNDING
    return Triple(*(select(has_area, part, 0.0) for part in normal.parts))
