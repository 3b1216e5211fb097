"""KHR_materials_specular and KHR_materials_ior: how much a non-metal reflects."""

from typing import Annotated

from raster.jit.lanes import Floats, Triple
from raster.jit.simd import clamp
from raster.pipeline.shade.recipe import Recipe
from raster.pipeline.shade.stage import ONE, Color, Factor, FromMaterial, stage

FIELDS = {"ior", "specular_factor", "specular_map", "specular_color", "specular_color_map"}
_Fresnel = Annotated[Floats, FromMaterial(lambda material, _: ((material.ior - 1) / (material.ior + 1)) ** 2)]


def extend(recipe: Recipe) -> None:
    if "glossiness" not in recipe.traits.features:
        recipe.providers |= dict.fromkeys(("f0", "f90"), tinted_dielectric)


@stage("f0", "f90")
def tinted_dielectric(
    fresnel: _Fresnel,
    specular_factor: Factor,
    specular_color: Color,
    specular_map_alpha: Floats = ONE,
    specular_color_map: Triple = ONE,
) -> tuple[Triple, Floats]:
    strength = specular_factor * specular_map_alpha
    return clamp(specular_color * specular_color_map * fresnel, 0.0, 1.0) * strength, strength
