"""Whether a mesh is closed and wound outward, so that no back face of it can be seen from outside."""

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.types import F64, I32, I64, U8, F32x2, I32x2


def are_solid(points: Array, welded: Array, normals: Array, face_starts: Array) -> Array:
    """For each mesh of a pack. `normals` are as long as their faces are large."""
    solid = np.zeros(len(face_starts) - 1, np.uint8)
    _find_solids(
        points, welded, normals, face_starts, np.arange(len(points), dtype=np.int32), np.zeros(len(points)), solid
    )
    return solid


@device
def _signed_hash(start: int, end: int) -> int:
    """Of a directed edge: its reverse has the negative."""
    mixed = (min(start, end) << 32 | max(start, end)) * 0x2545F4914F6CDD1D
    mixed = (mixed ^ (mixed >> 29)) * 0x61C8864680B583EB
    return (mixed ^ (mixed >> 32)) * ((start < end) - (start > end))


@device
def _shell_of(parents: I32, vertex: int) -> np.uint32:
    """The find of a union-find, with path halving (Tarjan and van Leeuwen, 1984)."""
    at = np.uint32(vertex)
    while parents[at] != at:
        parents[at] = parents[np.uint32(parents[at])]
        at = np.uint32(parents[at])
    return at


@kernel
def _find_solids(
    points: F32x2, faces: I32x2, normals: F32x2, face_starts: I64, parents: I32, volumes: F64, solid: U8
) -> None:
    for mesh in range(len(solid)):
        start, end = max(face_starts[mesh], 0), face_starts[mesh + 1]
        # Closed: each edge is crossed as often one way as the other.
        balance = 0
        for face in range(start, end):
            for side in range(3):
                balance += _signed_hash(faces[face, side] + 0, faces[face, (side + 1) % 3] + 0)
        if balance:
            continue
        # Join the vertices into shells, each named by its lowest.
        for face in range(start, end):
            one = _shell_of(parents, faces[face, 0])
            for side in range(1, 3):
                other = _shell_of(parents, faces[face, side])
                one, higher = (one, other) if one < other else (other, one)
                parents[higher] = one
        # Outward: each shell encloses a positive volume, by the divergence theorem.
        for face in range(start, end):
            shell = _shell_of(parents, faces[face, 0])
            corner, volume = np.uint32(faces[face, 0]), 0.0
            for axis in range(3):
                volume += normals[face, axis] * (points[corner, axis] - points[shell, axis])
            volumes[shell] += volume
        # A shell's lowest vertex is a corner of one of its faces, and any other vertex has no volume.
        is_solid = True
        for face in range(start, end):
            for side in range(3):
                is_solid &= volumes[np.uint32(faces[face, side])] >= 0
        solid[mesh] = is_solid
