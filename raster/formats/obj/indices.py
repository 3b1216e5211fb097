"""The indices of an OBJ file's faces, lines and points."""

import numpy as np

from raster.arrays import Array
from raster.formats.common.corners import as_indices, bad_index, face_at
from raster.formats.common.table import Table


class Indices:
    """`rows` has the rows of the table that "v", "vt" and "vn" start."""

    def __init__(self, table: Table, rows: dict[str, Array]) -> None:
        self.table, self.rows = table, rows
        self.named: list[Array] = []
        """The vertices that have been named so far."""

    def read(self, rows: Array) -> tuple[Array, Array, Array | None, Array | None]:
        """The number of corners in each row, and each corner's vertex, texture coordinate and normal (−1 for none)."""
        table, sides = self.table, self.table.counts[rows]
        if (wrong := table.wordy[rows].view(bool) | (sides == 0)).any():
            raise table.fault(rows[wrong.argmax()], "a face is a list of indices")
        places = table.places(rows)
        values, slots = table.values[places], table.slots[places]
        extras: list[Array | None] = [None, None]
        if slots.any():
            firsts = np.cumsum(sides) - sides
            if slots[firsts].any():
                raise table.fault(rows[np.argmax(slots[firsts] > 0)], "each corner starts with a vertex")
            sides = np.add.reduceat(slots == 0, firsts, dtype=np.int32)
            values, *extras = _by_slot(values, slots)
        corners, wrong_corner = as_indices(self._from_zero(values, rows, sides, "v"), len(self.rows["v"]))
        if wrong_corner is not None:
            cause = bad_index(values[wrong_corner], len(self.rows["v"]), first=1)
            raise table.error(rows[face_at(sides, wrong_corner)], cause)
        self.named.append(corners)
        uv, normals = (
            self._optional(extra, rows, sides, word) for extra, word in zip(extras, ("vt", "vn"), strict=True)
        )
        return sides, corners, uv, normals

    def _from_zero(self, values: Array, rows: Array, sides: Array, word: str) -> Array:
        """A negative index counts back from the line that it is on."""
        if values.min(initial=0) >= 0:
            return values - 1
        return values + np.where(values < 0, np.repeat(np.searchsorted(self.rows[word], rows), sides), -1)

    def _optional(self, values: Array | None, rows: Array, sides: Array, word: str) -> Array | None:
        count = len(self.rows[word])
        if values is None or not count:
            return None
        indices = self._from_zero(values, rows, sides, word).astype(np.int32)
        if (lost := (indices.view(np.uint32) >= count) & (values != 0)).any():
            line = self.table.line_number(rows[face_at(sides, int(lost.argmax()))])
            self.table.source.warn(f"{lost.sum():,} corners name a '{word}' that is not there, and go without", line)
            indices[lost] = -1
        return indices


def _by_slot(values: Array, slots: Array) -> tuple[Array, Array | None, Array | None]:
    """The v, vt and vn of corners written v/vt/vn. Zero stands for one that is left out, and None for all."""
    width = int(np.argmax(np.append(slots[1:4], 0) == 0)) + 1
    if len(slots) % width == 0 and np.array_equal(slots[width:], slots[:-width]):
        columns = {int(slot): values[column::width] for column, slot in enumerate(slots[:width])}
        return columns[0], columns.get(1), columns.get(2)
    corner = np.cumsum(slots == 0) - 1
    mixed = np.zeros((4, corner[-1] + 1))
    mixed[slots, corner] = values
    return mixed[0], mixed[1], mixed[2]
