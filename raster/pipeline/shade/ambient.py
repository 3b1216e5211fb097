"""Light from the environment."""

from typing import Annotated

from raster.jit.kernel import kernel
from raster.jit.lanes import Floats, Triple
from raster.jit.memory import load_triple
from raster.jit.simd import clamp, dot, floats, lane_numbers
from raster.jit.struct import Struct
from raster.jit.types import F32, LANES
from raster.pipeline.lens import toward_eye
from raster.pipeline.light.octahedral import Octahedra, look_up, look_up_level
from raster.pipeline.light.prefilter import LEVEL_OF_ROUGHNESS
from raster.pipeline.resolve.tone import Tone, tone_mapped
from raster.pipeline.shade.stage import ONE, stage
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


@stage("radiance", branches=True)
def look_up_radiance(sky: Sky, reflection: Triple, roughness: Floats) -> Triple:
    """The mean over GGX's lobe about a direction."""
    level = roughness * (roughness * LEVEL_OF_ROUGHNESS[0] + LEVEL_OF_ROUGHNESS[1])
    return look_up(sky.radiance, rotated(sky.rotation, reflection), level) * sky.gain


@stage("irradiance")
def look_up_irradiance(sky: Sky, normal: Triple) -> Triple:
    """Over π, so that it is the light that a white surface gives back. The roughest level's lobe is Lambert's."""
    return look_up_level(sky.radiance, rotated(sky.rotation, normal), sky.radiance.last_level) * sky.gain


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
                light = look_up_level(sky.radiance, rotated(sky.rotation, ray), 0)
                lay_under(tile, x, y, clamp(tone_mapped(skybox.tone, light), 0.0, 1.0), floats(1.0))
