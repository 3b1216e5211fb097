"""Animation curves as cubic Béziers in time and value, all evaluated at once."""

import math
from collections.abc import Sequence

import numpy as np

from raster.arrays import Array
from raster.formats.fbx import keys
from raster.formats.fbx.keys import Beyond, Keys

_THIRD = 1 / 3
_HALVINGS = 30


class Curves:
    def __init__(self, curves: Sequence[Keys], ticks_per_second: float) -> None:
        counts = np.array([len(curve.ticks) for curve in curves])
        self._lasts = np.cumsum(counts) - 1
        self._firsts = self._lasts + 1 - counts
        times = np.concatenate([curve.ticks for curve in curves]) / ticks_per_second
        self._values = np.concatenate([curve.values for curve in curves], dtype=np.float64)
        # Complex numbers sort by their real part first, so one search finds a key in every curve.
        self._sorted = np.repeat(np.arange(len(curves)), counts) + 1j * times
        self.start, self.end = float(times.min()), float(times.max())
        flags, tangents = np.concatenate([c.flags for c in curves]), np.concatenate([c.tangents for c in curves])
        self._spans = np.nan_to_num(_spans(times, self._values, flags, tangents, self._lasts), posinf=0, neginf=0)
        self._endless = [(row, c.before, c.after) for row, c in enumerate(curves) if c.before[0] + c.after[0] != "CC"]

    def at(self, seconds: float) -> Array:
        """(curves,) their values."""
        times, offsets = np.full(len(self._firsts), float(seconds)), np.zeros(len(self._firsts))
        for row, before, after in self._endless:
            times[row], offsets[row] = self._folded(row, seconds, before, after)
        found = np.searchsorted(self._sorted, np.arange(len(times)) + 1j * times, side="right") - 1
        key = found.clip(self._firsts, self._lasts)
        duration, x1, x2, *heights = self._spans[key].T
        share = np.divide(times - self._sorted.imag[key], duration, out=np.zeros(len(key)), where=duration > 0)
        t = share.clip(0, 1)
        if len(weighted := np.flatnonzero((x1 != _THIRD) | (x2 != 1 - _THIRD))):
            t[weighted] = _parameter(x1[weighted], x2[weighted], t[weighted])
        values: Array = np.where(share > 0, _bezier(t, *heights), self._values[key]) + offsets
        return values

    def _folded(self, row: int, seconds: float, before: Beyond, after: Beyond) -> tuple[float, float]:
        """The time among a curve's keys that stands for this one, and what to add to its value there."""
        first, last = self._firsts[row], self._lasts[row]
        start, end = float(self._sorted.imag[first]), float(self._sorted.imag[last])
        mode, repeats = before if seconds < start else after
        if start <= seconds <= end or end <= start or mode == "C":
            return seconds, 0
        if mode == "K":
            duration, x1, x2, y0, y1, y2, y3 = self._spans[first if seconds < start else last - 1].tolist()
            run, rise, past = (x1, y1 - y0, seconds - start) if seconds < start else (1 - x2, y3 - y2, seconds - end)
            return seconds, past * rise / (run * duration) if run * duration else 0
        laps = min(max((seconds - start) / (end - start), -repeats), 1 + repeats)
        lap = min(math.floor(laps), repeats)
        share = 1 - (laps - lap) if mode == "M" and lap % 2 else laps - lap
        return start + share * (end - start), lap * (self._values[last] - self._values[first]) if mode == "A" else 0


def _bezier(t: Array, *points: Array | float) -> Array:
    a, b, c, d = points
    rest = 1 - t
    value: Array = rest * rest * (rest * a + 3 * t * b) + t * t * (3 * rest * c + t * d)
    return value


def _parameter(x1: Array, x2: Array, share: Array) -> Array:
    """Where a Bézier through 0, x1, x2 and 1 reaches `share`, by halving."""
    t = np.zeros(len(share))
    for step in 0.5 ** np.arange(1, 1 + _HALVINGS):
        t += step * (_bezier(t + step, 0, x1, x2, 1) <= share)
    return t


