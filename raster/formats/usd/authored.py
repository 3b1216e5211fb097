"""Which properties a prim has values for. Asking OpenUSD after each one that it might have takes most of a load."""

from typing import Any

from pxr import Sdf, Usd

BINDING = "material:binding"
"""Stands for every kind of binding, in what `Authored.of` gives."""


class Authored:
    def __init__(self, has_clips: bool) -> None:
        # A value clip can give a value to any property of a prim's schema.
        self._names_on = Usd.Prim.GetPropertyNames if has_clips else Usd.Prim.GetAuthoredPropertyNames
        self._handed_down: dict[Any, set[str]] = {Sdf.Path.emptyPath: set()}

    def of(self, prim: Any) -> set[str]:
        """Its own, and the primvars and bindings of its ancestors."""
        above, path = [], prim.GetPath().GetParentPath()
        while (inherited := self._handed_down.get(path)) is None:
            above.append(path)
            path = path.GetParentPath()
        for path in reversed(above):
            own = self._own(prim.GetStage().GetPrimAtPath(path))
            added = {name for name in own if name == BINDING or name.startswith("primvars:")} - inherited
            inherited = self._handed_down[path] = inherited | added if added else inherited
        return self._own(prim) | inherited

    def _own(self, prim: Any) -> set[str]:
        return {BINDING if name.startswith(BINDING) else name for name in self._names_on(prim)}
