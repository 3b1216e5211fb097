"""KHR_materials_transmission and KHR_materials_volume: glass, which shows the backdrop bent, blurred and tinted."""

import math
from typing import Annotated, Any

from raster.jit.lanes import Floats, Triple
from raster.jit.memory import gather_rows, load_triple
from raster.jit.simd import clamp, dot, each, exp2, floats, log2, maximum, minimum, mix, sqrt, whole_number
from raster.pipeline.effects.backdrop_lookup import Backdrop, look_behind
from raster.pipeline.lens import Lens, image_position
from raster.pipeline.shade import ambient
from raster.pipeline.shade.microfacets import facing
from raster.pipeline.shade.recipe import Phase, Recipe
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import ONE, Factor, FromMaterial, stage
from raster.srgb import to_linear

FIELDS = {"transmission"}


def extend(recipe: Recipe) -> None:
    if not recipe.lighting.refracts:
        return
    sky = ambient.look_up_radiance.using(reflection="refraction", lobe_roughness="blur", radiance="beyond")
    recipe.providers["beyond"] = sky if recipe.lighting.sees_environment else background_color
    recipe.add(Phase.SUBSTRATE, refract)
    recipe.add(Phase.LIGHT, add_backdrop)


def _absorption(material: Any, _: str) -> list[float]:
    """The logarithm, in base 2, of what gets through one unit of the world (Beer's law)."""
    parts = to_linear(material.attenuation_color).tolist()
    return [max(math.log2(max(part, 1e-9)) / material.attenuation_distance, -1e30) for part in parts]


@stage("diffuse_albedo", "transmitted", "refraction", "exit_point", "blur")
def refract(
    lens: Lens,
    packet: Packet,
    transmission: Factor,
    thickness: Factor,
    index: Annotated[Floats, FromMaterial(lambda material, _: material.ior or 1e3)],
    absorption: Annotated[Triple, FromMaterial(_absorption)],
    diffuse_albedo: Triple,
    position: Triple,
    normal: Triple,
    view: Triple,
    roughness: Floats,
    transmission_map: Triple = ONE,
    thickness_map: Triple = ONE,
) -> tuple[Triple, Triple, Triple, Triple, Floats]:
    """Of the light that goes in, this share passes through, along a ray as long as the glass is thick."""
    share, cosine, ratio = transmission * transmission_map.x, facing(normal, view), 1.0 / index
    bent = normal * (ratio * cosine - sqrt(maximum(1.0 - ratio * ratio * (1.0 - cosine * cosine), 0.0))) - view * ratio
    # The thickness is in the mesh's own units.
    geometry, rows = packet.draw.geometry, [load_triple(packet.draw.to_camera, at) for at in (0, 4, 8)]
    own_length = thickness * thickness_map.y / floats(geometry.placement[3])
    length = own_length * sqrt(sum((dot(row, row) for row in rows), floats(0.0)) * (1 / 3))
    transmitted = diffuse_albedo * share * each(exp2, absorption * (length * lens.unit))
    # Out of a pane the ray goes on as it came. The nearer that the glass is to solid, the more of its turn it keeps.
    radius = maximum(*load_triple(geometry.box, 3).parts)
    direction = mix(-view, bent, minimum(own_length / radius, 1.0))
    # Roughness blurs nothing where the index is that of air.
    blur = roughness * clamp(2.0 * index - 2.0, 0.0, 1.0)
    return diffuse_albedo * (1.0 - share), transmitted, direction, position + bent * length, blur


@stage("beyond")
def background_color(backdrop: Backdrop, packet: Packet, lens: Lens) -> Triple:
    row = whole_number(clamp(packet.y - 0.5, 0.0, lens.height - 1))
    return Triple(*gather_rows(backdrop.background, row)[:3])


@stage("color")
def add_backdrop(
    backdrop: Backdrop, lens: Lens, color: Triple, transmitted: Triple, exit_point: Triple, blur: Floats, beyond: Triple
) -> Triple:
    x, y = image_position(lens, exit_point)
    light, cover = look_behind(backdrop, x / lens.width, y / lens.height, blur * log2(floats(lens.height)))
    return color + transmitted * (light + beyond * maximum(1.0 - cover, 0.0))
