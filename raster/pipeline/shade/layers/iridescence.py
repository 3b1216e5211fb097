"""KHR_materials_iridescence: a film so thin that its two reflections interfere (Belcour and Barla, 2017)."""

import math
from typing import Annotated, Any

from raster.jit.lanes import Floats, Triple, inline
from raster.jit.simd import clamp, cos_of_turns, each, exp2, floats, maximum, mix, select, sqrt, triple
from raster.pipeline.shade.microfacets import facing, schlick
from raster.pipeline.shade.recipe import Phase, Recipe
from raster.pipeline.shade.stage import ONE, Factor, FromMaterial, stage
from raster.pipeline.vectors import matrix_times

FIELDS = {"iridescence"}
_OBSERVER = (
    (0, 5.4856e-13, 1.6810e6, 4.3278e9),
    (0, 9.7470e-14, 2.2399e6, 4.5282e9),
    (1, 4.4201e-13, 1.7953e6, 9.3046e9),
    (2, 5.2481e-13, 2.2084e6, 6.6121e9),
)
"""The eye's response as Gaussians in waves per metre: for X, Y or Z, the height, the centre and the variance."""
_OBSERVER_TOTAL = 1.0685e-7
_FROM_XYZ = (
    (3.2404542, -1.5371385, -0.4985314),
    (-0.9692660, 1.8760108, 0.0415560),
    (0.0556434, -0.2040259, 1.0572252),
)
_Thicknesses = Annotated[Triple, FromMaterial(lambda material, _: (*material.iridescence_thickness, 0))]


def extend(recipe: Recipe) -> None:
    recipe.providers |= {
        **dict.fromkeys(("film_strength", "film_thickness"), describe_film),
        "film_on_dielectric": reflect_film.using(base="f0", reflectance="film_on_dielectric"),
        "film_on_metal": reflect_film.using(base="base_color", reflectance="film_on_metal"),
    }
    recipe.add(Phase.FILM, add_film)
    recipe.add_for_lamps(Phase.FILM, add_film_for_lamps)


@stage("film_strength", "film_thickness")
def describe_film(
    iridescence: Factor,
    thicknesses: _Thicknesses,
    iridescence_map: Triple = ONE,
    iridescence_thickness_map: Triple = ONE,
) -> tuple[Floats, Floats]:
    thickness = mix(thicknesses.x, thicknesses.y, iridescence_thickness_map.y)
    return select(thickness > 0.0, iridescence * iridescence_map.x, 0.0), thickness


@inline
def _fresnel(inner: Any, outer: Any) -> Floats:
    root = (inner - outer) / (inner + outer)
    return root * root  # type: ignore[no-any-return]


@inline
def _fringe_color(nanometres: Floats) -> Triple:
    """What the eye makes of two waves with this difference in their paths."""
    metres, xyz = nanometres * 1e-9, [floats(0.0)] * 3
    for channel, height, centre, variance in _OBSERVER:
        fading = exp2(metres * metres * (-(math.tau**2) * variance / math.log(2)))
        xyz[channel] += (
            cos_of_turns(metres * centre) * fading * (height * math.sqrt(math.tau * variance) / _OBSERVER_TOTAL)
        )
    return matrix_times(_FROM_XYZ, triple(*xyz))


@stage("reflectance")
def reflect_film(iridescence_ior: Factor, base: Triple, film_thickness: Floats, normal: Triple, view: Triple) -> Triple:
    """Airy's sum of all the bounces inside the film, to its second order."""
    # Into the film, by Snell's law.
    cos_outside, ior = facing(normal, view), iridescence_ior
    cos_inside = sqrt(1.0 - (1.0 - cos_outside * cos_outside) / (ior * ior))
    top = schlick(_fresnel(ior, 1.0), 1.0, cos_outside)
    # Off the base, whose index follows from its reflectance. Light turns half a wave at a denser medium.
    base_ior = each(lambda root: (1.0 + root) / (1.0 - root), each(sqrt, clamp(base, 0.0, 0.9999)))
    bottom = each(lambda index: schlick(_fresnel(index, ior), 1.0, cos_inside), base_ior)
    sign = each(lambda index: select(index < ior, 1.0, -1.0), base_ior)
    # What does not interfere, and then the fringes.
    round_trip = clamp(bottom * top, 1e-5, 0.9999)
    beneath = each(lambda part, trip: (1.0 - top) * (1.0 - top) * part / (1.0 - trip), bottom, round_trip)
    total, amplitude, path = beneath + top, beneath - (1.0 - top), 2.0 * ior * film_thickness * cos_inside
    for order in (1, 2):
        amplitude = amplitude * each(sqrt, round_trip) * sign
        total += amplitude * _fringe_color(path * order) * 2.0
    return clamp(total, 0.0, 1.0)  # type: ignore[no-any-return]


@stage("diffuse_albedo", "specular_albedo", "film")
def add_film(
    diffuse_albedo: Triple,
    specular_albedo: Triple,
    base_color: Triple,
    metallic: Floats,
    split_sum: Triple,
    film_strength: Floats,
    film_on_dielectric: Triple,
    film_on_metal: Triple,
) -> tuple[Triple, Triple, Triple]:
    film = mix(film_on_dielectric, film_on_metal, metallic)
    entering = base_color * ((1.0 - metallic) * (1.0 - maximum(*film_on_dielectric.parts)))
    reflected = film * (split_sum.x + split_sum.y) * (film * split_sum.z + 1.0)
    return mix(diffuse_albedo, entering, film_strength), mix(specular_albedo, reflected, film_strength), film


@stage("head_on", "grazing")
def add_film_for_lamps(head_on: Triple, grazing: Triple, film: Triple, film_strength: Floats) -> tuple[Triple, Triple]:
    return mix(head_on, film, film_strength), mix(grazing, film, film_strength)
