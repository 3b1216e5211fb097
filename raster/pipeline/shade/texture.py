"""Sampling a surface's maps, trilinearly, and what each map does. A program samples them in the surface's order."""

from typing import Any

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, Triple, inline
from raster.jit.memory import gather, gather_rows, load_triple
from raster.jit.simd import (
    any_lane,
    bits_of,
    clamp,
    cross,
    dot,
    floats,
    floor,
    inverse_sqrt,
    maximum,
    minimum,
    mix,
    normalized,
    select,
    triple,
    truncated,
)
from raster.pipeline.layout import Job, Map, Packet, Surface, Tile
from raster.pipeline.shade.interpolate import corner_in_camera
from raster.pipeline.shade.packets import surface_of
from raster.pipeline.vectors import channels, decoded
from raster.scene.material import WRAPS

_REPEAT, _MIRROR = WRAPS.index("repeat"), WRAPS.index("mirror")
_EVEN_BYTES = 0x00FF00FF
_ONE_BITS = 0x3F800000


@inline
def _mapped(transform: Any, row: Any, uv: Any) -> Floats:
    return sum(uv[column] * transform[4 * row + column] for column in range(1, 4)) + uv[0] * transform[4 * row]  # type: ignore[no-any-return]


@device
def _corner_coordinates(surface: Surface, image: Map, packet: Packet) -> tuple[Triple, Triple]:
    """s at the three corners, and t, before the map's offset."""
    uv, transform = surface.geometry.uv, image.transform
    a, b, c = gather_rows(uv, packet.vertex_a), gather_rows(uv, packet.vertex_b), gather_rows(uv, packet.vertex_c)
    s = triple(_mapped(transform, 0, a), _mapped(transform, 0, b), _mapped(transform, 0, c))
    return s, triple(_mapped(transform, 1, a), _mapped(transform, 1, b), _mapped(transform, 1, c))


@device
def _wrapped(coordinate: Floats, wrap: int) -> Floats:
    if wrap == _REPEAT:
        coordinate -= floor(coordinate)
    elif wrap == _MIRROR:
        coordinate = abs(coordinate - 2.0 * floor(coordinate * 0.5 + 0.5))
    return clamp(coordinate, 0.0, 1.0)


@device
def _neighbours(coordinate: Floats, size: Ints, wrap: int) -> tuple[Ints, Ints, Ints]:
    """The texels on either side, and the second one's weight out of 256."""
    fixed = truncated(coordinate * floats(size << 8) + 128.5)
    after, last = fixed >> 8, size - 1
    if wrap == _REPEAT:
        return select(after == 0, last, after - 1), select(after > last, 0, after), fixed & 255
    return maximum(after - 1, 0), minimum(after, last), fixed & 255


@inline
def _split(words: Ints) -> tuple[Ints, Ints]:
    """Two channels to a word, with room to multiply both at once."""
    return words & _EVEN_BYTES, (words >> 8) & _EVEN_BYTES


@inline
def _between(first: Any, second: Any, weight: Ints) -> tuple[Ints, Ints]:
    even, odd = (((a << 8) + (b - a) * weight + 0x00800080) >> 8 for a, b in zip(first, second, strict=True))
    return even & _EVEN_BYTES, odd & _EVEN_BYTES


@device
def _bilinear(image: Map, s: Floats, t: Floats, level: Ints) -> tuple[Ints, Ints]:
    width, height, texels = maximum(image.width >> level, 1), maximum(image.height >> level, 1), image.texels
    left, right, across = _neighbours(s, width, image.wrap_u)
    top, bottom, down = _neighbours(t, height, image.wrap_v)
    start = gather(image.level_starts, level)
    top, bottom = start + top * width, start + bottom * width
    if image.is_nearest:
        return _split(gather(texels, select(down < 128, top, bottom) + select(across < 128, left, right)))
    upper = _between(_split(gather(texels, top + left)), _split(gather(texels, top + right)), across)
    return _between(
        upper, _between(_split(gather(texels, bottom + left)), _split(gather(texels, bottom + right)), across), down
    )


@kernel
def sample_map(job: Job, tile: Tile) -> None:
    """The next map, into `texel`, whose channels run to 255."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        surface = surface_of(job, packet)
        image = surface.maps[tile.map]
        ss, ts = _corner_coordinates(surface, image, packet)
        s = _wrapped(dot(packet.shares, ss) + image.offset[0], image.wrap_u)
        t = _wrapped(dot(packet.shares, ts) + image.offset[1], image.wrap_v)
        ss, ts = (ss - ss.x) * image.width, (ts - ts.x) * image.height
        sx, tx, sy, ty = (
            dot(packet.shares_dx, ss),
            dot(packet.shares_dx, ts),
            dot(packet.shares_dy, ss),
            dot(packet.shares_dy, ts),
        )
        # A float's bits are nearly its logarithm. This is the level of detail, in 256ths.
        footprint = maximum(sx * sx + tx * tx, sy * sy + ty * ty, 1.0)
        detail = select(packet.samples != 0, minimum((bits_of(footprint) - _ONE_BITS) >> 16, image.last_level << 8), 0)
        even, odd = _bilinear(image, s, t, detail >> 8)
        if any_lane((detail & 255) != 0):
            even, odd = _between((even, odd), _bilinear(image, s, t, (detail + 255) >> 8), detail & 255)
        packet.texel, packet.texel_alpha = channels(even | odd << 8)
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
        ss, ts = _corner_coordinates(surface, surface.maps[tile.map - 1], packet)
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
