"""How long an animation is, and which moment of a clip each of its frames shows."""

import math
from dataclasses import dataclass

import numpy as np

from raster.camera.motion_names import DEFAULT_FPS, DEFAULT_FRAMES
from raster.output.names import check_fps
from raster.scene.clips import Clip
from raster.scene.snapshot import Snapshot

MOST_FRAMES = 100_000
"""That a clip's own length may ask for."""
_USUAL_SECONDS = DEFAULT_FRAMES / DEFAULT_FPS
_LONG_GIF_FPS = 20
"""For one that is longer than usual, since a GIF's frames are so large."""
_LEAST_SECONDS = 0.8 * _USUAL_SECONDS
"""Of a camera's motion. A shorter clip is repeated, so that the camera does not whirl."""
_PROBES = np.arange(1, 17) * 0.6180339887498949 % 1
"""Shares of a clip that no regular beat keeps time with."""


@dataclass(frozen=True)
class Loop:
    frames: int
    fps: float
    clip: Clip | None = None
    repeats: int = 1

    def seconds(self, step: int) -> float:
        """On the clip's clock. Its end is left out, as that is where the next loop starts."""
        start, end = (self.clip.start, self.clip.end) if self.clip else (0, 0)
        return start + (end - start) * (step * self.repeats % self.frames) / self.frames

    def moment(self, scene: Snapshot, step: int) -> Snapshot:
        return scene.posed(self.clip, self.seconds(step)) if self.clip else scene

    def moments(self) -> list[int]:
        """The steps that show different poses."""
        return list(range(self.frames // math.gcd(self.frames, self.repeats) if self.clip else 1))


def check_timing(frames: int | None, fps: float | None) -> None:
    if frames is not None and (frames < 1 or frames != int(frames)):
        raise ValueError(f"frames is a whole number from 1 up, not {frames}")
    check_fps(DEFAULT_FPS if fps is None else fps)


def plan_loop(clip: Clip | None, has_motion: bool, frames: int | None, fps: float | None, is_gif: bool) -> Loop:
    """A whole number of the clip's loops. Whichever of `frames` and `fps` is not given keeps it at its true speed."""
    check_timing(frames, fps)
    length = clip.end - clip.start if clip else 0
    if not length:
        return Loop(int(frames or (DEFAULT_FRAMES if has_motion else 1)), fps or DEFAULT_FPS, clip)
    length = max(length, 1e-3)
    if frames and fps:
        return Loop(int(frames), fps, clip, max(1, round(frames / fps / length)))
    repeats = math.ceil(_LEAST_SECONDS / length) if has_motion else 1
    if frames is None:
        usual = _LONG_GIF_FPS if is_gif and repeats * length > _USUAL_SECONDS else DEFAULT_FPS
        frames = max(1, round(min(repeats * length * (fps or usual), 2 * MOST_FRAMES)))
        if frames > MOST_FRAMES:
            raise ValueError(f"a clip of {length:g} s is past the limit of {MOST_FRAMES:,} frames: give their number")
    return Loop(int(frames), fps or float(np.clip(frames / (repeats * length), 0.01, 1000)), clip, repeats)


def moves_something(scene: Snapshot, clip: Clip) -> bool:
    """Some clips move only a camera, or only what is not read."""
    first, rows = scene.posed(clip, clip.start).flat(), scene.flat().tree.instances
    for share in _PROBES:
        flat = scene.posed(clip, clip.start + share * (clip.end - clip.start)).flat()
        if (flat.world[rows] != first.world[rows]).any() or (flat.visible != first.visible).any():
            return True
        shapes = zip(flat.mesh.tolist(), first.mesh.tolist(), strict=True) if len(flat.tree.rigged) else ()
        pairs = ((flat.meshes[now], first.meshes[then]) for now, then in set(shapes))
        if flat.lights != first.lights or any(a is not b and (a.vertices != b.vertices).any() for a, b in pairs):
            return True
    return False
