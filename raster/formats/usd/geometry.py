"""What a prim draws: a mesh split by its subsets' materials, a simple shape, points or curves."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from pxr import Sdf, UsdGeom

from raster import srgb
from raster.arrays import Array
from raster.formats.common.attributes import Attribute, Rate
from raster.formats.common.colors import from_linear
from raster.formats.common.parts import Faces, meshes_of
from raster.formats.source import Source, quoted
from raster.formats.usd.authored import BINDING
from raster.formats.usd.deformers import Deformers
from raster.formats.usd.drafts import HOLE, OWN, Draft
from raster.formats.usd.materials import Materials, Paint
from raster.formats.usd.shapes import SHAPES, curve_lines, patch_surface, shape_key, shape_mesh
from raster.formats.usd.surfaces import Surface
from raster.formats.usd.timeline import Timeline
from raster.scene.material import Material
from raster.scene.mesh import Mesh

CURVES = ("BasisCurves", "NurbsCurves", "HermiteCurves")
KINDS = ("Mesh", "Points", "NurbsPatch", *CURVES, *SHAPES)
_RATES: dict[str, Rate] = {"constant": "all", "uniform": "face", "faceVarying": "corner"}
_PAIRS = Sdf.ValueTypeNames.TexCoord2fArray, Sdf.ValueTypeNames.Float2Array
_NOT_UV = "primvars:displayColor", "primvars:displayOpacity", "primvars:normals"
_CREASE, _CAGE_CREASE = 40.0, 75.0
"""A subdivision surface is drawn as its cage, shaded smooth but for corners as sharp as a box's."""


