"""A triangle's own directions, in camera space: its normal, and the tangents that maps are laid along."""

from typing import Any

from raster.jit.lanes import Floats, Ints, Triple, inline
from raster.jit.memory import gather_rows
from raster.jit.simd import cross, dot, floats, normalized, select, triple, with_sign
from raster.pipeline.cull.record import Visible
from raster.pipeline.lens import Lens, toward_eye
from raster.pipeline.primitives.corners import corner_rows, corner_uv
from raster.pipeline.primitives.triangles.planes import corners_of
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import Stage, stage
from raster.pipeline.vectors import blended, rotated


@stage("face_normal")
def face_normal(lens: Lens, visible: Visible, packet: Packet) -> Triple:
    geometry = packet.draw.geometry
    a, b, c = corners_of(geometry, corner_rows(visible.items, geometry, packet.ids))[0]
    normal = normalized(rotated(packet.draw.normal_matrix, cross(normalized(b - a), normalized(c - a))))
    return normal * select(dot(normal, toward_eye(lens, packet.x, packet.y)) < 0.0, -1.0, 1.0)  # type: ignore[no-any-return]


@inline
def _squared_to(normal: Triple, tangent: Triple) -> Triple:
    return normalized(tangent - normal * dot(normal, tangent))


@stage("tangent", "bitangent", branches=True)
def tangent_frame(visible: Visible, packet: Packet, uv_set: int, unit_normal: Triple) -> tuple[Triple, Triple]:
    """The directions in which u and v grow (Lengyel, 2001). From behind they are reversed: a bump is a dent."""
    draw = packet.draw
    if not len(draw.geometry.uv):
        tangent = _squared_to(unit_normal, rotated(draw.to_camera, triple(1e6, 1.0, 0.0)))
        return tangent, cross(unit_normal, tangent)
    rows = corner_rows(visible.items, draw.geometry, packet.ids)
    (a, b, c), (us, vs) = corners_of(draw.geometry, rows)[0], corner_uv(draw.geometry, rows, uv_set)
    us, vs = us - us.x, vs - vs.x
    orientation = with_sign(floats(1.0), us.y * vs.z - us.z * vs.y)
    along_u = rotated(draw.to_camera, ((b - a) * vs.z - (c - a) * vs.y) * (orientation * 1e9))
    along_v = rotated(draw.to_camera, ((c - a) * us.y - (b - a) * us.z) * (orientation * 1e9))
    tangent = _squared_to(unit_normal, along_u)
    bitangent, handedness = cross(unit_normal, tangent), orientation * draw.handedness
    return tangent * (with_sign(floats(1.0), dot(bitangent, along_v)) * handedness), bitangent * handedness


@stage("tangent", "bitangent")
def stored_tangent_frame(
    packet: Packet,
    vertex_a: Ints,
    vertex_b: Ints,
    vertex_c: Ints,
    barycentrics: Triple,
    side: Floats,
    unit_normal: Triple,
) -> tuple[Triple, Triple]:
    """As glTF defines it."""
    draw = packet.draw
    corners = [gather_rows(draw.geometry.tangents, vertex) for vertex in (vertex_a, vertex_b, vertex_c)]
    stored = blended(barycentrics, *(Triple(*corner[:3]) for corner in corners))
    tangent = _squared_to(unit_normal, rotated(draw.to_camera, stored * 1e6))
    handedness = with_sign(floats(1.0), corners[0][3]) * draw.handedness
    return tangent * (side * draw.handedness), cross(unit_normal, tangent) * handedness


def tangents_of(traits: Any) -> Stage:
    """The mesh's own, or else those of the coordinates that its normal map reads."""
    if traits.has_tangents:
        return stored_tangent_frame
    return tangent_frame.using(uv_set=next((use.uv_set for use in traits.maps if "normal" in use.name), 0))
