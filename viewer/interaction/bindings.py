"""Keys, mouse buttons and a gamepad's controls, as people write them in settings."""

import re
from dataclasses import dataclass
from typing import Any

from raster.options import suggestion

MODIFIERS = ("ctrl", "alt", "shift")
BUTTONS = ("mouse1", "mouse2", "mouse3")

_KEYS = (
    *("esc", "tab", "space", "enter", "backspace", "insert", "delete", "home", "end", "pageup", "pagedown"),
    *("left", "right", "up", "down", *(f"f{number}" for number in range(1, 16))),
)
_WAYS = ("left", "right", "up", "down")
_PAD_LABELS = (
    *(f"Pad {name}" for name in ("A", "B", "X", "Y", "LB", "RB", "LT", "RT", "Start", "Back", *_WAYS)),
    *(f"{side} stick {way}" for side in ("Left", "Right") for way in (*_WAYS, "press")),
)
PAD = {label.lower().replace(" ", ""): label for label in _PAD_LABELS}
"""A gamepad's controls, named for their places on an Xbox one, and their labels."""
_SYNONYMS = {"escape": "esc", "return": "enter", "del": "delete", "pgup": "pageup", "pgdn": "pagedown"} | {
    side + gesture: button
    for side, button in zip(("", "left", "middle", "right"), (BUTTONS[0], *BUTTONS), strict=True)
    for gesture in ("click", "drag")
}
_MODIFIER_SYNONYMS = {"control": "ctrl", "cmd": "ctrl", "command": "ctrl", "option": "alt"}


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
        if key in PAD and not modifiers:
            return cls(modifiers, key, PAD[key])
        if len(key) != 1 and key not in (*_KEYS, *BUTTONS, "wheel"):
            raise ValueError(f"there is no key {last!r}{suggestion(key, (*_KEYS, *_SYNONYMS, *PAD))}")
        return cls(modifiers, key, last.capitalize() if key in BUTTONS else key.replace("page", "page ").title())

    @property
    def chord(self) -> tuple[frozenset[str], str]:
        return self.modifiers, self.key

    @property
    def is_pad(self) -> bool:
        return self.key in PAD

    @property
    def prefix(self) -> str:
        return "".join(f"{word.title()}+" for word in MODIFIERS if word in self.modifiers)

    def __str__(self) -> str:
        return self.prefix + self.label
