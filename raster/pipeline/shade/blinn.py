"""Blinn-Phong lighting, under an ambient light that is brighter from above. Only the first lamp casts shadows."""

import numpy as np

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, Triple
from raster.jit.memory import load_triple
from raster.jit.simd import any_lane, clamp, dot, floats, inverse_sqrt, maximum, normalized, sqrt, triple
from raster.pipeline.layout import Job, Lamp, Packet, Surface, Tile
from raster.pipeline.shade.interpolate import corner_in_camera
from raster.pipeline.vectors import blended, depth_at, position_at, toward_eye

_SETTING = 0.25
"""The cosine below which a lamp's highlight fades."""


@device
def position_of(job: Job, packet: Packet) -> Triple:
    return position_at(job.lens, packet.x, packet.y, depth_at(job.lens, packet.nearness))


@device
def toward_lamp(lamp: Lamp, position: Triple) -> Triple:
    return normalized(load_triple(lamp.place) - position) if lamp.place[3] else load_triple(lamp.place)


@device
def sunlit(job: Job, packet: Packet, lamp_number: int) -> Floats:
    return packet.sunlit if job.has_shadows and lamp_number == 0 else floats(1.0)


@device
def ambient_light(job: Job, normal: Triple) -> Floats:
    return dot(normal, load_triple(job.sky)) + job.ambient


@device
def _diffuse(job: Job, packet: Packet, position: Triple, normal: Triple, are_distant: bool) -> Triple:
    """The normal's length is divided out last, so that nothing waits for its square root."""
    packet.normal_scale = scale = inverse_sqrt(dot(normal, normal))
    sky = dot(normal, load_triple(job.sky))
    light = triple(sky, sky, sky)
    for number in range(len(job.lamps)):
        lamp = job.lamps[number]
        facing = maximum(dot(normal, load_triple(lamp.place) if are_distant else toward_lamp(lamp, position)), 0.0)
        light += load_triple(lamp.color) * (facing * packet.sunlit if job.has_shadows and number == 0 else facing)
    return light * scale + job.ambient


@device
def _highlight(surface: Surface, toward: Triple, normal: Triple, scale: Floats, view: Triple) -> Floats:
    """`scale` is one over the normal's length. `view` is toward the eye, of any length.

    (1 − s sin² / 16)⁸ stands in for cos ** s: both are near exp(−s sin² / 2).
    """
    halfway, steepness = view + toward * sqrt(dot(view, view)), surface.shininess * np.float32(1 / 16)
    along = dot(normal, halfway) * scale
    root = maximum(along * along / dot(halfway, halfway) * steepness + (np.float32(1) - steepness), 0.0)
    root *= root
    root *= root
    risen = clamp(dot(normal, toward) * scale, 0.0, _SETTING)
    return root * root * risen * (surface.specular * np.float32(1 / _SETTING))


@kernel
def light_pixels(job: Job, tile: Tile) -> None:
    """Starts from the surface's own colour. Maps and vertex colours multiply it afterwards."""
    # A constant argument gives the common case a loop of its own.
    for index in range(0 if job.has_point_lamps else tile.packet_count):
        packet = tile.packets[index]
        packet.color = load_triple(packet.surface.color) * _diffuse(job, packet, packet.normal, packet.normal, True)
    for index in range(tile.packet_count if job.has_point_lamps else 0):
        packet = tile.packets[index]
        light = _diffuse(job, packet, position_of(job, packet), packet.normal, False)
        packet.color = load_triple(packet.surface.color) * light


@kernel
def light_pixels_white(job: Job, tile: Tile) -> None:
    """The same for up to three distant white lamps, such as the default rig, whose light is one number."""
    key, fill, rim = load_triple(job.beams), load_triple(job.beams, 3), load_triple(job.beams, 6)
    sky, ambient, has_shadows = load_triple(job.sky), floats(job.ambient), job.has_shadows
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        normal = packet.normal
        packet.normal_scale = scale = inverse_sqrt(dot(normal, normal))
        light = maximum(dot(normal, key), 0.0)
        if has_shadows:
            light *= packet.sunlit
        light = light + maximum(dot(normal, fill), 0.0) + maximum(dot(normal, rim), 0.0)
        light = normal.x * sky.x + (normal.y * sky.y + (normal.z * sky.z + light))
        packet.color = load_triple(packet.surface.color) * (light * scale + ambient)


@kernel
def add_highlights(job: Job, tile: Tile) -> None:
    """Most normals are too far from a distant lamp's halfway vector, wherever in the tile they are, to catch any."""
    middle = toward_eye(job.lens, floats(tile.x + tile.width / 2), floats(tile.y + tile.height / 2))
    to_corner = toward_eye(job.lens, floats(tile.x), floats(tile.y)) - middle
    turn = sqrt(dot(to_corner, to_corner))[0]
    for number in range(len(job.lamps)):
        lamp = job.lamps[number]
        halfway, is_shadowed = load_triple(lamp.place) + normalized(middle), job.has_shadows and number == 0
        length = sqrt(dot(halfway, halfway))[0]
        leeway = np.float32(min(2 * turn * turn / length, 2 * turn))
        for index in range(tile.packet_count if lamp.color[3] else 0):
            packet = tile.packets[index]
            surface, normal, scale = packet.surface, packet.normal, packet.normal_scale
            # `turn` bounds how much the direction to the eye differs from the middle's.
            least = length * surface.highlight_cosine - turn * surface.highlight_sine - leeway
            if lamp.place[3]:
                toward = toward_lamp(lamp, position_of(job, packet))
            elif any_lane(dot(normal, halfway) * scale > least):
                toward = load_triple(lamp.place)
            else:
                continue
            strength = _highlight(surface, toward, normal, scale, toward_eye(job.lens, packet.x, packet.y))
            packet.color += load_triple(lamp.color) * (strength * packet.sunlit if is_shadowed else strength)


@device
def _lit_corner(job: Job, packet: Packet, vertex: Ints) -> Triple:
    position, normal = corner_in_camera(job, packet, vertex)
    view = -position if job.lens.is_perspective else triple(0.0, 0.0, 1.0)
    color = packet.color * _diffuse(job, packet, position, normal, False)
    for number in range(len(job.lamps)):
        lamp, lit = job.lamps[number], sunlit(job, packet, number)
        if lamp.color[3]:
            strength = _highlight(packet.surface, toward_lamp(lamp, position), normal, floats(1.0), view)
            color += load_triple(lamp.color) * (strength * lit)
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
