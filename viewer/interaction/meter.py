"""The frame rate that the overlay shows."""

import math
import time
from collections import deque

_READING_PERIOD = 0.25
_LONGEST_GAP = 0.15
"""Seconds between two frames of one run."""


class Meter:
    def __init__(self, max_fps: float) -> None:
        self.reading = (0.0, 0)
        """Frames a second and primitives drawn, held for long enough to be read."""
        self._max_fps, self._fps, self._read_at = max_fps, 0.0, -math.inf
        self._finishes: deque[float] = deque(maxlen=30)

    def count(self, seconds: float, is_moving: bool) -> None:
        """Frames a second as they reach the screen in a run of them; for a lone frame, as they could."""
        finishes, now = self._finishes, time.perf_counter()
        if finishes and not (is_moving and now - finishes[-1] < seconds + _LONGEST_GAP):
            finishes.clear()
        finishes.append(now)
        rate = (len(finishes) - 1) / (now - finishes[0]) if len(finishes) > 2 else 1 / max(seconds, 1e-6)
        self._fps = min(rate, self._max_fps)

    def read(self, now: float, primitives: int) -> None:
        if now - self._read_at >= _READING_PERIOD:
            self.reading, self._read_at = (self._fps, primitives), now
