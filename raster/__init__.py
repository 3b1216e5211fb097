"""Zoetrope's library: load or build a scene, and render it to arrays, pictures and animations on the CPU."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from raster.camera.camera import Camera as Camera
    from raster.errors import FormatError as FormatError
    from raster.errors import ModelWarning as ModelWarning
    from raster.formats.loading import load as load
    from raster.marks.labels import Label as Label
    from raster.measuring.tools import diameters as diameters
    from raster.measuring.tools import measure as measure
    from raster.pipeline.frame import Frame as Frame
    from raster.pipeline.picking import pick as pick
    from raster.pipeline.renderer import Renderer as Renderer
    from raster.recording import record as record
    from raster.recording.views import render_views as render_views
    from raster.scene.clips import Channel as Channel
    from raster.scene.clips import Clip as Clip
    from raster.scene.graph import Node as Node
    from raster.scene.light import Light as Light
    from raster.scene.material import Material as Material
    from raster.scene.mesh import Mesh as Mesh
    from raster.scene.scene import Scene as Scene
    from raster.scene.splats import Splats as Splats
    from raster.scene.texture import Texture as Texture
    from raster.still import render as render

# Names are imported on first use, so that `zoetrope --help` does not wait for numpy.
_HOMES = {
    "Camera": "camera.camera",
    "Channel": "scene.clips",
    "Clip": "scene.clips",
    "FormatError": "errors",
    "Frame": "pipeline.frame",
    "Label": "marks.labels",
    "Light": "scene.light",
    "Material": "scene.material",
    "Mesh": "scene.mesh",
    "ModelWarning": "errors",
    "Node": "scene.graph",
    "Renderer": "pipeline.renderer",
    "Scene": "scene.scene",
    "Splats": "scene.splats",
    "Texture": "scene.texture",
    "diameters": "measuring.tools",
    "load": "formats.loading",
    "measure": "measuring.tools",
    "pick": "pipeline.picking",
    "record": "recording",
    "render": "still",
    "render_views": "recording.views",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'raster' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"raster.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
