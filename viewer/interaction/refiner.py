"""Works on the picture of a view at rest, on a thread of its own, so that a new frame never waits for it."""

from collections.abc import Callable
from dataclasses import dataclass

from raster.pipeline.frame import Frame
from viewer.interaction.jobs import Jobs
from viewer.interaction.shot import Shot


@dataclass(eq=False)
class Refiner:
    shot: Shot
    """Its `refine` is the number of passes to make."""
    passes: int = 0
    """Those made so far."""
    is_over: bool = False
    """Once set, the pass under way stops at its next chance and is never shown."""

    def __post_init__(self) -> None:
        self._frames = self.shot.refined()

    def start_pass(self, jobs: Jobs, show: Callable[[Frame], object], failed: Callable[[Exception], object]) -> None:
        def work() -> Frame | None:
            return next((frame for frame in self._frames if frame or self.is_over), None)

        def take(frame: Frame | None) -> None:
            if frame and not self.is_over:
                self.passes += 1
                show(frame)
            self.is_over |= frame is None or self.passes == self.shot.options.refine
            if self.is_over:
                self._frames.close()  # which frees its films and probes

        def give_up(error: Exception) -> None:
            self.is_over = True
            failed(error)

        jobs.start("refine", "", work, take, give_up)
