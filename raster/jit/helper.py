"""A second process, which compiles kernels that this one will soon need while this one compiles others.

Nothing depends on it: a kernel that it has not begun, does not know or fails at is compiled here.
"""

import atexit
import importlib
import os
import queue
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from raster.child import ENDED, Channel, Child
from raster.jit.threads import core_count

_IDLE_SECONDS = 3
"""Then it ends, and gives its memory back."""

_Job = Future[bytes | None]
_jobs: dict[str, _Job] = {}
_waiting: "queue.SimpleQueue[tuple[str, list[str], _Job]]" = queue.SimpleQueue()
_clerk: threading.Thread | None = None
_is_wanted = True


def do_without() -> None:
    """For a process that is one of several, which keep the cores busy as it is."""
    global _is_wanted
    _is_wanted = False


def _forget() -> None:
    _jobs.clear()
    do_without()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)


def _can_help() -> bool:
    is_worker = "multiprocessing" in sys.modules and sys.modules["multiprocessing"].parent_process()
    # In a frozen program, or one that embeds Python, `sys.executable` may be that program.
    is_python = Path(sys.executable or "").name.lower().startswith("python") and not hasattr(sys, "frozen")
    return _is_wanted and is_python and not is_worker and core_count() > 1


def offer(name: str, modules: list[str]) -> None:
    """Importing these modules makes the kernel of this name, unless something makes it later."""
    global _clerk
    if name in _jobs or not _can_help():
        return
    _jobs[name] = job = _Job()
    _waiting.put((name, modules, job))
    if not (_clerk and _clerk.is_alive()):
        _clerk = threading.Thread(target=_hand_out, name="raster-compile", daemon=True)
        with suppress(RuntimeError):  # no more threads are allowed
            _clerk.start()


def is_at(name: str) -> bool:
    return name in _jobs and _jobs[name].running()


def take_back(name: str) -> bytes | None:
    """The object code, waited for if it has been begun. None leaves the kernel to the caller."""
    job = _jobs.pop(name, None)
    return None if job is None or job.cancel() else job.result()


def _hand_out() -> None:
    try:
        child = Child(_serve)
        atexit.register(child.process.wait)
        atexit.register(child.process.kill)
        try:
            child.receive()
            while True:
                _have_done(child, *_waiting.get(timeout=_IDLE_SECONDS))
        finally:
            child.stop()
    except queue.Empty:
        pass
    except ENDED:
        do_without()


def _have_done(child: Child, name: str, modules: list[str], job: _Job) -> None:
    if job.set_running_or_notify_cancel():
        code = None
        try:
            child.send((name, modules))
            code = child.receive()
        finally:
            job.set_result(code)


def _serve(parent: Channel) -> None:
    import gc

    from raster.jit.kernel import check_numba, code_named

    gc.set_threshold(200_000)
    do_without()
    check_numba()
    parent.send("ready")
    while True:
        name, modules = parent.receive()
        for module in modules:
            importlib.import_module(module)
        parent.send(code_named(name))
