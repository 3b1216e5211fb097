"""A COLLADA file's visual scene: its nodes, what they instance, and its cameras."""

import math
from xml.etree.ElementTree import Element

import numpy as np

from raster.arrays import Array, Matrix, finite
from raster.camera import transforms
from raster.camera.camera import Camera
from raster.formats.collada.animations import Addresses, Target, extent_of, read_clips
from raster.formats.collada.controllers import Controller, Skeletons
from raster.formats.collada.document import Document
from raster.formats.collada.geometry import Surface, surfaces
from raster.formats.collada.materials import Binding, Materials, bindings
from raster.formats.common.lenses import lens
from raster.formats.common.markup import where
from raster.formats.common.parts import adopt, meshes_of, node_of
from raster.formats.source import Source
from raster.scene.graph import Node
from raster.scene.mesh import Mesh
from raster.scene.scene import Scene

_UP = {"X_UP": (1, 0, 0), "Y_UP": (0, 1, 0), "Z_UP": (0, 0, 1)}
_STEP_SIZES = {"matrix": 16, "translate": 3, "rotate": 4, "scale": 3, "lookat": 9}
_SHOWN: Array = np.ones(1)


def read(source: Source) -> Scene:
    document = Document(source)
    builder = _Builder(document)
    up = document.root.findtext("asset/up_axis", "").strip().upper()
    scene = Scene(root=builder.build(), up=_UP.get(up, _UP["Y_UP"]))
    scene.viewpoints, scene.metres_per_unit = list(builder.viewpoints), document.metres_per_unit
    scene.clips = read_clips(document, builder.addresses)
    return scene