class Geometry:
    """`names` is what `Authored` gives for the prim."""

    def __init__(self, source: Source, timeline: Timeline, materials: Materials) -> None:
        self._source, self._timeline, self._materials = source, timeline, materials
        self._shapes: dict[tuple[Any, ...], Mesh] = {}

    def draft(self, prim: Any, kind: str, names: set[str], deformers: Deformers) -> Draft | None:
        """Of a mesh, points or curves."""
        if not len(points := self._points(prim)):
            return None
        points, faces, rows = self._topology(prim, kind, points)
        keys = np.full(len(faces.sides), OWN, np.int32)
        if "holeIndices" in names:
            keys[_within(self._timeline.array(prim, "holeIndices"), len(keys))] = HOLE
        surfaces = {OWN: self._materials.bound_to(prim) if BINDING in names else None, **self._subsets(prim, keys)}
        uv_names = self._uv_names(prim, names, surfaces)
        paint, colors = self._paint(prim, names, surfaces[OWN])
        wanted = {
            role: self._primvar(prim, names, name, 2) for role, name in zip(("uv", "uv2"), uv_names, strict=False)
        }
        unpainted = [key for key, each in surfaces.items() if each and not each.color_primvar] if colors else []
        wanted["colors"], unpainted = (colors, unpainted) if len(unpainted) < len(surfaces) else (None, [])
        if kind == "Mesh" and not deformers.is_cache:
            wanted["normals"] = self._normals(prim, names)
        attributes = self._fitting(prim, wanted, len(points), faces, rows)
        paint = Paint(paint.color, paint.opacity, uv_names if "uv" in attributes else (), "colors" in attributes)
        is_left_handed = "orientation" in names and prim.GetAttribute("orientation").Get() == "leftHanded"
        scheme = prim.GetAttribute("subdivisionScheme").Get() if "subdivisionScheme" in names else None
        crease = _CAGE_CREASE if kind == "Mesh" and scheme not in ("none", "bilinear") else _CREASE
        rig_for = deformers.rig if deformers.moves_points else None

        def material_for(key: int) -> Material | None:
            return self._materials.get(surfaces[key], paint)

        return Draft(points, faces, keys, attributes, material_for, unpainted, is_left_handed, crease, rig_for)

    def patch(self, prim: Any, names: set[str]) -> list[Mesh]:
        if not len(points := self._points(prim)):
            return []
        surface = self._materials.bound_to(prim)
        material = self._materials.get(surface, replace(self._paint(prim, names, surface)[0], uv_names=("st",)))
        return meshes_of(*patch_surface(prim, points, self._timeline, self._source.budget), material)

    def shape(self, prim: Any, names: set[str]) -> Mesh:
        if (key := shape_key(prim, self._timeline)) not in self._shapes:
            self._shapes[key] = shape_mesh(*key)
            self._source.budget.spend(4 * self._shapes[key].vertices.nbytes, "its shapes")
        mesh, surface = self._shapes[key], self._materials.bound_to(prim)
        paint = replace(self._paint(prim, names, surface)[0], uv_names=() if mesh.uv is None else ("st",))
        material: Material | None = self._materials.get(surface, paint)
        return mesh.with_material(material) if material else mesh

    def _points(self, prim: Any) -> Array:
        points = self._timeline.array(prim, "points").reshape(-1, 3)
        self._source.budget.spend(points.nbytes, "its points")
        return points

    def _topology(self, prim: Any, kind: str, points: Array) -> tuple[Array, Faces, dict[Rate, Array]]:
        """Its vertices and its faces; and for curves, which row of a primvar each vertex takes."""
        rows: dict[Rate, Array] = {}
        if kind == "Points":
            faces = Faces.alike(np.arange(len(points), dtype=np.int32)[:, None])
        elif kind in CURVES:
            self._source.budget.spend(100 * points.nbytes, "its curves")
            points, lines, rows["vertex"], rows["face"] = curve_lines(prim, points, self._timeline)
            faces = Faces.alike(lines)
        else:
            sides = self._timeline.array(prim, "faceVertexCounts").astype(np.int32, copy=False)
            faces = Faces(self._timeline.array(prim, "faceVertexIndices"), sides)
            self._source.budget.spend(8 * len(faces.corners), "its faces")
        return points, faces, rows

    def _subsets(self, prim: Any, keys: Array) -> dict[int, Surface | None]:
        """Gives the faces of each subset that has a material its number in `keys`."""
        surfaces = {}
        subsets = UsdGeom.Subset.GetAllGeomSubsets(UsdGeom.Imageable(prim)) if prim.GetAllChildrenNames() else ()
        for number, subset in enumerate(subsets):
            if subset.GetElementTypeAttr().Get() == "face" and self._materials.has_own(subset.GetPrim()):
                faces = _within(self._timeline.array(subset.GetPrim(), "indices"), len(keys))
                keys[faces[keys[faces] != HOLE]], surfaces[number] = number, self._materials.bound_to(subset.GetPrim())
        return surfaces

    def _uv_names(self, prim: Any, names: set[str], surfaces: dict[int, Surface | None]) -> tuple[str, ...]:
        """Of those that its textures ask for, the first two. Exporters do not always ask for one that is there."""
        if not (listed := sorted(name for name in names if name.startswith("primvars:") and name not in _NOT_UV)):
            return ()
        asked = dict.fromkeys(name for surface in surfaces.values() if surface for name in surface.uv_names)
        if there := [name for name in asked if name and (each := self._find(prim, names, name)) and each.HasValue()]:
            return tuple(there[:2])
        for name in sorted(listed, key=lambda name: name != "primvars:st"):
            if (each := prim.GetAttribute(name)).GetTypeName() in _PAIRS and each.HasAuthoredValue():
                return (name.removeprefix("primvars:"),)
        return ()

    def _paint(self, prim: Any, names: set[str], surface: Surface | None) -> tuple[Paint, Attribute | None]:
        """Its own colour and opacity where each is one throughout, and else its colours."""
        colors = self._primvar(prim, names, (surface and surface.color_primvar) or "displayColor", 3)
        opacities = self._primvar(prim, names, "displayOpacity", 1)
        paint = Paint(opacity=float(np.nan_to_num(opacities.values.mean()).clip(0, 1)) if opacities else 1)
        if colors is None:
            return paint, None
        paint = Paint(
            from_linear([0 if math.isnan(part) else part for part in colors.values[0].tolist()]), paint.opacity
        )
        if colors.rate == "all":
            return paint, None
        return paint, replace(colors, values=srgb.from_linear(np.nan_to_num(colors.values)))

    def _normals(self, prim: Any, names: set[str]) -> Attribute | None:
        if (found := self._primvar(prim, names, "normals", 3)) or "normals" not in names:
            return found
        if not len(values := self._timeline.array(prim, "normals")):
            return None
        return Attribute(
            values.reshape(-1, 3), _RATES.get(UsdGeom.PointBased(prim).GetNormalsInterpolation(), "vertex")
        )

    @staticmethod
    def _find(prim: Any, names: set[str], name: str) -> Any:
        name = name.removeprefix("primvars:")
        return UsdGeom.PrimvarsAPI(prim).FindPrimvarWithInheritance(name) if f"primvars:{name}" in names else None

    def _primvar(self, prim: Any, names: set[str], name: str, width: int) -> Attribute | None:
        primvar = self._find(prim, names, name)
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
