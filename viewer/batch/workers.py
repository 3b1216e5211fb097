"""Tasks on worker processes. Each holds one task at a time, so a death or a hang names its model."""

import gc
import itertools
import math
import threading
import time
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any, cast

from raster.child import ENDED, Channel, Child
from viewer.batch.task import Outcome, Task, about, perform
from viewer.commands.console import say_compiling
from viewer.commands.picture import Recipe

_SECONDS_TO_PREPARE = 120
"""To start, or to compile one kernel, neither of which is the model's doing."""
_SECONDS_BETWEEN_LOOKS = 0.1
_PREPARING, _DRAWING = "preparing", "drawing"


class _Worker(Child):
    """Its process is killed if it is still at a task by its deadline."""

    def __init__(self) -> None:
        super().__init__(_serve)
        self.is_overdue = False
        self._recipe: Recipe | None = None
        self._deadline, self._has_stopped = math.inf, threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def ask(self, task: Task, recipe: Recipe, seconds: float) -> Outcome:
        self.send((task, None if recipe is self._recipe else recipe))
        self._recipe, reply = recipe, cast(object, _PREPARING)
        while not isinstance(reply, Outcome):
            self._deadline = time.monotonic() + seconds + _SECONDS_TO_PREPARE * (reply == _PREPARING)
            if (reply := self.receive()) == _PREPARING:
                say_compiling()
        self._deadline = math.inf
        return reply

    def _watch(self) -> None:
        while not self._has_stopped.wait(_SECONDS_BETWEEN_LOOKS):
            if time.monotonic() > self._deadline:
                self.is_overdue = True
                self.process.kill()

    def stop(self) -> str:
        self._has_stopped.set()
        return super().stop()


class Workers:
    """Keeps a process for each thread that calls `perform` at once."""

    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._is_closed = False
        self._lock = threading.Lock()

    def perform(self, task: Task, recipe: Recipe, seconds: float) -> Outcome:
        # After one death the model may be innocent: memory can run out on another's account.
        for _ in range(2):
            worker = self._take()
            try:
                outcome = worker.ask(task, recipe, seconds)
            except ENDED:
                outcome = None
            with self._lock:
                self._busy.remove(worker)
                if outcome and not worker.is_overdue:
                    self._idle.append(worker)
                    return outcome
            ending = worker.stop()
            if worker.is_overdue:
                late = f"it took more than the limit of {seconds:g} seconds; --timeout allows more"
                return outcome or Outcome(task, about(task, late))
        return Outcome(task, about(task, f"its worker died twice ({ending})"))

    def _take(self) -> _Worker:
        with self._lock:
            if self._is_closed:
                raise InterruptedError("the batch has ended")
            self._busy.add(worker := self._idle.pop() if self._idle else _Worker())
        return worker

    def interrupt(self) -> None:
        """Ends the tasks under way, and starts no more."""
        with self._lock:
            self._is_closed = True
            for worker in self._busy:
                worker.process.kill()

    def stop(self) -> None:
        while self._idle:
            self._idle.pop().stop()


def _serve(parent: Channel) -> None:
    from raster.jit import helper
    from raster.jit.kernel import set_compile_notice

    helper.do_without()
    gc.set_threshold(20_000)  # far above what one model leaves, so that its objects are not searched again and again
    set_compile_notice(lambda: parent.send(_PREPARING))
    recipe: Any = None
    while True:
        task, new_recipe = parent.receive()
        recipe = new_recipe or recipe
        parent.send(_DRAWING)
        parent.send(perform(task, recipe))


def run_locally(tasks: list[Task], recipe: Recipe, seconds: float, jobs: int) -> Generator[Outcome, None, None]:
    """A thread waits on each worker, since Windows lets one thread wait on only 63."""
    workers, threads, waiting = Workers(), ThreadPoolExecutor(jobs), iter(tasks)
    running: set[Future[Outcome]] = set()
    try:
        while True:
            more = itertools.islice(waiting, 2 * jobs - len(running))
            running |= {threads.submit(workers.perform, task, recipe, seconds) for task in more}
            if not running:
                return
            # On Windows, Ctrl+C does not end a wait.
            done, running = wait(running, 0.25, FIRST_COMPLETED)
            yield from map(Future.result, done)
    finally:
        workers.interrupt()
        threads.shutdown(cancel_futures=True)
        workers.stop()
