"""A COLLADA file's visual scene: its nodes, what they instance, and its cameras."""

import math
from dataclasses import replace
from functools import cached_property
from xml.etree.ElementTree import Element

import numpy as np

from raster.arrays import Matrix, finite
from raster.camera import transforms
from raster.camera.camera import Camera
from raster.formats.collada.document import Document
from raster.formats.collada.geometry import Surface, surfaces
from raster.formats.collada.materials import Materials
from raster.formats.collada.skin import Skeletons, Skin
from raster.formats.common.markup import where
from raster.formats.common.parts import adopt, meshes_of, node_of
from raster.formats.common.placing import lens, placed_cameras, world_matrices
from raster.formats.common.source import Source
from raster.scene.graph import Node
from raster.scene.mesh import Mesh
from raster.scene.scene import Scene

_UP = {"X_UP": (1, 0, 0), "Y_UP": (0, 1, 0), "Z_UP": (0, 0, 1)}
_STEP_SIZES = {"matrix": 16, "translate": 3, "rotate": 4, "scale": 3, "lookat": 9}


def read(source: Source) -> Scene:
    document = Document(source)
    builder = _Builder(document)
    up = document.root.findtext("asset/up_axis", "").strip().upper()
    scene = Scene(root=builder.build(), up=_UP.get(up, _UP["Y_UP"]))
    scene.cameras = placed_cameras(scene, builder.lenses)
    return scene


class _Builder:
    def __init__(self, document: Document) -> None:
        self.document, self.source = document, document.source
        self.materials = Materials(document)
        self.root = Node(self.source.name)
        self.nodes: dict[Element, Node] = {}
        self.waiting: list[Element] = []
        self.lenses: list[tuple[Node, Camera]] = []
        self.surfaces: dict[Element, list[Surface]] = {}
        self.made: dict[tuple[Element, int, str], list[Mesh]] = {}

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
        # The graph is laid out first, since a skin needs to know where its joints are.
        for element in self.waiting:
            self._add_children(element)
        for element in self.nodes:
            self._fill(element)
        return self.root

    def _node(self, element: Element) -> Node:
        if element not in self.nodes:
            self.nodes[element] = Node(_name(element), transform=self._transform(element))
            self.waiting.append(element)
        return self.nodes[element]

    def _add_children(self, element: Element) -> None:
        for item in element:
            if item.tag in ("node", "instance_node"):
                with self.source.place(where(item)):
                    child = item if item.tag == "node" else self.document.get("node", item.get("url"))
                    self.nodes[element].add(self._node(child))

    def _fill(self, element: Element) -> None:
        node, meshes = self.nodes[element], []
        for item in element:
            with self.source.place(where(item)):
                if item.tag == "instance_geometry":
                    meshes += self._meshes(self.document.get("geometry", item.get("url")), item)
                elif item.tag == "instance_controller":
                    meshes += self._controlled(item, element)
                elif item.tag == "instance_camera":
                    self._add_camera(node, item)
        adopt(node, node_of(node.name, meshes), self.source.budget)

    def _transform(self, element: Element) -> Matrix:
        matrix = np.eye(4)
        for step in element:
            if step.tag in _STEP_SIZES:
                numbers = finite(self.document.numbers(step), (_STEP_SIZES[step.tag],), f"its <{step.tag}>")
                matrix = matrix @ _step(step.tag, numbers)
            elif step.tag == "skew":
                self.source.warn("a <skew> transform is left out")
        return matrix

    def _controlled(self, use: Element, holder: Element) -> list[Mesh]:
        """A morph shows its base, and a skin the pose of its joints."""
        url, skin = use.get("url"), None
        for _ in ("skin", "morph"):
            if (controller := self.document.find("controller", url)) is not None:
                (inner,) = (item for item in controller if item.tag in ("skin", "morph"))
                if inner.tag == "skin":
                    skin = Skin(self.document, inner, use, holder, self._skeletons)
                url = inner.get("source")
        return self._meshes(self.document.get("geometry", url), use, skin)

    @cached_property
    def _skeletons(self) -> Skeletons:
        placed = world_matrices(Scene(root=self.root))
        return Skeletons({element: placed[node] for element, node in self.nodes.items()})

    def _meshes(self, geometry: Element, use: Element, skin: Skin | None = None) -> list[Mesh]:
        """Instances that bind the same materials share their meshes."""
        if geometry not in self.surfaces:
            self.surfaces[geometry] = surfaces(self.document, geometry)
        bound = {item.get("symbol"): item.get("target", "") for item in use.iter("instance_material")}
        meshes = []
        for index, surface in enumerate(self.surfaces[geometry]):
            key = use if skin else geometry, index, bound.get(surface.symbol, surface.symbol)
            if key not in self.made:
                material = self.materials.get(key[2], mapped=surface.vertices.uv is not None)
                if material and surface.one_sided:
                    material = replace(material, double_sided=False)
                self.source.budget.spend(surface.vertices.positions.nbytes, "this geometry")
                self.made[key] = meshes_of(skin.posed(surface) if skin else surface.vertices, surface.faces, material)
            meshes += self.made[key]
        return meshes

    def _add_camera(self, node: Node, use: Element) -> None:
        try:
            optics = self.document.get("camera", use.get("url")).iterfind("optics/technique_common/*/*")
            given = {item.tag: float(self.document.numbers(item)[0]) for item in optics}
            aspect = given.get("aspect_ratio") or 1.0
            near, far = given.get("znear"), given.get("zfar")
            if "xmag" in given or "ymag" in given:
                camera = lens(height=2 * (given.get("ymag") or given["xmag"] / aspect), near=near, far=far)
            else:
                across = math.tan(math.radians(given.get("xfov", 45) / 2))
                camera = lens(fov=given.get("yfov") or 2 * math.degrees(math.atan(across / aspect)), near=near, far=far)
            self.lenses.append((node, camera))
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
