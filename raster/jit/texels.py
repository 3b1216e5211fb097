"""Images whose channels are float16, held as 16-bit words. All of a texel's channels are weighed in one vector."""

from typing import Any

from llvmlite import ir

from raster.jit.lanes import FLOAT, HALF, INT, SHORT, Emitter, Halves, Lanes, Triple, converted, inline, shuffled
from raster.jit.simd import bits_of, floats, ints, minimum
from raster.jit.types import CONVERTS_HALVES, HAS_HALVES, LANES

LARGEST_HALF = 65504.0
_BIAS = 127 - 15
"""Between the exponents of float32 and float16."""


def _decoded(words: Any) -> Any:
    """A vector of any length."""
    builder, count = Emitter.builder, words.type.count
    if HAS_HALVES or CONVERTS_HALVES:
        halves = builder.bitcast(words, ir.VectorType(ir.HalfType(), count))
        return halves if HAS_HALVES else builder.fpext(halves, ir.VectorType(FLOAT, count))
    wide, real = ir.VectorType(INT, count), ir.VectorType(FLOAT, count)
    bits = builder.and_(builder.shl(builder.sext(words, wide), wide([13] * count)), wide([~0x70000000] * count))
    return builder.fmul(builder.bitcast(bits, real), real([2.0**_BIAS] * count))


@inline
def half_words(value: Any) -> Lanes:
    """The bits of each lane as a float16."""
    builder, words = Emitter.builder, ir.VectorType(SHORT, LANES)
    if HAS_HALVES:
        return bits_of(converted(value, HALF, spread=True))
    if CONVERTS_HALVES:
        return Lanes(builder.bitcast(builder.fptrunc(value.value, ir.VectorType(ir.HalfType(), LANES)), words))
    size = (bits_of(minimum(abs(value), LARGEST_HALF) * 2.0**-_BIAS) + 0x1000) >> 13
    return converted(size | bits_of(value) >> 16 & 0x8000, SHORT)


@inline
def load_texel(words: Any, index: Any) -> Lanes:
    """Its channels are the lanes, as floats. If it has four, those of the next texel follow."""
    return floats(Lanes(_decoded(words.read(index, LANES))))


@inline
def fraction_of(fixed: Lanes, bits: Any = 8) -> Halves:
    """From the low bits of integers."""
    if not HAS_HALVES:
        return floats(ints(fixed) & (1 << bits) - 1) * float(2.0**-bits)
    # They become the end of the mantissa of a number whose last place is worth one of them.
    words = converted(fixed, SHORT) & (1 << bits) - 1 | (25 - bits) << 10
    return Lanes(Emitter.builder.bitcast(words.value, ir.VectorType(HALF, LANES))) - float(1 << 10 - bits)


def weigh_texels(words: Any, channels: int, texels: Any, weights: Any, sums: Any = None) -> list[Lanes]:
    """For inline functions: in each lane, adds the weighted texels with the numbers `texels[lane]` to its sum."""
    builder, totals, width = Emitter.builder, [], vector_width(channels)
    for lane in range(LANES):
        total = sums and sums[lane].value
        for texel, weight in zip(texels[lane], weights, strict=True):
            spread = shuffled(weight.value, weight.value, [lane] * width).value
            term = builder.fmul(_decoded(words.read(texel * channels, width)), spread, flags=["contract"])
            total = builder.fadd(total, term, flags=["contract"]) if total else term
        totals.append(Lanes(total))
    return totals


def weigh_quads(words: Any, channels: int, quads: Any, stride: Any, weights: Any, sums: Any = None) -> list[Lanes]:
    """The same for the 2×2 texels from number `quads[lane]` on."""
    texels = [(first, first + 1, first + stride, first + stride + 1) for first in quads]
    return weigh_texels(words, channels, texels, weights, sums)


def vector_width(channels: int) -> int:
    """A narrower texel is read with the start of the next."""
    return 4 if channels <= 4 else LANES


@inline
def store_texels(words: Any, first: Any, *triples: Triple) -> None:
    """Eight texels of eight channels, from up to two triples."""
    channels = [half_words(minimum(part, LARGEST_HALF)) for each in triples for part in each.parts]
    for lane, texel in enumerate(by_channel([*channels, *channels[:1] * (LANES - len(channels))])):
        words.write((first + lane) * LANES, texel.value)


def no_sums(channels: int) -> list[Lanes]:
    return [Lanes(ir.VectorType(HALF, width := vector_width(channels))([0.0] * width))] * LANES


def by_channel(sums: Any) -> tuple[Halves, ...]:
    """For inline functions: from a texel for each lane to the lanes of each channel, by three perfect shuffles."""
    rows = [each.value for each in sums]
    for _ in range(3):
        count, half = rows[0].type.count, len(rows) // 2
        woven = [place + side for place in range(count) for side in (0, count)]
        pieces = [woven[start : start + LANES] for start in range(0, 2 * count, LANES)]
        rows = [shuffled(a, b, piece).value for a, b in zip(rows[:half], rows[half:], strict=True) for piece in pieces]
    return tuple(map(Lanes, rows))
