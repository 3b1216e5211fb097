"""One picture in one call."""

from typing import Any

from raster.camera.camera import Camera
from raster.formats.loading import load
from raster.pipeline.frame import Frame
from raster.pipeline.renderer import Renderer
from raster.scene.graph import Node
from raster.scene.mesh import Mesh
from raster.scene.scene import Scene
from raster.scene.snapshot import Viewable


def render(scene_or_path: Any, camera: Camera | None = None, **options: Any) -> Frame:
    """Renders anything that `as_scene` takes, with the options of `Renderer`."""
    return Renderer(**options).render(as_scene(scene_or_path), camera)


def as_scene(given: Any) -> Viewable:
    """From a scene, a snapshot, a mesh or a node or a list of those, or anything that `load` takes."""
    parts = given if isinstance(given, list | tuple) else [given]
    if parts and all(isinstance(part, Mesh | Node) for part in parts):
        scene = Scene()
        for part in parts:
            scene.add(part)
        return scene
    return given if isinstance(given, Viewable) else load(given)
