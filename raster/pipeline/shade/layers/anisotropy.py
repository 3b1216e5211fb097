"""KHR_materials_anisotropy: a brushed surface, which is rougher along one direction."""

import math
from typing import Annotated, Any

from raster.jit.lanes import Floats, Triple, inline
from raster.jit.simd import cross, dot, maximum, mix, normalized, sqrt, triple
from raster.pipeline.light.record import Lamps
from raster.pipeline.shade.microfacets import SMOOTHEST, facing, highlights_by, reflect_view
from raster.pipeline.shade.recipe import Recipe
from raster.pipeline.shade.stage import ONE, FromMaterial, stage

FIELDS = {"anisotropy"}
_BEND, _BLUR = 0.8, 0.15
"""With these, one look-up of the environment comes nearest to the integral of the BRDF."""


def extend(recipe: Recipe) -> None:
    if recipe.traits.kind == "triangles":
        grain = find_grain.using(has_map=int(recipe.traits.has_map("anisotropy_map")))
        recipe.providers |= {
            "grain": grain,
            "grain_strength": grain,
            "bent_normal": bend_normal,
            "reflection": reflect_view.using(normal="bent_normal", roughness="mean_roughness"),
            "highlights": recipe.for_lamps(reflect_lamps_along_grain),
        }


def _setting(material: Any, _: str) -> tuple[float, float, float]:
    angle = math.radians(material.anisotropy_rotation)
    return math.cos(angle), math.sin(angle), material.anisotropy


@stage("grain", "grain_strength")
def find_grain(
    setting: Annotated[Triple, FromMaterial(_setting)],
    has_map: int,
    tangent: Triple,
    bitangent: Triple,
    anisotropy_map: Triple = ONE,
) -> tuple[Triple, Floats]:
    """The direction in which highlights stretch."""
    x, y = anisotropy_map.x * 2.0 - 1.0, (anisotropy_map.y * 2.0 - 1.0) * has_map
    grain = tangent * (x * setting.x - y * setting.y) + bitangent * (x * setting.y + y * setting.x)
    return normalized(grain), setting.z * anisotropy_map.z


@stage("bent_normal", "mean_roughness")
def bend_normal(
    normal: Triple, view: Triple, grain: Triple, grain_strength: Floats, roughness: Floats
) -> tuple[Triple, Floats]:
    """Toward that of a cylinder which lies across the grain (McAuley, 2015), as far as the lobe is widened."""
    axis, across = cross(normal, grain), roughness * roughness
    widening = (1.0 - across) * grain_strength * grain_strength
    bent = normalized(mix(normal, cross(cross(axis, view), axis), _BEND * widening))
    return bent, mix(roughness, sqrt(across + widening), _BLUR)


@inline
def _length(frame: tuple[Triple, Triple, Triple], vector: Triple, along: Any, across: Any) -> Floats:
    """Of a vector that has been stretched along the grain and across it."""
    stretched = triple(dot(frame[0], vector) * along, dot(frame[1], vector) * across, dot(frame[2], vector))
    return sqrt(dot(stretched, stretched))


@inline
def _stretched_lobe(
    shape: Any, normal: Triple, view: Triple, toward: Triple, halfway: Triple, cos_light: Floats
) -> Floats:
    """GGX with two roughnesses (Burley, 2012), and its masking (Heitz, 2014)."""
    frame, along, across = shape
    slope = _length(frame, halfway, 1.0 / along, 1.0 / across)
    masking = cos_light * _length(frame, view, along, across)
    masking += facing(normal, view) * _length(frame, toward, along, across)
    return 0.5 * cos_light / (along * across * (slope * slope) * (slope * slope) * masking + 1e-12)  # type: ignore[no-any-return]


_stretched_highlights = highlights_by(_stretched_lobe)


@stage("highlights", branches=True)
def reflect_lamps_along_grain(
    own_lamps: Lamps,
    position: Triple,
    normal: Triple,
    view: Triple,
    grain: Triple,
    grain_strength: Floats,
    roughness: Floats,
    head_on: Triple,
    grazing: Triple,
    visibility: Floats = ONE,
) -> Triple:
    normal = normalized(normal)  # a narrow lobe needs more than half precision
    across = maximum(roughness * roughness, SMOOTHEST**2)
    along, axis = mix(across, 1.0, grain_strength * grain_strength), normalized(cross(normal, grain))
    shape = (cross(axis, normal), axis, normal), along, across
    return _stretched_highlights(own_lamps, position, normal, view, shape, (head_on, grazing), visibility)
