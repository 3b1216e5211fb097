"""Light from the environment."""

from typing import Annotated, Any

from raster.jit.kernel import kernel
from raster.jit.lanes import Floats, HalfTriple, Halves, Triple, inline
from raster.jit.memory import load_triple
from raster.jit.simd import clamp, dot, each, floats, halves, lane_numbers, maximum, widened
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
    quadrics: Annotated[F32, (3, 4, 4)]
    sun_direction: Annotated[F32, (3,)]
    sun_light: Annotated[F32, (3,)]
    """These three are as in `Irradiance`."""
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
def look_up_radiance(sky: Sky, turning: _Turning, reflection: HalfTriple, lobe_roughness: Halves) -> HalfTriple:
    """The mean over GGX's lobe about a direction."""
    *axes, gain = turning
    level = lobe_roughness * (lobe_roughness * LEVEL_OF_ROUGHNESS[0] + LEVEL_OF_ROUGHNESS[1])
    light = light_between_levels(sky.radiance, Triple(*(dot(axis, reflection) for axis in axes)), level)
    return light * gain  # type: ignore[no-any-return]


@inline
def _irradiance_terms(sky: Sky) -> Any:
    """Each channel's coefficients, as the upper triangle of its matrix; and the sun's direction and light."""
    quadrics = (
        halves(sky.quadrics[16 * channel + 4 * row + column] * (1.0 + (row < column)))
        for channel in range(3)
        for row in range(4)
        for column in range(row, 4)
    )
    return *quadrics, halves(load_triple(sky.sun_direction)), halves(load_triple(sky.sun_light))


@stage("irradiance")
def find_irradiance(sky: Sky, terms: Annotated[Any, Once(_irradiance_terms)], normal: HalfTriple) -> HalfTriple:
    """Over π, so that it is the light that a white surface gives back."""
    *quadrics, sun_direction, sun_light = terms
    xx, xy, xz, xw, yy, yz, yw, zz, zw, ww = (Triple(*quadrics[term::10]) for term in range(10))
    x, y, z = normal.parts
    light = sun_light * maximum(dot(normal, sun_direction), 0.0) + ww + (zz * z + zw) * z
    light = light + (yy * y + (yz * z + yw)) * y + (xx * x + (xy * y + (xz * z + xw))) * x
    return each(lambda part: maximum(part, 0.0), light)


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
