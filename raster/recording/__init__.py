"""An animation in one call."""

import base64
import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from raster.arrays import Array
from raster.camera.camera import Camera
from raster.camera.motion_names import DEFAULT_FPS, DEFAULT_FRAMES, DEFAULT_MOTION, NO_MOTION
from raster.camera.motion_pose import Motion, Pose
from raster.camera.transforms import IDENTITY
from raster.options import ViewName, parse_options
from raster.output.animation import open_animation
from raster.output.atomic import PathLike
from raster.output.names import check_not_input, is_numbered, numbered
from raster.pipeline.frame import Frame
from raster.pipeline.renderer import Renderer
from raster.recording.loop import Loop, check_timing, moves_something, plan_loop
from raster.recording.series import Stage, is_picture, items_of, sort_out
from raster.recording.staging import Moments, Staging
from raster.scene.clips import Clip, find_clip
from raster.scene.snapshot import Snapshot
from raster.still import as_scene

Aim = Callable[[Snapshot], Camera]
"""A camera that depends on the pose."""
Unsaid = Enum("Unsaid", "FIRST_CLIP")
FIRST_CLIP = Unsaid.FIRST_CLIP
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
    motion: PathLike | Motion | None = None,
    frames: int | None = None,
    fps: float | None = None,
    *,
    clip: Clip | int | str | Unsaid | None = FIRST_CLIP,
    camera: Camera | Aim | None = None,
    ellipse: float = 1.0,
    reframe: bool = False,
    quality: int | None = None,
    progress: Callable[[], object] | None = None,
    **options: Any,
) -> Recording:
    """Writes one loop as .gif, .webp, .mp4 or numbered pictures, with the options of `Renderer`.

    It takes a model; or a function of seconds, or an iterable, that gives frames, scenes or meshes. A model plays
    `clip` before a camera that stays, and one with no clip is orbited. `motion` is a name, a TOML file of keyframes,
    or a function from t in [0, 1) to a `Pose`. `camera`, or else the scene's own, is the first frame; with neither,
    the whole scene is framed. `reframe` moves a given camera likewise. `progress` is called after each frame.
    """
    check_timing(frames, fps)
    given, is_series = sort_out(scene_or_path)
    if motion is None and ellipse != 1:
        motion = DEFAULT_MOTION
    view = parse_options({"view": options.pop("view", None)}).get("view")
    if view and camera:
        raise ValueError("a camera and a view both place the eye; give one")
    renderer = Renderer(**{**options, "outputs": ("color",)})
    if is_series:
        shots, previews = _Shots(renderer, motion or NO_MOTION, camera, ellipse, reframe, view), None
        fps = fps or DEFAULT_FPS
        pictures = _series(given, shots, frames and int(frames), fps)
    else:
        model = as_scene(given)
        check_not_input(path, getattr(model, "files", ()))
        scene = model.snapshot()
        camera = _following(scene, camera, clip)
        loop, motion = plan(scene, path, motion, frames, fps, clip, callable(camera))
        previews, pictures = _loop(scene, loop, _Shots(renderer, motion, camera, ellipse, reframe, view))
        fps = loop.fps
    count = 0
    with open_animation(path, fps, previews, quality) as animation:
        for picture in pictures:
            animation.add(picture)
            count += 1
            if progress:
                progress()
    return Recording(Path(path), count, fps)


def plan(
    scene: Snapshot,
    path: PathLike,
    motion: PathLike | Motion | None,
    frames: int | None,
    fps: float | None,
    clip: Clip | int | str | Unsaid | None = FIRST_CLIP,
    has_own_camera: bool = False,
) -> tuple[Loop, PathLike | Motion]:
    """What `record` makes of what is left unsaid. A scene that is already posed keeps its pose."""
    if isinstance(clip, Unsaid):
        first = scene.clips[0] if scene.clips and not scene.flat().overlay else None
        chosen = first if first and (has_own_camera or moves_something(scene, first)) else None
    else:
        chosen = None if clip is None else find_clip(scene.clips, clip)
    motion = motion or (NO_MOTION if chosen and chosen.end > chosen.start else DEFAULT_MOTION)
    return plan_loop(chosen, motion != NO_MOTION, frames, fps, Path(path).suffix.lower() == ".gif"), motion


