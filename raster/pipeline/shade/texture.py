"""Sampling a surface's maps, trilinearly, and what each map does. A program samples them in the surface's order."""

from typing import Any

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, inline
from raster.jit.memory import gather_pairs, load_triple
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
from raster.pipeline.layout import Job, Map, Tile
from raster.pipeline.shade.interpolate import corner_in_camera
from raster.pipeline.shade.packets import surface_of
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
def _bilinear(image: Map, s: Floats, t: Floats, level: int) -> Ints:
    width, height, start = max(image.width >> level, 1), max(image.height >> level, 1), image.level_starts[level]
    # In 128ths of a texel, from the centre of the border's first.
    x, y = whole_number(s * (width << 7)) + 64, whole_number(t * (height << 7)) + 64
    if image.is_nearest:
        x, y = minimum(x + 64 & -128, width << 7), minimum(y + 64 & -128, height << 7)
    at = (y >> 7) * (width + 2) + (x >> 7)
    upper, lower = gather_pairs(image.texels, at, start), gather_pairs(image.texels, at, start + width + 2)
    return mix_bytes(mix_bytes(upper[0], upper[1], x & 127), mix_bytes(lower[0], lower[1], x & 127), y & 127)


@kernel
def sample_map(job: Job, tile: Tile) -> None:
    """The next map, into `texel`, whose channels run to 255."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        image = surface_of(job, packet).maps[tile.map]
        transform = image.transform
        s, t = _mapped(transform, packet.u, packet.v)
        s, t = _wrapped(s + transform[0, 2], image.wrap_u), _wrapped(t + transform[1, 2], image.wrap_v)
        (sx, tx), (sy, ty) = (
            _mapped(image.to_texels, packet.u_dx, packet.v_dx),
            _mapped(image.to_texels, packet.u_dy, packet.v_dy),
        )
        # A float's bits are nearly its logarithm. This is the level of detail, in 128ths.
        footprint = maximum(sx * sx + tx * tx, sy * sy + ty * ty, 1.0)
        detail, is_shown = minimum((bits_of(footprint) - _ONE_BITS) >> 17, image.last_level << 7), packet.samples != 0
        finest = least(select(is_shown, detail, image.last_level << 7)) >> 7
        words = _bilinear(image, s, t, finest)
        for level in range(finest, greatest(select(is_shown, detail, 0)) + 127 >> 7):
            words = mix_bytes(words, _bilinear(image, s, t, level + 1), clamp(detail - (level << 7), 0, 128))
        packet.texel, packet.texel_alpha = channels(words)
    tile.map += 1


@kernel
def apply_color(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        packet.color *= decoded(packet.texel)
        packet.alpha *= packet.texel_alpha


@kernel
def skip_map(job: Job, tile: Tile) -> None:
    tile.map += 1


@kernel
def apply_metallic_roughness(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        packet.roughness *= packet.texel.y * (1 / 255)
        packet.metallic *= packet.texel.z * (1 / 255)


@kernel
def apply_normal(job: Job, tile: Tile) -> None:
    """The tangents are the directions in which the triangle's own coordinates grow."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        surface = surface_of(job, packet)
        geometry, image = surface.geometry, surface.maps[tile.map - 1]
        us, vs = corner_uv(job.items, geometry.corners, geometry.uv, packet.ids, image.uv_set)
        ss, ts = _mapped(image.transform, us, vs)
        ss, ts, normal = ss - ss.x, ts - ts.x, packet.normal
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
        bump = packet.texel * (2 / 255) - 1.0
        # From behind, a bump is a dent.
        bent = (rightward * bump.x + upward * bump.y) * (packet.side * surface.normal_scale) + normal * bump.z
        packet.normal = bent * inverse_sqrt(dot(bent, bent))


@kernel
def apply_occlusion(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        packet.openness = mix(floats(1.0), packet.texel.x * (1 / 255), surface_of(job, packet).occlusion_strength)


@kernel
def add_emission(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        packet.color += load_triple(surface_of(job, packet).emissive)


@kernel
def add_mapped_emission(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        packet.color += load_triple(surface_of(job, packet).emissive) * decoded(packet.texel)
