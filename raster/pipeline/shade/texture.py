"""Sampling a surface's maps, trilinearly, and what each map does. A program samples them in the surface's order."""

from typing import Any

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, inline
from raster.jit.memory import gather_pairs, load_triple, prefetch
from raster.jit.simd import (
    bits_of,
    clamp,
    cross,
    dot,
    floats,
    greatest,
    inverse_sqrt,
    least,
    maximum,
    minimum,
    mix,
    mix_bytes,
    nearest_whole,
    normalized,
    select,
    whole_number,
)
from raster.jit.types import I32, LANES
from raster.pipeline.layout import Job, Map, Packet, Tile
from raster.pipeline.shade.interpolate import corner_in_camera, tint
from raster.pipeline.shade.planes import corner_uv
from raster.pipeline.vectors import channels, decoded
from raster.scene.material import WRAPS

_REPEAT, _MIRROR = WRAPS.index("repeat"), WRAPS.index("mirror")
_ONE_BITS = 0x3F800000


@inline
def _mapped(transform: Any, u: Any, v: Any) -> Any:
    """Without the offset."""
    return u * transform[0] + v * transform[1], u * transform[3] + v * transform[4]


@device
def _wrapped(coordinate: Floats, wrap: int) -> Floats:
    if wrap == _REPEAT:
        coordinate -= nearest_whole(coordinate - 0.5)
    elif wrap == _MIRROR:
        coordinate = abs(coordinate - 2.0 * nearest_whole(coordinate * 0.5))
    return clamp(coordinate, 0.0, 1.0)


@device
def _place(image: Map, s: Floats, t: Floats, level: int) -> tuple[Ints, Ints, Ints, int]:
    """The top-left texel's index, the shares of those to its right and below it, and the step between rows."""
    width, height = max(image.width >> level, 1), max(image.height >> level, 1)
    # In 128ths of a texel, from the centre of the border's first.
    x, y = whole_number(s * (width << 7)) + 64, whole_number(t * (height << 7)) + 64
    if image.is_nearest:
        x, y = minimum(x + 64 & -128, width << 7), minimum(y + 64 & -128, height << 7)
    return (y >> 7) * (width + 2) + (x >> 7) + image.level_starts[level], x & 127, y & 127, width + 2


@device
def _bilinear(texels: I32, at: Ints, across: Ints, down: Ints, step: int) -> Ints:
    upper, lower = gather_pairs(texels, at, 0), gather_pairs(texels, at, step)
    return mix_bytes(mix_bytes(upper[0], upper[1], across), mix_bytes(lower[0], lower[1], across), down)


@device
def _locate(image: Map, packet: Packet) -> None:
    transform = image.transform
    s, t = _mapped(transform, packet.u, packet.v)
    packet.s, packet.t = _wrapped(s + transform[2], image.wrap_u), _wrapped(t + transform[5], image.wrap_v)
    sx, tx = _mapped(image.to_texels, packet.u_dx, packet.v_dx)
    sy, ty = _mapped(image.to_texels, packet.u_dy, packet.v_dy)
    # A float's bits are nearly its logarithm.
    footprint, coarsest = maximum(sx * sx + tx * tx, sy * sy + ty * ty, 1.0), image.last_level << 7
    packet.detail = detail = minimum((bits_of(footprint) - _ONE_BITS) >> 17, coarsest)
    packet.first_level = least(select(packet.samples != 0, detail, coarsest)) >> 7
    packet.last_level = greatest(select(packet.samples != 0, detail, 0)) + 127 >> 7


@kernel
def sample_map(job: Job, tile: Tile) -> None:
    """The next map, into `texels`. In short loops, so that the processor can work on several packets at once."""
    rounds, places = 0, tile.texel_places
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        packet.map = packet.surface.maps[tile.map]
        _locate(packet.map, packet)
        rounds = max(rounds, packet.last_level - packet.first_level + 1)
    for step in range(rounds):
        count = 0
        for index in range(tile.packet_count):
            packet, place = tile.packets[index], places[count]
            if packet.first_level + step <= packet.last_level:
                level, place.packet, count = packet.first_level + step, packet, count + 1
                place.at, place.across, place.down, place.step = _place(packet.map, packet.s, packet.t, level)
                prefetch(packet.map.texels, place.at[0])
                prefetch(packet.map.texels, place.at[LANES - 1] + place.step)
        for index in range(count):
            place = places[index]
            packet = place.packet
            words = _bilinear(packet.map.texels, place.at, place.across, place.down, place.step)
            if step:
                share = clamp(packet.detail - (packet.first_level + step - 1 << 7), 0, 128)
                words = mix_bytes(packet.texels, words, share)
            packet.texels = words
    tile.map += 1


@kernel
def apply_color(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        color, alpha = channels(packet.texels)
        tint(tile, packet, decoded(color), alpha)


@kernel
def skip_map(job: Job, tile: Tile) -> None:
    tile.map += 1


@kernel
def apply_metallic_roughness(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        packet.roughness *= channels(packet.texels)[0].y * (1 / 255)
        packet.metallic *= channels(packet.texels)[0].z * (1 / 255)


@kernel
def apply_normal(job: Job, tile: Tile) -> None:
    """The tangents are the directions in which the triangle's own coordinates grow."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        surface = packet.surface
        geometry, image = surface.geometry, packet.map
        us, vs = corner_uv(job.items, geometry.corners, geometry.uv, packet.ids, image.uv_set)
        ss, ts = _mapped(image.transform, us, vs)
        ss, ts, normal = ss - ss.x, ts - ts.x, normalized(packet.normal)
        a = corner_in_camera(job, packet, packet.vertex_a)[0]
        ab, ac = (
            corner_in_camera(job, packet, packet.vertex_b)[0] - a,
            corner_in_camera(job, packet, packet.vertex_c)[0] - a,
        )
        orientation = select(ss.y * ts.z - ss.z * ts.y < 0.0, -1e9, 1e9)
        rightward, upward = (ab * ts.z - ac * ts.y) * orientation, (ab * ss.z - ac * ss.y) * orientation
        rightward = normalized(rightward - normal * dot(normal, rightward))
        across = cross(normal, rightward)
        upward = across * select(dot(across, upward) < 0.0, -1.0, 1.0)
        bump = channels(packet.texels)[0] * (2 / 255) - 1.0
        # From behind, a bump is a dent.
        bent = (rightward * bump.x + upward * bump.y) * (packet.side * surface.normal_scale) + normal * bump.z
        packet.normal = bent * inverse_sqrt(dot(bent, bent))


@kernel
def apply_occlusion(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        packet.openness = mix(floats(1.0), channels(packet.texels)[0].x * (1 / 255), packet.surface.occlusion_strength)


@kernel
def add_emission(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        packet.color += load_triple(packet.surface.emissive)


@kernel
def add_mapped_emission(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        packet.color += load_triple(packet.surface.emissive) * decoded(channels(packet.texels)[0])
