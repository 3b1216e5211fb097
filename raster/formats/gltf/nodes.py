"""glTF's scene: its nodes, with their meshes, instances, skins, cameras and lights."""

import math
from collections.abc import Iterator

import numpy as np

from raster.arrays import Array, Matrix, finite
from raster.formats.common.budget import NODE_BYTES
from raster.formats.common.lenses import lens
from raster.formats.common.parts import adopt, node_of
from raster.formats.gltf.animations import AT_REST, Targets, read_clips
from raster.formats.gltf.document import Document, Json, extension
from raster.formats.gltf.lights import light_of
from raster.formats.gltf.materials import Materials
from raster.formats.gltf.primitives import Primitive
from raster.formats.source import Source, printable
from raster.scene.affine import composed
from raster.scene.graph import Node, Skin
from raster.scene.mesh import Mesh
from raster.scene.scene import Scene

_MANY_ACCESSORS = 200


def read(source: Source) -> Scene:
    document = Document(source)
    with source.place("the scene"):
        return _Builder(document).scene()


class _Builder:
    def __init__(self, document: Document) -> None:
        self.document, self.source = document, document.source
        self.materials = Materials(document)
        self.targets = Targets()
        self.nodes = self.targets.nodes
        self.made: dict[tuple[int, bool, bool], list[Mesh]] = {}
        self.batched: dict[tuple[int, int], Mesh] = {}
        self.skins: dict[int, Skin | None] = {}

    def scene(self) -> Scene:
        """The graph is laid out first, since skins and animations name its nodes."""
        scene = Scene(root=self._graph())
        if len(self.document.json.get("accessors", ())) >= _MANY_ACCESSORS:
            from raster.formats.gltf.batches import batched

            self.batched = batched(self.document, self.materials, self.nodes)
        for index, node in self.nodes.items():
            with self.source.place(f"nodes[{index}]"):
                self._fill(node, index)
        if not self.document.json.get("nodes"):
            for index in range(len(self.document.json.get("meshes", ()))):
                scene.root.add(node_of(self._mesh_name(index), self._meshes(index, False, False)))
        scene.viewpoints = list(self._viewpoints())
        scene.clips = read_clips(self.document, self.targets)
        scene.variants, scene.metres_per_unit = self.materials.variants, 1.0
        return scene

    def _graph(self) -> Node:
        root = Node(self.source.name)
        waiting, matrices = [(root, self._roots())], _composed(self.document.json.get("nodes", ()))
        for parent, children in waiting:
            for index in children:
                given = self.document.item("nodes", index)
                with self.source.place(f"nodes[{index}]"):
                    if index not in self.nodes:
                        transform = _transform(given, None if matrices is None else matrices[int(index)])
                        self.nodes[index] = Node(self._name(given, index), transform=transform)
                        waiting.append((self.nodes[index], list(given.get("children", ()))))
                    parent.add(self.nodes[index])
                    if not (extension(given, "KHR_node_visibility") or {}).get("visible", True):
                        # A clip can switch a node, and the window only an edge.
                        (self.nodes[index] if self._has_clips else parent.edges[-1]).visible = False
        return root

    @property
    def _has_clips(self) -> bool:
        return bool(self.document.json.get("animations"))

    def _roots(self) -> list[int]:
        """Those of the default scene. Where there is none, or it is empty, all the nodes that have no parent."""
        document = self.document
        if document.json.get("scenes") and (
            roots := document.item("scenes", document.json.get("scene", 0)).get("nodes")
        ):
            return list(roots)
        nodes = document.json.get("nodes", ())
        return sorted(set(range(len(nodes))) - {child for node in nodes for child in node.get("children", ())})

    def _name(self, given: Json, index: int) -> str:
        if given.get("name"):
            return str(given["name"])
        return f"{self._mesh_name(given['mesh'])}_{index}" if "mesh" in given else f"node_{index}"

    def _mesh_name(self, index: int) -> str:
        return printable(str(self.document.item("meshes", index).get("name") or "mesh"))

    def _fill(self, node: Node, index: int) -> None:
        given = self.document.item("nodes", index)
        if light := light_of(self.document, given):
            node.light = light
        if "matrix" not in given and min(given.get("scale", (1,))) <= 0:
            self.targets.degenerate[node] = given
        if "mesh" not in given:
            return
        skin = self._skin(given["skin"]) if "skin" in given else None
        weights = list(given.get("weights", self.document.item("meshes", given["mesh"]).get("weights", ())) or ())
        meshes = self._meshes(given["mesh"], skin is not None, self._has_clips or any(weights))
        part, holders = node_of(self._mesh_name(given["mesh"]), meshes), [node]
        if instancing := extension(given, "EXT_mesh_gpu_instancing"):
            matrices = enumerate(self._instances(instancing["attributes"], len(meshes)))
            holders = [node.add(Node(f"{node.name}_{at}", part.mesh, matrix, part.children)) for at, matrix in matrices]
        else:
            adopt(node, part, self.source.budget)
        for holder in part.children or holders:
            if holder.mesh and (rig := holder.mesh.rig):
                if skin and rig.joint_count > len(skin.joints):
                    raise ValueError(f"its joints and weights do not fit a skin of {len(skin.joints)} joints")
                holder.skin, holder.morph_weights = skin if rig.joint_count else None, weights[: len(rig.morphs)]
                if rig.morphs:
                    self.targets.morphed.setdefault(index, []).append(holder)

    def _meshes(self, index: int, is_skinned: bool, is_morphed: bool) -> list[Mesh]:
        key = index, is_skinned, is_morphed
        if key not in self.made:
            meshes = []
            for number, primitive in enumerate(self.document.item("meshes", index).get("primitives", ())):
                if mesh := self.batched.get((index, number)):
                    meshes.append(mesh)
                    continue
                with self.source.place(f"meshes[{index}].primitives[{number}]"):
                    meshes += Primitive(self.document, primitive).meshes(self.materials, is_skinned, is_morphed)
            self.made[key] = meshes
        return self.made[key]

    def _skin(self, index: int) -> Skin | None:
        """None if its joints are in another scene."""
        given = self.document.item("skins", index)
        if index not in self.skins:
            with self.source.place(f"skins[{index}]"):
                for joint in given["joints"]:
                    self.document.item("nodes", joint)
                joints, binds = [self.nodes[joint] for joint in given["joints"] if joint in self.nodes], None
                if "inverseBindMatrices" in given:
                    binds = (
                        self.document.floats(given["inverseBindMatrices"])
                        .reshape(-1, 4, 4)[: len(joints)]
                        .transpose(0, 2, 1)
                    )
                self.skins[index] = Skin(joints, binds) if len(joints) == len(given["joints"]) else None
        return self.skins[index]

    def _instances(self, attributes: Json, meshes: int) -> Array:
        given = {name: self.document.floats(attributes[name.upper()]) for name in AT_REST if name.upper() in attributes}
        count = max(map(len, given.values()), default=1)
        self.source.budget.spend(NODE_BYTES * count * max(1, meshes), f"{count:,} instances")
        return composed(*(np.broadcast_to(given.get(name, rest), (count, len(rest))) for name, rest in AT_REST.items()))

    def _viewpoints(self) -> Iterator[Node]:
        """In the order of the file's cameras. One with a lens that cannot be is left out."""
        holders = [
            (given["camera"], index)
            for index in self.nodes
            if "camera" in (given := self.document.item("nodes", index))
        ]
        for number, index in sorted(holders):
            try:
                camera = self.document.item("cameras", number)
                given = camera["orthographic" if "orthographic" in camera else "perspective"]
                planes = given.get("znear"), given.get("zfar")
                if "orthographic" in camera:
                    self.nodes[index].camera = lens(None, 2 * abs(given["ymag"]), *planes)
                else:
                    self.nodes[index].camera = lens(math.degrees(given["yfov"]), None, *planes)
                self.targets.cameras.setdefault(number, []).append(self.nodes[index])
                yield self.nodes[index]
            except (KeyError, ValueError):
                self.source.warn(f"cameras[{number}] is left out: it has no usable lens")


def _composed(nodes: list[Json]) -> Array | None:
    """Every node's transform at once. None if any is bad, to be named if its node is used."""
    try:
        parts = [([node.get(name, rest) for node in nodes], len(rest)) for name, rest in AT_REST.items()]
        matrices = composed(*(finite(rows, (len(nodes), width), "") for rows, width in parts))
        if whole := {index: node["matrix"] for index, node in enumerate(nodes) if "matrix" in node}:
            matrices[list(whole)] = finite(list(whole.values()), (len(whole), 16), "").reshape(-1, 4, 4).swapaxes(1, 2)
        return matrices
    except (ValueError, AttributeError):
        return None


def _transform(given: Json, ready: Matrix | None) -> Matrix | None:
    if "matrix" not in given and given.keys().isdisjoint(AT_REST):
        return None
    if ready is not None:
        return ready
    if "matrix" in given:
        return finite(given["matrix"], (16,), "its matrix").reshape(4, 4).T
    parts = (finite(given.get(name, rest), (len(rest),), f"its {name}")[None] for name, rest in AT_REST.items())
    matrix: Matrix = composed(*parts)[0]
    return matrix
