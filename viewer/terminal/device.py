"""The terminal itself: its modes, its size, and bytes in and out, neither of which ever blocks."""

import contextlib
import math
import os
import select
import struct
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from raster.options import Size
from viewer.terminal import capabilities
from viewer.terminal.capabilities import Capabilities
from viewer.terminal.decoding import Decoder, Input, Reply

if sys.platform == "win32":
    raise OSError("the terminal view needs Linux or macOS, though their terminal may be on Windows, as with ssh or WSL")

import fcntl
import termios
import tty

_OUTPUT = 1
_PATIENCE = 2.0
"""Seconds of silence after which a terminal is taken not to answer, or not to read."""


class HungUp(OSError):
    def __init__(self) -> None:
        super().__init__("the terminal has hung up")


class Device:
    def __init__(self) -> None:
        if not os.isatty(_OUTPUT):
            raise OSError("standard output is not a terminal; with ssh, use ssh -t")
        with contextlib.ExitStack() as stack:
            self._input = os.dup(0) if os.isatty(0) else os.open("/dev/tty", os.O_RDONLY)
            stack.callback(os.close, self._input)
            self._woken, self._waker = os.pipe()
            for end in (self._woken, self._waker):
                os.set_blocking(end, False)
                stack.callback(os.close, end)
            self._resources = stack.pop_all()
        self._decoder, self._unsent = Decoder(), bytearray()
        self.early: list[Input] = []
        """What the user typed while a reply was awaited."""

    def close(self) -> None:
        self._waker = -1
        self._resources.close()

    @property
    def is_ours(self) -> bool:
        """False for a job in the background, which would be stopped for changing the modes."""
        try:
            return os.tcgetpgrp(_OUTPUT) == os.getpgrp()
        except OSError:  # it is not the controlling terminal, so there is no job control
            return True

    @property
    def is_sending(self) -> bool:
        return bool(self._unsent)

    def size(self) -> tuple[Size, Size | None]:
        """The columns and rows, and a cell's pixels if the terminal has said."""
        with _hanging_up():
            rows, columns, width, height = struct.unpack("4H", fcntl.ioctl(_OUTPUT, termios.TIOCGWINSZ, bytes(8)))
        columns, rows = columns or 80, rows or 24
        cell = width // columns, height // rows
        return (columns, rows), cell if all(cell) else None

    @contextmanager
    def raw(self) -> Iterator[tuple[list[object], list[object]]]:
        """Every key arrives at once and as a byte, Ctrl+C and Ctrl+S too. Gives the modes before and after."""
        usual = termios.tcgetattr(self._input)
        try:
            tty.setraw(self._input, termios.TCSANOW)
            yield usual, termios.tcgetattr(self._input)
        finally:
            with contextlib.suppress(termios.error):
                termios.tcsetattr(self._input, termios.TCSANOW, usual)

    @contextmanager
    def guarded(self, modes: tuple[list[object], list[object]], leaving: bytes) -> Iterator[None]:
        command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("guard.py")), repr((*modes, leaving))]
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        with subprocess.Popen(command, stdin=pipe, stderr=quiet, start_new_session=True) as guard:
            try:
                yield
            finally:
                guard.kill()

    def capabilities(self) -> tuple[Capabilities, float]:
        """Also the seconds that the replies took. Call it in raw mode."""
        began = time.perf_counter()
        replies = self.ask(capabilities.queries(os.environ))
        return capabilities.understood(replies, os.environ, self.size()[1]), time.perf_counter() - began

    def ask(self, questions: bytes, expects_reply: bool = True) -> list[str]:
        """Returns once all is sent, and every reply is in, so that none is left for the shell to print."""
        self.send(questions + capabilities.LAST_QUERY * expects_reply)
        replies: list[str] = []
        until = time.perf_counter() + _PATIENCE
        while (left := until - time.perf_counter()) > 0 and (self._unsent or expects_reply):
            unsent, heard = len(self._unsent), self.wait(left)
            self.early += [each for each in heard if not isinstance(each, Reply)]
            answers = [each.text for each in heard if isinstance(each, Reply)]
            replies += answers
            expects_reply &= not any(map(capabilities.LAST_REPLY.fullmatch, answers))
            until = time.perf_counter() + _PATIENCE if answers or len(self._unsent) < unsent else until
        return replies

    def send(self, codes: bytes) -> None:
        """They go out during `wait`."""
        self._unsent += codes

    def wake(self) -> None:
        """Ends a `wait`, from any thread."""
        with contextlib.suppress(OSError):
            os.write(self._waker, b".")

    def wait(self, seconds: float) -> list[Input]:
        """Until input comes, the last byte has gone out, `wake` is called, or this time has passed."""
        until = min(time.perf_counter() + seconds, self._decoder.deadline)
        while True:
            left = None if until == math.inf else max(until - time.perf_counter(), 0)
            ready, has_room, _ = select.select([self._input, self._woken], [_OUTPUT] * self.is_sending, [], left)
            if has_room:
                self._write()
            if ready or not has_room or not self._unsent or left == 0:
                break
        if self._woken in ready:
            os.read(self._woken, 4096)
        data = b""
        if self._input in ready:
            with _hanging_up():
                data = os.read(self._input, 1 << 16)
            if not data:
                raise HungUp
        return self._decoder.feed(data, time.perf_counter())

    def _write(self) -> None:
        # Only for a moment, since the shell shares this flag.
        was_blocking = os.get_blocking(_OUTPUT)
        try:
            os.set_blocking(_OUTPUT, False)
            with _hanging_up(), contextlib.suppress(BlockingIOError):
                del self._unsent[: os.write(_OUTPUT, self._unsent)]
        finally:
            os.set_blocking(_OUTPUT, was_blocking)


@contextmanager
def _hanging_up() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HungUp from error
