"""A picture's marks, laid out so that no label covers another or leaves the picture. All lengths are in points."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array
from raster.marks.planar import clipped, crossings, overlaps
from raster.marks.shapes import Box, Color, Plate, Shape, Strokes, Text
from raster.options import Background, Size

TEXT_SIZE = 14
MARGIN = 8
CORNERS = {"top left": (0, 0), "top": (0.5, 0), "top right": (1, 0), "left": (0, 0.5), "right": (1, 0.5)} | {
    "bottom left": (0, 1),
    "bottom": (0.5, 1),
    "bottom right": (1, 1),
}
_DARK, _LIGHT = (14, 16, 22), (255, 255, 255)
_PLATE_ALPHA, _HALO_ALPHA, _HALO_WIDTH = 240, 150, 2.0
_ARROW = (11.0, 6.5)
"""Its length and width."""
_GAPS = (14, 34, 60, 95, 140)
_TURNS = np.radians([0, 90, -90, 180, 45, -45, 135, -135])
"""Where a label may go: how far from its point, and how far round from the way that it would like."""
_LONGEST_TEXT = 200


@dataclass(frozen=True)
class Lettering:
    """How whoever shows the page sets text."""

    width: Callable[[str, int], float]
    """Of a line at a size."""
    cell: tuple[int, int] | None = None
    """The grid that all text keeps to, in a terminal."""

    def height(self, size: int) -> int:
        return self.cell[1] if self.cell else round(1.25 * size)


class _Label(NamedTuple):
    lines: list[tuple[str, int]]
    at: Array
    toward: Array
    color: Color
    seats: Array


class Page:
    def __init__(self, size: Size, lettering: Lettering, background: Background = ()) -> None:
        self.size, self.lettering = size, lettering
        is_dark = bool(background) and float(np.mean(background, axis=0) @ (0.3, 0.6, 0.1)) < 0.5
        self.ink: Color = _LIGHT if is_dark else _DARK
        self.paper: Color = _DARK if is_dark else _LIGHT
        """What `ink` can be read on. It edges every line, so that lines show over the model too."""
        self.accent: Color = (255, 196, 84) if is_dark else (176, 62, 0)
        self._segments: dict[Color, list[Array]] = {}
        self._labels: list[_Label] = []
        self._shapes: list[Shape] = []
        self._taken = np.empty((0, 4))

    def lines(self, segments: ArrayLike, color: Color | None = None, width: float = 1.25) -> None:
        """(n, 2, 2): the start and end of each."""
        self._stroke(clipped(np.reshape(segments, (-1, 2, 2)), self.size), color, width)

    def dot(self, at: ArrayLike, color: Color | None = None, width: float = 6) -> None:
        self.lines(np.tile(at, 2), color, width)

    def arrowhead(self, tip: ArrayLike, direction: ArrayLike, color: Color | None = None) -> None:
        if self.holds(tip) and (length := math.hypot(*np.asarray(direction))) > 0:
            base = np.subtract(tip, np.multiply(direction, _ARROW[0] / length))
            self._stroke(np.array([[base, tip]]), color, _ARROW[1], is_arrow=True)

    def dimension(
        self, ends: Array, text: str, color: Color | None = None, away: ArrayLike = (0, -1), room: float = math.inf
    ) -> None:
        """A line with arrowheads, and its text on it if that fits, or else to the side that is `away`.

        On the other side, the text reaches no farther than `room` from the line.
        """
        if not len(seen := clipped(ends[None], self.size)):
            return
        run, length = ends[1] - ends[0], math.dist(*ends)
        direction, is_short = run / (length or 1), length < 3 * _ARROW[0]
        # As on a drawing, arrowheads that have no room between the ends point at them from outside.
        self.lines(ends + np.outer((-1, 1), direction) * is_short * 1.7 * _ARROW[0], color)
        for end, sign in zip(ends, (1, -1) if is_short else (-1, 1), strict=True):
            self.arrowhead(end, sign * direction, color)
        across = np.array([direction[1], -direction[0]]) if length else np.asarray(away, float)
        across, extent = across if across @ away >= 0 else -across, self._extent(self.lines_of(text))
        covered = min(np.divide(extent, np.maximum(abs(direction), 1e-9)))
        slack = (math.dist(*seen[0]) - covered) / 2 - _ARROW[0] - 3
        seats = seen[0].mean(axis=0) + np.outer((0, -0.5, 0.5, -1, 1) if slack > 0 else (), direction * slack)
        self.label(text, seen[0].mean(axis=0), color, across, seats + across * max(0, abs(across) @ extent / 2 - room))

    def label(
        self,
        text: str,
        at: ArrayLike,
        color: Color | None = None,
        toward: ArrayLike = (1, -1),
        seats: ArrayLike = (),
    ) -> None:
        """Text near a point, with a leader to it; or centred on the first of `seats` that is free.

        Lines after the first are smaller. Earlier labels get the better places, and one with no room is left out.
        """
        if self.holds(at) and (lines := self.lines_of(text)):
            places = np.asarray(at, float), np.asarray(toward, float)
            self._labels.append(_Label(lines, *places, color or self.ink, np.reshape(seats, (-1, 2))))

    def caption(self, text: str, corner: str = "top left", color: Color | None = None) -> None:
        if lines := self.lines_of(text):
            self._write(lines, self.reserve(self._extent(lines), corner), color or self.ink)

    def reserve(self, size: Sequence[float], corner: str) -> Box:
        """A place at one of `CORNERS`, past any reserved there before, that labels keep clear of."""
        left, top = (np.subtract(self.size, size) - 2 * MARGIN) * CORNERS[corner] + MARGIN
        while (is_met := overlaps(np.array([[left, top, left + size[0], top + size[1]]]), self._taken)[0] > 0).any():
            is_low = CORNERS[corner][1] == 1
            top = self._taken[is_met, 1].min() - size[1] - 4 if is_low else self._taken[is_met, 3].max() + 4
        self.keep_clear(box := Box(*(round(value) for value in (left, top, *size))))
        return box

    def keep_clear(self, box: Box, margin: int = 2) -> None:
        self._taken = np.vstack(
            [self._taken, [box.left - margin, box.top - margin, box.right + margin, box.bottom + margin]]
        )

    def add(self, shapes: Iterable[Shape]) -> None:
        """As they are, over all lines."""
        self._shapes += shapes

    def holds(self, at: ArrayLike) -> bool:
        return all(0 <= value <= side for value, side in zip(np.asarray(at).tolist(), self.size, strict=True))

    def shapes(self) -> list[Shape]:
        """Places the labels, and gives all that is on the page from back to front."""
        labels, self._labels = self._labels, []
        points = np.reshape([label.at for label in labels], (-1, 2))
        drawn = np.concatenate([np.empty((0, 6)), *(each for group in self._segments.values() for each in group)])
        for label in labels:
            self._place(label, points, drawn)
        whole, joined = Box(0, 0, *self.size), {color: np.concatenate(each) for color, each in self._segments.items()}
        if joined and not self.lettering.cell:
            halos = np.concatenate([*joined.values()]) + _HALO_WIDTH * np.eye(6)[4]
            joined = {(*self.paper, _HALO_ALPHA): halos} | joined
        strokes = [Strokes(whole, tuple(map(tuple, rows.round(2).tolist())), color) for color, rows in joined.items()]
        return [*strokes, *self._shapes]

    def _stroke(self, segments: Array, color: Color | None, width: float, is_arrow: bool = False) -> None:
        if len(segments):
            rows = np.column_stack([segments.reshape(-1, 4), np.tile([width, is_arrow], (len(segments), 1))])
            self._segments.setdefault(color or self.ink, []).append(rows)

    def lines_of(self, text: str) -> list[tuple[str, int]]:
        lines = []
        for number, line in enumerate(text.strip().splitlines()):
            size = TEXT_SIZE - 2 * bool(number)
            words = "".join(letter if letter.isprintable() else " " for letter in line[:_LONGEST_TEXT])
            while len(words) > 1 and self.lettering.width(words, size) > self.size[0] - 16:
                words = words[: -2 - len(words) // 20] + "…"
            lines.append((words, size))
        return lines

    def _extent(self, lines: list[tuple[str, int]]) -> tuple[int, int]:
        across, down = (2 * self.lettering.cell[0], 0) if self.lettering.cell else (12, 4)
        width = max((self.lettering.width(*line) for line in lines), default=0)
        return math.ceil(width) + across, sum(self.lettering.height(size) for _, size in lines) + down

    def _place(self, label: _Label, points: Array, drawn: Array) -> None:
        size = np.array(self._extent(label.lines))
        angles = math.atan2(label.toward[1], label.toward[0]) + _TURNS
        ways = np.column_stack([np.cos(angles), np.sin(angles)])
        beside = label.at + np.multiply.outer(_GAPS, ways) + ways / abs(ways).max(axis=1, keepdims=True) * size / 2
        corners = np.concatenate([label.seats, beside.reshape(-1, 2)]) - size / 2
        corners = np.maximum(np.minimum(corners, self.size - size - 2), 2)
        grid = self.lettering.cell or (1, 1)
        corners = np.minimum((corners / grid).round(), (self.size - size) // grid) * grid
        boxes = np.hstack([corners, corners + size])
        free = np.flatnonzero(~overlaps(boxes, self._taken).any(axis=1))
        if not len(free) or (size > self.size).any():
            return
        # Hiding a point that is spoken of is worse than a long leader, and hiding a line is worth a short detour.
        hidden = overlaps(boxes[free], np.hstack([points - 4, points + 4])).astype(bool).sum(axis=1)
        is_beside, crossed = free >= len(label.seats), crossings(boxes[free], drawn)
        costs = free + np.where(is_beside, 20 + 30 * hidden + 9 * (crossed > 0), 35 * (crossed > 1))
        best = free[costs.argmin()]
        if best >= len(label.seats):
            self.lines([label.at, label.at.clip(boxes[best, :2], boxes[best, 2:])], label.color, 1)
        self.keep_clear(box := Box(*map(int, (*corners[best], *size))))
        self._write(label.lines, box, label.color)

    def _write(self, lines: list[tuple[str, int]], box: Box, color: Color) -> None:
        self._shapes.append(Plate(box, (*self.paper, _PLATE_ALPHA), 5))
        top = box.top + (box.height - sum(self.lettering.height(size) for _, size in lines)) // 2
        for number, (words, size) in enumerate(lines):
            width, height = math.ceil(self.lettering.width(words, size)), self.lettering.height(size)
            place = Box(box.left + (box.width - width) // 2, top, width, height)
            self._shapes += [Text(place, words, self.ink if number else color, size)] * bool(words)
            top += height
