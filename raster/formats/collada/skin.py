"""A COLLADA <skin>: the joints that it names, and how much each of them moves each position."""

from collections import ChainMap
from xml.etree.ElementTree import Element

import numpy as np

from raster.arrays import Array, Matrix
from raster.formats.collada.document import Document
from raster.formats.collada.geometry import Surface
from raster.formats.common.corners import as_indices
from raster.formats.common.parts import Vertices
from raster.formats.common.skins import seen_from, skinned


class Skeletons:
    """The scene's <node> elements, with their world matrices, as skins look them up."""

    def __init__(self, world: dict[Element, Matrix]) -> None:
        self.world = world
        self._named: dict[Element, dict[str | None, Matrix]] = {}

    def under(self, root: Element) -> dict[str | None, Matrix]:
        """By `sid`, as the standard has it, or else by the `id` or the `name` that some exporters use."""
        if root not in self._named:
            nodes = [node for node in root.iter("node") if node in self.world]
            self._named[root] = {node.get(key): self.world[node] for key in ("name", "id", "sid") for node in nodes}
        return self._named[root]


class Skin:
    """`use` is its <instance_controller>, in the <node> `holder`."""

    def __init__(self, document: Document, skin: Element, use: Element, holder: Element, skeletons: Skeletons) -> None:
        self._document = document
        shape = document.numbers(skin.find("bind_shape_matrix"))
        moves = self._moves(skin, use, skeletons)
        # The last matrix is for what no joint moves, which a file gives as joint −1.
        joints = np.concatenate([moves, [np.eye(4)]]) @ (shape.reshape(4, 4) if len(shape) else np.eye(4))
        self._joints = seen_from(skeletons.world[holder], joints)
        influences = skin.find("vertex_weights") if len(moves) else None
        self._bones, self._weights = self._influences(influences, len(moves))

    def posed(self, surface: Surface) -> Vertices:
        self._document.source.budget.spend(2 * len(surface.numbers) * self._weights[0].nbytes, "this skin")
        bones, weights = (table.take(surface.numbers, axis=0, mode="clip") for table in (self._bones, self._weights))
        return skinned(surface.vertices, bones, weights, self._joints, self._document.source.budget)

    def _moves(self, skin: Element, use: Element, skeletons: Skeletons) -> Array:
        """(j, 4, 4) from the bound pose to the scene's. If a joint is missing there are none, and the pose stays."""
        inputs = {given.get("semantic"): given.get("source") for given in skin.iterfind("joints/input")}
        listed = self._document.find("source", inputs.get("JOINT"))
        names = [] if listed is None else (listed.findtext("Name_array") or listed.findtext("IDREF_array", "")).split()
        roots = [self._document.find("node", item.text) for item in use.iterfind("skeleton")]
        # Two characters' joints may have the same names, so those of its own skeleton come first.
        known = ChainMap({}, skeletons.under(self._document.root))
        for root in dict.fromkeys(root for root in roots if root is not None):
            known.maps[0].update(skeletons.under(root))
        if not names or not all(name in known for name in names):
            return np.zeros((0, 4, 4))
        binds = self._document.rows(inputs["INV_BIND_MATRIX"], 16)[: len(names), :16].reshape(-1, 4, 4)
        if len(binds) < len(names):
            raise ValueError(f"its skin has {len(names)} joints, but {len(binds)} bind matrices")
        moves: Array = np.array([known[name] for name in names]) @ binds
        return moves

    def _influences(self, given: Element | None, joints: int) -> tuple[Array, Array]:
        """(positions + 1, k) joints and weights. The last row is for positions past the end of the file's list."""
        if given is None:
            return np.full((1, 1), joints), np.ones((1, 1))
        inputs = {item.get("semantic"): item for item in given.iterfind("input")}
        joint_at, weight_at = (int(inputs[name].get("offset", 0)) for name in ("JOINT", "WEIGHT"))
        amounts = self._document.rows(inputs["WEIGHT"].get("source"), 1)[:, 0]
        pairs = self._document.numbers(given.find("v")).reshape(-1, 1 + max(joint_at, weight_at))
        counts, bad_count = as_indices(self._document.numbers(given.find("vcount")), len(pairs) + 1)
        named, bad_joint = as_indices(np.where(pairs[:, joint_at] == -1, joints, pairs[:, joint_at]), joints + 1)
        chosen, bad_weight = as_indices(pairs[:, weight_at], len(amounts))
        if (bad_count, bad_joint, bad_weight) != (None, None, None) or counts.sum() != len(pairs):
            raise ValueError(f"its <vertex_weights> do not fit a skin of {joints} joints and {len(amounts):,} weights")
        shape = len(counts) + 1, int(counts.max(initial=1))
        self._document.source.budget.spend(16 * shape[0] * shape[1], "this skin")
        bones, weights = np.full(shape, joints), np.zeros(shape)
        filled = np.arange(shape[1]) < counts[:, None]
        bones[:-1][filled], weights[:-1][filled] = named, amounts[chosen]
        weights[~weights.any(axis=1), 0] = 1
        return bones, weights
