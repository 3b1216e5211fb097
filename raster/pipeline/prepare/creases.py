"""Where a surface is smooth and where it is sharp: which faces each corner's normal is the sum of."""

import math
from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.types import F32, I32, LANES, F32x2, I32x2

_NEIGHBOURS = 32
"""Faces that a corner is compared with, a bit for each, so that the hub of a huge fan does not take quadratic time."""
_RECENT_FANS = 8
_OPPOSITE = -0.999
"""The cosine between faces that lie back to back."""


class Fans(NamedTuple):
    """A fan is some of the faces round one vertex, which share a normal there."""

    count: int  # type: ignore[assignment]
    spans: Array
    """(fans, 4) where each starts in `faces`, how many follow, and a bit for each of those that belongs to it."""
    faces: Array
    """Those round each vertex in turn."""
    angles: Array
    """Each one's angle at that vertex."""


def find_fans(corners: Array, vertex_count: int, normals: Array, angles: Array, crease: float) -> tuple[Fans, Array]:
    """From the flat, welded corners and what `face_normals` gives. Also returns the fan of each corner."""
    ends, by_vertex = np.zeros(vertex_count + 1, np.int32), np.empty(len(corners), np.int32)
    spans, fan_of_corner = np.empty((len(corners) + LANES, 4), np.int32), np.empty(len(corners), np.int32)
    faces, sorted_angles = np.empty(len(corners), np.int32), np.empty(len(corners), np.float32)
    _sort_corners(corners, angles, ends, by_vertex, faces, sorted_angles)
    count = _group(ends, by_vertex, faces, sorted_angles, normals, math.radians(crease), spans, fan_of_corner)
    spans[count : count + LANES] = 0
    return Fans(count, spans[: count + LANES], faces, sorted_angles), fan_of_corner


@kernel
def _sort_corners(corners: I32, angles: F32x2, ends: I32, by_vertex: I32, faces: I32, sorted_angles: F32) -> None:
    """A counting sort by vertex. `ends` is left with where each vertex's corners end."""
    for corner in range(len(corners)):
        ends[np.uint32(corners[corner] + 1)] += 1
    for vertex in range(1, len(ends)):
        ends[vertex] += ends[vertex - 1]
    for face in range(len(corners) // 3):
        for side in range(3):
            owner = np.uint32(corners[3 * face + side])
            at = np.uint32(ends[owner])
            by_vertex[at], faces[at], sorted_angles[at] = 3 * face + side, face, angles[face, side]
            ends[owner] += 1


@device
def _is_smooth(faces: I32, angles: F32, normals: F32x2, start: int, end: int, least_cosine: float) -> bool:
    """Whether all these faces are near their mean, and that is more than what is left when they cancel."""
    x = y = z = weight = 0.0
    for at in range(start, end):
        face, angle = np.uint32(faces[at]), np.float64(angles[at])
        x, y, z = x + normals[face, 0] * angle, y + normals[face, 1] * angle, z + normals[face, 2] * angle
        weight += normals[face, 3] * angle
    length = math.sqrt(x * x + y * y + z * z)
    is_smooth = length >= 1e-3 * weight
    for at in range(start, end):
        face = np.uint32(faces[at])
        product = normals[face, 0] * x + normals[face, 1] * y + normals[face, 2] * z
        is_smooth &= product >= least_cosine * length * normals[face, 3]
    return is_smooth


@device
def _members(faces: I32, normals: F32x2, own: int, start: int, end: int, least_cosine: float) -> int:
    """A bit for each of these faces that is within the crease angle of `own`."""
    near, acute, has_opposite = 0, 0, False
    for at in range(start, end):
        product, lengths = 0.0, np.float64(normals[faces[at], 3]) * normals[own, 3]
        for axis in range(3):
            product += np.float64(normals[faces[at], axis]) * normals[own, axis]
        near |= (product >= least_cosine * lengths) << (at - start)
        acute |= (product >= 1e-3 * lengths) << (at - start)
        has_opposite |= product < _OPPOSITE * lengths
    # The two sides of a sheet are never smoothed together, whatever the angle.
    return near & acute if has_opposite else near


@kernel
def _group(
    ends: I32, by_vertex: I32, faces: I32, angles: F32, normals: F32x2, crease: float, spans: I32x2, fan_of_corner: I32
) -> int:
    count, end, least_cosine, least_to_mean = 0, 0, math.cos(crease) - 1e-6, math.cos(crease / 2)
    for vertex in range(len(ends) - 1):
        start, end, first_fan = max(end, 0), ends[vertex] + 0, count
        # Most vertices are smooth all round, and have one fan. At the others, each corner finds its own.
        if start < end and _is_smooth(faces, angles, normals, start, end, least_to_mean):
            spans[count, 0], spans[count, 1], spans[count, 2] = start, end - start, -1
            for at in range(start, end):
                fan_of_corner[np.uint32(by_vertex[at])] = count
            count += 1
            continue
        for at in range(start, end):
            low = at - (at - start) % _NEIGHBOURS
            high = min(low + _NEIGHBOURS, end)
            members = _members(faces, normals, faces[at], low, high, least_cosine)
            # Trim the span to its members, since every pose steps through it.
            while low < at and not members & 1:
                low, members = low + 1, members >> 1
            while high > at + 1 and not members >> (high - 1 - low):
                high -= 1
            members = int(np.int32(members))
            # Corners that find the same faces share a fan.
            fan = max(first_fan, count - _RECENT_FANS)
            while fan < count and (spans[fan, 0] != low or spans[fan, 2] != members):
                fan += 1
            if fan == count:
                spans[fan, 0], spans[fan, 1], spans[fan, 2] = low, high - low, members
                count += 1
            fan_of_corner[np.uint32(by_vertex[at])] = fan
    return count
