"""Which key or button does what. One map drives both the handlers and the help."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from raster.caching import cached
from raster.options import suggestion
from viewer.interaction.bindings import BUTTONS, PAD
from viewer.interaction.bindings import Binding as Binding

MOUSE_ACTIONS = {
    **dict.fromkeys(("pick", "rotate", "move", "scale", "drag_section"), BUTTONS),
    "zoom_to_cursor": ("wheel",),
}
"""The actions that follow the cursor, and what they can be bound to. All the others take keys."""
FLIGHT_ACTIONS = ("fly_right", "fly_left", "fly_up", "fly_down", "fly_forward", "fly_back")

_SHIFT = frozenset({"shift"})

Chord = tuple[frozenset[str], str]
"""The modifiers held, and a key or button."""


@dataclass(frozen=True)
class HelpLine:
    section: str
    text: str
    actions: tuple[str, ...]
    gives_way: bool = False
    """Whether a user's settings take its keys with no error, since they may be older than it is."""


class KeyMap:
    def __init__(
        self, lines: Iterable[HelpLine], bindings: Mapping[str, tuple[Binding, ...]], chosen: Iterable[str] = ()
    ) -> None:
        self.lines = tuple(lines)
        self.bindings = dict(bindings)
        self._chosen = frozenset(chosen)
        """The actions whose keys are the user's own."""
        self._actions: dict[Chord, str] = {}
        for action, bound in self.bindings.items():
            for binding in bound:
                other = self._actions.setdefault(binding.chord, action)
                if other != action:
                    raise ValueError(f"{binding} is bound to both {other} and {action}; give one another key, or []")

    @classmethod
    def from_table(cls, table: Mapping[str, Mapping[str, Mapping[str, Any]]]) -> "KeyMap":
        """From the bundled file's sections of help lines of actions."""
        lines = []
        bindings: dict[str, tuple[Binding, ...]] = {}
        for section, rows in table.items():
            for text, row in rows.items():
                actions = tuple(name for name in row if name != "gives_way")
                lines.append(HelpLine(section, text, actions, row.get("gives_way", False)))
                bindings |= {action: _bindings(action, row[action]) for action in actions}
        return cls(lines, bindings)

    def rebound(self, changes: Mapping[str, Any]) -> "KeyMap":
        """New keys leave an action's gamepad controls alone, and the reverse. An empty list takes both away."""
        for action in changes:
            if action not in self.bindings:
                raise ValueError(f"there is no action {action!r}{suggestion(action, self.bindings)}")
        given = {action: _bindings(action, changes[action]) for action in changes}
        taken = {binding.chord for bound in given.values() for binding in bound}
        yielding = {action for line in self.lines if line.gives_way for action in line.actions} - self._chosen
        bindings = {}
        for action, bound in self.bindings.items():
            kept = [one for one in bound if not (one.chord in taken and (one.is_pad or action in yielding))]
            if action in given:
                kept = [one for one in kept if given[action] and all(one.is_pad != new.is_pad for new in given[action])]
            bindings[action] = (*given.get(action, ()), *kept)
        chosen = (action for action in given if not all(binding.is_pad for binding in given[action]))
        return KeyMap(self.lines, bindings, {*self._chosen, *chosen})

    def on_layout(self, keys_at: Mapping[str, str]) -> "KeyMap":
        """With the flight keys where a US keyboard has them. What those keys did goes to the letters that fall free.

        `keys_at` gives this keyboard's key at each US letter's place. No key that the user chose is moved.
        """
        places = [one.key for action in FLIGHT_ACTIONS for one in self.bindings[action] if not one.is_pad]
        moves = {place: keys_at.get(place, place) for place in places}
        came_from = {key: place for place, key in moves.items()}
        if len(came_from) < len(moves):
            return self
        for key in came_from.keys() - moves.keys():
            moves[key] = came_from[key]
            while moves[key] in came_from:
                moves[key] = came_from[moves[key]]

        def moved(binding: Binding) -> Binding:
            key = moves.get(binding.key, binding.key) if binding.modifiers <= _SHIFT else binding.key
            return binding if key == binding.key else replace(binding, key=key, label=key.upper())

        bindings = {action: tuple(map(moved, bound)) for action, bound in self.bindings.items()}
        if any(bindings[action] != self.bindings[action] for action in self._chosen):
            return self
        return KeyMap(self.lines, bindings, self._chosen)

    def action(self, key: str, modifiers: frozenset[str] = frozenset(), typed: str = "") -> str | None:
        """A symbol such as "[" is found by what was typed, since layouts differ in the keys that make it."""
        exact = self._actions.get((modifiers, key))
        if not typed or typed.isalpha() or typed == key or (modifiers and exact):
            return exact
        if "shift" in modifiers and self._actions.get((modifiers - _SHIFT, key)) in FLIGHT_ACTIONS:
            return None
        # A Mac's Option and Windows' Ctrl+Alt type symbols, as AltGr does.
        composing = {"alt", "ctrl"} if "alt" in modifiers else set()
        chords = ((modifiers - _SHIFT, typed), (modifiers - _SHIFT - composing, typed))
        return next(filter(None, map(self._actions.get, chords)), exact)

    @cached
    def by_device(self) -> "dict[bool, KeyMap]":
        """What the help shows: under True the gamepad's part, and under False the rest."""
        return {
            is_pad: KeyMap(
                self.lines,
                {action: tuple(b for b in bound if b.is_pad == is_pad) for action, bound in self.bindings.items()},
            )
            for is_pad in (False, True)
        }

    def label(self, action: str) -> str:
        """The action's first key, for a hint."""
        return next(map(str, self.bindings[action]), "(no key)")

    def caps(self, actions: tuple[str, ...]) -> list[str]:
        """The keys that a help line shows: all of a lone action's, or else the first of each."""
        most = None if len(actions) == 1 else 1
        shown = [str(binding) for action in actions for binding in self.bindings[action][:most]]
        stems = {cap.lower().removesuffix(way) for cap in shown for way in ("left", "right", "up", "down")}
        stems -= {cap.lower() for cap in shown}
        if len(shown) == 4 and len(stems) == 1:
            stem = shown[0][: len(stems.pop())]
            return [stem.strip() if "stick" in stem else f"{stem}Arrows"]
        return shown


def _bindings(action: str, written: Any) -> tuple[Binding, ...]:
    try:
        bound = tuple(map(Binding.parse, written if isinstance(written, list) else [written]))
    except ValueError as error:
        raise ValueError(f"{action}: {error}") from None
    for binding in bound:
        allowed = MOUSE_ACTIONS.get(action)
        is_allowed = binding.key in allowed if allowed else binding.key not in (*BUTTONS, "wheel")
        if not is_allowed and not (action == "pick" and binding.key in PAD):
            kind = "a key" if not allowed else "a mouse button" if allowed is BUTTONS else "the wheel"
            raise ValueError(f"{action} takes {kind}, not {binding}")
    return bound
