"""The window's loop: events in, time on, and the newest picture out under its overlay."""

import sys
import time
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pygame

from raster.arrays import Vector
from raster.errors import ModelWarning
from raster.scene.scene import Scene
from viewer.commands import console
from viewer.interaction.document import Aim, Request
from viewer.interaction.events import Resize
from viewer.interaction.painter import Picture
from viewer.interaction.session import Session
from viewer.settings import Settings
from viewer.window.display import display, open_window, show_pixels
from viewer.window.inputs import Inputs
from viewer.window.overlay import Layout, Overlay

_POLL, _SLOW_POLL = 1 / 125, 1 / 30
"""Seconds between looks at the event queue. pygame's own wait spins a thousand times a second."""
_IDLE_AFTER = 1.0
"""Seconds with no event and nothing new to show."""
_IDLE_POLLS = 8
"""An idle window takes a whole turn of the loop, which notices changed files, only after this many looks."""
_QUICK_LOAD = 0.25
"""A file that loads within this time opens its window at its own size from the start."""
_SWITCH_INTERVAL = 0.0003
"""Python's own 5 ms would be paid at every stage of every frame while another thread is busy."""


def run(
    files: Sequence[Path],
    settings: Settings,
    *,
    assets: Path | None = None,
    aim: Aim | None = None,
    up: Vector | None = None,
    motion: str | None = None,
) -> None:
    """Shows the files until the window is closed. Raises OSError with no display, and whatever loading them raises.

    `aim` gives their first camera, `up` holds for every scene that the window opens, and `motion` starts playing.
    """
    with responsive_threads(), _heard_warnings() as heard, display():
        session = Session(Request(tuple(files), assets, up, aim or Scene.default_camera), settings, motion)
        try:
            session.state.jobs.wait(_QUICK_LOAD)
            session.state.jobs.collect()
            window = Window(session, _title(Request(tuple(files)), False))
            while session.state.running:
                while heard:
                    session.state.notices.say(heard.popleft(), "warning")
                window.step(time.perf_counter())
                window.rest()
            pygame.display.quit()
            session.finish()
        finally:
            session.close()
            session.rescue()


class Window:
    def __init__(self, session: Session, title: str) -> None:
        self._session, self._state = session, session.state
        self._inputs, self._overlay = Inputs(), Overlay(session.state)
        self._title, self._size = title, session.state.size
        self._shown: tuple[Picture | None, Layout] | None = None
        self._holds_cursor = False
        self._stirred = time.perf_counter()
        self._early: list[pygame.event.Event] = []
        open_window(self._size, title)
        self._adopt_size()

    def step(self, now: float) -> None:
        """One turn of the loop. The next picture is drawn on other threads while this one is shown."""
        batch, self._early = self._early + pygame.event.get(), []
        for event in self._inputs.translate(batch):
            self._session.handle(event)
        was_open = self._state.is_open
        self._session.tick(now)
        if self._state.is_open and not was_open and self._state.size != pygame.display.get_window_size():
            open_window(self._state.size, self._title)
            self._adopt_size()
        self._follow_state()
        showing = self._state.painter.picture, self._overlay.layout()
        if batch or showing != self._shown:
            self._stirred = time.perf_counter()
        if showing != self._shown or any(event.type == pygame.WINDOWEXPOSED for event in batch):
            self._shown = showing
            self._present(*showing)

    def rest(self) -> None:
        """Until a job finishes, the next frame is allowed, or it is time to look for events."""
        state, now = self._state, time.perf_counter()
        if state.jobs.busy("draw"):
            # No event could start another frame yet, and a turn of the loop would take time from this one.
            state.jobs.wait(_SLOW_POLL)
        elif now - self._stirred < _IDLE_AFTER or state.jobs.pending or state.notices.messages:
            until_frame = state.painter.next_frame(now)
            state.jobs.wait(until_frame if 0 < until_frame < _POLL else _POLL)
        else:
            self._doze()

    def _doze(self) -> None:
        for _ in range(_IDLE_POLLS):
            time.sleep(_SLOW_POLL)
            self._early = pygame.event.get()
            if self._early:
                return

    def _present(self, picture: Picture | None, layout: Layout) -> None:
        screen = pygame.display.get_surface()
        assert screen is not None
        if picture:
            show_pixels(screen, picture.frame.color, transparent=not picture.shot.options.background, smooth=True)
        else:
            screen.fill([round(255 * part) for part in (*self._state.options().background, (0, 0, 0))[0]])
        layout.draw(screen)
        pygame.display.flip()

    def _follow_state(self) -> None:
        state = self._state
        if state.is_open and (title := _title(state.document.request, state.document.history.unsaved)) != self._title:
            pygame.display.set_caption(title)
            self._title = title
        if state.mouse_look != self._holds_cursor:
            # Grabbed and hidden, the mouse reports steps and meets no edge.
            self._holds_cursor = state.mouse_look
            pygame.event.set_grab(state.mouse_look)
            pygame.mouse.set_visible(not state.mouse_look)

    def _adopt_size(self) -> None:
        """The desktop may have given another size than was asked for."""
        self._session.handle(Resize(pygame.display.get_window_size()))


def _title(request: Request, unsaved: bool) -> str:
    return console.printable(f"{'*' * unsaved}{request.title} - Zoetrope")


@contextmanager
def responsive_threads() -> Iterator[None]:
    before = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_INTERVAL)
    try:
        yield
    finally:
        sys.setswitchinterval(before)


@contextmanager
def _heard_warnings() -> Iterator[deque[str]]:
    """Collects what readers warn of, from any thread and at every reload, and passes it on as before."""
    heard: deque[str] = deque()
    with warnings.catch_warnings():
        show = warnings.showwarning

        def hear(message: Warning | str, category: type[Warning], *rest: Any, **named: Any) -> None:
            if issubclass(category, ModelWarning):
                heard.append(str(message))
            show(message, category, *rest, **named)

        warnings.showwarning = hear
        warnings.simplefilter("always", ModelWarning)
        yield heard
