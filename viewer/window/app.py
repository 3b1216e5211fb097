"""The window's loop: pygame's events in, and the view-model out."""

import time
from dataclasses import replace

import pygame

from viewer.commands.opening import Opener
from viewer.interaction.document import Request
from viewer.interaction.events import Resize
from viewer.interaction.lifetime import running
from viewer.interaction.session import Session
from viewer.interaction.view_model import ViewModel
from viewer.settings import Settings
from viewer.window import marks
from viewer.window.display import display, open_window, show_pixels
from viewer.window.inputs import Inputs

_POLL = 1 / 30
"""Seconds between an idle window's looks at the event queue. pygame's own wait spins a thousand times a second."""
_QUICK_LOAD = 0.25
"""A file that loads within this time opens its window at its own size from the start."""


def show(request: Request, settings: Settings, motion: str | None = None) -> None:
    """Until the window is closed. Raises OSError with no display, and whatever loading raises."""
    request = replace(request, takes_scene_size="size" not in settings.flags)
    with display(), running(request, settings, motion) as session:
        session.state.jobs.wait(_QUICK_LOAD)
        session.state.jobs.collect()
        window = Window(session)
        while session.state.running:
            window.step(time.perf_counter())
            window.rest()
        pygame.display.quit()


def run(files, settings, *, opener=None, assets=None, aim=None, up=None, motion=None):  # type: ignore[no-untyped-def]
    show(Request(tuple(files), opener or Opener(assets), up, aim), settings, motion)


class Window:
    def __init__(self, session: Session) -> None:
        self._session, self._state = session, session.state
        self._inputs = Inputs()
        self._shown: ViewModel | None = None
        self._early: list[pygame.event.Event] = []
        self._open()

    def step(self, now: float) -> None:
        """One turn of the loop. The next picture is drawn on other threads while this one is shown."""
        batch, self._early = self._early + pygame.event.get(), []
        for event in self._inputs.translate(batch):
            self._session.handle(event)
        was_open = self._state.is_open
        view = self._session.step(now)
        if self._state.is_open and not was_open and self._state.window != pygame.display.get_window_size():
            self._open()
        if view != self._shown or any(event.type == pygame.WINDOWEXPOSED for event in batch):
            self._present(view)

    def rest(self) -> None:
        """Until a job finishes, an event comes, or the session wants its next step."""
        until = time.perf_counter() + self._session.patience(time.perf_counter())
        while not self._state.jobs.wait(min(until - time.perf_counter(), _POLL)) and time.perf_counter() < until:
            self._early = pygame.event.get()
            if self._early:
                return

    def _present(self, view: ViewModel) -> None:
        before, self._shown, screen = self._shown, view, pygame.display.get_surface()
        assert screen is not None
        if not before or view.title != before.title:
            pygame.display.set_caption(view.title)
        if view.holds_cursor != bool(before and before.holds_cursor):
            # Grabbed and hidden, the mouse reports steps and meets no edge.
            pygame.event.set_grab(view.holds_cursor)
            pygame.mouse.set_visible(not view.holds_cursor)
        if picture := view.picture:
            area = screen.subsurface(screen.get_rect().clip(view.box))
            show_pixels(area, picture.frame.color, transparent=not picture.shot.options.background, smooth=True)
        else:
            screen.fill(view.backdrop)
        marks.draw(screen, view.pieces, 1)
        pygame.display.flip()

    def _open(self) -> None:
        """The desktop may give another size than was asked for."""
        open_window(self._state.window, "Zoetrope")
        self._shown = None
        self._session.handle(Resize(pygame.display.get_window_size(), marks.metrics_at(1)))
