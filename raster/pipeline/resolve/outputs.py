"""From a tile to the frame's depth, ids, triangles and normals, and to a pick's hits."""

from typing import Annotated, Any

import numpy as np

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Lanes, Triple
from raster.jit.memory import gather, store
from raster.jit.simd import dot, maximum, select, triple
from raster.jit.struct import Struct
from raster.jit.types import F32, F64, I32, LANES, F64x2
from raster.pipeline.cull.record import DRAW, FIRST_PRIMITIVE, INSTANCE, ITEM, PLACEMENT, Visible
from raster.pipeline.lens import Lens, depth_at
from raster.pipeline.prepare.record import CLUSTER_BITS, CLUSTER_PRIMITIVES
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import ONE, stage
from raster.pipeline.tiles.record import Tile, nearest_at, pixel_of, row_start, touched


class Arrays(Struct):
    """Flat, and empty if they are not drawn."""

    visible: Visible
    placements: I32
    depth: F32
    ids: I32
    triangles: I32
    normals: F32


class Hits(Struct):
    rows: F64x2
    """For each instance: the square of its distance from the pointer, the depth, x, y and the face."""
    pointer: Annotated[F64, (2,)]


@device
def put(array: Any, at: int, values: Lanes, room: int) -> None:
    """Stores as many lanes as there is room for."""
    if room >= LANES:
        store(array, at, values)
    else:
        for lane in range(room):
            array[at + lane] = values[lane]


@kernel
def write_depth(arrays: Arrays, tile: Tile) -> None:
    for y in range(tile.height):
        start, (left, right) = row_start(tile, y), touched(tile, y)
        for x in range(left, right, LANES):
            nearness, ids = nearest_at(tile, x, y)
            depth = select(ids >= 0, depth_at(tile.lens, nearness) * tile.lens.unit, np.inf)
            put(arrays.depth, start + x, depth, tile.width - x)


@kernel
def write_ids(arrays: Arrays, tile: Tile) -> None:
    for y in range(tile.height):
        start, (left, right) = row_start(tile, y), touched(tile, y)
        for x in range(left, right, LANES):
            ids = nearest_at(tile, x, y)[1]
            draws = gather(arrays.visible.items, (maximum(ids, 0) >> CLUSTER_BITS) * ITEM + DRAW)
            instances = gather(arrays.placements, select(ids >= 0, draws, 0) * PLACEMENT + INSTANCE)
            put(arrays.ids, start + x, select(ids >= 0, instances, -1), tile.width - x)


@device
def _face_of(visible: Visible, primitive_id: int) -> int:
    at = (primitive_id >> CLUSTER_BITS) * ITEM
    faces = visible.draws[visible.items[at + DRAW]].geometry.faces
    return int(faces[visible.items[at + FIRST_PRIMITIVE] + (primitive_id & CLUSTER_PRIMITIVES - 1)])


@kernel
def write_triangles(arrays: Arrays, tile: Tile) -> None:
    for y in range(tile.height):
        start, (left, right) = row_start(tile, y), touched(tile, y)
        for x in range(left, right):
            primitive_id = nearest_at(tile, x, y)[1][0]
            arrays.triangles[start + x] = _face_of(arrays.visible, primitive_id) if primitive_id >= 0 else -1


@device
def pixel_in_image(tile: Tile, packet: Packet, lane: int) -> int:
    """A lane's index in the image, or −1 if it shows nothing."""
    x, y = pixel_of(packet.at, lane)
    return row_start(tile, y) + x if packet.samples[lane] and x < tile.width and y < tile.height else -1


@stage(branches=True)
def store_normals(arrays: Arrays, tile: Tile, packet: Packet, unit_normal: Triple) -> None:
    # A triangle that float32 cannot resolve from here has none.
    normal, normals = select(dot(unit_normal, unit_normal) < 2.0, unit_normal, triple(0.0, 0.0, 0.0)), arrays.normals
    for lane in range(LANES):
        at = 3 * pixel_in_image(tile, packet, lane)
        if at >= 0:
            normals[at], normals[at + 1], normals[at + 2] = normal.x[lane], normal.y[lane], normal.z[lane]


@stage(branches=True)
def store_depth(arrays: Arrays, lens: Lens, tile: Tile, packet: Packet, depth: Floats) -> None:
    """For a primitive that the Z-buffer holds nearer than it is."""
    for lane in range(LANES):
        at = pixel_in_image(tile, packet, lane)
        if at >= 0 and depth[lane] == depth[lane]:
            arrays.depth[at] = depth[lane] * lens.unit


@stage(branches=True)
def record_hits(
    hits: Hits, visible: Visible, lens: Lens, tile: Tile, packet: Packet, depth: Floats, alpha: Floats = ONE
) -> None:
    """Keeps a pixel of each instance: the closest to the pointer, and there the nearest."""
    hit, depths = hits.rows[packet.draw.instance], depth * lens.unit
    for lane in range(LANES):
        x, y = pixel_of(packet.at, lane)
        distance = (tile.x + x - hits.pointer[0]) ** 2 + (tile.y + y - hits.pointer[1]) ** 2
        is_better = distance < hit[0] or (distance == hit[0] and depths[lane] < hit[1])
        if is_better and alpha[lane] > 0 and pixel_in_image(tile, packet, lane) >= 0:
            hit[0], hit[1], hit[2], hit[3] = distance, depths[lane], packet.x[lane], packet.y[lane]
            hit[4] = _face_of(visible, packet.ids[lane])
