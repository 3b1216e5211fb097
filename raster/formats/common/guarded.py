"""The child's side of `guard.py`: it runs one reader after another, until its parent goes."""

import os
import pickle
import sys
import warnings
from collections.abc import Callable
from typing import IO, Any

from raster.errors import FormatError, ModelWarning
from raster.formats.common.source import Source, noting_files

_replies: IO[bytes] | None = None


def allow(size: int) -> None:
    """For a guarded reader whose library is about to read `size` bytes of side files: they earn time and memory."""
    _send(size)


def serve() -> None:
    global _replies
    # The pipes move aside, since libraries print.
    requests, _replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    if sys.platform == "linux":
        _end_with(os.dup(2))
    for standard in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _send(os.getpid())
    while requests.peek(1):
        os.chdir(pickle.load(requests))
        _send(_attempt(*pickle.load(requests)))
        # Windows cannot remove a folder that a process is in.
        os.chdir(os.sep)


def _send(message: object) -> None:
    if _replies:
        pickle.dump(message, _replies, pickle.HIGHEST_PROTOCOL)
        _replies.flush()


def _attempt(read: Callable[..., Any], source: Source, args: Any, kwargs: Any) -> tuple[Any, ...]:
    result, failure = None, None
    with warnings.catch_warnings(record=True) as caught, noting_files() as files:
        warnings.simplefilter("always")
        try:
            result = read(source, *args, **kwargs)
        except BaseException as error:  # A panic in Rust is no Exception.
            failure = _portable(error, source)
    messages = [str(warning.message) for warning in caught if warning.category is ModelWarning]
    return result, failure, messages, files, source.budget


def _portable(error: BaseException, source: Source) -> BaseException:
    """A library's own exception might not unpickle, and would have the parent import the library."""
    if isinstance(error, FormatError | MemoryError | ImportError):
        return error
    cause = str(error).strip()[:300] or type(error).__name__
    return source.error(cause if isinstance(error, ValueError) else f"the file may be damaged: {cause}")


def _end_with(pipe: int) -> None:
    """When the parent's end of this unused pipe closes, SIGIO ends us, even while native code holds the GIL."""
    import fcntl

    fcntl.fcntl(pipe, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)
