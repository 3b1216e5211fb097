"""The widget. Its session takes its steps on the kernel's event loop, so never in the middle of a user's cell."""

import asyncio
import math
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import anywidget
import traitlets
from IPython import get_ipython
from IPython.display import display

from raster.camera.camera import Camera
from raster.pipeline.picking import Hit
from raster.pipeline.renderer import checked_camera
from raster.scene.clips import Clip, find_clip
from raster.scene.graph import names
from raster.scene.scene import Scene
from viewer.interaction.document import Request
from viewer.interaction.navigation import suited
from viewer.interaction.reporter import Reporter
from viewer.interaction.session import Session
from viewer.interaction.view_model import ViewModel
from viewer.link import paced, thinned
from viewer.notebook.channel import Channel, Message
from viewer.notebook.saved_picture import SavedPicture
from viewer.settings import Settings

PickCallback = Callable[[Hit | None], object]

_SIZE = (800, 500)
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
        self._channel, self._flat = Channel(self.send), self.scene.flat()
        self._view: ViewModel | None = None
        self._callbacks: list[PickCallback] = []
        self._timer: asyncio.TimerHandle | None = None
        self._saved = SavedPicture()
        self._was_just_displayed = False
        self._finish_picture()
        ctrl_keys = [key.key for bound in settings.keys.bindings.values() for key in bound if "ctrl" in key.modifiers]
        super().__init__(_size=size, _ctrl_keys=ctrl_keys, _saved_class=self._saved.css_class)
        self._state.jobs.wake = self._wake
        self.on_msg(self._receive)
        self._hooks = {"post_execute": self._wake, "post_run_cell": self._cell_ended}
        for moment, hook in self._hooks.items():
            self._shell.events.register(moment, hook)
        self._close_earlier_runs()

    @property
    def camera(self) -> Camera:
        return self._state.camera

    @camera.setter
    def camera(self, camera: Camera | None) -> None:
        state, given = self._state, checked_camera(self.scene, camera)
        state.view.glide(suited(given, state.size) if given else state.home(state.document, state.size), 0)
        self._wake()

    @property
    def selection(self) -> tuple[str, ...] | None:
        """The names from the root to the selected node, or None at the root."""
        selection = self._state.document.selection
        return names(selection.current) if selection.level else None

    @property
    def moment(self) -> tuple[Clip, float] | None:
        """The clip on show and its seconds, as `scene.pose` takes them. None if the scene is shown as it stands."""
        return self._state.document.player.moment

    def play(self, clip: Clip | int | str = 0) -> None:
        """One of the scene's clips, from its start."""
        self._state.document.follow_graph()
        self._flat = self.scene.flat()
        player = self._state.document.player
        player.start(find_clip(self.scene.clips, clip), None)
        player.elapsed, player.paused = 0, False
        self._wake()

    def on_pick(self, callback: PickCallback) -> PickCallback:
        """Has `callback` called with the `Hit` that each pick selects, or with None for the background."""
        self._callbacks.append(callback)
        return callback

    def update(self) -> None:
        """Draws the scene as it is now and shows it, as from a loop in a cell. A slow link skips some."""
        if self._state.running:
            self._follow_pose()
            self._take_events()
            self._finish_picture()
            self._step(is_in_cell=True)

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
        self._channel.cell_ended()
        self._follow_pose()
        self._wake()

    def _follow_pose(self) -> None:
        """One that the program has just set takes over from the timeline's clip."""
        scene = self.scene.snapshot()
        if scene.flat() is not self._flat and scene.posed(None) is not scene:
            self._state.document.player.start(None, None)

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
            self._follow_pose()

    def _receive(self, _: object, batch: list[Message], buffers: object) -> None:
        self._channel.receive(batch)
        self._wake()

    def _take_events(self) -> None:
        for event in self._channel.events():
            self._session.handle(event)

    def _wake(self) -> None:
        with suppress(RuntimeError):  # the kernel is ending
            self._loop.call_soon_threadsafe(self._step)

    def _step(self, is_in_cell: bool = False) -> None:
        if self._timer:
            self._timer.cancel()
        self._take_events()
        if not self._state.running:
            self.close()
            return
        now, channel = time.perf_counter(), self._channel
        self._view = view = thinned(self._session.step(now, channel.is_ready(now) and not is_in_cell), self._view)
        self._flat, scale = self.scene.flat(), self._state.metrics.unit[0]
        is_current = view.picture and view.picture.shot.same_picture(self._state.shot())
        is_behind = channel.is_watched and not is_current
        patience = min(
            channel.present(view, scale, now, is_in_cell),
            self._saved.follow(view.picture, scale, now, is_behind),
            self._session.patience(now) if channel.is_watched else math.inf,
        )
        if patience < math.inf:
            self._timer = self._loop.call_later(patience, self._step)
