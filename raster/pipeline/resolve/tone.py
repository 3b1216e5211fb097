"""Exposure and tone mapping: from unbounded light to what a screen can show.

Surfaces that keep their colours exactly add their weight to the tile's plane `UNTONED`, and are left as they are.
"""

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, HalfTriple, Triple, inline
from raster.jit.memory import load, store
from raster.jit.simd import any_lane, clamp, each, floats, halves, maximum, minimum, mix, widened
from raster.jit.struct import Struct
from raster.jit.types import LANES
from raster.pipeline.shade.blend import BRIGHTEST, add_to_planes
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import ONE, stage
from raster.pipeline.tiles.light import load_planes, store_planes
from raster.pipeline.tiles.record import ALPHA, PLANE, STRIDE, UNTONED, Tile
from raster.pipeline.vectors import matrix_times

CURVES = ("none", "neutral", "aces")
_NEUTRAL, _ACES = CURVES.index("neutral"), CURVES.index("aces")
FRESNEL = 0.04
"""What a non-metal reflects head on, which the neutral curve takes away again."""
_KNEE, _DESATURATION = 0.8 - FRESNEL, 0.15
_TO_ACES = ((0.59719, 0.35458, 0.04823), (0.07600, 0.90834, 0.01566), (0.02840, 0.13383, 0.83777))
_FROM_ACES = ((1.60475, -0.53108, -0.07367), (-0.10208, 1.10813, -0.00605), (-0.00327, -0.07276, 1.07602))


class Tone(Struct):
    gain: float
    curve: int


@inline
def _without_fresnel(color: HalfTriple) -> HalfTriple:
    """Khronos PBR Neutral (2024) is this, and then `_compressed`."""
    least = minimum(*color.parts, 2 * FRESNEL)
    return color - (least - least * least * (1 / (4 * FRESNEL)))


@inline
def _compressed(color: HalfTriple) -> HalfTriple:
    peak = maximum(*color.parts, _KNEE)
    new_peak = 1.0 - (1 - _KNEE) ** 2 / (peak + (1 - 2 * _KNEE))
    kept = 1.0 / (_DESATURATION * (peak - new_peak) + 1.0)
    return color * (new_peak / peak * kept) + new_peak * (1.0 - kept)


@inline
def _aces(color: Triple) -> Triple:
    """Stephen Hill's fit of the ACES transforms, brightened by 1 / 0.6 as web viewers do."""

    def fitted(x: Floats) -> Floats:
        return (x * (x + 0.0245786) - 0.000090537) / (x * (0.983729 * x + 0.4329510) + 0.238081)

    return clamp(matrix_times(_FROM_ACES, each(fitted, matrix_times(_TO_ACES, color * (1 / 0.6)))), 0.0, 1.0)


@device
def tone_mapped(tone: Tone, light: HalfTriple) -> HalfTriple:
    exposed = clamp(light * tone.gain, 0.0, BRIGHTEST)
    if tone.curve == _NEUTRAL:
        color = _without_fresnel(exposed)
        return _compressed(color) if any_lane(maximum(color.x, color.y, color.z) > _KNEE) else color
    return halves(_aces(widened(exposed))) if tone.curve == _ACES else exposed


@stage("color", branches=True)
def tone_map_packet(tone: Tone, color: HalfTriple) -> HalfTriple:
    return tone_mapped(tone, color)


@stage()
def mark_untoned(tile: Tile, packet: Packet, alpha: Floats = ONE) -> None:
    add_to_planes(tile, packet, clamp(alpha, 0.0, 1.0), UNTONED, (floats(1.0),))


@kernel
def tone_map_tile(tone: Tone, tile: Tile) -> None:
    light = tile.light
    for y in range(tile.height + 1 & -2):
        for at in range(y * STRIDE + tile.lefts[y >> 1], y * STRIDE + tile.rights[y >> 1], LANES):
            alpha = load(light, at + ALPHA * PLANE)
            if any_lane(alpha > 0.0):
                per_alpha = 1.0 / maximum(alpha, 1e-9)
                color = halves(load_planes(light, at) * per_alpha)
                untoned = halves(load(light, at + UNTONED * PLANE) * per_alpha)
                color = widened(mix(tone_mapped(tone, color), clamp(color, 0.0, 1.0), untoned)) * alpha
                store_planes(light, at, color)
                store(light, at + UNTONED * PLANE, 0.0)
