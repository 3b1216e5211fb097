"""Runs a reader in a child process, so that native code which crashes, hangs or eats memory ends in a FormatError.

A child that did well is kept for the next file, which saves starting it and its library.
"""

import atexit
import os
import threading
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from raster.child import ENDED, Child
from raster.errors import ModelWarning
from raster.formats.catalog import IN_CHILD
from raster.formats.common.budget import UNPACKED_BYTES
from raster.formats.common.guarded import serve
from raster.formats.common.inputs import note_absent, note_file
from raster.formats.source import Source

P = ParamSpec("P")
R = TypeVar("R")

SECONDS = 30
"""Of processor time, and as much again for each megabyte read. A busy machine therefore refuses nothing."""
MEMORY = 2 << 30
MEMORY_RATIO = 100
"""Past MEMORY, a child may hold this many times the bytes read."""

_MOST_MEMORY = 4 * UNPACKED_BYTES
_KEPT_MEMORY = 500 << 20
"""A child that grew past this is not kept, since libraries seldom give memory back."""
_GLANCE = 0.05
_idle: "list[_Child]" = []


def guarded(read: Callable[Concatenate[Source, P], R], source: Source, *args: P.args, **kwargs: P.kwargs) -> R:
    """`read(source, …)`, in a child. It is a module's own function, and what it takes and returns can be pickled.

    Its warnings, the files that it notes and what it spends of the budget arrive as if it had run here.
    """
    child = _take()
    try:
        reply = child.ask((read, source, args, kwargs), max(source.size, source.budget.packed))
    except ENDED:
        ending = child.stop()
        raise source.error(child.offence or f"the file may be damaged: it crashed its reader ({ending})") from None
    except BaseException:
        child.stop()
        raise
    result, error, messages, files, absent, source.budget = reply
    if error or child.is_spent:
        child.stop()
    else:
        _idle.append(child)
    for path in files:
        note_file(path)
    for path in absent:
        note_absent(path)
    for message in messages:
        warnings.warn(message, ModelWarning, stacklevel=2)
    if error:
        raise error
    return cast(R, result)


def start_ahead(paths: Iterable[Path]) -> None:
    """If one of these will need a child, it starts now, and imports its library while the caller does its own."""
    if not _idle and (module := next(filter(None, (IN_CHILD.get(path.suffix.lower()) for path in paths)), None)):
        _idle.append(_Child(module))


class _Child(Child):
    def __init__(self, module: str = "") -> None:
        super().__init__(serve)
        with suppress(*ENDED):
            self.send(module)
        self.offence = ""
        self.is_spent = False
        self._pid = self._size = 0

    def ask(self, request: object, size: int) -> Any:
        # On Windows, `process` may be only a launcher.
        self._pid, self._size = self._pid or self.receive(), size
        done = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(done,), daemon=True)
        watcher.start()
        try:
            self.send(os.getcwd())
            self.send(request)
            while isinstance(reply := self.receive(), int):
                self._size += reply
            return reply
        finally:
            done.set()
            watcher.join()

    def _watch(self, done: threading.Event) -> None:
        import psutil

        with suppress(psutil.Error):
            child = psutil.Process(self._pid)
            first = last = sum(child.cpu_times()[:2])
            still = 0.0
            while not done.wait(_GLANCE):
                used, held = sum(child.cpu_times()[:2]), child.memory_info().rss
                # Counted in glances, so that the time for which the machine slept or the job was stopped is not.
                last, still = used, still + _GLANCE if used == last else 0
                self.offence = _offence(used - first, still, held, self._size)
                self.is_spent |= held > _KEPT_MEMORY or bool(self.offence)
                if self.offence:
                    self.process.kill()
                    return


def _offence(used: float, still: float, held: int, size: int) -> str:
    seconds, memory = SECONDS * (1 + size / 1e6), min(MEMORY + MEMORY_RATIO * size, _MOST_MEMORY)
    if held > memory:
        return f"reading it takes more memory than the limit of {memory / 2**30:.1f} GiB for a file of its size"
    if used > seconds:
        return f"reading it takes longer than the limit of {seconds:,.0f} seconds for a file of its size"
    return f"the file may be damaged: its reader hung for {SECONDS} seconds" if still > SECONDS else ""


def _take() -> _Child:
    with suppress(IndexError):
        while (child := _idle.pop()).process.poll() is not None:
            child.stop()
        return child
    return _Child()


@atexit.register
def _stop_idle() -> None:
    while _idle:
        _idle.pop().stop()


def _disown() -> None:
    """After a fork, the children are still the parent's. One marked as ended is not signalled or waited for."""
    for child in _idle:
        child.process.returncode = 0
    _stop_idle()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)
