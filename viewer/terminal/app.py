"""The terminal's loop: its bytes in as events, and the view-model out as fast as the link takes it."""

import io
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import replace
from typing import Any

from viewer.commands.console import printable
from viewer.interaction import events
from viewer.interaction.document import Request
from viewer.interaction.lifetime import running
from viewer.interaction.session import Session
from viewer.interaction.state import State
from viewer.interaction.view_model import ViewModel
from viewer.link import FPS, Link, paced, thinned
from viewer.settings import Settings
from viewer.terminal.capabilities import Capabilities, chosen_graphics
from viewer.terminal.decoding import Input, Mouse, Paste, Reply
from viewer.terminal.device import Device, HungUp
from viewer.terminal.inputs import INTERRUPT, SUSPEND, Pointer, terminal_keys
from viewer.terminal.screen import Screen

# The other screen; the mouse's buttons, drags and moves, in SGR's encoding; pastes marked; no cursor; no wrapping.
_ENTER = b"\x1b[?1049h\x1b[?1000h\x1b[?1002h\x1b[?1003h\x1b[?1006h\x1b[?2004h\x1b[?25l\x1b[?7l"
_PIXEL_MOUSE = b"\x1b[?1016h"
_LEAVE = b"\x1b[?1016l\x1b[?1006l\x1b[?1003l\x1b[?1002l\x1b[?1000l\x1b[?2004l\x1b[m\x1b[?7h\x1b[?1049l\x1b[?25h"
_HOLD, _SHOW = b"\x1b[?2026h", b"\x1b[?2026l"
"""Between these, a terminal that knows them shows nothing half drawn."""
_END_ANY_IMAGE = b"\x1b\\"
_ARE_YOU_THERE = b"\x1b[5n"
_LONGEST = 200


def show(request: Request, settings: Settings, motion: str | None = None) -> None:
    """Until the user quits. Raises OSError with no terminal, and whatever loading raises."""
    chosen_graphics(os.environ)
    settings = paced(replace(settings, keys=terminal_keys(settings.keys)))
    with closing(Device()) as device, _noting_signals(device) as signals:
        with device.raw():
            terminal, round_trip = device.capabilities()
        view = _View(device, terminal, Link(settings.window.terminal_rate * 1e6, round_trip), signals)
        # The first camera is framed for the size that the session starts with.
        with running(request, settings.with_flags({"size": view.screen.pixels}), motion) as session:
            session.state.jobs.wake = device.wake
            while session.state.running:
                with view.on_screen():
                    view.run(session)
                if session.state.running:
                    _suspend()


class _View:
    def __init__(self, device: Device, terminal: Capabilities, link: Link, signals: set[int]) -> None:
        self._device, self._terminal, self._link, self._signals = device, terminal, link, signals
        self._lay_out()

    def _lay_out(self) -> None:
        self._size = cells, cell = self._device.size()
        self._terminal = terminal = replace(self._terminal, cell=cell or self._terminal.cell)
        self.screen = Screen(terminal, cells, self._link)
        (across, down), step = terminal.pixels_per_cell, (terminal.has_pixel_mouse and terminal.cell) or (1, 1)
        self._pointer = Pointer((across / step[0], down / step[1]))

    @contextmanager
    def on_screen(self) -> Iterator[None]:
        device = self._device
        with _holding_output(), device.raw() as modes, device.guarded(modes, _END_ANY_IMAGE + _SHOW + _LEAVE):
            try:
                device.send(_ENTER + _PIXEL_MOUSE * self._terminal.has_pixel_mouse)
                yield
            finally:
                with suppress(HungUp):
                    device.ask(self.screen.erase() + _LEAVE, self._terminal.answers)
                device.early.clear()
                self._link.forget()

    def run(self, session: Session) -> None:
        """Until the user quits or suspends."""
        device, link = self._device, self._link
        heard, is_new, view = device.early, True, None
        while SUSPEND not in heard and signal.SIGTSTP not in self._signals:
            if signal.SIGHUP in self._signals:
                raise HungUp
            if is_new or device.size() != self._size:
                device.send(self.screen.erase())
                self._lay_out()
                session.handle(events.Resize(self.screen.pixels, self.screen.metrics))
            for event in self._events(heard, session.state):
                session.handle(event)
            now, is_new = time.perf_counter(), False
            session.state.painter.least_shrink = self.screen.least_shrink
            view = thinned(session.step(now, may_draw=link.wait(now) < 1 / FPS), view)
            if not session.state.running:
                break
            patience = self._present(view)
            heard = device.wait(min(patience, session.patience(time.perf_counter())))
        self._signals.discard(signal.SIGTSTP)

    def _present(self, view: ViewModel) -> float:
        """Returns the seconds until it has more to send."""
        device, link, now = self._device, self._link, time.perf_counter()
        if device.is_sending:
            return math.inf
        if not self._terminal.answers:
            link.answered(now)  # all that there is to go by is that it has taken the bytes
        if wait := link.wait(now):
            return wait
        if codes := self.screen.update(view, now):
            device.send(_HOLD + codes + _SHOW + _ARE_YOU_THERE * self._terminal.answers)
            link.sent(len(codes), time.perf_counter())
        return self.screen.patience(now)

    def _events(self, heard: list[Input], state: State) -> Iterator[events.Event]:
        now = time.perf_counter()
        for each in heard:
            match each:
                case Reply("[0n"):
                    self._link.answered(now)
                case Mouse():
                    yield from self._pointer.translate(each, now)
                case Paste(text) if state.search:
                    yield from (events.KeyDown(letter.lower(), typed=letter) for letter in printable(text[:_LONGEST]))
                case events.KeyDown() if each == INTERRUPT:
                    raise KeyboardInterrupt
                case events.KeyDown():
                    yield replace(each, brief=True)


def _suspend() -> None:
    """As Ctrl+Z does: the whole job stops, and this returns when it is resumed."""
    with suppress(OSError), _handling({signal.SIGTSTP: signal.SIG_DFL}):
        os.kill(0 if os.tcgetpgrp(1) == os.getpgrp() else os.getpid(), signal.SIGTSTP)


@contextmanager
def _noting_signals(device: Device) -> Iterator[set[int]]:
    """They are only noted, so that a second hang-up cannot cut short the saving of edits."""
    noted: set[int] = set()

    def note(number: int, _: object) -> None:
        noted.add(number)
        device.wake()

    with _handling(dict.fromkeys((signal.SIGHUP, signal.SIGTSTP, signal.SIGWINCH), note)):
        yield noted


@contextmanager
def _handling(handlers: dict[signal.Signals, Any]) -> Iterator[None]:
    with ExitStack() as stack:
        for number, handler in handlers.items() if threading.current_thread() is threading.main_thread() else ():
            stack.callback(signal.signal, number, signal.signal(number, handler) or signal.SIG_DFL)
        yield


@contextmanager
def _holding_output() -> Iterator[None]:
    """What is printed meanwhile, such as picked paths and warnings, comes out once the usual screen is back."""
    held = io.StringIO()
    try:
        with redirect_stdout(held), redirect_stderr(held if sys.stderr.isatty() else sys.stderr):
            yield
    finally:
        with suppress(OSError):
            print(held.getvalue(), end="", flush=True)
