"""A stage's prims as nodes: their transforms, visibility, instances and cameras."""

from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
from pxr import Gf, Sdf, Tf, Usd, UsdGeom

from raster.camera.camera import Camera
from raster.formats.common.budget import NODE_BYTES
from raster.formats.common.damage import leaving_out
from raster.formats.common.lenses import lens
from raster.formats.common.parts import adopt, node_of
from raster.formats.source import Source, quoted
from raster.formats.usd.deformers import Deformers, Skeletons, bound
from raster.formats.usd.geometry import KINDS, Geometry
from raster.formats.usd.instancers import add_instances
from raster.formats.usd.layers import Layers, explained
from raster.formats.usd.materials import Materials
from raster.formats.usd.textures import Textures
from raster.formats.usd.timeline import Timeline, matrices
from raster.scene.graph import Node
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
        self.has_drawn = self.has_passed_over = False

    def build(self) -> Scene:
        self._add_children(self._stage.GetPseudoRoot(), self._scene.root, _Context())
        for prim, node, context in self._waiting:
            with leaving_out(self._source, quoted(prim.GetPath().pathString[-60:])):
                self._fill(prim, node, context)
        self._scene.clips = self._timeline.clips()
        return self._scene

    def _node(self, prim: Any, context: _Context) -> Node:
        """It is filled later, so that no depth of prims makes a depth of calls."""
        if (path := prim.GetPath()) not in self._nodes:
            self._source.budget.spend(NODE_BYTES, "its prims")
            self._nodes[path] = Node(prim.GetName())
            self._waiting.append((prim, self._nodes[path], context))
        return self._nodes[path]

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
        kind = prim.GetTypeName()
        if (purpose := prim.GetAttribute("purpose")) and purpose.HasAuthoredValue():
            context = context._replace(purpose=purpose.Get())
        context = context._replace(can_skin=True) if kind == "SkelRoot" else context
        self._place(prim, node)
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
            self._draw(prim, node, context)
        elif kind in KINDS:
            self.has_passed_over = True
        elif kind in _UNREAD:
            self._source.warn(f"{_UNREAD[kind]} are left out")

    def _place(self, prim: Any, node: Node) -> None:
        timeline = self._timeline
        if prim.IsA(UsdGeom.Xformable) and (steps := (placed := UsdGeom.Xformable(prim)).GetOrderedXformOps()):
            node.transform = matrices(placed.GetLocalTransformation(steps, timeline.rest))
            if placed.TransformMightBeTimeVarying(steps) and (times := timeline.frames(placed.GetTimeSamples())):
                keys = timeline.sampled(times, lambda time: placed.GetLocalTransformation(steps, time))
                timeline.add(node, "matrix", times, matrices(keys))
        if (visibility := prim.GetAttribute("visibility")) and visibility.HasAuthoredValue():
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

    def _draw(self, prim: Any, node: Node, context: _Context) -> None:
        skeleton = bound(prim, "skel:skeleton") if context.can_skin else None
        deformers = Deformers(self._source, self._timeline, prim, self._skeletons.get(skeleton) if skeleton else None)
        if meshes := self._geometry.meshes(prim, deformers):
            adopt(node, parts := node_of(node.name, meshes), self._source.budget)
            for holder in parts.children or (node,):
                deformers.attach(holder)
            self.has_drawn = True


def _lens(camera: Any) -> Camera:
    near, far = camera.clippingRange.min, camera.clippingRange.max
    if camera.projection == Gf.Camera.Orthographic:
        return lens(height=camera.verticalAperture * Gf.Camera.APERTURE_UNIT, near=near, far=far)
    return lens(fov=camera.GetFieldOfView(Gf.Camera.FOVVertical), near=near, far=far)
