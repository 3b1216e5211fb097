"""Drags. Each is worked out afresh from the press to the cursor, and composed once, on release."""

import math
from dataclasses import dataclass

import numpy as np

from raster.arrays import Matrix, Vector
from raster.camera.camera import Camera
from raster.camera.transforms import about, rotate, scale, translate
from raster.options import Size
from raster.scene.graph import NodePath
from viewer.interaction.events import Point
from viewer.interaction.navigation import freed, orbited, shifted, zoomed
from viewer.interaction.shot import Placement

DRAG_ACTIONS = ("rotate", "move", "scale")

_CLICK_SLACK = 3
"""Points that a hand may slip during a click."""
_DOUBLING_POINTS = 150
_SIZE_RANGE = (1e-6, 1e6)
"""How small and how large scaling can make a part, in spans of the scene."""


@dataclass(frozen=True, eq=False)
class Grip:
    """The part that a drag holds, and the camera, as they were at the press."""

    path: NodePath
    placement: Placement
    centre: Vector
    span: float
    camera: Camera


@dataclass(eq=False)
class Drag:
    action: str
    button: str
    press: Point
    size: Size
    degrees_per_pixel: float
    points_per_pixel: float
    scene_span: float
    grip: Grip | None = None
    """None for a drag of the whole world, which moves the camera."""
    offset: Point = (0, 0)
    started: bool = False
    """False while this may yet be a click."""

    def follow(self, cursor: Point) -> None:
        offset = (cursor[0] - self.press[0], cursor[1] - self.press[1])
        self.started |= math.hypot(*offset) * self.points_per_pixel >= _CLICK_SLACK
        if self.started:
            self.offset = offset

    def camera(self, camera: Camera) -> Camera:
        """What a drag of the whole world makes of a camera."""
        if self.offset == (0, 0):
            return camera
        camera = freed(camera)
        if self.grip:
            return camera
        if self.action == "rotate":
            return orbited(camera, -self.offset[0] * self.degrees_per_pixel, self.offset[1] * self.degrees_per_pixel)
        if self.action == "move":
            return shifted(camera, -self._step(camera, camera.distance))
        return zoomed(camera, self._factor(), self.scene_span)

    def transform(self, grip: Grip) -> Matrix:
        """What the drag makes of the transform above the part."""
        if self.offset == (0, 0):
            return grip.placement.transform
        return grip.placement.moved(self._in_world(grip))

    def _in_world(self, grip: Grip) -> Matrix:
        right, up, backward = grip.camera.axes
        if self.action == "rotate":
            axis = self.offset[0] * up + self.offset[1] * right
            return about(grip.centre, rotate(math.hypot(*self.offset) * self.degrees_per_pixel, axis))
        if self.action == "move":
            depth = float((grip.camera.eye - grip.centre) @ backward)
            # A floor may have its centre behind the camera.
            return translate(*self._step(grip.camera, depth if depth > 0 else grip.camera.distance))
        least, most = (limit * self.scene_span / (grip.span or self.scene_span) for limit in _SIZE_RANGE)
        return about(grip.centre, scale(min(max(self._factor(), min(least, 1)), max(most, 1))))

    def _step(self, camera: Camera, depth: float) -> Vector:
        """How far a point at this depth goes to stay under the cursor."""
        start, end = camera.unproject([(0, 0), self.offset], [depth, depth], self.size)
        return np.asarray(end - start)

    def _factor(self) -> float:
        """Rightward and upward enlarge."""
        return math.pow(2, (self.offset[0] - self.offset[1]) * self.points_per_pixel / _DOUBLING_POINTS)
