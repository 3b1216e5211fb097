"""A person on foot. Lengths are in heights of the eye, along the scene's right, up and front."""

import math

import numpy as np

from raster.arrays import Array, Matrix, Vector
from raster.camera.camera import Camera
from raster.camera.framing import upright_axes
from raster.scene.collision import Surroundings
from raster.scene.flat import Flat
from raster.scene.measure import enclosure
from viewer.interaction.riding import Mount
from viewer.interaction.steering import eased

_STEP = 0.3
"""The highest that needs no jump. The body floats this far above the feet, so that it glides over stairs."""
_RADIUS = 0.16
_BODY = np.array([(0, height, 0) for height in np.linspace(_STEP + _RADIUS, 1, 4)])
_SOLES = np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)]) * 0.6 * _RADIUS
"""Several, so that no crack swallows a foot."""
_UP = np.array([0.0, 1.0, 0.0])
_PACE = 1.8
_GRAVITY = 11.0
_JUMP = math.sqrt(2 * _GRAVITY * 0.75)
_CLIMB = 2.5
_FASTEST_FALL = 20.0
_GROUND_LAG, _AIR_LAG, _KNEE_LAG = 0.09, 0.35, 0.07
_GRACE = 0.12
"""Seconds by which a jump may be too early for a landing, or too late for an edge."""
_TICK = 1 / 60
_LANDING_TRIES = 48
_VIEW = 8
"""How far ahead a new walker would like to see."""
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


def frame_at(place: Vector, up: Vector, unit: float) -> Matrix:
    """From the world to upright axes at a place, in this unit."""
    frame = np.eye(4)
    frame[:3, :3] = upright_axes(up) / unit
    frame[:3, 3] = -frame[:3, :3] @ place
    return frame


class Walker:
    def __init__(self, feet: Vector, up: Vector, height: float) -> None:
        self.feet, self.height = feet, height
        self._up, self._axes = up, upright_axes(up)
        self._velocity = np.zeros(3)
        self._mount: Mount | None = None
        """What it stands on, which may move."""
        self._flat: Flat | None = None
        self._refuge = feet
        """Where a fall off the world ends."""
        self._crouch = 0.0
        """How far the eye lags behind a step up or down."""
        self._airborne, self._since_jump_asked = 0.0, math.inf

    @property
    def eye(self) -> Vector:
        return np.asarray(self.feet + (1 - self._crouch) * self.height * self._up)

    def jump(self) -> None:
        self._since_jump_asked = 0.0

    def carried(self, flat: Flat) -> Matrix | None:
        """Goes with what it stands on. Returns how that has moved, if it has."""
        move = self._mount.follow(flat) if self._mount else None
        if move is not None:
            self.feet = move[:3, :3] @ self.feet + move[:3, 3]
        return move

    def advance(self, flat: Flat, camera: Camera, thrust: Array, seconds: float) -> bool:
        """Returns False if it has fallen off the world."""
        right = self._axes @ camera.axes[0] * (1, 0, 1)
        wanted = _PACE * (thrust[0] * right + thrust[2] * np.cross(_UP, right))
        is_resting = not (thrust.any() or self._velocity.any() or self._crouch or self._since_jump_asked < _GRACE)
        if is_resting and self._mount and flat is self._flat:
            return True
        self._flat = flat
        speed = np.maximum(np.abs(self._velocity), np.abs(wanted) + (_JUMP + _GRAVITY * seconds) * _UP)
        reach = seconds * speed + (3 * _RADIUS, 1 + 3 * _RADIUS, 3 * _RADIUS)
        around, place = Surroundings(flat, frame_at(self.feet, self._up, self.height), reach), np.zeros(3)
        ticks, ground = math.ceil(seconds / _TICK), -1
        for _ in range(ticks):
            self._accelerate(wanted, thrust[1] > 0, seconds / ticks)
            place, ground = self._move(around, place, seconds / ticks)
        self.feet = self.feet + self.height * place @ self._axes
        self._mount = Mount(flat, flat.tree.instances[ground], self.feet, self._up) if ground >= 0 else None
        if ground >= 0 and not thrust.any():
            self._refuge = self.feet
        return self._airborne < 1 or self.feet @ self._up > (enclosure(flat) * self._up).min(axis=0).sum() - self.height

    def return_to_refuge(self, flat: Flat, centre: Vector, span: float) -> bool:
        """Returns False if there is nowhere left to stand."""
        feet = landing(flat, self._refuge + self.height * self._up, centre, self._up, self.height, span)
        if feet is not None:
            self.feet, self._velocity, self._airborne = feet, np.zeros(3), 0.0
        return feet is not None

    def _accelerate(self, wanted: Vector, climbs: bool, seconds: float) -> None:
        rise = self._velocity[1]
        if self._since_jump_asked < _GRACE and self._airborne < _GRACE:
            rise, self._since_jump_asked, self._airborne = _JUMP, math.inf, _GRACE
        rise = max(rise - _GRAVITY * seconds, _CLIMB if climbs else -_FASTEST_FALL)
        level, _ = eased(self._velocity * (1, 0, 1), wanted, seconds, _AIR_LAG if self._airborne else _GROUND_LAG)
        self._velocity = level + rise * _UP
        self._since_jump_asked += seconds
        self._crouch *= math.exp(-seconds / _KNEE_LAG) * (abs(self._crouch) > 1e-3)

    def _move(self, around: Surroundings, start: Vector, seconds: float) -> tuple[Vector, int]:
        """Returns the new place of the feet, and the id that they stand on or −1."""
        was_standing = not self._airborne and self._velocity[1] <= 0
        step = self._velocity * seconds * (1, not was_standing, 1)
        place, normals = around.slid(start, step, _BODY, _RADIUS)
        for normal in normals:
            self._velocity = self._velocity - min(0.0, float(self._velocity @ normal)) * normal
        heights, ids = around.floors(place + _SOLES + (max(start[1] - place[1], 0) + _STEP) * _UP)
        rise = float(heights.max() - place[1])
        if rise >= -_STEP if was_standing else (rise >= 0 and self._velocity[1] <= 0):
            if rise > 1e-4 and not around.freed(place + rise * _UP, _BODY, _RADIUS):
                # There is no headroom on that step.
                place, rise = (start, 0.0) if was_standing else (place, rise)
            self._crouch = min(max(self._crouch + rise * (abs(rise) > 1e-4), -_STEP), _STEP)
            self._velocity[1] = self._airborne = 0.0
            return place + rise * (abs(rise) > 1e-4) * _UP, int(ids[heights.argmax()])
        self._airborne += seconds
        return place, -1


