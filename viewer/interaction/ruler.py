"""The measuring tool: it shows what the pointer would snap to, and makes measurements of clicks."""

import contextlib
from dataclasses import dataclass, replace
from functools import partial

from raster.marks.page import Page
from raster.marks.sight import Sight
from raster.measuring.measurements import Measurement, rim_of, spokes_of
from raster.measuring.snapping import Snap
from raster.measuring.tools import TOOLS, is_complete
from raster.pipeline.frame import Frame
from raster.scene.snapshot import Mark
from viewer.interaction.events import Point
from viewer.interaction.shot import Shot
from viewer.interaction.state import State

_REACH = 10
"""Points."""
_PROMPTS = {
    "distance": ("click a point", "click the second point"),
    "diameter": ("click a round edge or face",),
    "angle": ("click a face, an edge or a point", "click another, or the corner", "click the third point"),
    "thickness": ("click a wall",),
}
_TARGET = (64, 200, 255)


class Target:
    """A mark on a snap, and on the line or arc that it belongs to."""

    def __init__(self, snap: Snap, is_named: bool) -> None:
        self._name, self._point = snap.kind if is_named and snap.kind != "face" else "", snap.anchor()
        self._circle = circle = snap.curve and snap.curve.circle
        shows_curve = is_named and snap.kind != "vertex"
        self._curve = (
            snap.anchor(spokes_of(circle) if circle else snap.curve.ends) if snap.curve and shows_curve else None
        )

    def draw(self, page: Page, sight: Sight) -> None:
        if (point := self._point.placed(sight.flat)) is None:
            return
        if self._curve and (curve := self._curve.placed(sight.flat)) is not None:
            page.lines(sight.path(page, rim_of(curve, self._circle.sweep) if self._circle else curve), _TARGET, 2)
            if self._circle:
                page.dot(sight.project(page, curve[0]), _TARGET, 5)
        page.dot(at := sight.project(page, point[0]), _TARGET, 9)
        page.label(self._name, at, _TARGET)


@dataclass(frozen=True)
class _Question:
    kind: str
    snaps: tuple[Snap, ...]
    pixel: Point


class Ruler:
    def __init__(self, state: State) -> None:
        self._state = state
        self._drawn: tuple[Shot, Frame] | None = None
        self.use("distance")

    def use(self, kind: str, snaps: tuple[Snap, ...] = ()) -> None:
        self.kind, self.snaps = kind, snaps
        self._placed = tuple(Target(snap, is_named=False) for snap in snaps)
        self._live: tuple[Mark, ...] = ()
        self._asked: tuple[_Question, Shot] | None = None

    @property
    def next_kind(self) -> str:
        return [*TOOLS, *TOOLS][list(TOOLS).index(self.kind) + 1]

    @property
    def prompt(self) -> str:
        return f"{self.kind.capitalize()}: {_PROMPTS[self.kind][len(self.snaps)]}"

    @property
    def marks(self) -> tuple[Mark, ...]:
        return *self._live, *self._placed

    def follow(self, shot: Shot) -> None:
        """Works out what a click would give, on another thread, whenever the view is at rest."""
        state, picture, question = self._state, self._state.painter.picture, self._question()
        is_still = picture and not picture.is_rough and picture.shot.same_picture(shot)
        if state.hovered or not is_still or not (state.cursor or state.mouse_look or state.uses_pad):
            self._live, self._asked = (), None
        elif not (state.jobs.busy("hover") or self._has_asked(question, shot)):
            self._asked = asked = question, shot

            def show(marks: tuple[Mark, ...]) -> None:
                self._live = marks if self._asked is asked else ()

            state.jobs.start("hover", "Finding edges", partial(self._preview, *asked), show)

    def click(self) -> None:
        state, question, shot = self._state, self._question(), self._state.shot()

        def work() -> tuple[Snap | None, Measurement | None]:
            snap = self._snap(question.pixel, shot)
            return snap, _measurement(question, snap) if snap else None

        def take(found: tuple[Snap | None, Measurement | None]) -> None:
            snap, measurement = found
            if not snap:
                state.notices.say("Click on the model to measure")
                return
            self.use(self.kind, () if measurement else (*self.snaps, snap))
            if measurement and self._drawn:
                measurement.metres_per_unit = self._drawn[1].sight.metres_per_unit
                state.document.scene.marks.append(measurement)
                state.reporter.answer(measurement.summary)

        state.ask(work, take, "Measuring")

    def _question(self) -> _Question:
        return _Question(self.kind, self.snaps, self._state.aim)

    def _has_asked(self, question: _Question, shot: Shot) -> bool:
        return bool(self._asked and self._asked[0] == question and self._asked[1].same_picture(shot))

    def _preview(self, question: _Question, shot: Shot) -> tuple[Mark, ...]:
        if not (snap := self._snap(question.pixel, shot)):
            return ()
        measurement = None
        with contextlib.suppress(ValueError):
            measurement = _measurement(question, snap)
        if any(measurement and measurement.repeats(mark) for mark in shot.scene.marks):
            return ()
        if len(question.snaps) or not measurement:
            return *filter(None, [measurement]), Target(snap, is_named=True)
        return (measurement,)

    def _snap(self, pixel: Point, shot: Shot) -> Snap | None:
        shot = _bare(shot)
        if not ((drawn := self._drawn) and drawn[0].same_picture(shot)):
            frame = shot.having(outputs=("depth", "ids", "triangles"), refine=0).render()
            self._drawn = drawn = shot, frame
        return drawn[1].snap(*pixel, max(2, _REACH / self._state.metrics.points_per_pixel))


def _bare(shot: Shot) -> Shot:
    """Without what has no bearing on a snap."""
    return replace(shot.unmarked(), halo=None)


def _measurement(question: _Question, snap: Snap) -> Measurement | None:
    snaps = [*question.snaps, snap]
    return TOOLS[question.kind][0](*snaps) if is_complete(question.kind, snaps) else None
