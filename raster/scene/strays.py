"""Finding the few points, far from all the rest, that scanners and photogrammetry leave behind."""

import numpy as np

from raster.arrays import Array

_SAMPLE = 4096
_CORE = (5, 95)
"""Percentiles along each axis. The box between them gives the cloud's size, whatever its strays."""
_COMPANY = 20
"""So many different points within a cloud's size or two of each other are a real part, however far off."""
_MOST_SHARE = 0.02
"""More lone points than this are what the cloud is like."""
_FARTHEST_CELL = 1 << 19
_CELL_KEYS = np.array([1 << 42, 1 << 21, 1])
_NEIGHBOURS = (np.indices((3, 3, 3)).reshape(3, -1).T - 1) @ _CELL_KEYS


def stray_rows(points: Array, bounds: Array) -> Array:
    """The rows of (n, 3) points, within (2, 3) `bounds`, that are both far from the bulk and nearly alone."""
    # Steps of the golden ratio, since a scanner's rows would keep time with any even step.
    sample = points[(np.arange(_SAMPLE) * 0.6180339887498949 % 1 * len(points)).astype(np.intp)]
    low, high = np.sort(sample, axis=0)[[_SAMPLE * share // 100 for share in _CORE]].astype(np.float64)
    centre, size = (low + high) / 2, (high - low).max()
    if not size or np.abs(bounds - centre).max() <= 1.5 * size:
        return np.zeros(0, np.intp)
    is_far = np.zeros(len(points), bool)
    for along, middle in zip(points.T, centre, strict=True):
        is_far |= (along < middle - 1.5 * size) | (along > middle + 1.5 * size)
    far = np.flatnonzero(is_far)
    # A scanner writes every return that it missed as one and the same point.
    distinct, which = np.unique(points[far], axis=0, return_inverse=True)
    cells = np.rint((distinct - centre) / size).clip(-_FARTHEST_CELL, _FARTHEST_CELL).astype(np.int64) @ _CELL_KEYS
    keys, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
    # A cell beside one with company counts too, or the tip of a mast would be cut off.
    is_stray = (_around(keys, _around(keys, counts) >= _COMPANY) == 0)[cell]
    strays: Array = far[is_stray[which.ravel()]]
    return strays if is_stray.sum() <= _MOST_SHARE * len(points) else strays[:0]


def _around(keys: Array, values: Array) -> Array:
    """For each cell, the sum of the values in it and in the 26 that touch it."""
    total = np.zeros(len(keys), np.int64)
    for step in _NEIGHBOURS:
        found = np.searchsorted(keys, keys + step).clip(max=len(keys) - 1)
        total += values[found] * (keys[found] == keys + step)
    return total
