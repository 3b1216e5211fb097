"""The command line's way in: chooses the command, and turns whatever goes wrong into one line."""

import errno
import gc
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from viewer.commands import COMMANDS, console

_CLOSED_PIPE = 128 + 13


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    command = words.pop(0) if words and words[0] in COMMANDS else "show"
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name may hold letters that the console's code page lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = console.show_warning
            status: int = import_module(f"viewer.commands.{command}").main(words)
        sys.stdout.flush()
    except SystemExit as exit:
        # argparse ends --help and usage errors this way.
        return int(exit.code or 0)
    except KeyboardInterrupt:
        console.say("interrupted")
        return 128 + signal.SIGINT
    except Exception as error:
        if _is_closed_pipe(error):
            return _CLOSED_PIPE
        if os.environ.get("ZOETROPE_TRACEBACK"):
            raise
        console.say(console.describe(error))
        return 1
    return status


def _is_closed_pipe(error: Exception) -> bool:
    """Windows reports one as an invalid argument."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None and not sys.stdout.isatty()
    return isinstance(error, BrokenPipeError)


def run() -> NoReturn:
    """`main` as a whole process, with the short cuts that a library must not take."""
    # BLAS would start a thread per core on import, and they spin while ours draw.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Imports and scene graphs make many objects and next to no garbage.
    gc.set_threshold(200_000)
    # Unwinding removes unfinished files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A terminal that closes sends SIGHUP, which nohup has us ignore. SIGBREAK is Ctrl+Break on Windows.
    for number in filter(None, (getattr(signal, name, None) for name in ("SIGHUP", "SIGBREAK"))):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt_once)
    sys.unraisablehook = _interrupt_again
    status = main()
    if status == _CLOSED_PIPE:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # A closed window may leave a load or a compilation running, and Python would wait for it.
    if any(thread.name.startswith(("zoetrope-load", "zoetrope-draw")) for thread in threading.enumerate()):
        sys.stdout.flush()
        os._exit(status)
    gc.freeze()
    sys.exit(status)


def _interrupt_once(number: int, _frame: object) -> NoReturn:
    """Both the shell and the terminal may send a hangup, and the second would break off the clearing up."""
    signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _interrupt_again(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl+C that lands in a finalizer, and the compiler runs thousands of those."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.01, signal.raise_signal, [signal.SIGTERM]).start()
    else:
        sys.__unraisablehook__(lost)
