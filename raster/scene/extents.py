"""How far arrays of points reach."""

import numpy as np

from raster.arrays import Array

_CHUNK = 1 << 16
"""Values per numpy call in passes over a whole mesh, so that temporaries stay in cache."""
_ABREAST = 256
"""Points in one row of a reduction. numpy is quick down long rows, and slow down rows of three."""


def reach(points: Array) -> float:
    """The size of the largest coordinate, or NaN."""
    if points.size < _CHUNK:
        return float(np.maximum.reduce(np.abs(points), None, initial=0))
    return float(np.maximum(points.max(), -points.min()))


def used_by(faces: Array, vertex_count: int) -> Array:
    """Whether some face names each vertex."""
    used, corners = np.zeros(vertex_count, bool), faces.ravel()
    for start in range(0, len(corners), _CHUNK):
        used[corners[start : start + _CHUNK].astype(np.intp)] = True
    return used


def box(points: Array) -> Array:
    """(2, 3): the lowest and highest corner."""
    if whole := len(points) // _ABREAST * _ABREAST:
        rows = points[:whole].reshape(-1, 3 * _ABREAST)
        points = np.concatenate([rows.min(axis=0), rows.max(axis=0), points[whole:].ravel()]).reshape(-1, 3)
    axes = np.ascontiguousarray(points.T)
    return np.array([axes.min(axis=1), axes.max(axis=1)], np.float64)


def support(points: Array, directions: Array) -> Array:
    """(k, 3) → (k,): the greatest dot product of each direction with a point."""
    greatest, step = np.full(len(directions), -np.inf), max(256, _CHUNK // max(1, len(directions)))
    for start in range(0, len(points), step):
        np.maximum(greatest, (directions @ points[start : start + step].astype(np.float64).T).max(axis=1), out=greatest)
    return greatest
