"""Splitting a mesh into clusters: runs along a Morton curve, cut where the curve jumps farthest."""

import math
from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.types import F32, F64, I32, I64, LANES, F32x2, I32x2, U8x2
from raster.pipeline.prepare.record import (
    AXIS,
    CENTRE,
    CLUSTER_PRIMITIVES,
    CLUSTER_VERTICES,
    HALF,
    RADIUS,
    SPREAD,
    VOLUME,
)
from raster.pipeline.prepare.triples import Point, direction, inner, plus, row, set_row
from raster.pipeline.vectors import NORMAL_STEPS

_FEW_FACES = 20_000
"""A mesh with fewer is likely to be large in the picture, or one of many, and is better culled in smaller clusters."""
_CELLS = (1 << 21) - 1


class Clusters(NamedTuple):
    """The arrays of `Geometry` by the same names, with room for a vector to read past the end."""

    vertices: Array
    origins: Array
    """Each vertex's number in the mesh."""
    corners: Array
    faces: Array
    starts: Array
    volumes: Array


def cluster(positions: Array, box: Array, faces: Array, facing: Array, normals: Array, normal_of: Array) -> Clusters:
    """`box` (2, 3) encloses the positions, and `facing` holds the faces' normals if they are triangles."""
    count = len(faces)
    keys, face_mask = np.empty(count, np.int64), (1 << count.bit_length()) - 1
    longest = CLUSTER_PRIMITIVES if count > _FEW_FACES else CLUSTER_PRIMITIVES // 2
    scale = _CELLS / ((box[1] - box[0]).max() or 1) if count > longest else 0
    _morton_keys(positions, faces, box[0], scale, face_mask, keys)
    keys.sort()
    vertices, origins = np.empty((faces.size + LANES, 4), np.float32), np.empty(faces.size, np.int32)
    corners, order = np.zeros((count + LANES, 4), np.uint8), np.empty(count, np.int32)
    starts = np.zeros((2 * count // longest + 2, 2), np.int32)
    copies = np.full(2 * len(normals), -1, np.int32)
    words = vertices.view(np.int32)
    clusters = _cut(
        keys,
        face_mask,
        longest,
        positions,
        faces,
        facing,
        normals,
        normal_of,
        copies,
        vertices,
        words,
        origins,
        corners,
        order,
        starts,
    )
    used = starts[clusters, 0]
    vertices[used : used + LANES] = 0
    volumes = np.zeros((clusters // LANES + 1) * VOLUME, np.float32)
    _enclose(vertices, facing, order, starts[: clusters + 1], volumes)
    return Clusters(words[: used + LANES], origins[:used], corners, order, starts[: clusters + 1], volumes)


@device
def _spaced(bits: int) -> int:
    """21 bits, each followed by two zeros."""
    bits = (bits | bits << 32) & 0x1F00000000FFFF
    bits = (bits | bits << 16) & 0x1F0000FF0000FF
    bits = (bits | bits << 8) & 0x100F00F00F00F00F
    bits = (bits | bits << 4) & 0x10C30C30C30C30C3
    return (bits | bits << 2) & 0x1249249249249249


@kernel
def _morton_keys(positions: F32x2, faces: I32x2, lowest: F64, scale: float, face_mask: int, keys: I64) -> None:
    """The place of each face's centre on the curve, then its number, which orders those that coincide."""
    sides = faces.shape[1]
    for face in range(len(faces)):
        key = 0
        for axis in range(3):
            total = 0.0
            for corner in range(sides):
                total += positions[faces[face, corner], axis] - lowest[axis]
            key |= _spaced(min(max(int(total * (scale / sides)), 0), _CELLS)) << axis
        keys[face] = key & ~face_mask | face


@device
def _packed(normal: Point, sign: float) -> int:
    x, y, z = direction(normal) if inner(normal, normal) < math.inf else (0.0, 0.0, 0.0)
    word = int(x * sign * NORMAL_STEPS[0] + (NORMAL_STEPS[0] + 1.5)) << 21
    word |= int(y * sign * NORMAL_STEPS[1] + (NORMAL_STEPS[1] + 1.5)) << 10
    return word | int(z * sign * NORMAL_STEPS[2] + (NORMAL_STEPS[2] + 1.5))


@device
def _end_of_run(keys: I64, start: int, longest: int) -> int:
    """At least half of `longest` on."""
    if start + longest >= len(keys):
        return len(keys)
    end, farthest = start + longest, 0
    for cut in range(start + longest // 2, start + longest + 1):
        jump = keys[cut - 1] ^ keys[cut]
        if jump > farthest >> 1:
            end, farthest = cut, max(jump, farthest)
    return end


@kernel
def _cut(
    keys: I64,
    face_mask: int,
    longest: int,
    positions: F32x2,
    faces: I32x2,
    facing: F32x2,
    normals: F32x2,
    normal_of: I32,
    copies: I32,
    vertices: F32x2,
    words: I32x2,
    origins: I32,
    corners: U8x2,
    order: I32,
    starts: I32x2,
) -> int:
    """`copies` holds the latest vertex made with each normal, either way round. `words` is `vertices` as integers."""
    sides, clusters, primitive, used = faces.shape[1], 0, 0, 0
    while primitive < len(keys):
        first, end = used, _end_of_run(keys, primitive, longest)
        while primitive < end and used + sides <= first + CLUSTER_VERTICES:
            face = keys[primitive] & face_mask
            order[primitive] = face
            # Normals that oppose the winding are turned round, so that the winding alone tells which side is seen.
            agreement = 0.0
            for corner in range(3 if sides == 3 else 0):
                agreement += inner(row(normals, normal_of[3 * face + corner]), row(facing, face))
            is_turned = 1 if agreement < 0 else 0
            for corner in range(3):
                # A line or a point repeats its last corner.
                side = min(corner, sides - 1)
                vertex, normal = faces[face, side], normal_of[face * sides + side]
                copy = copies[2 * normal + is_turned]
                if copy < first or origins[copy] != vertex or (sides == 1 and corner == 0):
                    set_row(vertices, used, row(positions, vertex))
                    words[used, 3], origins[used] = _packed(row(normals, normal), 1.0 - 2 * is_turned), vertex
                    copy = copies[2 * normal + is_turned] = used
                    used += 1
                corners[primitive, corner] = copy - first
            primitive += 1
        clusters += 1
        starts[clusters, 0], starts[clusters, 1] = used, primitive
    return clusters


@kernel
def _enclose(vertices: F32x2, facing: F32x2, order: I32, starts: I32x2, volumes: F32) -> None:
    """Each cluster's box, a sphere about its centre, and a cone that holds its faces' normals."""
    for index in range(len(starts) - 1):
        at = index // LANES * VOLUME + index % LANES
        for axis in range(3):
            low, high = np.float32(np.inf), np.float32(-np.inf)
            for vertex in range(starts[index, 0], starts[index + 1, 0]):
                low, high = min(low, vertices[vertex, axis]), max(high, vertices[vertex, axis])
            volumes[at + CENTRE + axis * LANES] = (low + high) / 2
            # Widened by the rounding of its centre.
            volumes[at + HALF + axis * LANES] = (high - low) / 2 + 1e-7 * abs(low + high)
        centre = (
            float(volumes[at + CENTRE]),
            float(volumes[at + CENTRE + LANES]),
            float(volumes[at + CENTRE + 2 * LANES]),
        )
        farthest = 0.0
        for vertex in range(starts[index, 0], starts[index + 1, 0]):
            offset = plus(row(vertices, vertex), centre, -1.0)
            farthest = max(farthest, inner(offset, offset))
        volumes[at + RADIUS] = math.sqrt(farthest)
        if len(facing):
            axis_sum, least = (0.0, 0.0, 0.0), 1.0
            for primitive in range(starts[index, 1], starts[index + 1, 1]):
                axis_sum = plus(axis_sum, row(facing, order[primitive]), 1.0)
            mean = direction(axis_sum)
            for primitive in range(starts[index, 1], starts[index + 1, 1]):
                normal = row(facing, order[primitive])
                if inner(normal, normal) > 0:
                    least = min(least, inner(normal, mean))
            volumes[at + AXIS], volumes[at + AXIS + LANES], volumes[at + AXIS + 2 * LANES] = mean
            volumes[at + SPREAD] = math.sqrt(1 - least * least) + 1e-3 if least > 0 else 2.0
