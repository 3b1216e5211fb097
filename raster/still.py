"""One picture in one call."""

from typing import Any

from raster.camera.camera import Camera
from raster.formats.loading import load
from raster.pipeline.frame import Frame
from raster.pipeline.renderer import Renderer
from raster.scene.scene import Scene


def render(scene_or_path: Any, camera: Camera | None = None, **options: Any) -> Frame:
    """Renders a scene, or anything that `load` takes, with the options of `Renderer`."""
    renderer = Renderer(**options)
    return renderer.render(scene_or_path if isinstance(scene_or_path, Scene) else load(scene_or_path), camera)
