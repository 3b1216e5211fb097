"""One window's life, with no pygame: `handle` takes events, and `tick` moves time on and starts the next picture."""

from collections import deque
from collections.abc import Callable
from functools import partial

from raster.jit.kernel import set_compile_notice
from viewer.commands import console
from viewer.interaction import capture
from viewer.interaction.actions import ACTIONS, play
from viewer.interaction.document import Request
from viewer.interaction.events import (
    Close,
    Drop,
    Event,
    FocusLost,
    KeyDown,
    KeyUp,
    MouseDown,
    MouseMove,
    MouseUp,
    Resize,
    Wheel,
)
from viewer.interaction.files import Files
from viewer.interaction.jobs import EXPECTED
from viewer.interaction.navigation import freed
from viewer.interaction.notices import ANSWER_KEYS, answer_under
from viewer.interaction.pointer import Pointer
from viewer.interaction.state import State
from viewer.interaction.steering import HELD_ACTIONS, steered
from viewer.settings import Settings

_LONGEST_STEP = 0.25
"""Seconds. After a stall the camera goes on from where it was, and does not leap."""
_DURING_A_DRAG = frozenset({"cancel", "help", "tree", "screenshot", "record", "pause"})
"""Any other action first calls the drag off."""
_REPEATING = frozenset({"undo", "redo", "select_parent", "select_child", "select_previous", "select_next"})
_ENDING_A_SEARCH = ("enter", "esc", "tab")
_BEFORE_OPENING = frozenset({"help", "cancel", "quit"})


class Session:
    def __init__(self, request: Request, settings: Settings, motion: str | None = None) -> None:
        self.state = state = State(settings)
        self._files, self._pointer = Files(state), Pointer(state)
        self._waiting: deque[Event] = deque()
        self._now: float | None = None
        self.actions: dict[str, Callable[[], object]] = {
            **{name: partial(action, state) for name, action in ACTIONS.items()},
            "save": self._files.save,
            "previous_file": partial(self._files.step, -1),
            "next_file": partial(self._files.step, 1),
            "quit": self._files.quit,
        }
        set_compile_notice(state.note_compiling)
        self._files.open_first(request, "size" not in settings.flags, partial(play, state, motion) if motion else None)

    def handle(self, event: Event) -> None:
        self._waiting.append(event)
        self._catch_up()

    def tick(self, now: float) -> None:
        """`now` is in seconds, on any clock."""
        state = self.state
        seconds, self._now = min(now - (now if self._now is None else self._now), _LONGEST_STEP), now
        state.notices.advance(now)
        state.jobs.collect()
        self._catch_up()
        if not state.is_open:
            return
        state.view.advance(seconds)
        if (travel := state.steering.advance(seconds, state.settings.window.shift_boost)) is not None:
            state.view.change(lambda camera: steered(camera, travel, state.document.span, state.settings.window))
        if state.take:
            capture.film(state, state.take)
        if not state.jobs.busy("ask"):
            self._files.watch(now)
        shot = state.shot()
        state.drop_stale_answers(shot)
        state.painter.update(shot, now, f"Drawing {state.document.request.title}")

    def finish(self) -> None:
        """Completes the files that the user asked for, a flight still being recorded among them."""
        capture.end_flight(self.state)
        for lane in ("draw", "load"):
            self.state.jobs.forget(lane)
        if self.state.writing:
            console.say("finishing the GIF")
        while self.state.jobs.busy("write"):
            self.state.jobs.wait()
            self.state.jobs.collect()

    def rescue(self) -> None:
        """Saves unsaved edits, when the program is ending with no chance to ask."""
        self._files.rescue()

    def close(self) -> None:
        """Abandons whatever is unfinished, leaving no partial file."""
        for take in self.state.writing:
            take.abandoned = True
        self.state.jobs.close()
        set_compile_notice(None)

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
        if isinstance(event, KeyDown | KeyUp):
            state.steering.fast = "shift" in event.modifiers
        match event:
            case Resize(size) if size != state.size:
                self._pointer.let_go()
                state.size = state.document.outline.window = size
                state.view.camera = freed(state.view.camera)
            case Close():
                self._files.quit()
            case FocusLost():
                self._pointer.let_go()
                state.steering.release_all()
                state.mouse_look = False
            case KeyUp(key):
                state.steering.release(key)
            case _ if state.prompt:
                self._answer(event)
            case KeyDown() if state.search and "ctrl" not in event.modifiers:
                state.search.press(event)
                if event.key in _ENDING_A_SEARCH:
                    state.search = None
            case KeyDown():
                self._press(event)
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
                self._files.open(files)

    def _press(self, event: KeyDown) -> None:
        state, keys = self.state, self.state.settings.keys
        action = keys.action(event.key, event.modifiers, event.typed)
        if action is None and (unshifted := keys.action(event.key, event.modifiers - {"shift"})) in HELD_ACTIONS:
            action = unshifted
        if action is None or not (state.is_open or action in _BEFORE_OPENING):
            return
        if event.repeated and action not in _REPEATING:
            return
        if action in HELD_ACTIONS:
            state.steering.press(event.key, action)
            return
        if action not in _DURING_A_DRAG:
            self._pointer.let_go()
        self.actions[action]()

    def _answer(self, event: Event) -> None:
        answer = None
        if isinstance(event, KeyDown) and not event.repeated:
            saves = self.state.settings.keys.action(event.key, event.modifiers) == "save"
            answer = "save" if saves else None if event.modifiers - {"shift"} else ANSWER_KEYS.get(event.key)
        elif isinstance(event, MouseDown) and event.button == "mouse1":
            answer = answer_under(event.position, self.state.size)
        if answer:
            self._files.answer(answer)
