"""Shadings that show a model's structure rather than its looks."""

from typing import Annotated, Any

from raster.jit.lanes import Floats, Ints, Triple, inline
from raster.jit.memory import gather, load_triple
from raster.jit.simd import (
    clamp,
    each,
    floats,
    ints,
    inverse_sqrt,
    maximum,
    minimum,
    mix,
    nearest_whole,
    select,
    sqrt,
    triple,
)
from raster.jit.struct import Struct
from raster.jit.types import F32
from raster.pipeline.lens import Lens
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import ONE, stage
from raster.pipeline.vectors import channels, decoded, luminance

_CRAMPED = 6.0
"""Edges fade on triangles fewer pixels across than this, which they would otherwise cover."""
_CHECKS = 10.0


class Paper(Struct):
    """What a wireframe is drawn on."""

    color: Annotated[F32, (3,)]
    is_light: int


@inline
def _remoteness(lens: Lens, depth: Floats) -> Floats:
    """From 0 at the front of the scene to 1 at its back."""
    return clamp((depth - lens.front) / (lens.back - lens.front), 0.0, 1.0)


@inline
def _grey(value: Floats) -> Triple:
    """The light whose bytes are 255 times `value`."""
    return decoded(triple(value, value, value) * 255.0)


@inline
def depth_color(lens: Lens, depth: Floats) -> Triple:
    return _grey(1.0 - 205 / 255 * _remoteness(lens, depth))


@stage("color")
def show_depth(lens: Lens, depth: Floats) -> Triple:
    return depth_color(lens, depth)


@stage("color")
def fade_with_depth(lens: Lens, base_color: Triple, depth: Floats) -> Triple:
    """A cue to the shape of a cloud with no normals and no colours."""
    closeness = 1.0 - _remoteness(lens, depth)
    return base_color * (0.08 + 1.9 * closeness * closeness)


@stage("color")
def show_normals(unit_normal: Triple) -> Triple:
    return decoded(unit_normal * 127.5 + 127.5)


@inline
def id_color(instance: Any) -> Triple:
    # Each channel steps by its own irrational share of a byte, so that neighbouring ids differ clearly.
    word = (instance * 209 + 60) & 255 | ((instance * 171 + 150) & 255) << 8 | ((instance * 141 + 240) & 255) << 16
    return decoded(channels(ints(word ^ (instance >> 8) * 0x3D5B27))[0] * 0.75 + 60.0)


@stage("color")
def show_ids(packet: Packet) -> Triple:
    return id_color(packet.draw.instance)


@stage("color")
def show_channel(channel: Floats = ONE) -> Triple:
    return _grey(clamp(channel, 0.0, 1.0))


@inline
def _square_wave(coordinate: Triple) -> Floats:
    """From −1 to 1, and averaged over the pixel."""
    phase = coordinate.x * (_CHECKS / 2) - 0.25
    rise = 0.25 - abs(phase - nearest_whole(phase))
    return clamp(rise / ((abs(coordinate.y) + abs(coordinate.z)) * (_CHECKS / 4) + 1e-9), -1.0, 1.0)


@stage("color")
def show_uv(u: Triple, v: Triple) -> Triple:
    """Ten checks a side, redder along u and greener along v."""
    red, green = (value.x - nearest_whole(value.x - 0.5) for value in (u, v))
    return decoded(
        triple(red * 165.0 + 90.0, green * 165.0 + 90.0, 190.0) * (0.8 + 0.2 * _square_wave(u) * _square_wave(v))
    )


FALSE_COLORS = {
    "depth": show_depth,
    "normals": show_normals,
    "ids": show_ids,
    "metallic": show_channel.using(channel="metallic"),
    "roughness": show_channel.using(channel="roughness"),
    "occlusion": show_channel.using(channel="occlusion"),
    "uv": show_uv,
}


@stage("edge_cover")
def cover_edges(
    packet: Packet, primitive: Ints, barycentrics: Triple, barycentrics_dx: Triple, barycentrics_dy: Triple
) -> Floats:
    """From each side's distance in pixels (Bærentzen and others, 2006). A side that only splits a polygon has none."""
    diagonals = gather(packet.draw.geometry.diagonals, primitive)
    heights = each(lambda dx, dy: inverse_sqrt(dx * dx + dy * dy), barycentrics_dx, barycentrics_dy)
    distances = (barycentrics * heights).parts
    nearest = minimum(*(select((diagonals & 1 << side) != 0, 1e9, distances[side]) for side in range(3)))
    return clamp(1.1 - nearest, 0.0, 1.0) * clamp(maximum(*heights.parts) * (1 / _CRAMPED), 0.25, 1.0)


@stage("color")
def draw_edges(color: Triple, base_color: Triple, edge_cover: Floats) -> Triple:
    """Dark, or light on a dark material. The light does not choose, or they would change from face to face."""
    ink = select(luminance(base_color) < 0.03, 0.12, 0.0)
    return mix(color, color * 0.06 + ink, edge_cover * (2.0 - edge_cover))  # type: ignore[no-any-return]


@stage("color")
def show_wireframe(paper: Paper, base_color: Triple, unit_normal: Triple, edge_cover: Floats) -> Triple:
    """Edges on faces that are close to the background, and hide the edges behind them."""
    tilt, cover = abs(unit_normal.z), edge_cover
    wire = each(sqrt, base_color) * 0.85 + 0.15
    on_dark = mix(base_color * 0.03 + floats(0.006), wire, cover * sqrt(cover)) * (0.45 + 0.55 * tilt)
    on_light = mix(load_triple(paper.color) * (0.8 + 0.17 * tilt), base_color * 0.05, cover * (2.0 - cover))
    return select(ints(paper.is_light) != 0, on_light, on_dark)  # type: ignore[no-any-return]
