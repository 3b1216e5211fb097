"""A pool of our own, since numba's pools abort under concurrent callers or after a fork."""

import contextlib
import functools
import math
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path, PurePosixPath

_pool: ThreadPoolExecutor


def _make_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(max_workers=1024, thread_name_prefix="raster")  # threads start only when needed


_make_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_make_pool)


def lock_that_forks_wait_for() -> "threading.RLock":
    """For work that takes locks inside other libraries, which a child would inherit with no thread to release them.

    A fork takes these in the reverse of the order they were made in, and all before that of `logging`, imported above.
    """
    lock = threading.RLock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock


def core_count() -> int:
    """The cores that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min(cores, cpu_quota()))


@functools.cache
def cpu_quota(root: str = "/") -> float:
    """In cores: the least that Linux grants this process's control group, or any above it. Infinite if none is set."""
    try:
        groups = Path(root, "proc/self/cgroup").read_text(encoding="utf-8", errors="surrogateescape").splitlines()
    except OSError:
        return math.inf
    least = math.inf
    for _, controllers, path in (group.split(":", 2) for group in groups):
        if controllers and "cpu" not in controllers.split(","):
            continue
        # Version 1 names its controllers, and version 2 does not. A container sees its own group at the mount point.
        mount, files = ("cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]) if controllers else ("", ["cpu.max"])
        own = PurePosixPath(path.lstrip("/"))
        for folder in (Path(root, "sys/fs/cgroup", mount, group) for group in (own, *own.parents)):
            with contextlib.suppress(OSError, ValueError):  # no such group here, or the quota is "max"
                quota, period = map(int, b" ".join((folder / file).read_bytes() for file in files).split())
                least = min(least, quota / period) if quota > 0 else least
    return least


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
