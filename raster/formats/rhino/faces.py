"""Meshes for the faces that Rhino saved none for. `rhino3dm` can find their points, but cannot tessellate."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from raster.arrays import Array
from raster.formats.common.budget import Budget
from raster.formats.common.parts import Faces, Vertices
from raster.formats.common.patches import along_curves, grid_lines, trimmed, whole

_INSET = 1e-6
"""Of a face's extent. A pole has no normal of its own."""


def coordinates(points: Iterable[Any]) -> Array:
    return np.array([(point.X, point.Y, point.Z) for point in points]).reshape(-1, 3)


def polyline(curve: Any) -> Array:
    def points_at(places: Array) -> Array:
        return coordinates(map(curve.PointAt, places.tolist()))[:, None]

    return points_at(along_curves(np.array(curve.SpanVector()), points_at, curve.Degree <= 1))[:, 0]


def tessellated(faces: list[Any], budget: Budget) -> tuple[Vertices, Faces]:
    """As one mesh."""
    columns, count = [], 0
    for face in faces:
        pairs, polygons = _layout(face, budget)
        inner = pairs + (pairs.mean(axis=0) - pairs) * _INSET
        points = coordinates(map(face.PointAt, *pairs.T.tolist()))
        normals = coordinates(map(face.NormalAt, *inner.T.tolist()))
        domains = np.array([(face.Domain(axis).T0, face.Domain(axis).T1) for axis in (0, 1)])
        uv, step = (pairs - domains[:, 0]) / np.ptp(domains, axis=1), -1 if face.OrientationIsReversed else 1
        columns.append((points, normals, uv, polygons.corners[::step] + count, polygons.sides[::step]))
        count += len(pairs)
    points, normals, uv, corners, sides = map(np.concatenate, zip(*columns, strict=True))
    return Vertices(points, normals, uv), Faces(corners, sides)


def _layout(face: Any, budget: Budget) -> tuple[Array, Faces]:
    outer_first = sorted(face.Loops, key=lambda loop: loop.LoopType.name != "Outer")
    edges = [loop for loop in outer_first if loop.LoopType.name in ("Outer", "Inner")]
    loops = [np.concatenate([polyline(trim)[:-1, :2] for trim in loop.Trims]) for loop in edges]
    if face.IsPlanar():
        return trimmed(loops, (), budget)
    low, high = loops[0].min(axis=0), loops[0].max(axis=0)
    knots = [np.clip(face.GetSpanVector(axis), low[axis], high[axis]) for axis in (0, 1)]
    lines = grid_lines(knots, lambda pairs: coordinates(map(face.PointAt, *pairs.T.tolist())))
    is_whole = len(loops) == 1 and edges[0].IsSurfaceBoundary
    return whole(lines, budget) if is_whole else trimmed(loops, lines, budget)
