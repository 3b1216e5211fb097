"""From pygame's events to ours."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pygame

from viewer.interaction import events
from viewer.interaction.bindings import BUTTONS, key_name
from viewer.window.gamepads import Gamepads

_MODIFIERS = {"ctrl": pygame.KMOD_CTRL | pygame.KMOD_GUI, "alt": pygame.KMOD_LALT, "shift": pygame.KMOD_SHIFT}
"""A Mac's Command key counts as Ctrl. The right Alt does not count, since many layouts type symbols with it."""
_REPEAT = (400, 60)
"""Milliseconds until a held key repeats, and between repeats."""
_END_OF_LATIN = 0x250


class Inputs:
    def __init__(self) -> None:
        self._modifiers: frozenset[str] = frozenset()
        """Followed event by event: pygame's own record is of the present, which may be after a quick Ctrl+click."""
        self.density = 1.0
        """The pixels in one of the units that SDL gives positions in."""
        self.gamepads = Gamepads()
        self._dropped: list[Path] = []
        self._down: set[int] = set()
        pygame.key.set_repeat(*_REPEAT)

    def translate(self, batch: Iterable[pygame.event.Event]) -> Iterator[events.Event]:
        for event in batch:
            if event.type in (pygame.KEYDOWN, pygame.KEYUP):
                # Windows sends AltGr as the left Ctrl with the right Alt.
                held = event.mod & ~pygame.KMOD_LCTRL if event.mod & pygame.KMOD_RALT else event.mod
                self._modifiers = frozenset(name for name, mask in _MODIFIERS.items() if held & mask)
            elif event.type == pygame.DROPFILE:
                self._dropped.append(Path(event.file))
            if ours := self._translate(event):
                yield ours
            yield from self.gamepads.translate(event)
        # Files dropped together come in one batch, and make one scene.
        if self._dropped:
            dropped, self._dropped = self._dropped, []
            yield events.Drop(tuple(dropped))

    def in_pixels(self, point: events.Point) -> events.Point:
        return round(point[0] * self.density), round(point[1] * self.density)

    def _translate(self, event: pygame.event.Event) -> events.Event | None:
        match event.type:
            case pygame.KEYDOWN:
                repeated = event.key in self._down
                self._down.add(event.key)
                return events.KeyDown(_key(event.key, event.scancode), self._modifiers, event.unicode, repeated)
            case pygame.KEYUP:
                self._down.discard(event.key)
                return events.KeyUp(_key(event.key, event.scancode), self._modifiers)
            case pygame.MOUSEBUTTONDOWN if event.button <= len(BUTTONS):
                return events.MouseDown(BUTTONS[event.button - 1], self.in_pixels(event.pos), self._modifiers)
            case pygame.MOUSEBUTTONUP if event.button <= len(BUTTONS):
                return events.MouseUp(BUTTONS[event.button - 1], self.in_pixels(event.pos))
            case pygame.MOUSEMOTION:
                return events.MouseMove(self.in_pixels(event.pos), self.in_pixels(event.rel))
            case pygame.MOUSEWHEEL:
                return events.Wheel(event.precise_y, self._modifiers)
            case pygame.KEYMAPCHANGED:
                return keyboard_layout()
            case pygame.WINDOWFOCUSLOST:
                self._down.clear()
                self._modifiers = frozenset()
                return events.FocusLost()
            case pygame.QUIT:
                return events.Close()
        return None


def keyboard_layout() -> events.KeyboardLayout:
    # pygame's table of pressed keys is indexed by key and stored by place, so one that holds the places tells them.
    places = pygame.key.ScancodeWrapper(range(512))  # type: ignore[arg-type]
    letters = {code: _letter_at(places[code]) for code in range(ord("!"), _END_OF_LATIN)}
    return events.KeyboardLayout({letter: chr(code) for code, letter in letters.items() if letter})


def _letter_at(scancode: int) -> str | None:
    """On a US keyboard."""
    return chr(ord("a") + scancode - pygame.KSCAN_A) if pygame.KSCAN_A <= scancode <= pygame.KSCAN_Z else None


def _key(code: int, scancode: int) -> str:
    if ord("!") <= code < _END_OF_LATIN and chr(code).isprintable():
        return chr(code)
    name = pygame.key.name(code)
    if not (name and name.isascii()) and (letter := _letter_at(scancode)):
        # A layout with another alphabet: go by the key's place.
        return letter
    # The keypad's keys are named in brackets, and do what their twins do.
    return key_name(name[1:-1] if len(name) > 2 and name[0] == "[" else name)
