"""An FBX file's scene: its models as nodes, with their meshes, cameras and clips."""

import numpy as np

from raster.arrays import Array
from raster.formats.common.budget import NODE_BYTES
from raster.formats.common.parts import hold
from raster.formats.common.rigging import morph_weights
from raster.formats.fbx.bones import draw_bones
from raster.formats.fbx.cameras import aim_cameras, camera_of
from raster.formats.fbx.clips import read_clips
from raster.formats.fbx.contents import Contents, Drawing
from raster.formats.fbx.document import Document, Object
from raster.formats.fbx.sheet import Cast
from raster.formats.fbx.transforms import Hierarchy
from raster.formats.source import Source
from raster.scene.graph import Node, Skin
from raster.scene.scene import Scene


def read(source: Source) -> Scene:
    document = Document(source)
    models, parents = _family(document)
    source.budget.spend(NODE_BYTES * len(models), "its models")
    hierarchy = Hierarchy(models, parents)
    matrices = hierarchy.matrices(hierarchy.rest, np.arange(len(models)))
    nodes = {}
    for model, matrix in zip(models, matrices, strict=True):
        with source.place(f"the model {model}"):
            nodes[model] = Node(model.name or model.subtype, transform=matrix)
    scene, cast = Scene(root=Node(source.name), up=_up(document)), Cast(hierarchy, nodes)
    contents = Contents(document, models)
    for place, (model, parent) in enumerate(zip(models, parents, strict=True)):
        (scene.root if parent < 0 else nodes[models[parent]]).add(nodes[model])
        with source.place(f"the model {model}"):
            _fill(model, contents.of(model), hierarchy.offsets.get(place), cast)
    _hide(nodes, hierarchy.visibility)
    aim_cameras(scene, nodes)
    if contents.is_empty:
        draw_bones(scene, nodes)
    scene.viewpoints = [node for node in nodes.values() if node.camera]
    document.detach()
    scene.clips = read_clips(document, cast)
    if (centimetres := document.settings.number("UnitScaleFactor", 1)) > 0:
        scene.metres_per_unit = float(f"{centimetres / 100:.7g}")
    return scene


def _up(document: Document) -> list[float]:
    axis, sign = document.settings.number("UpAxis", 1), document.settings.number("UpAxisSign", 1)
    return [(-1 if sign < 0 else 1) * (place == (axis if axis in (0, 2) else 1)) for place in range(3)]


def _family(document: Document) -> tuple[list[Object], list[int]]:
    """The models, parents first, and each one's parent's place among them. Of several parents, the last counts."""
    everyone = document.all("Model")
    children = {model: dict.fromkeys(model.inputs("Model")) for model in everyone}
    parent_of = {child: model for model in everyone for child in children[model]}
    models = [model for model in everyone if model not in parent_of]
    parents = [-1] * len(models)
    for place, model in enumerate(models):
        own = [child for child in children[model] if parent_of[child] is model]
        models += own
        parents += [place] * len(own)
    if len(models) < len(everyone):
        reached = set(models)
        lost = next(model for model in everyone if model not in reached)
        raise lost.record.error(f"the model {lost} is in, or under, a cycle of parents")
    return models, parents


def _fill(model: Object, drawings: list[Drawing], offset: Array | None, cast: Cast) -> None:
    node = cast.nodes[model]
    if model.subtype == "Camera":
        node.camera = camera_of(next(iter(model.inputs("NodeAttribute")), model), model.name)
    for drawing in drawings:
        holder = node if offset is None and len(drawings) == 1 else node.add(None, offset, "geometry")
        for mesh in drawing.meshes if holder is not node else ():
            mesh.name = mesh.name or node.name
        drawn, deformers = hold(holder, drawing.meshes, model.document.source.budget), drawing.deformers
        if deformers is None:
            continue
        if deformers.joints:
            binds = deformers.inverse_binds() if offset is None else deformers.inverse_binds() @ offset
            skin = Skin([cast.nodes[joint] for joint in deformers.joints], binds)
            for part in drawn:
                part.skin = skin
        if sliders := deformers.sliders:
            weights = morph_weights((each.percent for each in sliders), (each.stops for each in sliders))
            for part in drawn:
                part.morph_weights, cast.sliders[part] = weights, sliders


def _hide(nodes: dict[Object, Node], visibility: Array) -> None:
    """What the file hides, and all but the finest of levels of detail, which would otherwise show through it."""
    for (model, node), shown in zip(nodes.items(), visibility.tolist(), strict=True):
        if not shown:
            node.visible = False
        if model.subtype == "LodGroup":
            for edge in node.edges[1:]:
                edge.visible = False
