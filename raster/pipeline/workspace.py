"""Memory that is kept from frame to frame, because fresh pages are slow."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from raster.arrays import Array
from raster.jit.struct import Struct, Table, aligned_zeros

S = TypeVar("S", bound=Struct)
_idle: list["Workspace"] = []


class Workspace:
    """One canvas has it at a time. What it gives out may be larger than was asked, and holds old values."""

    def __init__(self) -> None:
        self._held: dict[Any, Any] = {}

    @staticmethod
    def borrow() -> "Workspace":
        try:
            return _idle.pop()
        except IndexError:
            return Workspace()

    def give_back(self) -> None:
        _idle.append(self)

    def array(self, name: str, length: int, dtype: type = np.int32) -> Array:
        array: Array = self._at_least(name, length, lambda: aligned_zeros(length + length // 4 + 1, dtype))
        return array

    def table(self, row: type[S], count: int) -> Table[S]:
        table: Table[S] = self._at_least(row, count, lambda: Table(row, count))
        return table

    def per_thread(self, threads: int, make: Callable[..., S], *arguments: Any) -> Table[S]:
        """`make(thread, *arguments)` for each. Kernels find theirs at `tile.thread`."""

        def made() -> Table[S]:
            rows = [make(thread, *arguments) for thread in range(threads)]
            return Table.of(type(rows[0]), rows)

        table: Table[S] = self._at_least((make, *arguments), threads, made)
        return table

    def _at_least(self, key: Any, length: int, make: Callable[[], Any]) -> Any:
        if key not in self._held or len(self._held[key]) < length:
            self._held[key] = make()
        return self._held[key]
