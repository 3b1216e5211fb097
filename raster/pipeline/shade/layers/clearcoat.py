"""KHR_materials_clearcoat: a film of varnish over everything else, with a normal and a roughness of its own."""

from raster.jit.lanes import Floats, Triple
from raster.jit.simd import triple
from raster.pipeline.resolve.tone import FRESNEL
from raster.pipeline.shade import ambient, microfacets
from raster.pipeline.shade.recipe import Lobe, Phase, Recipe
from raster.pipeline.shade.stage import ONE, Factor, stage
from raster.pipeline.shade.texture import apply_normal_map

FIELDS = {"clearcoat"}


def extend(recipe: Recipe) -> None:
    own = {"normal": "coat_normal", "roughness": "coat_roughness"}
    lobe = {"reflection": "coat_reflection", "lobe_roughness": "coat_lobe_roughness"}
    lamps = microfacets.reflect_lamps.using(**own, head_on="coat_f0", grazing="coat_f90", highlights="coat_highlights")
    is_mapped = recipe.traits.has_map("clearcoat_normal_map") and recipe.traits.kind == "triangles"
    recipe.providers |= {
        **dict.fromkeys(("coat_roughness", "coat_f0", "coat_f90"), describe_coat),
        "coat_normal": _MAPPED_NORMAL if is_mapped else "unit_normal",
        "coat_split_sum": microfacets.find_split_sum.using(**own, split_sum="coat_split_sum"),
        "coat_reflection": [
            microfacets.reflect_view.using(**own, **lobe),
            *[microfacets.lift_reflection.using(reflection="coat_reflection")] * is_mapped,
        ],
        "coat_radiance": ambient.look_up_radiance.using(**lobe, radiance="coat_radiance"),
        "coat_highlights": recipe.for_lamps(lamps),
    }
    recipe.add(Phase.COAT, add_coat)
    recipe.add_for_lamps(Phase.COAT, add_coat_highlights)
    recipe.lobes.append(Lobe("coat_albedo", "coat_radiance", "coat_reflection", "coat_roughness"))


_MAPPED_NORMAL = apply_normal_map.using(
    normal="coat_normal",
    normal_map="clearcoat_normal_map",
    normal_scale="clearcoat_normal_scale",
    turn="clearcoat_turn",
)


@stage("coat_roughness", "coat_f0", "coat_f90")
def describe_coat(
    clearcoat: Factor, clearcoat_roughness: Factor, clearcoat_map: Triple = ONE, clearcoat_roughness_map: Triple = ONE
) -> tuple[Floats, Triple, Triple]:
    strength = triple(1.0, 1.0, 1.0) * (clearcoat * clearcoat_map.x)
    return clearcoat_roughness * clearcoat_roughness_map.y, strength * FRESNEL, strength


@stage("color", "coat_albedo")
def add_coat(
    color: Triple,
    coat_f0: Triple,
    coat_f90: Triple,
    coat_split_sum: Triple,
    coat_radiance: Triple,
    occlusion: Floats = ONE,
) -> tuple[Triple, Triple]:
    albedo = coat_f0 * coat_split_sum.x + coat_f90 * coat_split_sum.y
    return color * (1.0 - albedo) + albedo * coat_radiance * occlusion, albedo


@stage("color")
def add_coat_highlights(color: Triple, coat_highlights: Triple) -> Triple:
    return color + coat_highlights
