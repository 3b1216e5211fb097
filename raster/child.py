"""A Python process that exchanges pickles with its parent, for work that may crash or have to be stopped.

It is a plain interpreter on pipes: multiprocessing would import the caller's script again, and a daemonic worker,
such as Dask's, may not use it.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, cast

ENDED = (EOFError, OSError, pickle.UnpicklingError)
"""What a `Channel` raises once the process at its other end has gone."""

_START = "import sys; sys.path[:] = sys.argv[3:]; from raster.child import _start; _start(*sys.argv[1:3])"


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    def send(self, message: object) -> None:
        pickle.dump(message, self._outgoing, pickle.HIGHEST_PROTOCOL)
        self._outgoing.flush()

    def receive(self) -> Any:
        return pickle.load(self._incoming)


class Child(Channel):
    """Runs `serve`, a module's own function, with the channel's other end. What it prints is dropped."""

    def __init__(self, serve: Callable[[Channel], object]) -> None:
        # -P keeps the working folder, which may hold a stranger's files, off the path. With a group or a console of its
        # own, the child does not hear Ctrl+C. A session of its own would also get its own share of the processor.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, serve.__module__, serve.__name__, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            process_group=0,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        super().__init__(cast(IO[bytes], self.process.stdout), cast(IO[bytes], self.process.stdin))

    def stop(self) -> str:
        """Returns how it ended."""
        self.process.kill()
        status = self.process.wait()
        for pipe in (self._incoming, self._outgoing, cast(IO[bytes], self.process.stderr)):
            with suppress(OSError):
                pipe.close()
        return f"{signal.strsignal(-status)}".lower() if status < 0 else f"status {status}"


def _start(module: str, function: str) -> None:
    from importlib import import_module

    # The pipes move aside, since libraries print.
    channel = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    if sys.platform == "linux":
        _end_with(os.dup(2))
        _widen(1)
    for standard in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(*ENDED):
        getattr(import_module(module), function)(channel)


def _widen(pipe: int) -> None:
    """Large arrays then pass sooner. Linux refuses once a user's pipes hold too much."""
    import fcntl

    with suppress(OSError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 18)


def _end_with(pipe: int) -> None:
    """When the parent's end of this unused pipe closes, SIGIO ends us, even while native code holds the GIL."""
    import fcntl

    fcntl.fcntl(pipe, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)