def _following(scene: Snapshot, camera: Camera | Aim | None, clip: object) -> Camera | Aim | None:
    """One of the scene's own cameras goes where a clip takes it."""
    index = next((at for at, own in enumerate(scene.cameras) if own is camera), None)
    return camera if index is None or clip is None or not scene.clips else lambda moment: moment.cameras[index]


class _Shots:
    """Draws moments of a scene from a camera in motion. Each picture overwrites the last."""

    def __init__(
        self,
        renderer: Renderer,
        motion: PathLike | Motion,
        camera: Camera | Aim | None,
        ellipse: float,
        reframe: bool,
        view: ViewName | None,
    ) -> None:
        self._renderer, self._camera, self._ellipse, self._reframe = renderer, camera, ellipse, reframe
        self._view = view
        self._name = "" if callable(motion) else os.fspath(motion)
        self._motion: Motion | None = motion if callable(motion) else None
        self._frame: Frame | None = None

    def picture(self, scene: Snapshot, t: float, moments: Moments) -> Array:
        """The first call frames all the `moments`."""
        if self._motion is None or (self._name and callable(self._camera)):
            camera = self._camera(scene) if callable(self._camera) else self._camera
            staging = Staging(
                self._name, self._renderer.options_for(scene, camera), self._ellipse, self._reframe, self._view
            )
            self._motion = staging.motion(scene, functools.partial(self._extremes, moments), camera)
        pose = self._motion(t)
        if not isinstance(pose, Pose):
            raise TypeError(f"a motion must return a Pose, not {type(pose).__name__}")
        scene, renderer = self._shown(scene, pose.spread)
        if pose.transform is not IDENTITY:
            scene = scene.moved(scene.root_edge, pose.transform @ scene.root_edge.transform)
        self._frame = renderer.render(scene, pose.camera, out=self._frame)
        return self._frame.color

    def _shown(self, scene: Snapshot, spread: float | None) -> tuple[Snapshot, Renderer]:
        renderer = self._renderer
        if spread is not None:
            renderer = renderer.having(explode=spread * (renderer.options_for(scene).explode or 1))
        return renderer.shown(scene).snapshot(), renderer

    def _extremes(self, moments: Moments) -> Iterator[Snapshot]:
        spreads = (0.0, 1.0) if self._name == "explode" else (None,)
        return (self._shown(moment, spread)[0] for moment in moments() for spread in spreads)


def _loop(scene: Snapshot, loop: Loop, shots: _Shots) -> tuple[Iterator[Array], Iterator[Array]]:
    """A few pictures from across the loop, and then all in order. None is drawn twice."""

    def moments() -> Iterable[Snapshot]:
        return (loop.moment(scene, step) for step in loop.moments())

    def picture(step: int) -> Array:
        return shots.picture(loop.moment(scene, step), step / loop.frames, moments)

    drawn_early: dict[int, Array] = {}
    early_steps = sorted({loop.frames * part // _PREVIEWS for part in range(_PREVIEWS)})
    previews = (drawn_early.setdefault(step, picture(step).copy()) for step in early_steps)
    return previews, (drawn_early.pop(step) if step in drawn_early else picture(step) for step in range(loop.frames))


def _series(given: Any, shots: _Shots, frames: int | None, fps: float) -> Iterator[Any]:
    """A list is framed whole, and anything else by its first frame."""
    stage, known = Stage(), given[:frames] if isinstance(given, Sequence) else ()
    period = frames or len(known) or DEFAULT_FRAMES
    for step, item in enumerate(items_of(given, period if callable(given) else frames, fps)):
        if is_picture(item):
            yield item
        else:
            subjects = [each for each in known if not is_picture(each)] if known and not step else [item]
            moments = functools.partial(map, Stage().snapshot, subjects)
            yield shots.picture(stage.snapshot(item), step / period % 1, moments)
