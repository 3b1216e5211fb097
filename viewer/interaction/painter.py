"""Keeps the window's picture up to date, drawing on another thread and only when something has changed."""

import itertools
import math
import statistics
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

from raster.jit.threads import core_count
from raster.pipeline.frame import Frame
from viewer.interaction.jobs import Jobs
from viewer.interaction.meter import Meter
from viewer.interaction.quality import Quality, reduced
from viewer.interaction.refiner import Refiner
from viewer.interaction.shot import Shot
from viewer.settings import WindowSettings

REST = 0.15
"""Seconds without a change, after which a rough picture is drawn again in full."""
_REFINING_REST = 0.3
"""And those after which a full one is refined: longer than the gap between the notches of a wheel."""
_LEAD_SHARE, _LONGEST_LEAD = 1 / 3, 0.008
"""Posing, setting up and showing a frame use one core. So in a run of frames, each starts this early, in a share of a
frame's time and at most in seconds, while the other cores finish the one before. Any earlier, and frames
arrive in pairs."""
_CLIP_FPS = 60
"""The most for a clip before a still camera, since it may play for hours with nobody at the keys."""


@dataclass(frozen=True, eq=False)
class Picture:
    shot: Shot
    frame: Frame
    """Smaller than the shot asked for, if resolution was given up."""
    seconds: float
    finished: float
    """By `time.perf_counter`."""
    is_rough: bool
    """Whether detail was given up for speed. A full picture follows once the view rests."""
    passes: int = 0
    """Those of `refine` that it has had."""
    is_converged: bool = False
    """Whether the last of those is among them."""


