"""Vertex normals: the faces round a vertex, weighted by area and angle, leaving out those beyond a crease."""

import math

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.types import F32, I32, F32x2
from raster.pipeline.prepare.triples import Point, direction, inner, outer, plus, row, set_row
from raster.scene.mesh import Mesh

_MOST_NEIGHBOURS = 32
"""Faces that a corner looks at, so that the hub of a huge fan does not take quadratic time."""


def face_normals(positions: Array, faces: Array) -> Array:
    """(t, 3), of unit length or zero."""
    normals = np.empty((len(faces), 3), np.float32)
    _face_normals(positions, faces.ravel(), normals)
    return normals


def corner_normals(mesh: Mesh, positions: Array, welded: Array, facing: Array) -> tuple[Array, Array]:
    """Normals (k, 3) of any length, and the row of them that each corner of the flattened faces takes."""
    corners = mesh.faces.ravel()
    given = np.zeros((len(positions), 3), np.float32) if mesh.normals is None else mesh.normals
    if mesh.kind != "triangles":
        return given, corners
    if mesh.normals is not None:
        with np.errstate(over="ignore", invalid="ignore"):
            lengths = np.abs(given) @ np.ones(3, np.float32)
        usable = (lengths > 0) & (lengths < np.inf)
        if usable.all():
            return given, corners
    last_corner, earlier_corner = np.full(len(positions), -1, np.int32), np.empty(len(corners), np.int32)
    weights, normals = np.empty(len(corners), np.float32), np.empty((len(corners), 3), np.float32)
    _weigh_corners(positions, welded.ravel(), last_corner, earlier_corner, weights)
    chosen = np.empty(len(corners), np.int32)
    count = _average(facing, weights, last_corner, earlier_corner, math.radians(mesh.crease_angle), normals, chosen)
    if mesh.normals is None:
        return normals[:count], chosen
    return np.concatenate([normals[:count], given]), np.where(usable[corners], corners + np.int32(count), chosen)


@kernel
def _face_normals(positions: F32x2, corners: I32, normals: F32x2) -> None:
    for face in range(len(normals)):
        a, b, c = (
            row(positions, corners[3 * face]),
            row(positions, corners[3 * face + 1]),
            row(positions, corners[3 * face + 2]),
        )
        set_row(normals, face, direction(outer(plus(b, a, -1.0), plus(c, a, -1.0))))


@device
def _angle(cosine: float) -> float:
    """arccos, to 1e-4 (Abramowitz and Stegun, 4.4.45)."""
    size = min(abs(cosine), 1.0)
    acute = math.sqrt(1 - size) * (1.5707288 + size * (-0.2121144 + size * (0.0742610 - 0.0187293 * size)))
    return acute if cosine >= 0 else math.pi - acute


@kernel
def _weigh_corners(positions: F32x2, corners: I32, last_corner: I32, earlier_corner: I32, weights: F32) -> None:
    """Also threads each vertex's corners into a list."""
    for first in range(0, len(corners), 3):
        a, b, c = row(positions, corners[first]), row(positions, corners[first + 1]), row(positions, corners[first + 2])
        ab, ac = plus(b, a, -1.0), plus(c, a, -1.0)
        normal = outer(ab, ac)
        area = math.sqrt(inner(normal, normal))
        ab, ac, bc = direction(ab), direction(ac), direction(plus(c, b, -1.0))
        weights[first] = area * _angle(inner(ab, ac))
        weights[first + 1] = area * _angle(-inner(ab, bc))
        weights[first + 2] = area * _angle(inner(ac, bc))
        for corner in range(first, first + 3):
            earlier_corner[corner] = last_corner[corners[corner]]
            last_corner[corners[corner]] = corner


@device
def _mean(facing: F32x2, weights: F32, earlier_corner: I32, corner: int, own: Point, least: float, most: int) -> Point:
    """Over up to `most` corners from this one on, of the faces whose cosine to `own` is at least `least`."""
    total = (0.0, 0.0, 0.0)
    while corner >= 0 and most > 0:
        normal = row(facing, corner // 3)
        if inner(normal, own) >= least:
            total = plus(total, normal, np.float64(weights[corner]))
        corner, most = int(earlier_corner[corner]), most - 1
    return direction(total)


@kernel
def _average(
    facing: F32x2, weights: F32, last_corner: I32, earlier_corner: I32, crease: float, normals: F32x2, chosen: I32
) -> int:
    count, least, least_to_mean = 0, math.cos(crease), math.cos(crease / 2)
    for vertex in range(len(last_corner)):
        head = last_corner[vertex] + 0
        if head < 0:
            continue
        # Most vertices are smooth all round, and have one normal.
        mean = _mean(facing, weights, earlier_corner, head, (0.0, 0.0, 0.0), -1.0, len(weights))
        corner, valence, is_smooth = head, 0, True
        while corner >= 0:
            is_smooth &= weights[corner] == 0 or inner(row(facing, corner // 3), mean) >= least_to_mean
            chosen[corner] = count
            corner, valence = earlier_corner[corner], valence + 1
        if is_smooth:
            set_row(normals, count, mean)
            count += 1
            continue
        corner, first = head, count
        while corner >= 0:
            start = head if valence <= _MOST_NEIGHBOURS else corner
            own = row(facing, corner // 3)
            normal = _mean(facing, weights, earlier_corner, start, own, least - 1e-6, _MOST_NEIGHBOURS)
            same = max(first, count - 8)
            while same < count and inner(row(normals, same), normal) < 1 - 2e-7:
                same += 1
            if same == count:
                set_row(normals, count, normal)
                count += 1
            chosen[corner] = same
            corner = earlier_corner[corner]
    return count
