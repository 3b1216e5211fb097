"""Rhino's 3DM, through `rhino3dm`. That cannot tessellate, so a surface shows the mesh that Rhino saved with it."""

from collections import defaultdict
from typing import Any

import numpy as np

from raster.arrays import Array
from raster.formats.common.budget import NODE_BYTES
from raster.formats.common.guard import guarded
from raster.formats.common.parts import node_of
from raster.formats.common.source import Source, printable
from raster.scene.graph import Node
from raster.scene.material import PLAIN, Material
from raster.scene.mesh import Mesh
from raster.scene.scene import Scene

_NO_MESH = "Rhino saved no mesh for {:,} of its surfaces; show them shaded there, and save without 'Save small'"
_SEGMENTS = 16
"""For each span of a curve."""
_SUBD_FACES = 20_000
"""A subdivision surface is refined, three times at most, until it has this many."""
_DEEPEST = 100


def read(source: Source) -> Scene:
    if not source.data.startswith(b"3D Geometry File Format"):
        raise source.error("a 3DM file starts with '3D Geometry File Format'")
    return guarded(_read, source)


def _read(source: Source) -> Scene:
    import rhino3dm

    file = rhino3dm.File3dm.FromByteArray(source.data)
    if file is None:
        raise source.error("the file is damaged or cut short")
    builder = _Builder(source, rhino3dm, file)
    scene = Scene(root=builder.root())
    if builder.unmeshed and not scene.summary().triangles:
        raise source.error(_NO_MESH.format(builder.unmeshed))
    if builder.unmeshed:
        source.warn(_NO_MESH.format(builder.unmeshed))
    unit = file.Settings.ModelUnitSystem
    if unit.name not in ("None", "None_", "Unset", "CustomUnits"):
        scene.metres_per_unit = float(f"{rhino3dm.RhinoMath.UnitScale(unit, rhino3dm.UnitSystem.Meters):.12g}")
    return scene


