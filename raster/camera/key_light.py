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


def with_shadow(support: Support, suns: Array, up: Vector) -> Support:
    """A subject together with its shadows on the floor that it stands on. `suns` are (n, 3), toward each light."""

    def reach(directions: Array) -> Array:
        # A point p falls on p − sun · (p·up − floor) / (sun·up), which is linear in p.
        slides = np.vstack([np.zeros(len(directions)), suns @ directions.T / (suns @ up)[:, None]])
        reaches = support(np.vstack([*(directions - slides[..., None] * up), -up]))
        farthest: Array = (reaches[:-1].reshape(slides.shape) - slides * reaches[-1]).max(axis=0)
        return farthest

    return reach
