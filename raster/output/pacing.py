"""Giving frames delays that browsers honour: they play one of 10 ms or less as 100 ms."""

import math
from collections.abc import Callable

from raster.arrays import Array

Write = Callable[[Array, int, Array | None], None]
"""Takes a frame, its delay in ticks, and the frame after it if there is one."""


class Pacer:
    """Drops frames that would last under `shortest` ticks, and keeps the whole length right."""

    def __init__(self, write: Write, fps: float, ticks_per_second: int, shortest: int) -> None:
        self._write, self._fps, self._rate, self._shortest = write, fps, ticks_per_second, shortest
        self._periods = 0
        self._held: list[tuple[Array, int]] = []
        """Frames with their starts. Two wait, since the last may give its time to the one before."""

    def add(self, rgba: Array, periods: int) -> None:
        # Rounding the running time keeps errors from adding up. Fast frames share a slot, and the first has it.
        is_fast = self._fps * self._shortest > self._rate
        start = self._shortest * math.floor(self._time / self._shortest) if is_fast else math.floor(self._time + 0.5)
        self._periods += periods
        if not self._held or start > self._held[-1][1]:
            self._held.append((rgba, start))
        if len(self._held) > 2:
            self._write_first()

    def finish(self) -> None:
        end = math.floor(self._time + 0.5)
        if len(self._held) > 1 and end - self._held[1][1] < self._shortest:
            self._held.pop()
        if len(self._held) > 1:
            self._write_first()
        rgba, start = self._held.pop()
        self._write(rgba, max(end - start, self._shortest), None)

    @property
    def _time(self) -> float:
        return self._rate * self._periods / self._fps

    def _write_first(self) -> None:
        (rgba, start), (following, end) = self._held.pop(0), self._held[0]
        self._write(rgba, end - start, following)
