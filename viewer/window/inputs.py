"""From pygame's events to ours."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pygame

from viewer.interaction import events
from viewer.interaction.keymap import BUTTONS, key_name

_MODIFIERS = {"ctrl": pygame.KMOD_CTRL | pygame.KMOD_GUI, "alt": pygame.KMOD_LALT, "shift": pygame.KMOD_SHIFT}
"""A Mac's Command key counts as Ctrl. The right Alt does not count, since many layouts type symbols with it."""
_REPEAT = (400, 60)
"""Milliseconds until a held key repeats, and between repeats."""


class Inputs:
    def __init__(self) -> None:
        self._modifiers: frozenset[str] = frozenset()
        """Followed event by event: pygame's own record is of the present, which may be after a quick Ctrl+click."""
        self._dropped: list[Path] = []
        self._down: set[int] = set()
        pygame.key.set_repeat(*_REPEAT)

    def translate(self, batch: Iterable[pygame.event.Event]) -> Iterator[events.Event]:
        for event in batch:
            if event.type in (pygame.KEYDOWN, pygame.KEYUP):
                self._modifiers = frozenset(name for name, mask in _MODIFIERS.items() if event.mod & mask)
            elif event.type == pygame.DROPFILE:
                self._dropped.append(Path(event.file))
            if ours := self._translate(event):
                yield ours
        # Files dropped together come in one batch, and make one scene.
        if self._dropped:
            dropped, self._dropped = self._dropped, []
            yield events.Drop(tuple(dropped))

    def _translate(self, event: pygame.event.Event) -> events.Event | None:
        match event.type:
            case pygame.KEYDOWN:
                repeated = event.key in self._down
                self._down.add(event.key)
                return events.KeyDown(_key(event), self._modifiers, event.unicode, repeated)
            case pygame.KEYUP:
                self._down.discard(event.key)
                return events.KeyUp(_key(event), self._modifiers)
            case pygame.MOUSEBUTTONDOWN if event.button <= len(BUTTONS):
                return events.MouseDown(BUTTONS[event.button - 1], event.pos, self._modifiers)
            case pygame.MOUSEBUTTONUP if event.button <= len(BUTTONS):
                return events.MouseUp(BUTTONS[event.button - 1], event.pos)
            case pygame.MOUSEMOTION:
                return events.MouseMove(event.pos, event.rel)
            case pygame.MOUSEWHEEL:
                return events.Wheel(event.precise_y, self._modifiers)
            case pygame.WINDOWSIZECHANGED:
                return events.Resize((max(1, event.x), max(1, event.y)))
            case pygame.WINDOWFOCUSLOST:
                self._down.clear()
                return events.FocusLost()
            case pygame.QUIT:
                return events.Close()
        return None


def _key(event: pygame.event.Event) -> str:
    name = pygame.key.name(event.key)
    if not (name and name.isascii()) and pygame.KSCAN_A <= event.scancode <= pygame.KSCAN_Z:
        # A layout with another alphabet: go by the key's place.
        return chr(ord("a") + event.scancode - pygame.KSCAN_A)
    # The keypad's keys are named in brackets, and do what their twins do.
    return key_name(name[1:-1] if len(name) > 2 and name[0] == "[" else name)
