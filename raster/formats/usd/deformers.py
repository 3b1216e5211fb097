"""UsdSkel's skeletons, skins and blend shapes, and points that have time samples."""

from typing import Any, NamedTuple

import numpy as np
from pxr import UsdGeom, UsdSkel

from raster.arrays import Array
from raster.formats.common.attributes import Piece
from raster.formats.common.budget import NODE_BYTES
from raster.formats.common.parts import Faces, Vertices
from raster.formats.common.rigging import Influences, Moves, morph_weights, rig_of
from raster.formats.source import Source, quoted
from raster.formats.usd.timeline import Timeline, matrices
from raster.scene.affine import composed
from raster.scene.graph import Node, Skin
from raster.scene.mesh import Mesh
from raster.scene.rig import Rig

_PARTS = {"translations": "translation", "rotations": "rotation", "scales": "scale"}


def bound(prim: Any, name: str) -> Any:
    """The prim that this relationship names, here or on the nearest ancestor that has it, or None."""
    while prim:
        if (relationship := prim.GetRelationship(name)) and (targets := relationship.GetForwardedTargets()):
            target = prim.GetStage().GetPrimAtPath(targets[0])
            return target if target and target.IsActive() else None
        prim = prim.GetParent()
    return None


class Skeleton(NamedTuple):
    joints: dict[str, Node]
    """By their paths."""
    roots: list[Node]
    inverse_binds: dict[str, Array]
    animation: Any


class Skeletons:
    """Each is made when it is first met, or first named by a mesh."""

    def __init__(self, source: Source, timeline: Timeline) -> None:
        self._source, self._timeline = source, timeline
        self._made: dict[Any, Skeleton] = {}

    def get(self, prim: Any) -> Skeleton:
        if prim.GetPath() not in self._made:
            self._made[prim.GetPath()] = self._make(prim)
        return self._made[prim.GetPath()]

    def _make(self, prim: Any) -> Skeleton:
        paths = list(prim.GetAttribute("joints").Get() or ())
        self._source.budget.spend(NODE_BYTES * len(paths), "its joints")
        parents = np.array(UsdSkel.Topology(paths).GetParentIndices(), int)
        binds, rests = (
            matrices(self._timeline.array(prim, f"{name}Transforms").reshape(-1, 4, 4)) for name in ("bind", "rest")
        )
        if len(binds) != len(paths):
            raise ValueError(f"its skeleton has {len(paths)} joints, but {len(binds)} bind transforms")
        inverses = np.linalg.pinv(binds)
        if len(rests) != len(paths):
            rests = np.concatenate([inverses, [np.eye(4)]])[parents] @ binds
        nodes = [Node(path.rpartition("/")[2], transform=rest) for path, rest in zip(paths, rests, strict=True)]
        for node, parent in zip(nodes, parents.tolist(), strict=True):
            if parent >= 0:
                nodes[parent].add(node)
        joints, animation = dict(zip(paths, nodes, strict=True)), bound(prim, "skel:animationSource")
        if animation:
            self._animate(joints, animation)
        roots = [node for node, parent in zip(nodes, parents, strict=True) if parent < 0]
        return Skeleton(joints, roots, dict(zip(paths, inverses, strict=True)), animation)

    def _animate(self, joints: dict[str, Node], animation: Any) -> None:
        timeline = self._timeline
        nodes = [joints.get(path) for path in timeline.array(animation, "joints").tolist()]
        at_rest = [timeline.array(animation, name).astype(np.float64) for name in _PARTS]
        if not nodes or any(len(values) != len(nodes) for values in at_rest):
            return
        for node, transform in zip(nodes, composed(*at_rest), strict=True):
            if node:
                node.transform = transform
        sampled = [animation.GetAttribute(name).GetTimeSamples() for name in _PARTS]
        for (name, part), times in zip(_PARTS.items(), sampled, strict=True) if max(map(len, sampled)) > 1 else ():
            keys = timeline.sampled(times or [0], animation.GetAttribute(name).Get)
            for place, node in enumerate(nodes):
                if node:
                    timeline.add(node, part, times or [0], keys[:, place])


