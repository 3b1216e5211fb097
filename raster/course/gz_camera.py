"""The Gz renderer's camera and its three matrices: Xsp · Xpi · Xiw takes the world to the screen."""

import math
from dataclasses import dataclass

import numpy as np

from raster.arrays import Matrix, cross, finite, unit
from raster.camera.transforms import translate
from raster.camera.view3d import rotate_onto_axes
from raster.options import Size
from raster.scene.light import Point

Z_MAX = 2**31 - 1
"""Screen z at infinity."""


@dataclass(frozen=True)
class GzCamera:
    position: Point = (-10.0, 5.0, -10.0)
    """The centre of the image plane. The eye is 1 / tan(fov / 2) behind it."""
    lookat: Point = (0.0, 0.0, 0.0)
    worldup: Point = (0.0, 1.0, 0.0)
    fov: float = 35.0

    def __post_init__(self) -> None:
        if not 0 < self.fov < 180:
            raise ValueError(f"the field of view must be between 0 and 180 degrees, not {self.fov}")
        self.xiw()

    def xiw(self) -> Matrix:
        """World to image space, which is left-handed: x right, y up, z into the picture."""
        position = finite(self.position, (3,), "the camera's position")
        z = unit(finite(self.lookat, (3,), "the camera's lookat") - position, "the line from position to lookat")
        up = unit(self.worldup, "the camera's worldup")
        upright = up - (up @ z) * z
        if upright @ upright < 1e-20:
            raise ValueError("the camera looks along its worldup, so it has no up of its own: give another worldup")
        y = unit(upright)
        return rotate_onto_axes(cross(y, z), y, z) @ translate(*-position)

    def xpi(self) -> Matrix:
        """Image space to perspective space."""
        t = math.tan(math.radians(self.fov) / 2)
        return np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, t, 0], [0, 0, t, 1]])


def xsp(size: Size) -> Matrix:
    """Perspective space to the screen."""
    x, y = size[0] / 2, size[1] / 2
    return np.array([[x, 0, 0, x], [0, -y, 0, y], [0, 0, Z_MAX, 0], [0, 0, 0, 1]])
