"""Drawing only what the plane keeps. Clusters on one side are dropped or drawn whole, so few pay for the test.

A primitive that crosses is cut into pieces, and each piece goes through its kind's own scan under the whole one's id.
So it is shaded as if it were whole.
"""

import math
from typing import Annotated

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.simd import bits_of, floats
from raster.jit.struct import Struct, Table, aligned_zeros, call_kernel
from raster.jit.types import F64, I32, LANES, F64x2
from raster.pipeline.cull.record import (
    BOTTOM,
    DRAW,
    FIRST_PRIMITIVE,
    ITEM,
    KIND,
    PRIMITIVES,
    TOP,
    Culling,
    Draw,
    Kind,
    Visible,
)
from raster.pipeline.prepare.record import CLUSTER_BITS, CLUSTER_VERTICES, Geometry
from raster.pipeline.scan.record import Scanner
from raster.pipeline.section.planes import (
    CROSSED,
    ON_PLANE,
    REMOVED,
    coordinate,
    crossing,
    ends_of_side,
    height_of,
    side_of_cluster,
)
from raster.pipeline.tiles.record import HALO, LAYERED, Tile
from raster.pipeline.workspace import Workspace

_OVERSHOOT = 1 / 96
"""Pixels by which walls pass the plane. They and their caps are snapped apart, which would leave cracks."""


class _Piece(Struct):
    """One thread's room for a draw of one primitive."""

    draw: Draw
    geometry: Geometry
    heights: Annotated[F64, (CLUSTER_VERTICES,)]


class Trim(Struct):
    visible: Visible
    planes: F64x2
    """For each draw."""
    is_crossed: I32
    """For each item."""
    pieces: Table[_Piece]


class _Trimmed(Struct):
    trim: Trim
    whole: Kind


