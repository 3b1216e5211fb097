"""The first stage of a triangle's program: where each pixel lies on it, and the normal there.

The normal is of any length, in camera space, on the side that is seen. `u` and `v` each hold a value, and its changes
over a pixel across and down.
"""

from typing import Any

from raster.jit.kernel import device
from raster.jit.lanes import Floats, Triple, inline
from raster.jit.memory import gather_planes, read_rows
from raster.jit.simd import cross, each, floats, maximum, triple, with_sign
from raster.pipeline.cull.record import Visible
from raster.pipeline.primitives.corners import corner_rows, corner_uv, from_pixel, with_slopes
from raster.pipeline.primitives.triangles.planes import (
    PLANE_ROWS,
    Planes,
    area_slopes,
    corners_of,
    plane_of_each_lane,
    shared_plane,
    summed,
)
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import stage
from raster.pipeline.vectors import blended, rotated

_PLANE_FLOATS = 4 * PLANE_ROWS


@inline
def from_corners(visible: Visible, packet: Packet) -> Any:
    """The normal, the barycentrics with their slopes, the side, and the corners' rows. What is unused costs nothing."""
    draw = packet.draw
    rows = corner_rows(visible.items, draw.geometry, packet.ids)
    corners, normals = corners_of(draw.geometry, rows)
    xs, ys = from_pixel(draw.to_clip, corners, packet.x, packet.y)
    areas = cross(xs, ys)
    sign = with_sign(floats(1.0), summed(areas))
    # Snapping can put a sample just outside a sliver.
    sizes = each(lambda area: maximum(area * sign, 1e-16), areas)
    normal = rotated(draw.normal_matrix, blended(sizes, *normals) * (sign * -1e6))
    per_total = 1.0 / summed(sizes)
    weights = sizes * per_total
    dx, dy = (
        (slope - weights * summed(slope)) * (per_total * sign) for slope in area_slopes(draw.to_clip, corners, xs, ys)
    )
    return normal, weights, dx, dy, -sign, rows


@device
def _uv_from_corners(packet: Packet, weights: Triple, dx: Triple, dy: Triple, rows: Any) -> tuple[Triple, Triple]:
    if not len(packet.draw.geometry.uv):
        return triple(0.0, 0.0, 0.0), triple(0.0, 0.0, 0.0)
    us, vs = corner_uv(packet.draw.geometry, rows, 0)
    return with_slopes(us, weights, dx, dy), with_slopes(vs, weights, dx, dy)


@inline
def _from_planes(planes: Planes, packet: Packet, rows: Any) -> tuple[Triple, Triple, Triple]:
    x, y = packet.x, packet.y
    *normal, total = gather_planes(planes.rows, rows, _PLANE_FLOATS, x, y)
    u_dx, v_dx, u_dy, v_dy = read_rows(planes.rows, rows, _PLANE_FLOATS, 12)
    u_origin, v_origin, total_dx, total_dy = read_rows(planes.rows, rows, _PLANE_FLOATS, 16)
    per_total = 1.0 / total

    def divided(origin: Floats, dx: Floats, dy: Floats) -> Triple:
        value = (origin + dx * x + dy * y) * per_total
        return Triple(value, (dx - value * total_dx) * per_total, (dy - value * total_dy) * per_total)

    return Triple(*normal), divided(u_origin, u_dx, u_dy), divided(v_origin, v_dx, v_dy)


@stage("vertex_normal", branches=True)
def normal_from_planes(planes: Planes, packet: Packet) -> Triple:
    if packet.is_uniform:
        return _from_planes(planes, packet, shared_plane(packet))[0]
    return _from_planes(planes, packet, plane_of_each_lane(packet))[0]


@stage("vertex_normal", "u", "v", branches=True)
def uv_from_planes(planes: Planes, packet: Packet) -> tuple[Triple, Triple, Triple]:
    if packet.is_uniform:
        return _from_planes(planes, packet, shared_plane(packet))
    return _from_planes(planes, packet, plane_of_each_lane(packet))


@stage("vertex_normal")
def interpolate_normal(visible: Visible, packet: Packet) -> Triple:
    return from_corners(visible, packet)[0]  # type: ignore[no-any-return]


@stage("vertex_normal", "barycentrics", "side")
def interpolate_barycentrics(visible: Visible, packet: Packet) -> tuple[Triple, Triple, Floats]:
    """`side` is −1 where the vertices' normals have been turned round to face the eye."""
    normal, weights, _, _, side, _ = from_corners(visible, packet)
    return normal, weights, side


@stage("vertex_normal", "u", "v", "barycentrics", "barycentrics_dx", "barycentrics_dy", "side", branches=True)
def interpolate_with_slopes(
    visible: Visible, packet: Packet
) -> tuple[Triple, Triple, Triple, Triple, Triple, Triple, Floats]:
    normal, weights, dx, dy, side, rows = from_corners(visible, packet)
    u, v = _uv_from_corners(packet, weights, dx, dy, rows)
    return normal, u, v, weights, dx, dy, side
