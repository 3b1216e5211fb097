"""Messages for people, which go to standard error."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from raster.formats.common.letters import printable as printable


def say(text: str) -> None:
    # A terminal that has closed takes no more, and the work of ending must go on. On one, first wipe any progress bar.
    with suppress(OSError):
        sys.stderr.write("\r\x1b[K" * sys.stderr.isatty() + f"zoetrope: {printable(text)}\n")
        sys.stderr.flush()


def describe(error: BaseException) -> str:
    """One line, with no Python in it unless the fault is ours."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, ValueError | OSError | ImportError):
        return str(error)
    return f"internal error: {error!r} (ZOETROPE_TRACEBACK=1 shows where)"


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    say(f"warning: {message}")


@functools.cache
def say_compiling() -> None:
    say("compiling for this machine, which takes a few seconds and happens once")


def announce_compiling() -> None:
    """Says once, if a kernel has to be compiled, why the wait is long."""
    from raster.jit.kernel import set_compile_notice

    set_compile_notice(say_compiling)


@contextmanager
def progress_bar(total: int, unit: str) -> Iterator[Callable[[], object]]:
    """Gives a function to call after each step. It draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, leave=False, dynamic_ncols=True) as bar:
        yield bar.update
