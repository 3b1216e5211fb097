"""Ways to move a camera. Each returns a new one, and keeps the horizon level."""

import math
from dataclasses import replace

import numpy as np

from raster.arrays import Matrix, Vector, unit
from raster.camera.camera import Camera
from raster.camera.framing import Support, upright_axes
from raster.camera.transforms import transform_points
from raster.options import Size

_STEEPEST = 89.99
"""Degrees of elevation. Straight above, a camera would forget which way it faced."""
_LEVEL = 0.02
"""Radians of roll that are taken out at once."""
_NEARLY_PARALLEL = 0.02
"""The perspective extent that stands in for an orthographic view while one turns into the other."""


def freed(camera: Camera) -> Camera:
    """Without the clip planes and the window shape that were right only for the view that a file set."""
    return replace(camera, near=None, far=None, aspect=None, size=None)


def suited(camera: Camera, size: Size) -> Camera:
    """A calibrated camera is right for one size, and a view has its own."""
    return camera if camera.size in (None, size) else freed(camera)


def levelled(camera: Camera, up: Vector) -> Camera:
    """The same picture, turning about the world's `up` from now on; unless the camera is rolled."""
    level = camera.moved(camera.eye, camera.target, up)
    return level if np.allclose(level.axes, camera.axes, atol=1e-6) else camera


def orbited(camera: Camera, rightward: float, upward: float) -> Camera:
    """The eye goes round the target, by degrees."""
    return camera.moved(camera.target + camera.distance * _turned(camera, rightward, upward), camera.target)


def looked(camera: Camera, rightward: float, upward: float) -> Camera:
    """The eye stays and turns, by degrees."""
    return camera.moved(camera.eye, camera.eye - camera.distance * _turned(camera, -rightward, -upward))


def shifted(camera: Camera, step: Vector) -> Camera:
    return camera.moved(camera.eye + step, camera.target + step)


def carried(camera: Camera, move: Matrix) -> Camera:
    return camera.moved(*transform_points(move, [camera.eye, camera.target]))


def righted(camera: Camera, up: Vector, share: float) -> Camera:
    """Rolled this share of the way to a level horizon."""
    if np.array_equal(camera.up, up):
        return camera
    level = camera.moved(camera.eye, camera.target, up)
    across, upward, _ = level.axes @ camera.axes[1]
    roll = math.atan2(across, upward) * (1 - share)
    tilted = math.sin(roll) * level.axes[0] + math.cos(roll) * level.axes[1]
    return level if abs(roll) < _LEVEL else camera.moved(camera.eye, camera.target, tilted)


def focused(camera: Camera, depth: float) -> Camera:
    """The same picture, with its target this far ahead."""
    return camera.moved(camera.eye, camera.eye - depth * camera.axes[2])


def zoomed(camera: Camera, factor: float, span: float, anchor: Vector | None = None) -> Camera:
    """Things look `factor` times as big, within limits set by the scene's `span`. `anchor` stays on its pixel."""
    anchor = camera.target if anchor is None else anchor
    least, most = max(1e-5 * span, 1e-10 * float(np.abs(anchor).max())), 1e3 * span
    height = min(max(camera.height / factor, min(least, camera.height)), max(most, camera.height))
    ratio = height / camera.height
    moved = camera.moved(anchor + ratio * (camera.eye - anchor), anchor + ratio * (camera.target - anchor))
    return replace(moved, extent=height) if camera.is_orthographic else moved


def other_projection(camera: Camera) -> Camera:
    """Orthographic for perspective or the reverse, with the target's surroundings as big as they were."""
    if not camera.is_orthographic:
        return replace(camera, is_orthographic=True, extent=camera.height)
    return replace(camera, is_orthographic=False, extent=camera.height / camera.distance)


def shows_all(camera: Camera, support: Support, size: Size) -> bool:
    """Whether a subject is inside the four sides of the view."""
    right, up, backward = camera.axes
    halves = np.array([size[0] / size[1], 1.0]).repeat(2) * camera.extent / 2
    sides = np.array([right, -right, up, -up]) + (not camera.is_orthographic) * halves[:, None] * backward
    return bool((support(sides) <= sides @ camera.eye + camera.is_orthographic * halves).all())


def blended(start: Camera, goal: Camera, share: float) -> Camera:
    """Part of the way between two views, going round the target and not through it."""

    def mix(a: float, b: float) -> float:
        return a + share * (b - a)

    (azimuth, elevation), (last_azimuth, last_elevation) = _angles(start, goal.up), _angles(goal, goal.up)
    turn = (last_azimuth - azimuth + 180) % 360 - 180
    backward = _direction(azimuth + share * turn, mix(elevation, last_elevation), goal.up)
    target = start.target + share * (goal.target - start.target)
    height = mix(start.height, goal.height)
    if start.is_orthographic and goal.is_orthographic:
        return replace(goal.moved(target + mix(start.distance, goal.distance) * backward, target), extent=height)
    extent = mix(*(_NEARLY_PARALLEL if camera.is_orthographic else camera.extent for camera in (start, goal)))
    return Camera(target + height / extent * backward, target, goal.up, extent, shift=goal.shift)


def _turned(camera: Camera, rightward: float, upward: float) -> Vector:
    azimuth, elevation = _angles(camera, camera.up)
    return _direction(azimuth + rightward, elevation + upward, camera.up)


def _angles(camera: Camera, up: Vector) -> tuple[float, float]:
    """The eye's azimuth and elevation. The azimuth comes from the camera's right, which even a plan view has."""
    right, _, backward = camera.moved(camera.eye, camera.target, up).axes @ upright_axes(up).T
    return math.degrees(math.atan2(-right[2], right[0])), math.degrees(math.asin(np.clip(backward[1], -1, 1)))


def _direction(azimuth: float, elevation: float, up: Vector) -> Vector:
    around, above = math.radians(azimuth), math.radians(min(max(elevation, -_STEEPEST), _STEEPEST))
    level = math.cos(above)
    return unit(np.array([math.sin(around) * level, math.sin(above), math.cos(around) * level]) @ upright_axes(up))
