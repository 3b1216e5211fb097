"""A triangle's attributes as planes over the image.

With a pixel as the origin of clip space, the areas between a triangle's corners are proportional to its
perspective-correct barycentric coordinates there (Olano and Greer, 1997). They need no division by W, and so no
clipping, and they are linear across the image. Small triangles are evaluated at each pixel; large ones are set up once
a frame, as a value and two slopes.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from raster.jit.kernel import kernel
from raster.jit.lanes import Floats, Triple, inline
from raster.jit.memory import read_rows, store_rows
from raster.jit.simd import clamp, cross, dot, minimum, sqrt
from raster.jit.struct import Struct
from raster.jit.types import F32, LANES
from raster.pipeline.cull.record import Culling, Draw
from raster.pipeline.lens import Lens
from raster.pipeline.prepare.record import Geometry
from raster.pipeline.primitives.corners import Corners, corner_uv, from_pixel, rows_of
from raster.pipeline.scan.record import Scanner
from raster.pipeline.shade.record import Packet
from raster.pipeline.vectors import blended, rotated, row_times, unpacked_vertex

if TYPE_CHECKING:
    from raster.pipeline.canvas import Canvas

PLANE_ROWS = 5
"""Rows of four floats that hold a large triangle's normal and texture coordinates."""
MOST_PLANES = 1 << 19


class Planes(Struct):
    lens: Lens
    rows: F32
    count: int


def planes_of(canvas: "Canvas") -> Planes:
    rows = canvas.workspace.array("planes", 4 * PLANE_ROWS * MOST_PLANES, np.float32)
    planes = Planes(lens=canvas.view.lens, rows=rows, count=_number_planes(canvas.culling))
    if planes.count:
        canvas.set_up_items(_set_up_planes, planes)
    return planes


@kernel
def _number_planes(culling: Culling) -> int:
    """For the draws of large triangles, while there is room."""
    count = 0
    for index in range(culling.halo_start):
        draw = culling.visible.draws[index]
        draw.planes = count - draw.first_id
        draw.has_planes &= draw.geometry.sides == 3 and draw.end_id + draw.planes <= MOST_PLANES
        count += (draw.end_id - draw.first_id) * draw.has_planes
    return count


@inline
def shared_plane(packet: Packet) -> Any:
    """The number of the one triangle of a packet that `is_uniform`."""
    return (packet.ids[0] + packet.draw.planes,)


@inline
def plane_of_each_lane(packet: Packet) -> Any:
    return tuple(packet.ids[lane] + packet.draw.planes for lane in range(LANES))


@inline
def scanned_rows(scanner: Scanner, first: Any) -> Any:
    """As `corner_rows`, for eight triangles of the item that is being scanned. The last fills up the lanes."""
    places = (minimum(first + lane, scanner.primitive_count - 1) for lane in range(LANES))
    geometry = scanner.draw.geometry
    return rows_of(geometry, [(scanner.first_vertex, scanner.first_primitive + place) for place in places])


@inline
def corners_of(geometry: Geometry, rows: Any) -> tuple[Any, Any]:
    """The three positions and the three normals."""
    positions, normals = zip(*(unpacked_vertex(read_rows(geometry.vertices, corner)) for corner in rows), strict=True)
    return positions, normals


@inline
def area_slopes(to_clip: Any, corners: Corners, xs: Triple, ys: Triple) -> tuple[Triple, Triple]:
    ws = Triple(*(row_times(to_clip, 3, at) for at in corners))
    return cross(ys, ws), cross(ws, xs)


@inline
def summed(values: Triple) -> Floats:
    return values.x + values.y + values.z


@inline
def area_planes(lens: Lens, draw: Draw, corners: Corners) -> tuple[Triple, Triple, Triple]:
    """The three areas at the image's origin, and their slopes across and down."""
    to_clip = draw.to_clip
    # From a corner's own pixel, where the areas are exact, and then carried to the image's origin.
    w = row_times(to_clip, 3, corners[0])
    x = clamp(row_times(to_clip, 0, corners[0]) / w, 0.0, lens.width)
    y = clamp(row_times(to_clip, 1, corners[0]) / w, 0.0, lens.height)
    xs, ys = from_pixel(to_clip, corners, x, y)
    across, down = area_slopes(to_clip, corners, xs, ys)
    # Where a triangle shows, its areas are negative from the front: so the normals come out facing the eye.
    scale = -1.0 / sqrt(dot(across, across) + dot(down, down) + 1e-36)
    return (cross(xs, ys) - across * x - down * y) * scale, across * scale, down * scale


@inline
def _set_up_normals(planes: Planes, draw: Draw, rows: Any, at: Any) -> tuple[Triple, Triple, Triple]:
    """Returns the planes of the three areas."""
    corners, normals = corners_of(draw.geometry, rows)
    areas = area_planes(planes.lens, draw, corners)
    for row, plane in enumerate(areas):
        normal = rotated(draw.normal_matrix, blended(plane, *normals))
        store_rows(planes.rows, at + row, PLANE_ROWS, *normal.parts, summed(plane))
    return areas


@inline
def _set_up_uv(planes: Planes, draw: Draw, rows: Any, at: Any, areas: tuple[Triple, Triple, Triple]) -> None:
    (value, across, down), (us, vs) = areas, corner_uv(draw.geometry, rows, 0)
    store_rows(planes.rows, at + 3, PLANE_ROWS, dot(across, us), dot(across, vs), dot(down, us), dot(down, vs))
    store_rows(planes.rows, at + 4, PLANE_ROWS, dot(value, us), dot(value, vs), summed(across), summed(down))


@kernel
def _set_up_planes(planes: Planes, scanner: Scanner) -> None:
    draw = scanner.draw
    for first in range(0, scanner.primitive_count * draw.has_planes, LANES):
        rows, at = scanned_rows(scanner, first), (scanner.first_id + first + draw.planes) * PLANE_ROWS
        areas = _set_up_normals(planes, draw, rows, at)
        if len(draw.geometry.uv):
            _set_up_uv(planes, draw, rows, at, areas)
