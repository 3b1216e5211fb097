"""The stages that each shading asks for. The linker adds those that write what they read."""

import functools

from raster.pipeline.effects.halo import tint_halo
from raster.pipeline.effects.shadows import receive_shadow
from raster.pipeline.primitives import primitive_named
from raster.pipeline.primitives.triangles.gouraud import gouraud_stages
from raster.pipeline.primitives.triangles.tangents import tangents_of
from raster.pipeline.resolve.outputs import record_hits, store_depth, store_normals
from raster.pipeline.resolve.pixels import write_pixels
from raster.pipeline.resolve.tone import mark_untoned, tone_map_packet
from raster.pipeline.setup import INSPECTIONS
from raster.pipeline.shade import blend, blinn, diagrams, surface
from raster.pipeline.shade.link import Linked, link
from raster.pipeline.shade.look import Look
from raster.pipeline.shade.recipe import Lobe
from raster.pipeline.shade.stage import Stage
from raster.pipeline.shade.texture import map_providers
from raster.pipeline.surfaces import Traits

LIT_SHADINGS = ("smooth", "gouraud", "flat")
_Providers = dict[str, Stage | list[Stage] | str]


@functools.lru_cache(256)
def program_of(traits: Traits, look: Look, has_planes: bool = False) -> Linked:
    primitive = primitive_named(traits.kind)
    providers: _Providers = {**surface.providers(traits), **map_providers(traits), **primitive.providers}
    if traits.kind == "triangles":
        providers |= dict.fromkeys(("tangent", "bitangent"), tangents_of(traits, has_planes))
    if look.lighting.shadow_of:
        providers["visibility"] = receive_shadow
    # Planes hold no coordinates for a mesh that has none.
    interpolators = primitive.from_planes[: has_planes * (1 + traits.has_uv)] + primitive.interpolators
    return link(_stages(traits, look, providers) if primitive.scans else [], providers, interpolators)


def is_physical(traits: Traits, look: Look) -> bool:
    is_smooth = look.shading == "smooth" or (look.shading in LIT_SHADINGS and traits.kind != "triangles")
    return traits.is_lit and is_smooth and (bool(traits.features) or look.lighting.is_all_physical)


def is_toned(traits: Traits, look: Look) -> bool:
    return traits.is_lit and (look.tones == "all" or (look.tones == "physical" and is_physical(traits, look)))


def _stages(traits: Traits, look: Look, providers: _Providers) -> list[Stage]:
    is_layered = traits.is_layered and not look.is_cut_out
    if not is_layered:
        del providers["alpha"]
    elif traits.alpha_mode == "mask":
        providers["alpha"] = [surface.opacity, blend.cut_out]
    elif look.shading not in (*LIT_SHADINGS, "unlit", "wireframe"):
        providers["alpha"] = [surface.opacity, blend.make_solid]
    match look.shading:
        case "solidity":
            return [blend.attenuate] * is_layered
        case "cut-outs":
            return [blend.keep_solid] * is_layered
        case "hits":
            return [record_hits]
        case "normals array":
            return [store_normals]
        case "stroke depths":
            return [store_depth] * (traits.kind != "triangles")
        case "halo":
            return [tint_halo]
    if look.shading in INSPECTIONS:
        from raster.pipeline.effects.inspection import inspecting

        stages, is_layered = inspecting(traits, look.shading, providers), is_layered or look.shading == "xray"
    else:
        stages = _colored(traits, look, providers)
    stages += [diagrams.draw_edges] * (look.edges and traits.kind == "triangles" and look.shading != "wireframe")
    if look.output == "picture":
        return [*stages, *[tone_map_packet] * is_toned(traits, look), write_pixels]
    if look.output == "layers":
        from raster.pipeline.refine.gather import store_layer

        return [*stages, store_layer]
    stages += [tone_map_packet] * (look.output == "toned tile" and is_toned(traits, look))
    stages += [blend.accumulate] + [mark_untoned] * (look.marks_untoned and not is_toned(traits, look))
    return stages + [blend.attenuate] * is_layered


def _colored(traits: Traits, look: Look, providers: _Providers) -> list[Stage]:
    """Stages that leave `color` written, or provided."""
    is_surface = traits.kind == "triangles"
    providers["color"] = "base_color"
    if look.shading in diagrams.FALSE_COLORS:
        return [diagrams.FALSE_COLORS[look.shading]]
    if look.shading == "wireframe" and is_surface:
        return [diagrams.show_wireframe]
    if look.shading not in LIT_SHADINGS:
        return []
    if not traits.is_lit:
        return [diagrams.fade_with_depth] * traits.is_bare_cloud
    if is_physical(traits, look):
        from raster.pipeline.shade.physical import physical_recipe

        recipe = physical_recipe(traits, look.lighting, providers)
        return recipe.stages + _refining(look, providers, recipe.lobes)
    if look.shading == "smooth" or not is_surface:
        providers["normal"] = providers["normal"] if traits.has_map("normal_map") and is_surface else "vertex_normal"
        stages = [blinn.light_white if look.lighting.has_white_lamps else blinn.light_pixels]
        for number in look.lighting.highlights:
            stages.append(blinn.add_highlight.using(number=number, visibility="unshadowed" if number else "visibility"))
    elif look.shading == "gouraud":
        stages = gouraud_stages(bool(look.lighting.shadow_of))
    else:
        stages = [blinn.light_faces]
    return stages + [surface.add_emission] * traits.glows + _refining(look, providers, None)


def _refining(look: Look, providers: _Providers, lobes: list[Lobe] | None) -> list[Stage]:
    if look.lighting.probes is None:
        return []
    from raster.pipeline.refine.gather import refining_stages

    return refining_stages(look, providers, lobes)
