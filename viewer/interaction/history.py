"""Every change to the graph goes through here, so that it can be undone and is known to be unsaved."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from raster.arrays import Matrix
from raster.scene.graph import NodePath

_MOST_EDITS = 10_000

Setting = tuple[Matrix, bool]
"""The transform and the switch of a path's last edge."""


@dataclass(frozen=True, eq=False)
class Edit:
    verb: str
    path: NodePath
    before: Setting
    after: Setting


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
        if np.array_equal(after[0], edge.transform) and after[1] == edge.visible:
            return
        self._done.append(Edit(verb, path, (edge.transform, edge.visible), after))
        self._undone.clear()
        if len(self._done) > _MOST_EDITS:
            self._forgotten = self._done.popleft()
        edge.transform, edge.visible = after

    def undo(self) -> Edit | None:
        return _retrace(self._done, self._undone, lambda edit: edit.before)

    def redo(self) -> Edit | None:
        return _retrace(self._undone, self._done, lambda edit: edit.after)

    def _latest(self) -> Edit | None:
        return self._done[-1] if self._done else self._forgotten


def _retrace(source: deque[Edit], sink: deque[Edit], setting: Callable[[Edit], Setting]) -> Edit | None:
    if not source:
        return None
    sink.append(edit := source.pop())
    edit.path[-1].transform, edit.path[-1].visible = setting(edit)
    return edit
