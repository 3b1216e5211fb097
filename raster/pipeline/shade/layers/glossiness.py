"""KHR_materials_pbrSpecularGlossiness: a non-metal that may reflect any colour."""

from raster.jit.lanes import Floats, Triple
from raster.jit.simd import clamp, floats
from raster.pipeline.shade.recipe import Recipe
from raster.pipeline.shade.stage import ONE, Color, Factor, stage

FIELDS = {"glossiness"}


def extend(recipe: Recipe) -> None:
    recipe.providers |= dict.fromkeys(("f0", "f90"), specular_glossiness)


@stage("metallic", "roughness", "f0", "f90")
def specular_glossiness(
    glossiness: Factor,
    specular_color: Color,
    specular_glossiness_map: Triple = ONE,
    specular_glossiness_map_alpha: Floats = ONE,
) -> tuple[Floats, Floats, Triple, Floats]:
    f0 = clamp(specular_color * specular_glossiness_map, 0.0, 1.0)
    return floats(0.0), 1.0 - glossiness * specular_glossiness_map_alpha, f0, floats(1.0)
