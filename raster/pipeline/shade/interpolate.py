"""The first stage of a program: where each pixel lies on its primitive, and the normal and colour there.

With the pixel as the origin of clip space, the areas between a triangle's corners are its perspective-correct
barycentric coordinates (Olano and Greer, 1997). They need no division by W, and so no clipping.
"""

from typing import Any

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, Triple, inline
from raster.jit.memory import gather, gather_rows, load_triple
from raster.jit.simd import any_lane, clamp, cross, dot, floats, ints, normalized, select, triple
from raster.pipeline.layout import CLUSTER_BITS, CLUSTER_PRIMITIVES, ITEM, Geometry, Job, Packet, Surface, Tile
from raster.pipeline.shade.packets import surface_of
from raster.pipeline.vectors import blended, channels, decoded, rotated, row_times, toward_eye, transformed, vertex_at


@device
def primitives_of(job: Job, geometry: Geometry, ids: Ints) -> tuple[Ints, Ints, Ints, Ints, Floats]:
    """Each id's primitive, its three vertices, and −1 if their normals oppose its winding, or else 1."""
    first_vertex, first_primitive, _, _ = gather_rows(job.items, ids >> CLUSTER_BITS, ITEM)
    primitive = first_primitive + (ids & (CLUSTER_PRIMITIVES - 1))
    word = gather(geometry.corner_words, primitive)
    a, b, c = first_vertex + (word & 255), first_vertex + (word >> 8 & 255), first_vertex + (word >> 16 & 255)
    return primitive, a, b, c, select(word >> 24 != 0, -1.0, 1.0)


@inline
def _homogeneous(to_clip: Any, position: Triple) -> Triple:
    """X, Y and W."""
    return Triple(*(row_times(to_clip, row, position) for row in (0, 1, 3)))


@inline
def _from_pixel(corner: Triple, x: Floats, y: Floats) -> Triple:
    return Triple(corner.x - x * corner.z, corner.y - y * corner.z, corner.z)


@inline
def _slope(shares: Triple, change: Triple, per_total: Floats) -> Triple:
    """Of areas over their total, given the areas' own slope."""
    return (change - shares * (change.x + change.y + change.z)) * per_total  # type: ignore[no-any-return]


@device
def _start(packet: Packet, surface: Surface) -> None:
    packet.color, packet.alpha, packet.sunlit = load_triple(surface.color), floats(surface.color[3]), floats(1.0)


@kernel
def interpolate_triangles(job: Job, tile: Tile) -> None:
    ids = primitive = a = b = c = ints(-1)
    at_a = at_b = at_c = normal_a = normal_b = normal_c = triple(0.0, 0.0, 0.0)
    agreement = floats(1.0)
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        draw = job.draws[packet.draw]
        surface = job.surfaces[draw.surface]
        # Along a large triangle, one block after another has the same corners.
        if any_lane(packet.ids != ids):
            ids, vertices = packet.ids, surface.geometry.vertices
            primitive, a, b, c, agreement = primitives_of(job, surface.geometry, ids)
            at_a, normal_a = vertex_at(vertices, a)
            at_b, normal_b = vertex_at(vertices, b)
            at_c, normal_c = vertex_at(vertices, c)
            at_a, at_b, at_c = (
                _homogeneous(draw.to_clip, at_a),
                _homogeneous(draw.to_clip, at_b),
                _homogeneous(draw.to_clip, at_c),
            )
        p, q, r = (
            _from_pixel(at_a, packet.x, packet.y),
            _from_pixel(at_b, packet.x, packet.y),
            _from_pixel(at_c, packet.x, packet.y),
        )
        xs, ys, ws = triple(p.x, q.x, r.x), triple(p.y, q.y, r.y), triple(p.z, q.z, r.z)
        areas = cross(xs, ys)
        total = areas.x + areas.y + areas.z
        # Snapping can put a sample just outside a sliver.
        shares = clamp(areas * (1.0 / total), 1e-9, 1.0)
        side = select(total > 0.0, -agreement, agreement)
        packet.normal = normalized(rotated(draw.normal_matrix, blended(shares, normal_a, normal_b, normal_c))) * side
        _start(packet, surface)
        if job.needs_detail:
            packet.primitive, packet.vertex_a, packet.vertex_b, packet.vertex_c, packet.side = primitive, a, b, c, side
            packet.shares = shares = shares * (1.0 / (shares.x + shares.y + shares.z))
            packet.shares_dx = _slope(shares, cross(ys, ws), 1.0 / total)
            packet.shares_dy = _slope(shares, cross(ws, xs), 1.0 / total)


