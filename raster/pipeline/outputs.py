"""From a tile to the frame's arrays."""

from typing import Any

import numpy as np

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, Lanes
from raster.jit.memory import gather, load, store
from raster.jit.simd import (
    dot,
    from_bits,
    maximum,
    normalized,
    select,
    triple,
    unpaired,
)
from raster.jit.struct import call_kernel
from raster.jit.types import LANES
from raster.pipeline.layout import DRAW, FIRST_PRIMITIVE, ITEM, STRIDE, Job, Tile
from raster.pipeline.prepare.record import CLUSTER_BITS, CLUSTER_PRIMITIVES
from raster.pipeline.vectors import depth_at, pixel_of


@device
def put(array: Any, at: int, values: Lanes, room: int) -> None:
    """Stores as many lanes as there is room for."""
    if room >= LANES:
        store(array, at, values)
    else:
        for lane in range(room):
            array[at + lane] = values[lane]


@device
def touched(tile: Tile, y: int) -> tuple[int, int]:
    """The span of a row in which something may have been drawn."""
    return tile.lefts[y >> 1] + 0, min(tile.rights[y >> 1], tile.width)


@device
def row_start(job: Job, tile: Tile, y: int) -> int:
    return (tile.y + y) * job.lens.width + tile.x


@device
def visible(tile: Tile, x: int, y: int) -> tuple[Floats, Ints]:
    nearness, ids = unpaired(load(tile.keys, y * STRIDE + x))
    return from_bits(nearness), ids


@kernel
def write_depth(job: Job, tile: Tile) -> None:
    for y in range(tile.height):
        start = row_start(job, tile, y)
        left, right = touched(tile, y)
        for x in range(left, right, LANES):
            nearness, ids = visible(tile, x, y)
            depth = select(ids >= 0, depth_at(job.lens, nearness) * job.lens.unit, np.inf)
            put(job.depth, start + x, depth, tile.width - x)


@kernel
def write_ids(job: Job, tile: Tile) -> None:
    for y in range(tile.height):
        start = row_start(job, tile, y)
        left, right = touched(tile, y)
        for x in range(left, right, LANES):
            ids = visible(tile, x, y)[1]
            draws = gather(job.items, (maximum(ids, 0) >> CLUSTER_BITS) * ITEM + DRAW)
            put(job.ids, start + x, select(ids >= 0, gather(job.placements, draws * 3), -1), tile.width - x)


@device
def _face_of(job: Job, primitive_id: int) -> int:
    at = (primitive_id >> CLUSTER_BITS) * ITEM
    faces = job.surfaces[job.draws[job.items[at + DRAW]].surface].geometry.faces
    return int(faces[job.items[at + FIRST_PRIMITIVE] + (primitive_id & CLUSTER_PRIMITIVES - 1)])


@kernel
def write_triangles(job: Job, tile: Tile) -> None:
    for y in range(tile.height):
        start = row_start(job, tile, y)
        left, right = touched(tile, y)
        for x in range(left, right):
            primitive_id = visible(tile, x, y)[1][0]
            job.triangles[start + x] = _face_of(job, primitive_id) if primitive_id >= 0 else -1


@kernel
def write_normals(job: Job, tile: Tile) -> None:
    tile.layer, tile.writes_normals = 0, 1
    call_kernel(job.shade_plane, job, tile)
    tile.writes_normals = 0


@kernel
def store_normals(job: Job, tile: Tile) -> None:
    """A shading stage."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        normal = normalized(packet.normal)
        # A triangle that float32 cannot resolve from here has none.
        normal = select(dot(normal, normal) < 2.0, normal, triple(0.0, 0.0, 0.0))
        for lane in range(LANES):
            x, y = pixel_of(packet.at, lane)
            if packet.samples[lane] and x < tile.width and y < tile.height:
                at = 3 * (row_start(job, tile, y) + x)
                job.normals[at], job.normals[at + 1], job.normals[at + 2] = (
                    normal.x[lane],
                    normal.y[lane],
                    normal.z[lane],
                )


@kernel
def record_hits(job: Job, tile: Tile) -> None:
    """A shading stage that keeps a pixel of each draw: the closest to the pointer, and there the nearest.

    A row of `job.hits` holds the square of that distance, the depth, x, y and the face.
    """
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        is_layered, hit = packet.surface.is_layered, job.hits[packet.draw]
        depths = depth_at(job.lens, packet.nearness) * job.lens.unit
        for lane in range(LANES):
            x, y = pixel_of(packet.at, lane)
            is_hit = packet.samples[lane] and x < tile.width and y < tile.height
            distance = (tile.x + x - job.pointer[0]) ** 2 + (tile.y + y - job.pointer[1]) ** 2
            is_better = distance < hit[0] or (distance == hit[0] and depths[lane] < hit[1])
            if is_hit and is_better and (not is_layered or packet.alpha[lane] > 0):
                hit[0], hit[1], hit[2], hit[3] = distance, depths[lane], packet.x[lane], packet.y[lane]
                hit[4] = _face_of(job, packet.ids[lane])
