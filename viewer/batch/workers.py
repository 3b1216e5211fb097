"""Tasks on worker processes. Each holds one task at a time, so a death or a hang names its model."""

import gc
import itertools
import threading
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from raster.child import ENDED, Channel, Child
from viewer.batch.task import Outcome, Task, about, perform
from viewer.commands.console import say_compiling
from viewer.commands.picture import Recipe

_SECONDS_TO_PREPARE = 120
"""To start, or to compile one kernel, neither of which is the model's doing."""
_PREPARING, _DRAWING = "preparing", "drawing"


class Workers:
    """Keeps a process for each thread that calls `perform` at once."""

    def __init__(self) -> None:
        self._idle: list[Child] = []
        self._busy: set[Child] = set()
        self._is_closed = False
        self._lock = threading.Lock()

    def perform(self, task: Task, recipe: Recipe, seconds: float) -> Outcome:
        # After one death the model may be innocent: memory can run out on another's account.
        for _ in range(2):
            worker, overdue = self._take(), threading.Event()
            try:
                outcome = _ask(worker, task, recipe, seconds, overdue)
            except ENDED:
                outcome = None
            with self._lock:
                self._busy.remove(worker)
                if outcome and not overdue.is_set():
                    self._idle.append(worker)
                    return outcome
            ending = worker.stop()
            if overdue.is_set():
                late = f"it took more than the limit of {seconds:g} seconds; --timeout allows more"
                return outcome or Outcome(task, about(task, late))
        return Outcome(task, about(task, f"its worker died twice ({ending})"))

    def _take(self) -> Child:
        with self._lock:
            if self._is_closed:
                raise InterruptedError("the batch has ended")
            self._busy.add(worker := self._idle.pop() if self._idle else Child(_serve))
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


def _ask(worker: Child, task: Task, recipe: Recipe, seconds: float, overdue: threading.Event) -> Outcome:
    def give_up() -> None:
        overdue.set()
        worker.process.kill()

    worker.send((task, recipe))
    allowed = seconds + _SECONDS_TO_PREPARE
    while True:
        alarm = threading.Timer(min(allowed, threading.TIMEOUT_MAX), give_up)
        alarm.daemon = True
        alarm.start()
        try:
            reply = worker.receive()
        finally:
            alarm.cancel()
            alarm.join()
        if isinstance(reply, Outcome):
            return reply
        allowed = seconds + _SECONDS_TO_PREPARE * (reply == _PREPARING)
        if reply == _PREPARING:
            say_compiling()


def _serve(parent: Channel) -> None:
    from raster.jit import helper
    from raster.jit.kernel import set_compile_notice

    helper.do_without()
    gc.set_threshold(20_000)  # far above what one model leaves, so that its objects are not searched again and again
    set_compile_notice(lambda: parent.send(_PREPARING))
    while True:
        task, recipe = parent.receive()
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
