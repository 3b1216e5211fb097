"""The lines and arcs that a part's sharp edges were cut from."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from raster.arrays import Array, ranges
from raster.caching import cached
from raster.measuring.fitting import EXACT, WIDEST_FACET, Circle, fit_circle

_ROUGH = 1e-2
"""As `EXACT`, for a whole loop, which is still plainly round after its file has rounded or compressed it."""
_LEAST_SWEEP = math.radians(40)
_BUSIEST = 8
"""No curve is followed through a point where more edges meet."""
_LONGEST = 4096
"""Edges that are followed each way."""
_MANY, _BUNDLE, _CELLS = 20_000, 64, 64


class Curve(NamedTuple):
    ends: Array
    """(2, 3), or (0, 3) for a whole circle."""
    circle: Circle | None
    """None if it is straight."""


class Wireframe:
    """Edges between points. Step 2e runs along edge e, and step 2e + 1 back."""

    def __init__(self, points: Array, edges: Array, faces: Array, noise: float) -> None:
        """`faces` has a face beside each edge, and `noise` is how far rounding may have moved a point."""
        is_real = (points[edges[:, 0]] != points[edges[:, 1]]).any(axis=1)
        self.faces, self._tails, self._noise = faces[is_real], edges[is_real].ravel(), noise
        self.segments: Array = points[edges[is_real]]
        """(e, 2, 3)"""
        self._curves: dict[int, Curve] = {}

    @cached
    def is_corner(self) -> Array:
        """(e, 2): whether each end is one where edges turn sharply, branch or stop."""
        return np.asarray((np.bincount(self._tails)[self._tails] != 2) | (self._onward[self._back] < 0)).reshape(-1, 2)

    @cached
    def likely_centres(self) -> tuple[Array, Array]:
        """Edges, and the centre of the circle that each may begin. `curve` tells whether it does.

        It is taken through every second point, since a section also cuts each facet's diagonal.
        """
        onward, points = np.append(self._onward, -1), np.vstack([self.segments.reshape(-1, 3), np.full(3, np.nan)])
        second = onward[onward[:-1:2]]
        third, first = onward[second], self.segments[:, 0]
        a, b = points[second] - first, points[np.where(third < 0, -1, third ^ 1)] - first
        normal = np.cross(a, b)
        sides = (a * a).sum(axis=1)[:, None] * b - (b * b).sum(axis=1)[:, None] * a
        with np.errstate(divide="ignore", invalid="ignore"):
            centres = first + np.cross(sides, normal) / (2 * (normal * normal).sum(axis=1))[:, None]
            is_likely = np.isfinite(centres).all(axis=1)
            if len(centres) > _MANY:
                # On a rough scan nearly every edge begins some circle, but not the same as one further on.
                drift = np.linalg.norm(centres[second // 2] - centres, axis=1)
                is_likely &= drift < 0.05 * np.linalg.norm(centres - first, axis=1)
        return np.flatnonzero(is_likely), centres[is_likely]

    @cached
    def bundles(self) -> tuple[Array, Array, Array]:
        """Edges that are close together, a row for each bundle; and the centre and radius of a sphere round each."""
        starts = self.segments[:, 0]
        cells = ((starts - starts.min(axis=0)) * (_CELLS / (np.ptp(starts, axis=0).max() or 1))).astype(int)
        order = np.argsort(cells @ (_CELLS + 1) ** np.arange(3))
        edges = np.pad(order, (0, -len(order) % _BUNDLE), "edge").reshape(-1, _BUNDLE)
        ends = self.segments[edges].reshape(len(edges), -1, 3)
        low, high = ends.min(axis=1), ends.max(axis=1)
        return edges, (low + high) / 2, np.linalg.norm(high - low, axis=1) / 2

    def curve(self, edge: int) -> Curve:
        """The longest arc, or else straight line, that an edge is part of."""
        if edge not in self._curves:
            steps, at, is_closed = self._chain(edge)
            points = self.segments.reshape(-1, 3)[np.append(steps, steps[-1] ^ 1)]
            low, high, circle = self._arc(points, at, is_closed) or self._line(points, at)
            is_whole = is_closed and high - low == len(steps)
            curve = Curve(points[[] if is_whole else [low, high]], circle)
            self._curves |= dict.fromkeys((steps[low:high] // 2).tolist(), curve)
        return self._curves[edge]

    @property
    def _back(self) -> Array:
        return np.arange(len(self._tails)) ^ 1

    @cached
    def _onward(self) -> Array:
        """The step that carries on most nearly straight from each, or −1."""
        ways = (self.segments[:, ::-1] - self.segments).reshape(-1, 3)
        ways /= np.linalg.norm(ways, axis=1, keepdims=True)
        degrees, heads = np.bincount(self._tails), self._tails[self._back]
        counts = np.where(degrees > _BUSIEST, 0, degrees)[heads]
        steps = np.repeat(np.arange(len(heads)), counts)
        choices = np.argsort(self._tails)[ranges((np.cumsum(degrees) - degrees)[heads], counts)]
        straightness = np.einsum("ij,ij->i", ways[steps], ways[choices])
        gentle = np.flatnonzero(straightness > math.cos(WIDEST_FACET))
        gentle, onward = gentle[np.argsort(straightness[gentle])], np.full(len(heads), -1)
        onward[steps[gentle]] = choices[gentle]
        return onward

    def _chain(self, edge: int) -> tuple[Array, int, bool]:
        """The steps through an edge, where it is among them, and whether they come round to it again."""
        seen, halves = {edge}, list[Array]()
        for step in (2 * edge, 2 * edge + 1):
            half: list[int] = []
            while (step := int(self._onward[step])) >= 0 and step // 2 not in seen and len(half) < _LONGEST:
                seen.add(step // 2)
                half.append(step)
            if step == 2 * edge and not halves:
                middle = len(half) // 2
                return np.roll([step, *half], middle), middle, True
            halves.append(np.array(half, int))
        return np.concatenate([halves[1][::-1] ^ 1, [2 * edge], halves[0]]), len(halves[1]), False

    def _line(self, points: Array, at: int) -> tuple[int, int, None]:
        def is_straight(low: int, high: int) -> bool:
            offsets = points[low : high + 1] - points[low]
            length = float(np.linalg.norm(offsets[-1]))
            return bool(abs(np.cross(offsets, offsets[-1])).max() < length * (self._noise + 1e-5 * length))

        return *_widest(is_straight, at, len(points), (1, -1)), None

    def _arc(self, points: Array, at: int, is_closed: bool) -> tuple[int, int, Circle] | None:
        bends = _bends(points)
        corners, at = points[bends], int(bends.searchsorted(at, "right")) - 1

        def fit(arc: Array, slack: float = EXACT) -> Circle | None:
            circle = fit_circle(arc)
            error = np.hypot(circle.errors(arc), circle.parts_of(arc)[0]).max()
            longest = np.linalg.norm(np.diff(arc, axis=0), axis=1).max()
            is_round = error <= slack * circle.radius + self._noise and longest <= WIDEST_FACET * circle.radius
            return circle if is_round else None

        if is_closed and len(loop := _bends(np.vstack([points[-2:-1], points]))[1:-1]) >= 8:
            whole = fit(points[np.append(loop, loop[0]) - 1], _ROUGH)
            if whole:
                return 0, len(points) - 1, whole._replace(sweep=math.tau)
        # Any three points fit, so growing the wrong way first can end at once.
        spans = [
            _widest(lambda a, b: bool(fit(corners[a : b + 1])), at, len(corners), ways) for ways in ((1, -1), (-1, 1))
        ]
        low, high = max(spans, key=lambda span: span[1] - span[0])
        if high - low < 3 or not (circle := fit(corners[low : high + 1])) or circle.sweep < _LEAST_SWEEP:
            return None
        chords = np.linalg.norm(np.diff(corners[low : high + 1], axis=0), axis=1)
        # Any symmetrical four points lie on a circle.
        is_chance = high - low == 3 and np.ptp(chords) > 0.02 * chords.max()
        return None if is_chance else (int(bends[low]), int(bends[high]), circle)


def _bends(points: Array) -> Array:
    """The ends of a path, and the points at which it turns. The rest only split its chords."""
    ways = np.diff(points, axis=0)
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    turns = np.pad(np.linalg.norm(np.diff(ways, axis=0), axis=1), 4)
    nearby = np.lib.stride_tricks.sliding_window_view(turns, 7).max(axis=1)
    is_bend = turns[3:-3] > 0.1 * nearby + 1e-7
    is_bend[[0, -1]] = True
    return np.flatnonzero(is_bend)


def _widest(fits: Callable[[int, int], bool], at: int, count: int, ways: tuple[int, int]) -> tuple[int, int]:
    """The first and last of `count` points, grown from `at` and the next, each way in turn, while they fit."""
    low, high = at, at + 1
    for way in ways:
        stride, growth = 1, 2
        while stride:
            wider = (low, high + stride) if way > 0 else (low - stride, high)
            if wider[0] >= 0 and wider[1] < count and fits(*wider):
                (low, high), stride = wider, stride * growth
            else:
                stride, growth = stride // 2, 1
    return low, high