class _Builder:
    def __init__(self, document: Document) -> None:
        self.document, self.source = document, document.source
        self.materials = Materials(document)
        self.root = Node(self.source.name)
        self.nodes: dict[Element, Node] = {}
        self.waiting: list[Element] = []
        self.viewpoints: list[Node] = []
        self.addresses: Addresses = {}
        self.skeletons = Skeletons(self.nodes, self.root)
        self.parents: dict[Element, Element] = {}
        self.surfaces: dict[Element, list[Surface]] = {}
        self.made: dict[tuple[Element, int, Binding], list[Mesh]] = {}

    def build(self) -> Node:
        """A file with no scene shows each of its geometries."""
        use = self.document.root.find("scene/instance_visual_scene")
        top = None if use is None else self.document.find("visual_scene", use.get("url"))
        top = self.document.root.find("library_visual_scenes/visual_scene") if top is None else top
        if top is None:
            for geometry in self.document.root.iterfind("library_geometries/geometry"):
                with self.source.place(where(geometry)):
                    self.root.add(node_of(_name(geometry), self._meshes(geometry, geometry)))
            return self.root
        self.nodes[top] = self.root
        self.waiting.append(top)
        # The graph is laid out first, since a skin names its joints.
        for element in self.waiting:
            self._add_children(element)
        for element in self.nodes:
            self._fill(element)
        return self.root

    def _node(self, element: Element) -> Node:
        if element not in self.nodes:
            self.nodes[element] = node = Node(_name(element))
            self._place(node, element)
            self.waiting.append(element)
        return self.nodes[element]

    def _add_children(self, element: Element) -> None:
        for item in element:
            if item.tag in ("node", "instance_node"):
                with self.source.place(where(item)):
                    child = item if item.tag == "node" else self.document.get("node", item.get("url"))
                    self.nodes[element].add(self._node(child))
                    self.parents.setdefault(child, element)

    def _fill(self, element: Element) -> None:
        node, meshes, controlled = self.nodes[element], list[Mesh](), []
        for item in element:
            with self.source.place(where(item)):
                if item.tag == "instance_geometry":
                    meshes += self._meshes(self.document.get("geometry", item.get("url")), item)
                elif item.tag == "instance_controller":
                    controller = Controller(self.document, item)
                    skin = controller.bind(self.skeletons, self._world_above(element))
                    own = self._meshes(controller.geometry, item, controller)
                    controlled += [(len(meshes) + at, controller, skin) for at in range(len(own))]
                    meshes += own
                elif item.tag == "instance_camera":
                    self._add_camera(node, item)
        part = node_of(node.name, meshes)
        adopt(node, part, self.source.budget)
        holders = part.children or (node,)
        for at, controller, skin in controlled:
            holders[at].skin, holders[at].morph_weights = skin, controller.weights
            if controller.weights_source is not None:
                weights = Target("weights", [], [("weights", controller.weights)])
                self.addresses.setdefault((controller.weights_source, ""), (weights, 0))[0].nodes.append(holders[at])

    def _place(self, node: Node, element: Element) -> None:
        """Gives it its transform, and notes what an animation may address in it."""
        matrix, stack = np.eye(4), Target("matrix", [node])
        for step in element:
            if step.tag in _STEP_SIZES:
                numbers = finite(self.document.numbers(step), (_STEP_SIZES[step.tag],), f"its <{step.tag}>")
                matrix = matrix @ _step(step.tag, numbers)
                self.addresses[element, step.get("sid", step.tag)] = stack, len(stack.rows)
                stack.rows.append((step.tag, numbers))
            elif step.tag == "skew":
                self.source.warn("a <skew> transform is left out")
        node.transform = matrix
        self.addresses[element, "visibility"] = Target("visible", [node], [("visibility", _SHOWN)]), 0

    def _world_above(self, element: Element) -> Matrix:
        world = np.eye(4)
        while element in self.parents:
            element = self.parents[element]
            world = self.nodes[element].transform @ world
        return world

    def _surfaces(self, geometry: Element) -> list[Surface]:
        if geometry not in self.surfaces:
            self.surfaces[geometry] = surfaces(self.document, geometry)
        return self.surfaces[geometry]

    def _meshes(self, geometry: Element, use: Element, controller: Controller | None = None) -> list[Mesh]:
        """Instances that bind the same materials share their meshes."""
        bound, meshes = bindings(use), []
        for index, surface in enumerate(self._surfaces(geometry)):
            key = geometry, index, bound.get(surface.symbol) or Binding(surface.symbol)
            if key not in self.made:
                dressed, material = self.materials.dress(surface, key[2])
                self.source.budget.spend(surface.vertices.positions.nbytes, "this geometry")
                self.made[key] = meshes_of(dressed.vertices, surface.faces, material)
            shapes = [self._surfaces(target)[index : index + 1] for target in controller.targets] if controller else []
            rig = controller and controller.rig(surface, [shape for found in shapes for shape in found])
            meshes += [mesh.with_rig(rig) if rig else mesh for mesh in self.made[key]]
        return meshes

    def _add_camera(self, node: Node, use: Element) -> None:
        try:
            camera = self.document.get("camera", use.get("url"))
            optics = {item.tag: item for item in camera.iterfind("optics/technique_common/*/*")}
            given = {tag: float(self.document.numbers(item)[0]) for tag, item in optics.items()}
            aspect, planes = given.get("aspect_ratio") or 1.0, (given.get("znear"), given.get("zfar"))
            kind = next((tag for tag in ("ymag", "xmag", "yfov", "xfov") if given.get(tag)), "xfov")
            opening = np.array([given.get(kind, 45.0)])
            extent = float(extent_of(kind, opening, aspect)[0])
            fov = math.degrees(2 * math.atan(extent / 2))
            node.camera = lens(fov, extent if kind.endswith("mag") else None, *planes)
            self.viewpoints.append(node)
            if kind in optics:
                zoom = Target("extent", [], [(kind, opening)], aspect)
                self.addresses.setdefault((camera, optics[kind].get("sid", kind)), (zoom, 0))[0].nodes.append(node)
        except (LookupError, ValueError):
            self.source.warn(f"the camera of {where(use)} is left out: it has no usable lens")


def _name(element: Element) -> str:
    return element.get("name") or element.get("id") or element.get("sid") or element.tag


def _step(kind: str, numbers: Matrix) -> Matrix:
    if kind == "matrix":
        return numbers.reshape(4, 4)
    if kind == "rotate":
        return transforms.rotate(numbers[3], numbers[:3]) if numbers[:3].any() else np.eye(4)
    if kind == "lookat":
        return np.linalg.inv(Camera.perspective(numbers[:3], numbers[3:6], numbers[6:]).view_matrix).astype(np.float64)
    return transforms.translate(*numbers) if kind == "translate" else transforms.scale(*numbers)
