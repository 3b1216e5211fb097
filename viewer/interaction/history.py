"""Every change to the graph goes through here, so that it can be undone and is known to be unsaved."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from raster.arrays import Matrix
from raster.scene.graph import Edge, NodePath

_MOST_EDITS = 10_000

Setting = tuple[Matrix, bool]
"""The transform and the switch of an edge."""


@dataclass(frozen=True, eq=False)
class Edit:
    verb: str
    path: NodePath
    before: Mapping[Edge, Setting]
    after: Mapping[Edge, Setting]


class History:
    def __init__(self) -> None:
        self._done: deque[Edit] = deque()
        self._undone: deque[Edit] = deque()
        self._forgotten: Edit | None = None
        self._saved: Edit | None = None

    @property
    def unsaved(self) -> bool:
        return self._latest() is not self._saved

    def mark_saved(self) -> None:
        self._saved = self._latest()

    def edit(self, verb: str, path: NodePath, transform: Matrix | None = None, visible: bool | None = None) -> None:
        """Changes the last edge of a path. Leaving it as it was is no edit."""
        edge = path[-1]
        after = (edge.transform if transform is None else transform, edge.visible if visible is None else visible)
        if not np.array_equal(after[0], edge.transform) or after[1] != edge.visible:
            self._do(verb, path, {edge: after})

    def switch(self, verb: str, path: NodePath, switches: Mapping[Edge, bool]) -> None:
        """Shows and hides many edges, as one edit."""
        if after := {edge: (edge.transform, on) for edge, on in switches.items() if on != edge.visible}:
            self._do(verb, path, after)

    def _do(self, verb: str, path: NodePath, after: Mapping[Edge, Setting]) -> None:
        self._done.append(Edit(verb, path, {edge: (edge.transform, edge.visible) for edge in after}, after))
        self._undone.clear()
        if len(self._done) > _MOST_EDITS:
            self._forgotten = self._done.popleft()
        _apply(after)

    def undo(self) -> Edit | None:
        return _retrace(self._done, self._undone, lambda edit: edit.before)

    def redo(self) -> Edit | None:
        return _retrace(self._undone, self._done, lambda edit: edit.after)

    def _latest(self) -> Edit | None:
        return self._done[-1] if self._done else self._forgotten


def _retrace(source: deque[Edit], sink: deque[Edit], settings: Callable[[Edit], Mapping[Edge, Setting]]) -> Edit | None:
    if not source:
        return None
    sink.append(edit := source.pop())
    _apply(settings(edit))
    return edit


def _apply(settings: Mapping[Edge, Setting]) -> None:
    for edge, (transform, visible) in settings.items():
        edge.visible = visible
        if transform is not edge.transform:
            edge.transform = transform
