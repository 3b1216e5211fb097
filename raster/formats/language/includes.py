"""The scene language's `mesh`: another file's graph, copied so that each use has its own name, colour and edits."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from raster.formats.common.clip_names import clip_named
from raster.formats.language.movements import WrittenNode
from raster.formats.language.shapes import ShapeNode
from raster.options import Color
from raster.scene.clips import Clip
from raster.scene.graph import Edge, Node, Skin
from raster.scene.material import Material
from raster.scene.mesh import Mesh
from raster.scene.restyling import repainted
from raster.scene.scene import Scene
from raster.scene.tree import count_nodes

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
    variant: str | None = None
    play: str | None = None
    """Which of its clips is part of the scene's: a name, a number or "none". None is the first."""
    phase: float = 0.0


class ModelNode(Node):
    """The top of a model file's graph."""

    reference: Reference
    clips: list[Clip]
    playing: Clip | None
    """The one of its clips that is part of the scene's."""


@dataclass
class Includes:
    """What the scene files of one load have in common."""

    reading: list[Path] = field(default_factory=list)
    """The scene files that are being read, outermost first."""
    loaded: dict[Reference, Scene] = field(default_factory=dict)
    sources: dict[Node, Path] = field(default_factory=dict)
    copied: int = 0

    def metres_per_unit(self, whole: Scene) -> float | None:
        """That of the files if they agree, or else the one that `whole` scales them all to, as a saved scene does."""
        units = {
            file.path: scene.metres_per_unit for file, scene in self.loaded.items() if not is_scene_file(file.path)
        }
        if len(stated := set(units.values())) <= 1 or None in stated:
            return stated.pop() if len(stated) == 1 else None
        flat = whole.flat()
        scaled = [
            (units[node.reference.path] or 0) / (abs(np.linalg.det(flat.world[flat.tree.parent[row]])) ** (1 / 3) or 1)
            for row in range(1, len(flat.world))
            if isinstance(node := flat.tree.node_at(row), ModelNode)
        ]
        return next((unit for unit in stated if unit and np.allclose(scaled, unit, atol=0)), None) if scaled else None

    def spend(self, nodes: int) -> None:
        self.copied += nodes
        if self.copied > COPIED_NODES:
            raise ValueError(f"mesh and repeat make more than the limit of {COPIED_NODES:,} nodes")

    def node(self, name: str, reference: Reference, load: Callable[[Reference], Scene]) -> Node:
        """A node that holds a file, which is read only the first time."""
        path, file = reference.path, replace(reference, color=None, play=None, phase=0.0)
        if path in self.reading:
            ring = [*self.reading[self.reading.index(path) :], path]
            raise ValueError(f"a scene file includes itself: {' -> '.join(step.name for step in ring)}")
        if len(self.reading) > NESTED_FILES:
            raise ValueError(f"scene files nest past the limit of {NESTED_FILES}")
        if file not in self.loaded:
            self.loaded[file] = load(file)
        scene = self.loaded[file]
        if is_scene_file(path) and (reference.variant or reference.play or reference.phase):
            raise ValueError("variant, play and phase are for a model file, not a scene file")
        top = self._copy(scene, reference)
        if is_scene_file(path):
            # Its root keeps its name, and the edit above that root needs an edge.
            top = Node(children=[top])
            _copy_edit(scene.root_edge, top.edges[0])
        top.name, self.sources[top] = name, path
        return top

    def _copy(self, scene: Scene, reference: Reference) -> Node:
        root, color = scene.root, reference.color
        originals = count_nodes(root)
        self.spend(1 + sum(len(node.edges) for node in originals))
        meshes: dict[Mesh | None, Mesh] = {}
        if color:
            paint = Material(color)
            meshes = {mesh: repainted(mesh, paint) for mesh in {node.mesh for node in originals} if mesh}
        copies: dict[Node, Node] = {}
        for node in originals:
            copies[node] = copy = _bare_copy(node, color, is_top=node is root and not is_scene_file(reference.path))
            if node.mesh and not copy.mesh:
                copy.mesh = meshes.get(node.mesh, node.mesh)
            for edge in node.edges:
                copy.add(copies[edge.node])
                _copy_edit(edge, copy.edges[-1])
        _copy_attachments(copies)
        for node, copy in copies.items():
            if isinstance(copy, ModelNode):
                own, clips = (node.reference, node.clips) if isinstance(node, ModelNode) else (reference, scene.clips)
                self.spend(sum(len(clip.channels) for clip in clips))
                copy.reference = replace(own, color=color or own.color)
                copy.clips = [clip.retargeted(copies) for clip in clips]
                copy.playing = clip_named(copy.clips, own.play) if own.play or clips else None
        return copies[root]


def _bare_copy(node: Node, color: Color | None, is_top: bool) -> Node:
    if isinstance(node, ShapeNode):
        return ShapeNode(node.name, node.shape.painted(color) if color else node.shape, node.steps)
    if isinstance(node, WrittenNode):
        return WrittenNode(node.name, node.steps)
    return (ModelNode if is_top or isinstance(node, ModelNode) else Node)(node.name, None, node.transform)


def _copy_attachments(copies: dict[Node, Node]) -> None:
    skins: dict[Skin, Skin] = {}
    for node, copy in copies.items():
        if skin := node.skin:
            if skin not in skins:
                skins[skin] = Skin([copies.get(joint, joint) for joint in skin.joints], skin.inverse_binds)
            copy.skin = skins[skin]
        for name in ("camera", "light", "morph_weights"):
            if value := getattr(node, name):
                setattr(copy, name, value)
        copy.visible = node.visible


def _copy_edit(original: Edge, edge: Edge) -> None:
    if original.transform is not edge.transform:
        edge.transform = original.transform
    edge.visible = original.visible


def is_scene_file(path: Path) -> bool:
    return path.suffix.lower() == ".scene"
