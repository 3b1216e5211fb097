"""What a motion is, and the steps that several are made of."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from raster.arrays import Matrix, Vector
from raster.camera.camera import Camera
from raster.camera.transforms import IDENTITY


@dataclass(frozen=True, eq=False)
class Pose:
    camera: Camera
    transform: Matrix = field(default_factory=lambda: IDENTITY)
    """Acts on the subject, in world space. It is IDENTITY itself if the motion moves only the camera."""
    spread: float | None = None
    """How far the parts have come apart, as a share of the option `explode`, or of 1 if that is not set."""


Motion = Callable[[float], Pose]


def there_and_back(t: float) -> float:
    """0 → 1 → 0, linearly."""
    return 1 - abs(1 - 2 * (t % 1))


def swung(camera: Camera, centre: Vector, rotation: Matrix) -> Camera:
    """The whole camera, turned about a point. Written as a change, so that no turn changes no bit."""
    change = rotation[:3, :3] - np.eye(3)
    eye, target = (point + change @ (point - centre) for point in (camera.eye, camera.target))
    upright = camera.moved(eye, target)
    top = rotation[:3, :3] @ camera.axes[1]
    # The camera keeps its own up wherever that gives the same picture.
    return upright if np.allclose(upright.axes[1], top, atol=1e-7) else camera.moved(eye, target, top)
