"""What a prim draws: a mesh split by its subsets' materials, a simple shape, points or curves."""

from dataclasses import replace
from typing import Any

import numpy as np
from pxr import UsdGeom

from raster import srgb
from raster.arrays import Array
from raster.formats.common.attributes import Attribute, Piece, Rate, pieces
from raster.formats.common.corners import as_indices, bad_index
from raster.formats.common.parts import Faces, meshes_of
from raster.formats.source import Source, quoted
from raster.formats.usd.deformers import Deformers
from raster.formats.usd.materials import Materials, Paint
from raster.formats.usd.shapes import SHAPES, curve_lines, patch_surface, shape_key, shape_mesh
from raster.formats.usd.surfaces import Surface
from raster.formats.usd.timeline import Timeline
from raster.scene.material import Material
from raster.scene.mesh import Mesh

CURVES = ("BasisCurves", "NurbsCurves", "HermiteCurves")
KINDS = ("Mesh", "Points", "NurbsPatch", *CURVES, *SHAPES)
_RATES: dict[str, Rate] = {"constant": "all", "uniform": "face", "faceVarying": "corner"}
_OWN, _HOLE = -1, -2
"""Keys of the faces that are in no subset."""
_CAGE_CREASE = 75.0
"""A subdivision surface is drawn as its cage, shaded smooth but for corners as sharp as a box's."""


