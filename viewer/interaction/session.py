"""One viewer's life, whatever shows it: `handle` takes events, and `step` moves time on and says what to show."""

import math
from collections import deque
from collections.abc import Callable
from functools import partial

from raster.jit.kernel import set_compile_notice
from viewer.commands import console
from viewer.interaction import capture, pilot
from viewer.interaction.actions import ACTIONS
from viewer.interaction.document import Request
from viewer.interaction.events import (
    Act,
    Close,
    Drop,
    Event,
    FocusLost,
    KeyboardLayout,
    KeyDown,
    KeyUp,
    MouseDown,
    MouseMove,
    MouseUp,
    Pad,
    Resize,
    Wheel,
)
from viewer.interaction.files import WATCH_PERIOD, Files
from viewer.interaction.framing import play
from viewer.interaction.jobs import EXPECTED
from viewer.interaction.keyboard import Keyboard
from viewer.interaction.overlay.layout import Layout
from viewer.interaction.pointer import Pointer
from viewer.interaction.reporter import Reporter
from viewer.interaction.state import State
from viewer.interaction.steering import HELD_ACTIONS
from viewer.interaction.view_model import ViewModel
from viewer.settings import Settings

_LONGEST_STEP = 0.25
"""Seconds. After a stall the camera goes on from where it was, and does not leap."""
_STEP, _SLOW_STEP = 1 / 125, 1 / 30
_OVERLAY_PATIENCE = 0.06
_IDLE_AFTER = 1.0
"""Seconds with no event and nothing new to show."""
_DURING_A_DRAG = frozenset({"cancel", "help", "screenshot", "record", "pause", "jump"})
"""Any other action first calls the drag off."""
_BEFORE_OPENING = frozenset({"help", "cancel", "quit"})


