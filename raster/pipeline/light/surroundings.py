"""An environment as one frame has it: turned, and as bright as the scene's lights leave room for."""

import functools
from dataclasses import dataclass

from raster.arrays import Array, unit
from raster.camera.framing import upright_axes
from raster.camera.key_light import KEY_DIRECTION
from raster.camera.transforms import rotate
from raster.jit.struct import Struct
from raster.pipeline.light.environment import STUDIO, Environment, environment_named
from raster.pipeline.setup import Setup
from raster.pipeline.shade.ambient import Sky, Skybox, draw_skybox
from raster.pipeline.tiles.step import Step
from raster.pipeline.view import View
from raster.scene.light import Light

_BESIDE_LAMPS = 0.25
"""The default studio's brightness in a scene that has lights of its own."""


@dataclass(frozen=True, eq=False)
class Surroundings:
    environment: Environment
    from_world: Array
    """(3, 3)"""
    gain: float
    key_direction: Array
    """In the world."""

    @property
    def key_light(self) -> Light:
        return Light(tuple(self.key_direction))

    def uniforms(self, view: View) -> dict[str, Struct]:
        rotation = self.from_world @ view.camera.axes.T
        irradiance = self.environment.irradiance.seen(rotation, self.gain)
        sky = Sky(
            **vars(irradiance),
            radiance=self.environment.radiance,
            gain=self.gain,
            key_direction=view.camera.axes @ self.key_direction,
            key_light=self.environment.key_light * self.gain,
        )
        sky.rotation[:, :3] = rotation
        return {"sky": sky}

    @staticmethod
    def skybox(uniforms: dict[str, Struct]) -> list[Step]:
        return [Step(draw_skybox, Skybox(sky=uniforms["sky"], tone=uniforms["tone"]), everywhere=True)]


def surroundings_of(setup: Setup) -> Surroundings:
    """The default studio follows the camera, as the rig does. One that is named or seen stands in the world."""
    options, axes = setup.options, setup.camera.axes
    environment = environment_named(options.environment or STUDIO)
    is_chosen = options.environment or options.skybox
    from_world = _turn(options.environment_rotation) @ (upright_axes(setup.up) if is_chosen else axes)
    key = environment.key_direction @ from_world if options.environment else unit(KEY_DIRECTION) @ axes
    beside_lamps = _BESIDE_LAMPS if options.ambient is None else options.ambient
    return Surroundings(environment, from_world, 1.0 if is_chosen or setup.lights is None else beside_lamps, key)


@functools.lru_cache(1)
def _turn(degrees: float) -> Array:
    return rotate(-degrees, (0, 1, 0))[:3, :3]
