"""Which key or button does what. One map drives both the handlers and the help."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from raster.options import suggestion

MODIFIERS = ("ctrl", "alt", "shift")
BUTTONS = ("mouse1", "mouse2", "mouse3")
MOUSE_ACTIONS = {"pick": BUTTONS, "rotate": BUTTONS, "move": BUTTONS, "scale": BUTTONS, "zoom_to_cursor": ("wheel",)}
"""The actions that follow the cursor, and what they can be bound to. All the others take keys."""

_KEYS = (
    *("esc", "tab", "space", "enter", "backspace", "insert", "delete", "home", "end", "pageup", "pagedown"),
    *("left", "right", "up", "down", *(f"f{number}" for number in range(1, 16))),
)
_SYNONYMS = {"escape": "esc", "return": "enter", "del": "delete", "pgup": "pageup", "pgdn": "pagedown"} | {
    side + gesture: button
    for side, button in zip(("", "left", "middle", "right"), (BUTTONS[0], *BUTTONS), strict=True)
    for gesture in ("click", "drag")
}
_MODIFIER_SYNONYMS = {"control": "ctrl", "cmd": "ctrl", "command": "ctrl", "option": "alt"}

Chord = tuple[frozenset[str], str]
"""The modifiers held, and a key or button."""


def key_name(written: str) -> str:
    """The one spelling of a key: "Page Up" and "pgup" are both "pageup"."""
    name = written.lower() if len(written) == 1 else re.sub(r"[\s_-]", "", written.lower())
    return _SYNONYMS.get(name, name)


@dataclass(frozen=True)
class Binding:
    modifiers: frozenset[str]
    key: str
    label: str
    """The key as the help shows it."""

    @classmethod
    def parse(cls, written: Any) -> "Binding":
        if not isinstance(written, str) or not written.strip():
            raise ValueError(f'a key is written in quotes, as in "ctrl+s", not {written!r}')
        *held, last = (part.strip() for part in re.split(r"\+(?=.)", written.strip().lower()))
        modifiers = frozenset(_MODIFIER_SYNONYMS.get(word, word) for word in held)
        for word in modifiers.difference(MODIFIERS):
            raise ValueError(f"there is no modifier {word!r}{suggestion(word, MODIFIERS)}")
        key = key_name(last)
        if len(key) != 1 and key not in (*_KEYS, *BUTTONS, "wheel"):
            raise ValueError(f"there is no key {last!r}{suggestion(key, (*_KEYS, *_SYNONYMS))}")
        return cls(modifiers, key, last.capitalize() if key in BUTTONS else key.replace("page", "page ").title())

    @property
    def prefix(self) -> str:
        return "".join(f"{word.title()}+" for word in MODIFIERS if word in self.modifiers)

    def __str__(self) -> str:
        return self.prefix + self.label


@dataclass(frozen=True)
class HelpLine:
    section: str
    text: str
    actions: tuple[str, ...]


class KeyMap:
    def __init__(self, lines: Iterable[HelpLine], bindings: Mapping[str, tuple[Binding, ...]]) -> None:
        self.lines = tuple(lines)
        self.bindings = dict(bindings)
        self._actions: dict[Chord, str] = {}
        for action, bound in self.bindings.items():
            for binding in bound:
                other = self._actions.setdefault((binding.modifiers, binding.key), action)
                if other != action:
                    raise ValueError(f"{binding} is bound to both {other} and {action}; give one another key, or []")

    @classmethod
    def from_table(cls, table: Mapping[str, Mapping[str, Mapping[str, Any]]]) -> "KeyMap":
        """From the bundled file's sections of help lines of actions."""
        rows = [(section, text, keys) for section, lines in table.items() for text, keys in lines.items()]
        return cls(
            [HelpLine(section, text, tuple(keys)) for section, text, keys in rows],
            {action: _bindings(action, written) for _, _, keys in rows for action, written in keys.items()},
        )

    def rebound(self, changes: Mapping[str, Any]) -> "KeyMap":
        for action in changes:
            if action not in self.bindings:
                raise ValueError(f"there is no action {action!r}{suggestion(action, self.bindings)}")
        return KeyMap(self.lines, self.bindings | {action: _bindings(action, changes[action]) for action in changes})

    def action(self, key: str, modifiers: frozenset[str], typed: str = "") -> str | None:
        """A symbol such as "<" is found by what was typed, since layouts differ in the keys that make it."""
        found = self._actions.get((modifiers, key))
        if found is None and typed and not typed.isalpha():
            found = self._actions.get((modifiers - {"shift"}, typed))
        return found

    def label(self, action: str) -> str:
        """The action's first key, for a hint."""
        return next(map(str, self.bindings[action]), "(no key)")

    def caps(self, line: HelpLine) -> list[str]:
        """The keys that a help line shows: all of a lone action's, or else the first of each."""
        most = None if len(line.actions) == 1 else 1
        shown = [binding for action in line.actions for binding in self.bindings[action][:most]]
        prefixes = {binding.prefix for binding in shown}
        if len(prefixes) == 1 and [binding.key for binding in shown] == ["left", "right", "up", "down"]:
            return [f"{prefixes.pop()}Arrows"]
        return list(map(str, shown))


def _bindings(action: str, written: Any) -> tuple[Binding, ...]:
    try:
        bound = tuple(map(Binding.parse, written if isinstance(written, list) else [written]))
    except ValueError as error:
        raise ValueError(f"{action}: {error}") from None
    for binding in bound:
        allowed = MOUSE_ACTIONS.get(action)
        if binding.key not in allowed if allowed else binding.key in (*BUTTONS, "wheel"):
            kind = "a key" if not allowed else "a mouse button" if allowed is BUTTONS else "the wheel"
            raise ValueError(f"{action} takes {kind}, not {binding}")
    return bound
