"""Work that must not hold up the event loop. It runs on other threads, and its results are taken up on this one."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar, get_args

Result = TypeVar("Result")

Lane = Literal["draw", "refine", "ask", "load", "write", "hover"]
"""Frames are drawn two at a time. Any other lane is one thread, so its jobs finish in the order that they started."""

EXPECTED = (ValueError, OSError, MemoryError)
"""What bad files and full disks raise. Anything else is a fault of ours, and ends the program."""


@dataclass(eq=False)
class Job:
    lane: Lane
    label: str
    """What the window says if the job takes long."""
    future: Future[Any]
    then: Callable[[Any], object]
    failed: Callable[[Exception], object]
    started: float = field(default_factory=time.perf_counter)


class Jobs:
    def __init__(self, failed: Callable[[Exception], object]) -> None:
        self.pending: list[Job] = []
        self.wake: Callable[[], object] = lambda: None
        """Called as each job finishes, on its thread."""
        self._failed = failed
        self._lanes = {lane: ThreadPoolExecutor(1 + (lane == "draw"), f"zoetrope-{lane}") for lane in get_args(Lane)}
        self._finished = threading.Event()

    def start(
        self,
        lane: Lane,
        label: str,
        work: Callable[[], Result],
        then: Callable[[Result], object],
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        future = self._lanes[lane].submit(work)
        self.pending.append(Job(lane, label, future, then, failed or self._failed))
        future.add_done_callback(self._announce)

    def _announce(self, _: object) -> None:
        self._finished.set()
        self.wake()

    def busy(self, lane: Lane) -> int:
        """How many jobs it has."""
        return sum(job.lane == lane for job in self.pending)

    def forget(self, lane: Lane) -> None:
        """Drops a lane's jobs: those not begun never run, and no result is taken up."""
        for job in [job for job in self.pending if job.lane == lane]:
            job.future.cancel()
            self.pending.remove(job)

    def wait(self, seconds: float | None = None) -> bool:
        """Sleeps until a job has finished, which gives True, or for this long."""
        return self._finished.wait(seconds)

    def collect(self) -> None:
        """Takes up the result of each finished job."""
        self._finished.clear()
        while job := next((job for job in self.pending if job.future.done()), None):
            self.pending.remove(job)
            try:
                job.then(job.future.result())
            except EXPECTED as error:
                job.failed(error)

    def close(self) -> None:
        """Waits only for the lanes that write files. Nobody wants the result of a load or a frame any more."""
        for name, lane in self._lanes.items():
            lane.shutdown(wait=name in ("ask", "write"), cancel_futures=True)
