"""Plain materials: Lambert's law and Blinn's highlight (1977), under an ambient light that is brighter from above."""

from typing import Annotated, Any

from raster.jit.kernel import device
from raster.jit.lanes import Floats, HalfTriple, Halves, Ints, Triple, inline
from raster.jit.memory import load_triple
from raster.jit.simd import (
    any_lane,
    clamp,
    dot,
    floats,
    halves,
    inverse_sqrt,
    maximum,
    minimum,
    normalized,
    sqrt,
    triple,
)
from raster.pipeline.lens import Lens, depth_at, position_at, toward_eye
from raster.pipeline.light.record import Lamps, incident
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import ONE, FromMaterial, HalfFactor, Once, stage
from raster.pipeline.shade.surface import BaseColor
from raster.pipeline.tiles.record import Tile
from raster.pipeline.vectors import transformed, vertex_at

_SETTING = 0.25
"""The cosine below which a lamp's highlight fades."""
_FAINTEST = 2e-4
"""Linear light that is less than a byte, even on black."""


def steepness_of(material: Any) -> float:
    return float(max(material.shininess, 1) / 16)


def _highlight_cone(material: Any, _: str) -> tuple[float, float, float]:
    """The cosine and the sine of the angle beyond which a highlight cannot change a byte; and its steepness."""
    steepness = steepness_of(material)
    sine = min(1 / steepness * (1 - (_FAINTEST / max(material.specular, _FAINTEST)) ** (1 / 8)), 1) ** 0.5
    return (1 - sine * sine) ** 0.5 if material.specular > 0 else 1e9, sine, steepness


_Cone = Annotated[Triple, FromMaterial(_highlight_cone)]


@device
def diffuse_light(lamps: Lamps, position: Triple, normal: Triple, scale: Floats, visibility: Floats) -> Triple:
    """`scale` is one over the normal's length. It is applied last, so that nothing waits for its square root."""
    sky = dot(normal, load_triple(lamps.sky))
    light = triple(sky, sky, sky)
    for number in range(len(lamps.table)):
        toward, color = incident(lamps.table[number], position)
        cosine = maximum(dot(normal, toward), 0.0)
        light += color * (cosine if number else cosine * visibility)
    return light * scale + lamps.ambient


@inline
def _highlight(toward: Triple, normal: Triple, scale: Floats, view: Triple, steepness: Floats) -> Halves:
    """`view` is of any length. (1 − s sin² / 16)⁸ stands in for cosˢ: both are near exp(−s sin² / 2)."""
    # The halfway vector is view + length × toward. Only its products are needed.
    length, cosine = sqrt(square := dot(view, view)), dot(normal, toward) * scale
    along, half_square = dot(normal, view) * scale + cosine * length, square + dot(view, toward) * length
    root = maximum(halves(along * along / half_square * (steepness * 0.5) + (1.0 - steepness)), 0.0)
    for _ in range(3):
        root *= root
    return root * clamp(halves(cosine) * (1 / _SETTING), 0.0, 1.0)  # type: ignore[no-any-return]


@device
def _position(lens: Lens, lamps: Lamps, packet: Packet) -> Triple:
    if lamps.any_local:
        return position_at(lens, packet.x, packet.y, depth_at(lens, packet.nearness))
    return triple(0.0, 0.0, 0.0)


@stage("color", "inverse_length", branches=True)
def light_pixels(
    lens: Lens,
    lamps: Lamps,
    packet: Packet,
    base: BaseColor,
    normal: Triple,
    tint: HalfTriple = ONE,
    visibility: Floats = ONE,
) -> tuple[HalfTriple, Floats]:
    scale = inverse_sqrt(dot(normal, normal))
    return base * tint * diffuse_light(lamps, _position(lens, lamps, packet), normal, scale, visibility), scale


@inline
def _white_lamps(lamps: Lamps) -> Any:
    return *(load_triple(lamps.white, at) for at in (0, 3, 6)), load_triple(lamps.sky), floats(lamps.ambient)


