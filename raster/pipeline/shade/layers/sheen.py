"""KHR_materials_sheen: the fibres of cloth, which shine at grazing angles.

They follow the "Charlie" distribution (Estevez and Kulla, 2017), with Neubelt and Pettineo's masking (2013).
"""

import functools
from typing import Annotated

import numpy as np

from raster.jit.lanes import Floats, Triple
from raster.jit.simd import clamp, dot, exp2, log2, maximum, normalized, sqrt
from raster.jit.struct import Struct
from raster.jit.types import U16
from raster.pipeline.bilinear import FIXED, look_up
from raster.pipeline.light.record import Lamps, incident
from raster.pipeline.light.sampling import about_z, hammersley
from raster.pipeline.shade.microfacets import facing
from raster.pipeline.shade.recipe import Lobe, Phase, Recipe
from raster.pipeline.shade.stage import ONE, Color, Factor, FromMaterial, stage

FIELDS = {"sheen_color"}
_SMOOTHEST = 0.07
_SIDE = 24


class AlbedoTable(Struct):
    """How much of an even light the lobe reflects: down by roughness, and across by the root of the view's cosine."""

    words: U16
    """Four channels of float16, of which the first is used."""


def extend(recipe: Recipe) -> None:
    recipe.add(Phase.SHEEN, add_sheen)
    recipe.add_for_lamps(Phase.SHEEN, recipe.for_lamps(add_sheen_of_lamps))
    recipe.lobes.append(Lobe("sheen_albedo", "irradiance", "normal"))


@functools.cache
def _sheen_albedo() -> AlbedoTable:
    cos_view = np.maximum(np.linspace(0, 1, _SIDE) ** 2, 1e-3)[:, None]
    power = 1 / np.maximum(np.linspace(0, 1, _SIDE), _SMOOTHEST)[:, None, None] ** 2
    x, _, cos_light = about_z(*hammersley(512)).T
    cos_apart = x * np.sqrt(1 - cos_view**2) + cos_light * cos_view
    sine_squared = np.maximum(1 - (cos_light + cos_view) ** 2 / (2 + 2 * cos_apart), 0)
    lobe = (2 + power) * sine_squared ** (power / 2) / (4 * (cos_light + cos_view - cos_light * cos_view))
    texels = np.zeros((_SIDE + 1, _SIDE + 1, 4), np.float16)
    texels[:_SIDE, :_SIDE, 0] = np.minimum((lobe * cos_light).mean(axis=2), 1)
    return AlbedoTable(words=texels.view(np.uint16).ravel())


@stage("color", "sheen_albedo", "sheen", "sheen_alpha")
def add_sheen(
    table: Annotated[AlbedoTable, FromMaterial(lambda *_: _sheen_albedo())],
    sheen_color: Color,
    sheen_roughness: Factor,
    color: Triple,
    normal: Triple,
    view: Triple,
    irradiance: Triple,
    sheen_color_map: Triple = ONE,
    sheen_roughness_map_alpha: Floats = ONE,
    occlusion: Floats = ONE,
) -> tuple[Triple, Triple, Triple, Floats]:
    """The lobe is wide, so it gathers nearly the light that Lambert's does. What it reflects, the base does not get."""
    sheen, roughness = sheen_color * sheen_color_map, maximum(sheen_roughness * sheen_roughness_map_alpha, _SMOOTHEST)
    x, y = (clamp(each, 0.0, 1.0) * (_SIDE - 1) + FIXED for each in (sqrt(facing(normal, view)), roughness))
    albedo = sheen * look_up(table.words, 4, _SIDE + 1, x, y)[0]
    return (
        color * (1.0 - maximum(*albedo.parts)) + albedo * irradiance * occlusion,
        albedo,
        sheen,
        roughness * roughness,
    )


@stage("color", branches=True)
def add_sheen_of_lamps(
    own_lamps: Lamps,
    color: Triple,
    position: Triple,
    normal: Triple,
    view: Triple,
    sheen: Triple,
    sheen_alpha: Floats,
    visibility: Floats = ONE,
) -> Triple:
    cos_view, power = facing(normal, view), 1.0 / sheen_alpha
    for number in range(len(own_lamps.table)):
        toward, light = incident(own_lamps.table[number], position)
        cos_light, cos_halfway = maximum(dot(normal, toward), 0.0), dot(normal, normalized(toward + view))
        fibres = (1.0 + 0.5 * power) * exp2(0.5 * power * log2(maximum(1.0 - cos_halfway * cos_halfway, 0.0)))
        lobe = fibres * cos_light / (4.0 * (cos_light + cos_view - cos_light * cos_view))
        color += sheen * light * (lobe if number else lobe * visibility)
    return color
