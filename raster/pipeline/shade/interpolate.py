"""The first stage of a program: where each pixel lies on its primitive, and the normal and colour there."""

from typing import Any

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, Triple, inline
from raster.jit.memory import gather, gather_planes, gather_rows, load, load_triple, read_rows
from raster.jit.simd import clamp, cross, dot, floats, maximum, normalized, select, triple, with_sign
from raster.jit.types import LANES
from raster.pipeline.layout import ITEM, PLANE_ROWS, Draw, Job, Packet, Tile
from raster.pipeline.prepare.record import CLUSTER_BITS, CLUSTER_PRIMITIVES, Geometry
from raster.pipeline.shade.planes import area_slopes, corner_uv, corners_of, from_pixel, summed
from raster.pipeline.vectors import blended, channels, decoded, rotated, toward_eye, transformed, vertex_at

_NORMAL, _UV, _CORNERS = range(3)
"""How much a program needs to know: each includes those before."""
_PLANE_FLOATS = 4 * PLANE_ROWS


@device
def _set_corners(job: Job, geometry: Geometry, packet: Packet) -> None:
    ids = load(packet.ids, 0)
    first_vertex, first_primitive, _, _ = gather_rows(job.items, ids >> CLUSTER_BITS, ITEM)
    packet.primitive = first_primitive + (ids & (CLUSTER_PRIMITIVES - 1))
    word = gather(geometry.corner_words, packet.primitive)
    packet.vertex_a, packet.vertex_b = first_vertex + (word & 255), first_vertex + (word >> 8 & 255)
    packet.vertex_c = first_vertex + (word >> 16 & 255)


@device
def _set_uv(job: Job, geometry: Geometry, packet: Packet, uv_set: int) -> None:
    us, vs = corner_uv(job.items, geometry.corners, geometry.uv, packet.ids, uv_set)
    packet.u, packet.v, us, vs = dot(packet.shares, us), dot(packet.shares, vs), us - us.x, vs - vs.x
    packet.u_dx, packet.v_dx = dot(packet.shares_dx, us), dot(packet.shares_dx, vs)
    packet.u_dy, packet.v_dy = dot(packet.shares_dy, us), dot(packet.shares_dy, vs)


@device
def _from_corners(job: Job, draw: Draw, geometry: Geometry, packet: Packet, need: int) -> None:
    corners, normals = corners_of(job, geometry, packet.ids)
    xs, ys = from_pixel(draw.to_clip, corners, packet.x, packet.y)
    areas = cross(xs, ys)
    sign = with_sign(floats(1.0), summed(areas))
    # Snapping can put a sample just outside a sliver.
    sizes = triple(maximum(areas.x * sign, 1e-16), maximum(areas.y * sign, 1e-16), maximum(areas.z * sign, 1e-16))
    normal = blended(sizes, normals[0], normals[1], normals[2]) * (sign * -1e6)
    packet.normal = rotated(draw.normal_matrix, normal)
    if need >= _UV:
        across, down = area_slopes(draw.to_clip, corners, xs, ys)
        per_total = 1.0 / summed(sizes)
        packet.shares = shares = sizes * per_total
        packet.shares_dx = (across - shares * summed(across)) * (per_total * sign)
        packet.shares_dy = (down - shares * summed(down)) * (per_total * sign)
        if len(geometry.uv):
            _set_uv(job, geometry, packet, 0)
    if need == _CORNERS:
        packet.side = -sign
        _set_corners(job, geometry, packet)


@inline
def _plane_rows(ids: Any, offset: Any) -> Any:
    return tuple(ids[lane] + offset for lane in range(LANES))


@inline
def _uv_planes(planes: Any, rows: Any) -> Any:
    return *read_rows(planes, rows, _PLANE_FLOATS, 12), *read_rows(planes, rows, _PLANE_FLOATS, 16)


@device
def _from_planes(job: Job, draw: Draw, packet: Packet, need: int) -> None:
    rows = _plane_rows(packet.ids, draw.planes)
    x, y, z, total = gather_planes(job.planes, rows, _PLANE_FLOATS, packet.x, packet.y)
    packet.normal = triple(x, y, z)
    if need == _UV:
        u_dx, v_dx, u_dy, v_dy, u, v, total_dx, total_dy = _uv_planes(job.planes, rows)
        per_total = 1.0 / total
        packet.u = u = (u + u_dx * packet.x + u_dy * packet.y) * per_total
        packet.v = v = (v + v_dx * packet.x + v_dy * packet.y) * per_total
        packet.u_dx, packet.v_dx = (u_dx - u * total_dx) * per_total, (v_dx - v * total_dx) * per_total
        packet.u_dy, packet.v_dy = (u_dy - u * total_dy) * per_total, (v_dy - v * total_dy) * per_total