def _spans(times: Array, values: Array, flags: Array, tangents: Array, lasts: Array) -> Array:
    """(keys, 7), from each key to the next: the duration, the inner controls' fractions of it, and four heights."""
    duration, rise = np.roll(times, -1) - times, np.roll(values, -1) - values
    duration[lasts] = rise[lasts] = 0
    is_held = flags & keys.CONSTANT > 0
    is_cubic = (flags & keys.CUBIC > 0) & ~is_held
    packed, is_weighable = tangents.view(np.uint32)[:, 2], is_cubic & (flags & keys.TCB == 0)
    leaving, arriving = (
        np.where(is_weighable & (flags & flag > 0), np.minimum(bits * keys.WEIGHT_UNIT, 1), _THIRD)
        for flag, bits in ((keys.RIGHT_WEIGHTED, packed & 0xFFFF), (keys.NEXT_WEIGHTED, packed >> 16))
    )
    chord = np.where(duration > 0, rise / duration, 0)
    right, next_left = (np.where(is_weighable, tangents[:, side], np.where(is_held, 0, chord)) for side in (0, 1))
    left = np.roll(np.where(is_cubic & ~is_weighable, 0, next_left), 1)
    around = _Neighbours(duration, chord, leaving, arriving)
    if len(rows := np.flatnonzero(is_weighable & (flags & keys.USER == 0))):
        left[rows], right[rows] = (around.automatic(rows, flags[rows], bias) for bias in (-left[rows], right[rows]))
    if len(rows := np.flatnonzero(is_cubic & ~is_weighable)):
        left[rows], right[rows] = around.kochanek_bartels(rows, *tangents[rows, :3].T)
    next_left = np.where(is_cubic, np.roll(left, -1), chord)
    ends = values + rise
    heights = np.array([values, values + leaving * duration * right, ends - arriving * duration * next_left, ends])
    heights[:, is_held] = np.where(flags & keys.HOLDS_NEXT > 0, ends, values)[is_held]
    return np.column_stack([duration, leaving, 1 - arriving, *heights])


class _Neighbours:
    """Slopes that follow from the keys on either side. Row −1 is the span before a key, which is empty at a start."""

    def __init__(self, duration: Array, chord: Array, leaving: Array, arriving: Array) -> None:
        self._duration, self._chord, self._leaving, self._arriving = duration, chord, leaving, arriving

    def automatic(self, rows: Array, flags: Array, bias: Array) -> Array:
        """`bias` leans the slope toward the chord after the key, or if negative the one before, in percent."""
        past, ahead, before, after = self._duration[rows - 1], self._duration[rows], *self._chord[[rows - 1, rows]]
        is_inner, lean = (past > 0) & (ahead > 0), np.abs(bias) / 100
        across = (before * past + after * ahead) / (past + ahead)
        even = (across + (before * ahead + after * past) / (past + ahead)) / 2
        toward = np.where(bias > 0, after, before) - even
        # Past 500%, the bias also adds a slope of its own.
        leaning = even + lean * toward + 40 * np.maximum(lean - 5, 0) ** 2 * np.sign(np.where(toward, toward, bias))
        slope = np.where(is_inner & (flags & keys.TIME_INDEPENDENT == 0), leaning, across)
        sign = np.sign(slope)
        steepest = np.fmin(sign * before / self._arriving[rows - 1], sign * after / self._leaving[rows]).clip(0)
        slope = np.where(flags & keys.NO_OVERSHOOT > 0, sign * np.fmin(np.abs(slope), steepest), slope)
        is_level = (past > 0) & (before == 0) | (ahead > 0) & (after == 0)
        return np.nan_to_num(np.where(is_level & (flags & keys.CLAMPED > 0), 0, slope))

    def kochanek_bartels(self, rows: Array, tension: Array, continuity: Array, bias: Array) -> tuple[Array, Array]:
        """The slopes before and after each key."""
        is_inner = (self._duration[rows - 1] > 0) & (self._duration[rows] > 0)
        factor = (1 - tension) * np.where(is_inner, 0.5, 1)
        before, after = factor * (1 + bias) * self._chord[rows - 1], factor * (1 - bias) * self._chord[rows]
        return before + after + continuity * (after - before), before + after - continuity * (after - before)
