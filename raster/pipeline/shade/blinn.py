"""Blinn-Phong lighting, under an ambient light that is brighter from above."""

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, Triple
from raster.jit.memory import load_triple
from raster.jit.simd import dot, floats, inverse_sqrt, maximum, minimum, normalized, triple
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
    return load_triple(job.ambient) * (1.0 + dot(normal, load_triple(job.sky)) * job.sky[3])  # type: ignore[no-any-return]


@device
def _power(cosine: Floats, exponent: float) -> Floats:
    """Near enough cosine ** exponent: both are close to exp(−exponent (1 − cosine))."""
    root = maximum(1.0 + (cosine - 1.0) * exponent * 0.125, 0.0)
    root *= root
    root *= root
    return root * root


@device
def _blinn(job: Job, packet: Packet, position: Triple, normal: Triple, view: Triple, shine: float) -> Triple:
    """The packet's colour, lit. Only the first lamp casts shadows."""
    diffuse, gleam, unshadowed = ambient_light(job, normal), triple(0.0, 0.0, 0.0), packet.sunlit
    for index in range(len(job.lamps)):
        lamp = job.lamps[index]
        toward = toward_lamp(lamp, position)
        facing = maximum(dot(normal, toward), 0.0) * unshadowed
        diffuse += load_triple(lamp.color) * facing
        if lamp.color[3] and shine:
            halfway = toward + view
            cosine = dot(normal, halfway) * inverse_sqrt(dot(halfway, halfway))
            gleam += load_triple(lamp.color) * (
                _power(cosine, surface_of(job, packet).shininess) * minimum(facing * 4.0, unshadowed)
            )
        unshadowed = floats(1.0)
    return packet.color * diffuse + gleam * shine  # type: ignore[no-any-return]


@kernel
def light_pixels(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        view = toward_eye(job.lens, packet.x, packet.y)
        position = position_of(job, packet) if job.has_point_lamps else view
        packet.color = _blinn(job, packet, position, packet.normal, view, surface_of(job, packet).specular)


@device
def _lit_corner(job: Job, packet: Packet, vertex: Ints) -> Triple:
    position, normal = corner_in_camera(job, packet, vertex)
    view = -normalized(position) if job.lens.is_perspective else triple(0.0, 0.0, 1.0)
    return _blinn(job, packet, position, normal, view, surface_of(job, packet).specular)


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
        packet.color = _blinn(job, packet, centre, packet.normal, packet.normal, 0.0)
