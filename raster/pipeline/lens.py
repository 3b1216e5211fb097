"""From a camera and a scene to the matrices and clip planes of one frame."""

import math
from dataclasses import dataclass

from raster.arrays import Array, Matrix
from raster.camera.camera import Camera
from raster.options import Size
from raster.pipeline.layout import Lens
from raster.scene.flat import Flat
from raster.scene.measure import enclosure

_NEAREST = 1e-6
"""The default near plane, in units of camera space. Nearness is a float, so being this close costs no precision."""


@dataclass(frozen=True)
class View:
    camera: Camera
    size: Size
    unit: float
    """Scene units in one of camera space."""
    to_camera: Matrix
    lens: Lens


def view_of(flat: Flat, camera: Camera, size: Size, window: tuple[int, int, int, int] | None = None) -> View:
    """With a `window` (left, top, width, height), the lens sees only that part of the image."""
    box = enclosure(flat)
    centre, half = (box[0] + box[1]) / 2, (box[1] - box[0]) / 2
    radius = math.hypot(*half)
    unit = (math.dist(centre, camera.eye) + radius) or camera.distance
    to_camera = camera.view_matrix * [[1 / unit], [1 / unit], [1 / unit], [1]]
    middle, spread = float((camera.eye - centre) @ camera.axes[2]) / unit, float(half @ abs(camera.axes[2])) / unit
    left, top, width, height = window or (0, 0, *size)
    to_clip = camera.projection(size)
    to_clip[0] -= left * to_clip[3]
    to_clip[1] -= top * to_clip[3]
    backdrop = 0.0
    if camera.is_orthographic:
        to_clip[:2, :3] *= unit
        # Behind the scene, and behind a halo round all of it.
        backdrop = middle + 2 * max(radius / unit, 1e-3)
        to_clip[2] = 0, 0, 1, backdrop
        nearest = backdrop - (camera.near or 0) / unit + 1e-7
        farthest = 0.0 if camera.far is None else max(backdrop - camera.far / unit, 0.0)
    else:
        to_clip[2] = 0, 0, 0, 1
        nearest = unit / max(camera.near or min(_NEAREST * unit, 1e-3 * camera.distance), 1e-12 * unit)
        farthest = 0.0 if camera.far is None else unit / camera.far
    ray = _ray(to_clip)
    lens = Lens(
        width=width,
        height=height,
        to_camera=to_camera,
        to_clip=to_clip,
        is_perspective=not camera.is_orthographic,
        nearest=min(nearest, 1e30),
        farthest=min(farthest, 1e30),
        ray=ray,
        view_ray=0 if camera.is_orthographic else [-term for term in ray],
        backdrop=backdrop,
        unit=unit,
        front=max(middle - spread, 0),
        back=max(middle + spread, 0) + 1e-6,
    )
    return View(camera, size, unit, to_camera, lens)


def _ray(to_clip: Array) -> tuple[float, ...]:
    (x_scale, _, x_by_z, x_offset), (_, y_scale, y_by_z, y_offset) = to_clip[:2].tolist()
    return 1 / x_scale, (x_by_z - x_offset) / x_scale, 1 / y_scale, (y_by_z - y_offset) / y_scale
