"""Light from the environment."""

from typing import Annotated, Any

from raster.jit.kernel import kernel
from raster.jit.lanes import Floats, HalfTriple, Halves, Triple, inline
from raster.jit.memory import load_triple
from raster.jit.simd import clamp, dot, floats, halves, lane_numbers, widened
from raster.jit.struct import Struct
from raster.jit.types import F32, LANES
from raster.pipeline.lens import toward_eye
from raster.pipeline.light.octahedral import Octahedra, light_between_levels, light_on_level
from raster.pipeline.light.prefilter import LEVEL_OF_ROUGHNESS
from raster.pipeline.resolve.tone import Tone, tone_mapped
from raster.pipeline.shade.stage import ONE, Once, stage
from raster.pipeline.tiles.light import is_open, lay_under
from raster.pipeline.tiles.record import Tile
from raster.pipeline.vectors import luminance, rotated

_DEEPEST_SHADOW = 0.7


class Sky(Struct):
    """An environment, in camera space."""

    radiance: Octahedra
    rotation: Annotated[F32, (3, 4)]
    """To the environment's own space."""
    gain: float
    key_direction: Annotated[F32, (3,)]
    key_light: Annotated[F32, (3,)]


class Skybox(Struct):
    sky: Sky
    tone: Tone


@inline
def _turning(sky: Sky) -> Any:
    return *(halves(load_triple(sky.rotation, at)) for at in (0, 4, 8)), halves(sky.gain)


_Turning = Annotated[Any, Once(_turning)]


@stage("radiance", in_pairs=True)
def look_up_radiance(sky: Sky, turning: _Turning, reflection: HalfTriple, roughness: Halves) -> HalfTriple:
    """The mean over GGX's lobe about a direction."""
    *axes, gain = turning
    level = roughness * (roughness * LEVEL_OF_ROUGHNESS[0] + LEVEL_OF_ROUGHNESS[1])
    return light_between_levels(sky.radiance, Triple(*(dot(axis, reflection) for axis in axes)), level) * gain


@stage("irradiance", in_pairs=True)
def look_up_irradiance(sky: Sky, turning: _Turning, normal: HalfTriple) -> HalfTriple:
    """Over π, so that it is the light that a white surface gives back. The roughest level's lobe is Lambert's."""
    *axes, gain = turning
    return light_on_level(sky.radiance, Triple(*(dot(axis, normal) for axis in axes)), sky.radiance.last_level) * gain


@stage("occlusion")
def shadow_key(sky: Sky, normal: Triple, irradiance: Triple, visibility: Floats, occlusion: Floats = ONE) -> Floats:
    """In the shadow of the environment's brightest part, that part's share of the light is missing."""
    key = luminance(load_triple(sky.key_light)) * dot(normal, load_triple(sky.key_direction))
    return occlusion * (1.0 - clamp(key / luminance(irradiance), 0.0, _DEEPEST_SHADOW) * (1.0 - visibility))


@kernel
def draw_skybox(skybox: Skybox, tile: Tile) -> None:
    sky = skybox.sky
    for y in range(tile.height):
        for x in range(0, tile.width, LANES):
            if is_open(tile, x, y):
                ray = -toward_eye(tile.lens, floats(lane_numbers() + (tile.x + x)) + 0.5, floats(tile.y + y + 0.5))
                light = light_on_level(sky.radiance, rotated(sky.rotation, ray), 0)
                lay_under(tile, x, y, widened(clamp(tone_mapped(skybox.tone, light), 0.0, 1.0)), floats(1.0))
