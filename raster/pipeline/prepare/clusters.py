"""Splitting meshes into clusters: runs along a Morton curve, cut where the curve jumps farthest (Lauterbach, 2009)."""

from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.types import F64, I32, I64, LANES, U8, F32x2, F64x2, I32x2, U8x2
from raster.pipeline.prepare.positions import Positions
from raster.pipeline.prepare.record import CLUSTER_PRIMITIVES, CLUSTER_VERTICES

_FEW_FACES = 20_000
"""A mesh with fewer is likely to be large in the picture, or one of many, and is better culled in smaller clusters."""
_CELLS = (1 << 21) - 1


class Clusters(NamedTuple):
    """Of a pack, numbered on from one mesh to the next, with room for a vector to read past each array's end."""

    origins: Array
    """For each vertex of a cluster, the pack's vertex that it copies."""
    normal_rows: Array
    """And twice the row of its normal, plus one if that is turned round."""
    corners: Array
    faces: Array
    starts: Array
    """These three as in `Geometry`."""
    firsts: Array
    """(meshes + 1,) each mesh's first cluster."""


class Curve(NamedTuple):
    keys: Array
    """In order within each mesh: a face's place on the curve, and in the low bits its number in the mesh."""
    face_starts: Array
    face_masks: Array
    longest: Array
    """The most faces in one of each mesh's clusters."""


def morton_curve(positions: Positions, faces: Array, face_starts: Array) -> Curve:
    """Faces that coincide stay in the mesh's order, and so do those of a mesh that fits in one cluster."""
    counts, (lows, highs) = np.diff(face_starts), positions.boxes.transpose(1, 0, 2)
    longest = np.where(counts > _FEW_FACES, CLUSTER_PRIMITIVES, CLUSTER_PRIMITIVES // 2)
    sizes = (highs - lows).max(axis=1)
    scales = (counts > longest) * _CELLS / np.where(sizes > 0, sizes, 1)
    keys, face_masks = np.empty(len(faces), np.int64), (1 << np.frexp(counts)[1].astype(np.int64)) - 1
    _morton_keys(positions.points, faces, face_starts, np.ascontiguousarray(lows), scales, face_masks, keys)
    for start, count in zip(face_starts[:-1][scales > 0].tolist(), counts[scales > 0].tolist(), strict=True):
        keys[start : start + count].sort()
    return Curve(keys, face_starts, face_masks, longest)


def cut_clusters(curve: Curve, faces: Array, of_faces: Array, normals: Array, normal_of_corner: Array) -> Clusters:
    """Each corner takes a row of `normals`. `of_faces` has the faces' own, if those may oppose them."""
    count, meshes = len(faces), len(curve.longest)
    is_turned = np.zeros(count, np.uint8)
    if len(of_faces):
        _find_turned(of_faces, normals, normal_of_corner, is_turned)
    origins, normal_rows = (np.empty(faces.size + LANES, np.int32) for _ in range(2))
    corners, order = np.zeros((count + LANES, 4), np.uint8), np.empty(count, np.int32)
    starts = np.zeros((4 * count // CLUSTER_PRIMITIVES + 2 * meshes + 1, 2), np.int32)
    copies, firsts = np.full(2 * len(normals), -1, np.int32), np.zeros(meshes + 1, np.int64)
    _cut(*curve, faces, normal_of_corner, is_turned, copies, origins, normal_rows, corners, order, starts, firsts)
    used = starts[firsts[-1], 0]
    origins[used : used + LANES], normal_rows[used : used + LANES] = origins[0], 0
    return Clusters(
        origins[: used + LANES], normal_rows[: used + LANES], corners, order, starts[: firsts[-1] + 1], firsts
    )


@device
def _spread_bits(bits: int) -> int:
    """21 bits, each followed by two zeros."""
    bits = (bits | bits << 32) & 0x1F00000000FFFF
    bits = (bits | bits << 16) & 0x1F0000FF0000FF
    bits = (bits | bits << 8) & 0x100F00F00F00F00F
    bits = (bits | bits << 4) & 0x10C30C30C30C30C3
    return (bits | bits << 2) & 0x1249249249249249


@kernel
def _morton_keys(
    points: F32x2, faces: I32x2, face_starts: I64, lows: F64x2, scales: F64, face_masks: I64, keys: I64
) -> None:
    sides = faces.shape[1]
    for mesh in range(len(scales)):
        start, scale, face_mask = face_starts[mesh], scales[mesh] / sides, face_masks[mesh]
        for face in range(start, face_starts[mesh + 1]):
            # Interleave the bits of the cell that holds the face's centroid.
            key = 0
            for axis in range(3):
                total = 0.0
                for corner in range(sides):
                    total += points[faces[face, corner], axis] - lows[mesh, axis]
                key |= _spread_bits(min(max(int(total * scale), 0), _CELLS)) << axis
            keys[face] = key & ~face_mask | face - start


@kernel
def _find_turned(of_faces: F32x2, normals: F32x2, normal_of_corner: I32, is_turned: U8) -> None:
    """Normals that oppose their face's winding are turned round, so that the winding alone tells which side is seen."""
    for face in range(len(is_turned)):
        agreement = 0.0
        for corner in range(3 * face, 3 * face + 3):
            for axis in range(3):
                agreement += np.float64(normals[normal_of_corner[corner], axis]) * of_faces[face, axis]
        is_turned[face] = agreement < 0


@device
def _end_of_run(keys: I64, start: int, end: int, longest: int) -> int:
    """At least half of `longest` on, where neighbouring keys differ in the highest bit."""
    if start + longest >= end:
        return end
    best, farthest = start + longest, 0
    for cut in range(start + longest // 2, start + longest + 1):
        jump = keys[cut - 1] ^ keys[cut]
        if jump > farthest >> 1:
            best, farthest = cut, max(jump, farthest)
    return best


@kernel
def _cut(
    keys: I64,
    face_starts: I64,
    face_masks: I64,
    longest: I64,
    faces: I32x2,
    normal_of_corner: I32,
    is_turned: U8,
    copies: I32,
    origins: I32,
    normal_rows: I32,
    corners: U8x2,
    order: I32,
    starts: I32x2,
    firsts: I64,
) -> None:
    """`copies` holds the latest vertex that was made with each normal, either way round."""
    sides, clusters, primitive, used = faces.shape[1], 0, 0, 0
    for mesh in range(len(longest)):
        first_face, end_face, face_mask = face_starts[mesh], face_starts[mesh + 1], face_masks[mesh]
        while primitive < end_face:
            # Fill a cluster, until the run ends or its vertices might not fit.
            first_vertex, end = used, _end_of_run(keys, primitive, end_face, longest[mesh])
            while primitive < end and used + sides <= first_vertex + CLUSTER_VERTICES:
                order[primitive] = keys[primitive] & face_mask
                face = first_face + order[primitive]
                for corner in range(3):
                    # A line or a point repeats its last corner.
                    side = min(corner, sides - 1)
                    vertex, normal = faces[face, side], 2 * normal_of_corner[face * sides + side] + is_turned[face]
                    # Copy the vertex, unless this cluster has it already with the same normal.
                    copy = copies[normal]
                    if copy < first_vertex or origins[copy] != vertex or (sides == 1 and corner == 0):
                        origins[used], normal_rows[used] = vertex, normal
                        copy = copies[normal] = used
                        used += 1
                    corners[primitive, corner] = copy - first_vertex
                primitive += 1
            clusters += 1
            starts[clusters, 0], starts[clusters, 1] = used, primitive
        firsts[mesh + 1] = clusters