class _Builder:
    def __init__(self, source: Source, library: Any, file: Any) -> None:
        self.source, self.library = source, library
        self.objects = {item.Attributes.ObjectId: item for item in file.Objects}
        self.layers = {layer.LayerIndex: layer for layer in file.Layers}
        self.materials = {material.MaterialIndex: _material(material) for material in file.Materials}
        self.blocks = {block.Id: block for block in file.InstanceDefinitions}
        self.made: dict[tuple[Any, Material], Node] = {}
        self.paints: dict[tuple[int, ...], Material] = {(0, 0, 0): PLAIN}
        """Black is the default layer's colour, which Rhino shades as grey."""
        self.unmeshed = 0

    def root(self) -> Node:
        """Objects under their layers."""
        root, nodes = Node(self.source.name), {layer.Id: Node(layer.Name) for layer in self.layers.values()}
        for item in self.objects.values():
            layer = self.layers.get(item.Attributes.LayerIndex)
            if not item.Attributes.IsInstanceDefinitionObject and item.Attributes.Space.name != "PageSpace":
                self._add(nodes[layer.Id] if layer else root, item, PLAIN, 0)
        for layer in sorted(self.layers.values(), key=lambda layer: -layer.FullPath.count("::")):
            if nodes[layer.Id].edges:
                parent = nodes.get(layer.ParentLayerId, root)
                parent.add(nodes[layer.Id])
                parent.edges[-1].visible = layer.IsVisible
        return root

    def _add(self, parent: Node, item: Any, inherited: Material, depth: int) -> None:
        shape, attributes = item.Geometry, item.Attributes
        material, name = self._material(attributes, inherited), attributes.Name or type(shape).__name__
        self.source.budget.spend(NODE_BYTES, "its objects")
        if isinstance(shape, self.library.InstanceReferenceGeometry) and shape.ParentIdefId in self.blocks:
            block = self._block(shape.ParentIdefId, material, depth)
            transform = np.reshape(shape.Xform.ToDoubleArray(True), (4, 4))
            parent.add(Node(attributes.Name or block.name, None, transform, [block]))
        elif meshes := self._meshes(shape, material):
            parent.add(node_of(name, meshes))
        else:
            return
        layer = self.layers.get(attributes.LayerIndex)
        parent.edges[-1].visible = attributes.Visible and (not depth or not layer or layer.IsVisible)

    def _block(self, key: Any, inherited: Material, depth: int) -> Node:
        if depth > _DEEPEST:
            raise self.source.error(f"its blocks hold themselves, or are nested past the limit of {_DEEPEST} levels")
        if (key, inherited) not in self.made:
            node = Node(self.blocks[key].Name)
            for item in filter(None, map(self.objects.get, self.blocks[key].GetObjectIds())):
                self._add(node, item, inherited, depth + 1)
            self.made[key, inherited] = node
        return self.made[key, inherited]

    def _material(self, attributes: Any, inherited: Material) -> Material:
        """Its render material, or else its display colour. Each may be its own, its layer's or its block's."""
        layer = self.layers.get(attributes.LayerIndex)
        origin, ink = attributes.MaterialSource.name, attributes.ColorSource.name
        index = layer.RenderMaterialIndex if layer and origin != "MaterialFromObject" else attributes.MaterialIndex
        if origin == "MaterialFromParent" and inherited is not PLAIN:
            return inherited
        if index in self.materials:
            return self.materials[index]
        if ink == "ColorFromParent" and inherited is not PLAIN:
            return inherited
        return self._paint(layer.Color if layer and ink != "ColorFromObject" else attributes.ObjectColor)

    def _paint(self, color: tuple[int, ...]) -> Material:
        if color[:3] not in self.paints:
            self.paints[color[:3]] = Material(_unit(color))
        return self.paints[color[:3]]

    def _meshes(self, shape: Any, material: Material) -> list[Mesh]:
        library = self.library
        if isinstance(shape, library.Curve):
            points = _along(shape)
            return [Mesh(points, np.arange(len(points) - 1)[:, None] + np.arange(2), material=material, quiet=True)]
        if isinstance(shape, library.PointCloud):
            colors = np.array(shape.GetColors(), np.uint8)[:, :3] if shape.ContainsColors else None
            return [Mesh(_points(shape.GetPoints()), colors=colors, quiet=True)]
        if isinstance(shape, library.Point):
            return [Mesh(_points([shape.Location]), material=material, quiet=True)]
        pieces = defaultdict(list)
        for piece, paint in self._surfaces(shape, material):
            if piece is None:
                self.unmeshed += 1
            elif piece.Faces.Count:
                pieces[paint].append(piece)
        return [self._joined(parts, paint) for paint, parts in pieces.items()]

    def _surfaces(self, shape: Any, material: Material) -> list[tuple[Any, Material]]:
        library = self.library
        if isinstance(shape, library.Brep):
            faces = ((face.GetMesh(library.MeshType.Any), face.PerFaceColor) for face in shape.Faces)
            return [(mesh, self._paint(color) if color[3] else material) for mesh, color in faces]
        if isinstance(shape, library.Surface):
            return [(shape.GetMesh(library.MeshType.Any) if isinstance(shape, library.Extrusion) else None, material)]
        if isinstance(shape, library.SubD):
            for _ in range(3):
                if shape.Faces.Count < _SUBD_FACES:
                    shape.Subdivide(1)
            return [(library.Mesh.CreateFromSubDControlNet(shape), material)]
        return [(shape, material)] if isinstance(shape, library.Mesh) else []

    def _joined(self, pieces: list[Any], material: Material) -> Mesh:
        mesh = pieces[0] if len(pieces) == 1 else self.library.Mesh()
        for piece in pieces if len(pieces) > 1 else ():
            mesh.Append(piece)
        count = mesh.Vertices.Count
        self.source.budget.spend(24 * count + 24 * mesh.Faces.Count, "its meshes")
        vertices = _floats(mesh.Vertices.ToFloatArray())
        # Far from the origin, floats would shake the model apart.
        if mesh.Vertices.UseDoublePrecisionVertices and np.abs(vertices).max() > 100 * np.ptp(vertices, axis=0).max():
            vertices = _points(mesh.Vertices.ToPoint3dArray())
        normals = _floats(mesh.Normals.ToFloatArray()) if mesh.Normals.Count == count else None
        faces = np.array(mesh.Faces.ToIntArray(True), np.int32).reshape(-1, 3)
        if mesh.VertexColors.Count == count:
            colors = np.array(mesh.VertexColors.ToARGBArray(), np.int64)[:, None] >> np.array([16, 8, 0])
            return Mesh(vertices, faces, normals, colors=colors.astype(np.uint8), copy=False, quiet=True)
        return Mesh(vertices, faces, normals, material=material, copy=False, quiet=True)


def _material(given: Any) -> Material:
    color = *_unit(given.DiffuseColor), min(max(0.2, 1 - given.Transparency), 1)
    return Material(color, name=printable(given.Name or ""))


def _unit(color: tuple[int, ...]) -> tuple[float, ...]:
    return tuple(level / 255 for level in color[:3])


def _floats(values: list[float]) -> Array:
    return np.fromiter(values, np.float32, len(values)).reshape(-1, 3)


def _points(points: Any) -> Array:
    return np.array([(point.X, point.Y, point.Z) for point in points]).reshape(-1, 3)


def _along(curve: Any) -> Array:
    knots = np.array(curve.SpanVector())
    steps = _SEGMENTS if curve.Degree > 1 else 1
    places = np.interp(np.arange((len(knots) - 1) * steps + 1) / steps, np.arange(len(knots)), knots)
    return _points(map(curve.PointAt, places.tolist()))
