"""The window's loop: pygame's events in, and the view-model out."""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import pygame

from raster.options import Size
from viewer.interaction.document import Request
from viewer.interaction.events import Resize
from viewer.interaction.lifetime import running
from viewer.interaction.session import Session
from viewer.interaction.view_model import ViewModel
from viewer.settings import Settings
from viewer.window import marks
from viewer.window.display import desktop_scale, display, open_window, show_pixels
from viewer.window.inputs import Inputs, keyboard_layout

_POLL = 1 / 30
"""Seconds between an idle window's looks at the event queue. pygame's own wait spins a thousand times a second."""
_QUICK_LOAD = 0.25
"""A file that loads within this time opens its window at its own size from the start."""
_SEEN_AFTER = {
    **dict.fromkeys((pygame.WINDOWMINIMIZED, pygame.WINDOWHIDDEN), False),
    **dict.fromkeys((pygame.WINDOWRESTORED, pygame.WINDOWMAXIMIZED, pygame.WINDOWSHOWN, pygame.WINDOWEXPOSED), True),
}
_UNSEEN_STEP = 0.25


def show(request: Request, settings: Settings, motion: str | None = None) -> None:
    """Until the window is closed. Raises OSError with no display, and whatever loading raises."""
    request = replace(request, takes_scene_size="size" not in settings.flags)
    with display(), running(request, settings, motion) as session:
        session.state.jobs.wait(_QUICK_LOAD)
        session.state.jobs.collect()
        with window_on(session) as window:
            while session.state.running:
                window.step(time.perf_counter())
                window.rest()


@contextmanager
def window_on(session: Session) -> Iterator["Window"]:
    state = session.state
    zoom = state.settings.window.ui_scale or desktop_scale()
    with open_window(_zoomed(state.wanted_size or state.window, zoom), "Zoetrope") as native:
        yield Window(session, native, zoom)


class Window:
    def __init__(self, session: Session, native: pygame.Window, zoom: float) -> None:
        self.native, self._zoom = native, zoom
        self._session, self._state = session, session.state
        self._inputs = Inputs()
        self._shown: ViewModel | None = None
        self._early: list[pygame.event.Event] = []
        self._fitted: Resize | None = None
        self._is_seen = True
        session.handle(keyboard_layout())

    def step(self, now: float) -> None:
        """One turn of the loop. The next picture is drawn on other threads while this one is shown."""
        batch, self._early = self._early + pygame.event.get(), []
        self._fit()
        for ours in self._inputs.translate(batch):
            self._session.handle(ours)
        for event in batch:
            self._is_seen = _SEEN_AFTER.get(event.type, self._is_seen)
        view = self._session.step(now, may_draw=self._is_seen)
        if view != self._shown or any(event.type == pygame.WINDOWEXPOSED for event in batch):
            self._present(view)

    def rest(self) -> None:
        """Until a job finishes, an event comes, or the session wants its next step."""
        now = time.perf_counter()
        until = now + (self._session.patience(now) if self._is_seen else _UNSEEN_STEP)
        while not self._state.jobs.wait(min(until - time.perf_counter(), _POLL)) and time.perf_counter() < until:
            self._early = pygame.event.get()
            if self._early:
                return

    def _fit(self) -> None:
        """Tells the session of a new size, or of a move to a screen of another density."""
        if wanted := self._state.wanted_size:
            self.native.size, self._state.wanted_size = _zoomed(wanted, self._zoom), None
        pixels = self.native.get_surface().get_size()
        self._inputs.density = pixels[0] / self.native.size[0]
        fit = Resize(pixels, marks.metrics_at(self._zoom * round(self._inputs.density, 2)))
        if fit != self._fitted:
            self._fitted = fit
            self._session.handle(fit)

    def _present(self, view: ViewModel) -> None:
        before, self._shown, screen = self._shown, view, self.native.get_surface()
        if not before or view.title != before.title:
            self.native.title = view.title
        if view.holds_cursor != bool(before and before.holds_cursor):
            # The mouse then reports steps, and meets no edge.
            with warnings.catch_warnings(action="ignore"):  # pygame expects a window from `set_mode`
                pygame.mouse.set_relative_mode(view.holds_cursor)
        if (picture := view.picture) and (area := screen.get_rect().clip(view.box)):
            is_clear = not picture.shot.options.background
            show_pixels(screen.subsurface(area), picture.frame.color, transparent=is_clear, smooth=True)
        else:
            screen.fill(view.backdrop)
        marks.draw(screen, view.pieces, self._state.metrics.unit[0])
        self.native.flip()
        if picture and not (before and before.picture):
            # Only now, since looking for devices can take a moment.
            self._inputs.gamepads.start()


def _zoomed(size: Size, zoom: float) -> Size:
    return max(1, round(size[0] * zoom)), max(1, round(size[1] * zoom))
