"""From keys to actions."""

from collections.abc import Callable

from viewer.interaction.events import KeyDown, KeyUp
from viewer.interaction.state import State
from viewer.interaction.steering import HELD_ACTIONS

_REPEATING = frozenset({"undo", "redo", "select_parent", "select_child", "select_previous", "select_next"})
_ENDING_A_SEARCH = ("enter", "esc", "tab")
_HELP_SCROLLS = {"up": -1, "down": 1, "pageup": -10, "pagedown": 10}


class Keyboard:
    def __init__(self, state: State, act: Callable[[str], object]) -> None:
        self._state, self._act = state, act

    def press(self, event: KeyDown) -> None:
        state = self._state
        if state.search and "ctrl" not in event.modifiers:
            state.search.press(event)
            if event.key in _ENDING_A_SEARCH:
                state.search = None
        elif state.shows_help and event.key in _HELP_SCROLLS:
            state.help_scroll += _HELP_SCROLLS[event.key]
        else:
            self._do(event)

    def release(self, event: KeyUp) -> None:
        self._state.steering.release(event.key)

    def _do(self, event: KeyDown) -> None:
        state, keys = self._state, self._state.keys
        action = keys.action(event.key, event.modifiers, event.typed)
        if action is None and (unshifted := keys.action(event.key, event.modifiers - {"shift"})) in HELD_ACTIONS:
            action = unshifted
        if action in HELD_ACTIONS and event.brief:
            state.steering.tap(action)
        elif action is None or (event.repeated and action not in _REPEATING):
            return
        elif action in HELD_ACTIONS:
            state.steering.press(event.key, action)
        else:
            self._act(action)
