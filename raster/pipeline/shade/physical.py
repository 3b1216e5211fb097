"""glTF's metallic-roughness model: a metal and a non-metal, mixed, under the environment and the scene's lamps."""

from raster.jit.lanes import Floats, HalfTriple, Halves, Triple
from raster.jit.simd import floats, maximum, mix, triple
from raster.pipeline.resolve.tone import FRESNEL
from raster.pipeline.shade import ambient, microfacets, surface
from raster.pipeline.shade.layers import all_layers
from raster.pipeline.shade.look import Lighting
from raster.pipeline.shade.microfacets import lobe_albedo
from raster.pipeline.shade.recipe import Lobe, Phase, Recipe
from raster.pipeline.shade.stage import ONE, Stage, stage
from raster.pipeline.surfaces import Traits

_BASE_FIELDS = {"metallic", "roughness"}


def physical_recipe(traits: Traits, lighting: Lighting, providers: dict[str, Stage | list[Stage] | str]) -> Recipe:
    lobes = [
        Lobe("diffuse_albedo", "irradiance", "normal"),
        Lobe("specular_albedo", "radiance", "reflection", "roughness"),
    ]
    recipe = Recipe(traits, lighting, providers, lobes)
    providers |= {
        "unit_normal": surface.half_unit_normal,
        "f0": dielectric,
        "f90": dielectric,
        "split_sum": microfacets.find_split_sum,
        "head_on": mix_fresnel,
        "grazing": mix_fresnel,
        "reflection": microfacets.reflect_view,
        "radiance": ambient.look_up_radiance,
        "irradiance": ambient.find_irradiance,
        "lamp_irradiance": recipe.for_lamps(microfacets.gather_lamps),
        "highlights": recipe.for_lamps(microfacets.reflect_lamps),
    }
    if lighting.probes is not None:
        # What a map of occlusion stands in for is then worked out.
        providers["occlusion"] = "unoccluded"
    recipe.add(Phase.ALBEDO, split_albedo, *[microfacets.lift_reflection] * traits.has_map("normal_map"))
    recipe.add(Phase.LIGHT, *[ambient.shadow_key] * (lighting.shadow_of == "key"), reflect_environment)
    recipe.add_for_lamps(Phase.LIGHT, add_lamps)
    recipe.add(Phase.EMISSION, *[surface.add_emission] * traits.glows)
    if used := traits.features.union(traits.maps) - _BASE_FIELDS:
        for layer in all_layers():
            if used & layer.FIELDS:
                layer.extend(recipe)
    return recipe


@stage("f0", "f90")
def dielectric() -> tuple[HalfTriple, Halves]:
    """A non-metal's reflectance, head on and at grazing."""
    return triple(FRESNEL, FRESNEL, FRESNEL), floats(1.0)


@stage("diffuse_albedo", "specular_albedo")
def split_albedo(
    base_color: HalfTriple, metallic: Halves, f0: HalfTriple, f90: Halves, split_sum: HalfTriple
) -> tuple[HalfTriple, HalfTriple]:
    """What a non-metal's surface does not reflect goes in, and is scattered."""
    coating = lobe_albedo(split_sum, f0, f90)
    entering = (1.0 - metallic) * maximum(1.0 - maximum(*coating.parts), 0.0)
    return base_color * entering, mix(coating, lobe_albedo(split_sum, base_color, 1.0), metallic)


@stage("head_on", "grazing")
def mix_fresnel(
    base_color: Triple, metallic: Floats, f0: Triple, f90: Floats, split_sum: Triple
) -> tuple[Triple, Triple]:
    """For lamps, with the light that bounces more than once."""
    on_dielectric, on_metal = f0 * split_sum.z + 1.0, base_color * split_sum.z + 1.0
    return mix(f0 * on_dielectric, base_color * on_metal, metallic), mix(on_dielectric * f90, on_metal, metallic)


@stage("color")
def reflect_environment(
    diffuse_albedo: HalfTriple,
    irradiance: HalfTriple,
    specular_albedo: HalfTriple,
    radiance: HalfTriple,
    occlusion: Halves = ONE,
) -> HalfTriple:
    return (diffuse_albedo * irradiance + specular_albedo * radiance) * occlusion


@stage("color")
def add_lamps(
    color: HalfTriple, diffuse_albedo: HalfTriple, lamp_irradiance: HalfTriple, highlights: HalfTriple
) -> HalfTriple:
    return color + diffuse_albedo * lamp_irradiance + highlights
