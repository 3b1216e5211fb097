"""Where the plane meets the faces: a segment for each triangle that crosses it."""

from typing import Annotated, NamedTuple

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.struct import Struct, Table
from raster.jit.types import F64, I64, F64x2, I32x2
from raster.pipeline.prepare.record import CLUSTER_VERTICES, Geometry
from raster.pipeline.section.planes import CROSSED, ON_PLANE, crossing, ends_of_side, height_of, side_of_cluster

MOST_SEGMENTS = 1 << 23


class Contour(NamedTuple):
    ends: Array
    """(n, 2, 2) in the plane. The solid is on the left of the way from the first to the second."""
    owner: Array
    """(n,) which of the instances."""
    face: Array
    """(n,) the row of its mesh's faces."""


class _Slicing(Struct):
    geometries: Table[Geometry]
    shapes: I64
    planes: F64x2
    to_plane: F64x2
    ends: F64x2
    sources: I32x2
    heights: Annotated[F64, (CLUSTER_VERTICES,)]


def contour_of(geometries: Table[Geometry], shapes: Array, planes: Array, to_plane: Array) -> Contour:
    """For instances of these `shapes`, with their `local_planes` and their (n, 3, 4) matrices to the plane's axes."""
    slicing = _Slicing(geometries=geometries, shapes=shapes, planes=planes, to_plane=to_plane.reshape(-1, 12))
    room, count = 0, 1 << 14
    while count > room:
        if (room := count) > MOST_SEGMENTS:
            raise ValueError(f"the section cuts {count:,} triangles, past the limit of {MOST_SEGMENTS:,}")
        slicing.ends, slicing.sources = np.empty((room, 4)), np.empty((room, 2), np.int32)
        count = _slice(slicing)
    ends, (owner, face) = slicing.ends[:count].reshape(-1, 2, 2), slicing.sources[:count].T
    is_mirrored = np.linalg.det(to_plane[:, :, :3]) < 0
    return Contour(np.where(is_mirrored[owner, None, None], ends[:, ::-1], ends), owner, face)


@device
def _slice_triangle(slicing: _Slicing, instance: int, first_vertex: int, primitive: int, count: int) -> None:
    geometry, heights = slicing.geometries[slicing.shapes[instance]], slicing.heights
    slicing.sources[count, 0], slicing.sources[count, 1] = instance, geometry.faces[primitive]
    for corner in range(3):
        one, other = ends_of_side(geometry, primitive, corner)
        rises = heights[one] <= ON_PLANE
        if rises != (heights[other] <= ON_PLANE):
            low, high = (one, other) if rises else (other, one)
            share, matrix = heights[low] / (heights[low] - heights[high]), slicing.to_plane[instance]
            for row in range(2):
                place = matrix[4 * row + 3]
                for axis in range(3):
                    along = crossing(geometry.vertices, first_vertex + low, first_vertex + high, share, axis)
                    place += matrix[4 * row + axis] * along
                slicing.ends[count, 2 * rises + row] = place


@kernel
def _slice(slicing: _Slicing) -> int:
    """Returns the number of segments, which may be more than there was room for."""
    count, heights = 0, slicing.heights
    for instance in range(len(slicing.shapes)):
        geometry, plane = slicing.geometries[slicing.shapes[instance]], slicing.planes[instance]
        starts, corners = geometry.starts, geometry.corners
        for cluster in range(geometry.cluster_count):
            if side_of_cluster(geometry, cluster, plane) != CROSSED:
                continue
            first_vertex = starts[2 * cluster] + 0
            for vertex in range(starts[2 * cluster + 2] - first_vertex):
                heights[vertex] = height_of(geometry.vertices, first_vertex + vertex, plane)
            for primitive in range(starts[2 * cluster + 1], starts[2 * cluster + 3]):
                kept = 0
                for corner in range(3):
                    kept += heights[corners[4 * primitive + corner]] <= ON_PLANE
                if 0 < kept < 3:
                    if count < len(slicing.ends):
                        _slice_triangle(slicing, instance, first_vertex, primitive, count)
                    count += 1
    return count
