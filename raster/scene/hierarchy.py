"""A bounding-volume hierarchy over a mesh's triangles, to find those near a place.

Triangles are sorted along a Morton curve (Lauterbach et al. 2009), and each run of them is a leaf of a complete binary
tree. Node n has children 2n and 2n + 1. A deformed mesh keeps its first pose's order, and only its boxes are refitted.
"""

from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.jit.kernel import kernel
from raster.jit.types import I64, F32x2, F64x2, I32x2
from raster.scene.mesh import Mesh

_LEAF = 8
_BITS = 10
"""For each axis of a Morton code."""


class Hierarchy(NamedTuple):
    origin: Array
    size: float
    vertices: Array
    """(n, 3) float32, from `origin` and in units of `size`."""
    faces: Array
    boxes: Array
    """(nodes, 6) each one's lowest and highest corner."""


@memoized()
def hierarchy_of(mesh: Mesh) -> Hierarchy:
    origin, size = mesh.bounds[0], float(np.ptp(mesh.bounds, axis=0).max()) or 1.0
    with np.errstate(over="ignore", invalid="ignore"):  # vertices that no face names
        vertices = ((mesh.vertices - origin) / size).astype(np.float32)
    if first := mesh.first_pose or mesh.twin:
        faces = hierarchy_of(first).faces
    else:
        codes = np.empty(len(mesh.faces), np.int64)
        _morton_codes(vertices, mesh.faces, codes)
        faces = mesh.faces[np.sort(codes) & 0xFFFFFFFF]
    boxes = np.empty((2 << ((len(faces) - 1) // _LEAF).bit_length(), 6), np.float32)
    _fit(vertices, faces, boxes)
    return Hierarchy(origin, size, vertices, faces, boxes)


def triangles_within(mesh: Mesh, placements: Array, reach: Array) -> tuple[Array, Array]:
    """Those of a mesh, at each of (k, 4, 4) placements, that may meet the box from −reach to reach.

    Returns (n, 9) placed corners, and (n,) which placement each is from.
    """
    origin, size, vertices, faces, boxes = hierarchy_of(mesh)
    linear = placements[:, :3, :3]
    matrices = np.dstack([linear * size, linear @ origin + placements[:, :3, 3]]).reshape(-1, 12)
    room, count = -1, 1024
    while count > room:
        room = count
        found, which = np.empty((room, 9), np.float32), np.empty(room, np.int64)
        count = _gather(vertices, faces, boxes, matrices, reach.reshape(1, 3), found, which)
    return found[:count], which[:count]


@kernel
def _morton_codes(vertices: F32x2, faces: I32x2, codes: I64) -> None:
    """Each with its triangle's number in the low 32 bits."""
    for face in range(len(faces)):
        code = 0
        for axis in range(3):
            total = vertices[faces[face, 0], axis] + vertices[faces[face, 1], axis] + vertices[faces[face, 2], axis]
            cell = int(total / 3 * ((1 << _BITS) - 1))
            for bit in range(_BITS):
                code |= (cell >> bit & 1) << (3 * bit + axis)
        codes[face] = code << 32 | face


@kernel
def _fit(vertices: F32x2, faces: I32x2, boxes: F32x2) -> None:
    leaves = len(boxes) // 2
    for node in range(len(boxes) - 1, 0, -1):
        for axis in range(3):
            # A leaf past the last triangle is inside out.
            low, high = 2.0, -1.0
            if node < leaves:
                low = min(boxes[2 * node, axis], boxes[2 * node + 1, axis])
                high = max(boxes[2 * node, 3 + axis], boxes[2 * node + 1, 3 + axis])
            else:
                for face in range((node - leaves) * _LEAF, min((node - leaves + 1) * _LEAF, len(faces))):
                    for corner in range(3):
                        value = vertices[faces[face, corner], axis]
                        low, high = min(low, value), max(high, value)
            boxes[node, axis], boxes[node, 3 + axis] = low, high


@kernel
def _gather(
    vertices: F32x2, faces: I32x2, boxes: F32x2, matrices: F64x2, reach: F64x2, found: F32x2, which: I64
) -> int:
    """Returns how many there are, even if not all fit."""
    leaves, count = len(boxes) // 2, 0
    for placement in range(len(matrices)):
        node = 1
        while node:
            # Does the node's box, once placed, meet the wanted one? (Arvo 1990)
            meets = boxes[node, 0] <= boxes[node, 3]
            for row in range(3):
                low = high = matrices[placement, 4 * row + 3]
                for axis in range(3):
                    factor = matrices[placement, 4 * row + axis]
                    one, other = factor * boxes[node, axis], factor * boxes[node, 3 + axis]
                    low, high = low + min(one, other), high + max(one, other)
                meets &= low <= reach[0, row] and high >= -reach[0, row]
            if meets and node < leaves:
                node *= 2
                continue
            # Place a leaf's triangles.
            first = (node - leaves) * _LEAF
            for face in range(first, min(first + _LEAF, len(faces)) if meets else first):
                if count < len(found):
                    which[count] = placement
                    for at in range(9):
                        vertex, row = faces[face, at // 3], at % 3
                        value = matrices[placement, 4 * row + 3]
                        for axis in range(3):
                            value += matrices[placement, 4 * row + axis] * vertices[vertex, axis]
                        found[count, at] = value
                count += 1
            # Go on to the next sibling of this node or of the nearest one above it.
            while node & 1:
                node >>= 1
            node += node > 0
    return count
