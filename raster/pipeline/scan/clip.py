"""Clip: at the near plane before dividing, and at the guard band (Sutherland and Hodgman, 1974), in float64."""

import math

from raster.jit.kernel import device, kernel
from raster.jit.simd import from_bits, ints
from raster.jit.struct import call_kernel
from raster.jit.types import F64x2
from raster.pipeline.scan.record import Scanner
from raster.pipeline.scan.vertices import GUARD_BAND, SPARE_ROW
from raster.pipeline.tiles.record import PIXEL, Tile

_LIMIT = GUARD_BAND + 100
"""Beyond where vertices are flagged, so that rounding never cuts an edge that a neighbour draws whole."""
PLANES = 5
_SNAPPED = 4
"""The column of a polygon that holds a corner's row of `scanner.screen`, or −1 if it has none."""


@device
def load_corner(scanner: Scanner, tile: Tile, polygon: F64x2, corner: int, row: int) -> None:
    """Clip coordinates, from the tile's corner."""
    draw, vertices = scanner.draw, scanner.draw.geometry.vertices
    for axis in range(4):
        polygon[corner, axis] = draw.to_clip[4 * axis + 3]
        for term in range(3):
            coordinate = from_bits(ints(vertices[4 * (scanner.first_vertex + row) + term]))[0]
            polygon[corner, axis] += draw.to_clip[4 * axis + term] * (1.0 * coordinate)
    polygon[corner, 0] -= tile.x * polygon[corner, 3]
    polygon[corner, 1] -= tile.y * polygon[corner, 3]
    polygon[corner, _SNAPPED] = -1 if scanner.screen[4 * row + 3] else row


@device
def clearance(tile: Tile, polygon: F64x2, corner: int, plane: int) -> float:
    """Negative outside the plane."""
    w = polygon[corner, 3]
    if plane == 0:
        distance = tile.lens.nearest * w - polygon[corner, 2]
    else:
        distance = _LIMIT * w + polygon[corner, (plane - 1) >> 1] * (1 if plane & 1 else -1)
    return float(max(distance, 0.0) if polygon[corner, _SNAPPED] >= 0 else distance)


@device
def cut_edge(tile: Tile, polygon: F64x2, inside: int, outside: int, plane: int, result: F64x2, corner: int) -> None:
    """Always from the inside end, so that both triangles on an edge get the same point."""
    near, far = clearance(tile, polygon, inside, plane), clearance(tile, polygon, outside, plane)
    for axis in range(4):
        result[corner, axis] = (polygon[inside, axis] * far - polygon[outside, axis] * near) / (far - near)
    result[corner, _SNAPPED] = -1


@device
def snap(scanner: Scanner, polygon: F64x2, corner: int) -> int:
    """Returns the corner's row of `scanner.screen`."""
    if polygon[corner, _SNAPPED] >= 0:
        return int(polygon[corner, _SNAPPED])
    row = SPARE_ROW + corner
    for axis in range(2):
        place = polygon[corner, axis] / polygon[corner, 3]
        scanner.screen[4 * row + axis] = (
            math.floor((place if abs(place) <= _LIMIT + 1 else _LIMIT) * PIXEL + 0.5) / PIXEL
        )
    scanner.screen[4 * row + 2] = polygon[corner, 2] / polygon[corner, 3]
    return row


@device
def _cannot_show(tile: Tile, corners: F64x2) -> bool:
    """Whether all three corners are beyond one side of the tile, with a pixel to spare."""
    left = right = above = below = True
    for corner in range(3):
        x, y, w = corners[corner, 0], corners[corner, 1], corners[corner, 3]
        left, right = left & (x < -w), right & (x > (tile.width + 1) * w)
        above, below = above & (y < -w), below & (y > (tile.height + 1) * w)
    return left | right | above | below


@kernel
def clip_triangle(scanner: Scanner, tile: Tile) -> None:
    """Clips the triangle of rows `scanner.a`, `scanner.b` and `scanner.c`, and fills what is left."""
    polygon, result, count = scanner.polygons[0], scanner.polygons[1], 3
    for corner, row in enumerate((scanner.a, scanner.b, scanner.c)):
        load_corner(scanner, tile, polygon, corner, row)
    if _cannot_show(tile, polygon):
        return
    # Each plane keeps the corners inside it, and adds one where an edge crosses it.
    for plane in range(PLANES):
        kept = 0
        # Rounding could make a sliver cross a plane more than twice; the bound keeps that within the array.
        for corner in range(count):
            following = corner + 1 if corner + 1 < count else 0
            is_inside = clearance(tile, polygon, corner, plane) >= 0
            if is_inside and kept < len(result):
                for column in range(5):
                    result[kept, column] = polygon[corner, column]
                kept += 1
            if is_inside != (clearance(tile, polygon, following, plane) >= 0) and kept < len(result):
                inside, outside = (corner, following) if is_inside else (following, corner)
                cut_edge(tile, polygon, inside, outside, plane, result, kept)
                kept += 1
        polygon, result, count = result, polygon, kept
    # What is left is convex: fill it as a fan.
    for corner in range(count):
        scanner.b, scanner.c = scanner.c, snap(scanner, polygon, corner)
        if corner == 0:
            scanner.a = scanner.c
        elif corner >= 2:
            call_kernel(scanner.fill_triangle, scanner, tile)
