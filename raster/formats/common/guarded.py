"""The child's side of `guard.py`: it runs one reader after another, until its parent goes."""

import gc
import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from raster.child import Channel
from raster.errors import FormatError, ModelWarning
from raster.formats.common.inputs import noting_absent, noting_files
from raster.formats.source import Source

_parent: Channel | None = None


def allow(size: int) -> None:
    """For a guarded reader whose library is about to read `size` bytes of side files: they earn time and memory."""
    if _parent:
        _parent.send(size)


def serve(parent: Channel) -> None:
    global _parent
    _parent = parent
    parent.send(os.getpid())
    # Collecting while a scene is built finds nothing, again and again. It is done between files instead.
    gc.disable()
    if module := parent.receive():
        with suppress(ImportError):
            import_module(f"raster.formats.{module}")
    while True:
        os.chdir(parent.receive())
        parent.send(_attempt(*parent.receive()))
        # Windows cannot remove a folder that a process is in.
        os.chdir(os.sep)
        gc.collect(0)


def _attempt(read: Callable[..., Any], source: Source, args: Any, kwargs: Any) -> tuple[Any, ...]:
    result, failure = None, None
    with warnings.catch_warnings(record=True) as caught, noting_files() as files, noting_absent() as absent:
        warnings.simplefilter("always")
        try:
            result = read(source, *args, **kwargs)
        except BaseException as error:  # A panic in Rust is no Exception.
            failure = _portable(error, source)
    messages = [str(warning.message) for warning in caught if warning.category is ModelWarning]
    return result, failure, messages, files, absent, source.budget


def _portable(error: BaseException, source: Source) -> BaseException:
    """A library's own exception might not unpickle, and would have the parent import the library."""
    if isinstance(error, FormatError | MemoryError | ImportError):
        return error
    cause = str(error).strip()[:300] or type(error).__name__
    return source.error(cause if isinstance(error, ValueError) else f"the file may be damaged: {cause}")
