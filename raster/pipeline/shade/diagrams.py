"""Shadings that show a model's structure rather than its looks."""

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, Mask, inline
from raster.jit.memory import gather
from raster.jit.simd import (
    clamp,
    dot,
    floats,
    ints,
    inverse_sqrt,
    maximum,
    minimum,
    mix,
    normalized,
    select,
    sqrt,
    triple,
)
from raster.pipeline.layout import Job, Packet, Tile
from raster.pipeline.vectors import channels, decoded, depth_at

_CRAMPED = 6.0
"""Edges fade on triangles fewer pixels across than this, which they would otherwise cover."""


@device
def _remoteness(job: Job, packet: Packet) -> Floats:
    """From 0 at the front of the scene to 1 at its back."""
    lens = job.lens
    return clamp((depth_at(lens, packet.nearness) - lens.front) / (lens.back - lens.front), 0.0, 1.0)


@kernel
def show_depth(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        grey = 255.0 - 205.0 * _remoteness(job, packet)
        packet.color = decoded(triple(grey, grey, grey))


@kernel
def fade_with_depth(job: Job, tile: Tile) -> None:
    """The only cue to the shape of a cloud with no normals and no colours."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        closeness = 1.0 - _remoteness(job, packet)
        packet.color *= 0.08 + 1.9 * closeness * closeness


@kernel
def show_normals(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        packet.color = decoded(normalized(packet.normal) * 127.5 + 127.5)


@kernel
def show_ids(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        # Each channel steps by its own irrational share of a byte, so that neighbouring ids differ clearly.
        instance = job.draws[packet.draw].instance
        word = (instance * 209 + 60) & 255 | ((instance * 171 + 150) & 255) << 8 | ((instance * 141 + 240) & 255) << 16
        packet.color = decoded(channels(ints(word ^ (instance >> 8) * 0x3D5B27))[0] * 0.75 + 60.0)


@inline
def _from_side(share: Floats, dx: Floats, dy: Floats, is_diagonal: Mask) -> tuple[Floats, Floats]:
    """In pixels: the distance to one side, and the triangle's height over it."""
    height = inverse_sqrt(dx * dx + dy * dy)
    return select(is_diagonal, 1e9, share * height), height


@device
def _edge_cover(job: Job, packet: Packet) -> Floats:
    diagonals: Ints = gather(packet.surface.geometry.diagonals, packet.primitive)
    shares, dx, dy = packet.shares, packet.shares_dx, packet.shares_dy
    a, over_a = _from_side(shares.x, dx.x, dy.x, (diagonals & 1) != 0)
    b, over_b = _from_side(shares.y, dx.y, dy.y, (diagonals & 2) != 0)
    c, over_c = _from_side(shares.z, dx.z, dy.z, (diagonals & 4) != 0)
    room = clamp(maximum(over_a, over_b, over_c) * (1 / _CRAMPED), 0.25, 1.0)
    return clamp(1.1 - minimum(a, b, c), 0.0, 1.0) * room


@kernel
def draw_edges(job: Job, tile: Tile) -> None:
    """Dark, or light on a dark surface."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        ink = select(dot(packet.color, triple(0.2, 0.7, 0.1)) < 0.015, 0.12, 0.0)
        cover = _edge_cover(job, packet)
        packet.color = mix(packet.color, packet.color * 0.06 + ink, cover * (2.0 - cover))


@kernel
def show_wireframe(job: Job, tile: Tile) -> None:
    """Bright edges on dark faces, which hide the edges behind them."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        color, tilt = packet.color, 0.45 + 0.55 * abs(normalized(packet.normal).z)
        wire = triple(sqrt(color.x), sqrt(color.y), sqrt(color.z)) * 0.85 + 0.15
        cover = _edge_cover(job, packet)
        packet.color = mix(color * 0.03 + floats(0.006), wire, cover * sqrt(cover)) * tilt
