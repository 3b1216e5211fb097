"""Which of a scene's clips is playing, and where it has got to."""

from collections.abc import Sequence
from dataclasses import dataclass

from raster.scene.clips import Clip
from viewer.interaction.shot import Moment

_SPEEDS = (0.1, 0.25, 0.5, 1, 1.5, 2, 4)
_FRAME = 1 / 30
"""Seconds in a single step."""


@dataclass
class Player:
    clips: Sequence[Clip]
    index: int = 0
    """One past the last clip is the scene as it stands, with none."""
    elapsed: float = 0.0
    """Since the clip's start."""
    speed: float = 1
    paused: bool = False

    @property
    def clip(self) -> Clip | None:
        return self.clips[self.index] if self.index < len(self.clips) else None

    @property
    def length(self) -> float:
        return self.clip.end - self.clip.start if self.clip else 0.0

    @property
    def is_playing(self) -> bool:
        return self.length > 0 and not self.paused

    @property
    def moment(self) -> Moment | None:
        return (self.clip, self.clip.start + self.elapsed) if self.clip else None

    def advance(self, seconds: float) -> None:
        if self.is_playing:
            self.elapsed = (self.elapsed + seconds * self.speed) % self.length

    def start(self, clip: Clip | None, seconds: float | None) -> None:
        """With a time, on the file's own clock, it is paused there."""
        self.index, self.elapsed = self.clips.index(clip) if clip else len(self.clips), 0.0
        if clip and seconds is not None:
            self.elapsed, self.paused = min(max(seconds - clip.start, 0), self.length), True

    def toggle(self) -> None:
        self.index, self.paused = (self.index, not self.paused) if self.clip else (0, False)

    def seek(self, share: float) -> None:
        self.elapsed = min(max(share, 0), 1) * self.length

    def step(self, by: int) -> None:
        """To the next or the previous whole frame, wrapping round."""
        frames = int(self.length / _FRAME + 1e-4) + 1
        self.elapsed, self.paused = min((round(self.elapsed / _FRAME) + by) % frames * _FRAME, self.length), True

    def change_speed(self, by: int) -> None:
        self.speed = _SPEEDS[min(max(_SPEEDS.index(self.speed) + by, 0), len(_SPEEDS) - 1)]

    def next_clip(self) -> None:
        self.index, self.elapsed = (self.index + 1) % (len(self.clips) + 1), 0.0

    def take_up(self, other: "Player") -> None:
        """Goes on where another has got to, if this one has a clip of the same name."""
        names = [clip.name for clip in self.clips]
        if other.clip and other.clip.name in names:
            is_in_place = names[other.index : other.index + 1] == [other.clip.name]
            self.index = other.index if is_in_place else names.index(other.clip.name)
            self.elapsed, self.speed, self.paused = min(other.elapsed, self.length), other.speed, other.paused
        elif other.clips and not other.clip:
            self.index = len(self.clips)
