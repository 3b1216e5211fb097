"""Finding a node by typing part of its name."""

from dataclasses import dataclass, field

import numpy as np

from raster.arrays import Array
from viewer.interaction.document import Document
from viewer.interaction.events import KeyDown
from viewer.interaction.selection import Selection

_LONGEST_QUERY = 80
STEPS = {"down": 1, "up": -1}


def retyped(query: str, event: KeyDown) -> str:
    if event.key == "backspace":
        return query[:-1]
    return (query + event.typed)[:_LONGEST_QUERY] if event.typed.isprintable() else query


@dataclass(eq=False)
class Search:
    document: Document
    query: str = ""
    rows: Array = field(default_factory=lambda: np.zeros(0, int))
    """Those whose names hold the query, in any letter case."""
    index: int = 0
    """Which of them is selected."""

    def __post_init__(self) -> None:
        self._outline, self._folded = self.document.outline, self.document.outline.folded.copy()

    def press(self, event: KeyDown) -> None:
        if event.key in STEPS:
            self._select(self.index + STEPS[event.key])
        elif (query := retyped(self.query, event)) != self.query:
            self._look_for(query)

    def _look_for(self, query: str) -> None:
        self.query, wanted, tree = query, query.casefold(), self.document.outline.tree
        named = np.array([bool(wanted) and wanted in edge.node.name.casefold() for edge in tree.edges])
        self.rows = np.flatnonzero(named[tree.edge])
        self._select(0)

    def _select(self, index: int) -> None:
        if len(self.rows):
            self.index = index % len(self.rows)
            self._outline.fold(self._folded)  # what was opened for a match along the way
            self.document.select(Selection.of(self.document.outline.tree.path(self.rows[self.index])))
