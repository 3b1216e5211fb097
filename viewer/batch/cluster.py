"""The same tasks on a Dask cluster, whose workers have Zoetrope installed and see the same paths."""

from collections import deque
from collections.abc import Generator, Iterator
from typing import Any

from viewer.batch.task import Outcome, Task, about, perform
from viewer.commands.console import describe, say
from viewer.commands.picture import Recipe

_SECONDS_TO_CONNECT = 10
_TASKS_PER_THREAD = 4
"""Enough are submitted to keep every worker busy, and no more, so that the scheduler's memory stays flat."""


def run_on_cluster(tasks: list[Task], recipe: Recipe, address: str) -> Generator[Outcome, None, None]:
    try:
        import distributed
    except ImportError:
        raise ImportError("--cluster needs the cluster extra: pip install distributed") from None
    try:
        client: Any = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except OSError:
        raise OSError(f"no Dask scheduler answers at {address}") from None
    with client:
        if not client.nthreads():
            say(f"waiting for workers to join {address}")
        suspects = []
        for task, result in _results(client, tasks, recipe, _TASKS_PER_THREAD):
            if isinstance(result, distributed.KilledWorker):
                suspects.append(task)
            else:
                yield _outcome(task, result)
        # Dask blames every task that a dying worker held. Alone, only the guilty one fails again.
        for task, result in _results(client, suspects, recipe, 0):
            died = isinstance(result, distributed.KilledWorker)
            yield Outcome(task, about(task, "its workers kept dying")) if died else _outcome(task, result)


def _results(client: Any, tasks: list[Task], recipe: Recipe, per_thread: int) -> Iterator[tuple[Task, Any]]:
    """Each task with its outcome or its exception, as they finish."""
    from distributed import as_completed

    waiting = deque(tasks)
    running: dict[Any, Task] = {}
    finishing: Any = as_completed(loop=client.loop)
    room = 1
    while waiting or running:
        # Asked now and then, since a cluster can grow.
        if len(waiting) % 100 == 0 or room == 1:
            room = max(1, per_thread * sum(client.nthreads().values()))
        while waiting and len(running) < room:
            task = waiting.popleft()
            future = client.submit(perform, task, recipe, pure=False)
            running[future] = task
            finishing.add(future)
        future = next(finishing)
        if future.status not in ("finished", "error"):
            raise OSError("the connection to the cluster was lost; the same command carries on from here")
        yield running.pop(future), future.exception() or future.result()


def _outcome(task: Task, result: Outcome | BaseException) -> Outcome:
    return result if isinstance(result, Outcome) else Outcome(task, about(task, f"on the cluster: {describe(result)}"))
