"""The widget. Its session takes its steps on the kernel's event loop, so never in the middle of a user's cell."""

import asyncio
import json
import math
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from IPython import get_ipython
from IPython.display import display

from raster.camera.camera import Camera
from raster.pipeline.picking import Hit
from raster.pipeline.renderer import checked_camera
from raster.scene.graph import names
from raster.scene.scene import Scene
from viewer.interaction.document import Request
from viewer.interaction.reporter import Reporter
from viewer.interaction.session import Session
from viewer.link import FPS, Link, paced
from viewer.notebook.messages import Updates, event_of
from viewer.notebook.saved_picture import SavedPicture
from viewer.settings import Settings

PickCallback = Callable[[Hit | None], object]

_SIZE = (800, 500)
_MOST_RATE = 8e6
_FOR_FILES = ("save", "previous_file", "next_file", "quit")
"""Their keys are left to the notebook."""
_BY_CELL: "dict[str, list[View]]" = {}


class _Reporter(Reporter):
    def __init__(self, picked: Callable[[list[Hit]], None]) -> None:
        self._picked = picked

    def say(self, text: str) -> None:
        """The overlay has said it."""

    def picked(self, hits: list[Hit]) -> None:
        self._picked(hits)


class View(anywidget.AnyWidget):  # type: ignore[misc]
    """A live view of `scene`. Changes to the scene show when a cell ends, or at once with `update`."""

    _esm = Path(__file__).with_name("view.js").read_text(encoding="utf-8")
    _size = traitlets.Tuple().tag(sync=True)
    _ctrl_keys = traitlets.Tuple().tag(sync=True)
    _saved_class = traitlets.Unicode().tag(sync=True)

    def __init__(self, request: Request, settings: Settings) -> None:
        self._hooks: dict[str, Callable[..., None]] = {}
        assert request.scene is not None
        self.scene: Scene = request.scene
        size = settings.flags.get("size", _SIZE)
        settings = replace(settings, keys=settings.keys.rebound({action: [] for action in _FOR_FILES}))
        self._session = Session(request, paced(settings).with_flags({"size": size}), None, _Reporter(self._picked))
        self._state, self._loop, self._shell = self._session.state, asyncio.get_event_loop(), get_ipython()
        self._link = Link(_MOST_RATE, math.inf)
        self._updates, self._number, self._answered = Updates(self._link), 0, 0
        self._watchers: set[str] = set()
        """The copies of the widget that are in sight. With none, nothing is drawn."""
        self._callbacks: list[PickCallback] = []
        self._timer: asyncio.TimerHandle | None = None
        self._saved = SavedPicture()
        self._was_just_displayed = False
        self._finish_picture()
        ctrl_keys = [key.key for bound in settings.keys.bindings.values() for key in bound if "ctrl" in key.modifiers]
        super().__init__(_size=size, _ctrl_keys=ctrl_keys, _saved_class=self._saved.css_class)
        self._state.jobs.wake = self._wake
        self.on_msg(lambda _, message, buffers: self._loop.call_soon_threadsafe(self._receive, message))
        self._hooks = {"post_execute": self._wake, "post_run_cell": self._cell_ended}
        for moment, hook in self._hooks.items():
            self._shell.events.register(moment, hook)
        self._close_earlier_runs()

    @property
    def camera(self) -> Camera:
        return self._state.camera

    @camera.setter
    def camera(self, camera: Camera) -> None:
        self._state.view.glide(checked_camera(self.scene, camera) or self._state.document.home(self._state.size), 0)
        self._wake()

    @property
    def selection(self) -> tuple[str, ...] | None:
        """The names from the root to the selected node, or None at the root."""
        selection = self._state.document.selection
        return names(selection.current) if selection.level else None

    def on_pick(self, callback: PickCallback) -> PickCallback:
        """Has `callback` called with the `Hit` that each pick selects, or with None for the background."""
        self._callbacks.append(callback)
        return callback

    def update(self) -> None:
        """Draws the scene as it is now and shows it, as from a loop in a cell. A slow link skips some."""
        self._finish_picture()
        self._step()

    def close(self) -> None:
        """Stops the view, and leaves its last picture in the cell."""
        if self._hooks:
            while self._hooks:
                self._shell.events.unregister(*self._hooks.popitem())
            self._state.running = False
            self._saved.keep()
            self._session.finish()
            self._session.close()
        super().close()

    def _ipython_display_(self) -> None:
        # `show` displays it, and then it may be the cell's last expression too.
        if not self._was_just_displayed:
            self._was_just_displayed = True
            self._step()
            display(self._repr_mimebundle_()[0] | {"text/plain": ""}, raw=True)
            self._saved.display()

    def _close_earlier_runs(self) -> None:
        """A widget lives until it is closed, so each run of a cell would leave another scene in memory."""
        self._run = self._shell.execution_count
        if cell := self._shell.get_parent().get("metadata", {}).get("cellId"):
            for earlier in [view for view in _BY_CELL.setdefault(cell, []) if view._run != self._run]:
                earlier.close()
                _BY_CELL[cell].remove(earlier)
            _BY_CELL[cell].append(self)

    def _cell_ended(self, _: object) -> None:
        self._was_just_displayed = False
        self._state.painter.redraw()
        self._wake()

    def _finish_picture(self) -> None:
        jobs, painter = self._state.jobs, self._state.painter

        def wait() -> None:
            while jobs.busy("load") or jobs.busy("draw"):
                jobs.wait()
                jobs.collect()

        wait()
        time.sleep(max(painter.next_frame(time.perf_counter()), 0))
        painter.redraw()
        self._session.step(time.perf_counter())
        wait()

    def _picked(self, hits: list[Hit]) -> None:
        chosen = next((hit for hit in hits if hit.edges == self._state.document.selection.path), None)
        for callback in self._callbacks:
            try:
                callback(chosen)
            except Exception as error:
                traceback.print_exc()
                self._state.notices.say(f"on_pick: {error!r}", "error")
            self._state.painter.redraw()

    def _receive(self, batch: list[dict[str, Any]]) -> None:
        for message in batch:
            if message["kind"] == "answer":
                while self._answered < message["number"]:
                    self._answered += 1
                    self._link.answered(time.perf_counter())
            elif message["kind"] == "hidden":
                self._watchers.discard(message["id"])
            elif message["kind"] == "shown":
                self._watchers.add(message["id"])
                self._link.forget()
                self._updates, self._answered = Updates(self._link), self._number
            else:
                self._session.handle(event_of(message))
        self._step()

    def _wake(self) -> None:
        with suppress(RuntimeError):  # the kernel is ending
            self._loop.call_soon_threadsafe(self._step)

    def _step(self) -> None:
        if self._timer:
            self._timer.cancel()
        if not self._state.running:
            self.close()
            return
        now, link = time.perf_counter(), self._link
        view = self._session.step(now, may_draw=bool(self._watchers) and link.wait(now) < 1 / FPS)
        patience = self._session.patience(now) if self._watchers else math.inf
        if self._watchers and not link.wait(now):
            message, files = self._updates.next(view, now)
            if message:
                self._number += 1
                self.send(message | {"number": self._number}, files)
                link.sent(sum(map(len, files)) + len(json.dumps(message)), time.perf_counter())
            patience = min(patience, self._updates.patience(now))
        patience = min(patience, self._saved.follow(view.picture, self._state.metrics.unit[0], now))
        if patience < math.inf:
            self._timer = self._loop.call_later(patience, self._step)
