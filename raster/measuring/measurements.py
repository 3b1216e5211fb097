"""Measurements as marks: each is fixed to its parts, and is worked out afresh for the moment that it is drawn in."""

import math
from collections.abc import Sequence

import numpy as np

from raster.arrays import Array, Vector, cross
from raster.marks.anchors import Anchor, whole_axes
from raster.marks.page import Page
from raster.marks.sight import Sight
from raster.marks.units import Unit, length_text
from raster.measuring.fitting import Circle
from raster.measuring.snapping import Snap
from raster.scene.flat import Flat

_PARALLEL = 1e-4
"""The sine of the greatest angle between things that count as parallel."""
_ARC_RADIUS = 34
"""Of an angle's arc, in points."""


class Measurement:
    """Append it to `scene.marks` to have it drawn. Its attributes are of the moment at which it was taken."""

    kind: str
    value: float
    """In the scene's units, or in degrees."""

    def __init__(self, flat: Flat, anchors: Sequence[Anchor], snaps: Sequence[Snap]) -> None:
        self._anchors, self.snaps = anchors, tuple(snaps)
        self.metres_per_unit: float | None = None
        """For its text. A picture goes by its own scene's."""
        if (points := self._placed(flat)) is None:
            raise ValueError("a place is on a part that is hidden, or in another scene")
        self.points = points
        self._axes = whole_axes(flat)
        self.value = self._value(self.points)

    def __str__(self) -> str:
        return "  ".join(self._text(self.points, self._axes, self.metres_per_unit).splitlines())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"

    @property
    def summary(self) -> str:
        """One line that says what it is, too."""
        return f"{self.kind} {self}"

    def __getstate__(self) -> dict[str, object]:
        """A snap holds all that was worked out about its moment."""
        return vars(self) | {"snaps": ()}

    def __float__(self) -> float:
        return self.value

    def repeats(self, other: object) -> bool:
        if not isinstance(other, type(self)) or len(other.points) != len(self.points):
            return False
        return np.allclose(other.points, self.points, 0, 1e-6 * np.ptp(self.points, axis=0).max())

    def draw(self, page: Page, sight: Sight) -> None:
        shown = self._placed(sight.flat)
        true = shown if sight.assembled is sight.flat else self._placed(sight.assembled)
        if shown is not None and true is not None:
            self._draw(page, sight, shown, self._text(true, whole_axes(sight.assembled), sight.metres_per_unit))

    def _placed(self, flat: Flat) -> Array | None:
        placed = [points for anchor in self._anchors if (points := anchor.placed(flat)) is not None]
        return np.concatenate(placed) if len(placed) == len(self._anchors) else None

    def _value(self, points: Array) -> float:
        return math.dist(*points[:2])

    def _text(self, points: Array, axes: Array, metres_per_unit: float | None) -> str:
        raise NotImplementedError

    def _draw(self, page: Page, sight: Sight, points: Array, text: str) -> None:
        page.dimension(sight.segments(page, points[:2]), text, page.accent)
        for end in sight.project(page, points[:2]):
            page.dot(end, page.accent, 4.5)


class Distance(Measurement):
    kind = "distance"

    def __init__(self, start: Snap, end: Snap) -> None:
        foot = _square_across(start, end)
        anchors = [start.anchor(), end.anchor(), *([] if foot is None else [end.anchor([foot])])]
        super().__init__(end.flat, anchors, (start, end))
        self.parts: Vector = self._axes @ (self.points[1] - self.points[0])
        """From the start to the end, along x, y and z."""
        self.gap = None if foot is None else math.dist(start.position, foot)
        """Square across, if the two lie on parallel faces or edges."""

    def _text(self, points: Array, axes: Array, metres_per_unit: float | None) -> str:
        unit = Unit.suiting(length := self._value(points), metres_per_unit)
        parts = zip("XYZ", abs(axes @ (points[1] - points[0])).tolist(), strict=True)
        lines = [unit.text(length), "   ".join(f"{axis} {unit.number(part)}" for axis, part in parts)]
        gap = math.dist(points[0], points[-1])
        if len(points) > 2 and unit.number(gap) not in ("0", unit.number(length)):
            lines.append(f"square across {unit.text(gap)}")
        return "\n".join(lines)


class Thickness(Measurement):
    kind = "thickness"

    def __init__(self, at: Snap, near_side: Vector, far_side: Vector) -> None:
        super().__init__(at.flat, [at.anchor([near_side, far_side])], (at,))

    def _text(self, points: Array, axes: Array, metres_per_unit: float | None) -> str:
        return f"wall {length_text(self._value(points), metres_per_unit)}"

    @property
    def summary(self) -> str:
        return f"thickness {length_text(self.value, self.metres_per_unit)}"


