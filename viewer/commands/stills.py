"""Output that does not move: one picture, a sheet of views, arrays, depth pictures and masks."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import raster
from raster.camera.camera import Camera
from raster.options import OUTPUTS, Options, ViewName
from raster.output.names import ARRAYS_SUFFIX
from raster.scene.scene import Scene
from viewer.commands import console
from viewer.commands.view import View

if TYPE_CHECKING:
    from raster.recording.views import Views


@dataclass(frozen=True)
class Still:
    """A field for each flag. None is not given."""

    views: int | tuple[ViewName, ...] | Path | None = None
    columns: int | None = None
    depth: bool | None = None
    depth_scale: float | None = None
    mask: bool | None = None

    def write(
        self, scene: Scene, view: View, options: dict[str, Any], output: Path, quality: int | None, shows_progress: bool
    ) -> None:
        options = options | {"outputs": OUTPUTS if output.suffix.lower() == ARRAYS_SUFFIX else ("color",)}
        if not (self.views or self.depth or self.mask):
            frame_of(scene, view, options, shows_progress).save(output, quality=quality)
            return
        from raster.recording.views import Views

        cameras, captions = self._cameras(scene, view, options)
        with _progress(len(cameras) * shows_progress, "view") as progress:
            self._save(Views(scene.snapshot(), cameras, captions, self.columns, progress, options), output, quality)

    def _cameras(self, scene: Scene, view: View, options: dict[str, Any]) -> tuple[list[Camera], list[str]]:
        from raster.camera.view_sets import cameras_for, read_poses, ring

        size = resolved_for(scene, options).size
        if self.views is None:
            return [view.camera_for(scene, size)], []
        if isinstance(self.views, Path):
            return read_poses(self.views, size), []
        # A sheet has one bar, under all its views.
        scene.look["color_bar"] = False

        def framed(name: ViewName) -> Camera:
            if isinstance(name, str):
                return replace(view, view=name).camera_for(scene, size)
            return replace(view, azimuth=name[0], elevation=name[1]).camera_for(scene, size)

        views = ring(self.views, view.azimuth, view.elevation) if isinstance(self.views, int) else self.views
        try:
            return cameras_for(views, framed)
        finally:
            scene.look["color_bar"] = options.get("color_bar")

    def _save(self, views: "Views", output: Path, quality: int | None) -> None:
        if self.depth:
            views.save_depth(output, self.depth_scale or 1000)
        elif self.mask:
            views.save_mask(output)
        else:
            views.save(output, quality=quality)


def frame_of(scene: Scene, view: View, options: dict[str, Any], shows_progress: bool = False) -> "raster.Frame":
    resolved = resolved_for(scene, options)
    camera = view.camera_for(scene, resolved.size)
    with _progress(resolved.refine * shows_progress, "pass") as progress:
        return raster.Renderer(**options).render(scene, camera, progress=progress)


def resolved_for(scene: Scene, options: dict[str, Any]) -> Options:
    resolved = raster.Renderer(**options).options_for(scene)
    # The framing leaves room for the ground's shadow, for dimensions and for colour bars.
    scene.look |= {
        name: getattr(resolved, name) for name in ("isolate", "explode", "ground", "dimensions", "color_bar")
    }
    return resolved


def _progress(total: int, unit: str) -> AbstractContextManager[Callable[[], object] | None]:
    return console.progress_bar(total, unit) if total > 1 else nullcontext()
