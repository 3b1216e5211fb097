"""A triangle's attributes as planes over the image.

With a pixel as the origin of clip space, the areas between a triangle's corners are proportional to its
perspective-correct barycentric coordinates there (Olano and Greer, 1997). They need no division by W, and so no
clipping, and they are linear across the image. Small triangles are evaluated at each pixel; large ones are set up once
a frame, as a value and two slopes.
"""

from typing import Any

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Triple, inline
from raster.jit.memory import load_triple, read_rows, store, store_rows
from raster.jit.simd import clamp, cross, dot, floats, from_bits, lane_numbers, minimum, sqrt
from raster.jit.types import LANES
from raster.pipeline.layout import FIRST_PRIMITIVE, FIRST_VERTEX, ITEM, PLANE_ROWS, PRIMITIVES, Draw, Job
from raster.pipeline.prepare.record import CLUSTER_BITS, CLUSTER_PRIMITIVES, Geometry
from raster.pipeline.vectors import blended, rotated, row_times, unpacked_normal

Corners = tuple[Triple, Triple, Triple]


@inline
def corner_rows(items: Any, corners: Any, ids: Any, corner: Any) -> Any:
    """For each lane's id, one corner's vertex. Worked out lane by lane, which leaves the vector units free."""
    rows = []
    for lane in range(LANES):
        item = (ids[lane] >> CLUSTER_BITS) * ITEM
        primitive = items[item + FIRST_PRIMITIVE] + (ids[lane] & CLUSTER_PRIMITIVES - 1)
        rows.append(items[item + FIRST_VERTEX] + corners.unsigned(4 * primitive + corner))
    return tuple(rows)


@inline
def _corner(vertices: Any, rows: Any) -> tuple[Triple, Triple]:
    x, y, z, word = read_rows(vertices, rows)
    return Triple(from_bits(x), from_bits(y), from_bits(z)), unpacked_normal(word)


@device
def corners_of(job: Job, geometry: Geometry, ids: Any) -> tuple[Corners, Corners]:
    """The positions and the normals, for an array of eight ids."""
    a, normal_a = _corner(geometry.vertices, corner_rows(job.items, geometry.corners, ids, 0))
    b, normal_b = _corner(geometry.vertices, corner_rows(job.items, geometry.corners, ids, 1))
    c, normal_c = _corner(geometry.vertices, corner_rows(job.items, geometry.corners, ids, 2))
    return (a, b, c), (normal_a, normal_b, normal_c)


@inline
def corner_uv(items: Any, corners: Any, uv: Any, ids: Any, uv_set: Any) -> tuple[Triple, Triple]:
    """u at the three corners, and v."""
    pairs = [read_rows(uv, corner_rows(items, corners, ids, corner), 4, 2 * uv_set, 2) for corner in range(3)]
    return Triple(*(u for u, _ in pairs)), Triple(*(v for _, v in pairs))


@inline
def from_pixel(to_clip: Any, corners: Corners, x: Floats, y: Floats) -> tuple[Triple, Triple]:
    """X at the three corners, and Y, with the pixel as the origin."""

    def column(row: int, pixel: Floats) -> Triple:
        slopes = load_triple(to_clip, 4 * row) - load_triple(to_clip, 12) * pixel
        offset = floats(to_clip[4 * row + 3]) - pixel * to_clip[15]
        return Triple(*(offset + at.x * slopes.x + at.y * slopes.y + at.z * slopes.z for at in corners))

    return column(0, x), column(1, y)


@inline
def area_slopes(to_clip: Any, corners: Corners, xs: Triple, ys: Triple) -> tuple[Triple, Triple]:
    ws = Triple(*(row_times(to_clip, 3, at) for at in corners))
    return cross(ys, ws), cross(ws, xs)


@inline
def summed(values: Triple) -> Floats:
    return values.x + values.y + values.z


@device
def _set_up(job: Job, draw: Draw, geometry: Geometry, first_id: int) -> None:
    corners, normals = corners_of(job, geometry, job.some_ids)
    # From a corner's own pixel, where the areas are exact, and then carried to the image's origin.
    w = row_times(draw.to_clip, 3, corners[0])
    x = clamp(row_times(draw.to_clip, 0, corners[0]) / w, 0.0, job.lens.width)
    y = clamp(row_times(draw.to_clip, 1, corners[0]) / w, 0.0, job.lens.height)
    xs, ys = from_pixel(draw.to_clip, corners, x, y)
    areas = cross(xs, ys)
    across, down = area_slopes(draw.to_clip, corners, xs, ys)
    # Where a triangle shows, its areas are negative from the front: so the normals come out facing the eye.
    at, scale = (first_id + draw.planes) * PLANE_ROWS, -1.0 / sqrt(dot(across, across) + dot(down, down) + 1e-36)
    areas, across, down = (areas - across * x - down * y) * scale, across * scale, down * scale
    for row, plane in enumerate((areas, across, down)):
        normal = rotated(draw.normal_matrix, blended(plane, normals[0], normals[1], normals[2]))
        store_rows(job.planes, at + row, PLANE_ROWS, normal.x, normal.y, normal.z, summed(plane))
    if len(geometry.uv):
        us, vs = corner_uv(job.items, geometry.corners, geometry.uv, job.some_ids, 0)
        store_rows(job.planes, at + 3, PLANE_ROWS, dot(across, us), dot(across, vs), dot(down, us), dot(down, vs))
        store_rows(job.planes, at + 4, PLANE_ROWS, dot(areas, us), dot(areas, vs), summed(across), summed(down))


@kernel
def set_up_planes(job: Job) -> None:
    """For the draws that `cull` has given room in `job.planes`."""
    for index in range(job.halo_start):
        draw = job.draws[index]
        if draw.has_planes:
            geometry = job.surfaces[draw.surface].geometry
            for item_id in range(draw.first_id, draw.end_id, CLUSTER_PRIMITIVES):
                end = item_id + job.items[(item_id >> CLUSTER_BITS) * ITEM + PRIMITIVES]
                for first_id in range(item_id, end, LANES):
                    store(job.some_ids, 0, minimum(lane_numbers() + first_id, end - 1))
                    _set_up(job, draw, geometry, first_id)
