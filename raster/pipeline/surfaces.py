"""A scene's meshes, sorted by what it takes to draw and shade them."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.pipeline.map_groups import MapGroup, Partnerships, map_groups
from raster.pipeline.primitives import primitive_named
from raster.scene.flat import Tree
from raster.scene.material import PLAIN, Material
from raster.scene.mesh import Mesh

_FEATURES = [(each.name, each.default) for each in fields(Material) if "physical" in each.metadata]


class Traits(NamedTuple):
    """All that decides which stages shade a surface."""

    kind: str
    alpha_mode: str
    map_groups: tuple[MapGroup, ...]
    features: frozenset[str]
    """The fields of glTF's physical model that the material sets. With none it is plain."""
    has_uv: bool
    has_colors: bool
    has_face_colors: bool
    has_values: bool
    has_tangents: bool
    is_lit: bool
    glows: bool
    is_one_sided: bool
    is_bare_cloud: bool
    """Points with no colour of any kind."""

    @property
    def is_layered(self) -> bool:
        return self.alpha_mode != "opaque"

    @property
    def is_glass(self) -> bool:
        return self.is_lit and "transmission" in self.features

    @property
    def maps(self) -> dict[str, int]:
        """The set of coordinates that each reads."""
        return {name: group.uv_set for group in self.map_groups for name in group.maps}

    def has_map(self, name: str) -> bool:
        return name in self.maps


@dataclass(frozen=True, eq=False)
class Surfaces:
    """A surface is a mesh with its material. Arrays have a row for each of a tree's meshes."""

    traits: list[Traits]
    """Each different one, once."""
    materials: list[list[Material]]
    """Those with each traits."""
    traits_of: Array
    material_of: Array
    """Its place among the materials with its traits."""
    kinds: list[str]
    placement_columns: Array
    """The last three."""
    is_scanned: Array
    is_glass: Array
    any_layered: bool


@memoized()
def surfaces_of(tree: Tree) -> Surfaces:
    # Files repeat materials far more than meshes, so each is looked at once for each form of mesh.
    known: dict[tuple[object, ...], tuple[int, int]] = {}
    groups: dict[Traits, tuple[int, list[Material]]] = {}
    numbers, seen = [], Partnerships()
    for mesh in tree.meshes:
        form = _form(mesh)
        if (found := known.get(key := (mesh.material, form))) is None:
            number, materials = groups.setdefault(_traits(mesh.material, form, seen), (len(groups), []))
            found = known[key] = number, len(materials)
            materials.append(mesh.material)
        numbers.append(found)
    traits_of, material_of = np.array(numbers, np.int32).reshape(-1, 2).T
    kinds = list(dict.fromkeys(each.kind for each in groups))
    rows = [
        (
            kinds.index(each.kind),
            each.is_layered,
            each.is_one_sided,
            bool(primitive_named(each.kind).scans),
            each.is_glass,
        )
        for each in groups
    ]
    columns = np.array(rows, np.int32).reshape(-1, 5)[traits_of]
    return Surfaces(
        traits=list(groups),
        materials=[materials for _, materials in groups.values()],
        traits_of=traits_of,
        material_of=material_of,
        kinds=kinds,
        placement_columns=columns[:, :3],
        is_scanned=columns[:, 3] > 0,
        is_glass=columns[:, 4] > 0,
        any_layered=any(each.is_layered for each in groups),
    )


class _Form(NamedTuple):
    kind: str
    has_uv: bool
    has_second_uv: bool
    """One that differs from the first."""
    has_normals: bool
    has_tangents: bool
    has_colors: bool
    has_face_colors: bool
    has_values: bool
    has_alpha: bool


def _form(mesh: Mesh) -> _Form:
    colors, face_colors = mesh.colors, mesh.face_colors
    return _Form(
        mesh.kind,
        mesh.uv is not None or mesh.uv2 is not None,
        mesh.uv is not None and mesh.uv2 is not None and not np.array_equal(mesh.uv, mesh.uv2),
        mesh.normals is not None,
        mesh.tangents is not None,
        colors is not None,
        face_colors is not None,
        mesh.interpolates_values,
        (colors is not None and colors[:, 3].min() < 255)
        or (face_colors is not None and face_colors[:, 3].min() < 255),
    )


def _traits(material: Material, form: _Form, seen: Partnerships) -> Traits:
    mode, held = material.alpha_mode, vars(material)
    has_alpha = mode != "opaque" and (
        material.color[3] < 1 or form.has_alpha or (form.has_uv and material.texture and material.texture.has_alpha)
    )
    cuts_all = mode == "mask" and material.alpha_cutoff > 1
    return Traits(
        kind=form.kind,
        alpha_mode=mode or "blend" if has_alpha or cuts_all else "opaque",
        map_groups=map_groups(material, has_alpha or cuts_all, form.has_second_uv, seen) if form.has_uv else (),
        features=frozenset([name for name, default in _FEATURES if held[name] != default]),
        has_uv=form.has_uv,
        has_colors=form.has_colors,
        has_face_colors=form.has_face_colors,
        has_values=form.has_values,
        has_tangents=form.has_tangents,
        is_lit=not material.unlit and (form.kind == "triangles" or form.has_normals),
        glows=any(material.emissive),
        is_one_sided=not material.double_sided,
        is_bare_cloud=form.kind == "points" and material is PLAIN,
    )
