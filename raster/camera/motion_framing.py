"""Choosing where a motion starts, so that the whole subject stays in the picture."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from raster.arrays import Array, Vector, unit
from raster.camera.camera import DEFAULT_FOV, Camera
from raster.camera.framing import FILL, Support, box_of, fitted
from raster.camera.motion_names import NO_MOTION
from raster.camera.motions import Motion, make_motion
from raster.camera.transforms import rotate
from raster.options import Size

_TURNS = 16
"""Between this many angles a subject reaches at most 2% farther than at them, well inside the margin."""


def opening_fov(motion: str) -> float:
    """A dolly zoom runs from a wide-angle lens to a telephoto."""
    return 60.0 if motion == "dolly-zoom" else DEFAULT_FOV


def framed_for(
    motion: str,
    camera: Camera,
    support: Support,
    size: Size,
    ellipse: float = 1.0,
    shadow: Callable[[Support], Support] | None = None,
) -> Camera:
    """`camera`, looking the same way, moved so that the subject stays in view through a motion about its target.

    `shadow` adds to a subject what it throws on the ground, as this camera sees it.
    """
    near, far = camera.near, camera.far
    if motion in ("orbit", "spin"):
        centre, up = box_of(support).mean(axis=0), unit(camera.up)
        swept = _swept(support, centre, up)
        camera = _aimed_at_axis(fitted(camera, shadow(swept) if shadow else swept, size), centre, up)
        if shadow:
            camera = _with_room(camera, make_motion(NO_MOTION, camera), np.zeros(1), shadow(swept), size)
    else:
        support = shadow(support) if shadow else support
        camera = fitted(camera, support, size)
    camera = replace(camera, near=near, far=far)
    if motion == "dolly-zoom":
        return _with_room(camera, make_motion(motion, camera), np.array([0.5]), support, size)
    if motion == "orbit" and ellipse != 1:
        # Even steps of the direction from the centre, which are not even steps of time.
        angles = np.linspace(0, 2 * np.pi, 2 * _TURNS, endpoint=False)
        times = np.concatenate([angles, np.arctan2(np.sin(angles), ellipse * np.cos(angles))]) / (2 * np.pi)
        return _with_room(camera, make_motion(motion, camera, ellipse=ellipse), times, support, size)
    return camera


def _swept(support: Support, centre: Vector, up: Vector) -> Support:
    """The shape that the subject sweeps out as it turns."""
    turns = np.array([rotate(360 * step / _TURNS, up)[:3, :3] for step in range(_TURNS)])

    def reach(directions: Array) -> Array:
        turned = (directions @ turns).reshape(-1, 3)
        farthest: Array = (support(turned) - turned @ centre).reshape(_TURNS, -1).max(axis=0) + directions @ centre
        return farthest

    return reach


def _aimed_at_axis(camera: Camera, centre: Vector, up: Vector) -> Camera:
    """The same view, shifted by a hair so that it meets the axis, with its target there."""
    backward = camera.axes[2]
    outward = backward - (backward @ up) * up
    along = (centre - camera.target) @ outward / (outward @ outward) if outward @ outward > 1e-6 else 0.0
    target = centre + ((camera.target + along * backward - centre) @ up) * up
    return camera.moved(target + (camera.distance - along) * backward, target)


def _with_room(camera: Camera, motion: Motion, times: Array, support: Support, size: Size) -> Camera:
    """`camera`, backed away from its target until the subject fits at each of these times."""
    normals, rooms, targets = [], [], []
    for seen in (motion(time).camera for time in times):
        halves = FILL * seen.height / 2 * np.array([seen.aspect or size[0] / size[1], 1])
        for axis, half in zip(seen.axes[:2], halves, strict=True):
            lean = (0 if seen.is_orthographic else half / seen.distance) * seen.axes[2]
            normals += [lean + axis, lean - axis]
            rooms += [half, half]
            targets += [seen.target, seen.target]
    sides = np.array(normals)
    growth = max(1.0, float(((support(sides) - (sides * targets).sum(axis=1)) / rooms).max()))
    farther = camera.moved(camera.target + growth * (camera.eye - camera.target), camera.target)
    return replace(farther, extent=camera.extent * growth) if camera.is_orthographic else farther
