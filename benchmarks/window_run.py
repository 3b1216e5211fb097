"""The real window at 1280×800, worked by events in real time."""

import contextlib
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from raster import Scene
from viewer.interaction import events
from viewer.interaction.bindings import Binding
from viewer.interaction.document import Request
from viewer.interaction.session import Session
from viewer.settings import load_settings
from viewer.window.app import window_on

SECONDS = 1.5
"""For each frame rate."""


class Run:
    def __init__(self, model: Path | Scene, **window: Any) -> None:
        window = {"refine_passes": 0, "max_fps": 1000} | window
        settings = load_settings(Path(os.devnull)).with_flags({"size": (1280, 800)})
        request = Request((model,)) if isinstance(model, Path) else Request(scene=model)
        self.session = Session(request, replace(settings, window=replace(settings.window, **window)))
        self.closing = contextlib.ExitStack()
        self.closing.callback(self.session.close)
        self.state, self.window = self.session.state, self.closing.enter_context(window_on(self.session))
        self.stall = 0.0
        self._dragging_since: float | None = None
        while self.state.painter.picture is None:
            self.stall = max(self.stall, timed(self.turn))

    def pause(self) -> None:
        self.state.document.player.paused = True

    def watch(self) -> None:
        self.run_for(0.1)

    def walk(self) -> None:
        self.press("v")
        self.run_for(1)
        if not self.state.view.walker:
            raise RuntimeError("the walk did not begin")
        self.session.handle(events.KeyDown("w"))

    def pick_and_drag(self) -> None:
        self.pick()
        self._grab()

    def _grab(self) -> None:
        self.answer(events.MouseDown("mouse1", (640, 400)))
        self._dragging_since = time.perf_counter()

    def turn(self) -> None:
        if self._dragging_since:
            self.session.handle(
                events.MouseMove((650 + round(1000 * (time.perf_counter() - self._dragging_since)), 400))
            )
        self.window.step(time.perf_counter())
        self.window.rest()

    def settle(self) -> None:
        """Until the window shows the result of all that was sent."""
        while True:
            self.window.step(time.perf_counter())
            picture = self.state.painter.picture
            if not self.state.jobs.busy("ask") and picture.shot.same_picture(self.state.shot()):
                return
            self.window.rest()

    def answer(self, *sent: events.Event) -> float:
        """Seconds until these events have had their answer, which is before it is drawn."""
        self.run_for(0.05)
        while self.state.jobs.pending:
            self.state.jobs.wait()
            self.state.jobs.collect()
        start = time.perf_counter()
        for event in sent:
            self.session.handle(event)
        while self.state.jobs.busy("ask"):
            self.state.jobs.wait()
            self.state.jobs.collect()
        return time.perf_counter() - start

    def press(self, chord: str) -> float:
        key = Binding.parse(chord)
        return self.answer(events.KeyDown(key.key, key.modifiers), events.KeyUp(key.key))

    def run_for(self, seconds: float, each_turn: Callable[[], object] = lambda: None) -> float:
        """Returns the rate of new pictures."""
        start, pictures, last = time.perf_counter(), 0, self.state.painter.picture
        while (elapsed := time.perf_counter() - start) < seconds:
            each_turn()
            self.turn()
            pictures += self.state.painter.picture is not last
            last = self.state.painter.picture
        return pictures / elapsed

    def orbit(self) -> float:
        self.session.handle(events.KeyDown("left"))
        self.run_for(0.4)
        rate = self.run_for(SECONDS)
        self.session.handle(events.KeyUp("left"))
        self.press("home")
        self.run_for(0.5)
        return rate

    def drag(self) -> float:
        self._grab()
        self.run_for(0.6)
        rate = self.run_for(SECONDS)
        self._dragging_since = None
        self.press("esc")
        return rate

    def pick(self) -> float:
        """Selects something near the middle of the picture."""
        self.settle()
        shot = self.state.shot()
        pixel = next((x, 400) for x in range(640, 1280, 8) if shot.pick((x, 400)))
        click = events.MouseDown("mouse1", pixel, frozenset({"ctrl"}))
        seconds = statistics.median(self.answer(click) for _ in range(5))
        self.settle()
        if not self.state.shot().halo:
            raise RuntimeError("the pick selected nothing")
        return seconds

    def undo(self) -> float:
        self.press("x")
        self.settle()
        return timed(lambda: (self.session.handle(events.KeyDown("z", frozenset({"ctrl"}))), self.settle()))

    def reaction(self) -> float:
        """Seconds from a key to its picture, in a view that has rested for long enough to begin refining."""
        self.run_for(0.6)
        return timed(lambda: (self.session.handle(events.KeyDown("f7")), self.settle()))

    def idle(self) -> float:
        """The share of one core, once the last message has faded."""
        self.state.notices.messages.clear()
        self.run_for(1.5)
        before = time.process_time()
        seconds = timed(lambda: self.run_for(SECONDS))
        return (time.process_time() - before) / seconds


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
