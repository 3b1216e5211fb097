"""Finding the vertices that share a position."""

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import kernel
from raster.jit.types import I32, F32x2

_GRID = 2.0**30
"""Finer than float32 except near zero, where it lets the noise of sin(π) match a true zero."""


def weld(positions: Array) -> Array:
    """(n, 3) within −1 to 1 → (n,) the first vertex at each one's position."""
    first = np.empty(len(positions), np.int32)
    _weld(positions, np.zeros(1 << (len(positions) * 5 // 4).bit_length(), np.int32), first)
    return first


@kernel
def _weld(positions: F32x2, table: I32, first: I32) -> None:
    """`table` is an open-addressed hash table of vertex numbers plus one."""
    last_slot = len(table) - 1
    for vertex in range(len(positions)):
        x, y, z = (
            int(positions[vertex, 0] * _GRID),
            int(positions[vertex, 1] * _GRID),
            int(positions[vertex, 2] * _GRID),
        )
        slot = ((x * 0x2545F4914F6CDD1D + y * 0x1B03738712FAD5C9 + z * 0x61C8864680B583EB) >> 32) & last_slot
        other = table[slot] - 1
        while other >= 0 and not (
            int(positions[other, 0] * _GRID) == x
            and int(positions[other, 1] * _GRID) == y
            and int(positions[other, 2] * _GRID) == z
        ):
            slot = (slot + 1) & last_slot
            other = table[slot] - 1
        if other < 0:
            other = vertex
            table[slot] = vertex + 1
        first[vertex] = other
