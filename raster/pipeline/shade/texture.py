"""Sampling a surface's maps. One stage lists the taps of a wave, and another fetches them from each bundle."""

import math
from importlib import import_module
from typing import Annotated, Any

from raster.jit.kernel import device
from raster.jit.lanes import LONG, SHORT, Floats, HalfTriple, Halves, Ints, Lanes, Triple, converted, fold, inline
from raster.jit.memory import prefetch, store
from raster.jit.simd import (
    bits_of,
    clamp,
    floats,
    greatest,
    halves,
    lanes_from,
    least,
    maximum,
    minimum,
    nearest_whole,
    normalized,
    select,
    sqrt,
    unsigned_minimum,
)
from raster.jit.texels import by_channel, fraction_of, no_sums, weigh_quads
from raster.jit.types import LANES
from raster.pipeline.bilinear import in_256ths, quad_number, quad_weights
from raster.pipeline.lens import Lens
from raster.pipeline.map_groups import bundle_width
from raster.pipeline.shade.record import MOST_TAPS, Packet, Tap, Wave
from raster.pipeline.shade.stage import FromMaterial, HalfFactor, Once, Part, Stage, stage
from raster.pipeline.shade.texture_record import Bundle, Level, Mipmap

REPEAT, CLAMP, MIRROR = range(3)
"""In the order of `scene.texture.WRAPS`."""
_OCTAVE = 128
"""Logarithms count in this many parts of a doubling."""
_LEVEL = 64
"""And levels of detail in this many parts of one."""
_STRETCHES = tuple(round(2 * _OCTAVE * math.log2(2 * taps)) for taps in range(1, MOST_TAPS))
"""A footprint gets one more tap for each two of its widths in its length."""
_REACHES = tuple(round(2 * _OCTAVE * math.log2(1.5 * taps)) for taps in range(1, MOST_TAPS + 1))
"""Each tap stands for a texel and a half of that length."""
_ONE_BITS = 0x3F800000


def _from_mipmaps(function: str) -> FromMaterial:
    # By name, so that a change to how mipmaps are made does not compile these kernels again.
    return FromMaterial(lambda *given: getattr(import_module("raster.pipeline.prepare.mipmaps"), function)(*given))


def map_providers(traits: Any) -> dict[str, list[Stage]]:
    """Each map is two varyings: its field's name for red, green and blue, and that with `_alpha`."""
    providers: dict[str, list[Stage]] = {}
    for group in traits.map_groups:
        u, v = ("second_u", "second_v") if group.uv_set else ("u", "v")
        first = group.bundles[0][0].map
        moves = [transform_uv.using(u=u, v=v, s_row=first, t_row=first)] * group.is_transformed
        place = {} if moves else {"s": u, "t": v}
        chain = [*moves, measure_footprint.using(extent=first, **place), list_taps.using(mipmap=group, **place)]
        for number, bundle in enumerate(group.bundles):
            names = [f"{each.map}_alpha" if each.channel == 3 else Part(each.map, each.channel) for each in bundle]
            results = {f"channel_{place}": name for place, name in enumerate(names)}
            chain.append(_FETCHES[bundle_width(bundle)].using(bundle=(group, number), **results))
            providers |= dict.fromkeys((getattr(name, "name", name) for name in names), chain)
    return providers


def _row(number: int) -> FromMaterial:
    return FromMaterial(lambda material, name: getattr(material, name).transform[number])


@stage("s", "t")
def transform_uv(
    s_row: Annotated[Triple, _row(0)], t_row: Annotated[Triple, _row(1)], u: Triple, v: Triple
) -> tuple[Triple, Triple]:
    """Each is a value, and its changes over a pixel across and down."""
    s, t = (u * row.x + v * row.y for row in (s_row, t_row))
    return Triple(s.x + s_row.z, s.y, s.z), Triple(t.x + t_row.z, t.y, t.z)


@inline
def _logarithm(value: Floats) -> Lanes:
    """Of a value from 1 up, and 0 below that. A float's upper bits are nearly its logarithm."""
    return maximum(converted(bits_of(value) >> 16, SHORT), _ONE_BITS >> 16) - (_ONE_BITS >> 16)


@inline
def _tap_count(stretch: Any) -> tuple[Any, Any]:
    """And the logarithm of the squared length, in texels, that so many taps can cover."""
    passed = [converted(stretch > limit, stretch.element) for limit in _STRETCHES]
    gains = (each * (more - less) for each, less, more in zip(passed, _REACHES, _REACHES[1:], strict=False))
    return sum(passed, 1), sum(gains, _REACHES[0])


