"""The light that follows the camera, and the shadow on the ground that a framing must leave room for."""

import math

import numpy as np

from raster.arrays import Array, Vector, unit
from raster.camera.camera import Camera
from raster.camera.framing import Support, upright_axes

KEY_DIRECTION = (-0.45, 0.62, 0.64)
"""Toward the default rig's main light, in camera space."""
_LEAST_ELEVATION = math.radians(50)
"""A lower light would throw a shadow so long that the model beside it looked small."""


def key_over_ground(camera: Camera, up: Vector) -> Vector:
    """The direction in the world from which the key light throws its shadow on the ground."""
    toward = unit(KEY_DIRECTION @ camera.axes)
    if toward @ up >= math.sin(_LEAST_ELEVATION):
        return toward
    level = toward - (toward @ up) * up
    level = unit(level) if level @ level > 1e-12 else upright_axes(up)[2]
    return math.cos(_LEAST_ELEVATION) * level + math.sin(_LEAST_ELEVATION) * up


def with_shadow(support: Support, toward_light: Vector, up: Vector) -> Support:
    """A subject together with its shadow on the floor that it stands on."""
    floor = -support(-up[None])[0]

    def reach(directions: Array) -> Array:
        # A point p falls on p − light · (p·up − floor) / (light·up), which is linear in p.
        slide = directions @ toward_light / (toward_light @ up)
        solid, shadow = support(np.vstack([directions, directions - slide[:, None] * up])).reshape(2, -1)
        farthest: Array = np.maximum(solid, shadow + slide * floor)
        return farthest

    return reach
