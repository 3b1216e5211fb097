"""The camera over time: at rest, gliding to another view, playing a motion, or under way."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from raster.caching import cached
from raster.camera.camera import Camera
from raster.camera.motions import Motion
from raster.camera.transforms import IDENTITY
from raster.scene.graph import NodePath
from viewer.interaction.navigation import blended, freed, looked
from viewer.interaction.riding import Mount
from viewer.interaction.shot import Placement, Shot
from viewer.interaction.walking import Walker


@dataclass
class _Glide:
    start: Camera
    goal: Camera
    seconds: float
    eases_in: bool
    elapsed: float = 0.0

    @property
    def share(self) -> float:
        t = self.elapsed / self.seconds
        return t * t * (3 - 2 * t) if self.eases_in else 1 - (1 - t) ** 3


@dataclass
class Playback:
    name: str
    motion: Motion
    subject: NodePath
    seconds: float
    t: float = 0.0
    paused: bool = False

    @cached
    def turns_subject(self) -> bool:
        """Such a motion leaves the camera to the user."""
        return (pose := self.motion(0.5)).transform is not IDENTITY or pose.spread is not None

    def posed(self, shot: Shot, t: float) -> Shot:
        pose = self.motion(t)
        if pose.spread is not None:
            return shot.having(explode=pose.spread * (shot.options.explode or 1))
        if not self.turns_subject:
            return replace(shot, camera=pose.camera)
        placement = Placement.of(shot.posed().flat(), self.subject)
        return replace(shot, preview=(placement.edge, placement.moved(pose.transform)))


class View:
    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        self.playback: Playback | None = None
        self.velocity = np.zeros(3)
        """Of flight, in the world, where 1 is full speed."""
        self.pace: float | None = None
        """The height of the view when flight began, which its speed follows."""
        self.walker: Walker | None = None
        self.ride: Mount | None = None
        self.ridden: NodePath = ()
        self.has_roamed = False
        """Whether the user has left the framed view behind, so that "it" is what they look at."""
        self.needs_pivot = False
        """Whether the target is now just a point in the air."""
        self.before_tree: tuple[Camera, Camera] | None = None
        """The camera that the tree's panel would have cropped, and the one that took its place."""
        self._glide: _Glide | None = None

    @property
    def is_gliding(self) -> bool:
        return self._glide is not None

    @property
    def goal(self) -> Camera:
        """Where the camera is going, so that changes in quick succession add up."""
        return self._glide.goal if self._glide else self.camera

    def change(self, move: Callable[[Camera], Camera]) -> None:
        """Moves the camera at once. A glide carries on from there."""
        self._take_over()
        self.carry(move)

    def look(self, rightward: float, upward: float) -> None:
        self.change(lambda camera: looked(camera, rightward, upward))
        self.roam()

    def roam(self) -> None:
        self.has_roamed = self.needs_pivot = not self.ride

    def carry(self, move: Callable[[Camera], Camera]) -> None:
        """As `change`, for a move that is not the user's."""
        self.camera = move(freed(self.camera))
        if self._glide:
            self._glide.start, self._glide.goal = move(self._glide.start), move(freed(self._glide.goal))

    def glide(self, goal: Camera, seconds: float, eases_in: bool = True) -> None:
        self._take_over()
        self._halt()
        if seconds > 0:
            self._glide = _Glide(self.camera, goal, seconds, eases_in and not self._glide)
        else:
            self.camera, self._glide = goal, None

    def play(self, playback: Playback) -> None:
        self._halt()
        self.playback, self._glide, self.ride = playback, None, None

    def stop(self, seconds: float) -> None:
        """Ends the motion, and glides back to where it began."""
        if playback := self.playback:
            self.playback = None
            if not playback.turns_subject:
                self.glide(playback.motion(0).camera, seconds)

    def advance(self, seconds: float) -> None:
        if glide := self._glide:
            glide.elapsed += seconds
            if glide.elapsed < glide.seconds:
                self.camera = blended(glide.start, glide.goal, glide.share)
            else:
                self.camera, self._glide = glide.goal, None
        if (playback := self.playback) and not playback.paused:
            playback.t = (playback.t + seconds / playback.seconds) % 1
            if not playback.turns_subject:
                self.camera = playback.motion(playback.t).camera

    def _halt(self) -> None:
        self.velocity, self.pace, self.walker = np.zeros(3), None, None

    def _take_over(self) -> None:
        if self.playback and not self.playback.turns_subject:
            self.playback = None
