"""COLLADA's <skin> and <morph>: the joints and the other shapes that move a geometry's positions."""

import re
from collections import ChainMap
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from raster.arrays import Array, Matrix, ranges
from raster.formats.collada.document import Document
from raster.formats.collada.geometry import Surface
from raster.formats.collada.sources import inputs_of, names_in
from raster.formats.common.corners import as_indices
from raster.formats.common.parts import Vertices
from raster.scene.graph import Node, Skin
from raster.scene.rig import Rig


class Skeletons:
    """The scene's <node> elements, as skins look them up."""

    def __init__(self, nodes: dict[Element, Node], root: Node) -> None:
        self._nodes, self.root = nodes, root
        self._named: dict[Element, dict[str | None, Node]] = {}

    def under(self, root: Element) -> dict[str | None, Node]:
        """By `sid`, as the standard has it, or else by the `id` or the `name` that some exporters use."""
        if root not in self._named:
            found = [item for item in root.iter("node") if item in self._nodes]
            self._named[root] = {item.get(key): self._nodes[item] for key in ("name", "id", "sid") for item in found}
        return self._named[root]


class Controller:
    """What an <instance_controller> names: a skin, a morph, or a skin over a morph."""

    def __init__(self, document: Document, use: Element) -> None:
        self._document, self._use = document, use
        parts, url = {}, use.get("url")
        for _ in ("skin", "morph"):
            if (controller := document.find("controller", url)) is not None:
                (inner,) = (item for item in controller if item.tag in ("skin", "morph"))
                parts[inner.tag], url = inner, inner.get("source")
        self.geometry = document.get("geometry", url)
        self._skin, self._morph = parts.get("skin"), parts.get("morph")
        self.weights_source: Element | None = None
        """What an animation of the morph's weights names."""
        self.weights, self.targets = self._morph_targets()
        self._influences: tuple[Array, Array, Array] | None = None

    def _morph_targets(self) -> tuple[Array, list[Element]]:
        inputs = {} if self._morph is None else inputs_of(self._morph.find("targets"))
        if "MORPH_TARGET" not in inputs:
            return np.zeros(0), []
        targets = [self._document.get("geometry", name) for name in names_in(self._document, inputs["MORPH_TARGET"])]
        self.weights_source = self._document.get("source", inputs["MORPH_WEIGHT"])
        weights = self._document.rows(inputs["MORPH_WEIGHT"], 1).ravel()
        return np.append(weights, np.zeros(len(targets)))[: len(targets)], targets

    def bind(self, skeletons: Skeletons, parent_world: Matrix) -> Skin | None:
        """Its last joint is the scene itself, for what no joint moves. If a joint is missing, that is the only one."""
        if self._skin is None:
            return None
        inputs = inputs_of(self._skin.find("joints"))
        joints = self._joints(inputs.get("JOINT"), skeletons)
        binds = self._document.rows(inputs["INV_BIND_MATRIX"], 16)[: len(joints), :16] if joints else np.zeros(0)
        if len(binds) < len(joints):
            raise ValueError(f"its skin has {len(joints)} joints, but {len(binds)} bind matrices")
        given = self._document.numbers(self._skin.find("bind_shape_matrix"))
        shape = given.reshape(4, 4) if len(given) else np.eye(4)
        if _shape_is_local(self._document.tool):
            shape = parent_world @ shape
        self._influences = self._read_influences(self._skin.find("vertex_weights") if joints else None, len(joints))
        return Skin([*joints, skeletons.root], np.concatenate([binds.reshape(-1, 4, 4), [np.eye(4)]]) @ shape)

    def _joints(self, url: str | None, skeletons: Skeletons) -> list[Node]:
        names = names_in(self._document, url)
        roots = [self._document.find("node", item.text) for item in self._use.iterfind("skeleton")]
        # Two characters' joints may have the same names, so those of its own skeleton come first.
        known = ChainMap({}, skeletons.under(self._document.root))
        for root in dict.fromkeys(root for root in roots if root is not None):
            known.maps[0].update(skeletons.under(root))
        return [known[name] for name in names] if all(name in known for name in names) else []

    def _read_influences(self, given: Element | None, joints: int) -> tuple[Array, Array, Array]:
        """How many joints move each position; and those joints, and their weights, each followed by the scene's."""
        if given is None:
            return np.zeros(0, np.int32), np.array([joints]), np.ones(1)
        inputs = {item.get("semantic"): item for item in given.iterfind("input")}
        joint_at, weight_at = (int(inputs[name].get("offset", 0)) for name in ("JOINT", "WEIGHT"))
        amounts = self._document.rows(inputs["WEIGHT"].get("source"), 1)[:, 0]
        pairs = self._document.numbers(given.find("v")).reshape(-1, 1 + max(joint_at, weight_at))
        counts, bad_count = as_indices(self._document.numbers(given.find("vcount")), len(pairs) + 1)
        named, bad_joint = as_indices(np.where(pairs[:, joint_at] == -1, joints, pairs[:, joint_at]), joints + 1)
        chosen, bad_weight = as_indices(pairs[:, weight_at], len(amounts))
        if (bad_count, bad_joint, bad_weight) != (None, None, None) or counts.sum() != len(pairs):
            raise ValueError(f"its <vertex_weights> do not fit a skin of {joints} joints and {len(amounts):,} weights")
        return counts, np.append(named, joints), np.append(amounts[chosen], 1)

    def rig(self, surface: Surface, shapes: list[Surface]) -> Rig | None:
        """`shapes` are the same surface in each of the morph's targets."""
        if len(shapes) < len(self.targets) or any(not np.array_equal(one.numbers, surface.numbers) for one in shapes):
            shapes = [self._by_position(surface, target) for target in self.targets]
        self._document.source.budget.spend(len(shapes) * surface.vertices.positions.nbytes, "this morph")
        # Unless RELATIVE, the targets are whole shapes, and the base has the weight that they leave.
        base = self._morph is not None and self._morph.get("method", "").upper() != "RELATIVE"
        morphs = [shape.vertices.positions - base * surface.vertices.positions for shape in shapes]
        normals: list[Any] = [each.vertices.normals for each in (surface, *shapes)]
        turns = [] if any(each is None for each in normals) else [each - base * normals[0] for each in normals[1:]]
        if self._influences is None:
            return Rig(None, None, morphs, turns) if morphs else None
        counts, joints, weights = self._influences
        ends = np.cumsum(counts)
        totals = np.bincount(np.repeat(np.arange(len(counts)), counts), weights[:-1] != 0, len(counts) + 1)
        rows = np.minimum(surface.numbers, len(counts))
        is_free = totals[rows] == 0
        sizes = np.where(is_free, 1, np.append(counts, 0)[rows])
        self._document.source.budget.spend(16 * int(sizes.sum()), "this skin")
        chosen = ranges(np.where(is_free, len(joints) - 1, np.append(ends - counts, 0)[rows]), sizes)
        return Rig(joints[chosen], weights[chosen], morphs, turns, vertices=np.repeat(np.arange(len(rows)), sizes))

    def _by_position(self, surface: Surface, target: Element) -> Surface:
        """For a target that splits its vertices in another way, or lists no faces."""
        positions = self._document.rows(inputs_of(target.find("mesh/vertices"))["POSITION"], 3)
        if surface.numbers.max(initial=-1) >= len(positions):
            raise ValueError(f"a morph target has only {len(positions):,} positions, too few for its base")
        return replace(surface, vertices=Vertices(positions[surface.numbers, :3]))


def _shape_is_local(tool: str) -> bool:
    """Blender writes the mesh's place under its armature as the bind shape, where the standard has the world's."""
    version = re.match(r"Blender (\d{1,3})\.(\d{1,3})", tool)
    return bool(version and (int(version[1]), int(version[2])) > (2, 80))
