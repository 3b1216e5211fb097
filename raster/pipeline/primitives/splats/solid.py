"""Splats as a surface, which lies where they have hidden half of a pixel: its depth, ids, hits, diagrams and halo."""

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, Mask, Triple
from raster.jit.memory import load, load_block, store_block
from raster.jit.simd import any_lane, bits_of, floats, ints, normalized, select
from raster.jit.struct import Struct, Table
from raster.jit.types import LANES
from raster.pipeline.effects.halo import under_halo
from raster.pipeline.lens import depth_at, toward_eye
from raster.pipeline.primitives.splats.blend import SOLID
from raster.pipeline.primitives.splats.paint import block_light, store_block_light, touch_block
from raster.pipeline.primitives.splats.record import CLUSTER, COLUMNS, PIXEL_PLANES, Blender, Clusters
from raster.pipeline.primitives.splats.surfaces import nearness_in
from raster.pipeline.resolve.outputs import Arrays, Hits
from raster.pipeline.shade.diagrams import depth_color, id_color
from raster.pipeline.tiles.record import (
    BLOCK_HEIGHT,
    BLOCK_WIDTH,
    FRONT,
    PLANE,
    STRIDE,
    Tile,
    block_x,
    block_y,
    pixel_of,
    row_start,
)
from raster.pipeline.vectors import decoded

DIAGRAMS = ("depth", "normals", "ids")
"""The shadings that show splats as a surface. Every other shows their colours."""
_DEPTH, _NORMALS = DIAGRAMS.index("depth"), DIAGRAMS.index("normals")


class Solid(Struct):
    clusters: Clusters
    blenders: Table[Blender]
    arrays: Arrays
    hits: Hits
    diagram: int
    """Of these three, only the one that its kernel reads is set."""


@device
def _blocks(solid: Solid, tile: Tile) -> int:
    return ((tile.height + 1) >> 1) * COLUMNS if solid.blenders[tile.thread].is_drawn else 0


@device
def _surface(solid: Solid, tile: Tile, block: int) -> tuple[int, Mask, Floats, Ints]:
    """A block's index in the tile; where it is solid; and there the nearness and the number of a splat."""
    pixels, start = solid.blenders[tile.thread].pixels, block * PIXEL_PLANES * LANES
    x, y = block % COLUMNS * BLOCK_WIDTH, block // COLUMNS * BLOCK_HEIGHT
    is_solid = (load(pixels, start) < SOLID) & (block_x() < tile.width - x) & (block_y() < tile.height - y)
    return y * STRIDE + x, is_solid, load(pixels, start + LANES), bits_of(load(pixels, start + 2 * LANES))


@device
def _source(clusters: Clusters, number: int) -> tuple[int, int]:
    """A splat's instance, and its row in the faces."""
    at = 3 * (number // CLUSTER)
    placed = clusters.placed[clusters.sources[at]]
    return placed.instance, placed.cloud.faces[clusters.sources[at + 1] * CLUSTER + number % CLUSTER] + 0


@device
def _normal(tile: Tile, at: int) -> Triple:
    """Splats face the eye, as points do."""
    x, y = pixel_of(at, 0)
    return normalized(
        toward_eye(tile.lens, floats(block_x()) + (tile.x + x + 0.5), floats(block_y()) + (tile.y + y + 0.5))
    )


@kernel
def write_arrays(solid: Solid, tile: Tile) -> None:
    arrays = solid.arrays
    for block in range(_blocks(solid, tile)):
        at, is_solid, nearness, numbers = _surface(solid, tile, block)
        if not any_lane(is_solid):
            continue
        # Where the splats have become solid in front of every mesh, they take the pixel in each array.
        shows, depths = (
            ints(is_solid & (nearness > nearness_in(tile, at))),
            depth_at(tile.lens, nearness) * tile.lens.unit,
        )
        normal = _normal(tile, at)
        for lane in range(LANES):
            if shows[lane]:
                (x, y), (instance, face) = pixel_of(at, lane), _source(solid.clusters, numbers[lane])
                pixel = row_start(tile, y) + x
                if len(arrays.depth):
                    arrays.depth[pixel] = depths[lane]
                if len(arrays.ids):
                    arrays.ids[pixel] = instance
                if len(arrays.triangles):
                    arrays.triangles[pixel] = face
                if len(arrays.normals):
                    arrays.normals[3 * pixel], arrays.normals[3 * pixel + 1] = normal.x[lane], normal.y[lane]
                    arrays.normals[3 * pixel + 2] = normal.z[lane]


@kernel
def record_hits(solid: Solid, tile: Tile) -> None:
    """Keeps each instance's pixel that is closest to the pointer."""
    pointer = solid.hits.pointer
    for block in range(_blocks(solid, tile)):
        at, is_solid, nearness, numbers = _surface(solid, tile, block)
        for lane in range(LANES):
            if ints(is_solid)[lane]:
                (x, y), (instance, face) = pixel_of(at, lane), _source(solid.clusters, numbers[lane])
                hit, distance = (
                    solid.hits.rows[instance],
                    (tile.x + x - pointer[0]) ** 2 + (tile.y + y - pointer[1]) ** 2,
                )
                if distance < hit[0]:
                    hit[0], hit[1], hit[4] = distance, depth_at(tile.lens, nearness)[lane] * tile.lens.unit, face
                    hit[2], hit[3] = tile.x + x + 0.5, tile.y + y + 0.5


@device
def _is_in_front(tile: Tile, at: int, nearness: Floats) -> Mask:
    is_in_front = nearness > nearness_in(tile, at)
    return is_in_front & (nearness > nearness_in(tile, FRONT + at)) if tile.has_layers else is_in_front


@kernel
def draw_diagram(solid: Solid, tile: Tile) -> None:
    blender = solid.blenders[tile.thread]
    for block in range(_blocks(solid, tile)):
        at, is_solid, nearness, numbers = _surface(solid, tile, block)
        shows = is_solid & _is_in_front(tile, at, nearness)
        if not any_lane(shows):
            continue
        if solid.diagram == _DEPTH:
            color = depth_color(tile.lens, depth_at(tile.lens, nearness))
        elif solid.diagram == _NORMALS:
            color = decoded(_normal(tile, at) * 127.5 + 127.5)
        else:
            for lane in range(LANES):
                blender.lanes[lane] = _source(solid.clusters, numbers[lane])[0] if ints(shows)[lane] else 0
            color = id_color(load(blender.lanes, 0))
        light, alpha = block_light(tile, at)
        store_block_light(tile, at, select(shows, color, light), select(shows, 1.0, alpha))
        touch_block(tile, block // COLUMNS, block % COLUMNS)


@kernel
def draw_halo(solid: Solid, tile: Tile) -> None:
    for block in range(_blocks(solid, tile)):
        at, is_solid, nearness, _ = _surface(solid, tile, block)
        if any_lane(is_solid):
            cover, is_in_front = select(is_solid, 1.0, 0.0), _is_in_front(tile, at, nearness)
            for plane in range(at, at + 4 * PLANE, PLANE):
                store_block(
                    tile.light, plane, STRIDE, under_halo(load_block(tile.light, plane, STRIDE), cover, is_in_front)
                )
            touch_block(tile, block // COLUMNS, block % COLUMNS)
