"""Sampling a surface's maps: trilinearly, with several taps along a footprint that is long and thin."""

import math
from importlib import import_module
from typing import Annotated, Any

import numpy as np

from raster.jit.kernel import device
from raster.jit.lanes import Floats, Ints, Triple, inline
from raster.jit.memory import by_channel, weigh_quads
from raster.jit.simd import (
    bits_of,
    clamp,
    floats,
    from_bits,
    greatest,
    ints,
    least,
    maximum,
    minimum,
    nearest_whole,
    normalized,
    select,
    sqrt,
    whole_number,
)
from raster.pipeline.lens import Lens
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import Factor, FromMaterial, Stage, stage
from raster.pipeline.shade.texture_record import Levels, Map

REPEAT, CLAMP, MIRROR = range(3)
"""In the order of `scene.texture.WRAPS`."""
WHOLE_WEIGHT = 1 << 15
_MOST_TAPS = 6
_TAP_REACH = 1.5
"""Texels along the footprint that one tap stands for."""
_ONE_BITS = 0x3F800000
Sums = tuple[Ints, Ints, Ints, Ints]


def _sampler(material: Any, name: str) -> Any:
    # By name, so that a change to how mipmaps are made does not compile these kernels again.
    return import_module("raster.pipeline.prepare.mipmaps").Sampler(material, name)


_Image = Annotated[Map, FromMaterial(_sampler)]


@device
def _wrapped(coordinate: Floats, wrap: int) -> Floats:
    if wrap == REPEAT:
        coordinate -= nearest_whole(coordinate - 0.5)
    elif wrap == MIRROR:
        coordinate = abs(coordinate - 2.0 * nearest_whole(coordinate * 0.5))
    return clamp(coordinate, 0.0, 1.0)


@inline
def add_bilinear(sums: Sums, texels: Any, levels: Levels, level: Any, s: Floats, t: Floats, weight: Ints) -> Any:
    """Adds the four texels round (s, t), whose weights add up to `weight`."""
    width, height = maximum(levels.width >> level, 1), maximum(levels.height >> level, 1)
    # In 128ths of a texel, from the centre of the border's first.
    x, y = whole_number(s * (width << 7)) + 64, whole_number(t * (height << 7)) + 64
    lower = weight * (y & 127) >> 7
    upper_right, lower_right = (weight - lower) * (x & 127) >> 7, lower * (x & 127) >> 7
    weights = weight - lower - upper_right, upper_right, lower - lower_right, lower_right
    quads = (y >> 7) * (width + 2) + (x >> 7) + levels.starts[level]
    return tuple(total + more for total, more in zip(sums, weigh_quads(texels, quads, width + 2, weights), strict=True))


@inline
def level_weight(detail: Ints, level: Any) -> Ints:
    """Out of 128, for a level of detail in 128ths."""
    return maximum(128 - abs(detail - (level << 7)), 0)


@inline
def channels_of(sums: Sums, scale: Any) -> tuple[Triple, Floats]:
    red, green, blue, alpha = (floats(channel) * scale for channel in by_channel(sums))
    return Triple(red, green, blue), alpha


@inline
def _transformed(image: Map, u: Triple, v: Triple) -> tuple[Triple, Triple]:
    """Each is a value, and its changes over a pixel across and down."""
    s, t = (u * image.transform[row] + v * image.transform[row + 1] for row in (0, 3))
    return Triple(s.x + image.transform[2], s.y, s.z), Triple(t.x + image.transform[5], t.y, t.z)


