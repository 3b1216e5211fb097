"""Many records at once, for files with thousands of objects: what `Record` gives for one, as arrays."""

from collections.abc import Mapping, Sequence

import numpy as np

from raster.arrays import Array, ranges
from raster.caching import cached
from raster.formats.common.lots import Joined
from raster.formats.fbx.document import Object, Triple
from raster.formats.fbx.index import END_RECORD, END_VALUE, FIRST_VALUE, NAME, NUMBER, PARENT, STRING, TEXT_ARRAY
from raster.formats.fbx.records import Record, Tree, key_of, name_key


class Records:
    """None is under another. Row −1 is one that is missing."""

    def __init__(self, tree: Tree, rows: Array) -> None:
        self.tree, self.rows, self.are_there = tree, rows, rows >= 0
        table = tree.records.take(rows, axis=0) * self.are_there[:, None]
        self.first, self.end, self._end_rows = table[:, FIRST_VALUE], table[:, END_VALUE], table[:, END_RECORD]

    @classmethod
    def of(cls, tree: Tree, objects: Sequence[Object]) -> "Records":
        return cls(tree, np.array([each.record.row for each in objects], int))

    def take(self, places: Array) -> "Records":
        return Records(self.tree, self.rows[places])

    @cached
    def children(self) -> tuple[Array, Array]:
        """For each, in the file's order: its parent's place among these, and its row."""
        counts = np.maximum(self._end_rows - self.rows - 1, 0)
        places, rows = np.repeat(np.arange(len(counts)), counts), ranges(self.rows + 1, counts)
        is_child = self.tree.records[rows, PARENT] == self.rows[places]
        return places[is_child], rows[is_child]

    def _named(self, name: str) -> tuple[Array, Array]:
        places, rows = self.children
        is_named = self.tree.records[rows, NAME] == name_key(name)
        return places[is_named], rows[is_named]

    def __getitem__(self, name: str) -> "Records":
        """The first child of this name of each."""
        (places, rows), firsts = self._named(name), np.full(len(self.rows), len(self.tree.records))
        np.minimum.at(firsts, places, rows)
        return Records(self.tree, np.where(firsts < len(self.tree.records), firsts, -1))

    def counts(self, name: str) -> Array:
        """How many children of this name each has."""
        return np.bincount(self._named(name)[0], minlength=len(self.rows))

    def _of_first(self, column: Array, is_wanted: Array, otherwise: int) -> Array:
        return np.where((self.first < self.end) & is_wanted, column.take(self.first, mode="clip"), otherwise)

    @property
    def _kinds(self) -> Array:
        return self.tree.kinds.take(self.first, mode="clip")

    def texts(self) -> list[str]:
        keys = self._of_first(self.tree.keys, self._kinds == STRING, 0).tolist()
        rows = dict(zip(keys, self.rows.tolist(), strict=True))
        texts = {key: Record(self.tree, row).text() for key, row in rows.items()}
        return list(map(texts.__getitem__, keys))

    @cached
    def sizes(self) -> Array:
        """Of each one's array: 0 where it has no values, and −1 where they are not packed."""
        sizes: Array = self._of_first(self.tree.sizes, self._kinds >= TEXT_ARRAY, -1) * (self.first < self.end)
        return sizes

    def arrays(self, width: int = 0) -> Joined:
        """In rows of `width`, or flat. Raises ValueError unless all are packed and whole."""
        if self.sizes.min() < 0 or (self.sizes % (width or 1)).any():
            raise ValueError("some array is not packed, or does not divide into rows")
        numbers = self.tree.arrays(self.first[self.sizes > 0])
        if len(numbers) != self.sizes.sum():
            raise ValueError("some array is short")
        return Joined(numbers.reshape(-1, width), self.sizes // width) if width else Joined(numbers, self.sizes)


def triples(objects: Sequence[Object], defaults: Mapping[str, Triple]) -> dict[str, Array]:
    """By name, (n, 3): `Properties.triple` for each of these objects, which are of one kind."""
    if not objects:
        return {name: np.zeros((0, 3)) for name in defaults}
    tree, template = objects[0].record.tree, objects[0].document.template(objects[0])
    records = Records.of(tree, objects)
    new, old = records["Properties70"], records["Properties60"]
    places, rows = Records(tree, np.where(new.are_there, new.rows, old.rows)).children
    names, ends = tree.records[rows, FIRST_VALUE], tree.records[rows, END_VALUE]
    firsts, wanted = names + 3 + new.are_there[places], np.array(list(map(key_of, defaults)))
    stated, columns = np.nonzero((firsts < ends)[:, None] & (tree.keys.take(names, mode="clip")[:, None] == wanted))
    firsts, ends = firsts[stated], ends[stated]
    values = tree.numbers[firsts[:, None] + (firsts + 3 <= ends)[:, None] * np.arange(3)]
    is_sound = (tree.kinds[firsts] == NUMBER) & np.isfinite(values.sum(axis=1))
    usual = [template.triple(*default) if template else default[1] for default in defaults.items()]
    table = np.tile(np.array(usual, float)[:, None], (1, len(objects), 1))
    table[columns, places[stated]] = np.where(is_sound[:, None], values, np.array([*defaults.values()])[columns])
    return dict(zip(defaults, table, strict=True))
