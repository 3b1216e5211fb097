"""glTF's scene: its nodes, their meshes, instances, skins and cameras."""

import math
from collections.abc import Sequence

import numpy as np

from raster.arrays import Array, Matrix, finite
from raster.camera.camera import Camera
from raster.formats.common.budget import NODE_BYTES
from raster.formats.common.parts import adopt, node_of
from raster.formats.common.placing import lens, placed_cameras, world_matrices
from raster.formats.common.skins import seen_from
from raster.formats.common.source import Source, printable
from raster.formats.gltf.document import Document, Json, extension
from raster.formats.gltf.materials import Materials
from raster.formats.gltf.primitives import Primitive
from raster.scene.graph import Node
from raster.scene.mesh import Mesh
from raster.scene.scene import Scene

_AT_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


def read(source: Source) -> Scene:
    document = Document(source)
    with source.place("the scene"):
        return _Builder(document).scene()


class _Builder:
    def __init__(self, document: Document) -> None:
        self.document, self.source = document, document.source
        self.materials = Materials(document)
        self.nodes: dict[int, Node] = {}
        self.made: dict[tuple[int, tuple[float, ...]], list[Mesh]] = {}

    def scene(self) -> Scene:
        """The graph is laid out first, since a skin needs to know where its joints are."""
        root = Node(self.source.name)
        waiting = [(root, self._roots())]
        for parent, children in waiting:
            for index in children:
                given = self.document.item("nodes", index)
                with self.source.place(f"nodes[{index}]"):
                    if index not in self.nodes:
                        self.nodes[index] = Node(self._name(given, index), transform=_transform(given))
                        waiting.append((self.nodes[index], list(given.get("children", ()))))
                    parent.add(self.nodes[index])
                    if not (extension(given, "KHR_node_visibility") or {}).get("visible", True):
                        parent.edges[-1].visible = False
        scene = Scene(root=root)
        world = world_matrices(scene) if self.document.json.get("skins") else {}
        for index, node in self.nodes.items():
            with self.source.place(f"nodes[{index}]"):
                self._fill(node, self.document.item("nodes", index), world)
        if not self.document.json.get("nodes"):
            for index in range(len(self.document.json.get("meshes", ()))):
                root.add(node_of(self._mesh_name(index), self._meshes(index, None, None)))
        scene.cameras = placed_cameras(scene, self._lenses())
        return scene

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

    def _fill(self, node: Node, given: Json, world: dict[Node, Matrix]) -> None:
        if "mesh" not in given:
            return
        joints = self._joints(given["skin"], node, world) if "skin" in given else None
        meshes = self._meshes(given["mesh"], given.get("weights"), joints)
        part = node_of(self._mesh_name(given["mesh"]), meshes)
        if instancing := extension(given, "EXT_mesh_gpu_instancing"):
            for number, matrix in enumerate(self._instances(instancing["attributes"], len(meshes))):
                node.add(Node(f"{node.name}_{number}", part.mesh, matrix, part.children))
        else:
            adopt(node, part, self.source.budget)

    def _meshes(self, index: int, weights: Sequence[float] | None, joints: Array | None) -> list[Mesh]:
        given = self.document.item("meshes", index)
        key = index, tuple(given.get("weights", ()) if weights is None else weights)
        if joints is None and key in self.made:
            return self.made[key]
        meshes = []
        for number, primitive in enumerate(given.get("primitives", ())):
            with self.source.place(f"meshes[{index}].primitives[{number}]"):
                meshes += Primitive(self.document, primitive).meshes(self.materials, key[1], joints)
        return self.made.setdefault(key, meshes) if joints is None else meshes

    def _joints(self, index: int, holder: Node, world: dict[Node, Matrix]) -> Array | None:
        """(j, 4, 4) from the mesh to its node's space."""
        skin = self.document.item("skins", index)
        if not all(joint in self.nodes for joint in skin["joints"]):
            return None
        joints: Array = np.array([world[self.nodes[joint]] for joint in skin["joints"]]).reshape(-1, 4, 4)
        if "inverseBindMatrices" in skin:
            binds = self.document.floats(skin["inverseBindMatrices"]).reshape(-1, 4, 4)
            joints = joints @ binds[: len(joints)].transpose(0, 2, 1)
        return seen_from(world[holder], joints)

    def _instances(self, attributes: Json, meshes: int) -> Array:
        given = {
            name: self.document.floats(attributes[name.upper()]) for name in _AT_REST if name.upper() in attributes
        }
        count = max(map(len, given.values()), default=1)
        self.source.budget.spend(NODE_BYTES * count * max(1, meshes), f"{count:,} instances")
        return _composed(
            *(np.broadcast_to(given.get(name, rest), (count, len(rest))) for name, rest in _AT_REST.items())
        )

    def _lenses(self) -> list[tuple[Node, Camera]]:
        """In the order of the file's cameras. One with a lens that cannot be is left out."""
        lenses = []
        holders = [
            (given["camera"], index)
            for index in self.nodes
            if "camera" in (given := self.document.item("nodes", index))
        ]
        for number, index in sorted(holders):
            try:
                camera = self.document.item("cameras", number)
                given = camera["orthographic" if "orthographic" in camera else "perspective"]
                opening = (
                    (None, 2 * abs(given["ymag"])) if "orthographic" in camera else (math.degrees(given["yfov"]), None)
                )
                lenses.append((self.nodes[index], lens(*opening, given.get("znear"), given.get("zfar"))))
            except (KeyError, ValueError):
                self.source.warn(f"cameras[{number}] is left out: it has no usable lens")
        return lenses


def _transform(given: Json) -> Matrix | None:
    if "matrix" in given:
        return finite(given["matrix"], (16,), "its matrix").reshape(4, 4).T
    if not given.keys() & _AT_REST:
        return None
    parts = (finite(given.get(name, rest), (len(rest),), f"its {name}")[None] for name, rest in _AT_REST.items())
    matrix: Matrix = _composed(*parts)[0]
    return matrix


def _composed(translations: Array, quaternions: Array, scales: Array) -> Array:
    """(n, 3), (n, 4) and (n, 3) → (n, 4, 4): scale, then rotate, then translate."""
    x, y, z, w = quaternions.T.astype(np.float64)
    # Dividing by the squared length allows for quaternions that were rounded or quantized.
    twice = 2 / np.maximum(x * x + y * y + z * z + w * w, 1e-30)
    crossing = np.array([[0 * x, -z, y], [z, 0 * x, -x], [-y, x, 0 * x]]).transpose(2, 0, 1)
    rotations = np.eye(3) + twice[:, None, None] * (w[:, None, None] * crossing + crossing @ crossing)
    matrices = np.zeros((len(x), 4, 4))
    matrices[:, :3, :3], matrices[:, :3, 3], matrices[:, 3, 3] = rotations * scales[:, None], translations, 1
    return matrices