class Deformers:
    """Of one prim that draws."""

    def __init__(self, source: Source, timeline: Timeline, prim: Any, skeleton: Skeleton | None) -> None:
        self._source, self._timeline, self._prim = source, timeline, prim
        self._offsets: list[Moves] = []
        self._turns: list[Moves] = []
        self._weights: Array = np.zeros(0)
        self._keys: tuple[list[float], Array] | None = None
        self._skin = self._read_skin(skeleton) if skeleton else None
        points = prim.GetAttribute("points")
        self.is_cache = prim.GetTypeName() in ("Mesh", "Points") and points.ValueMightBeTimeVarying()
        if self.is_cache:
            self._read_cache(points)
        elif skeleton and skeleton.animation:
            self._read_blend_shapes(skeleton.animation)

    @property
    def moves_points(self) -> bool:
        return bool(self._skin or self._offsets)

    def rig(self, piece: Piece) -> Rig | None:
        influences = self._influences(int(piece.origins.max(initial=0)) + 1) if self._skin else None
        return rig_of(piece, influences, self._offsets, self._turns, self._source.budget)

    def on_whole(self, mesh: Mesh) -> Mesh:
        """For a simple shape, which follows its joints as one."""
        if not self._skin:
            return mesh
        rig = self.rig(Piece(0, Vertices(mesh.vertices), Faces.alike(mesh.faces), np.arange(len(mesh.vertices))))
        return mesh.with_rig(rig) if rig else mesh

    def attach(self, node: Node) -> None:
        """To a node that holds one of the prim's meshes."""
        if self._skin:
            node.skin = self._skin
        if self._offsets:
            node.morph_weights = self._weights
        if self._keys:
            self._timeline.add(node, "weights", *self._keys)

    def _primvar(self, name: str) -> Any:
        return UsdGeom.PrimvarsAPI(self._prim).FindPrimvarWithInheritance(f"skel:{name}")

    def _read_skin(self, skeleton: Skeleton) -> Skin | None:
        if not all(
            (primvar := self._primvar(name)) and primvar.HasValue() for name in ("jointIndices", "jointWeights")
        ):
            return None
        paths = self._timeline.array(self._prim, "skel:joints").tolist() or list(skeleton.joints)
        placed = primvar.Get(self._timeline.rest) if (primvar := self._primvar("geomBindTransform")) else None
        binds = np.array([skeleton.inverse_binds[path] for path in paths])
        return Skin([skeleton.joints[path] for path in paths], binds if placed is None else binds @ matrices(placed))

    def _influences(self, count: int) -> Influences:
        """For at least the first `count` points."""
        given = [self._primvar(name) for name in ("jointIndices", "jointWeights")]
        joints, weights = (np.asarray(each.ComputeFlattened(self._timeline.rest)).ravel() for each in given)
        width = max(given[0].GetElementSize(), 1)
        if len(joints) != len(weights) or (self._skin and joints.max(initial=0) >= len(self._skin.joints)):
            raise ValueError("its joint indices do not fit its weights or its skeleton")
        if given[0].GetInterpolation() == "constant":
            self._source.budget.spend(16 * count * (width := len(joints)), "its skins")
            joints, weights = np.tile(joints, count), np.tile(weights, count)
        return np.arange(len(joints)) // width, joints, weights

    def _read_blend_shapes(self, animation: Any) -> None:
        timeline, stage = self._timeline, self._prim.GetStage()
        targets = link.GetTargets() if (link := self._prim.GetRelationship("skel:blendShapeTargets")) else ()
        columns = {name: place for place, name in enumerate(timeline.array(animation, "blendShapes").tolist())}
        chosen, stops = [], []
        for name, path in zip(timeline.array(self._prim, "skel:blendShapes").tolist(), targets, strict=False):
            if name in columns and (shape := UsdSkel.BlendShape(stage.GetPrimAtPath(path))):
                chosen.append(columns[name])
                stops.append(self._read_shape(shape))
        amounts = animation.GetAttribute("blendShapeWeights")
        if not chosen or not amounts.HasValue():
            return

        def weights_at(time: Any) -> Array:
            return morph_weights(np.asarray(amounts.Get(time))[chosen].tolist(), stops)

        self._weights, times = weights_at(timeline.rest), amounts.GetTimeSamples()
        if len(times) > 1:
            times = timeline.frames(times) if len(self._offsets) > len(chosen) else times
            self._keys = times, timeline.sampled(times, weights_at)

    def _read_shape(self, shape: Any) -> Array:
        """Adds it and its in-betweens, and returns the weight at which each shows alone."""
        steps = [shape, *(each for each in shape.GetInbetweens() if each.HasAuthoredWeight())]
        listed = self._timeline.array(shape.GetPrim(), "pointIndices")
        for step in steps:
            for moves, attribute in (
                (self._offsets, shape.GetOffsetsAttr() if step is shape else step.GetAttr()),
                (self._turns, step.GetNormalOffsetsAttr()),
            ):
                rows = np.asarray((attribute and attribute.Get()) or ()).reshape(-1, 3)
                points = listed[: len(rows)] if len(listed) else np.arange(len(rows))
                moves.append((points, rows[: len(points)]))
        return np.array([1, *(step.GetWeight() for step in steps[1:])], float)

    def _read_cache(self, points: Any) -> None:
        """Each sample is a morph target, whose weight is 1 at its time and 0 at the others."""
        rest, times = self._timeline.array(self._prim, "points"), points.GetTimeSamples()
        self._source.budget.spend(len(times) * (rest.nbytes + 8 * len(times)), "its animated points")
        samples = [np.asarray(points.Get(time) or ()) for time in times]
        if any(sample.shape != rest.shape for sample in samples):
            self._source.warn(f"{quoted(self._prim.GetName())} does not move: its number of points changes")
        elif len(times) > 1:
            everyone = np.arange(len(rest))
            self._offsets, self._keys = [(everyone, sample - rest) for sample in samples], (times, np.eye(len(times)))
