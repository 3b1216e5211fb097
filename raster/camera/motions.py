"""Motions: functions from t in [0, 1) to a pose. Each starts exactly at the given camera and is back there at t = 1."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Vector, cross, unit
from raster.camera.camera import Camera
from raster.camera.motion_file import read_keyframes
from raster.camera.motion_names import check_motion
from raster.camera.motion_path import keyed_path
from raster.camera.motion_pose import Motion as Motion
from raster.camera.motion_pose import Pose as Pose
from raster.camera.motion_pose import swung, there_and_back
from raster.camera.transforms import about, rotate

DRIVE_BY_REACH = 0.3
"""How far a drive-by goes to each side, in widths of the view at the subject."""
DOLLY_FACTOR = 5.0
"""How many times farther from the subject a dolly zoom gets."""


def make_motion(
    name: str,
    camera: Camera,
    centre: ArrayLike | None = None,
    up: ArrayLike | None = None,
    *,
    aspect: float = 4 / 3,
    ellipse: float = 1.0,
    from_camera: bool = True,
) -> Motion:
    """One of `MOTIONS`, about a subject's `centre` (the camera's target) and the axis `up` (the camera's).

    `name` may also be a TOML file of keyframes, which starts at its first key if not `from_camera`. `aspect` is the
    picture's width over its height. Raises ValueError for a dolly zoom of an orthographic camera.
    """
    check_motion(name, ellipse)
    pivot = camera.target if centre is None else np.asarray(centre, dtype=np.float64)
    axis = unit(camera.up if up is None else up, "up")
    match name:
        case "none":
            return lambda t: Pose(camera)
        case "orbit":
            return orbit(camera, pivot, axis, ellipse)
        case "drive-by":
            return drive_by(camera, pivot, aspect)
        case "dolly-zoom":
            return dolly_zoom(camera, pivot)
        case "explode":
            return lambda t: Pose(camera, spread=_apart(t))
        case "spin":
            return spin(camera, pivot, axis)
    return keyed_path(read_keyframes(Path(name)), camera, from_camera)


def _apart(t: float) -> float:
    """Out and back, with a rest at each end."""
    share = min(max(1.25 * there_and_back(t) - 0.1, 0), 1)
    return share * share * (3 - 2 * share)


def orbit(camera: Camera, centre: Vector, up: Vector, ellipse: float = 1.0) -> Motion:
    """Once round the axis `up` through `centre`. A quarter of the way, the eye is `ellipse` times as far from it."""
    offset = camera.eye - centre
    outward = offset - (offset @ up) * up
    onward = ellipse * cross(up, outward)

    def pose(t: float) -> Pose:
        cosine, sine = math.cos(math.tau * t), math.sin(math.tau * t)
        step = (cosine - 1) * outward + sine * onward
        # Turning the whole camera as the line to the centre turns keeps the centre where it is in the picture.
        turned = swung(camera, centre, rotate(math.degrees(math.atan2(ellipse * sine, cosine)), up))
        if ellipse == 1 or not step.any() or np.allclose(unit(offset), up * np.sign(offset @ up)):
            return Pose(turned)
        before, after = turned.eye - centre, offset + step
        dip = math.degrees(math.asin(unit(before) @ up) - math.asin(unit(after) @ up))
        aimed = swung(turned, centre, rotate(dip, cross(up, after)))
        return Pose(_backed_off(aimed, camera.eye + step))

    return pose


def spin(camera: Camera, centre: Vector, up: Vector) -> Motion:
    """The subject turns once, under a camera and lights that stay."""
    return lambda t: Pose(camera, about(centre, rotate(-360 * t, up)))


def drive_by(camera: Camera, centre: Vector, aspect: float = 4 / 3) -> Motion:
    """To the right, across to the left and back, always looking the same way."""
    height = camera.extent * (1 if camera.is_orthographic else _depth(camera, centre))
    reach = DRIVE_BY_REACH * height * (camera.aspect or aspect) * camera.axes[0]

    def pose(t: float) -> Pose:
        step = math.sin(math.tau * t) * reach
        return Pose(camera.moved(camera.eye + step, camera.target + step))

    return pose


def dolly_zoom(camera: Camera, centre: Vector, factor: float = DOLLY_FACTOR) -> Motion:
    """Backs off at a steady speed to `factor` times as far, and returns. What is as deep as `centre` keeps its size."""
    if camera.is_orthographic:
        raise ValueError("a dolly zoom needs a perspective camera")
    depth = _depth(camera, centre)

    def pose(t: float) -> Pose:
        ratio = 1 + (factor - 1) * there_and_back(t)
        moved = _backed_off(camera, camera.eye + (ratio - 1) * depth * camera.axes[2])
        return Pose(replace(moved, extent=camera.extent / ratio))

    return pose


def _backed_off(camera: Camera, eye: Vector) -> Camera:
    """The camera with its eye elsewhere, looking the same way, and its target and clip planes as deep as they were."""
    step = eye - camera.eye
    retreat = float(step @ camera.axes[2])
    ahead = camera.distance + retreat
    target = camera.target + step - retreat * camera.axes[2] if ahead > 1e-3 * camera.distance else camera.target + step
    near, far = (
        None if plane is None or plane + retreat <= 0 else plane + retreat for plane in (camera.near, camera.far)
    )
    return replace(camera, eye=eye, target=target, near=near, far=far) if step.any() else camera


def _depth(camera: Camera, centre: Vector) -> float:
    """How far ahead the subject is; or the target, if the subject is not ahead."""
    depth = float((camera.eye - centre) @ camera.axes[2])
    return depth if depth > 1e-3 * camera.distance else camera.distance
