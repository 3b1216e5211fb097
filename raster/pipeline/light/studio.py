"""The default environment: a photographer's studio, given by a formula. The camera looks along −z."""

import numpy as np

from raster.arrays import Array, cross, unit
from raster.camera.key_light import KEY_DIRECTION

_FLOOR, _CEILING, _BEHIND_CAMERA = 0.19, 0.33, 0.66
_SOFTBOXES = (
    (KEY_DIRECTION, (0.32, 0.25), 6.0),
    ((0.86, 0.1, 0.5), (0.07, 0.45), 1.8),
    ((0.5, 0.4, -0.77), (0.3, 0.14), 3.0),
    ((-0.9, 0.08, -0.42), (0.05, 0.5), 2.4),
)
"""Key, fill and two rims: toward each, the tangents of its half-width and half-height, and its radiance."""


def _smooth(value: Array) -> Array:
    t = np.clip(value + 0.5, 0, 1)
    smooth: Array = t * t * (3 - 2 * t)
    return smooth


def studio_radiance(directions: Array) -> Array:
    """(…, 3) unit vectors → (…, 3). It is grey, so that it changes no hue."""
    light = _FLOOR + (_CEILING - _FLOOR) * _smooth(directions[..., 1] * 4 + 0.5)
    # A wall behind the camera, so that what faces it reflects as much as it is lit by.
    light += _BEHIND_CAMERA * _smooth((directions[..., 2] - 0.74) * 2.2)
    for toward, halves, radiance in _SOFTBOXES:
        axis = unit(toward)
        right = unit(cross(np.array([0.0, 1, 0]), axis))
        depth, cover = np.maximum(directions @ axis, 1e-6), np.ones(light.shape)
        for side, half in zip((right, cross(axis, right)), halves, strict=True):
            cover *= _smooth((half - abs(directions @ side) / depth) * 12)
        light += radiance * cover
    return np.repeat(light[..., None], 3, axis=-1)
