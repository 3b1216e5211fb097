"""The library's way in to the pipeline."""

from typing import Any

from raster.camera.camera import Camera
from raster.options import Options, parse_options
from raster.pipeline.frame import Frame
from raster.pipeline.setup import Setup
from raster.scene.graph import NodePath
from raster.scene.snapshot import Viewable


def checked_camera(scene: object, camera: object) -> Camera | None:
    if not isinstance(scene, Viewable):
        raise TypeError(f"expected a Scene, not {type(scene).__name__}: raster.load makes one")
    if not isinstance(camera, Camera | None):
        raise TypeError(f"expected a Camera, or None to frame the scene, not {type(camera).__name__}")
    return camera


class Renderer:
    """Takes the fields of `raster.options.Options`. It holds nothing else, so any number of threads may share one."""

    def __init__(self, size: Any = None, **options: Any) -> None:
        self._given = parse_options({"size": size, **options})

    def options_for(self, scene: Viewable, camera: Camera | None = None) -> Options:
        """What was given; or else a calibrated camera's size, the scene's own look, and last the defaults."""
        camera = checked_camera(scene, camera) or scene.camera
        calibrated = {"size": camera.size} if camera and camera.size else {}
        return Options(**{**parse_options(scene.look), **calibrated, **self._given})

    def render(
        self, scene: Viewable, camera: Camera | None = None, out: Frame | None = None, *, halo: NodePath | None = None
    ) -> Frame:
        """A new frame, or `out`, an earlier one of the same size, drawn over. `halo` marks one instance."""
        if not isinstance(out, Frame | None):
            raise TypeError(f"out must be an earlier Frame, not {type(out).__name__}")
        options, flat = self.options_for(scene, camera), scene.flat()
        if out is not None and out.size != options.size:
            raise ValueError(f"out has size {out.size}, but the picture has size {options.size}")
        lights = None if scene.lights is None else tuple(scene.lights)
        camera = camera or scene.default_camera(options.size, options.ground)
        setup = Setup(flat, lights, scene.up, camera, options, flat.tree.row(halo) if halo else None, scene._at_rest())
        return Frame(setup) if out is None else out.redrawn(setup)
