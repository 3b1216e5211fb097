"""Tasks on worker processes of this machine. Each holds one task at a time, so a death names its model."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Generator
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from viewer.batch.task import Outcome, Task, about, perform
from viewer.commands.console import announce_compiling
from viewer.commands.picture import Recipe


class _Worker:
    def __init__(self, recipe: Recipe, announces: bool) -> None:
        # A spawned worker holds no other end of its pipe, so it ends when we do, even if we are killed.
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self._process = context.Process(
            target=_serve, args=(far_end, recipe, announces), name="zoetrope-worker", daemon=True
        )
        # Ctrl+C reaches the whole process group, and is ours to handle. A worker inherits this from its first line.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self._process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
        far_end.close()

    def give(self, task: Task) -> None:
        self.task = task
        # If it has died, reading its answer will say so.
        with suppress(OSError):
            self.pipe.send(task)

    def stop(self) -> str:
        """Returns how it ended. The batch removes any file that it leaves unfinished."""
        self._process.kill()
        self._process.join()
        self.pipe.close()
        status = self._process.exitcode or 0
        return f"{signal.strsignal(-status)}".lower() if status < 0 else f"status {status}"


def run_locally(tasks: list[Task], recipe: Recipe, jobs: int) -> Generator[Outcome, None, None]:
    waiting, retried = deque(tasks), set()
    busy: dict[object, _Worker] = {}
    announces = True
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                worker, announces = _Worker(recipe, announces), False
                busy[worker.pipe] = worker
                worker.give(waiting.popleft())
            for pipe in wait([worker.pipe for worker in busy.values()]):
                worker = busy[pipe]
                try:
                    outcome = worker.pipe.recv()
                except (EOFError, OSError):
                    ending = busy.pop(pipe).stop()
                    if worker.task in retried:
                        yield Outcome(worker.task, about(worker.task, f"its worker died twice ({ending})"))
                    else:
                        # The model may be innocent: memory can run out on another's account.
                        retried.add(worker.task)
                        waiting.append(worker.task)
                    continue
                if waiting:
                    worker.give(waiting.popleft())
                else:
                    busy.pop(pipe).stop()
                yield outcome
    finally:
        for worker in busy.values():
            worker.stop()


def _serve(pipe: Connection, recipe: Recipe, announces: bool) -> None:
    if announces:
        announce_compiling(has_idle_cores=False)
    with suppress(EOFError, OSError):
        while True:
            pipe.send(perform(pipe.recv(), recipe))
