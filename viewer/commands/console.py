"""Messages for people, which go to standard error."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from raster.formats.common.source import printable as printable


def say(text: str) -> None:
    # On a terminal, first wipe any progress bar from the line.
    print("\r\x1b[K" * sys.stderr.isatty() + f"zoetrope: {printable(text)}", file=sys.stderr, flush=True)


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


def announce_compiling(has_idle_cores: bool = True) -> None:
    """Says once, if a kernel has to be compiled, why the wait is long."""
    from raster.jit.kernel import set_compile_notice

    @functools.cache
    def announce() -> None:
        say("compiling for this machine, which takes a few seconds and happens once")
        if has_idle_cores:
            from viewer import head_start

            head_start.start()

    set_compile_notice(announce)


@contextmanager
def progress_bar(total: int, unit: str) -> Iterator[Callable[[], object]]:
    """Gives a function to call after each step. It draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, leave=False, dynamic_ncols=True) as bar:
        yield bar.update