class Session:
    """Use it from one thread at a time. `state.jobs.wake` is called from others when a step is due early."""

    def __init__(
        self, request: Request, settings: Settings, motion: str | None = None, reporter: Reporter | None = None
    ) -> None:
        self.state = state = State(settings, reporter or Reporter())
        self._files = Files(state)
        self._pointer, self._keyboard = Pointer(state, self._act), Keyboard(state, self._act, self._files.answer)
        self._waiting: deque[Event] = deque()
        self._request = request
        self._now: float | None = None
        self._shown: ViewModel | None = None
        self._shown_at = self._quiet_seconds = 0.0
        self._is_frame_owed = False
        self.actions: dict[str, Callable[[], object]] = {
            **{name: partial(action, state) for name, action in ACTIONS.items()},
            "save": self._files.save,
            "previous_file": partial(self._files.step, -1),
            "next_file": partial(self._files.step, 1),
            "next_variant": self._files.next_variant,
            "quit": self._files.quit,
        }
        set_compile_notice(state.note_compiling)
        self._files.open_first(request, partial(play, state, motion) if motion else None)

    def handle(self, event: Event) -> None:
        self._waiting.append(event)
        self._quiet_seconds = 0.0
        self._catch_up()

    def step(self, now: float, may_draw: bool = True) -> ViewModel:
        """`now` is in seconds, on any clock. A front end that is behind says so with `may_draw`."""
        state = self.state
        state.notices.advance(now)
        state.jobs.collect()
        self._catch_up()
        seconds = self._take_time(now)
        if state.is_open:
            self._advance(seconds)
            shot = state.shot()
            state.drop_stale_answers(shot)
            if state.ruler:
                state.ruler.follow(shot)
            if may_draw:
                state.painter.update(shot, now, f"Drawing {state.document.request.title}")
        shown = self._shown
        # The overlay can wait for a picture that is on its way, so that the screen is painted once for both.
        is_awaited = shown and shown.picture is state.painter.picture and state.jobs.busy("draw")
        if self._shown is None or not is_awaited or now - self._shown_at >= _OVERLAY_PATIENCE:
            self._shown, self._shown_at = self._view_model(), now
        self._quiet_seconds = self._quiet_seconds + seconds if may_draw and shown == self._shown else 0.0
        return self._shown

    def patience(self, now: float) -> float:
        """Seconds until the next step, unless an event or a finished job comes first. It may be infinite."""
        state = self.state
        if (until_frame := state.painter.next_frame(now)) > 0 or state.jobs.busy("draw"):
            # No earlier step could start a frame, and it would take time from the one under way.
            return min(max(until_frame, 0), _SLOW_STEP)
        if state.painter.progress is not None:
            return _SLOW_STEP
        if self._quiet_seconds < _IDLE_AFTER or state.jobs.pending or state.notices.messages or state.take:
            # A frame may have come due while this step was being shown.
            return 0 if self._is_frame_owed else _STEP
        return WATCH_PERIOD if state.document.stamps else math.inf

    def finish(self) -> None:
        """Completes the files that the user asked for, a flight still being recorded among them."""
        capture.end_flight(self.state)
        self.state.painter.stop_refining()
        for lane in ("draw", "refine", "load"):
            self.state.jobs.forget(lane)
        if self.state.writing:
            self.state.reporter.say("finishing the GIF")
        while self.state.jobs.busy("write"):
            self.state.jobs.wait()
            self.state.jobs.collect()

    def close(self) -> None:
        """Abandons whatever is unfinished, leaving no partial file, and saves edits that nobody was asked about."""
        for take in self.state.writing:
            take.abandoned = True
        self.state.painter.stop_refining()
        self.state.jobs.close()
        set_compile_notice(None)
        self._files.rescue()

    def _take_time(self, now: float) -> float:
        """Seconds to move on by. They are saved up while no frame could show them."""
        seconds = now - (now if self._now is None else self._now)
        self._is_frame_owed = self.state.painter.next_frame(now) > 0
        if self._is_frame_owed and 0 < seconds < _SLOW_STEP:
            return 0.0
        self._now = now
        return min(seconds, _LONGEST_STEP)

    def _advance(self, seconds: float) -> None:
        state = self.state
        state.view.advance(seconds)
        if not (state.is_scrubbing or (state.drag and state.drag.grip)):
            state.document.player.advance(seconds)
        if seconds > 0:
            pilot.advance(state, seconds)
        if state.take:
            capture.film(state, state.take)
        if not state.jobs.busy("ask"):
            self._files.watch(state.notices.now)
            state.document.follow_graph()

    def _view_model(self) -> ViewModel:
        state, document = self.state, self.state.document
        self._pointer.hover(self._shown.pieces if self._shown else ())
        backdrop = tuple(round(255 * part) for part in (*state.options().background, (0, 0, 0))[0])
        name = (document.request if state.is_open else self._request).title
        title = console.printable(f"{'*' * document.unsaved}{name} - Zoetrope")
        pieces = tuple(Layout(state).pieces)
        return ViewModel(state.painter.picture, state.box, backdrop, pieces, title, state.mouse_look)

    def _catch_up(self) -> None:
        """Input waits while an answer is being worked out, so that a drag after a pick moves what was picked."""
        state, files = self.state, self._files
        while state.running and not state.jobs.busy("ask"):
            try:
                if files.arrived and not state.prompt:
                    arrived, files.arrived = files.arrived, None
                    arrived()
                elif self._waiting:
                    self._dispatch(self._waiting.popleft())
                else:
                    return
            except EXPECTED as error:
                state.complain(error)

    def _dispatch(self, event: Event) -> None:
        state = self.state
        if isinstance(event, MouseDown | MouseMove | MouseUp):
            state.cursor = event.position
        if isinstance(event, KeyDown | MouseDown | MouseMove | Wheel):
            state.uses_pad = False
        match event:
            case Resize(size, metrics):
                if state.resize(size, metrics or state.metrics):
                    self._pointer.let_go()
            case Close():
                self._files.quit()
            case FocusLost():
                self._pointer.let_go()
                self._keyboard.let_go()
                state.mouse_look = False
            case KeyUp():
                self._keyboard.release(event)
            case KeyDown():
                self._keyboard.press(event)
            case Pad():
                self._keyboard.pad(event)
            case KeyboardLayout(keys_at):
                state.bindings = state.settings.keys.on_layout(keys_at)
            case _ if state.prompt:
                clicks = isinstance(event, MouseDown) and event.button == "mouse1"
                if clicks and (spot := self._pointer.spot()) and spot.kind == "answer":
                    self._files.answer(spot.value)
            case Act(action):
                self._act(action)
            case _ if state.is_open:
                self._point(event)

    def _point(self, event: Event) -> None:
        match event:
            case MouseDown():
                self.state.search = None
                self._pointer.press(event)
            case MouseMove():
                self._pointer.move(event)
            case MouseUp():
                self._pointer.release(event)
            # Its pick would hold up all input for as long as the first picture takes to compile.
            case Wheel() if self.state.painter.picture:
                self._pointer.wheel(event)
            case Drop(files) if files:
                self._files.drop(files)

    def _act(self, action: str) -> None:
        if action in HELD_ACTIONS:
            self.state.steering.tap(action)
        elif action in self.actions and (self.state.is_open or action in _BEFORE_OPENING):
            if action not in _DURING_A_DRAG:
                self._pointer.let_go()
            self.actions[action]()
