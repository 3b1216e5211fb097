"""The plane as each instance sees it, and which side of it things are on."""

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device
from raster.jit.simd import from_bits, ints
from raster.jit.types import F64, I32, LANES
from raster.pipeline.prepare.record import CENTRE, HALF, VOLUME, Geometry

ON_PLANE = -2e-6
"""In a geometry's units. What is higher is removed, so a face in the plane always is, however it was rounded."""
KEPT, CROSSED, REMOVED = range(3)


def to_world(world: Array, geometries: Array) -> Array:
    """(n, 4, 4) from the units of these rows of `Geometry`."""
    origin, unit = geometries["placement"][:, :3], geometries["placement"][:, 3]
    matrices: Array = world * np.column_stack([unit, unit, unit, np.ones(len(unit))])[:, None]
    matrices[:, :, 3] += np.einsum("nij,nj->ni", world[:, :, :3], origin)
    return matrices


def local_planes(plane: Array, matrices: Array, geometries: Array) -> tuple[Array, Array]:
    """(n, 4) each of which gives the height over the plane in its geometry's units; and the side that each is on."""
    with np.errstate(all="ignore"):
        planes = plane @ matrices
        slopes = np.linalg.norm(planes[:, :3], axis=1)
        planes = np.nan_to_num(planes / np.where(slopes > 0, slopes, 1)[:, None]).clip(-1e30, 1e30)
    boxes = geometries["box"]
    middle, reach = (planes[:, :3] * boxes[:, :3]).sum(1) + planes[:, 3], (abs(planes[:, :3]) * boxes[:, 3:]).sum(1)
    return planes, np.where(middle + reach < 2 * ON_PLANE, KEPT, np.where(middle - reach > 0, REMOVED, CROSSED))


@device
def side_of_cluster(geometry: Geometry, cluster: int, plane: F64) -> int:
    at, middle, reach = cluster // LANES * VOLUME + cluster % LANES, plane[3], 0.0
    for axis in range(3):
        middle += plane[axis] * geometry.volumes[at + CENTRE + axis * LANES]
        reach += abs(plane[axis]) * geometry.volumes[at + HALF + axis * LANES]
    return KEPT if middle + reach < 2 * ON_PLANE else REMOVED if middle - reach > 0 else CROSSED


@device
def ends_of_side(geometry: Geometry, primitive: int, corner: int) -> tuple[int, int]:
    corners, at = geometry.corners, 4 * primitive
    return corners[at + corner] + 0, corners[at + (corner + 1) % geometry.sides] + 0


@device
def coordinate(vertices: I32, vertex: int, axis: int) -> float:
    return float(np.float64(from_bits(ints(vertices[4 * vertex + axis]))[0]))


@device
def height_of(vertices: I32, vertex: int, plane: F64) -> float:
    x, y, z = coordinate(vertices, vertex, 0), coordinate(vertices, vertex, 1), coordinate(vertices, vertex, 2)
    return float(plane[0] * x + plane[1] * y + plane[2] * z + plane[3])


@device
def crossing(vertices: I32, kept: int, removed: int, share: float, axis: int) -> float:
    """Always from the kept end, so that both faces on an edge get the same point."""
    start = coordinate(vertices, kept, axis)
    return start + (coordinate(vertices, removed, axis) - start) * min(share, 1.0)