class Diameter(Measurement):
    kind = "diameter"

    def __init__(self, at: Snap, circle: Circle) -> None:
        self.centre: Vector = circle.centre + circle.axis * circle.parts_of(at.position)[0]
        self.axis, self.radius, self.degrees = circle.axis, circle.radius, math.degrees(circle.sweep)
        self.length, self.is_hole = circle.length, circle.is_hole
        """Of a cylinder; for a circular edge, 0 and None."""
        super().__init__(at.flat, [at.anchor(spokes_of(circle._replace(centre=self.centre)))], (at,))

    def _value(self, points: Array) -> float:
        return math.dist(points[0], points[1]) + math.dist(points[0], points[2])

    @property
    def summary(self) -> str:
        shape = {True: "hole", False: "shaft", None: "edge"}[self.is_hole]
        words = [f"diameter {length_text(self.value, self.metres_per_unit)}", shape]
        words += [f"{length_text(self.length, self.metres_per_unit)} long"] * bool(self.length)
        return "  ".join(words + [f"{self.degrees:.0f}° of it"] * (self.degrees < 360))

    @property
    def _is_radius(self) -> bool:
        return self.degrees < 170

    def _text(self, points: Array, axes: Array, metres_per_unit: float | None) -> str:
        across = f"Ø {length_text(diameter := self._value(points), metres_per_unit)}"
        return f"R {length_text(diameter / 2, metres_per_unit)}\n{across}" if self._is_radius else across

    def _draw(self, page: Page, sight: Sight, points: Array, text: str) -> None:
        rim = rim_of(points, math.radians(self.degrees))
        page.lines(sight.path(page, rim), page.accent)
        centre = sight.project(page, points[0])
        if self._is_radius:
            ends = sight.segments(page, [points[0], rim[len(rim) // 2]])
            page.lines(ends, page.accent)
            page.dot(centre, page.accent, 4)
            page.arrowhead(ends[1], ends[1] - ends[0], page.accent)
            page.label(text, ends[1], page.accent, ends[1] - ends[0])
        else:
            # Along the ellipse's long axis. A circle has none, so the level direction is favoured a little.
            spokes = (points[1:] - points[0]) @ sight.camera.axes[:2].T * (1.02, 1)
            spoke = np.linalg.svd(spokes)[0][:, 0] @ (points[1:] - points[0])
            page.dimension(sight.segments(page, [points[0] - spoke, points[0] + spoke]), text, page.accent)


class Angle(Measurement):
    kind = "angle"

    def __init__(self, anchors: Sequence[Anchor], snaps: Sequence[Snap]) -> None:
        """The anchors are of the corner, a point on the first arm, and one on the second."""
        super().__init__(snaps[-1].flat, anchors, snaps)

    def _value(self, points: Array) -> float:
        first, second = points[1:] - points[0]
        return math.degrees(math.atan2(np.linalg.norm(cross(first, second)), first @ second))

    def _text(self, points: Array, axes: Array, metres_per_unit: float | None) -> str:
        return f"{round(self._value(points), 2):g}°"

    def _draw(self, page: Page, sight: Sight, points: Array, text: str) -> None:
        page.lines(sight.segments(page, points[[[0, 1], [0, 2]]]), page.accent)
        arms, places = points[1:] - points[0], sight.project(page, points)
        for end in places[1:]:
            page.dot(end, page.accent, 4.5)
        lengths = np.linalg.norm(arms, axis=1)
        if lengths.all():
            first, second = arms / lengths[:, None]
            square = second - first * (first @ second)
            zoom = np.nan_to_num(np.linalg.norm(places[1:] - places[0], axis=1) / lengths).max()
            radius = min(0.7 * lengths.max(), _ARC_RADIUS / max(zoom, 1e-300))
            spokes = points[0] + radius * np.array([0 * first, first, square / (np.linalg.norm(square) or 1)])
            arc = rim_of(spokes, math.radians(self._value(points)))
            page.lines(sight.path(page, arc), page.accent)
            middle = sight.project(page, arc[len(arc) // 2])
            page.label(text, middle, page.accent, np.nan_to_num(middle - places[0]))


def spokes_of(circle: Circle) -> Array:
    """(3, 3): its centre, its start, and a quarter turn on."""
    ways = np.array([0 * circle.start, circle.start, cross(circle.axis, circle.start)])
    return np.asarray(circle.centre + circle.radius * ways)


def rim_of(spokes: Array, sweep: float) -> Array:
    angles = np.linspace(0, sweep, 2 * math.ceil(6 * sweep) + 1)
    return np.asarray(spokes[0] + np.column_stack([np.cos(angles), np.sin(angles)]) @ (spokes[1:] - spokes[0]))


def are_parallel(first: Vector, second: Vector) -> bool:
    return bool(np.linalg.norm(cross(first, second)) < _PARALLEL)


def _square_across(start: Snap, end: Snap) -> Vector | None:
    """The foot of the start on the end's face or edge, if the start's own is parallel to that."""
    run = end.position - start.position
    if start.normal is not None and end.normal is not None and are_parallel(start.normal, end.normal):
        return np.asarray(start.position + end.normal * (run @ end.normal))
    if start.direction is not None and end.direction is not None and are_parallel(start.direction, end.direction):
        return np.asarray(end.position - end.direction * (run @ end.direction))
    return None
