"""A skeleton as lines, for the many files that hold a motion and no mesh."""

from collections.abc import Mapping

import numpy as np

from raster.formats.fbx.document import Object
from raster.scene.graph import Node, Skin
from raster.scene.mesh import Mesh
from raster.scene.rig import Rig
from raster.scene.scene import Scene

_BONES = ("LimbNode", "Limb", "Root")


def draw_bones(scene: Scene, nodes: Mapping[Object, Node]) -> None:
    joints = [node for model, node in nodes.items() if model.subtype in _BONES]
    places = {joint: place for place, joint in enumerate(joints)}
    lines = [(places[joint], places[child]) for joint in joints for child in joint.children if child in places]
    if not lines:
        return
    placed = {each.node: each.world_transform for each in scene.walk()}
    world = np.array([placed[joint] for joint in joints])
    rig = Rig(np.arange(len(joints))[:, None], np.ones((len(joints), 1)))
    holder = scene.add(Mesh(world[:, :3, 3], lines).with_rig(rig), name="skeleton")
    holder.skin = Skin(joints, np.linalg.pinv(world))
