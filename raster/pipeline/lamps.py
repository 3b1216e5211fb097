"""The lights of a frame, in camera space."""

import functools

import numpy as np

from raster.arrays import Array, Vector, unit
from raster.camera.framing import upright_axes
from raster.jit.struct import Table
from raster.pipeline.layout import WHITE_LAMPS, Job, Lamp
from raster.pipeline.lens import View
from raster.scene.light import Light
from raster.srgb import to_linear

RIG = (
    Light((-0.45, 0.62, 0.64), intensity=0.78, on_camera=True),
    Light((0.8, 0.05, 0.55), intensity=0.19, highlights=False, on_camera=True),
    Light((0.5, 0.4, -0.77), intensity=0.38, highlights=False, on_camera=True),
)
"""Key, fill and rim."""
_SUN = (-0.36, 0.95, 0.55)
"""Right, up and front in the world. It replaces the key where shadows must hold still while the camera moves."""
_FARTHEST_LAMP = 1e9
"""In camera space. One farther off lights the scene just the same, and would overflow."""
AMBIENT = 0.13
SKY_CONTRAST = 0.45


def lights_for(lights: tuple[Light, ...] | None, up: Vector, casts_shadows: bool) -> tuple[Light, ...]:
    """The one that casts shadows comes first: the brightest, preferring one that is fixed and directional."""
    if lights is None:
        return _sunlit_rig(tuple(up)) if casts_shadows else RIG
    return _by_importance(lights)


@functools.lru_cache(16)
def _sunlit_rig(up: tuple[float, ...]) -> tuple[Light, ...]:
    sun = Light(tuple(_SUN @ upright_axes(np.array(up))), intensity=0.7)
    return sun, Light((0.15, 0.3, 1.0), intensity=0.25, highlights=False, on_camera=True), RIG[2]


@functools.lru_cache(16)
def _by_importance(lights: tuple[Light, ...]) -> tuple[Light, ...]:
    return tuple(
        sorted(lights, key=lambda one: (one.on_camera, one.direction is None, -one.intensity * sum(one.color)))
    )


@functools.lru_cache(16)
def _camera_lamps(lights: tuple[Light, ...]) -> Table[Lamp]:
    """Right for the directional lights that follow the camera."""
    lamps = Table(Lamp, len(lights))
    for row, light in zip(lamps.rows, lights, strict=True):
        row["color"] = *to_linear(light.color) * light.intensity, light.highlights
        if light.direction is not None:
            row["place"] = *unit(light.direction), 0
    return lamps


def set_lamps(job: Job, lights: tuple[Light, ...], view: View, up: Array) -> bool:
    """Returns whether they are few, white and distant."""
    lamps = _camera_lamps(lights)
    moving = [(index, light) for index, light in enumerate(lights) if light.position or not light.on_camera]
    if moving:
        template, lamps = lamps, Table(Lamp, len(lights))
        lamps.rows[:] = template.rows
    for index, light in moving:
        place = lamps.rows["place"][index]
        if light.position is None:
            place[:3] = view.camera.axes @ place[:3]
        else:
            seen = np.append(light.position, 1) if light.on_camera else view.camera.view_matrix @ (*light.position, 1)
            place[:] = *seen[:3] / max(view.unit, abs(seen[:3]).max() / _FARTHEST_LAMP), 1
    has_points = any(light.position for light in lights)
    job.lamps, job.has_point_lamps = lamps, has_points
    job.ambient, job.sky = AMBIENT, view.camera.axes @ up * (AMBIENT * SKY_CONTRAST)
    are_white = len(lights) <= WHITE_LAMPS and not has_points and all(len(set(light.color)) == 1 for light in lights)
    if are_white:
        job.beams[: 3 * len(lights)] = (lamps.rows["place"][:, :3] * lamps.rows["color"][:, :1]).ravel()
    return are_white
