"""Keeps the window's picture up to date, drawing on another thread and only when something has changed."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

from raster.pipeline.frame import Frame
from viewer.interaction.jobs import Jobs
from viewer.interaction.quality import Quality
from viewer.interaction.refiner import Refiner
from viewer.interaction.shot import Shot
from viewer.settings import WindowSettings

REST = 0.15
"""Seconds without a change, after which a rough picture is drawn again in full."""
_REFINING_REST = 0.3
"""And those after which a full one is refined: longer than the gap between the notches of a wheel."""
_READOUT_PERIOD = 0.25
_CLIP_FPS = 60
"""The most for a clip before a still camera, since it may play for hours with nobody at the keys."""


@dataclass(frozen=True, eq=False)
class Picture:
    shot: Shot
    frame: Frame
    """Smaller than the shot asked for, if resolution was given up."""
    seconds: float
    is_rough: bool
    """Whether detail was given up for speed. A full picture follows once the view rests."""
    passes: int = 0
    """Those of `refine` that it has had."""
    is_converged: bool = False
    """Whether the last of those is among them."""


class Painter:
    def __init__(self, jobs: Jobs, settings: WindowSettings, failed: Callable[[Exception], object]) -> None:
        self.picture: Picture | None = None
        self.readout = (0.0, 0)
        """Frames a second and triangles drawn, held for long enough to be read."""
        self.least_shrink = 1
        """A front end that cannot send all of a moving picture's pixels has it drawn this many times smaller."""
        self.refines = True
        """Whether a view at rest is refined."""
        self._refiner: Refiner | None = None
        self._shown_at = self._now = 0.0
        self._fps, self._read_at = 0.0, -math.inf
        self._jobs, self._settings, self._failed = jobs, settings, failed
        self._qualities = self._fresh_qualities()
        self._asked: Shot | None = None
        self._started, self._period = -REST, 0.0
        self._spare: Frame | None = None
        self._full_seconds = 0.0
        self._provisional = False
        self._finishes: deque[float] = deque(maxlen=30)

    def next_frame(self, now: float) -> float:
        """Seconds until the frame rate's cap allows another frame."""
        return self._started + self._period - now

    @property
    def progress(self) -> float | None:
        """Of refinement, from 0 to 1, while that is under way."""
        refiner = self._refiner
        return refiner.passes / refiner.shot.options.refine if refiner and not refiner.is_over else None

    def update(self, shot: Shot, now: float, label: str) -> None:
        """Starts on `shot`, unless a frame is under way. If it is on show already, it is refined."""
        self._now = now
        if self.picture and not self.picture.passes and now - self._read_at >= _READOUT_PERIOD:
            self.readout, self._read_at = (self._fps, self.picture.frame.triangles_drawn), now
        if self._jobs.busy("draw") or self.next_frame(now) > 0:
            return
        asked, quality = self._asked, None
        if asked is None or asked.flat.tree is not shot.flat.tree:
            self._qualities, self._full_seconds = self._fresh_qualities(), 0.0
        elif not shot.same_picture(asked):
            only_plays = shot.viewpoint[:-1] == asked.viewpoint[:-1]
            quality = None if shot.viewpoint == asked.viewpoint else self._qualities[only_plays]
        elif not self._provisional:
            self._refine(asked)
            return
        elif now - self._started < REST + self._last_seconds():
            return
        self._start(shot, quality, label)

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
        due = self._started + self._period
        self._asked, self._provisional = shot, False
        self._started = due if self._now - due < self._period / 2 else self._now
        self._period = 1 / min(self._settings.max_fps, _CLIP_FPS if quality is self._qualities[1] else math.inf)
        full = shot.having(refine=0) if shot.options.refine else shot
        drawn = quality.reduced(full, self.least_shrink) if quality else full
        spare, self._spare = self._spare, None

        def draw() -> Picture:
            began = time.perf_counter()
            return Picture(shot, drawn.render(spare), time.perf_counter() - began, drawn is not full)

        self._jobs.start("draw", label, draw, lambda picture: self._show(picture, quality), self._failed)

    def _refine(self, shot: Shot) -> None:
        """Starts the next pass, once the view has rested and all that the user is waiting for is done."""
        picture, passes = self.picture, self.refines * (shot.options.refine or self._settings.refine_passes)
        if not (passes and picture and picture.shot is shot) or self._jobs.pending:
            return
        if not self._refiner and self._now - self._shown_at >= _REFINING_REST:
            self._refiner = Refiner(shot.having(refine=passes))
        if (refiner := self._refiner) and not refiner.is_over:

            def show(frame: Frame) -> None:
                self.picture = replace(
                    picture, frame=frame, passes=refiner.passes, is_converged=refiner.passes == passes
                )

            refiner.start_pass(self._jobs, show, self._failed)

    def _fresh_qualities(self) -> tuple[Quality, Quality]:
        """For a view that the user moves; and for a clip that plays before a still one, where blur shows more."""
        return Quality(self._settings.smooth_fps), Quality(min(self._settings.smooth_fps, _CLIP_FPS / 2))

    def _last_seconds(self) -> float:
        return min(self.picture.seconds, 2 * REST) if self.picture else 0.0

    def _show(self, picture: Picture, quality: Quality | None) -> None:
        full, moving = not picture.is_rough, quality is not None
        self._spare = self.picture.frame if self.picture else None
        self.picture, self._shown_at = picture, self._now
        # A frame that had to compile or prepare says nothing about speed, so it too is drawn again.
        self._provisional = not full or (picture.seconds > 4 * self._full_seconds and not moving)
        if full:
            self._full_seconds = picture.seconds
        if quality:
            quality.note(picture.seconds)
        self._count(picture.seconds, moving)

    def _count(self, seconds: float, moving: bool) -> None:
        """Frames a second as they reach the screen in a run of them; for a lone frame, as they could."""
        finishes, now = self._finishes, time.perf_counter()
        if finishes and not (moving and now - finishes[-1] < seconds + REST):
            finishes.clear()
        finishes.append(now)
        rate = (len(finishes) - 1) / (now - finishes[0]) if len(finishes) > 2 else 1 / max(seconds, 1e-6)
        self._fps = min(rate, self._settings.max_fps)
