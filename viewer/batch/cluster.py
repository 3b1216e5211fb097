"""The same tasks on a Dask cluster, whose workers have Zoetrope installed and see the same paths."""

import atexit
import functools
import logging
import pickle
import time
from collections import Counter, deque
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError
from typing import Any

from raster.extras import how_to_install
from viewer.batch.task import Outcome, Task, about
from viewer.batch.workers import Workers
from viewer.commands.console import describe, say
from viewer.commands.picture import Recipe

_SECONDS_TO_CONNECT = 10
_TASKS_PER_THREAD = 4
"""Enough are submitted to keep every worker busy, and no more, so that the scheduler's memory stays flat."""
_ATTEMPTS = 3
"""At a task that the cluster loses, as when a machine goes or the scheduler restarts."""

_workers = Workers()
"""Dask's threads cannot be stopped, and a crash would take them all, so each draws in a process of its own."""
atexit.register(_workers.stop)


def run_on_cluster(tasks: list[Task], recipe: Recipe, seconds: float, address: str) -> Generator[Outcome, None, None]:
    try:
        import distributed
    except ImportError:
        raise ImportError(how_to_install("cluster", "--cluster")) from None
    # It warns of losses that it or we then make good.
    logging.getLogger("distributed.client").setLevel(logging.ERROR)
    try:
        client: Any = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except OSError:
        raise OSError(f"no Dask scheduler answers at {address}") from None
    waiting, losses = deque(tasks), Counter[Task]()
    with client:
        if not client.nthreads():
            say(f"waiting for workers to join {address}")
        for task, future in _finished(client, waiting, recipe, seconds):
            try:
                yield future.result()
            except (CancelledError, distributed.KilledWorker, OSError):
                losses[task] += 1
                if losses[task] < _ATTEMPTS:
                    waiting.append(task)
                else:
                    yield Outcome(task, about(task, f"the cluster lost it {_ATTEMPTS} times"))
            except Exception as error:
                hint = "; its workers need Zoetrope installed" if isinstance(error, ImportError) else ""
                yield Outcome(task, about(task, f"on the cluster: {describe(error)}{hint}"))


def _finished(client: Any, waiting: deque[Task], recipe: Recipe, seconds: float) -> Iterator[tuple[Task, Any]]:
    """Each task with its future, as they end. `waiting` may grow meanwhile."""
    from distributed import as_completed

    running: dict[Any, Task] = {}
    finishing: Any = as_completed(loop=client.loop)
    room = 1
    while waiting or running:
        while client.status == "connecting":
            time.sleep(0.1)
        if client.status != "running":
            raise OSError("the connection to the cluster was lost; the same command carries on from here")
        # Asked now and then, since a cluster can grow.
        if len(waiting) % 100 == 0 or room == 1:
            room = max(1, _TASKS_PER_THREAD * sum(client.nthreads().values()))
        while waiting and len(running) < room:
            call = pickle.dumps(functools.partial(_perform, task := waiting.popleft(), recipe, seconds))
            # The scheduler unpickles what it is sent. A lambda travels by value, so it need not have our package.
            future = client.submit(lambda call: pickle.loads(call)(), call, pure=False)
            running[future] = task
            finishing.add(future)
        yield running.pop(future := next(finishing)), future


def _perform(task: Task, recipe: Recipe, seconds: float) -> Outcome:
    return _workers.perform(task, recipe, seconds)
