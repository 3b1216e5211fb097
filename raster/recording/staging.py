"""Where the camera of an animation goes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from raster.arrays import Array
from raster.camera.camera import Camera
from raster.camera.framing import Support, box_of, facing
from raster.camera.motion_framing import framed_for, opening_fov
from raster.camera.motion_pose import Motion
from raster.camera.motions import make_motion
from raster.options import DEFAULT_VIEW, Options, Size, ViewName
from raster.scene.scales import above_bars, scales_shown
from raster.scene.snapshot import Snapshot
from raster.scene.subject import with_shadows

Moments = Callable[[], Iterable[Snapshot]]
"""Each pose that must be in the picture. They are made afresh, since all at once might not fit in memory."""


def support_of(moments: Moments) -> Support:
    def reach(directions: Array) -> Array:
        shown = (moment.support(directions) for moment in moments() if len(moment.flat().shown()))
        farthest: Array = reduce(np.maximum, shown, np.full(len(directions), -np.inf))
        return np.where(np.isinf(farthest), 0, farthest)

    return reach


@dataclass(frozen=True)
class Staging:
    name: str
    """Of a motion, or of a file of keyframes."""
    options: Options
    ellipse: float
    reframe: bool
    view: ViewName | None = None

    def motion(self, scene: Snapshot, moments: Moments, camera: Camera | None) -> Motion:
        """From `camera`, or else the scene's own, or else one that frames every moment."""
        is_fixed, start = camera is not None and not self.reframe, None if self.view else camera or scene.camera
        if start is None or self.reframe:
            support = support_of(lambda: (moment.having(vars(self.options)) for moment in moments()))
            start = start or facing(scene.up, self.view or DEFAULT_VIEW, opening_fov(self.name))
            framing = partial(self._framing, scene, support, start)
            start = above_bars(framing, self.options.size, len(scales_shown(scene.flat(), self.options.color_bar)))
        centre, up = start.target, start.up
        if is_fixed and (start.size or any(start is own for own in scene.cameras)):
            # Such a camera is only a pose: its up tilts with it, and its target is anywhere along its view.
            centre, up = box_of(scene.support).mean(axis=0), scene.up
        width, height = self.options.size
        return make_motion(
            self.name, start, centre, up, aspect=width / height, ellipse=self.ellipse, from_camera=is_fixed
        )

    def _framing(self, scene: Snapshot, support: Support, camera: Camera, size: Size) -> Camera:
        camera = replace(camera, shift=(0, 0)) if size != self.options.size else camera
        shadow = partial(with_shadows, lights=scene.lights, up=scene.up, camera=camera) if self.options.ground else None
        if shadow and scene.lights is not None and self.name == "orbit":
            # Lights that stand still throw a shadow that does, which is then just part of the subject.
            return framed_for(self.name, camera, shadow(support), size, self.ellipse)
        return framed_for(self.name, camera, support, size, self.ellipse, shadow)
