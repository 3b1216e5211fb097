"""Placing a camera so that a subject fills the picture."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from raster.arrays import Array, Vector, cross, unit
from raster.camera.camera import DEFAULT_FOV, Camera
from raster.options import DEFAULT_VIEW as DEFAULT_VIEW
from raster.options import VIEWS as VIEWS
from raster.options import Size, parse_view
from raster.options import ViewName as ViewName

Support = Callable[[Array], Array]
"""A subject's shape: (k, 3) directions → (k,) the greatest dot product of each with a point of the subject."""

FILL = 0.88
"""The share of the picture's width or height that a framed subject spans."""


def upright_axes(up: Vector) -> Array:
    """(3, 3): the right, up and front of a world with this up. The front is +z for y up and −y for z up."""
    upward = unit(up, "up")
    front = unit(cross(np.eye(3)[0], upward) if abs(upward[0]) < 0.9 else cross(upward, np.eye(3)[1]))
    return np.array([cross(upward, front), upward, front])


def view_direction(view: ViewName, up: Vector) -> Vector:
    """The unit vector from the target toward the eye for a named view."""
    view = parse_view(view)
    azimuth, elevation = np.radians(VIEWS[view] if isinstance(view, str) else view)
    level = np.cos(elevation)
    upright: Vector = np.array([np.sin(azimuth) * level, np.sin(elevation), np.cos(azimuth) * level])
    return upright @ upright_axes(up)


def box_of(support: Support) -> Array:
    """(2, 3): the lowest and highest corner."""
    low, high = support(np.vstack([-np.eye(3), np.eye(3)])).reshape(2, 3)
    return np.array([-low, high])


def facing(up: Vector, view: ViewName = DEFAULT_VIEW, fov: float = DEFAULT_FOV, orthographic: bool = False) -> Camera:
    """A camera that looks from a named view, to be `fitted`."""
    return replace(Camera.perspective(view_direction(view, up), np.zeros(3), up, fov), is_orthographic=orthographic)


def framed(
    support: Support,
    size: Size,
    up: Vector,
    view: ViewName = DEFAULT_VIEW,
    fov: float = DEFAULT_FOV,
    orthographic: bool = False,
) -> Camera:
    """A camera that shows the whole subject from a named view."""
    return fitted(facing(up, view, fov, orthographic), support, size)


def fitted(camera: Camera, support: Support, size: Size) -> Camera:
    """`camera`, looking the same way, moved so that the subject is centred and fills the picture."""
    right, up, backward = camera.axes
    aspect = camera.aspect or size[0] / size[1]
    slopes = np.array([aspect, 1.0]) * (0 if camera.is_orthographic else FILL * camera.extent / 2)
    # Each side of the view volume is a plane that rests against the subject.
    sides = [
        sign * axis + slope * backward for axis, slope in zip((right, up), slopes, strict=True) for sign in (1, -1)
    ]
    reach = support(np.array([*sides, backward, -backward])).reshape(3, 2)
    centre, half = (reach[:, 0] - reach[:, 1]) / 2, reach.sum(axis=1) / 2
    # The eye's distance from the subject's centre at which it just fits, or its half-size if orthographic.
    room = half[:2] / (np.array([aspect, 1.0]) if camera.is_orthographic else slopes)
    needed = room.max() - (0 if camera.is_orthographic else centre[2])
    if needed <= 1e-12 * np.abs(centre).max():
        needed = half[2] or max(1.0, 1e-6 * np.abs(centre).max())
    target = centre @ camera.axes
    if camera.is_orthographic:
        camera = replace(camera, extent=2 * needed / FILL)
        needed = 4 * max(needed, half[2])
    return replace(camera.moved(target + max(needed, 1.2 * half[2]) * backward, target), near=None, far=None)