@kernel
def interpolate_strokes(job: Job, tile: Tile) -> None:
    """A pixel of a line takes the values of its closest point. Strokes with no normals face the eye."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        draw, surface = job.draws[packet.draw], surface_of(job, packet)
        packet.primitive, a, b, packet.vertex_c, packet.side = primitives_of(job, surface.geometry, packet.ids)
        start, normal = vertex_at(surface.geometry.vertices, a)
        along = floats(0.0)
        if surface.geometry.sides == 2:
            end, end_normal = vertex_at(surface.geometry.vertices, b)
            p = _from_pixel(_homogeneous(draw.to_clip, start), packet.x, packet.y)
            run = _from_pixel(_homogeneous(draw.to_clip, end), packet.x, packet.y) - p
            along = clamp(-(p.x * run.x + p.y * run.y) / (run.x * run.x + run.y * run.y), 0.0, 1.0)
            normal += (end_normal - normal) * along
        normal, view = normalized(rotated(draw.normal_matrix, normal)), toward_eye(job.lens, packet.x, packet.y)
        normal *= select(dot(normal, view) < 0.0, -1.0, 1.0)
        packet.normal = select(dot(normal, normal) > 0.5, normal, view)
        _start(packet, surface)
        packet.vertex_a, packet.vertex_b, packet.shares = a, b, triple(1.0 - along, along, 0.0)
        packet.shares_dx = packet.shares_dy = triple(0.0, 0.0, 0.0)


@device
def corner_in_camera(job: Job, packet: Packet, vertex: Ints) -> tuple[Triple, Triple]:
    """Its position, and its normal turned to the side that is seen."""
    draw = job.draws[packet.draw]
    position, normal = vertex_at(surface_of(job, packet).geometry.vertices, vertex)
    return transformed(draw.to_camera, position), normalized(rotated(draw.normal_matrix, normal)) * packet.side


@kernel
def face_normal(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        vertices = surface_of(job, packet).geometry.vertices
        a = vertex_at(vertices, packet.vertex_a)[0]
        ab, ac = vertex_at(vertices, packet.vertex_b)[0] - a, vertex_at(vertices, packet.vertex_c)[0] - a
        normal = normalized(rotated(job.draws[packet.draw].normal_matrix, cross(normalized(ab), normalized(ac))))
        packet.normal = normal * select(dot(normal, toward_eye(job.lens, packet.x, packet.y)) < 0.0, -1.0, 1.0)


@kernel
def vertex_colors(job: Job, tile: Tile) -> None:
    """Mixed in linear light, as glTF asks."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        geometry = surface_of(job, packet).geometry
        color, alpha = channels(gather(geometry.colors, packet.vertex_a))
        color = decoded(color)
        if geometry.sides > 1:
            b, alpha_b = channels(gather(geometry.colors, packet.vertex_b))
            c, alpha_c = channels(gather(geometry.colors, packet.vertex_c))
            color, alpha = (
                blended(packet.shares, color, decoded(b), decoded(c)),
                blended(packet.shares, alpha, alpha_b, alpha_c),
            )
        packet.color *= color
        packet.alpha *= alpha


@kernel
def face_colors(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        color, alpha = channels(gather(surface_of(job, packet).geometry.face_colors, packet.primitive))
        packet.color *= decoded(color)
        packet.alpha *= alpha
