"""Making one output file, for the command line and for each task of a batch."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import raster
from raster.camera.motion_framing import opening_fov
from raster.camera.motion_names import DEFAULT_MOTION, is_motion_file
from raster.options import Size
from raster.output.names import check_not_input, is_numbered
from raster.scene.scene import Scene
from viewer.commands import console
from viewer.commands.max_size import write_within
from viewer.commands.moment import Moment
from viewer.commands.opening import Opener
from viewer.commands.stills import Still, frame_of, resolved_for
from viewer.commands.view import View
from viewer.settings import Settings


@dataclass(frozen=True)
class Recipe:
    """All that decides a picture, other than its model."""

    settings: Settings
    view: View
    is_animated: bool = False
    """Not left to the output's name, which in a batch is a model's and may hold a %d of its own."""
    motion: str = ""
    """Like `frames` and `fps`, it suits the model unless it is given."""
    ellipse: float = 1.0
    frames: int | None = None
    fps: float | None = None
    max_size: int | None = None
    """Of an animation's file, in bytes."""
    moment: Moment = field(default_factory=Moment)
    opener: Opener = field(default_factory=Opener)
    quality: int | None = None
    still: Still = field(default_factory=Still)

    @property
    def files(self) -> list[Path]:
        """Those that it names itself."""
        options = self.settings.options({})
        named = [options.get("background_image"), self.motion if is_motion_file(self.motion) else None]
        named.append(None if options.get("environment") == "studio" else options.get("environment"))
        return [Path(name) for name in (*named, self.still.views) if isinstance(name, str | Path)]


def make_picture(files: Sequence[Path], output: Path, recipe: Recipe, shows_progress: bool = False) -> set[Path]:
    """Writes the format that the output's name asks for, and returns the files that it was made from."""
    scene = recipe.opener(files)
    inputs = {*files, *scene.files, *recipe.files}
    check_not_input(output, inputs)
    if recipe.is_animated:
        _animate(scene, output, recipe, shows_progress)
    else:
        recipe.moment.pose(scene)
        options = recipe.settings.options(scene.look)
        recipe.still.write(scene, recipe.view, options, output, recipe.quality, shows_progress)
    return inputs


def still_of(scene: Scene, recipe: Recipe, **options: Any) -> "raster.Frame":
    recipe.moment.pose(scene)
    return frame_of(scene, recipe.view, recipe.settings.options(scene.look) | options, shows_progress=True)


def _animate(scene: Scene, output: Path, recipe: Recipe, shows_progress: bool) -> None:
    from raster.recording import FIRST_CLIP, plan

    options, view, moment = recipe.settings.options(scene.look), recipe.view, recipe.moment
    if moment.time is not None:
        moment.pose(scene)
    clip = None if moment.time is not None else FIRST_CLIP if moment.clip is None else moment.clip_of(scene)
    asked = recipe.motion or (DEFAULT_MOTION if recipe.ellipse != 1 else None)
    loop, motion = plan(scene.snapshot(), output, asked, recipe.frames, recipe.fps, clip, view.camera is not None)
    size = resolved_for(scene, options).size
    camera: Any = None if view == View() else view.camera_for(scene, size, opening_fov(recipe.motion))
    if loop.clip and view.camera is not None:
        camera = partial(replace(view, up=None, camera_up=view.camera_up or view.up).camera_for, size=size)
    options |= {"clip": loop.clip, "camera": camera, "ellipse": recipe.ellipse, "reframe": view.frames_whole(scene)}

    def write(path: Path, size: Size) -> None:
        options.update(size=size, quality=recipe.quality)
        with console.progress_bar(loop.frames, "frame") if shows_progress else nullcontext() as progress:
            raster.record(scene, path, motion, recipe.frames, recipe.fps, progress=progress, **options)

    if recipe.max_size is None:
        write(output, size)
    elif is_numbered(output):
        raise ValueError("--max-size is for one file, not numbered frames")
    else:
        write_within(recipe.max_size, output, size, write)
