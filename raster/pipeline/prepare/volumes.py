"""What clusters have that depends on the pose: their vertices, and the boxes, spheres and cones that cull them."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, Triple, inline
from raster.jit.memory import gather_named_rows, load, load_rows, store_rows
from raster.jit.simd import (
    dot,
    floats,
    from_bits,
    lane_numbers,
    maximum,
    minimum,
    normalized,
    select,
    sqrt,
    triple,
    truncated,
)
from raster.jit.types import F32, I32, I64, LANES, U8, F32x2, I32x2
from raster.pipeline.prepare.clusters import Clusters
from raster.pipeline.prepare.record import AXIS, CENTRE, CLUSTER_VERTICES, HALF, NORMAL_STEPS, RADIUS, SPREAD, VOLUME
from raster.pipeline.prepare.sharing import share
from raster.pipeline.prepare.triples import area_normal, gather_vectors, unit

_NO_CONE = 2.0
"""A spread that no line of sight is outside."""


def volume_places(clusters: Clusters) -> Array:
    """Where each cluster's volume starts. Eight share a block, and each mesh starts a new one."""
    counts = np.diff(clusters.firsts)
    blocks = -(-counts // LANES)
    lanes = np.arange(clusters.firsts[-1]) + np.repeat(
        LANES * (np.cumsum(blocks) - blocks) - clusters.firsts[:-1], counts
    )
    places: Array = lanes // LANES * VOLUME + lanes % LANES
    return places


def place_clusters(
    clusters: Clusters, places: Array, points: Array, normals: Array, has_cones: bool, threads: int
) -> tuple[Array, Array]:
    """`Geometry.vertices` and `Geometry.volumes` for a whole pack. `normals` has a row to spare."""
    # The corners in spare lanes may name any vertex of a full cluster.
    vertices = np.empty((len(clusters.origins) + CLUSTER_VERTICES, 4), np.float32)
    vertices[-LANES - CLUSTER_VERTICES :] = 0
    volumes = np.zeros((places[-1] // VOLUME + 1) * VOLUME, np.float32)
    arrays = clusters.starts, clusters.origins, clusters.normal_rows, clusters.corners.ravel(), places
    share(threads, len(places), _place, *arrays, points, normals, has_cones, vertices, volumes)
    return vertices.view(np.int32).ravel(), volumes


@inline
def _packed(normal: Triple) -> Ints:
    x, y, z = (truncated(part * steps + (steps + 1.5)) for part, steps in zip(normal.parts, NORMAL_STEPS, strict=True))
    return x << 21 | y << 10 | z


def _across(combine: Callable[[Any, Any], Any], values: Floats) -> Floats:
    """Combines the lanes, into every lane."""
    return floats(functools.reduce(combine, [values[lane] for lane in range(LANES)]))


@inline
def _box(low: Triple, high: Triple) -> tuple[Triple, Triple]:
    """The centre, and the half-size widened by the centre's rounding, from each lane's extremes."""
    low, high = Triple(*(_across(minimum, x) for x in low.parts)), Triple(*(_across(maximum, x) for x in high.parts))
    return (low + high) * 0.5, (high - low) * 0.5 + Triple(*map(abs, (low + high).parts)) * 1e-7


@inline
def _extended(low: Triple, high: Triple, point: Triple) -> tuple[Triple, Triple]:
    return Triple(*map(minimum, low.parts, point.parts)), Triple(*map(maximum, high.parts, point.parts))


@inline
def _greatest(values: Floats) -> Floats:
    return _across(maximum, values)


@inline
def _sum(vectors: Triple) -> Triple:
    return Triple(*(_across(operator.add, part) for part in vectors.parts))


@inline
def _corner(vertices: Any, corners: Any, first: Any) -> Triple:
    return Triple(*gather_named_rows(vertices, corners, first)[:3])


@device
def _write(volumes: F32, at: int, vector: Triple) -> None:
    volumes[at], volumes[at + LANES], volumes[at + 2 * LANES] = vector.x[0], vector.y[0], vector.z[0]


@device
def _enclose_normals(vertices: F32x2, corners: U8, start: int, end: int, axis: Triple) -> float:
    """The sine of the widest angle between the axis and a face's normal (Shirman and Abi-Ezzi, 1993)."""
    cosines = floats(1.0)
    for first in range(start, end, LANES):
        a, b = _corner(vertices, corners, 4 * first), _corner(vertices, corners, 4 * first + 1)
        normal = unit(area_normal(a, b, _corner(vertices, corners, 4 * first + 2)))
        counts = (lane_numbers() < end - first) & (dot(normal, normal) > 0.5)
        cosines = minimum(cosines, select(counts, dot(normal, axis), 1.0))
    cosine = -_greatest(-cosines)
    return select(cosine > 0.0, sqrt(maximum(1.0 - cosine * cosine, 0.0)) + 1e-3, _NO_CONE)[0]  # type: ignore[no-any-return]


@kernel
def _place(
    starts: I32x2,
    origins: I32,
    normal_rows: I32,
    corners: U8,
    places: I64,
    points: F32x2,
    normals: F32x2,
    has_cones: bool,
    vertices: F32x2,
    volumes: F32,
    first_cluster: int,
    end_cluster: int,
) -> None:
    zero = triple(0.0, 0.0, 0.0)
    for cluster in range(first_cluster, end_cluster):
        start, end, at = starts[cluster, 0], starts[cluster + 1, 0], places[cluster]
        # Copy the vertices. Spare lanes write the next cluster's first, just as it does itself.
        low, high, axis = zero + np.inf, zero - np.inf, zero
        for first in range(start, end, LANES):
            point, rows = gather_vectors(points, load(origins, first), 3), load(normal_rows, first)
            normal = unit(gather_vectors(normals, rows >> 1, normals.shape[1])) * select((rows & 1) == 1, -1.0, 1.0)
            normal = select(dot(normal, normal) > 0.5, normal, zero)
            store_rows(vertices, first, 1, point.x, point.y, point.z, from_bits(_packed(normal)))
            # Grow the box. `minimum` and `maximum` pass over NaN.
            is_inside = lane_numbers() < end - first
            low, high = _extended(low, high, select(is_inside, point, zero + np.nan))
            axis += select(is_inside, normal, zero)
        centre, half = _box(low, high)
        _write(volumes, at + CENTRE, centre)
        _write(volumes, at + HALF, half)
        # The sphere is about the box's centre.
        farthest = floats(0.0)
        for first in range(start, end, LANES):
            x, y, z, _ = load_rows(vertices, first)
            offset = triple(x, y, z) - centre
            farthest = maximum(farthest, select(lane_numbers() < end - first, dot(offset, offset), 0.0))
        volumes[at + RADIUS] = sqrt(_greatest(farthest))[0]
        # The cone is about the mean of the vertices' normals.
        volumes[at + SPREAD] = _NO_CONE
        if has_cones:
            axis = normalized(_sum(axis))
            _write(volumes, at + AXIS, axis)
            volumes[at + SPREAD] = _enclose_normals(
                vertices[start:], corners, starts[cluster, 1], starts[cluster + 1, 1], axis
            )
