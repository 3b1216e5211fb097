"""Work on the corners of faces that several formats need."""

from collections.abc import Sequence

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import kernel
from raster.jit.types import I32, I64

_MOST_TRIES = 32
"""The tip of a cone may have a great many copies. Past this many, one more costs less than looking for a match."""


def as_indices(values: Array, count: int) -> tuple[Array, int | None]:
    """Numbers → int32, and the position of the first that is not a whole number from 0 to `count` − 1, if any is."""
    indices = values.astype(np.int32, order="C", copy=False)
    exact = np.can_cast(values.dtype, np.int32) or np.array_equal(indices, values)
    if exact and (not indices.size or indices.view(np.uint32).max() < count):
        return indices, None
    return indices, int(np.argmax((indices != values) | (indices < 0) | (indices >= count)))


def bad_index(value: float, count: int, first: int = 0, what: str = "vertex") -> str:
    """The cause for an error."""
    there = f"they are numbered {first} to {first + count - 1}" if count else "there are none"
    return f"a face names {what} {value:.15g}, but {there}"


def face_at(sides: Array, corner: int) -> int:
    """The face that holds this position in a flat list of corners."""
    return int(np.searchsorted(np.cumsum(sides), corner, side="right"))


def split_seams(corners: Array, count: int, labels: Sequence[Array]) -> tuple[Array, Array, Array]:
    """For files that give corners their own texture coordinates or normals, where a mesh wants them per vertex.

    Each of `labels` has an integer for every corner. Corners of one vertex that agree in all of them go on sharing it,
    and the others get copies, numbered from `count` up. Returns the new corners and, for each new vertex, the old one
    and a corner that uses it.
    """
    renumbered, room = corners.astype(np.int32), count + len(corners)
    originals, witness, following = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int32)
    originals[:count] = np.arange(count)
    for label in labels:
        witness[:count] = -1
        count = _split(renumbered, np.ascontiguousarray(label, np.int64), count, originals, witness, following)
    return renumbered, originals[:count].copy(), np.maximum(witness[:count], 0)


@kernel
def _split(corners: I32, labels: I64, count: int, originals: I64, witness: I64, following: I32) -> int:
    """`following` chains each vertex's copies, newest first. Returns the new count."""
    for corner in range(len(corners)):
        vertex = copy = corners[corner]
        if witness[vertex] < 0:
            witness[vertex], following[vertex] = corner, -1
            continue
        tries = 0
        while copy >= 0 and labels[witness[copy]] != labels[corner]:
            copy, tries = following[copy] if tries < _MOST_TRIES else -1, tries + 1
        if copy < 0:
            copy, count = count, count + 1
            originals[copy], witness[copy], following[copy] = originals[vertex], corner, following[vertex]
            following[vertex] = copy
        corners[corner] = copy
    return count


def strip_triangles(strips: Array) -> Array:
    """Strips, each ended by a negative number or the array's end → (t, 3) positions in `strips`, all wound alike."""
    position = np.arange(len(strips))
    ended = strips < 0
    step = position - np.maximum.accumulate(np.where(ended, position + 1, 0))
    a, b, c = strips[:-2], strips[1:-1], strips[2:]
    last = 2 + np.flatnonzero((step[2:] >= 2) & (a != b) & (b != c) & (a != c))
    odd = step[last] & 1
    return np.stack([last - 2 + odd, last - 1 - odd, last], axis=1)


def fan_triangles(fan: Array) -> Array:
    """(n,) → (n − 2, 3)"""
    return np.stack([np.repeat(fan[:1], len(fan[2:])), fan[1:-1], fan[2:]], axis=1)


def segments(corners: Array, sides: Array) -> Array:
    """Flat polylines with `sides` corners each → (s, 2)."""
    starts = np.ones(len(corners), bool)
    starts[np.cumsum(sides)[sides > 0] - 1] = False
    first = np.flatnonzero(starts)
    return np.stack([corners[first], corners[first + 1]], axis=1)
