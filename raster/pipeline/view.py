"""From a camera and a scene to the matrices and clip planes of one frame."""

import math
import operator
from dataclasses import dataclass

import numpy as np

from raster import limits
from raster.arrays import Array, Matrix
from raster.camera.camera import Camera
from raster.options import Size
from raster.pipeline.lens import Lens
from raster.scene.flat import Flat
from raster.scene.measure import enclosure, support

_NEAREST = 1e-6
"""The default near plane, in units of camera space. Nearness is a float, so being this close costs no precision."""
_FOOTPRINT = 0.5
"""Trilinear filtering blurs about twice the area that it is given."""
_HUGE = 1e30
"""As good as infinite, and within float32."""


@dataclass(frozen=True)
class View:
    camera: Camera
    size: Size
    unit: float
    """Scene units in one of camera space."""
    to_camera: Matrix
    lens: Lens
    to_halo: Matrix | None = None
    """Like `to_camera`, for the instances of a halo."""
    is_draft: bool = False
    """Whether detail may be given up for speed."""


def view_of(flat: Flat, camera: Camera, size: Size, window: tuple[float, float, int, int] | None = None) -> View:
    """With a `window` (left, top, width, height), the lens sees only that part of the image.

    In plain floats, since a small frame takes less time than numpy would.
    """
    (low, high), eye, backward = enclosure(flat).tolist(), camera.eye.tolist(), camera.axes[2].tolist()
    to_eye = [at - (a + b) / 2 for at, a, b in zip(eye, low, high, strict=True)]
    radius = math.dist(low, high) / 2
    unit = (math.hypot(*to_eye) + radius) or camera.distance
    if not unit <= limits.SPAN:
        raise ValueError(f"the scene and the eye span {unit:.3g} units, past the limit of {limits.SPAN:g}")
    middle = sum(map(operator.mul, to_eye, backward)) / unit
    spread = sum((b - a) * abs(along) for a, b, along in zip(low, high, backward, strict=True)) / 2 / unit
    to_camera = camera.view_matrix / unit
    to_camera[3, 3] = 1
    to_clip, zero_depth = camera.projection(size), 0.0
    if window:
        to_clip[:2] -= np.outer(window[:2], to_clip[3])
    if camera.is_orthographic:
        to_clip[:2, :3] *= unit
        # Behind the scene, and behind a halo round all of it.
        zero_depth = middle + 2 * max(radius / unit, 1e-3)
        to_clip[2] = 0, 0, 1, zero_depth
        nearest = zero_depth - (camera.near or 0) / unit + 1e-7
        farthest = 0.0 if camera.far is None else max(zero_depth - camera.far / unit, 0.0)
    else:
        to_clip[2] = 0, 0, 0, 1
        nearest = unit / max(camera.near or min(_NEAREST * unit, 1e-3 * camera.distance), 1e-12 * unit)
        farthest = 0.0 if camera.far is None else unit / camera.far
    ray, (width, height) = _ray(to_clip), window[2:] if window else size
    lens = Lens(
        width=width,
        height=height,
        to_clip=to_clip,
        is_perspective=not camera.is_orthographic,
        nearest=min(max(nearest, -_HUGE), _HUGE),
        farthest=min(farthest, _HUGE),
        ray=ray,
        view_ray=0 if camera.is_orthographic else [-term for term in ray],
        zero_depth=zero_depth,
        unit=unit,
        footprint=_FOOTPRINT,
        front=max(middle - spread, 0),
        back=max(middle + spread, 0) + 1e-6,
    )
    return View(camera, size, unit, to_camera, lens)


def tighten_depths(view: View, flat: Flat) -> None:
    """From the depths that the scene's box spans to those that its vertices do, which takes longer to find."""
    backward = view.camera.axes[2]
    eye, (toward, away) = backward @ view.camera.eye, support(flat, np.array([backward, -backward]))
    view.lens.front, view.lens.back = max(eye - toward, 0) / view.unit, max(eye + away, 0) / view.unit + 1e-6


def _ray(to_clip: Array) -> tuple[float, ...]:
    (x_scale, _, x_by_z, x_offset), (_, y_scale, y_by_z, y_offset) = to_clip[:2].tolist()
    ray = 1 / x_scale, (x_by_z - x_offset) / x_scale, 1 / y_scale, (y_by_z - y_offset) / y_scale
    return tuple(min(max(term, -_HUGE), _HUGE) for term in ray)
