"""An animation in one call."""

import base64
import copy
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from raster.arrays import Array
from raster.camera.camera import Camera
from raster.camera.framing import framed
from raster.camera.motion_framing import framed_for, opening_fov
from raster.camera.motion_names import DEFAULT_FPS, DEFAULT_FRAMES, DEFAULT_MOTION
from raster.camera.motion_pose import Pose
from raster.camera.motions import Motion, make_motion
from raster.camera.transforms import IDENTITY
from raster.options import Size
from raster.output.animation import open_animation
from raster.output.atomic import PathLike
from raster.output.names import is_numbered, numbered
from raster.pipeline.renderer import Renderer
from raster.scene.graph import Edge
from raster.scene.scene import Scene
from raster.still import as_scene

_PREVIEWS = 9
"""Frames that a GIF's palette is chosen from. An odd number, so that a symmetrical model shows different sides."""


@dataclass(frozen=True)
class Recording:
    """A finished animation. It can stand for its path, and it plays inline in Jupyter."""

    path: Path
    frames: int
    fps: float

    def __fspath__(self) -> str:
        return str(self.path)

    def _repr_html_(self) -> str:
        shown = numbered(self.path, 0) if is_numbered(self.path) else self.path
        kind, data = shown.suffix[1:].lower(), base64.b64encode(shown.read_bytes()).decode()
        if kind == "mp4":
            return f'<video autoplay loop muted controls src="data:video/mp4;base64,{data}"></video>'
        return f'<img src="data:image/{kind};base64,{data}">'


def record(
    scene_or_path: Any,
    path: PathLike,
    motion: PathLike | Motion = DEFAULT_MOTION,
    frames: int = DEFAULT_FRAMES,
    fps: float = DEFAULT_FPS,
    *,
    camera: Camera | None = None,
    ellipse: float = 1.0,
    reframe: bool = False,
    progress: Callable[[], object] | None = None,
    **options: Any,
) -> Recording:
    """Writes one loop of a motion as .gif, .webp, .mp4 or numbered pictures, with the options of `Renderer`.

    `motion` is a name, a TOML file of keyframes, or a function from t in [0, 1) to a `Pose`. `camera`, or else the
    scene's own, is the first frame; with neither, the whole scene is framed. `reframe` moves a given camera likewise.
    `progress` is called after each frame.
    """
    if frames < 1 or frames != int(frames):
        raise ValueError(f"frames is a whole number from 1 up, not {frames}")
    renderer = Renderer(**{**options, "outputs": ("color",)})
    scene = as_scene(scene_or_path)
    if not callable(motion):
        size = renderer.options_for(scene, camera).size
        motion = _motion(os.fspath(motion), scene, camera, size, ellipse, reframe)
    picture = _pictures(renderer, scene, motion)
    count = int(frames)
    drawn_early: dict[int, Array] = {}
    early_steps = sorted({count * part // _PREVIEWS for part in range(_PREVIEWS)})
    previews = (drawn_early.setdefault(step, picture(step / count).copy()) for step in early_steps)
    with open_animation(path, fps, previews) as animation:
        for step in range(count):
            animation.add(drawn_early.pop(step) if step in drawn_early else picture(step / count))
            if progress:
                progress()
    return Recording(Path(path), count, fps)


def _motion(name: str, scene: Scene, camera: Camera | None, size: Size, ellipse: float, reframe: bool) -> Motion:
    is_fixed = camera is not None and not reframe
    start = camera or scene.camera
    if start is None:
        start, reframe = framed(scene.support, size, scene.up, fov=opening_fov(name)), True
    if reframe:
        start = framed_for(name, start, scene.support, scene.bounds(), size, ellipse)
    centre, up = start.target, start.up
    if not reframe and (start.size or any(start is own for own in scene.cameras)):
        # Such a camera is only a pose: its up tilts with it, and its target is anywhere along its view.
        centre, up = scene.bounds().mean(axis=0), scene.up
    return make_motion(name, start, centre, up, aspect=size[0] / size[1], ellipse=ellipse, from_camera=is_fixed)


def _pictures(renderer: Renderer, scene: Scene, motion: Motion) -> Callable[[float], Array]:
    """From a time to its pixels, which the next call overwrites."""
    # The model moves in a copy that shares the graph, so that the caller's scene never changes.
    moved = copy.copy(scene)
    moved.root_edge = Edge(scene.root)
    moved.root_edge.visible = scene.root_edge.visible
    frame = None

    def picture(t: float) -> Array:
        nonlocal frame
        pose = motion(t)
        if not isinstance(pose, Pose):
            raise TypeError(f"a motion must return a Pose, not {type(pose).__name__}")
        if pose.transform is not IDENTITY:
            moved.root_edge.transform = pose.transform @ scene.root_edge.transform
        frame = renderer.render(scene if pose.transform is IDENTITY else moved, pose.camera, out=frame)
        return frame.color

    return picture