@device
def _filtered(
    texels: Any, top: float, lens: Lens, image: Map, levels: Levels, packet: Packet, u: Triple, v: Triple
) -> tuple[Triple, Floats]:
    """After McCormack and others, "Feline", 1999."""
    # The pixel's footprint in the texture: the squares of its long and short axes, in texels.
    (s, t), is_shown = _transformed(image, u, v), packet.samples != 0
    sx, tx, sy, ty = s.y * levels.width, t.y * levels.height, s.z * levels.width, t.z * levels.height
    across, down, area = sx * sx + tx * tx, sy * sy + ty * ty, (sx * ty - sy * tx) * lens.footprint
    major = maximum(maximum(across, down) * lens.footprint, 1.0)
    minor = maximum(area * area / major, 1.0)
    # The packet's thinnest footprint sets the number of taps, which are spread along the long axis.
    stretch, taps = from_bits(ints(greatest(bits_of(select(is_shown, major / minor, 1.0)))))[0], 1
    step_s = step_t = floats(0.0)
    if stretch > 4:
        taps = int(min(math.sqrt(stretch) / 2 + 0.999, _MOST_TAPS))
        spread = sqrt(maximum(lens.footprint - lens.footprint * minor / major, 0.0)) * (1 / taps)
        step_s, step_t = select(across > down, s.y, s.z) * spread, select(across > down, t.y, t.z) * spread
    # The level of detail, in 128ths. A float's bits are nearly its logarithm.
    size, coarsest = maximum(minor, major * np.float32(1 / (_TAP_REACH * taps) ** 2)), levels.coarsest << 7
    detail = clamp((bits_of(size) - _ONE_BITS) >> 17, 0, coarsest)
    first = least(select(is_shown, detail, coarsest)) >> 7
    if first < levels.finest:
        image.mipmap.wanted = min(image.mipmap.wanted, first)
        first, detail = levels.finest, maximum(detail, levels.finest << 7)
    last, share = greatest(select(is_shown, detail, 0)) + 127 >> 7, WHOLE_WEIGHT // 128 // taps
    # Each tap blends four texels of each of the two nearest levels.
    sums = (ints(0), ints(0), ints(0), ints(0))
    for tap in range(taps):
        along = np.float32(tap - (taps - 1) / 2)
        at_s, at_t = _wrapped(s.x + step_s * along, image.wrap_s), _wrapped(t.x + step_t * along, image.wrap_t)
        for level in range(first, last + 1):
            weight = level_weight(detail, level) * share
            if image.is_nearest:
                at = _nearest(at_s, max(levels.width >> level, 1)), _nearest(at_t, max(levels.height >> level, 1))
            else:
                at = at_s, at_t
            sums = add_bilinear(sums, texels, levels, level, at[0], at[1], weight)
    return channels_of(sums, 1 / (top * 128 * share * taps))


@inline
def _nearest(coordinate: Floats, side: Any) -> Floats:
    """The centre of the texel that it is in."""
    return (minimum(nearest_whole(coordinate * side - 0.499), side - 1) + 0.5) / side  # type: ignore[no-any-return]


@stage("value", "alpha", branches=True)
def sample_color(lens: Lens, packet: Packet, image: _Image, u: Triple, v: Triple) -> tuple[Triple, Floats]:
    levels = image.mipmap.levels
    return _filtered(levels.words, 65535.0, lens, image, levels, packet, u, v)


@stage("value", "alpha", branches=True)
def sample_numbers(lens: Lens, packet: Packet, image: _Image, u: Triple, v: Triple) -> tuple[Triple, Floats]:
    levels = image.mipmap.levels
    return _filtered(levels.bytes, 255.0, lens, image, levels, packet, u, v)


def map_providers(traits: Any) -> dict[str, Stage | str]:
    """Each map is two varyings: its field's name for red, green and blue, and that with `_alpha`."""
    providers: dict[str, Stage | str] = {}
    for name, uv_set, same_as, holds_color in traits.maps:
        if name == same_as:
            coordinates = {"u": "second_u", "v": "second_v"} if uv_set else {}
            sample = sample_color if holds_color else sample_numbers
            providers[name] = providers[f"{name}_alpha"] = sample.using(
                image=name, value=name, alpha=f"{name}_alpha", **coordinates
            )
        else:
            providers |= {name: same_as, f"{name}_alpha": f"{same_as}_alpha"}
    return providers


def _turn(material: Any, name: str) -> list[float]:
    """The cosine and the sine by which the map's transform turns it, and −1 if it mirrors it."""
    (a, b, _), (c, d, _) = getattr(material, name).transform.tolist()
    length = math.hypot(a, b)
    return [a / length, b / length, -1 if a * d < b * c else 1] if length else [1, 0, 1]


@stage("normal")
def apply_normal_map(
    unit_normal: Triple,
    tangent: Triple,
    bitangent: Triple,
    normal_map: Triple,
    normal_scale: Factor,
    turn: Annotated[Triple, FromMaterial(lambda material, name: _turn(material, name.replace("turn", "normal_map")))],
) -> Triple:
    bump = normal_map * 2.0 - 1.0
    x, y = bump.x * normal_scale, bump.y * (normal_scale * turn.z)
    return normalized(
        tangent * (x * turn.x - y * turn.y) + bitangent * (x * turn.y + y * turn.x) + unit_normal * bump.z
    )
