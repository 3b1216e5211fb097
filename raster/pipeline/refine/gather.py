"""Shading with probes, by a ratio estimator (Heitz, Hill and McGuire, 2018).

A surface is shaded as in real time. It also adds up the light of the probes' directions twice: as it arrives, and as
it would with nothing in the way. The ratio of the two sums corrects its colour. So an open surface has no noise at all.
"""

import math
from typing import Any

from raster.jit.kernel import device
from raster.jit.lanes import Floats, Mask, Triple
from raster.jit.memory import gather, gather_rows, load_triple
from raster.jit.simd import (
    any_lane,
    clamp,
    dot,
    each,
    exp2,
    greatest,
    ints,
    log2,
    maximum,
    minimum,
    normalized,
    select,
    triple,
    whole_number,
)
from raster.jit.types import LANES
from raster.pipeline.effects.shadows import lit_share, place_in_map
from raster.pipeline.lens import Lens
from raster.pipeline.refine.record import MOST_LAYERS, Layers, Probes
from raster.pipeline.resolve.outputs import pixel_in_image
from raster.pipeline.shade import ambient
from raster.pipeline.shade.blend import BRIGHTEST, add_to_planes
from raster.pipeline.shade.look import Look
from raster.pipeline.shade.recipe import Lobe
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import ONE, Stage, stage
from raster.pipeline.tiles.record import SHADOWED, Tile
from raster.pipeline.vectors import transformed

_NORMAL_OFFSET = 1.0
"""In texels of the layers."""
_SHARPEST = 20.0
"""The power of the cosine in the narrowest lobe. A narrower one would hold too few directions."""
_UNSURE = 0.03
"""The weight, beside a few probes, of the guess that half of the light arrives."""


def refining_stages(look: Look, providers: dict[str, Any], lobes: list[Lobe] | None) -> list[Stage]:
    """A plain material has no lobes of its own, and is taken for Lambert's."""
    if lobes is None:
        providers["irradiance"] = ambient.find_irradiance.using(normal="unit_normal")
        lobes = [Lobe("base_color", "irradiance", "unit_normal")]
    stages = [
        _take_out.using(total="unblocked" if number else "color", albedo=lobe.albedo, light=lobe.light)
        for number, lobe in enumerate(lobes)
    ]
    for number in range(look.lighting.probes or 0):
        stages.append(_find_arriving.using(number=number))
        for albedo, _, axis, roughness in lobes:
            stages.append(_add_probe.using(number=number, albedo=albedo, axis=axis, roughness=roughness or "matte"))
    return [*stages, _correct if look.output == "layers" else _accumulate_sums]


@stage("shadowed", "unblocked")
def _take_out(total: Triple, albedo: Triple, light: Triple) -> tuple[Triple, Triple]:
    """What is left, such as a glow or the light of lamps, is the same in both sums."""
    rest = each(lambda part: maximum(part, 0.0), total - albedo * light)
    return rest, rest


@device
def _first_hit(layers: Layers, place: Triple, matters: Mask) -> Triple:
    """The light of the nearest layer beyond a place, or black."""
    side = layers.side
    ray = whole_number(clamp(place.y - 0.5, 0.0, side - 1)) * side + whole_number(clamp(place.x - 0.5, 0.0, side - 1))
    counts, found = select(matters, gather(layers.counts, ray), 0), ints(-1)
    for layer in range(greatest(counts)):
        is_first = (found < 0) & (counts > layer) & (gather(layers.depths, ray * MOST_LAYERS + layer) > place.z)
        found = select(is_first, layer, found)
        if not any_lane((found < 0) & (counts > layer + 1)):
            break
    red, green, blue, _ = gather_rows(layers.colors, ray * MOST_LAYERS + maximum(found, 0))
    return select(found >= 0, triple(red, green, blue), triple(0.0, 0.0, 0.0))  # type: ignore[no-any-return]


@stage("arriving", branches=True)
def _find_arriving(probes: Probes, number: int, packet: Packet, position: Triple, unit_normal: Triple) -> Triple:
    probe = probes.table[number]
    matters = (packet.samples != 0) & (dot(unit_normal, load_triple(probe.shadow.toward)) > 0.0)
    if not any_lane(matters):
        return load_triple(probe.radiance)
    lit = lit_share(probe.shadow, place_in_map(probe.shadow, position, unit_normal), matters)
    light = load_triple(probe.radiance) * lit
    if any_lane(matters & (lit < 1.0)):
        place = transformed(probe.to_layers, position + unit_normal * (probe.texel * _NORMAL_OFFSET))
        light += _first_hit(probe.layers, place, matters & (lit < 1.0)) * (1.0 - lit)
    return light


@stage("shadowed", "unblocked")
def _add_probe(
    probes: Probes,
    number: int,
    shadowed: Triple,
    unblocked: Triple,
    arriving: Triple,
    albedo: Triple,
    axis: Triple,
    unit_normal: Triple,
    roughness: Floats = ONE,
) -> tuple[Triple, Triple]:
    """Through Phong's lobe of the same width, which for the roughest is Lambert's."""
    probe = probes.table[number]
    toward, alpha = load_triple(probe.shadow.toward), roughness * roughness
    power = clamp(0.5 / (alpha * alpha), 1.0, _SHARPEST)
    lobe = exp2(power * log2(clamp(dot(normalized(axis), toward), 0.0, 1.0))) * (power + 1.0) * (1 / math.tau)
    through = albedo * (lobe * clamp(dot(unit_normal, toward) * 8.0, 0.0, 1.0) * probe.weight)
    return shadowed + through * arriving, unblocked + through * load_triple(probe.radiance)


@stage()
def _accumulate_sums(
    tile: Tile, packet: Packet, color: Triple, shadowed: Triple, unblocked: Triple, alpha: Floats = ONE
) -> None:
    """As their differences from the colour, so that what does not gather light need add nothing."""
    changes = (
        minimum(a, BRIGHTEST) - minimum(b, BRIGHTEST)
        for total in (shadowed, unblocked)
        for a, b in zip(total.parts, color.parts, strict=True)
    )
    add_to_planes(tile, packet, clamp(alpha, 0.0, 1.0), SHADOWED, tuple(changes))


@stage("color")
def _correct(color: Triple, shadowed: Triple, unblocked: Triple) -> Triple:
    """At once, from these probes alone."""

    def corrected(light: Floats, above: Floats, below: Floats) -> Floats:
        return light * (above + light * (_UNSURE / 2)) / (below + light * _UNSURE + 1e-12)

    return each(corrected, color, shadowed, unblocked)


@stage(branches=True)
def store_layer(
    layers: Layers, lens: Lens, tile: Tile, packet: Packet, color: Triple, depth: Floats, alpha: Floats = ONE
) -> None:
    light = clamp(color, 0.0, BRIGHTEST)
    for lane in range(LANES):
        ray = pixel_in_image(tile, packet, lane)
        if ray >= 0 and alpha[lane] >= 0.5 and layers.counts[ray] < MOST_LAYERS:
            at = ray * MOST_LAYERS + layers.counts[ray]
            layers.counts[ray] += 1
            layers.depths[at] = depth[lane] * lens.unit
            layers.colors[4 * at], layers.colors[4 * at + 1] = light.x[lane], light.y[lane]
            layers.colors[4 * at + 2] = light.z[lane]