def landing(flat: Flat, eye: Vector, centre: Vector, up: Vector, height: float, span: float) -> Vector | None:
    """Somewhere to stand: under the eye; or else on low, level and open ground near `centre`."""
    if (feet := _ground_under(flat, eye, up, height, math.dist(eye, centre) + span)) is not None:
        return feet
    right, _, front = upright_axes(up)
    for radius in (0.1 * span, 0.5 * span):
        turns = _GOLDEN_ANGLE * np.arange(_LANDING_TRIES)[:, None]
        offsets = np.sqrt(turns / turns[-1]) * radius * (np.cos(turns) * right + np.sin(turns) * front)
        tried = (_ground_under(flat, centre + offset + span * up, up, height, 3 * span, True) for offset in offsets)
        if found := [feet for feet in tried if feet is not None]:
            low = np.percentile(np.array(found) @ up, 25) + _STEP * height
            return next(feet for feet in found if feet @ up <= low)
    return None


def open_way(flat: Flat, eye: Vector, ahead: Vector, up: Vector, height: float) -> Vector:
    """The level direction with most room to walk, and of equals the nearest to `ahead`."""
    around = Surroundings(flat, frame_at(eye, up, height), (_VIEW + 1, 1, _VIEW + 1))

    def room(way: Vector) -> int:
        points = np.arange(1, 2 * _VIEW)[:, None] / 2 * (upright_axes(up) @ way)
        return next((at for at, point in enumerate(points) if around.touches(point, 0.4)), len(points))

    turns = np.radians(sorted(range(-165, 181, 15), key=abs))[:, None]
    return np.asarray(max(np.cos(turns) * ahead + np.sin(turns) * np.cross(up, ahead), key=room))


def _ground_under(
    flat: Flat, start: Vector, up: Vector, height: float, depth: float, is_choosy: bool = False
) -> Vector | None:
    room = 3 * _RADIUS
    around = Surroundings(flat, frame_at(start, up, height), (room, depth / height, room))
    heights, _ = around.floors(_SOLES)
    top = float(heights.max())
    if top == -math.inf:
        return None
    if is_choosy and (top - heights.min() > _RADIUS or around.touches(_BODY + (top + _RADIUS) * _UP, 2 * _RADIUS)):
        return None
    return np.asarray(start + top * height * up)
