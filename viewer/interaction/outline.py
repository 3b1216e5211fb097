"""The scrolling tree of nodes: which rows are listed, and what lies under the cursor. Nothing walks all the rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from raster.options import Size
from raster.scene.flat import Tree
from viewer.interaction.events import Point

LINE = 24
"""The height of a line, in pixels."""
TOP = 44
"""The height of the heading."""
INDENT = 14
MARGIN = 8
FOLD_WIDTH = 18
SWITCH_WIDTH = 38
SCROLLBAR_WIDTH = 12

_WIDEST = 300
_SHORTEST_THUMB = 28
_OPENING_LINES = 40
"""A tree opens to as many levels as fit in this many lines."""

Part = Literal["fold", "name", "switch"]


@dataclass(frozen=True)
class Line:
    row: int
    top: int
    left: int
    """Where its fold mark begins."""


class Outline:
    def __init__(self, tree: Tree, window: Size) -> None:
        self.tree = tree
        self.window = window
        counts = np.cumsum([len(rows) for rows in tree.levels])
        deepest = max(1, int(np.searchsorted(counts, _OPENING_LINES, side="right")) - 1)
        self.folded = tree.depth >= deepest
        self._first = 0.0
        self._list()

    @property
    def width(self) -> int:
        return min(_WIDEST, self.window[0] * 3 // 5)

    @property
    def capacity(self) -> int:
        return max(1, (self.window[1] - TOP) // LINE)

    @property
    def first(self) -> int:
        """How many lines are scrolled out of sight."""
        return round(min(self._first, self._last_first))

    @property
    def _last_first(self) -> int:
        return max(0, len(self.listed) - self.capacity)

    def lines(self) -> list[Line]:
        """Those in sight."""
        rows = self.listed[self.first : self.first + self.capacity]
        depths = self.tree.depth[rows]
        # Deep in a tree, the lines slide left so that their names still show.
        steps = max(1, self.width // 2 // INDENT)
        depths = np.clip(depths - min(depths.min(), max(0, depths.max() - steps)), 0, steps)
        return [
            Line(row, TOP + index * LINE, MARGIN + depth * INDENT)
            for index, (row, depth) in enumerate(zip(rows.tolist(), depths.tolist(), strict=True))
        ]

    def under(self, position: Point) -> tuple[int, Part] | None:
        x, y = position
        if not 0 <= x < self.width - SCROLLBAR_WIDTH:
            return None
        for line in self.lines():
            if line.top <= y < line.top + LINE:
                if x >= self.width - SCROLLBAR_WIDTH - SWITCH_WIDTH:
                    return line.row, "switch"
                on_mark = line.left - MARGIN <= x < line.left + FOLD_WIDTH and self.tree.size[line.row] > 1
                return line.row, "fold" if on_mark else "name"
        return None

    def thumb(self) -> tuple[int, int] | None:
        """The top and the height of the scrollbar's handle, if there is anything to scroll."""
        if not self._last_first:
            return None
        track = self.capacity * LINE
        height = min(track - 1, max(_SHORTEST_THUMB, track * self.capacity // len(self.listed)))
        return TOP + (track - height) * self.first // self._last_first, height

    def scroll(self, lines: float) -> None:
        self._scroll_to(min(self._first, self._last_first) + lines)

    def put_thumb(self, top: int) -> None:
        if thumb := self.thumb():
            self._scroll_to((top - TOP) / (self.capacity * LINE - thumb[1]) * self._last_first)

    def toggle_fold(self, row: int) -> None:
        self.folded[row] ^= True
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
