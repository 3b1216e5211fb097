"""A stage's prims as nodes: their transforms, visibility, instances and cameras."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from pxr import Gf, Sdf, Tf, Usd, UsdGeom

from raster.camera.camera import Camera
from raster.formats.common.budget import NODE_BYTES
from raster.formats.common.damage import leaving_out
from raster.formats.common.lenses import lens
from raster.formats.common.parts import hold
from raster.formats.source import Source, quoted
from raster.formats.usd.authored import Authored
from raster.formats.usd.deformers import Deformers, Skeletons, bound
from raster.formats.usd.drafts import Draft, in_lots
from raster.formats.usd.geometry import KINDS, Geometry
from raster.formats.usd.instancers import add_instances
from raster.formats.usd.layers import Layers, explained
from raster.formats.usd.materials import Materials
from raster.formats.usd.shapes import SHAPES
from raster.formats.usd.textures import Textures
from raster.formats.usd.timeline import Timeline, matrices
from raster.scene.graph import Node
from raster.scene.mesh import Mesh
from raster.scene.scene import Scene

_SHOWN = Usd.TraverseInstanceProxies(Usd.PrimIsActive & Usd.PrimHasDefiningSpecifier)
_NOT_PLACES = {"Material", "Shader", "NodeGraph", "GeomSubset", "SkelAnimation", "BlendShape"}
_UNREAD = {"Volume": "volumes", "TetMesh": "tetrahedral meshes"}


def read_stage(source: Source) -> Scene:
    with ExitStack() as cleanup, np.errstate(all="ignore"):
        layers = Layers(source, cleanup)
        try:
            stage = layers.stage()
            builder = _Builder(source, stage, layers, "render")
            scene = builder.build()
            # A proxy is a light stand-in for what is rendered, and shows only where that is not there.
            if builder.has_passed_over and not builder.has_drawn:
                scene = _Builder(source, stage, layers, "proxy").build()
        except Tf.ErrorException as error:
            raise explained(error, source) from None
        scene.up = (0, 0, 1) if UsdGeom.GetStageUpAxis(stage) == "Z" else (0, 1, 0)
        scene.metres_per_unit = unit if 0 < (unit := UsdGeom.GetStageMetersPerUnit(stage)) < np.inf else None
        return scene


class _Context(NamedTuple):
    """What a prim inherits."""

    purpose: str = "default"
    can_skin: bool = False


class _Builder:
    def __init__(self, source: Source, stage: Any, layers: Layers, purpose: str) -> None:
        self._source, self._stage, self._purposes = source, stage, ("default", purpose)
        self._timeline = timeline = Timeline(stage, source.budget)
        self._materials = Materials(source, Textures(source, layers), timeline.rest)
        self._geometry, self._skeletons = Geometry(source, timeline, self._materials), Skeletons(source, timeline)
        self._scene = Scene(root=Node(source.name))
        self._nodes: dict[Any, Node] = {}
        self._waiting: list[tuple[Any, Node, _Context]] = []
        self._prototypes: dict[tuple[Any, ...], list[Node]] = {}
        self._authored = Authored(layers.has_clips)
        self._drafts: list[tuple[Any, Node, Deformers, Draft]] = []
        self.has_drawn = self.has_passed_over = False

    def build(self) -> Scene:
        self._add_children(self._stage.GetPseudoRoot(), self._scene.root, _Context())
        for waiting in self._waiting:
            self._attempt(self._fill, *waiting)
        made = in_lots([draft for *_, draft in self._drafts])
        for place, drafted in enumerate(self._drafts):
            self._attempt(self._finish, *drafted, made.get(place))
        self._scene.clips = self._timeline.clips()
        return self._scene

    def _attempt(self, step: Callable[..., None], prim: Any, *more: Any) -> None:
        try:
            step(prim, *more)
        except Exception:
            with leaving_out(self._source, quoted(prim.GetPath().pathString[-60:])):
                raise

    def _node(self, prim: Any, context: _Context) -> Node:
        """It is filled later, so that no depth of prims makes a depth of calls."""
        if (node := self._nodes.get(path := prim.GetPath())) is None:
            self._source.budget.spend(NODE_BYTES, "its prims")
            node = self._nodes[path] = Node(path.name)
            self._waiting.append((prim, node, context))
        return node

    def _add_children(self, prim: Any, node: Node, context: _Context) -> list[Node]:
        added = []
        for child in prim.GetFilteredChildren(_SHOWN):
            if child.GetTypeName() not in _NOT_PLACES and child.GetSpecifier() != Sdf.SpecifierClass:
                if child.IsA(UsdGeom.Xformable) and UsdGeom.Xformable(child).GetResetXformStack():
                    self._scene.root.add(self._node(child, context))
                else:
                    added.append(node.add(self._node(child, context)))
        return added

    def _fill(self, prim: Any, node: Node, context: _Context) -> None:
        kind, names = prim.GetTypeName(), self._authored.of(prim)
        if "purpose" in names and (purpose := prim.GetAttribute("purpose")) and purpose.HasAuthoredValue():
            context = context._replace(purpose=purpose.Get())
        context = context._replace(can_skin=True) if kind == "SkelRoot" else context
        self._place(prim, node, names)
        if kind == "PointInstancer":
            add_instances(prim, node, lambda each: self._node(each, context), self._timeline, self._source.budget)
        elif prim.IsInstance():
            self._add_instance(prim, node, context)
        else:
            self._add_children(prim, node, context)
        if kind == "Skeleton":
            for joint in self._skeletons.get(prim).roots:
                node.add(joint)
        elif kind == "Camera":
            node.camera = _lens(UsdGeom.Camera(prim).GetCamera(self._timeline.rest))
            self._scene.viewpoints.append(node)
        elif kind in KINDS and context.purpose in self._purposes:
            self._draw(prim, node, context, kind, names)
        elif kind in KINDS:
            self.has_passed_over = True
        elif kind in _UNREAD:
            self._source.warn(f"{_UNREAD[kind]} are left out")

    def _place(self, prim: Any, node: Node, names: set[str]) -> None:
        timeline = self._timeline
        if "xformOpOrder" in names and (placed := UsdGeom.Xformable(prim)):
            node.transform = matrices(placed.GetLocalTransformation(timeline.rest))
            if placed.TransformMightBeTimeVarying() and (times := timeline.frames(placed.GetTimeSamples())):
                keys = timeline.sampled(times, partial(placed.GetLocalTransformation, placed.GetOrderedXformOps()))
                timeline.add(node, "matrix", times, matrices(keys))
        if "visibility" in names and (visibility := prim.GetAttribute("visibility")) and visibility.HasAuthoredValue():
            node.visible = visibility.Get(timeline.rest) != "invisible"
            if len(times := visibility.GetTimeSamples()) > 1:
                timeline.add(node, "visible", times, [visibility.Get(time) != "invisible" for time in times])

    def _add_instance(self, prim: Any, node: Node, context: _Context) -> None:
        """Instances share nodes, unless they hand their prototype another material, colour or animation."""
        primvars = UsdGeom.PrimvarsAPI(prim).FindPrimvarsWithInheritance()
        handed = (str(each.Get(self._timeline.rest)) for each in primvars if each.GetInterpolation() == "constant")
        animation = bound(prim, "skel:animationSource")
        key = prim.GetPrototype().GetPath(), context, self._materials.bound_to(prim), str(animation), *handed
        if key not in self._prototypes:
            self._prototypes[key] = self._add_children(prim, node, context)
            return
        self._source.budget.spend(NODE_BYTES * len(self._prototypes[key]), "its instances")
        for child in self._prototypes[key]:
            node.add(child)

    def _draw(self, prim: Any, node: Node, context: _Context, kind: str, names: set[str]) -> None:
        skeleton = bound(prim, "skel:skeleton") if context.can_skin else None
        deformers = Deformers(self._source, self._timeline, prim, self._skeletons.get(skeleton) if skeleton else None)
        if kind in SHAPES:
            self._hold(node, deformers, [deformers.on_whole(self._geometry.shape(prim, names))])
        elif kind == "NurbsPatch":
            self._hold(node, deformers, self._geometry.patch(prim, names))
        elif draft := self._geometry.draft(prim, kind, names, deformers):
            self._drafts.append((prim, node, deformers, draft))

    def _finish(self, _: Any, node: Node, deformers: Deformers, draft: Draft, made: list[Mesh] | None) -> None:
        self._hold(node, deformers, draft.alone() if made is None else made)

    def _hold(self, node: Node, deformers: Deformers, meshes: list[Mesh]) -> None:
        for holder in hold(node, meshes, self._source.budget):
            deformers.attach(holder)
            self.has_drawn = True


def _lens(camera: Any) -> Camera:
    near, far = camera.clippingRange.min, camera.clippingRange.max
    if camera.projection == Gf.Camera.Orthographic:
        return lens(height=camera.verticalAperture * Gf.Camera.APERTURE_UNIT, near=near, far=far)
    return lens(fov=camera.GetFieldOfView(Gf.Camera.FOVVertical), near=near, far=far)
