"""A surface at a pixel, before it is lit: where it is, which way it faces, and its colour."""

from typing import Annotated, Any

from raster.jit.lanes import Floats, HalfTriple, Halves, Ints, Triple
from raster.jit.memory import gather
from raster.jit.simd import dot, minimum, normalized
from raster.pipeline.lens import Lens, depth_at, position_at, toward_eye
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import ONE, FromMaterial, HalfFactor, Stage, linear_field, stage
from raster.pipeline.shade.texture import apply_normal_map
from raster.pipeline.vectors import blended, channels, decoded
from raster.srgb import to_linear

_LINEAR = to_linear([byte / 255 for byte in range(256)]).tolist()


def linear_color(material: Any, _: str = "") -> list[float]:
    """Rounded to bytes first, so that `unlit` gives the colour back exactly."""
    return [_LINEAR[round(part * 255)] for part in material.color[:3]]


BaseColor = Annotated[HalfTriple, FromMaterial(linear_color)]
_Opacity = Annotated[Floats, FromMaterial(lambda material, _: material.color[3])]


def providers(traits: Any) -> dict[str, Stage | list[Stage] | str]:
    """The map `texture` gives the first `tint`, which the mesh's colours then multiply."""
    tints = [vertex_colors if traits.kind != "points" else point_colors] * traits.has_colors
    if traits.has_values:
        from raster.pipeline.shade.values import mapped_values

        tints = [mapped_values]
    tints += [face_colors] * traits.has_face_colors
    if tints:
        tints[0] = tints[0].using(earlier="texture", earlier_alpha="texture_alpha")
        tints[1:] = [each.using(earlier="tint", earlier_alpha="tint_alpha") for each in tints[1:]]
    finish = metallic_roughness
    if "glossiness" in traits.features:
        from raster.pipeline.shade.layers.glossiness import specular_glossiness as finish
    return {
        "depth": depth_from_nearness,
        "position": position_from_depth,
        "view": view_direction,
        "unit_normal": unit_normal,
        "normal": apply_normal_map if traits.has_map("normal_map") and traits.kind == "triangles" else "unit_normal",
        "tint": tints or "texture",
        "tint_alpha": tints or "texture_alpha",
        "base_color": base_color,
        "alpha": opacity,
        **dict.fromkeys(("metallic", "roughness"), finish),
        "occlusion": occlusion_from_map if traits.has_map("occlusion_map") else "unoccluded",
    }


@stage("depth")
def depth_from_nearness(lens: Lens, packet: Packet) -> Floats:
    return depth_at(lens, packet.nearness)


@stage("position")
def position_from_depth(lens: Lens, packet: Packet, depth: Floats) -> Triple:
    return position_at(lens, packet.x, packet.y, depth)


@stage("view")
def view_direction(lens: Lens, packet: Packet) -> HalfTriple:
    return normalized(toward_eye(lens, packet.x, packet.y))


@stage("unit_normal")
def unit_normal(vertex_normal: Triple) -> Triple:
    return normalized(vertex_normal)


@stage("unit_normal")
def half_unit_normal(vertex_normal: Triple) -> HalfTriple:
    """For lighting, which needs no more."""
    return normalized(vertex_normal)


@stage("base_color")
def base_color(color: BaseColor, tint: HalfTriple = ONE) -> HalfTriple:
    return color * tint


@stage("alpha")
def opacity(factor: _Opacity, tint_alpha: Floats = ONE) -> Floats:
    return factor * minimum(tint_alpha, 1.0)


@stage("tint", "tint_alpha")
def vertex_colors(
    packet: Packet,
    vertex_a: Ints,
    vertex_b: Ints,
    vertex_c: Ints,
    barycentrics: Triple,
    earlier: Triple = ONE,
    earlier_alpha: Floats = ONE,
) -> tuple[Triple, Floats]:
    """Mixed in linear light, as glTF asks."""
    corners = [channels(gather(packet.draw.geometry.colors, vertex)) for vertex in (vertex_a, vertex_b, vertex_c)]
    color = blended(barycentrics, *(decoded(color) for color, _ in corners))
    return earlier * color, earlier_alpha * dot(barycentrics, Triple(*(alpha for _, alpha in corners)))


@stage("tint", "tint_alpha")
def point_colors(
    packet: Packet, vertex_a: Ints, earlier: Triple = ONE, earlier_alpha: Floats = ONE
) -> tuple[Triple, Floats]:
    color, alpha = channels(gather(packet.draw.geometry.colors, vertex_a))
    return earlier * decoded(color), earlier_alpha * alpha


@stage("tint", "tint_alpha")
def face_colors(
    packet: Packet, primitive: Ints, earlier: Triple = ONE, earlier_alpha: Floats = ONE
) -> tuple[Triple, Floats]:
    color, alpha = channels(gather(packet.draw.geometry.face_colors, primitive))
    return earlier * decoded(color), earlier_alpha * alpha


def _roughness(material: Any, _: str) -> float:
    """A plain material has that whose highlight is as wide as its own (Walter and others, 2007)."""
    if material.roughness is not None:
        return float(material.roughness)
    return 0.5 if material.is_physical else float(2 / (max(material.shininess, 0) + 2)) ** 0.25


@stage("metallic", "roughness")
def metallic_roughness(
    metallic_factor: Annotated[Halves, FromMaterial(lambda material, _: material.metallic or 0)],
    roughness_factor: Annotated[Halves, FromMaterial(_roughness)],
    metallic_roughness_map: HalfTriple = ONE,
) -> tuple[Halves, Halves]:
    return metallic_factor * metallic_roughness_map.z, roughness_factor * metallic_roughness_map.y


@stage("occlusion")
def occlusion_from_map(occlusion_map: HalfTriple, occlusion_strength: HalfFactor) -> Halves:
    return 1.0 + occlusion_strength * (occlusion_map.x - 1.0)


def _glow(material: Any, _: str) -> list[float]:
    return [part * material.emissive_strength for part in linear_field(material, "emissive")]


@stage("color")
def add_emission(
    color: HalfTriple, glow: Annotated[HalfTriple, FromMaterial(_glow)], emissive_map: HalfTriple = ONE
) -> HalfTriple:
    return color + glow * emissive_map
