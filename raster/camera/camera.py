"""Where the eye is and how it projects. In camera space x is right, y is up and the eye looks down −z."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import (
    Array,
    Matrix,
    StaysFrozen,
    Vector,
    coordinates,
    cross,
    direction,
    finite,
    frozen,
    numbers,
    unit,
)
from raster.caching import cached
from raster.camera.transforms import IDENTITY, as_transform, transform_points
from raster.options import Size, parse_size

DEFAULT_FOV = 30.0


@dataclass(frozen=True, eq=False)
class Camera(StaysFrozen):
    """Immutable: make one with a class method, and a changed one with `moved` or `dataclasses.replace`."""

    eye: Vector
    target: Vector
    up: Vector
    extent: float
    """The view window's height: in scene units if orthographic, else at distance 1."""
    is_orthographic: bool = False
    near: float | None = None
    far: float | None = None
    """Clip distances along the view axis. None is whatever the scene needs."""
    aspect: float | None = None
    """The window's width over its height. None follows the image, so that pixels are square."""
    shift: tuple[float, float] = (0.0, 0.0)
    """Where the view axis meets the image, from its centre, in widths rightward and heights downward."""
    size: Size | None = None
    """The only image size that a calibrated camera is right for."""

    def __post_init__(self) -> None:
        for name in ("eye", "target", "up"):
            object.__setattr__(self, name, finite(getattr(self, name), (3,), f"the camera's {name}"))
        if (self.eye == self.target).all():
            raise ValueError("the camera's eye and target are the same point")
        if not self.up.any():
            raise ValueError("the camera's up must not be zero")
        if not (0 < self.extent < math.inf and (self.aspect is None or 0 < self.aspect < math.inf)):
            raise ValueError("the camera's view window must have a positive, finite size")
        if self.near is not None and not (-math.inf if self.is_orthographic else 0) < self.near < math.inf:
            raise ValueError(f"the near plane must be in front of the eye, not at {self.near}")
        if self.far is not None and not self.far > (self.near or 0):
            raise ValueError(f"the far plane must be beyond the near one, not at {self.far}")

    @classmethod
    def perspective(
        cls,
        eye: ArrayLike,
        target: ArrayLike,
        up: ArrayLike = (0, 1, 0),
        fov: float = DEFAULT_FOV,
        near: float | None = None,
        far: float | None = None,
    ) -> "Camera":
        """`fov` is vertical, in degrees."""
        if not 0 < fov < 180:
            raise ValueError(f"the field of view must be between 0 and 180 degrees, not {fov}")
        extent = 2 * math.tan(math.radians(fov) / 2)
        return cls(np.asarray(eye), np.asarray(target), direction(up, "the camera's up"), extent, False, near, far)

    @classmethod
    def orthographic(
        cls,
        eye: ArrayLike,
        target: ArrayLike,
        up: ArrayLike = (0, 1, 0),
        height: float = 2,
        near: float | None = None,
        far: float | None = None,
    ) -> "Camera":
        """`height` is how much of the scene the image spans, top to bottom."""
        return cls(
            np.asarray(eye), np.asarray(target), direction(up, "the camera's up"), float(height), True, near, far
        )

    @classmethod
    def view3d(
        cls, vrp: ArrayLike, vpn: ArrayLike, vup: ArrayLike, d: float, du: float, dv: float, front: float, back: float
    ) -> "Camera":
        """A du × dv window at `vrp`, seen from `d` behind it along `vpn`. `front` and `back` count from `vrp`."""
        if not min(d, du, dv) > 0:
            raise ValueError(f"d, du and dv must be positive, not {d}, {du} and {dv}")
        centre = finite(vrp, (3,), "vrp")
        eye = centre - d * unit(vpn, "vpn")
        return cls(eye, centre, np.asarray(vup), dv / d, near=d + front, far=d + back, aspect=du / dv)

    @classmethod
    def opencv(cls, K: ArrayLike, world_to_camera: ArrayLike, size: Size) -> "Camera":
        """From OpenCV's 3×3 intrinsics and 3×4 or 4×4 pose: x right, y down, z forward, pixel centres at integers."""
        width, height = size = parse_size(size)
        (fx, skew, cx), (lower, fy, cy), last_row = finite(K, (3, 3), "K")
        # A decomposed projection matrix has rounding errors where its zeros belong.
        stray = max(abs(skew), abs(lower)) > 1e-5 * min(fx, fy) or not np.allclose(last_row, (0, 0, 1))
        if fx <= 0 or fy <= 0 or stray:
            raise ValueError("K must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]] with positive fx and fy")
        pose = as_transform(world_to_camera, "world_to_camera")
        rotation = pose[:3, :3]
        is_rotation = np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-3) and np.linalg.det(rotation) > 0
        if not (is_rotation and np.allclose(pose[3], IDENTITY[3], atol=1e-6)):
            raise ValueError("world_to_camera must be a rotation and a translation, with no scale or mirror")
        eye: Array = np.linalg.solve(rotation, -pose[:3, 3])
        # Far from the origin, a target one unit ahead would round the direction.
        target = eye + rotation[2] * max(1.0, float(np.linalg.norm(eye)))
        shift = ((cx + 0.5) / width - 0.5, (cy + 0.5) / height - 0.5)
        return cls(eye, target, -rotation[1], height / fy, aspect=width * fy / (height * fx), shift=shift, size=size)

    def moved(self, eye: ArrayLike, target: ArrayLike, up: ArrayLike | None = None) -> "Camera":
        """The same lens somewhere else."""
        return replace(
            self, eye=np.asarray(eye), target=np.asarray(target), up=np.asarray(self.up if up is None else up)
        )

    @property
    def distance(self) -> float:
        """From the eye to the target."""
        return math.dist(self.eye, self.target)

    @property
    def height(self) -> float:
        """How much of the scene the image spans at the target, top to bottom."""
        return self.extent if self.is_orthographic else self.extent * self.distance

    @property
    def fov(self) -> float:
        """The vertical angle that the image spans at the target, in degrees."""
        return math.degrees(2 * math.atan2(self.height / 2, self.distance))

    @cached
    def axes(self) -> Array:
        """(3, 3): the rows are the camera's right, up and backward directions in the world."""
        backward = unit(self.eye - self.target, "the line from the target to the eye")
        up = unit(self.up)
        right = cross(up, backward)
        if right @ right < 1e-20:
            # Looking along up: keep +x on the right, as a plan view does.
            across = np.eye(3)[0 if abs(backward[0]) < 0.9 else 1]
            right = across - (across @ backward) * backward
        right = right / math.sqrt(right @ right)
        return frozen(np.array([right, cross(backward, right), backward]))

    @cached
    def view_matrix(self) -> Matrix:
        """World to camera space."""
        matrix = np.eye(4)
        matrix[:3, :3] = self.axes
        matrix[:3, 3] = -self.axes @ self.eye
        return frozen(matrix)

    def _image_size(self, size: Size | None) -> Size:
        if size is None and self.size is None:
            raise ValueError("the image's size is needed: only a calibrated camera has one of its own")
        given = parse_size(self.size if size is None else size)
        if self.size not in (None, given):
            raise ValueError(f"this camera is calibrated for size {self.size}, not {given}")
        return given

    def projection(self, size: Size | None = None) -> Matrix:
        """Camera space to (x·w, y·w, depth, w), where x and y are image coordinates."""
        width, height = self._image_size(size)
        y_scale = height / self.extent
        x_scale = y_scale if self.aspect is None else width / (self.extent * self.aspect)
        x, y = (0.5 + self.shift[0]) * width, (0.5 + self.shift[1]) * height
        if self.is_orthographic:
            return np.array([[x_scale, 0, 0, x], [0, -y_scale, 0, y], [0, 0, -1, 0], [0, 0, 0, 1]])
        return np.array([[x_scale, 0, -x, 0], [0, -y_scale, -y, 0], [0, 0, -1, 0], [0, 0, -1, 0]])

    def _principal_point(self, size: Size | None) -> Array:
        point: Array = (0.5 + np.array(self.shift)) * self._image_size(size)
        return point

    def to_opencv(self, size: Size | None = None) -> tuple[Array, Matrix]:
        """The K and world_to_camera of `opencv`. If orthographic, K takes (x, y, 1) rather than (x, y, z)."""
        fx, fy = abs(self.projection(size).diagonal()[:2])
        cx, cy = self._principal_point(size) - 0.5
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), np.diag([1.0, -1, -1, 1]) @ self.view_matrix

    def project(self, points: ArrayLike, size: Size | None = None) -> Array:
        """(n, 3) world points → (n, 2) image coordinates, where pixel (i, j) has its centre at (i + 0.5, j + 0.5)."""
        in_camera = (coordinates(points, 3, "points") - self.eye) @ self.axes.T
        with np.errstate(divide="ignore", invalid="ignore"):  # level with the eye
            return transform_points(self.projection(size), in_camera)[..., :2]

    def unproject(self, positions: ArrayLike, depth: ArrayLike, size: Size | None = None) -> Array:
        """(n, 2) image coordinates at (n,) depths → (n, 3) world points, which are NaN at the background's depth."""
        distance = numbers(depth, "depth").astype(np.float64)[..., None]
        distance[np.isinf(distance)] = np.nan
        offsets = coordinates(positions, 2, "positions") - self._principal_point(size)
        across = offsets / self.projection(size).diagonal()[:2] * (1 if self.is_orthographic else distance)
        world: Array = self.eye + across @ self.axes[:2] - distance * self.axes[2]
        return world
