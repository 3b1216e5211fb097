"""From any gamepad that SDL knows, plugged in at any time, to our events."""

import contextlib
from collections.abc import Iterator

import pygame
from pygame._sdl2 import controller

from viewer.interaction.bindings import PAD
from viewer.interaction.events import Pad

_BUTTONS = (
    *("pada", "padb", "padx", "pady", "padback", None, "padstart", "leftstickpress", "rightstickpress"),
    *("padlb", "padrb", "padup", "paddown", "padleft", "padright"),
)
"""In the order of SDL_GameControllerButton."""
_AXES = (
    *(("leftstickleft", "leftstickright"), ("leftstickup", "leftstickdown")),
    *(("rightstickleft", "rightstickright"), ("rightstickup", "rightstickdown")),
    *((None, "padlt"), (None, "padrt")),
)
"""In the order of SDL_GameControllerAxis: each one's negative way and its positive way."""
_DEAD_ZONE = 0.2
"""A worn stick rests this far from its centre."""


class Gamepads:
    def __init__(self) -> None:
        self._open: list[controller.Controller] = []
        self._amounts = dict.fromkeys(PAD, 0.0)

    def start(self) -> None:
        """SDL then announces those that are plugged in already. The window works even where this fails."""
        with contextlib.suppress(pygame.error):
            controller.init()

    def translate(self, event: pygame.event.Event) -> Iterator[Pad]:
        for control, amount in self._changes(event).items():
            if control and amount != self._amounts[control]:
                self._amounts[control] = amount
                yield Pad(control, amount)

    def _changes(self, event: pygame.event.Event) -> dict[str | None, float]:
        match event.type:
            case pygame.CONTROLLERDEVICEADDED:
                with contextlib.suppress(pygame.error):  # it has gone again
                    self._open.append(controller.Controller(event.device_index))
            case pygame.CONTROLLERDEVICEREMOVED:
                self._open = [pad for pad in self._open if pad.attached()]
                return dict.fromkeys(self._amounts, 0.0)
            case pygame.CONTROLLERBUTTONDOWN | pygame.CONTROLLERBUTTONUP if event.button < len(_BUTTONS):
                return {_BUTTONS[event.button]: float(event.type == pygame.CONTROLLERBUTTONDOWN)}
            case pygame.CONTROLLERAXISMOTION if event.axis < len(_AXES):
                # Squared, for fine aim near the centre.
                amount = min(1.0, max(0.0, abs(event.value) / 32767 - _DEAD_ZONE) / (1 - _DEAD_ZONE)) ** 2
                return dict(zip(_AXES[event.axis], (amount, 0.0) if event.value < 0 else (0.0, amount), strict=True))
        return {}
