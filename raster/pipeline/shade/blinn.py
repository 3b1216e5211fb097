"""Blinn-Phong lighting, under an ambient light that is brighter from above."""

import numpy as np

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, Triple
from raster.jit.memory import load_triple
from raster.jit.simd import dot, floats, maximum, minimum, normalized, sqrt, triple
from raster.pipeline.layout import Job, Lamp, Packet, Tile
from raster.pipeline.shade.interpolate import corner_in_camera
from raster.pipeline.shade.packets import surface_of
from raster.pipeline.vectors import blended, depth_at, position_at, toward_eye


@device
def position_of(job: Job, packet: Packet) -> Triple:
    return position_at(job.lens, packet.x, packet.y, depth_at(job.lens, packet.nearness))


@device
def toward_lamp(lamp: Lamp, position: Triple) -> Triple:
    return normalized(load_triple(lamp.place) - position) if lamp.place[3] else load_triple(lamp.place)


@device
def ambient_light(job: Job, normal: Triple) -> Triple:
    return load_triple(job.ambient) * (dot(normal, load_triple(job.sky)) + 1.0)  # type: ignore[no-any-return]


@device
def _gleam(normal: Triple, halfway: Triple, exponent: float) -> Floats:
    """Near enough the cosine between them to the power: both are close to exp(−exponent sin² / 2)."""
    along, steepness = dot(normal, halfway), exponent * np.float32(1 / 16)
    root = maximum(along * along / dot(halfway, halfway) * steepness + (np.float32(1) - steepness), 0.0)
    root *= root
    root *= root
    return root * root


@device
def _blinn(
    job: Job, packet: Packet, position: Triple, normal: Triple, view: Triple, shine: float, are_plain: bool
) -> Triple:
    """The packet's colour, lit. `view` is toward the eye, of any length. Only the first lamp casts shadows."""
    diffuse, gleam, unshadowed = ambient_light(job, normal), triple(0.0, 0.0, 0.0), packet.sunlit
    distance, exponent = sqrt(dot(view, view)), surface_of(job, packet).shininess
    for index in range(1 if are_plain else len(job.lamps)):
        lamp = job.lamps[index]
        toward = load_triple(lamp.place) if are_plain else toward_lamp(lamp, position)
        facing = maximum(dot(normal, toward), 0.0) * unshadowed
        diffuse += load_triple(lamp.color) * facing
        if lamp.color[3] and shine:
            strength = _gleam(normal, view + toward * distance, exponent) * minimum(facing * 4.0, unshadowed) * shine
            gleam = load_triple(lamp.color) * strength if are_plain else gleam + load_triple(lamp.color) * strength
        unshadowed = floats(1.0)
    for index in range(1, len(job.lamps) if are_plain else 0):
        lamp = job.lamps[index]
        diffuse += load_triple(lamp.color) * maximum(dot(normal, load_triple(lamp.place)), 0.0)
    return packet.color * diffuse + gleam  # type: ignore[no-any-return]


@kernel
def light_pixels(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        view, shine = toward_eye(job.lens, packet.x, packet.y), surface_of(job, packet).specular
        # A constant argument gives the common case a loop of its own.
        if job.has_plain_lamps:
            packet.color = _blinn(job, packet, view, packet.normal, view, shine, True)
        else:
            packet.color = _blinn(job, packet, position_of(job, packet), packet.normal, view, shine, False)


@device
def _lit_corner(job: Job, packet: Packet, vertex: Ints) -> Triple:
    position, normal = corner_in_camera(job, packet, vertex)
    view = -position if job.lens.is_perspective else triple(0.0, 0.0, 1.0)
    return _blinn(job, packet, position, normal, view, surface_of(job, packet).specular, False)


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
        packet.color = _blinn(job, packet, centre, packet.normal, packet.normal, 0.0, False)
