"""From keys, and a gamepad's controls, to actions."""

import math
from collections.abc import Callable

from viewer.interaction.events import KeyDown, KeyUp, Pad
from viewer.interaction.keymap import FLIGHT_ACTIONS
from viewer.interaction.notices import ANSWER_KEYS, Answer
from viewer.interaction.state import State
from viewer.interaction.steering import HELD_ACTIONS

_REPEATING = frozenset(
    {"undo", "redo", "select_parent", "select_child", "select_previous", "select_next"}
    | {"step_back", "step_forward", "darker", "brighter", "turn_environment"}
)
_ENDING_A_SEARCH = ("enter", "esc", "tab")
_HELP_SCROLLS = {"up": -1, "down": 1, "pageup": -10, "pagedown": 10}
_PRESSED = 0.5
"""How far a trigger or a stick goes before it counts as a button."""
_UNSEEN_HOLD = 0.7
"""Seconds for which a key with no release may still be down: longer than a keyboard waits before it repeats."""


class Keyboard:
    """Ctrl+arrows look around, and Q and S fly, but Ctrl+Q quits and Ctrl+S saves.

    So such a chord acts only when it is let go, and only if nothing has steered since Ctrl went down. Else it flies.
    """

    def __init__(self, state: State, act: Callable[[str], object], answer: Callable[[Answer], object]) -> None:
        self._state, self._act, self._answer = state, act, answer
        self._doubtful: dict[str, str] = {}
        """The flight keys that are down as part of such a chord, and the chord's action."""
        self._steers_until = -math.inf
        self._pad_down: set[str] = set()

    def press(self, event: KeyDown) -> None:
        state = self._state
        self._note_modifiers(event)
        is_typing = not state.prompt and ("ctrl" not in event.modifiers or "alt" in event.modifiers)
        if (palette := state.palette) and is_typing:
            palette.press(event)
            if event.key in _ENDING_A_SEARCH:
                state.palette = None
            if event.key == "enter" and palette.matches:
                self._act(palette.matches[palette.index])
        elif state.search and is_typing:
            state.search.press(event)
            if event.key in _ENDING_A_SEARCH:
                state.search = None
        elif state.shows_help and event.key in _HELP_SCROLLS:
            state.help_scroll += _HELP_SCROLLS[event.key]
        elif state.prompt and event.key in ANSWER_KEYS:
            if not (event.repeated or event.modifiers - {"shift"}):
                self._answer(ANSWER_KEYS[event.key])
        else:
            self._do(event)

    def release(self, event: KeyUp) -> None:
        self._state.steering.release(event.key)
        self._note_modifiers(event)
        if action := self._doubtful.pop(event.key, None):
            self._perform(action)

    def let_go(self) -> None:
        self._state.steering.release_all()
        self._doubtful.clear()
        self._steers_until = -math.inf

    def pad(self, event: Pad) -> None:
        state, was_down = self._state, event.control in self._pad_down
        action = state.bindings.action(event.control)
        # Half as far to let go, so that a trigger which trembles acts once.
        is_down = event.amount > (_PRESSED / 2 if was_down else _PRESSED)
        (self._pad_down.add if is_down else self._pad_down.discard)(event.control)
        state.uses_pad |= is_down
        if not event.amount:
            state.steering.release(event.control)
        elif action in HELD_ACTIONS and not state.prompt:
            state.steering.press(event.control, action, event.amount)
        elif action and is_down and not was_down:
            self._perform(action)

    def _note_modifiers(self, event: KeyDown | KeyUp) -> None:
        self._state.steering.fast = "shift" in event.modifiers
        if self._steers_until == math.inf and not event.modifiers - {"shift"}:
            self._steers_until = -math.inf
        if event.modifiers - {"shift"} and self._state.steering.held & HELD_ACTIONS:
            self._steers_until = math.inf

    def _do(self, event: KeyDown) -> None:
        state, keys = self._state, self._state.bindings
        action, bare = keys.action(event.key, event.modifiers, event.typed), keys.action(event.key)
        if action is None and (unshifted := keys.action(event.key, event.modifiers - {"shift"})) in HELD_ACTIONS:
            action = unshifted
        is_mixed = bare in FLIGHT_ACTIONS and action not in HELD_ACTIONS and bool(event.modifiers - {"shift"})
        if is_mixed and (not action or state.notices.now < self._steers_until or (self._doubtful.keys() - {event.key})):
            action = bare
        if action is None or (event.repeated and action not in _REPEATING and not event.brief):
            return
        if action in HELD_ACTIONS:
            self._steer(event, action)
        elif is_mixed and not event.brief and not event.repeated:
            self._doubtful[event.key] = action
        elif action in _REPEATING or not event.repeated:
            self._perform(action)

    def _steer(self, event: KeyDown, action: str) -> None:
        state = self._state
        doubtful, self._doubtful = self._doubtful, {}
        if event.modifiers - {"shift"}:
            self._steers_until = state.notices.now + _UNSEEN_HOLD if event.brief else math.inf
        if state.prompt:
            return
        if event.brief:
            state.steering.tap(action)
        else:
            state.steering.press(event.key, action)
        for key in doubtful:
            state.steering.press(key, state.bindings.action(key) or action)

    def _perform(self, action: str) -> None:
        if not self._state.prompt:
            self._act(action)
        elif action in ("save", "cancel"):
            self._answer("save" if action == "save" else "cancel")
