"""A pool of our own, since numba's pools abort under concurrent callers or after a fork."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

_pool: ThreadPoolExecutor


def _make_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(max_workers=1024, thread_name_prefix="raster")  # threads start only when needed


_make_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_make_pool)


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_parallel(task: Callable[[int], object], count: int) -> None:
    """Calls task(0) … task(count − 1) at once, the first on this thread, and waits for them all."""
    others = [_pool.submit(task, index) for index in range(1, count)]
    try:
        task(0)
    finally:
        for other in others:
            other.result()


def start_beside(task: Callable[[], object]) -> Future[object]:
    """Returns once another thread is on the task, which soon lets go of the GIL. Else it would wait for ours."""
    has_started = threading.Lock()
    has_started.acquire()

    def run() -> object:
        has_started.release()
        return task()

    future = _pool.submit(run)
    has_started.acquire()
    return future
