"""The scrolling tree of nodes: which rows are listed, and which are in sight. Nothing walks all the rows."""

import numpy as np

from raster.arrays import Array
from raster.scene.flat import Tree

_OPENING_LINES = 40
"""A tree opens to as many levels as fit in this many lines."""


class Outline:
    def __init__(self, tree: Tree, capacity: int = _OPENING_LINES) -> None:
        self.tree = tree
        self.capacity = capacity
        """How many lines there is room for."""
        counts = np.cumsum([len(rows) for rows in tree.levels])
        deepest = max(1, int(np.searchsorted(counts, _OPENING_LINES, side="right")) - 1)
        self.folded = tree.depth >= deepest
        self._first = 0.0
        self._list()

    @property
    def first(self) -> int:
        """How many lines are scrolled out of sight."""
        return round(min(self._first, self._last_first))

    @property
    def _last_first(self) -> int:
        return max(0, len(self.listed) - self.capacity)

    def lines(self, deepest: int) -> list[tuple[int, int]]:
        """The rows in sight, and their indents. Deep in a tree, they slide left so that their names still show."""
        rows = self.listed[self.first : self.first + self.capacity]
        depths = self.tree.depth[rows]
        depths = np.clip(depths - min(depths.min(), max(0, depths.max() - deepest)), 0, deepest)
        return list(zip(rows.tolist(), depths.tolist(), strict=True))

    def scroll(self, lines: float) -> None:
        self._scroll_to(min(self._first, self._last_first) + lines)

    def scroll_to_share(self, share: float) -> None:
        self._scroll_to(share * self._last_first)

    def toggle_fold(self, row: int) -> None:
        self.folded[row] ^= True
        self._list()

    def fold(self, folded: Array) -> None:
        self.folded[:] = folded
        self._list()

    def reveal(self, row: int) -> None:
        """Unfolds and scrolls until a row is in sight."""
        above, unfolded = self.tree.parent[row], False
        while above >= 0:
            unfolded |= self.folded[above]
            self.folded[above], above = False, self.tree.parent[above]
        if unfolded:
            self._list()
        index = int(np.searchsorted(self.listed, row))
        if not self.first <= index < self.first + self.capacity:
            self._scroll_to(index - self.capacity // 2)

    def _scroll_to(self, first: float) -> None:
        self._first = min(max(first, 0), self._last_first)

    def _list(self) -> None:
        # A row is listed unless it lies within the run of rows below some folded row before it.
        rows = np.arange(len(self.folded))
        covered_until = np.maximum.accumulate(np.where(self.folded, rows + self.tree.size, 0))
        self.listed = np.concatenate([[0], rows[1:][covered_until[:-1] <= rows[1:]]])