class Geometry:
    def __init__(self, source: Source, timeline: Timeline, materials: Materials) -> None:
        self._source, self._timeline, self._materials = source, timeline, materials
        self._shapes: dict[tuple[Any, ...], Mesh] = {}

    def meshes(self, prim: Any, deformers: Deformers) -> list[Mesh]:
        if prim.GetTypeName() in SHAPES:
            return [deformers.on_whole(self._shape(prim))]
        if not len(points := self._timeline.array(prim, "points").reshape(-1, 3)):
            return []
        self._source.budget.spend(points.nbytes, "its points")
        if prim.GetTypeName() == "NurbsPatch":
            surface = self._materials.bound_to(prim)
            material = self._materials.get(surface, replace(self._paint(prim, surface)[0], uv_names=("st",)))
            return meshes_of(*patch_surface(prim, points, self._timeline, self._source.budget), material)
        points, faces, keys, rows = self._topology(prim, points)
        surfaces = {_OWN: self._materials.bound_to(prim), **self._subsets(prim, keys)}
        uv_names = self._uv_names(prim, surfaces)
        paint, colors = self._paint(prim, surfaces[_OWN])
        wanted = {
            "colors": colors,
            **{role: self._primvar(prim, name, 2) for role, name in zip(("uv", "uv2"), uv_names, strict=False)},
        }
        if prim.GetTypeName() == "Mesh" and not deformers.is_cache:
            wanted["normals"] = self._normals(prim)
        attributes = self._fitting(prim, wanted, len(points), faces, rows)
        paint = replace(paint, uv_names=uv_names if "uv" in attributes else (), is_painted="colors" in attributes)
        found = (piece for piece in pieces(points, faces, attributes, keys) if piece.key != _HOLE)
        return [mesh for piece in found for mesh in self._finished(prim, piece, surfaces[piece.key], paint, deformers)]

    def _finished(
        self, prim: Any, piece: Piece, surface: Surface | None, paint: Paint, deformers: Deformers
    ) -> list[Mesh]:
        vertices, faces = piece.vertices, piece.faces
        if prim.GetAttribute("orientation").Get() == "leftHanded":
            faces = Faces(faces.corners[::-1], faces.sides[::-1])
        if surface and not surface.color_primvar:
            vertices = replace(vertices, colors=None)
        is_cage = (scheme := prim.GetAttribute("subdivisionScheme")) and scheme.Get() not in ("none", "bilinear")
        meshes = meshes_of(vertices, faces, self._materials.get(surface, paint), *[_CAGE_CREASE] * bool(is_cage))
        rig = deformers.rig(piece)
        return [mesh.with_rig(rig) for mesh in meshes] if rig else meshes

    def _shape(self, prim: Any) -> Mesh:
        if (key := shape_key(prim, self._timeline)) not in self._shapes:
            self._shapes[key] = shape_mesh(*key)
            self._source.budget.spend(4 * self._shapes[key].vertices.nbytes, "its shapes")
        mesh, surface = self._shapes[key], self._materials.bound_to(prim)
        paint = replace(self._paint(prim, surface)[0], uv_names=() if mesh.uv is None else ("st",))
        material: Material | None = self._materials.get(surface, paint)
        return mesh.with_material(material) if material else mesh

    def _topology(self, prim: Any, points: Array) -> tuple[Array, Faces, Array, dict[Rate, Array]]:
        """Its vertices, its faces and their keys; and for curves, which row of a primvar each vertex takes."""
        rows: dict[Rate, Array] = {}
        if prim.GetTypeName() == "Points":
            faces = Faces.alike(np.arange(len(points), dtype=np.int32)[:, None])
        elif prim.GetTypeName() in CURVES:
            self._source.budget.spend(100 * points.nbytes, "its curves")
            points, lines, rows["vertex"], rows["face"] = curve_lines(prim, points, self._timeline)
            faces = Faces.alike(lines)
        else:
            sides, listed = (self._timeline.array(prim, f"faceVertex{name}") for name in ("Counts", "Indices"))
            corners, bad = as_indices(listed, len(points))
            if bad is not None:
                raise ValueError(bad_index(listed[bad], len(points)))
            if sides.sum() != len(corners) or sides.min(initial=0) < 0:
                raise ValueError(f"its faces have {sides.sum():,} corners between them, but it lists {len(corners):,}")
            self._source.budget.spend(8 * len(corners), "its faces")
            faces = Faces(corners, sides.astype(np.int32, copy=False))
        keys = np.full(len(faces.sides), _OWN, np.int32)
        keys[_within(self._timeline.array(prim, "holeIndices"), len(keys))] = _HOLE
        return points, faces, keys, rows

    def _subsets(self, prim: Any, keys: Array) -> dict[int, Surface | None]:
        """Gives the faces of each subset that has a material its number in `keys`."""
        surfaces = {}
        for number, subset in enumerate(UsdGeom.Subset.GetAllGeomSubsets(UsdGeom.Imageable(prim))):
            if subset.GetElementTypeAttr().Get() == "face" and self._materials.has_own(subset.GetPrim()):
                faces = _within(self._timeline.array(subset.GetPrim(), "indices"), len(keys))
                keys[faces[keys[faces] != _HOLE]], surfaces[number] = number, self._materials.bound_to(subset.GetPrim())
        return surfaces

    def _uv_names(self, prim: Any, surfaces: dict[int, Surface | None]) -> tuple[str, ...]:
        """Of those that its textures ask for, the first two. Exporters do not always ask for one that is there."""
        primvars = UsdGeom.PrimvarsAPI(prim)
        asked = dict.fromkeys(name for surface in surfaces.values() if surface for name in surface.uv_names)
        if there := [name for name in asked if name and primvars.HasPossiblyInheritedPrimvar(name)]:
            return tuple(there[:2])
        pairs = (
            each
            for each in primvars.GetPrimvarsWithAuthoredValues()
            if each.GetTypeName().cppTypeName == "VtArray<GfVec2f>"
        )
        return tuple(sorted((each.GetPrimvarName() for each in pairs), key=lambda name: name != "st")[:1])

    def _paint(self, prim: Any, surface: Surface | None) -> tuple[Paint, Attribute | None]:
        """Its own colour and opacity where each is one throughout, and else its colours."""
        colors = self._primvar(prim, (surface and surface.color_primvar) or "displayColor", 3)
        opacities = self._primvar(prim, "displayOpacity", 1)
        paint = Paint(opacity=float(np.nan_to_num(opacities.values.mean()).clip(0, 1)) if opacities else 1)
        if colors is None:
            return paint, None
        colors = replace(colors, values=srgb.from_linear(np.nan_to_num(colors.values)))
        paint = replace(paint, color=tuple(colors.values[0].tolist()))
        return paint, None if colors.rate == "all" else colors

    def _normals(self, prim: Any) -> Attribute | None:
        if (found := self._primvar(prim, "normals", 3)) or not len(values := self._timeline.array(prim, "normals")):
            return found
        return Attribute(
            values.reshape(-1, 3), _RATES.get(UsdGeom.PointBased(prim).GetNormalsInterpolation(), "vertex")
        )

    def _primvar(self, prim: Any, name: str, width: int) -> Attribute | None:
        primvar = UsdGeom.PrimvarsAPI(prim).FindPrimvarWithInheritance(name)
        if not primvar or (value := primvar.Get(self._timeline.rest)) is None or not (values := np.asarray(value)).size:
            return None
        self._source.budget.spend(values.nbytes, "its primvars")
        values = values.reshape(-1, 1) if width == 1 else np.atleast_2d(values)[:, :width]
        indices = np.asarray(primvar.GetIndices(self._timeline.rest)) if primvar.IsIndexed() else None
        return Attribute(values, _RATES.get(primvar.GetInterpolation(), "vertex"), indices)

    def _fitting(
        self, prim: Any, wanted: dict[str, Attribute | None], count: int, faces: Faces, rows: dict[Rate, Array]
    ) -> dict[str, Attribute]:
        attributes = {}
        for role, attribute in wanted.items():
            if attribute and attribute.rate in rows:
                attribute = Attribute(attribute.at(rows[attribute.rate]), "vertex")
            if attribute and attribute.fits(count, faces):
                attributes[role] = attribute
            elif attribute:
                self._source.warn(f"the {role} of {quoted(prim.GetName())} are left out: there are too few")
        return attributes


def _within(indices: Array, count: int) -> Array:
    kept: Array = indices[(indices >= 0) & (indices < count)].astype(np.intp)
    return kept
