"""The classroom's synthetic camera, built one matrix at a time, and the transforms that it is built from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, Matrix, finite
from raster.camera.camera import Camera
from raster.camera.transforms import IDENTITY, rotate, transform_points
from raster.camera.transforms import scale as scale
from raster.camera.transforms import translate as translate
from raster.options import Size, parse_size


def rotate_x(degrees: float) -> Matrix:
    return rotate(degrees, (1, 0, 0))


def rotate_y(degrees: float) -> Matrix:
    return rotate(degrees, (0, 1, 0))


def rotate_z(degrees: float) -> Matrix:
    return rotate(degrees, (0, 0, 1))


def rotate_onto_axes(u: ArrayLike, v: ArrayLike, w: ArrayLike) -> Matrix:
    """Turns three perpendicular unit vectors onto x, y and z."""
    matrix = np.eye(4)
    matrix[:3, :3] = finite(np.array([u, v, w]), (3, 3), "u, v and w")
    return matrix


def shear_z(x_per_z: float, y_per_z: float) -> Matrix:
    """Slides x and y in proportion to z."""
    matrix = np.eye(4)
    matrix[:2, 2] = x_per_z, y_per_z
    return matrix


def perspective(d: float) -> Matrix:
    """Projects through the origin onto the plane z = d."""
    if not d:
        raise ValueError("the plane of projection cannot pass through the origin")
    matrix = np.eye(4)
    matrix[3, 2:] = 1 / d, 0
    return matrix


class Step(NamedTuple):
    name: str
    matrix: Matrix
    so_far: Matrix
    """The view transformation matrix after this step."""


@dataclass(frozen=True, eq=False)
class View3D:
    """The arguments of `Camera.view3d`."""

    vrp: ArrayLike
    vpn: ArrayLike
    vup: ArrayLike
    d: float
    du: float
    dv: float
    front: float
    back: float

    @property
    def camera(self) -> Camera:
        return Camera.view3d(self.vrp, self.vpn, self.vup, self.d, self.du, self.dv, self.front, self.back)

    def steps(self, size: Size) -> list[Step]:
        """From the world to image coordinates. The canonical volume is |x|, |y| ≤ z, up to the back plane at z = 1."""
        width, height = parse_size(size)
        camera, depth = self.camera, self.back + self.d
        # U = VUP × VPN points to the picture's left, which is why the scale to the image is negative.
        right, up, backward = camera.axes
        canonical_d = self.d / depth
        matrices = {
            "translate the VRP to the origin": translate(*-camera.target),
            "align the axes": rotate_onto_axes(-right, up, -backward),
            "translate the centre of projection to the origin": translate(0, 0, self.d),
            "scale to the canonical view volume": scale(
                2 * canonical_d / self.du, 2 * canonical_d / self.dv, 1 / depth
            ),
            "project onto the view plane": perspective(canonical_d),
            "scale to the image": scale(-width / (2 * canonical_d), -height / (2 * canonical_d), 1),
            "translate the image's corner to the origin": translate(width / 2, height / 2, 0),
        }
        steps: list[Step] = []
        for name, matrix in matrices.items():
            steps.append(Step(name, matrix, matrix @ (steps[-1].so_far if steps else IDENTITY)))
        return steps

    def matrix(self, size: Size) -> Matrix:
        """The whole view transformation matrix."""
        return self.steps(size)[-1].so_far

    def project(self, points: ArrayLike, size: Size) -> Array:
        """(n, 3) world points → (n, 2) image coordinates, through that matrix."""
        return transform_points(self.matrix(size), points)[..., :2]
