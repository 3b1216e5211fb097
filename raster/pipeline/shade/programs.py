"""Which stages shade each kind of surface. A stage is a kernel of its own, compiled when a picture first needs it."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import Kernel
from raster.pipeline.effects.shadows import receive_shadow
from raster.pipeline.layout import MOST_STAGES
from raster.pipeline.outputs import record_hits, store_normals
from raster.pipeline.prepare.surfaces import Surfaces, Traits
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
_READ_PLANES = {interpolate.interpolate_normals, interpolate.interpolate_uv}


@dataclass(frozen=True)
class Look:
    """What a pass makes of surfaces: a shading, or "solidity" for depth and ids alone, or "hits" for a pick."""

    shading: str
    shadows: bool = False
    edges: bool = False
    normals: bool = False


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
    solidity = [*_base_color(traits), packets.cut_out] if is_layered else []
    if look.shading == "hits":
        return [*(solidity and _interpolated(traits, solidity)), record_hits]
    if look.shading == "solidity":
        return solidity and _interpolated(traits, [*solidity, packets.veil])
    if look.shading in _FALSE_COLORS:
        stages = [*solidity, _FALSE_COLORS[look.shading]]
    else:
        stages = _base_color(traits) + [packets.cut_out] * (traits.alpha_mode == "mask") + _lighting(traits, look)
    stages += [diagrams.draw_edges] * (look.edges and traits.kind == "triangles" and look.shading != "wireframe")
    return _interpolated(traits, [*stages, packets.accumulate] + [packets.veil] * is_layered)


def _interpolated(traits: Traits, stages: Stages) -> Stages:
    """After the cheapest first stage that gives them all they read."""
    if traits.kind != "triangles":
        return [interpolate.interpolate_strokes, *stages]
    if _READ_CORNERS.intersection(stages):
        return [interpolate.interpolate_corners, *stages]
    return [interpolate.interpolate_uv if texture.sample_map in stages else interpolate.interpolate_normals, *stages]


def _sampled(traits: Traits, stage: Kernel[..., Any]) -> Stages:
    chooses_uv = traits.reads_second_uv or traits.kind != "triangles"
    return [interpolate.choose_uv] * chooses_uv + [texture.sample_map, stage]


def _base_color(traits: Traits) -> Stages:
    stages = _sampled(traits, texture.apply_color) if "texture" in traits.maps else []
    return stages + [interpolate.vertex_colors] * traits.has_colors + [interpolate.face_colors] * traits.has_face_colors


def _lighting(traits: Traits, look: Look) -> Stages:
    is_surface = traits.kind == "triangles"
    if look.shading == "unlit":
        return []
    if look.shading == "wireframe":
        return [diagrams.show_wireframe] if is_surface else []
    if not traits.is_lit:
        return [diagrams.fade_with_depth] if traits.is_bare_cloud else []
    shading = look.shading if is_surface else "smooth"
    is_physical = traits.is_physical and shading == "smooth"
    stages: Stages = [physical.start_physical] * is_physical + [interpolate.face_normal] * (shading == "flat")
    stages += [receive_shadow] * look.shadows
    for name, stage, applies in (
        ("metallic_roughness_map", texture.apply_metallic_roughness, is_physical),
        ("normal_map", texture.apply_normal, shading == "smooth" and is_surface),
        ("occlusion_map", texture.apply_occlusion, is_physical),
    ):
        if name in traits.maps:
            stages += _sampled(traits, stage) if applies else [texture.skip_map]
    lights = {"smooth": blinn.light_pixels, "gouraud": blinn.light_corners, "flat": blinn.light_faces}
    stages.append(physical.light_physically if is_physical else lights[shading])
    stages += [blinn.add_highlights] * (shading == "smooth" and not is_physical)
    if traits.glows:
        stages += (
            _sampled(traits, texture.add_mapped_emission) if "emissive_map" in traits.maps else [texture.add_emission]
        )
    return stages
