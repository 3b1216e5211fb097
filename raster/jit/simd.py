"""Arithmetic on lanes, beyond the operators."""

import functools
import math
from typing import Any, TypeVar

from llvmlite import ir

from raster.jit.lanes import (
    BIT,
    DOUBLE,
    FLOAT,
    HALF,
    INT,
    SHORT,
    Doubles,
    Emitter,
    Floats,
    Ints,
    Lanes,
    Mask,
    Triple,
    alike,
    converted,
    inline,
    intrinsic,
    shuffled,
)
from raster.jit.types import LANES

T = TypeVar("T", Lanes, Triple)
_ROUNDER, _ROUNDER_BITS = 1.5 * 2**23, 0x4B400000
"""Floats near this one are a whole number apart."""
_SQRT_HALF_BITS = 0x3F3504F3
# Taylor series, highest power first.
_EXP2 = tuple(math.log(2) ** power / math.factorial(power) for power in range(5, -1, -1))
_LOG2 = tuple(2 / math.log(2) / power for power in (5, 3, 1))
_SINE = tuple((-1) ** (power // 2) * math.tau**power / math.factorial(power) for power in (7, 5, 3, 1))
_BYTES, _SHORTS = (ir.VectorType(ir.IntType(bits), 4 * LANES) for bits in (8, 16))


@inline
def floats(number: Any) -> Floats:
    return converted(number, FLOAT, spread=True)


@inline
def halves(number: Any) -> Any:
    """Also for a triple."""
    return each(halves, number) if isinstance(number, Triple) else converted(number, HALF, spread=True)


@inline
def widened(vector: Triple) -> Triple:
    return each(floats, vector)


def _is_half(value: Lanes) -> bool:
    return bool(value.element == HALF != FLOAT)


@inline
def ints(number: Any) -> Ints:
    """From integers or a mask."""
    return converted(number, INT, spread=True)


@inline
def triple(x: Any, y: Any, z: Any) -> Triple:
    return Triple(floats(x), floats(y), floats(z))


@inline
def lane_numbers() -> Ints:
    return Lanes(ir.VectorType(INT, LANES)(list(range(LANES))))


@inline
def lanes_from(*numbers: Any) -> Ints:
    """In the first lanes. The others hold anything."""
    vector = ir.VectorType(INT, LANES)(ir.Undefined)
    for lane, number in enumerate(numbers):
        vector = Emitter.builder.insert_element(vector, converted(number, INT).value, INT(lane))
    return Lanes(vector)


@inline
def truncated(value: Floats) -> Ints:
    """Toward zero. What does not fit gives some integer, never undefined behaviour."""
    return intrinsic("fptosi.sat", value, returns=ir.VectorType(INT, LANES))


@inline
def nearest_whole(value: Floats) -> Floats:
    """Below 2²² in size, or 2⁹ for halves. Like the next two it only adds, which is far faster than converting."""
    rounder = 1.5 * 2**10 if _is_half(value) else _ROUNDER
    return value + rounder - rounder


@inline
def whole_number(value: Floats) -> Ints:
    """The nearest, for a value of such a size."""
    if _is_half(value):
        return ints(bits_of(value + 1.5 * 2**10) - 0x6600)
    return bits_of(value + _ROUNDER) - _ROUNDER_BITS


@inline
def small_floats(value: Ints) -> Floats:
    """Below 2²² in size."""
    return from_bits(value + _ROUNDER_BITS) - _ROUNDER


@inline
def with_sign(size: Floats, sign: Floats) -> Floats:
    return intrinsic("copysign", *alike(size, sign))


@inline
def sqrt(value: Floats) -> Floats:
    return intrinsic("sqrt", value)


@inline
def bits_of(value: Floats) -> Ints:
    return Lanes(Emitter.builder.bitcast(value.value, ir.VectorType(SHORT if _is_half(value) else INT, LANES)))


@inline
def from_bits(bits: Ints) -> Floats:
    return Lanes(Emitter.builder.bitcast(bits.value, ir.VectorType(FLOAT, LANES)))


def _fenced_bytes(words: Any) -> Any:
    """Keeps LLVM from taking the vector apart to simplify it, which makes far worse code of the mixing."""
    as_floats = Lanes(Emitter.builder.bitcast(words, ir.VectorType(FLOAT, LANES)))
    return Emitter.builder.bitcast(intrinsic("arithmetic.fence", as_floats).value, _BYTES)


@inline
def mix_bytes(start: Ints, end: Ints, share: Ints) -> Ints:
    """Each byte of a word, by a share out of 128."""
    builder, weights = Emitter.builder, _fenced_bytes(share.value)
    weight = shuffled(weights, weights, [byte & -4 for byte in range(4 * LANES)]).value
    mixed = _SHORTS([64] * 4 * LANES)
    for pair in ((start.value, builder.sub(_BYTES([128] * 4 * LANES), weight)), (end.value, weight)):
        mixed = builder.add(mixed, builder.mul(*(builder.zext(_fenced_bytes(each), _SHORTS) for each in pair)))
    result = builder.trunc(builder.lshr(mixed, _SHORTS([7] * 4 * LANES)), _BYTES)
    return Lanes(builder.bitcast(result, ir.VectorType(INT, LANES)))


@inline
def paired(high: Ints, low: Ints) -> Doubles:
    """The doubles whose upper and lower words these are."""
    woven = shuffled(low.value, high.value, [lane + half for lane in range(LANES) for half in (0, LANES)])
    return Lanes(Emitter.builder.bitcast(woven.value, ir.VectorType(DOUBLE, LANES)))


@inline
def unpaired(pairs: Doubles) -> tuple[Ints, Ints]:
    words = Emitter.builder.bitcast(pairs.value, ir.VectorType(INT, 2 * LANES))
    return shuffled(words, words, [*range(1, 2 * LANES, 2)]), shuffled(words, words, [*range(0, 2 * LANES, 2)])


@inline
def select(mask: Mask, chosen: Any, otherwise: Any) -> Any:
    if isinstance(chosen, Triple):
        return Triple(*(select(mask, a, b) for a, b in zip(chosen.parts, otherwise.parts, strict=True)))
    a, b = alike(chosen, otherwise)
    if not a.is_vector:
        a, b, _ = alike(a, b, ints(0))
    return Lanes(Emitter.builder.select(mask.value, a.value, b.value))


def _extreme(on_floats: str, on_ints: str, numbers: tuple[Any, ...]) -> Lanes:
    operands = alike(*numbers)
    # Doubles hold only the visibility keys, which are never NaN; saying so saves instructions.
    flags = ("nnan",) if operands[0].element == DOUBLE else ()
    name = on_floats if operands[0].is_float else on_ints
    return functools.reduce(lambda a, b: intrinsic(name, a, b, flags=flags), operands)


@inline
def minimum(*numbers: Any) -> Lanes:
    """Ignores NaN, as `maximum` and `clamp` do."""
    return _extreme("minnum", "smin", numbers)


@inline
def maximum(*numbers: Any) -> Lanes:
    return _extreme("maxnum", "smax", numbers)


@inline
def unsigned_minimum(*numbers: Any) -> Ints:
    """A negative number counts as a large one."""
    return _extreme("", "umin", numbers)


@inline
def clamp(value: T, low: Any, high: Any) -> T:
    if isinstance(value, Triple):
        return Triple(*(clamp(part, low, high) for part in value.parts))
    return minimum(maximum(value, low), high)


def _across(name: str, values: Ints) -> Any:
    return intrinsic(f"vector.reduce.{name}", values, returns=values.element)


@inline
def greatest(values: Ints) -> int:
    """Across the lanes, as are `least`, `total` and `any_lane`."""
    return _across("smax", values)  # type: ignore[no-any-return]


@inline
def least(values: Ints) -> int:
    return _across("smin", values)  # type: ignore[no-any-return]


@inline
def total(values: Ints) -> int:
    return _across("add", values)  # type: ignore[no-any-return]


@inline
def any_lane(mask: Mask) -> bool:
    return intrinsic("vector.reduce.or", mask, returns=mask.element)  # type: ignore[return-value]


@inline
def lowest_bit(number: Any) -> int:
    """The place of the lowest that is set."""
    return intrinsic("cttz", number, converted(True, BIT))  # type: ignore[return-value]


@inline
def mix(start: Any, end: Any, weight: Any) -> Any:
    return start + (end - start) * weight


@inline
def polynomial(x: Floats, coefficients: tuple[float, ...]) -> Floats:
    """Highest power first."""
    return functools.reduce(
        lambda value, coefficient: value * x + coefficient, coefficients[1:], floats(coefficients[0])
    )


@inline
def exp2(power: Floats) -> Floats:
    """To five digits. Powers past ±126 count as that."""
    power = clamp(power, -126.0, 126.0)
    whole = whole_number(power)
    return from_bits(bits_of(polynomial(power - small_floats(whole), _EXP2)) + (whole << 23))


@inline
def log2(value: Floats) -> Floats:
    """Of a positive value, by the series of artanh. Zero gives −127."""
    exponent = (bits_of(value) - _SQRT_HALF_BITS) >> 23
    mantissa = from_bits(bits_of(value) - (exponent << 23))
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    return small_floats(exponent) + ratio * polynomial(ratio * ratio, _LOG2)


@inline
def cos_of_turns(turns: Floats) -> Floats:
    """cos 2πx, to four digits."""
    quarter = 0.25 - abs(turns - nearest_whole(turns))
    return quarter * polynomial(quarter * quarter, _SINE)


def each(function: Any, *triples: Triple) -> Triple:
    """For inline functions: `function` of the x parts, of the y parts and of the z parts."""
    return Triple(*map(function, *(one.parts for one in triples)))


@inline
def dot(a: Triple, b: Triple) -> Floats:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inline
def cross(a: Triple, b: Triple) -> Triple:
    return Triple(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inline
def inverse_sqrt(value: Floats) -> Floats:
    """Finite at zero."""
    return 1.0 / sqrt(value + _tiny(value))


def _tiny(like: Lanes) -> float:
    return 2.0**-20 if _is_half(like) else 1e-36


@inline
def normalized(vector: Triple) -> Triple:
    return vector * (1.0 / sqrt(vector.x * vector.x + _tiny(vector.x) + vector.y * vector.y + vector.z * vector.z))
