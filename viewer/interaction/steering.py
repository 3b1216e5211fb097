"""Held keys and sticks. They act by elapsed time, and start and stop softly."""

import math
from typing import NamedTuple

import numpy as np

from raster.arrays import Array

_AXES = (
    ("fly_right", "fly_left"),
    ("fly_up", "fly_down"),
    ("fly_forward", "fly_back"),
    ("orbit_right", "orbit_left"),
    ("orbit_up", "orbit_down"),
    ("look_right", "look_left"),
    ("look_up", "look_down"),
    ("zoom_in", "zoom_out"),
)
HELD_ACTIONS = frozenset(action for pair in _AXES for action in pair) | {"boost"}

_TURN_LAG = 0.06
_SHORTEST_PRESS = 0.05
"""Seconds that a tap counts for, even if the key was up again before the next frame."""
_BRIEF_PRESS = 0.15
"""And one whose release is never reported: longer than the gap between a keyboard's repeats."""
_STILL = 0.01
"""The share of full speed below which a speed that nothing keeps up is none."""


class Controls(NamedTuple):
    thrust: Array
    """Rightward, upward and forward, where 1 asks for full speed."""
    orbit: Array
    """This and the rest are in seconds at full speed."""
    look: Array
    zoom: float


def eased(speeds: Array, wanted: Array, seconds: float, lag: float) -> tuple[Array, Array]:
    """Speeds that get two thirds of the way to those wanted in `lag` seconds, and the distances gone meanwhile."""
    # The exact integral of an exponential approach, so that the frame rate makes no difference.
    gap, remaining = speeds - wanted, math.exp(-seconds / lag)
    after = wanted + gap * remaining
    return after * (wanted.any() or np.abs(after).max() >= _STILL), wanted * seconds + gap * lag * (1 - remaining)


class Steering:
    def __init__(self) -> None:
        self.fast = False
        self._held: dict[str, tuple[str, float]] = {}
        """For each key or stick, its action and how far it is pushed."""
        self._tapped: dict[str, float] = {}
        self._turning = np.zeros(len(_AXES) - 3)

    @property
    def held(self) -> set[str]:
        return {action for action, _ in self._held.values()}

    def press(self, key: str, action: str, amount: float = 1.0) -> None:
        self._held[key] = action, amount
        if amount == 1:
            self._tapped[action] = _SHORTEST_PRESS

    def tap(self, action: str) -> None:
        self._tapped[action] = _BRIEF_PRESS

    def release(self, key: str) -> None:
        self._held.pop(key, None)

    def release_all(self) -> None:
        self._held.clear()
        self.fast = False

    def stop(self) -> None:
        """At once, so that nothing takes back a camera that has been given to a motion."""
        self.release_all()
        self._tapped, self._turning = {}, np.zeros_like(self._turning)

    def advance(self, seconds: float, boost: float) -> Controls:
        pressed = {action: min(1.0, left / seconds) for action, left in self._tapped.items()}
        pressed |= dict(self._held.values())
        self._tapped = {action: left - seconds for action, left in self._tapped.items() if left > seconds}
        wanted = np.array([pressed.get(more, 0.0) - pressed.get(less, 0.0) for more, less in _AXES])
        wanted[:3] /= max(1.0, math.hypot(*wanted[:3]))
        if self.fast or "boost" in pressed:
            # Turning three times as fast would make a fast flight impossible to steer.
            wanted[: 3 if wanted[:3].any() else None] *= boost
        self._turning, turn = eased(self._turning, wanted[3:], seconds, _TURN_LAG)
        return Controls(wanted[:3], turn[:2], turn[2:4], float(turn[4]))
