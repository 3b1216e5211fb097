"""A camera that passes smoothly through keyframes."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from raster.arrays import Array, unit
from raster.camera.camera import Camera
from raster.camera.motion_file import Keyframes
from raster.camera.motion_pose import Motion, Pose, swung, there_and_back
from raster.camera.spline import chords_of, closed_slopes, hermite
from raster.camera.transforms import rotate
from raster.errors import FormatError

# A key is a row of numbers, each of which follows its own spline. Factors are held as logarithms.
_EYE, _TARGET, _UP, _TURN, _TILT, _DISTANCE, _LENS = slice(0, 3), slice(3, 6), slice(6, 9), 9, 10, 11, 12


def keyed_path(path: Keyframes, camera: Camera, from_camera: bool = True) -> Motion:
    """Starts at `camera`, or if not `from_camera` at the first key. What no key has given yet is the camera's."""
    rows = [np.array([*camera.eye, *camera.target, *unit(camera.up), 0, 0, 0, 0])]
    for number, key in enumerate(path.keys, 1):
        rows.append(_row(key, rows[-1], camera))
        if (rows[-1][_EYE] == rows[-1][_TARGET]).all():
            raise FormatError(f"{path.file}: key {number}: the eye and the target are the same point")
    times = [float(key.get("time", number)) for number, key in enumerate(path.keys)]
    usual_gap = (times[-1] - times[0]) / (len(times) - 1) if len(times) > 1 else 1.0
    if from_camera and (rows[0] != rows[1]).any():
        times.insert(0, times[0] - usual_gap)
    else:
        del rows[0]
    if path.loop:
        home = rows[0].copy()
        home[_TURN] += 360 * round((rows[-1][_TURN] - home[_TURN]) / 360)
        if (home != rows[-1]).any():
            rows.append(home)
            times.append(times[-1] + usual_gap)
    if len(rows) == 1:
        return lambda t: Pose(_camera(rows[0], camera))
    curve = _spline((np.array(times) - times[0]) / (times[-1] - times[0]), np.array(rows), path.loop)
    return lambda t: Pose(_camera(curve(t % 1 if path.loop else there_and_back(t)), camera))


def _row(key: dict[str, Any], before: Array, camera: Camera) -> Array:
    row = before.copy()
    row[_EYE], row[_TARGET] = key.get("eye", row[_EYE]), key.get("target", row[_TARGET])
    row[_TURN], row[_TILT] = key.get("turn", row[_TURN]), key.get("tilt", row[_TILT])
    if "up" in key:
        row[_UP] = unit(key["up"])
    if "distance" in key:
        row[_DISTANCE] = math.log(key["distance"])
    if "fov" in key:
        row[_LENS] = math.log(2 * math.tan(math.radians(key["fov"]) / 2) * camera.distance / camera.height)
    return row


def _camera(row: Array, lens: Camera) -> Camera:
    eye, target = row[_EYE], row[_TARGET]
    eye = eye + math.expm1(row[_DISTANCE]) * (eye - target)
    # An orthographic view shows what a perspective one would at the target, so that coming closer enlarges.
    zoom = math.exp(row[_LENS]) * (math.dist(eye, target) / lens.distance if lens.is_orthographic else 1)
    camera = replace(lens.moved(eye, target, row[_UP]), extent=lens.extent * zoom, near=None, far=None)
    return swung(camera, target, rotate(row[_TURN], row[_UP]) @ rotate(-row[_TILT], camera.axes[0]))


def _spline(times: Array, rows: Array, closed: bool) -> Callable[[float], Array]:
    """What two neighbouring keys share stays still between them. An open curve rests at its ends."""
    slopes, chords = closed_slopes(times, rows), chords_of(times, rows)
    arriving = np.roll(chords, 1, axis=0)
    for part in (_EYE, _TARGET, _UP, [_TURN], [_TILT], [_DISTANCE], [_LENS]):
        slopes[:, part] *= arriving[:, part].any(axis=1, keepdims=True) & chords[:, part].any(axis=1, keepdims=True)
    slopes[0] *= closed
    return lambda time: hermite(times, rows, slopes, np.array([time]))[0]
