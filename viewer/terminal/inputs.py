"""From what a terminal reports to our events, and the keys that stand in for those that terminals keep."""

import math
from collections.abc import Iterator
from dataclasses import replace

from viewer.interaction import events
from viewer.interaction.keymap import Binding, KeyMap
from viewer.terminal.decoding import Mouse

_DOUBLE_CLICK = Binding(frozenset(), "double", "Double-click")
_DOUBLE_CLICK_SECONDS = 0.4
_STAND_INS = {
    "pick": _DOUBLE_CLICK,  # Ctrl+click opens a menu in xterm and on a Mac
    "move": Binding.parse("alt+right drag"),  # Shift+drag selects text
    "undo": Binding.parse("ctrl+u"),
}
INTERRUPT, SUSPEND = (events.KeyDown(key, frozenset({"ctrl"})) for key in "cz")


def terminal_keys(keys: KeyMap) -> KeyMap:
    """With each stand-in first, so that hints show it, unless the user has another use for its key."""
    never_arrive = {(frozenset(held), key) for held in (["ctrl"], ["ctrl", "shift"]) for key in "cz"}
    bindings = {
        action: tuple(binding for binding in bound if (binding.modifiers, binding.key) not in never_arrive)
        for action, bound in keys.bindings.items()
    }
    for action, binding in _STAND_INS.items():
        if keys.bindings[action] and keys.action(binding.key, binding.modifiers) is None:
            bindings[action] = binding, *bindings[action]
    return KeyMap(keys.lines, bindings)


class Pointer:
    def __init__(self, scale: tuple[float, float]) -> None:
        """`scale` is the picture's pixels to each step that the terminal reports."""
        self._scale = scale
        self._position: events.Point | None = None
        self._pressed = events.MouseDown("mouse1", (0, 0))
        self._clicked: tuple[events.MouseDown | None, float] = None, -math.inf

    def translate(self, report: Mouse, now: float) -> Iterator[events.Event]:
        x, y = (int((place + 0.5) * scale) for place, scale in zip(report.place, self._scale, strict=True))
        before, self._position = self._position or (x, y), (x, y)
        if report.gesture == "press":
            self._pressed = events.MouseDown(report.button or "mouse1", (x, y), report.modifiers)
            yield self._pressed
        elif report.gesture == "release":
            yield events.MouseUp(report.button or self._pressed.button, (x, y))
            yield from self._double_click((x, y), now)
        else:
            yield events.MouseMove((x, y), (x - before[0], y - before[1]))
            if report.gesture != "move":
                yield events.Wheel(1 if report.gesture == "wheel up" else -1, report.modifiers)

    def _double_click(self, position: events.Point, now: float) -> Iterator[events.Event]:
        (first, then), second = self._clicked, self._pressed
        is_click = second.button == "mouse1" and not second.modifiers and math.dist(second.position, position) < 4
        self._clicked = second if is_click else None, now
        if is_click and first and math.dist(first.position, position) < 4 and now - then < _DOUBLE_CLICK_SECONDS:
            self._clicked = None, now
            yield replace(second, button=_DOUBLE_CLICK.key)
