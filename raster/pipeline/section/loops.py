"""From segments to closed loops, across the holes and seams of real meshes. End 2s starts segment s; 2s + 1 ends it."""

from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import kernel
from raster.jit.types import F64, I64, F64x2

_WIDEST_GAPS = 0.25
"""As a share of a loop's own length. With more missing it is a sheet, such as a cup with no thickness, not a solid."""
_SEAM = 0.002
"""As a share of a segment's length: a gap that is only a loose seam."""
_ROUNDS = 24
_SLANT = np.array([0.8391, 0.5440])
"""A direction that no model lines its points up across."""
_MOST_COMPARED = 64


class Loops(NamedTuple):
    points: Array
    """(k, 2) round each loop in turn, with the solid on the left."""
    starts: Array
    """(loops + 1,)"""
    of_segment: Array
    """(n,) each segment's loop, or −1."""


def loops_of(ends: Array, bodies: Array) -> Loops:
    """(n, 2, 2) segments that have a length. Only those of one body are joined."""
    points, body = ends.reshape(-1, 2), np.repeat(bodies, 2)
    mates = np.full(len(points), -1)
    order = np.lexsort([points @ _SLANT, body])
    _join_coincident(points, body, order, mates)
    _join_nearest(points, body, order, mates)
    entries, loop = np.empty(len(ends), np.int64), np.full(len(ends), -1)
    count = _walk(mates, entries, loop)
    # Each loop goes the way that most of it does, since some faces may be reversed.
    first, last, number = points[entries], points[entries ^ 1], loop[entries >> 1]
    lengths, gaps = np.hypot(*(last - first).T), np.hypot(*(points[mates[entries ^ 1]] - last).T)
    is_solid = np.bincount(number, gaps, count) <= _WIDEST_GAPS * np.bincount(number, lengths, count)
    # Loose leaves may lie close enough to make a loop, but then hardly any two of them meet.
    is_solid &= np.bincount(number, np.where(gaps > _SEAM * lengths, 1, -1), count) <= 0
    is_backward = np.bincount(number, np.where(entries & 1, lengths, -lengths), count) > 0
    path, number = np.stack([first, last], axis=1).reshape(-1, 2), np.repeat(number, 2)
    kept = np.flatnonzero(is_solid[number] & np.column_stack([lengths > 0, gaps > 0]).ravel())
    sizes = np.bincount(number[kept], minlength=count)
    is_solid &= sizes > 0
    starts = np.append(0, np.cumsum(sizes))
    mirrored = (starts[:-1] + starts[1:] - 1)[number[kept]] - np.arange(len(kept))
    kept = np.where(is_backward[number[kept]], kept[mirrored], kept)
    return Loops(
        path[kept], np.append(0, np.cumsum(sizes[is_solid])), np.where(is_solid, is_solid.cumsum() - 1, -1)[loop]
    )


@kernel
def _join_coincident(points: F64x2, body: I64, order: I64, mates: I64) -> None:
    """First an end to a start, which keeps apart solids that touch; then any two."""
    for any_two in range(2):
        for rank in range(len(order)):
            one = order[rank]
            for later in range(rank + 1, min(rank + _MOST_COMPARED, len(order))):
                other = order[later]
                is_same = points[one, 0] == points[other, 0] and points[one, 1] == points[other, 1]
                if mates[one] >= 0 or not is_same or body[one] != body[other]:
                    break
                if mates[other] < 0 and (any_two or (one ^ other) & 1):
                    mates[one], mates[other] = other, one


def _join_nearest(points: Array, body: Array, order: Array, mates: Array) -> None:
    """Round by round, the free ends that are each other's nearest."""
    for _ in range(_ROUNDS):
        if not len(order := order[mates[order] < 0]):
            return
        nearest, places = np.empty_like(order), points[order]
        _find_nearest(places, places @ _SLANT, body[order], nearest)
        is_mutual = nearest[nearest] == np.arange(len(order))
        mates[order[is_mutual]] = order[nearest[is_mutual]]
    pairs = order[mates[order] < 0].reshape(-1, 2)
    mates[pairs] = pairs[:, ::-1]


@kernel
def _find_nearest(points: F64x2, along: F64, body: I64, nearest: I64) -> None:
    """The points are sorted by body and then `along`, so the search goes outward until none can be nearer."""
    for one in range(len(points)):
        best, nearest[one] = np.inf, one
        for way in range(-1, 2, 2):
            for other in range(one + way, one + way * _MOST_COMPARED**2, way):
                if not 0 <= other < len(points) or body[other] != body[one] or (along[other] - along[one]) ** 2 > best:
                    break
                distance = (points[other, 0] - points[one, 0]) ** 2 + (points[other, 1] - points[one, 1]) ** 2
                if distance < best:
                    best, nearest[one] = distance, other


@kernel
def _walk(mates: I64, entries: I64, loop: I64) -> int:
    """Lists the end at which each segment is entered, loop after loop, and returns the number of loops."""
    count = listed = 0
    for first in range(len(loop)):
        end = 2 * first
        if loop[first] < 0:
            while loop[end >> 1] < 0:
                loop[end >> 1], entries[listed] = count, end
                end, listed = mates[end ^ 1], listed + 1
            count += 1
    return count