@device
def _interpolate(job: Job, tile: Tile, need: int) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        draw, surface = job.draws[packet.draw], packet.surface
        if draw.has_planes and need != _CORNERS:
            _from_planes(job, draw, packet, need)
        else:
            _from_corners(job, draw, surface.geometry, packet, need)


@kernel
def interpolate_normals(job: Job, tile: Tile) -> None:
    _interpolate(job, tile, _NORMAL)


@kernel
def interpolate_uv(job: Job, tile: Tile) -> None:
    _interpolate(job, tile, _UV)


@kernel
def interpolate_corners(job: Job, tile: Tile) -> None:
    _interpolate(job, tile, _CORNERS)


@kernel
def choose_uv(job: Job, tile: Tile) -> None:
    """The set that the next map reads."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        surface = packet.surface
        _set_uv(job, surface.geometry, packet, surface.maps[tile.map].uv_set)


@kernel
def interpolate_strokes(job: Job, tile: Tile) -> None:
    """A pixel of a line takes the values of its closest point. Strokes with no normals face the eye."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        draw, surface = job.draws[packet.draw], packet.surface
        _set_corners(job, surface.geometry, packet)
        start, normal = vertex_at(surface.geometry.vertices, packet.vertex_a)
        along = floats(0.0)
        if surface.geometry.sides == 2:
            end, end_normal = vertex_at(surface.geometry.vertices, packet.vertex_b)
            xs, ys = from_pixel(draw.to_clip, (start, end, end), packet.x, packet.y)
            run, rise = xs.y - xs.x, ys.y - ys.x
            along = clamp(-(xs.x * run + ys.x * rise) / (run * run + rise * rise), 0.0, 1.0)
            normal += (end_normal - normal) * along
        normal, view = normalized(rotated(draw.normal_matrix, normal)), toward_eye(job.lens, packet.x, packet.y)
        normal *= select(dot(normal, view) < 0.0, -1.0, 1.0)
        packet.normal = select(dot(normal, normal) > 0.5, normal, normalized(view))
        packet.shares = triple(1.0 - along, along, 0.0)
        packet.shares_dx = packet.shares_dy = triple(0.0, 0.0, 0.0)


@device
def corner_in_camera(job: Job, packet: Packet, vertex: Ints) -> tuple[Triple, Triple]:
    """Its position, and its normal turned to the side that is seen."""
    draw = job.draws[packet.draw]
    position, normal = vertex_at(packet.surface.geometry.vertices, vertex)
    return transformed(draw.to_camera, position), normalized(rotated(draw.normal_matrix, normal)) * packet.side


@kernel
def face_normal(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        vertices = packet.surface.geometry.vertices
        a = vertex_at(vertices, packet.vertex_a)[0]
        ab, ac = vertex_at(vertices, packet.vertex_b)[0] - a, vertex_at(vertices, packet.vertex_c)[0] - a
        normal = normalized(rotated(job.draws[packet.draw].normal_matrix, cross(normalized(ab), normalized(ac))))
        packet.normal = normal * select(dot(normal, toward_eye(job.lens, packet.x, packet.y)) < 0.0, -1.0, 1.0)


@kernel
def surface_color(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        packet.color, packet.alpha = load_triple(packet.surface.color), floats(packet.surface.color[3])


@device
def tint(tile: Tile, packet: Packet, color: Triple, alpha: Floats) -> None:
    packet.color *= color
    if tile.layer:
        packet.alpha *= alpha


@kernel
def vertex_colors(job: Job, tile: Tile) -> None:
    """Mixed in linear light, as glTF asks."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        geometry = packet.surface.geometry
        color, alpha = channels(gather(geometry.colors, packet.vertex_a))
        color = decoded(color)
        if geometry.sides > 1:
            b, alpha_b = channels(gather(geometry.colors, packet.vertex_b))
            c, alpha_c = channels(gather(geometry.colors, packet.vertex_c))
            color, alpha = (
                blended(packet.shares, color, decoded(b), decoded(c)),
                blended(packet.shares, alpha, alpha_b, alpha_c),
            )
        tint(tile, packet, color, alpha)


@kernel
def face_colors(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        color, alpha = channels(gather(packet.surface.geometry.face_colors, packet.primitive))
        tint(tile, packet, decoded(color), alpha)
