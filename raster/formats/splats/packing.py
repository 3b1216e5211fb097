"""What the formats of splats share."""

import numpy as np

from raster.arrays import Array

ZEROTH_HARMONIC = 0.28209479
"""Turns a splat's first coefficients into its colour."""
SPLAT_BYTES = 64
"""What a splat counts as, beside its harmonics."""


def smallest_three(words: Array, levels: Array) -> Array:
    """(n,) uint32 → (n, 4) quaternions. Two bits say which part is the largest, and ten give each of the others.

    `levels` (1024,) is what ten bits stand for.
    """
    a, b, c = (levels.astype(np.float32).take(words >> shift & 1023) for shift in (20, 10, 0))
    largest, place = np.sqrt(np.maximum(1 - a * a - b * b - c * c, 0)), words >> 30
    return np.stack(
        [
            np.where(place == 0, largest, a),
            np.where(place == 1, largest, np.where(place < 1, a, b)),
            np.where(place == 2, largest, np.where(place < 2, b, c)),
            np.where(place == 3, largest, c),
        ],
        axis=1,
    )
