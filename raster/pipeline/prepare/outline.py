"""Which faces a pack's primitives are, and which of their sides only split a polygon, and are not edges to the eye."""

from dataclasses import dataclass

import numpy as np

from raster.arrays import Array
from raster.caching import cached


@dataclass(frozen=True, eq=False)
class Outline:
    faces: Array
    """The pack's."""
    face_starts: Array
    polygons: Array | None
    own_order: Array
    """Each primitive's face, counted within its mesh."""

    @property
    def order(self) -> Array:
        """Counted within the pack."""
        starts = self.face_starts
        return self.own_order if len(starts) == 2 else self.own_order + np.repeat(starts[:-1], np.diff(starts))

    @cached
    def diagonals(self) -> Array:
        """As in `Geometry`: the sides that a triangle shares with another of the same polygon."""
        if self.polygons is None:
            return np.zeros(len(self.faces), np.int32)
        start, end = self.faces[:, [1, 2, 0]].ravel(), self.faces[:, [2, 0, 1]].ravel()
        sides = np.array([np.minimum(start, end), np.maximum(start, end), np.repeat(self.polygons, 3)])
        order = np.lexsort(sides)
        twins = np.flatnonzero(~np.diff(sides[:, order]).any(axis=0))
        is_diagonal = np.zeros(len(start), np.int32)
        is_diagonal[order[twins]] = is_diagonal[order[twins + 1]] = 1
        bits: Array = (is_diagonal.reshape(-1, 3) @ np.array([1, 2, 4], np.int32))[self.order]
        return bits
