"""The light that a white matte surface gives back, as a formula in its normal, which is quicker than a look-up.

Spherical harmonics to the second order are a quadric (Ramamoorthi and Hanrahan, 2001). They would smear a sun round to
the far side, so Lambert's cosine toward the brightest direction is fitted along with them.
"""

from dataclasses import dataclass

import numpy as np

from raster.arrays import Array
from raster.pipeline.light.prefilter import BRIGHTEST


@dataclass(frozen=True, eq=False)
class Irradiance:
    quadrics: Array
    """(3, 4, 4): for each channel, a symmetric matrix on (x, y, z, 1)."""
    sun_direction: Array
    sun_light: Array

    def seen(self, rotation: Array, gain: float) -> "Irradiance":
        """From a space that the (3, 3) `rotation` takes to this one."""
        turn = np.eye(4)
        turn[:3, :3] = rotation
        return Irradiance(turn.T @ self.quadrics @ turn * gain, self.sun_direction @ rotation, self.sun_light * gain)


def fitted_irradiance(normals: Array, values: Array, sun_direction: Array) -> Irradiance:
    """To (n, 3) values at (n, 3) normals, by least squares. Errors are relative, so that the shade is true too."""
    points = np.column_stack([normals, np.ones(len(normals))])
    products = (points[:, :, None] * points[:, None, :]).reshape(-1, 16)
    terms = np.column_stack([products, np.maximum(normals @ sun_direction, 0)])
    weights = 1 / (values.sum(axis=1, keepdims=True) + (0.2 * values.mean() or 1))
    factors = np.linalg.lstsq(terms * weights, values * weights, rcond=1e-4)[0]
    # No sum of terms may overflow in half precision.
    factors /= max(abs(factors).sum(axis=0).max() / BRIGHTEST, 1)
    return Irradiance(factors[:16].T.reshape(3, 4, 4), sun_direction, factors[16])
