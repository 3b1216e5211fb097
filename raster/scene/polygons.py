"""Polygons to triangles. Most are fans; the few that a fan would spill out of have their ears clipped."""

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, cross, ranges

_CHUNK = 1 << 14
"""Polygons per pass, so that temporaries stay in cache."""

_SLACK = 1e-9
"""A fan's triangle that points backward by less than this share of the polygon's area is a rounding error."""

CONCAVE_CORNERS = 50_000
"""The most in a polygon that needs its ears clipped, which takes the square of that where the outline is tangled."""


def triangulate(vertices: Array, corners: Array, counts: Array) -> tuple[Array, Array]:
    """Flat `corners`, with `counts` of them to each polygon → (t, 3) vertex indices and (t,) the polygon of each.

    Triangles come in the polygons' order and are wound as they are. Polygons need not be convex or planar.
    """
    starts = np.cumsum(counts) - counts
    with np.errstate(all="ignore"):
        chunks = [
            _split(vertices, corners, starts[first : first + _CHUNK], counts[first : first + _CHUNK], first)
            for first in range(0, len(counts), _CHUNK)
        ]
    triangles, polygons = zip(*chunks, strict=True)
    return np.concatenate(triangles), np.concatenate(polygons)


def _split(vertices: Array, corners: Array, starts: Array, counts: Array, first_polygon: int) -> tuple[Array, Array]:
    fan = counts - 2
    polygon, firsts = np.repeat(np.arange(len(counts)), fan), np.cumsum(fan) - fan
    second = ranges(starts + 1, fan)
    triangles = np.stack([corners[starts][polygon], corners[second], corners[second + 1]], axis=1)

    a, b, c = (vertices.take(column, axis=0).T.astype(np.float64, order="C") for column in triangles.T)
    areas = cross(b - a, c - a)
    around = np.add.reduceat(areas, firsts, axis=1).take(polygon, axis=1)
    spilled = np.unique(polygon[((areas + _SLACK * around) * around).sum(axis=0) < 0])

    # A quad with a dent is split along its other diagonal.
    quads = spilled[counts[spilled] == 4]
    triangles[firsts[quads], 2] = triangles[firsts[quads] + 1, 2]
    triangles[firsts[quads] + 1, 0] = triangles[firsts[quads], 1]

    keep = np.ones(len(triangles), bool)
    for index in spilled[counts[spilled] > 4].tolist():
        ring = corners[starts[index] : starts[index] + counts[index]]
        ears = ring[clip_ears(vertices[ring], [len(ring)])][: fan[index]]
        if len(ears):
            # Corners that repeat or lie in a line give fewer triangles than a fan has.
            triangles[firsts[index] : firsts[index] + len(ears)] = ears
            keep[firsts[index] + len(ears) : firsts[index] + fan[index]] = False
    polygon = (polygon + first_polygon).astype(np.int32)
    return (triangles, polygon) if keep.all() else (triangles[keep], polygon[keep])


def clip_ears(points: Array, ring_ends: ArrayLike) -> Array:
    """(n, 3) an outline and then its holes, ending at `ring_ends` → (t, 3) rows of `points`, wound as the outline."""
    from mapbox_earcut import triangulate_float64

    if len(points) > CONCAVE_CORNERS:
        raise ValueError(f"a concave polygon has {len(points):,} corners, past the limit of {CONCAVE_CORNERS:,}")
    ends, points = np.asarray(ring_ends, np.uint32), points.astype(np.float64) - points[0]
    outline = points[: ends[0]].T
    normal = cross(outline[:, :-1], outline[:, 1:]).sum(axis=1)
    normal /= np.abs(normal).max()
    across = cross(normal, np.eye(3)[np.abs(normal).argmin()])
    flat = points @ np.array([across, cross(normal, across)]).T
    if not np.isfinite(flat).all():
        return np.zeros((0, 3), np.intp)
    ears: Array = triangulate_float64(flat, ends).reshape(-1, 3)
    u, v = flat[ears[:, 1]] - flat[ears[:, 0]], flat[ears[:, 2]] - flat[ears[:, 0]]
    return ears if (u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]).sum() >= 0 else ears[:, ::-1]
