"""Small polygon meshes of one form, worked on as one and then cut apart, since each costs as much as 1,000 faces.

Whatever is unusual or at fault raises ValueError, and is left to be read alone by code that can say where it is.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.formats.common.attributes import Attribute, Piece, Rate, pieces
from raster.formats.common.parts import Faces, Runs, Vertices, runs_of

MOST_CORNERS = 12_000
"""Of a mesh that counts as small."""
FEWEST = 6
"""Meshes that are worth joining."""
_LOT_CORNERS = 60_000
"""Few enough to stay in cache."""


class Joined(NamedTuple):
    """An array for each mesh, end to end."""

    rows: Array
    counts: Array

    @classmethod
    def of(cls, arrays: Sequence[Array]) -> "Joined":
        return cls(np.concatenate(arrays), np.array(list(map(len, arrays))))

    def into(self, other: "Joined") -> Array:
        """From indices into each mesh's own rows of `other` to indices into them all."""
        indices, starts = self.rows.astype(np.int32, copy=False), np.cumsum(self.counts) - self.counts
        is_whole = indices is self.rows or np.array_equal(indices, self.rows)
        if (
            not (is_whole and self.counts.all())
            or (np.maximum.reduceat(indices.view("u4"), starts) >= other.counts).any()
        ):
            raise ValueError("some index is out of range")
        moved: Array = indices + np.repeat((np.cumsum(other.counts) - other.counts).astype(np.int32), self.counts)
        return moved


def lots_of(forms: Iterable[Hashable], corner_counts: Array) -> Iterator[Array]:
    """The places of meshes that can be joined."""
    alike: dict[Hashable, list[int]] = {}
    for place, form in enumerate(forms):
        alike.setdefault(form, []).append(place)
    for places in (np.array(places) for places in alike.values() if len(places) >= FEWEST):
        yield from np.split(places, 1 + np.flatnonzero(np.diff(np.cumsum(corner_counts[places]) // _LOT_CORNERS)))


def as_one(
    positions: Joined, corners: Joined, sides: Joined, given: Mapping[str, tuple[Rate, Joined, Joined | None]]
) -> Piece:
    """`given` has each attribute's rate, its values and its indices. The faces stay in their order."""
    if not sides.counts.all() or sides.rows.min() < 3:
        raise ValueError("some faces are not polygons")
    if (np.cumsum(sides.rows)[np.cumsum(sides.counts) - 1] != np.cumsum(corners.counts)).any():
        raise ValueError("some faces do not add up to their corners")
    needed, attributes = {"vertex": positions.counts, "corner": corners.counts, "face": sides.counts}, {}
    for role, (rate, values, indices) in given.items():
        if rate not in needed or ((indices or values).counts != needed[rate]).any():
            raise ValueError("some attribute has too many or too few values")
        attributes[role] = Attribute(values.rows, rate, indices.into(values) if indices else None)
    faces = Faces(corners.into(positions), sides.rows)
    return next(pieces(positions.rows, faces, attributes, np.zeros(1, int)))


def cut(
    vertices: Vertices, faces: Faces, face_counts: Array, keys: Array, crease_angle: float = 40.0
) -> tuple[Runs, list[list[int]]]:
    """A run for each key that a mesh's faces have, and for each run its mesh's place and that key."""
    owners = np.repeat(np.arange(len(face_counts)) << 32, face_counts) + (keys.astype(np.int64) + (1 << 31))
    runs = runs_of(vertices, faces, owners, crease_angle)
    if runs.whole.left_out:
        raise ValueError("some coordinates are not finite")
    return runs, np.column_stack([runs.owners >> 32, (runs.owners & 0xFFFFFFFF) - (1 << 31)]).tolist()
