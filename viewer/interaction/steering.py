"""Held keys. They move the camera by elapsed time, and start and stop softly."""

import math

import numpy as np

from raster.arrays import Array, unit
from raster.camera.camera import Camera
from viewer.interaction.navigation import looked, orbited, shifted, zoomed
from viewer.settings import WindowSettings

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
HELD_ACTIONS = frozenset(action for pair in _AXES for action in pair)

_LAG = 0.06
"""Seconds in which a speed gets two thirds of the way to what the keys ask for."""
_SHORTEST_PRESS = 0.05
"""Seconds that a tap counts for, even if the key was up again before the next frame."""
_BRIEF_PRESS = 0.15
"""And one whose release is never reported: longer than the gap between a keyboard's repeats."""
_ZOOM_RATE = 3.0
"""How many times bigger things get in a second."""
_SLOWEST = 0.02
"""Flying follows the view's height, down to this share of the scene's span."""


class Steering:
    def __init__(self) -> None:
        self.fast = False
        self._held: dict[str, tuple[str, float]] = {}
        """For each key or stick, its action and how far it is pushed."""
        self._tapped: dict[str, float] = {}
        self._speeds = np.zeros(len(_AXES))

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

    def advance(self, seconds: float, boost: float) -> Array | None:
        """How many seconds at full speed each axis has gone, or None at rest."""
        if seconds <= 0 or not (self._held or self._tapped or self._speeds.any()):
            return None
        pressed = {action: min(1.0, left / seconds) for action, left in self._tapped.items()}
        pressed |= dict(self._held.values())
        self._tapped = {action: left - seconds for action, left in self._tapped.items() if left > seconds}
        wanted = np.array([pressed.get(more, 0.0) - pressed.get(less, 0.0) for more, less in _AXES])
        wanted *= boost if self.fast else 1
        # The exact integral of an exponential approach, so that the frame rate makes no difference.
        gap, remaining = self._speeds - wanted, math.exp(-seconds / _LAG)
        self._speeds = wanted + gap * remaining
        self._speeds[(wanted == 0) & (np.abs(self._speeds) < 0.01)] = 0
        travel: Array = wanted * seconds + gap * _LAG * (1 - remaining)
        return travel


def steered(camera: Camera, travel: Array, span: float, settings: WindowSettings) -> Camera:
    """The camera after the travel that `Steering.advance` gave."""
    (rightward, upward, forward), orbit, look, zoom = travel[:3], travel[3:5], travel[5:7], travel[7]
    if camera.is_orthographic:
        # Going forward would change nothing in the picture.
        forward, zoom = 0.0, zoom + forward
    if rightward or upward or forward:
        step = rightward * camera.axes[0] + upward * unit(camera.up) - forward * camera.axes[2]
        camera = shifted(camera, step * settings.fly_speed * max(camera.height, _SLOWEST * span))
    if orbit.any():
        camera = orbited(camera, *(orbit * settings.turn_speed))
    if look.any():
        camera = looked(camera, *(look * settings.turn_speed * min(1.0, camera.fov / 60)))
    return zoomed(camera, _ZOOM_RATE**zoom, span) if zoom else camera
