"""Sampling many channels at once, each at its own time, by the formulas of glTF 2.0, appendix C."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from raster.arrays import Array


class Keys(NamedTuple):
    times: Array
    values: Array
    """(k, width), or if cubic (k, 3, width)."""
    interpolation: str
    loop: bool


class Tracks:
    """Runs of keys of one width, laid end to end."""

    def __init__(self, runs: Sequence[Keys], are_rotations: bool = False) -> None:
        counts = np.array([len(run.times) for run in runs])
        self._last = np.cumsum(counts) - 1
        self._first = self._last - counts + 1
        self._times = np.concatenate([run.times for run in runs])
        # Complex numbers sort by their real part and then the imaginary, so one search finds a time in any run.
        self._sorted = np.repeat(np.arange(len(runs)), counts) + 1j * self._times
        self._periods = (self._times[self._last] - self._times[self._first]) * [run.loop for run in runs]
        self._is_step = np.array([run.interpolation == "step" for run in runs])
        self._is_cubic = np.array([run.interpolation == "cubic" for run in runs])
        self._values = np.concatenate([run.values[:, 1] if run.values.ndim == 3 else run.values for run in runs])
        if self._is_cubic.any():
            self._slopes = np.zeros((len(self._values), 2, self._values.shape[1]))
            slopes = [run.values[:, ::2] for run in runs if run.values.ndim == 3]
            self._slopes[np.repeat(self._is_cubic, counts)] = np.concatenate(slopes)
        self._interpolate = _slerp if are_rotations else _lerp

    def at(self, runs: Array, seconds: Array) -> Array:
        """(p,) run numbers and (p,) times → (p, width)."""
        first, last = self._first[runs], self._last[runs]
        seconds = wrapped(seconds, self._times[first], self._periods[runs])
        following = np.searchsorted(self._sorted, runs + 1j * seconds, side="right")
        before, after = np.maximum(following - 1, first), np.minimum(following, last)
        span = self._times[after] - self._times[before]
        moves = (span > 0) & ~self._is_step[runs]
        t = np.divide(seconds - self._times[before], span, out=np.zeros(len(runs)), where=moves)[:, None]
        start, end = self._values[before], self._values[after]
        values = self._interpolate(start, end, t)
        if len(cubic := np.flatnonzero(self._is_cubic[runs])):
            leaving, arriving = self._slopes[before[cubic], 1], self._slopes[after[cubic], 0]
            span = span[cubic, None]
            values[cubic] = _hermite(start[cubic], leaving * span, end[cubic], arriving * span, t[cubic])
        return values


def wrapped(seconds: Array, starts: Array, periods: Array) -> Array:
    """Each brought within its period from its start. A period of 0 leaves it alone."""
    if not periods.any():
        return seconds
    return np.where(periods > 0, starts + (seconds - starts) % np.where(periods > 0, periods, 1), seconds)


def _lerp(start: Array, end: Array, t: Array) -> Array:
    values: Array = start + (end - start) * t
    return values


def _slerp(start: Array, end: Array, t: Array) -> Array:
    """Along the shorter arc (Shoemake, 1985). The result's length does not matter."""
    start, end = (each / np.sqrt((each * each).sum(axis=1, keepdims=True) + 1e-300) for each in (start, end))
    cosine = (start * end).sum(axis=1, keepdims=True)
    angle = np.maximum(np.arccos(np.minimum(abs(cosine), 1)), 1e-9)
    values: Array = (start * np.sin((1 - t) * angle) + end * np.copysign(np.sin(t * angle), cosine)) / np.sin(angle)
    return values


def _hermite(start: Array, start_slope: Array, end: Array, end_slope: Array, t: Array) -> Array:
    values: Array = _lerp(start, end, t * t * (3 - 2 * t)) + t * (1 - t) * ((1 - t) * start_slope - t * end_slope)
    return values
