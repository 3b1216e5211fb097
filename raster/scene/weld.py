"""Finding the vertices that share a position."""

import math

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.types import I32, I64, F32x2

_GRID = 2.0**30
"""Finer than float32 except near zero, where it lets the noise of sin(π) match a true zero."""


def weld(positions: Array, starts: Array | None = None) -> Array:
    """(n, 3) float32 within −1 to 1 → (n,) the first vertex at each one's position.

    `starts` has the first vertex of each group, and then n. Vertices of different groups stay apart.
    """
    starts = np.array([0, len(positions)]) if starts is None else starts
    first, most = np.empty(len(positions), np.int32), int(np.diff(starts).max())
    _weld(positions, starts, np.full(1 << (most * 5 // 4 + 4096).bit_length(), -1, np.int32), first)
    return first


@device
def _cell(positions: F32x2, vertex: int) -> tuple[int, int, int]:
    return int(positions[vertex, 0] * _GRID), int(positions[vertex, 1] * _GRID), int(positions[vertex, 2] * _GRID)


@kernel
def _weld(positions: F32x2, starts: I64, table: I32, first: I32) -> None:
    """`table` is a hash table of vertices with linear probing, in which those of earlier groups count as gaps."""
    last_slot = len(table) - 1
    for group in range(len(starts) - 1):
        start = starts[group]
        for vertex in range(start, starts[group + 1]):
            # NaN, which a vertex that no face uses may be, would fall in the cell of zero.
            if math.isnan(positions[vertex, 0] + positions[vertex, 1] + positions[vertex, 2]):
                first[vertex] = vertex
                continue
            x, y, z = _cell(positions, vertex)
            slot = ((x * 0x2545F4914F6CDD1D + y * 0x1B03738712FAD5C9 + z * 0x61C8864680B583EB) >> 32) & last_slot
            while table[slot] >= start:
                other_x, other_y, other_z = _cell(positions, table[slot])
                if other_x == x and other_y == y and other_z == z:
                    break
                slot = (slot + 1) & last_slot
            else:
                table[slot] = vertex
            first[vertex] = table[slot]
