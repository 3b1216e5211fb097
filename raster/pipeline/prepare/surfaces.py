"""A mesh's material in the form that the pipeline shades, and the surfaces of a whole scene."""

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from raster.arrays import Array
from raster.jit.struct import Table
from raster.pipeline.layout import Map, Surface
from raster.pipeline.prepare.geometry import geometry_of
from raster.pipeline.prepare.mipmaps import map_of
from raster.scene.flat import Tree
from raster.scene.material import MAPS, PLAIN
from raster.scene.mesh import Mesh
from raster.srgb import to_linear

_FAINTEST = 2e-4
"""Linear light that is less than a byte, even on black."""
_MAPS_IN_ORDER = sorted(MAPS, key=lambda name: name != "normal_map")
"""As programs sample them: light needs the normal, and may come before the colour."""
_LINEAR = to_linear(np.arange(256) / 255).tolist()


@dataclass(frozen=True)
class Traits:
    """All that decides which stages shade a surface."""

    kind: str
    alpha_mode: str
    maps: tuple[str, ...]
    choosing_uv: tuple[str, ...]
    """The maps from the first that reads the second set of coordinates on."""
    has_colors: bool
    has_face_colors: bool
    is_lit: bool
    is_physical: bool
    glows: bool
    is_bare_cloud: bool
    """Points with no colour of any kind."""


@dataclass(frozen=True)
class Surfaces:
    """In the order of a tree's meshes."""

    table: Table[Surface]
    traits: list[Traits]
    """Each different one, once."""
    traits_of: Array
    cluster_counts: Array
    any_layered: bool
    programs: dict[Any, Any] = field(default_factory=dict)


def surfaces_of(tree: Tree) -> Surfaces:
    if Surfaces not in tree.derived:
        pairs = [_surface_of(mesh) for mesh in tree.meshes]
        traits = {each: index for index, each in enumerate(dict.fromkeys(each for _, each in pairs))}
        tree.derived[Surfaces] = Surfaces(
            Table.of(Surface, [surface for surface, _ in pairs]),
            list(traits),
            np.array([traits[each] for _, each in pairs], np.int32),
            np.array([surface.geometry.cluster_count for surface, _ in pairs], np.int64),
            any(each.alpha_mode != "opaque" for each in traits),
        )
    surfaces: Surfaces = tree.derived[Surfaces]
    return surfaces


def _surface_of(mesh: Mesh) -> tuple[Surface, Traits]:
    if mesh.surface is None:
        traits = _traits(mesh)
        mesh.surface = _surface(mesh, traits), traits
    pair: tuple[Surface, Traits] = mesh.surface
    return pair


def _traits(mesh: Mesh) -> Traits:
    material = mesh.material
    has_uv = mesh.uv is not None or mesh.uv2 is not None
    maps = tuple(name for name in _MAPS_IN_ORDER if has_uv and getattr(material, name) is not None)
    has_alpha = material.alpha_mode != "opaque" and (
        material.color[3] < 1
        or ("texture" in maps and material.texture.has_alpha)
        or any(colors is not None and colors[:, 3].min() < 255 for colors in (mesh.colors, mesh.face_colors))
    )
    cuts_all = material.alpha_mode == "mask" and material.alpha_cutoff > 1
    return Traits(
        kind=mesh.kind,
        alpha_mode=material.alpha_mode or "blend" if has_alpha or cuts_all else "opaque",
        maps=maps,
        choosing_uv=tuple(itertools.dropwhile(lambda name: not getattr(material, name).uv_set, maps)),
        has_colors=mesh.colors is not None,
        has_face_colors=mesh.face_colors is not None,
        is_lit=not material.unlit and (mesh.kind == "triangles" or mesh.normals is not None),
        is_physical=material.metallic is not None or material.roughness is not None,
        glows=any(material.emissive),
        is_bare_cloud=mesh.kind == "points" and material is PLAIN,
    )


def _surface(mesh: Mesh, traits: Traits) -> Surface:
    material, is_layered = mesh.material, traits.alpha_mode != "opaque"
    # Rounded to bytes first, so that `unlit` gives the colour back exactly.
    color = [_LINEAR[round(part * 255)] for part in material.color[:3]]
    is_tinted = "texture" in traits.maps or traits.has_colors or traits.has_face_colors
    # Half a byte, where the surface's darkest channel has only the least ambient light.
    faintest = max(_FAINTEST, 0 if is_tinted else 1e-3 * min(color) ** 0.58)
    shininess, faintest_root = max(material.shininess, 1), (faintest / max(material.specular, faintest)) ** (1 / 8)
    sine = min(16 / shininess * (1 - faintest_root), 1) ** 0.5
    surface = Surface(
        geometry=geometry_of(mesh),
        color=(*color, material.color[3] if is_layered else 1),
        emissive=to_linear(material.emissive) if traits.glows else 0,
        is_layered=is_layered,
        is_one_sided=not material.double_sided,
        cutoff=max(material.alpha_cutoff, 0) if traits.alpha_mode == "mask" else -1,
        specular=material.specular,
        shininess=shininess,
        highlight_cosine=(1 - sine * sine) ** 0.5 if material.specular > 0 else np.inf,
        highlight_sine=sine,
        metallic=material.metallic or 0,
        roughness=0.5 if material.roughness is None else material.roughness,
        normal_scale=material.normal_scale,
        occlusion_strength=material.occlusion_strength,
    )
    if traits.maps:
        maps = [map_of(getattr(material, name), is_layered and name == "texture") for name in traits.maps]
        surface.maps = Table.of(Map, maps)
    return surface
