"""Whether a mesh is closed and wound outward, so that no back face of it can be seen from outside."""

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.types import F64, I32, F32x2
from raster.pipeline.prepare.triples import inner, outer, plus, row


def is_solid(positions: Array, welded: Array) -> bool:
    count = len(positions)
    return _is_solid(positions, welded.ravel(), np.arange(count, dtype=np.int32), np.zeros(count))


@device
def _signed_hash(start: int, end: int) -> int:
    """Of a directed edge: its reverse has the negative."""
    mixed = (min(start, end) << 32 | max(start, end)) * 0x2545F4914F6CDD1D
    mixed = (mixed ^ (mixed >> 29)) * 0x61C8864680B583EB
    return (mixed ^ (mixed >> 32)) * ((start < end) - (start > end))


@device
def _part_of(parents: I32, vertex: int) -> int:
    while parents[vertex] != vertex:
        parents[vertex] = parents[parents[vertex]]
        vertex = parents[vertex]
    return vertex


@kernel
def _is_solid(positions: F32x2, corners: I32, parents: I32, volumes: F64) -> bool:
    # Closed: each edge is crossed as often one way as the other.
    balance = 0
    for first in range(0, len(corners), 3):
        a, b, c = corners[first] + 0, corners[first + 1] + 0, corners[first + 2] + 0
        balance += _signed_hash(a, b) + _signed_hash(b, c) + _signed_hash(c, a)
    if balance:
        return False
    # Outward: each connected part encloses a positive volume.
    for corner in range(len(corners)):
        one, other = _part_of(parents, corners[corner]), _part_of(parents, corners[corner - corner % 3])
        parents[max(one, other)] = min(one, other)
    for first in range(0, len(corners), 3):
        part = _part_of(parents, corners[first])
        apex = row(positions, part)
        p, q = plus(row(positions, corners[first]), apex, -1.0), plus(row(positions, corners[first + 1]), apex, -1.0)
        volumes[part] += inner(outer(p, q), plus(row(positions, corners[first + 2]), apex, -1.0))
    for volume in volumes:  # noqa: SIM110, as a kernel has no generators
        if volume < 0:
            return False
    return True
