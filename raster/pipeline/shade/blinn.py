"""Blinn-Phong lighting, under an ambient light that is brighter from above. Only the first lamp casts shadows."""

import numpy as np

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, Triple
from raster.jit.memory import load_triple
from raster.jit.simd import any_lane, dot, floats, inverse_sqrt, maximum, minimum, normalized, sqrt, triple
from raster.pipeline.layout import Job, Lamp, Packet, Surface, Tile
from raster.pipeline.shade.interpolate import corner_in_camera
from raster.pipeline.vectors import blended, depth_at, position_at, toward_eye


@device
def position_of(job: Job, packet: Packet) -> Triple:
    return position_at(job.lens, packet.x, packet.y, depth_at(job.lens, packet.nearness))


@device
def toward_lamp(lamp: Lamp, position: Triple) -> Triple:
    return normalized(load_triple(lamp.place) - position) if lamp.place[3] else load_triple(lamp.place)


@device
def _sky_light(job: Job, normal: Triple) -> Triple:
    return load_triple(job.ambient) * dot(normal, load_triple(job.sky))


@device
def ambient_light(job: Job, normal: Triple) -> Triple:
    return load_triple(job.ambient) + _sky_light(job, normal)


@device
def _diffuse(job: Job, packet: Packet, position: Triple, normal: Triple, are_distant: bool) -> Triple:
    """The normal's length is divided out last, so that nothing waits for its square root."""
    packet.normal_scale = scale = inverse_sqrt(dot(normal, normal))
    light = _sky_light(job, normal)
    for index in range(len(job.lamps)):
        lamp = job.lamps[index]
        facing = maximum(dot(normal, load_triple(lamp.place) if are_distant else toward_lamp(lamp, position)), 0.0)
        light += load_triple(lamp.color) * (facing if index else facing * packet.sunlit)
    return light * scale + load_triple(job.ambient)


@device
def _highlight(lamp: Lamp, surface: Surface, toward: Triple, normal: Triple, view: Triple, lit: Floats) -> Triple:
    """`view` is toward the eye, of any length.

    (1 − s sin² / 16)⁸ stands in for cos ** s: both are near exp(−s sin² / 2).
    """
    halfway, steepness = view + toward * sqrt(dot(view, view)), surface.shininess * np.float32(1 / 16)
    along = dot(normal, halfway)
    root = maximum(along * along / dot(halfway, halfway) * steepness + (np.float32(1) - steepness), 0.0)
    root *= root
    root *= root
    # It fades as the lamp sets, rather than stopping at a line.
    strength = root * root * (minimum(maximum(dot(normal, toward), 0.0) * 4.0, 1.0) * lit * surface.specular)
    return load_triple(lamp.color) * strength


@kernel
def light_pixels(job: Job, tile: Tile) -> None:
    # A constant argument gives the common case a loop of its own.
    for index in range(0 if job.has_point_lamps else tile.packet_count):
        packet = tile.packets[index]
        packet.color *= _diffuse(job, packet, packet.normal, packet.normal, True)
    for index in range(tile.packet_count if job.has_point_lamps else 0):
        packet = tile.packets[index]
        packet.color *= _diffuse(job, packet, position_of(job, packet), packet.normal, False)


@kernel
def add_highlights(job: Job, tile: Tile) -> None:
    """Most normals are too far from a distant lamp's halfway vector, wherever in the tile they are, to catch any."""
    middle = toward_eye(job.lens, floats(tile.x + tile.width / 2), floats(tile.y + tile.height / 2))
    to_corner = toward_eye(job.lens, floats(tile.x), floats(tile.y)) - middle
    leeway = 2.0 * sqrt(dot(to_corner, to_corner))
    for number in range(len(job.lamps)):
        lamp = job.lamps[number]
        halfway = load_triple(lamp.place) + normalized(middle)
        length = sqrt(dot(halfway, halfway))
        for index in range(tile.packet_count if lamp.color[3] else 0):
            packet = tile.packets[index]
            surface, normal = packet.surface, packet.normal
            if lamp.place[3]:
                toward = toward_lamp(lamp, position_of(job, packet))
            elif any_lane(dot(normal, halfway) * packet.normal_scale > length * surface.highlight_cosine - leeway):
                toward = load_triple(lamp.place)
            else:
                continue
            view, lit = toward_eye(job.lens, packet.x, packet.y), floats(1.0) if number else packet.sunlit
            packet.color += _highlight(lamp, surface, toward, normal * packet.normal_scale, view, lit)


@device
def _lit_corner(job: Job, packet: Packet, vertex: Ints) -> Triple:
    position, normal = corner_in_camera(job, packet, vertex)
    view = -position if job.lens.is_perspective else triple(0.0, 0.0, 1.0)
    color = packet.color * _diffuse(job, packet, position, normal, False)
    for number in range(len(job.lamps)):
        lamp, lit = job.lamps[number], floats(1.0) if number else packet.sunlit
        if lamp.color[3]:
            color += _highlight(lamp, packet.surface, toward_lamp(lamp, position), normal, view, lit)
    return color


@kernel
def light_corners(job: Job, tile: Tile) -> None:
    """Gouraud shading."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        a, b = _lit_corner(job, packet, packet.vertex_a), _lit_corner(job, packet, packet.vertex_b)
        packet.color = blended(packet.shares, a, b, _lit_corner(job, packet, packet.vertex_c))


@kernel
def light_faces(job: Job, tile: Tile) -> None:
    """Flat shading: one colour for a face, from its centre, with no highlight."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        centre = packet.normal
        if job.has_point_lamps:
            centre = (
                corner_in_camera(job, packet, packet.vertex_a)[0] + corner_in_camera(job, packet, packet.vertex_b)[0]
            )
            centre = (centre + corner_in_camera(job, packet, packet.vertex_c)[0]) * (1 / 3)
        packet.color *= _diffuse(job, packet, centre, packet.normal, False)
