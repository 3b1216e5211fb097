"""From --clip and --time to a pose."""

from dataclasses import dataclass

from raster.formats.common.clip_names import clip_named
from raster.scene.clips import Clip
from raster.scene.scene import Scene


@dataclass(frozen=True)
class Moment:
    """None is not given."""

    clip: str | None = None
    """A name, a number from 0, or "none"."""
    time: float | None = None
    allows_still: bool = False
    """Whether a model with no clips is shown as it is, as it must be in a batch of all kinds."""

    def clip_of(self, scene: Scene) -> Clip | None:
        return None if self.allows_still and not scene.clips else clip_named(scene.clips, self.clip)

    def pose(self, scene: Scene) -> None:
        """With neither flag it stays at rest, and with no time it is at the clip's start."""
        if (self.clip, self.time) != (None, None) and (clip := self.clip_of(scene)):
            scene.pose(clip, clip.start if self.time is None else self.time)
