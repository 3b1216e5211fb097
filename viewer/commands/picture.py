"""Making one output file, for the command line and for each task of a batch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import raster
from raster.camera.motion_framing import opening_fov
from raster.camera.motion_names import DEFAULT_FPS, DEFAULT_FRAMES, DEFAULT_MOTION, is_motion_file
from raster.options import OUTPUTS
from raster.output.names import ARRAYS_SUFFIX
from raster.scene.scene import Scene
from viewer.commands.opening import Opener
from viewer.commands.outputs import check_not_input
from viewer.commands.view import View
from viewer.settings import Settings


@dataclass(frozen=True)
class Recipe:
    """All that decides a picture, other than its model."""

    settings: Settings
    view: View
    assets: Path | None = None
    is_animated: bool = False
    """Not left to the output's name, which in a batch is a model's and may hold a %d of its own."""
    motion: str = DEFAULT_MOTION
    ellipse: float = 1.0
    frames: int = DEFAULT_FRAMES
    fps: float = DEFAULT_FPS
    opener: Opener = Opener()  # noqa: RUF009


def make_picture(
    files: Sequence[Path], output: Path, recipe: Recipe, progress: Callable[[], object] | None = None
) -> set[Path]:
    """Writes the format that the output's name asks for, and returns the files that it was made from."""
    scene = replace(recipe.opener, assets=recipe.assets)(files)
    inputs = {*files, *scene.files, *([Path(recipe.motion)] if is_motion_file(recipe.motion) else [])}
    check_not_input(output, inputs)
    if recipe.is_animated:
        _animate(scene, output, recipe, progress)
    else:
        outputs = OUTPUTS if output.suffix.lower() == ARRAYS_SUFFIX else ("color",)
        still_of(scene, recipe, outputs=outputs).save(output)
    return inputs


def still_of(scene: Scene, recipe: Recipe, **options: Any) -> "raster.Frame":
    renderer = raster.Renderer(**recipe.settings.options(scene.look) | options)
    return renderer.render(scene, recipe.view.camera_for(scene, renderer.options_for(scene).size))


def _animate(scene: Scene, output: Path, recipe: Recipe, progress: Callable[[], object] | None) -> None:
    options, view = recipe.settings.options(scene.look), recipe.view
    camera = None
    if view != View():
        size = raster.Renderer(**options).options_for(scene).size
        camera = view.camera_for(scene, size, opening_fov(recipe.motion))
    raster.record(
        scene,
        output,
        recipe.motion,
        recipe.frames,
        recipe.fps,
        camera=camera,
        ellipse=recipe.ellipse,
        reframe=view.frames_whole(scene),
        progress=progress,
        **options,
    )