@inline
def _filter_width(lens: Lens) -> Floats:
    """In pixels."""
    return sqrt(floats(lens.footprint))


def _extent(material: Any, name: str) -> tuple[int, int, int]:
    width, height = getattr(material, name).picture.size
    return width, height, max(width, height).bit_length() - 1


@stage("detail", "stretch", "plan", in_pairs=True)
def measure_footprint(
    lens: Lens,
    pixel: Annotated[Floats, Once(_filter_width)],
    packet: Packet,
    extent: Annotated[Triple, FromMaterial(_extent)],
    s: Triple,
    t: Triple,
) -> tuple[Halves, Halves, Ints]:
    """After McCormack and others, "Feline", 1999.

    Gives each pixel's level of detail; the share of its footprint's length that taps are spread over, which is
    negative if that runs down the image; and the packet's number of taps and range of levels.
    """
    # The footprint's squared axes in texels, as logarithms.
    width, height, is_shown = extent.x * pixel, extent.y * pixel, packet.samples != 0
    sx, tx, sy, ty = s.y * width, t.y * height, s.z * width, t.z * height
    across, down, area = (_logarithm(each) for each in (sx * sx + tx * tx, sy * sy + ty * ty, abs(sx * ty - sy * tx)))
    major = maximum(across, down)
    minor = maximum(area - major + area, 0)
    # The thinnest one sets the number of taps, and the level of detail is that at which they cover its length.
    count, reach = _tap_count(greatest(select(is_shown, major - minor, 0)))
    detail = minimum(maximum(minor, major - reach) >> 2, converted(extent.z[0], LONG) * _LEVEL)
    first, end = levels_between(least(select(is_shown, detail, 0x7000)), greatest(select(is_shown, detail, 0)))
    spread = fraction_of(minimum(major - minor, 3 * _OCTAVE), 10) * (1024 / (3 * _OCTAVE))
    return fraction_of(detail, 10) * 16.0, select(across > down, spread, -spread), lanes_from(count, first, end)


@device
def _wrapped(centred: Floats, wrap: int) -> Floats:
    """From −½ to ½."""
    if wrap == REPEAT:
        return centred - nearest_whole(centred)
    if wrap == MIRROR:
        return abs(centred + 0.5 - 2.0 * nearest_whole(centred * 0.5 + 0.25)) - 0.5
    return clamp(centred, -0.5, 0.5)


@inline
def level_weight(detail: Halves, number: Any) -> Any:
    """Two levels are blended over the middle half of the way between them, as GPUs do."""
    return clamp(1.5 - 2.0 * abs(detail - number), 0.0, 1.0)


@inline
def levels_between(finest: Any, coarsest: Any) -> tuple[int, int]:
    """The range of those that have any weight, for these levels of detail in 64ths."""
    return finest + _LEVEL // 4 >> 6, (coarsest + 3 * _LEVEL // 4 - 1 >> 6) + 1


@inline
def place_in(level: Level, s: Floats, t: Floats) -> tuple[Ints, Ints]:
    return in_256ths(s * level.width + level.middle_x), in_256ths(t * level.height + level.middle_y)


@inline
def _set_tap(tap: Tap, mipmap: Mipmap, level: Level, s: Floats, t: Floats, weight: Halves) -> None:
    (x, y), kept = place_in(level, s, t), mipmap.fraction_bits
    # Coordinates that are not finite would point anywhere.
    quads = unsigned_minimum(quad_number(x, y, level.stride, level.start), level.last_quad)
    weights = quad_weights(converted(x, SHORT) & kept, converted(y, SHORT) & kept, weight)
    tap.stride = level.stride
    store(tap.quads, 0, quads)
    tap.upper_left, tap.upper_right, tap.lower_left, tap.lower_right = weights


@inline
def _send_for(tap: Tap, bundle: Bundle) -> None:
    """The texels of the block's corners, which are then in the cache by the time that the wave fetches them."""
    quads: Any = tap.quads
    for lane in (0, 3, 4, LANES - 1):
        for row in (0, tap.stride + 1):
            prefetch(bundle.words, (quads.unsigned(lane) + row) * bundle.channels)


@inline
def _begin_taps(lens: Lens, wave: Wave) -> Floats:
    wave.tap_count = 0
    return _filter_width(lens)


