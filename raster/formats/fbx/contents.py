"""What a model draws: its geometries, split by material. Models that use the same ones share meshes."""

from dataclasses import replace
from typing import NamedTuple

from raster.formats.common.attributes import Piece
from raster.formats.common.colors import is_filler
from raster.formats.common.parts import meshes_of
from raster.formats.fbx.deformers import Deformers
from raster.formats.fbx.document import Document, Object
from raster.formats.fbx.geometry import Geometry, Made, Surface, strokes
from raster.formats.fbx.lots import small_surfaces
from raster.formats.fbx.materials import Materials, Use
from raster.formats.fbx.textures import old_textures
from raster.scene.material import Material
from raster.scene.mesh import Mesh

_UNREAD = ("Nurb", "TrimNurbsSurface", "Patch")
_AT_ONCE = 64
"""Geometries whose arrays are unpacked together."""


class Drawing(NamedTuple):
    """One geometry, as one model shows it."""

    meshes: list[Mesh]
    deformers: Deformers | None


class Contents:
    def __init__(self, document: Document, models: list[Object]) -> None:
        self._document, self._materials = document, Materials(document)
        # Before version 7000, a model is its own geometry.
        self._geometries = {model: model.inputs("Geometry") or [model] * document.is_old for model in models}
        owners = list(dict.fromkeys(owner for listed in self._geometries.values() for owner in listed))
        self._surfaces = self._read_surfaces(owners)
        self._add_curved(owners)
        # Beside surfaces, lines and loose points are a rig's handles or a modeller's guides.
        if not self._surfaces:
            self._surfaces = {owner: strokes(owner) for owner in owners if owner.subtype in ("Line", "Mesh")}
        self._deformers = {owner: Deformers(owner) for owner, surface in self._surfaces.items() if not surface.is_made}
        self._made: dict[tuple[Object, int, bool], dict[Material | None, list[Mesh]]] = {}

    def _read_surfaces(self, owners: list[Object]) -> dict[Object, Surface]:
        wanted_uv = {texture.properties.text("UVSet") for texture in self._document.all("Texture")}
        surfaces = small_surfaces(self._document, owners, wanted_uv)
        owners = [owner for owner in owners if owner not in surfaces and owner.record["PolygonVertexIndex"]]
        for start in range(0, len(owners), _AT_ONCE):
            geometries = [Geometry(owner, wanted_uv) for owner in owners[start : start + _AT_ONCE]]
            self._document.tree.unpack_ahead([array for geometry in geometries for array in geometry.arrays()])
            surfaces |= {geometry.owner: geometry.surface() for geometry in geometries}
        return {owner: surface for owner, surface in surfaces.items() if surface.pieces}

    def _add_curved(self, owners: list[Object]) -> None:
        if curved := [owner for owner in owners if owner.subtype == "NurbsSurface"]:
            from raster.formats.fbx.nurbs import curved_surface

            self._surfaces |= {owner: curved_surface(owner) for owner in curved}
        if any(owner.subtype in _UNREAD for owner in owners):
            cause = "trimmed or old NURBS surfaces and patches cannot be read; export them as polygons"
            if not self._surfaces:
                raise self._document.source.error(cause)
            self._document.source.warn(cause)

    @property
    def is_empty(self) -> bool:
        return not any(surface.pieces for surface in self._surfaces.values())

    def of(self, model: Object) -> list[Drawing]:
        owners = (owner for owner in self._geometries[model] if owner in self._surfaces)
        return [Drawing(self._meshes(model, owner), self._deformers.get(owner)) for owner in owners]

    def _meshes(self, model: Object, owner: Object) -> list[Mesh]:
        """Exporters give a part's colours more than once: a texture comes first, then the vertices', then its own."""
        surface, listed, meshes = self._surfaces[owner], model.inputs("Material"), []
        for number, piece in enumerate(surface.pieces):
            colors = piece.mesh.colors if isinstance(piece, Made) else piece.vertices.colors
            textures = old_textures(model, surface.first_faces[piece.key]) if surface.first_faces else ()
            use = Use(surface.uv_names, colors is not None and not is_filler(colors), textures)
            chosen = listed[piece.key if 0 <= piece.key < len(listed) else 0] if listed else None
            material = self._materials.get(chosen, use)
            is_painted = use.is_painted and not (material and material.texture)
            made = self._made.setdefault((owner, number, is_painted), {})
            if material not in made and made and material:
                made[material] = [mesh.with_material(material) for mesh in next(iter(made.values()))]
            elif material not in made:
                made[material] = self._first_meshes(owner, piece, is_painted, material)
            meshes += made[material]
        return meshes

    def _first_meshes(
        self, owner: Object, piece: Piece | Made, is_painted: bool, material: Material | None
    ) -> list[Mesh]:
        if isinstance(piece, Made):
            mesh = piece.mesh if is_painted or piece.mesh.colors is None else piece.mesh.with_colors()
            return [mesh.with_material(material) if material else mesh]
        plain = meshes_of(piece.vertices if is_painted else replace(piece.vertices, colors=None), piece.faces, material)
        rig = self._deformers[owner].rig(piece)
        return [mesh.with_rig(rig) for mesh in plain] if rig else plain
