"""Which edges of a mesh are creases, and which are on its silhouette."""

import math
from dataclasses import dataclass

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.types import F64, I32, U8, F32x2, F64x2, I32x2, I64x2
from raster.pipeline.prepare.normals import face_normals
from raster.pipeline.prepare.positions import positions_of
from raster.scene.adjacency import matched_edges
from raster.scene.packs import Pack
from raster.scene.weld import weld

_CREASE, _LEVEL = math.cos(math.radians(35)), 1 - 1e-7
"""Faces at more of an angle meet in a crease; and those in one plane are never on a silhouette."""
_BENT, _SHARP = 1, 2


@dataclass(frozen=True, eq=False)
class Edges:
    """Of a pack of meshes, with vertices at one place welded."""

    points: Array
    planes: Array
    """(faces, 4)"""
    bent: Array
    """(n, 4) two vertices and the two faces that meet there, the second inverted if they are wound apart."""
    sharp: Array
    """Likewise, for creases, borders and what more than two faces share."""
    spans: Array
    """(meshes, 3, 2) each mesh's rows of `planes`, `bent` and `sharp`."""
    placements: Array


def find_edges(pack: Pack) -> Edges:
    points, placements, _ = positions_of(pack)
    faces = weld(points[:-1], pack.vertex_starts).take(pack.faces)
    a, b, c = faces.T
    kept = np.flatnonzero((a != b) & (b != c) & (c != a))
    faces, starts = faces[kept], np.searchsorted(kept, pack.face_starts)
    planes = face_normals(points, faces)[: len(faces)] if len(faces) else np.zeros((0, 4), np.float32)
    rows, kinds = np.empty((faces.size, 4), np.int32), np.zeros(faces.size, np.uint8)
    _sort_edges(points, faces.ravel(), *matched_edges(faces, len(points)), planes, rows, kinds)
    bent, sharp = np.flatnonzero(kinds & _BENT), np.flatnonzero(kinds & _SHARP)
    bounds = np.column_stack([starts, np.searchsorted(bent, 3 * starts), np.searchsorted(sharp, 3 * starts)])
    spans = np.stack([bounds[:-1], bounds[1:]], axis=2)
    return Edges(points, planes, rows.take(bent, axis=0), rows.take(sharp, axis=0), spans, placements)


@kernel
def _sort_edges(points: F32x2, corners: I32, leaders: I32, uses: I32, planes: F32x2, rows: I32x2, kinds: U8) -> None:
    """Turns the faces' normals into planes, and fills in a row at one half-edge of each edge."""
    for face in range(len(planes)):
        x, y, z = 1.0 * planes[face, 0], 1.0 * planes[face, 1], 1.0 * planes[face, 2]
        scale, planes[face, 3] = 1 / (math.sqrt(x * x + y * y + z * z) + 1e-300), 0
        for axis in range(3):
            planes[face, axis] *= scale
            planes[face, 3] -= planes[face, axis] * points[corners[3 * face], axis]
    for half in range(len(corners)):
        other, face = leaders[half], half // 3
        rows[half, 0], rows[half, 1] = corners[half], corners[half - 2 if half % 3 == 2 else half + 1]
        if uses[other] != 2:
            kinds[half] = _SHARP * (other == half)
        elif other != half:
            is_apart, cosine = corners[half] == corners[other], 0.0
            for axis in range(3):
                cosine += planes[face, axis] * planes[other // 3, axis] * (-1 if is_apart else 1)
            rows[half, 2], rows[half, 3] = face, ~(other // 3) if is_apart else other // 3
            kinds[half] = _SHARP * (cosine < _CREASE) | _BENT * (cosine < _LEVEL)


@device
def _place(points: F32x2, vertex: int, matrix: F64, lines: F64x2, line: int, first: int) -> None:
    for row in range(3):
        place = matrix[4 * row + 3]
        for axis in range(3):
            place += matrix[4 * row + axis] * points[vertex, axis]
        lines[line, first + row] = place


@kernel
def place_lines(
    points: F32x2, planes: F32x2, edges: I32x2, spans: I64x2, matrices: F64x2, eyes: F64x2, facing: U8, lines: F64x2
) -> int:
    """Each instance's edges: all, or if there are `eyes`, those on its silhouette. Returns how many, room or not."""
    count = 0
    for instance in range(len(spans)):
        if len(eyes):
            x, y, z, w = eyes[instance, 0], eyes[instance, 1], eyes[instance, 2], eyes[instance, 3]
            for face in range(spans[instance, 0], spans[instance, 1]):
                facing[face] = planes[face, 0] * x + planes[face, 1] * y + planes[face, 2] * z + planes[face, 3] * w > 0
        for edge in range(spans[instance, 2], spans[instance, 3]):
            other = edges[edge, 3]
            if len(eyes) and facing[edges[edge, 2]] == facing[max(other, ~other)] ^ (other < 0):
                continue
            for end in range(2 * (count < len(lines))):
                _place(points, edges[edge, end], matrices[instance], lines, count, 3 * end)
            count += 1
    return count