def trimming(
    planes: Array, visible: Visible, kinds: list[Kind], workspace: Workspace, threads: int
) -> tuple[Trim, list[Kind]]:
    """And for each kind of primitive, the kind that draws what is kept of it."""
    trim = Trim(
        visible=visible,
        planes=planes,
        is_crossed=workspace.array("is_crossed", len(visible.items) // ITEM),
        pieces=workspace.per_thread(threads, _new_piece),
    )
    trimmed = []
    for kind in kinds:
        settings = _Trimmed(trim=trim, whole=kind)
        trimmed.append(kind.copy(scans=[_scan_kept.address] * 2, settings=settings.address))
        vars(trimmed[-1])["_held"] = settings
    return trim, trimmed


def _new_piece(_thread: int) -> _Piece:
    words = aligned_zeros(2 * LANES, np.int32)
    geometry = Geometry(vertices=aligned_zeros(8 * LANES, np.int32), corner_words=words, corners=words.view(np.uint8))
    return _Piece(draw=Draw(geometry=geometry), geometry=geometry)


@kernel
def trim_items(trim: Trim, culling: Culling) -> None:
    """Empties the boxes of the items that are wholly removed, so that no bin takes them."""
    items = culling.visible.items
    for number in range(len(culling.batches)):
        batch = culling.batches[number]
        for index in range(batch.first_draw, batch.end_draw):
            if culling.placements[index, KIND] < len(culling.kinds) // 2:
                continue
            draw, cluster = culling.visible.draws[index], 0
            for item in range(draw.first_id >> CLUSTER_BITS, draw.end_id >> CLUSTER_BITS):
                while draw.geometry.starts[2 * cluster + 1] != items[item * ITEM + FIRST_PRIMITIVE]:
                    cluster += 1
                side = side_of_cluster(draw.geometry, cluster, trim.planes[index])
                trim.is_crossed[item] = side == CROSSED
                if side == REMOVED:
                    items[item * ITEM + TOP] = items[item * ITEM + BOTTOM] = 0
                    batch.primitive_count -= 0 if draw.group == HALO else items[item * ITEM + PRIMITIVES]


@device
def _overshoot(draw: Draw, tile: Tile, vertex: int) -> float:
    """In the geometry's units, near a vertex."""
    w, scale = 1.0 * draw.to_clip[15], 1e-60
    for axis in range(3):
        w += draw.to_clip[12 + axis] * coordinate(draw.geometry.vertices, vertex, axis)
        for row in range(3):
            scale += 1.0 * draw.to_camera[4 * row + axis] * draw.to_camera[4 * row + axis] / 3
    return float(_OVERSHOOT * abs(tile.lens.ray[2]) * max(w, 0.0) / math.sqrt(scale))


@device
def _cut(piece: _Piece, draw: Draw, tile: Tile, first_vertex: int, primitive: int) -> int:
    """Leaves the corners of what is kept in the piece, and returns their number (Sutherland and Hodgman, 1974)."""
    geometry, heights, kept, count = draw.geometry, piece.heights, piece.geometry.vertices, 0
    for corner in range(geometry.sides):
        one, other = ends_of_side(geometry, primitive, corner)
        is_kept = heights[one] <= ON_PLANE
        if is_kept:
            for axis in range(4):
                kept[4 * count + axis] = geometry.vertices[4 * (first_vertex + one) + axis]
            count += 1
        # A line has one side, not two.
        if is_kept != (heights[other] <= ON_PLANE) and (geometry.sides == 3 or corner == 0):
            low, high = (one, other) if is_kept else (other, one)
            share = (_overshoot(draw, tile, first_vertex + high) - heights[low]) / (heights[high] - heights[low])
            for axis in range(3):
                place = crossing(geometry.vertices, first_vertex + low, first_vertex + high, share, axis)
                kept[4 * count + axis] = bits_of(floats(place))[0]
            count += 1
    return count


@device
def _stand_in(piece: _Piece, draw: Draw) -> None:
    """Gives the piece all that a scan reads of a draw."""
    own = piece.draw
    for cell in range(16):
        own.to_clip[cell] = draw.to_clip[cell]
    for cell in range(12):
        own.to_camera[cell] = draw.to_camera[cell]
    own.surface, own.kind, own.handedness, own.cull = draw.surface, draw.kind, draw.handedness, draw.cull
    own.decal, own.has_offset, piece.geometry.sides = draw.decal, draw.has_offset, draw.geometry.sides


@kernel
def _scan_kept(trimmed: _Trimmed, scanner: Scanner, tile: Tile) -> None:
    trim, settings, item = trimmed.trim, trimmed.whole.settings, scanner.first_id >> CLUSTER_BITS
    scan = trimmed.whole.scans[1 if tile.group == LAYERED else 0]
    if not trim.is_crossed[item]:
        call_kernel(scan, settings, scanner, tile)
        return
    piece, draw, plane = trim.pieces[tile.thread], scanner.draw, trim.planes[trim.visible.items[item * ITEM + DRAW]]
    first_id, first_primitive, count = scanner.first_id, scanner.first_primitive, scanner.primitive_count
    first_vertex, vertex_count, geometry = scanner.first_vertex, scanner.vertex_count, draw.geometry
    for vertex in range(vertex_count):
        piece.heights[vertex] = height_of(geometry.vertices, first_vertex + vertex, plane)
    _stand_in(piece, draw)
    start, sides = 0, geometry.sides
    for place in range(count + 1):
        kept = 0
        for corner in range(sides if place < count else 0):
            vertex = geometry.corners[4 * (first_primitive + place) + corner] + 0 if sides > 1 else place
            kept += piece.heights[vertex] <= ON_PLANE
        if kept == sides:
            continue
        # The run of whole primitives that ends here. Each point is its own vertex.
        if start < place:
            scanner.draw, scanner.first_id, scanner.primitive_count = draw, first_id + start, place - start
            scanner.first_primitive, scanner.vertex_count = first_primitive + start, vertex_count
            scanner.first_vertex = first_vertex + (start if sides == 1 else 0)
            call_kernel(scan, settings, scanner, tile)
        start = place + 1
        # And this one's pieces, as a fan.
        if kept:
            corners = _cut(piece, draw, tile, first_vertex, first_primitive + place)
            scanner.draw, scanner.first_id, scanner.primitive_count = piece.draw, first_id + place, 1
            scanner.first_primitive, scanner.first_vertex, scanner.vertex_count = 0, 0, corners
            for fan in range(corners - sides + 1):
                piece.geometry.corner_words[0] = (fan + 1) << 8 | (fan + 2) << 16
                call_kernel(scan, settings, scanner, tile)
