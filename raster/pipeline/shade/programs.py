"""Which stages shade each kind of surface. A stage is a kernel of its own, compiled when a picture first needs it."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import Kernel
from raster.pipeline.effects.shadows import receive_shadow
from raster.pipeline.layout import MOST_STAGES
from raster.pipeline.outputs import record_hits, store_normals
from raster.pipeline.prepare.surfaces import Surfaces, Traits
from raster.pipeline.resolve import write_pixels
from raster.pipeline.shade import blinn, diagrams, interpolate, packets, physical, texture

Stages = list[Kernel[..., Any]]
_FALSE_COLORS = {"depth": diagrams.show_depth, "normals": diagrams.show_normals, "ids": diagrams.show_ids}
_READ_CORNERS = {
    interpolate.vertex_colors,
    interpolate.face_colors,
    interpolate.face_normal,
    interpolate.choose_uv,
    texture.apply_normal,
    blinn.light_corners,
    diagrams.draw_edges,
    diagrams.show_wireframe,
}
_READ_NOTHING = {
    interpolate.surface_color,
    diagrams.show_depth,
    diagrams.show_ids,
    diagrams.fade_with_depth,
    packets.cut_out,
    packets.accumulate,
    packets.veil,
    write_pixels,
}
_READ_PLANES = {interpolate.interpolate_normals, interpolate.interpolate_uv}


class Look(NamedTuple):
    """What a pass makes of surfaces: a shading, or "solidity" for depth and ids alone, or "hits" for a pick."""

    shading: str
    shadows: bool = False
    edges: bool = False
    normals: bool = False
    white_lamps: bool = False
    is_direct: bool = False
    """Whether packets go straight to the picture."""


@dataclass(frozen=True)
class Programs:
    table: Array
    of_surface: Array
    of_normals: Array
    reads_planes: bool


def programs_for(surfaces: Surfaces, look: Look) -> Programs:
    if look not in surfaces.programs:
        listed = [_program(traits, look) for traits in surfaces.traits]
        listed += [_interpolated(traits, [store_normals]) if look.normals else [] for traits in surfaces.traits]
        rows = {stages: row for row, stages in enumerate(dict.fromkeys(map(tuple, [[], *listed])))}
        table = np.concatenate([addresses(stages) for stages in rows])
        of_traits = np.array([rows[tuple(stages)] for stages in listed], np.int32).reshape(2, -1)
        reads_planes = any(_READ_PLANES.intersection(stages) for stages in rows)
        of_surface, of_normals = of_traits.take(surfaces.traits_of, axis=1)
        surfaces.programs[look] = Programs(table, of_surface, of_normals, reads_planes)
    programs: Programs = surfaces.programs[look]
    return programs


@functools.cache
def addresses(stages: tuple[Kernel[..., Any], ...]) -> Array:
    """Padded with zeros."""
    return np.array([stage.address for stage in stages] + [0] * (MOST_STAGES - len(stages)), np.int64)


def _program(traits: Traits, look: Look) -> Stages:
    is_layered = traits.alpha_mode != "opaque"
    solidity = [*_unlit(traits), packets.cut_out] if is_layered else []
    if look.shading == "hits":
        return [*(solidity and _interpolated(traits, solidity)), record_hits]
    if look.shading == "solidity":
        return solidity and _interpolated(traits, [*solidity, packets.veil])
    if look.shading in _FALSE_COLORS:
        stages = [*solidity, _FALSE_COLORS[look.shading]]
    else:
        stages = _colored(traits, look) + [packets.cut_out] * (traits.alpha_mode == "mask")
    stages += [diagrams.draw_edges] * (look.edges and traits.kind == "triangles" and look.shading != "wireframe")
    return _interpolated(
        traits, [*stages, write_pixels if look.is_direct else packets.accumulate] + [packets.veil] * is_layered
    )


def _interpolated(traits: Traits, stages: Stages) -> Stages:
    """After the cheapest first stage that gives them all they read."""
    if _READ_NOTHING.issuperset(stages):
        return stages
    if traits.kind != "triangles":
        return [interpolate.interpolate_strokes, *stages]
    if _READ_CORNERS.intersection(stages):
        return [interpolate.interpolate_corners, *stages]
    return [interpolate.interpolate_uv if texture.sample_map in stages else interpolate.interpolate_normals, *stages]


def _mapped(traits: Traits, name: str, stage: Kernel[..., Any] | None) -> Stages:
    """Every program passes the surface's maps in order, with None for those that it has no use for."""
    if name not in traits.maps:
        return []
    chooses_uv = name in traits.choosing_uv or traits.kind != "triangles"
    return [interpolate.choose_uv] * chooses_uv + [texture.sample_map, stage] if stage else [texture.skip_map]


def _tints(traits: Traits) -> Stages:
    stages = _mapped(traits, "texture", texture.apply_color)
    return stages + [interpolate.vertex_colors] * traits.has_colors + [interpolate.face_colors] * traits.has_face_colors


def _unlit(traits: Traits) -> Stages:
    return [interpolate.surface_color, *_mapped(traits, "normal_map", None), *_tints(traits)]


def _colored(traits: Traits, look: Look) -> Stages:
    is_surface = traits.kind == "triangles"
    if look.shading in ("unlit", "wireframe"):
        return _unlit(traits) + [diagrams.show_wireframe] * (look.shading == "wireframe" and is_surface)
    if not traits.is_lit:
        return _unlit(traits) + [diagrams.fade_with_depth] * traits.is_bare_cloud
    shading = look.shading if is_surface else "smooth"
    is_physical = traits.is_physical and shading == "smooth"
    stages: Stages = [interpolate.face_normal] * (shading == "flat") + [receive_shadow] * look.shadows
    stages += _mapped(traits, "normal_map", texture.apply_normal if shading == "smooth" and is_surface else None)
    if shading == "smooth" and not is_physical:
        # The commonest programs, which save a stage: their light starts the colour.
        stages += [interpolate.surface_color] * (traits.alpha_mode != "opaque")
        stages += [blinn.light_pixels_white if look.white_lamps else blinn.light_pixels, *_tints(traits)]
        light = blinn.add_highlights
    else:
        stages += [interpolate.surface_color, *_tints(traits)] + [physical.start_physical] * is_physical
        light = {"smooth": physical.light_physically, "gouraud": blinn.light_corners, "flat": blinn.light_faces}[
            shading
        ]
    stages += _mapped(traits, "metallic_roughness_map", texture.apply_metallic_roughness if is_physical else None)
    stages += _mapped(traits, "occlusion_map", texture.apply_occlusion if is_physical else None)
    glow = _mapped(traits, "emissive_map", texture.add_mapped_emission) or [texture.add_emission]
    return [*stages, light] + glow * traits.glows
