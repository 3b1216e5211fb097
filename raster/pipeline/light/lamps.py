"""The lights of a frame, in camera space."""

import functools
import math
from collections.abc import Iterable

import numpy as np

from raster.arrays import Array, Vector, unit
from raster.camera.key_light import KEY_DIRECTION
from raster.jit.struct import Table
from raster.pipeline.light.record import WHITE_LAMPS, Lamp, Lamps
from raster.pipeline.view import View
from raster.scene.light import Light
from raster.srgb import to_linear

RIG = (
    Light(KEY_DIRECTION, intensity=0.78, on_camera=True),
    Light((0.8, 0.05, 0.55), intensity=0.19, highlights=False, on_camera=True),
    Light((0.5, 0.4, -0.77), intensity=0.38, highlights=False, on_camera=True),
)
"""Key, fill and rim."""
AMBIENT = 0.13
SKY_CONTRAST = 0.45
_FARTHEST_LAMP = 1e9
"""In camera space. One farther off lights the scene just the same, and would overflow."""
_BRIGHTEST_WHITE, _HUGE = 1e4, 1e30


def by_importance(lights: Iterable[Light]) -> tuple[Light, ...]:
    """The one that casts shadows comes first: the brightest, preferring one that is fixed and directional."""
    return tuple(
        sorted(lights, key=lambda one: (one.on_camera, one.direction is None, -one.intensity * sum(one.color)))
    )


@functools.lru_cache(16)
def are_white(lights: tuple[Light, ...]) -> bool:
    """Whether they are few, white, distant, and dim enough for half precision."""
    return len(lights) <= WHITE_LAMPS and all(
        light.direction and len(set(light.color)) == 1 and light.intensity < _BRIGHTEST_WHITE for light in lights
    )


@functools.lru_cache(16)
def _unplaced(lights: tuple[Light, ...]) -> tuple[Table[Lamp], Array]:
    """With `Lamps.white`. Right as they are for the directional lights that follow the camera."""
    table = Table(Lamp, len(lights))
    for row, light in zip(table.rows, lights, strict=True):
        row["color"] = np.minimum(to_linear(light.color) * light.intensity, _HUGE)
        row["is_local"], row["has_highlights"] = light.direction is None, light.highlights
        row["dims"], row["cone_offset"] = light.fades or light.aim is not None or light.range < math.inf, 1
        if light.direction is not None:
            row["place"] = unit(light.direction)
        if light.aim is not None:
            inner, outer = np.cos(np.radians(light.cone))
            steepness = 1 / max(inner - outer, 1e-3)
            row["aim"], row["cone_offset"] = unit(light.aim) * steepness, -outer * steepness
    return table, _white(lights, table)


def _white(lights: tuple[Light, ...], table: Table[Lamp]) -> Array:
    white = np.zeros(Lamps.dtype["white"].shape, np.float32)
    if are_white(lights):
        white[: 3 * len(lights)] = (table.rows["place"] * table.rows["color"][:, :1]).ravel()
    return white


def lamps_of(lights: tuple[Light, ...], view: View, up: Vector, ambient: float | None = None) -> Lamps:
    """An `ambient` level that is given comes evenly from all round."""
    (table, white), axes = _unplaced(lights), view.camera.axes
    if moving := [(index, light) for index, light in enumerate(lights) if light.position or not light.on_camera]:
        unplaced, table = table, Table(Lamp, len(lights))
        table.rows[:] = unplaced.rows
    for index, light in moving:
        row = table.rows[index]
        if not light.on_camera:
            row["place"], row["aim"] = axes @ row["place"], axes @ row["aim"]
        if light.position is not None:
            seen = np.array(light.position) if light.on_camera else axes @ (light.position - view.camera.eye)
            row["place"] = seen / max(view.unit, abs(seen).max() / _FARTHEST_LAMP)
            row["fading"] = min(max(view.unit, 1 / _HUGE) ** 2, _HUGE) * light.fades
            row["inverse_range"] = min(view.unit / light.range, 1e9) ** 2
    any_local, white = any(light.position for _, light in moving), _white(lights, table) if moving else white
    level, from_above = (AMBIENT, AMBIENT * SKY_CONTRAST) if ambient is None else (ambient, 0)
    return Lamps(table=table, any_local=any_local, ambient=level, sky=axes.dot(up) * from_above, white=white)
