"""The scene language's `mesh`: another file's graph, copied so that each use has its own name, colour and edits."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from raster.formats.language.shapes import ShapeNode, repainted
from raster.options import Color
from raster.scene.flat import count_nodes
from raster.scene.graph import Edge, Node
from raster.scene.material import Material
from raster.scene.mesh import Mesh
from raster.scene.scene import Scene

NESTED_FILES = 50
"""Scene files inside one another."""
COPIED_NODES = 1_000_000
"""Nodes that `mesh` and `repeat` may make for one scene: a few lines can ask for any number."""


@dataclass(frozen=True)
class Reference:
    """What a `mesh` statement says."""

    path: Path
    color: Color | None = None
    """What replaces the file's own colours."""
    assets: Path | None = None


class ModelNode(Node):
    """The top of a model file's graph."""

    reference: Reference


@dataclass
class Includes:
    """What the scene files of one load have in common."""

    reading: list[Path] = field(default_factory=list)
    """The scene files that are being read, outermost first."""
    loaded: dict[Reference, Scene] = field(default_factory=dict)
    sources: dict[Node, Path] = field(default_factory=dict)
    copied: int = 0

    def spend(self, nodes: int) -> None:
        self.copied += nodes
        if self.copied > COPIED_NODES:
            raise ValueError(f"mesh and repeat make more than the limit of {COPIED_NODES:,} nodes")

    def node(self, name: str, reference: Reference, load: Callable[[Reference], Scene]) -> Node:
        """A node that holds a file, which is read only the first time."""
        path, file = reference.path, replace(reference, color=None)
        if path in self.reading:
            ring = [*self.reading[self.reading.index(path) :], path]
            raise ValueError(f"a scene file includes itself: {' -> '.join(step.name for step in ring)}")
        if len(self.reading) > NESTED_FILES:
            raise ValueError(f"scene files nest past the limit of {NESTED_FILES}")
        if file not in self.loaded:
            self.loaded[file] = load(file)
        scene = self.loaded[file]
        top = self._copy(scene.root, reference)
        if is_scene_file(path):
            # Its root keeps its name, and the edit above that root needs an edge.
            top = Node(children=[top])
            _copy_edit(scene.root_edge, top.edges[0])
        top.name, self.sources[top] = name, path
        return top

    def _copy(self, root: Node, reference: Reference) -> Node:
        originals, color = count_nodes(root), reference.color
        self.spend(1 + sum(len(node.edges) for node in originals))
        meshes: dict[Mesh | None, Mesh] = {}
        if color:
            paint = Material(color)
            meshes = {mesh: repainted(mesh, paint) for mesh in {node.mesh for node in originals} if mesh}
        copies: dict[Node, Node] = {}
        for node in originals:
            parts = node.name, meshes.get(node.mesh, node.mesh), node.transform, map(copies.__getitem__, node.children)
            if isinstance(node, ShapeNode):
                copies[node] = ShapeNode(node.name, node.shape.painted(color) if color else node.shape, node.transform)
            elif isinstance(node, ModelNode) or (node is root and not is_scene_file(reference.path)):
                copies[node] = top = ModelNode(*parts)
                own = node.reference if isinstance(node, ModelNode) else reference
                top.reference = replace(own, color=color or own.color)
            else:
                copies[node] = Node(*parts)
            for original, edge in zip(node.edges, copies[node].edges, strict=True):
                _copy_edit(original, edge)
        return copies[root]


def _copy_edit(original: Edge, edge: Edge) -> None:
    if original.transform is not edge.transform:
        edge.transform = original.transform
    edge.visible = original.visible


def is_scene_file(path: Path) -> bool:
    return path.suffix.lower() == ".scene"