@stage("color", "inverse_length")
def light_white(
    lamps: Lamps,
    spread: Annotated[Any, Once(_white_lamps)],
    base: BaseColor,
    normal: Triple,
    tint: HalfTriple = ONE,
    visibility: Floats = ONE,
) -> tuple[HalfTriple, Floats]:
    """The same for up to three distant white lamps, such as the default rig, whose light is one number."""
    (key, fill, rim, sky, ambient), scale = spread, inverse_sqrt(dot(normal, normal))
    light = (
        maximum(dot(normal, key), 0.0) * visibility + maximum(dot(normal, fill), 0.0) + maximum(dot(normal, rim), 0.0)
    )
    light = normal.x * sky.x + (normal.y * sky.y + (normal.z * sky.z + light))
    return base * tint * halves(light * scale + ambient), scale


@inline
def _tile_halfway(lens: Lens, lamps: Lamps, tile: Tile, number: Any) -> Any:
    """For the middle of the tile: the halfway vector, its length, and bounds on how it differs elsewhere."""
    middle = toward_eye(lens, floats(tile.x + (tile.width >> 1)), floats(tile.y + (tile.height >> 1)))
    to_corner = toward_eye(lens, floats(tile.x - 1), floats(tile.y - 1)) - middle
    lamp = lamps.table[number]
    halfway, turn = load_triple(lamp.place) + normalized(middle), sqrt(dot(to_corner, to_corner))
    length = sqrt(dot(halfway, halfway))
    return lamp, halfway, length, turn, minimum(2.0 * turn * turn / length, 2.0 * turn)


@stage("color", branches=True)
def add_highlight(
    lens: Lens,
    lamps: Lamps,
    tile: Tile,
    number: int,
    in_tile: Annotated[Any, Once(_tile_halfway)],
    packet: Packet,
    specular: HalfFactor,
    cone: _Cone,
    color: HalfTriple,
    normal: Triple,
    inverse_length: Floats,
    visibility: Halves = ONE,
) -> HalfTriple:
    """Most normals are too far from a distant lamp's halfway vector to catch any."""
    lamp, halfway, length, turn, leeway = in_tile
    if lamp.is_local or any_lane(dot(normal, halfway) * inverse_length > length * cone.x - turn * cone.y - leeway):
        toward, light = incident(lamp, _position(lens, lamps, packet))
        strength = _highlight(toward, normal, inverse_length, toward_eye(lens, packet.x, packet.y), cone.z)
        return color + halves(light) * (strength * specular * visibility)  # type: ignore[no-any-return]
    return color


@device
def highlights(
    lamps: Lamps, position: Triple, normal: Triple, view: Triple, steepness: Floats, visibility: Floats
) -> Triple:
    """Those of every lamp, on a unit normal."""
    total = triple(0.0, 0.0, 0.0)
    for number in range(len(lamps.table)):
        if lamps.table[number].has_highlights:
            toward, light = incident(lamps.table[number], position)
            strength = floats(_highlight(toward, normal, floats(1.0), view, steepness))
            total += light * (strength if number else strength * visibility)
    return total


@stage("color", branches=True)
def light_faces(
    lamps: Lamps,
    packet: Packet,
    base_color: Triple,
    face_normal: Triple,
    vertex_a: Ints,
    vertex_b: Ints,
    vertex_c: Ints,
    visibility: Floats = ONE,
) -> Triple:
    """Flat shading: one colour for a face, from its centre, with no highlight."""
    centre = face_normal
    if lamps.any_local:
        vertices = packet.draw.geometry.vertices
        total = vertex_at(vertices, vertex_a)[0] + vertex_at(vertices, vertex_b)[0] + vertex_at(vertices, vertex_c)[0]
        centre = transformed(packet.draw.to_camera, total * (1 / 3))
    return base_color * diffuse_light(lamps, centre, face_normal, floats(1.0), visibility)