@stage("taps", branches=True)
def list_taps(
    lens: Lens,
    wave: Wave,
    pixel: Annotated[Floats, Once(_begin_taps)],
    mipmap: Annotated[Mipmap, _from_mipmaps("mipmap_of")],
    s: Triple,
    t: Triple,
    detail: Halves,
    stretch: Halves,
    plan: Ints,
) -> Ints:
    """Returns their range in the wave's list."""
    count, first, end = plan[0] + 0, plan[1] + 0, plan[2] + 0
    if first < mipmap.finest:
        mipmap.wanted = min(mipmap.wanted, first)
        first, end, detail = mipmap.finest, max(end, mipmap.finest + 1), maximum(detail, mipmap.finest)
    at_s, at_t, step_s, step_t, share = s.x - 0.5, t.x - 0.5, floats(0.0), floats(0.0), halves(1.0)
    if count > 1:
        share = share / count
        spread, runs_across = floats(abs(stretch) * share) * pixel, stretch > 0.0
        step_s, step_t = select(runs_across, s.y, s.z) * spread, select(runs_across, t.y, t.z) * spread
        at_s, at_t = at_s - step_s * (count - 1) * 0.5, at_t - step_t * (count - 1) * 0.5
    # Each tap blends four texels of each level that is near its detail.
    start = index = wave.tap_count
    for _ in range(count):
        wrapped_s, wrapped_t = _wrapped(at_s, mipmap.wrap_s), _wrapped(at_t, mipmap.wrap_t)
        for number in range(first, end):
            tap, weight = wave.taps[index], level_weight(detail, number) * share
            _set_tap(tap, mipmap, mipmap.levels[number], wrapped_s, wrapped_t, weight)
            for bundle in range(len(mipmap.bundles)):
                _send_for(tap, mipmap.bundles[bundle])
            index += 1
        at_s, at_t = at_s + step_s, at_t + step_t
    wave.tap_count = index
    return lanes_from(start, index)


def _fetched(wave: Wave, bundle: Bundle, taps: Ints, channels: int) -> Any:
    words, table = bundle.words, wave.taps

    def add_tap(index: Any, sums: Any) -> Any:
        tap: Any = table[index]
        weights = tap.upper_left, tap.upper_right, tap.lower_left, tap.lower_right
        quads = [tap.quads.unsigned(lane) for lane in range(LANES)]
        return weigh_quads(words, channels, quads, tap.stride, weights, sums)

    return by_channel(fold(converted(taps[0], LONG), converted(taps[1], LONG), no_sums(channels), add_tap))


_Bundle = Annotated[Bundle, _from_mipmaps("bundle_of")]


@stage(*(f"channel_{place}" for place in range(3)))
def _fetch_three(wave: Wave, bundle: _Bundle, taps: Ints) -> tuple[Halves, Halves, Halves]:
    return _fetched(wave, bundle, taps, 3)[:3]  # type: ignore[no-any-return]


@stage(*(f"channel_{place}" for place in range(4)))
def _fetch_four(wave: Wave, bundle: _Bundle, taps: Ints) -> tuple[Halves, Halves, Halves, Halves]:
    return _fetched(wave, bundle, taps, 4)  # type: ignore[no-any-return]


@stage(*(f"channel_{place}" for place in range(8)))
def _fetch_eight(
    wave: Wave, bundle: _Bundle, taps: Ints
) -> tuple[Halves, Halves, Halves, Halves, Halves, Halves, Halves, Halves]:
    return _fetched(wave, bundle, taps, 8)  # type: ignore[no-any-return]


_FETCHES = {3: _fetch_three, 4: _fetch_four, 8: _fetch_eight}


def _turn(material: Any, name: str) -> list[float]:
    """The cosine and the sine by which the map's transform turns it, and −1 if it mirrors it."""
    (a, b, _), (c, d, _) = getattr(material, name).transform.tolist()
    length = math.hypot(a, b)
    return [a / length, b / length, -1 if a * d < b * c else 1] if length else [1, 0, 1]


@stage("normal")
def apply_normal_map(
    unit_normal: HalfTriple,
    tangent: HalfTriple,
    bitangent: HalfTriple,
    normal_map: HalfTriple,
    normal_scale: HalfFactor,
    turn: Annotated[
        HalfTriple, FromMaterial(lambda material, name: _turn(material, name.replace("turn", "normal_map")))
    ],
) -> HalfTriple:
    x, y = normal_map.x * normal_scale, normal_map.y * (normal_scale * turn.z)
    return normalized(
        tangent * (x * turn.x - y * turn.y) + bitangent * (x * turn.y + y * turn.x) + unit_normal * normal_map.z
    )
