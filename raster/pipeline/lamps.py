"""The lights of a frame, in camera space."""

import functools

import numpy as np

from raster.arrays import Array, Vector, unit
from raster.camera.framing import upright_axes
from raster.jit.struct import Table
from raster.pipeline.layout import Job, Lamp
from raster.pipeline.lens import View
from raster.scene.light import Light
from raster.srgb import to_linear

RIG = (
    Light((-0.45, 0.62, 0.64), color=(1.0, 0.985, 0.96), intensity=0.8, on_camera=True),
    Light((0.8, 0.05, 0.55), color=(0.92, 0.96, 1.0), intensity=0.2, highlights=False, on_camera=True),
    Light((0.5, 0.4, -0.77), color=(0.94, 0.97, 1.0), intensity=0.4, highlights=False, on_camera=True),
)
"""Key, fill and rim."""
_SUN = (-0.42, 0.84, 0.55)
"""Right, up and front in the world. It replaces the key where shadows must hold still while the camera moves."""
_FARTHEST_LAMP = 1e9
"""In camera space. One farther off lights the scene just the same, and would overflow."""
AMBIENT = (0.125, 0.13, 0.14)
SKY_CONTRAST = 0.45


def lights_for(lights: tuple[Light, ...] | None, up: Vector, casts_shadows: bool) -> tuple[Light, ...]:
    """The one that casts shadows comes first: the brightest, preferring one that is fixed and directional."""
    if lights is None:
        return _sunlit_rig(tuple(up)) if casts_shadows else RIG
    return _by_importance(lights)


@functools.lru_cache(16)
def _sunlit_rig(up: tuple[float, ...]) -> tuple[Light, ...]:
    sun = Light(tuple(_SUN @ upright_axes(np.array(up))), color=RIG[0].color, intensity=0.72)
    return sun, Light((0.15, 0.3, 1.0), color=RIG[1].color, intensity=0.27, highlights=False, on_camera=True), RIG[2]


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
            row["place"] = *unit(np.array(light.direction)), 0
    return lamps


def set_lamps(job: Job, lights: tuple[Light, ...], view: View, up: Array) -> None:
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
    job.lamps, job.has_point_lamps = lamps, any(light.position for light in lights)
    job.ambient, job.sky = np.array(AMBIENT), view.camera.axes @ up * SKY_CONTRAST