class Painter:
    def __init__(self, jobs: Jobs, settings: WindowSettings, failed: Callable[[Exception], object]) -> None:
        self.picture: Picture | None = None
        self.meter = Meter(settings.max_fps)
        self.least_shrink = 1
        """A front end that cannot send all of a moving picture's pixels has it drawn this many times smaller."""
        self.refines = True
        """Whether a view at rest is refined."""
        self._jobs, self._settings, self._failed = jobs, settings, failed
        self._qualities = self._fresh_qualities()
        self._tried: set[int] = set()
        """The numbers of samples that this graph has been drawn with, whose kernels are therefore ready."""
        self._level = 0
        """That of the latest moving frame."""
        self._refiner: Refiner | None = None
        self._asked: Shot | None = None
        self._now = self._shown_at = 0.0
        self._started, self._period = -REST, 0.0
        self._may_overlap_at = math.inf
        self._numbers, self._shown_number = itertools.count(1), 0
        self._spares: deque[Frame] = deque(maxlen=2)
        self._recent: deque[float] = deque(maxlen=5)
        """The seconds of the latest frames."""
        self._full_seconds = 0.0
        self._provisional = False

    def next_frame(self, now: float) -> float:
        """Seconds until another frame may start, unless one finishes first. It may be infinite."""
        busy_until = (-math.inf, self._may_overlap_at, math.inf)[min(self._jobs.busy("draw"), 2)]
        return max(self._started + self._period, busy_until) - now

    @property
    def progress(self) -> float | None:
        """Of refinement, from 0 to 1, while that is under way."""
        refiner = self._refiner
        return refiner.passes / refiner.shot.options.refine if refiner and not refiner.is_over else None

    def update(self, shot: Shot, now: float, label: str) -> None:
        """Starts on `shot`, if a frame is due. If it is on show already, it is refined."""
        self._now = now
        if self.picture and not self.picture.passes:
            self.meter.read(now, self.picture.frame.triangles_drawn)
        if self.next_frame(now) > 0:
            return
        asked = self._asked
        is_same_graph = asked is not None and asked.flat.tree is shot.flat.tree
        if asked and is_same_graph and shot.viewpoint != asked.viewpoint:
            self._start(shot, self._qualities[shot.viewpoint[:-1] == asked.viewpoint[:-1]], label)
        elif self._jobs.busy("draw"):
            self._may_overlap_at = math.inf
        elif asked is None or not is_same_graph:
            self._qualities, self._full_seconds, self._tried, self._level = self._fresh_qualities(), 0.0, set(), 0
            self._start(shot, None, label)
        elif not shot.same_picture(asked) or (self._provisional and now - self._started >= self._rest()):
            self._start(shot, None, label)
        elif not self._provisional:
            self._refine(asked)

    def redraw(self) -> None:
        """From the start, even if the shot is the same."""
        self._asked = None
        self.stop_refining()

    def stop_refining(self) -> None:
        if self._refiner:
            self._refiner.is_over, self._refiner = True, None

    def _start(self, shot: Shot, quality: Quality | None, label: str) -> None:
        self.stop_refining()
        # A frame that starts a little late lets the next start sooner, so that the cap is met on average.
        due, number = self._started + self._period, next(self._numbers)
        self._asked, self._provisional = shot, False
        self._started = due if self._now - due < self._period / 2 else self._now
        self._period = 1 / min(self._settings.max_fps, _CLIP_FPS if quality is self._qualities[1] else math.inf)
        expected = statistics.median(self._recent) if self._recent and quality and core_count() > 1 else math.inf
        lead = min(_LEAD_SHARE * expected, _LONGEST_LEAD)
        self._may_overlap_at = self._now + expected - lead if expected < math.inf else math.inf
        full = (shot.having(refine=0) if shot.options.refine else shot).unmarked()
        level = self._ready_level(full, quality.level) if quality else 0
        drawn = reduced(full, level, self.least_shrink) if quality else full
        spare = self._spares.pop() if self._spares else None

        def draw() -> Picture:
            began = time.perf_counter()
            frame, finished = drawn.render(spare), time.perf_counter()
            return Picture(shot, frame, finished - began, finished, drawn is not full)

        def show(picture: Picture) -> None:
            # Time that it shared with the frame before has been counted with that one.
            own = min(picture.seconds, abs(picture.finished - self.picture.finished) if self.picture else math.inf)
            if number > self._shown_number:
                self._shown_number = number
                self._show(picture, quality is not None)
            if quality and quality.level == level:
                quality.note(max(own, picture.seconds / 2))

        self._jobs.start("draw", label, draw, show, self._failed)

    def _ready_level(self, shot: Shot, level: int) -> int:
        """Another number of samples may need compiling, so it is tried aside while the view goes on as it was."""
        trial, tried = reduced(shot, level, self.least_shrink), self._tried
        if trial.options.samples in {*tried, reduced(shot, 0, self.least_shrink).options.samples}:
            self._level = level
        elif not self._jobs.busy("refine"):

            def note(_: object) -> None:
                tried.add(trial.options.samples)

            self._jobs.start("refine", "", trial.render, note, note)
        return self._level

    def _refine(self, shot: Shot) -> None:
        """Starts the next pass, once the view has rested and all that the user is waiting for is done."""
        picture, passes = self.picture, self.refines * (shot.options.refine or self._settings.refine_passes)
        if not (passes and picture and picture.shot is shot) or self._jobs.pending:
            return
        if not self._refiner and self._now - self._shown_at >= _REFINING_REST:
            self._refiner = Refiner(shot.unmarked().having(refine=passes).unmarked())
        if (refiner := self._refiner) and not refiner.is_over:

            def show(frame: Frame) -> None:
                self.picture = replace(
                    picture, frame=frame, passes=refiner.passes, is_converged=refiner.passes == passes
                )

            refiner.start_pass(self._jobs, show, self._failed)

    def _fresh_qualities(self) -> tuple[Quality, Quality]:
        """For a view that the user moves; and for a clip that plays before a still one, where blur shows more."""
        return Quality(self._settings.smooth_fps), Quality(min(self._settings.smooth_fps, _CLIP_FPS), _CLIP_FPS / 2)

    def _rest(self) -> float:
        return REST + (min(self.picture.seconds, 2 * REST) if self.picture else 0.0)

    def _show(self, picture: Picture, is_moving: bool) -> None:
        if self.picture:
            self._spares.append(self.picture.frame)
        self.picture, self._shown_at = picture, self._now
        # A frame that had to compile or prepare says nothing about speed, so it too is drawn again.
        self._provisional = picture.is_rough or (picture.seconds > 4 * self._full_seconds and not is_moving)
        if not picture.is_rough:
            self._full_seconds = picture.seconds
        self._recent.append(picture.seconds)
        self.meter.count(picture.seconds, is_moving)
