"""A file's objects, under their layers and in their blocks."""

from collections import defaultdict
from typing import Any

import numpy as np
import rhino3dm

from raster.arrays import Array
from raster.formats.common.budget import NODE_BYTES
from raster.formats.common.damage import leaving_out
from raster.formats.common.parts import meshes_of, node_of
from raster.formats.rhino.faces import coordinates, polyline, tessellated
from raster.formats.rhino.materials import Materials
from raster.formats.source import Source
from raster.scene.graph import Node
from raster.scene.material import PLAIN, Material
from raster.scene.mesh import Mesh
from raster.scene.scene import Scene

_SUBD_FACES = 20_000
"""A subdivision surface is refined, three times at most, until it has this many."""
_DEEPEST = 100


def read_objects(source: Source) -> Scene:
    file = rhino3dm.File3dm.FromByteArray(source.data)
    if file is None:
        raise source.error("the file is damaged or cut short")
    scene = Scene(root=_Builder(source, file).root())
    unit = file.Settings.ModelUnitSystem
    if unit.name not in ("None", "None_", "Unset", "CustomUnits"):
        scene.metres_per_unit = float(f"{rhino3dm.RhinoMath.UnitScale(unit, rhino3dm.UnitSystem.Meters):.12g}")
    return scene


class _Builder:
    def __init__(self, source: Source, file: Any) -> None:
        self.source, self.materials = source, Materials(source, file)
        self.objects = {item.Attributes.ObjectId: item for item in file.Objects}
        self.layers = {layer.LayerIndex: layer for layer in file.Layers}
        self.blocks = {block.Id: block for block in file.InstanceDefinitions}
        self.made: dict[tuple[Any, Material], Node] = {}
        self.converted: Any = None
        """The solid that the latest surface became, which must outlive its faces."""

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
        layer = self.layers.get(attributes.LayerIndex)
        material, name = self.materials.of(attributes, layer, inherited), attributes.Name or type(shape).__name__
        self.source.budget.spend(NODE_BYTES, "its objects")
        if isinstance(shape, rhino3dm.InstanceReferenceGeometry) and shape.ParentIdefId in self.blocks:
            block = self._block(shape.ParentIdefId, material, depth)
            transform = np.reshape(shape.Xform.ToDoubleArray(True), (4, 4))
            parent.add(Node(attributes.Name or block.name, None, transform, [block]))
        elif meshes := self._meshes(shape, material):
            parent.add(node_of(name, meshes))
        else:
            return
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

    def _meshes(self, shape: Any, material: Material) -> list[Mesh]:
        if isinstance(shape, rhino3dm.Curve):
            points = polyline(shape)
            return [Mesh(points, np.arange(len(points) - 1)[:, None] + np.arange(2), material=material, quiet=True)]
        if isinstance(shape, rhino3dm.PointCloud):
            colors = np.array(shape.GetColors(), np.uint8)[:, :3] if shape.ContainsColors else None
            return [Mesh(coordinates(shape.GetPoints()), colors=colors, quiet=True)]
        if isinstance(shape, rhino3dm.Point):
            return [Mesh(coordinates([shape.Location]), material=material, quiet=True)]
        saved, bare = defaultdict(list), defaultdict(list)
        for piece, paint in self._surfaces(shape, material):
            if not isinstance(piece, rhino3dm.Mesh):
                bare[paint].append(piece)
            elif piece.Faces.Count:
                saved[paint].append(piece)
        meshes = [self._joined(pieces, paint) for paint, pieces in saved.items()]
        for paint, faces in bare.items():
            with leaving_out(self.source, "a surface"):
                meshes += meshes_of(*tessellated(faces, self.source.budget), paint)
        return meshes

    def _surfaces(self, shape: Any, material: Material) -> list[tuple[Any, Material]]:
        """Meshes, and the faces that have none, each with its material."""
        if isinstance(shape, rhino3dm.Brep):
            faces = ((face.GetMesh(rhino3dm.MeshType.Any) or face, face.PerFaceColor) for face in shape.Faces)
            return [(piece, self.materials.paint(color) if color[3] else material) for piece, color in faces]
        if isinstance(shape, rhino3dm.Extrusion) and (saved := shape.GetMesh(rhino3dm.MeshType.Any)):
            return [(saved, material)]
        if isinstance(shape, rhino3dm.Surface):
            self.converted = shape.ToBrep(True) if isinstance(shape, rhino3dm.Extrusion) else shape.ToBrep()
            return self._surfaces(self.converted, material)
        if isinstance(shape, rhino3dm.SubD):
            for _ in range(3):
                if shape.Faces.Count < _SUBD_FACES:
                    shape.Subdivide(1)
            return [(rhino3dm.Mesh.CreateFromSubDControlNet(shape), material)]
        return [(shape, material)] if isinstance(shape, rhino3dm.Mesh) else []

    def _joined(self, pieces: list[Any], material: Material) -> Mesh:
        mesh = pieces[0] if len(pieces) == 1 else rhino3dm.Mesh()
        for piece in pieces if len(pieces) > 1 else ():
            mesh.Append(piece)
        count = mesh.Vertices.Count
        self.source.budget.spend(24 * count + 24 * mesh.Faces.Count, "its meshes")
        vertices = _floats(mesh.Vertices.ToFloatArray())
        # Far from the origin, floats would shake the model apart.
        if mesh.Vertices.UseDoublePrecisionVertices and np.abs(vertices).max() > 100 * np.ptp(vertices, axis=0).max():
            vertices = coordinates(mesh.Vertices.ToPoint3dArray())
        normals = _floats(mesh.Normals.ToFloatArray()) if mesh.Normals.Count == count else None
        faces = np.array(mesh.Faces.ToIntArray(True), np.int32).reshape(-1, 3)
        if material.texture and mesh.TextureCoordinates.Count == count:
            uv = np.reshape(mesh.TextureCoordinates.ToFloatArray(), (-1, 2))
            return Mesh(vertices, faces, normals, uv, material=material, copy=False, quiet=True)
        if mesh.VertexColors.Count == count:
            colors = np.array(mesh.VertexColors.ToARGBArray(), np.int64)[:, None] >> np.array([16, 8, 0])
            return Mesh(vertices, faces, normals, colors=colors.astype(np.uint8), copy=False, quiet=True)
        return Mesh(vertices, faces, normals, material=material, copy=False, quiet=True)


def _floats(values: list[float]) -> Array:
    return np.fromiter(values, np.float32, len(values)).reshape(-1, 3)
