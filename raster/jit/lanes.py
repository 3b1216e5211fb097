"""Explicit SIMD: values whose operators write LLVM vector instructions, for whatever processor this is.

Kernels use these types like numbers. An `@inline` function is plain Python that runs while its caller compiles, with
these objects as arguments: its loops unroll and its `if`s choose code, and it adds almost nothing to compile time.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, ClassVar, ParamSpec, TypeVar

from llvmlite import ir

from raster.jit.types import HAS_HALVES, LANES

P = ParamSpec("P")
R = TypeVar("R")

BIT, INT, LONG, FLOAT, DOUBLE = ir.IntType(1), ir.IntType(32), ir.IntType(64), ir.FloatType(), ir.DoubleType()
SHORT, HALF = ir.IntType(16), ir.HalfType() if HAS_HALVES else FLOAT
_FLOAT_BITS = {HALF: 16, FLOAT: 32, DOUBLE: 64}
INLINE_FUNCTIONS: list[Callable[..., Any]] = []


class Emitter:
    """Where instructions go. The compiler sets these around each operation; it handles one kernel at a time."""

    builder: ClassVar[Any] = None
    fail_if: ClassVar[Callable[[Any], None] | None] = None
    """Leaves the kernel with an error if a bit is set. None unless bounds are being checked."""


def inline(function: Callable[P, R]) -> Callable[P, R]:
    INLINE_FUNCTIONS.append(function)
    return function


def _operator(on_floats: str, on_ints: str, swapped: bool = False) -> Callable[["Lanes", Any], "Lanes"]:
    def emit(self: "Lanes", other: Any) -> "Lanes":
        if isinstance(other, Triple):
            return NotImplemented  # type: ignore[no-any-return]
        left, right = alike(other, self) if swapped else alike(self, other)
        if not left.is_float:
            return Lanes(getattr(Emitter.builder, on_ints)(left.value, right.value))
        # Only fusing a multiply with an add is allowed: the same code must give the same bits everywhere.
        return Lanes(getattr(Emitter.builder, on_floats)(left.value, right.value, flags=["contract"]))

    return emit


def _comparison(symbol: str) -> Callable[["Lanes", Any], "Lanes"]:
    def emit(self: "Lanes", other: Any) -> "Lanes":
        left, right = alike(self, other)
        compare = Emitter.builder.fcmp_ordered if left.is_float else Emitter.builder.icmp_signed
        return Lanes(compare(symbol, left.value, right.value))

    return emit


class Lanes:
    """Eight numbers, or one that is spread over the lanes when it meets eight. Comparisons give masks."""

    VECTORS = 1

    def __init__(self, value: Any) -> None:
        self.value = value
        self.is_vector = isinstance(value.type, ir.VectorType)
        self.element = value.type.element if self.is_vector else value.type
        self.is_float = self.element in _FLOAT_BITS

    __add__, __radd__ = _operator("fadd", "add"), _operator("fadd", "add", swapped=True)
    __sub__, __rsub__ = _operator("fsub", "sub"), _operator("fsub", "sub", swapped=True)
    __mul__, __rmul__ = _operator("fmul", "mul"), _operator("fmul", "mul", swapped=True)
    __truediv__, __rtruediv__ = _operator("fdiv", ""), _operator("fdiv", "", swapped=True)
    __lshift__, __rlshift__ = _operator("", "shl"), _operator("", "shl", swapped=True)
    __rshift__, __rrshift__ = _operator("", "ashr"), _operator("", "ashr", swapped=True)
    __and__ = __rand__ = _operator("", "and_")
    __or__ = __ror__ = _operator("", "or_")
    __xor__ = __rxor__ = _operator("", "xor")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    __eq__, __ne__ = _comparison("=="), _comparison("!=")  # type: ignore[assignment]

    def __neg__(self) -> "Lanes":
        return Lanes(Emitter.builder.fneg(self.value)) if self.is_float else 0 - self

    def __invert__(self) -> "Lanes":
        return self ^ (True if self.element == BIT else -1)

    def __abs__(self) -> "Lanes":
        return intrinsic("fabs", self) if self.is_float else intrinsic("smax", self, -self)

    def __getitem__(self, lane: Any) -> Any:
        return Lanes(Emitter.builder.extract_element(self.value, converted(lane, LONG).value))

    def __bool__(self) -> bool:
        raise TypeError("an inline function cannot branch on a value: use select")


Floats = Annotated[Lanes, "float32"]
Halves = Annotated[Lanes, "float16"]
"""For colours and directions, as on a phone's GPU: three digits, up to 65,504. Met with `Floats`, they widen."""
Ints = Annotated[Lanes, "int32"]
Mask = Annotated[Lanes, "bool"]
Doubles = Annotated[Lanes, "float64"]


def _by_component(method: str) -> Callable[["Triple", Any], "Triple"]:
    def apply(self: "Triple", other: Any) -> "Triple":
        others = other.parts if isinstance(other, Triple) else (other,) * 3
        return Triple(*(getattr(part, method)(each) for part, each in zip(self.parts, others, strict=True)))

    return apply


@dataclass(frozen=True, eq=False)
class Triple:
    """A position, direction or colour in each lane."""

    VECTORS = 3
    x: Lanes
    y: Lanes
    z: Lanes

    __add__ = __radd__ = _by_component("__add__")
    __mul__ = __rmul__ = _by_component("__mul__")
    __sub__, __rsub__ = _by_component("__sub__"), _by_component("__rsub__")

    def __neg__(self) -> "Triple":
        return Triple(-self.x, -self.y, -self.z)

    @property
    def parts(self) -> tuple[Lanes, Lanes, Lanes]:
        return self.x, self.y, self.z


HalfTriple = Annotated[Triple, "float16"]


def converted(number: Any, element: Any, spread: bool = False) -> Lanes:
    """A Python number or Lanes as `element`, and if `spread`, in every lane."""
    builder = Emitter.builder
    if not isinstance(number, Lanes):
        number = Lanes(ir.Constant(element, float(number) if element in _FLOAT_BITS else int(number)))
    if number.element != element:
        to_float = element in _FLOAT_BITS
        if number.is_float:
            is_wider = to_float and _FLOAT_BITS[element] > _FLOAT_BITS[number.element]
            cast = "fpext" if is_wider else "fptrunc" if to_float else "fptosi"
        elif number.element == BIT:
            cast = "uitofp" if to_float else "zext"
        else:
            cast = "sitofp" if to_float else "sext" if element.width > number.element.width else "trunc"
        number = Lanes(
            getattr(builder, cast)(number.value, ir.VectorType(element, LANES) if number.is_vector else element)
        )
    if spread and not number.is_vector:
        first = builder.insert_element(ir.VectorType(element, LANES)(ir.Undefined), number.value, INT(0))
        number = shuffled(first, first, [0] * LANES)
    return number  # type: ignore[no-any-return]


def alike(*numbers: Any) -> list[Lanes]:
    """The numbers in one type. The widest vector of floats among them decides; a single number never widens."""
    vectors = [number.element for number in numbers if isinstance(number, Lanes) and number.is_vector]
    if any(number.is_float if isinstance(number, Lanes) else isinstance(number, float) for number in numbers):
        element = next((each for each in (DOUBLE, FLOAT, HALF) if each in vectors), FLOAT)
    else:
        element = INT if INT in vectors else vectors[0] if vectors else LONG
    return [converted(number, element, spread=bool(vectors)) for number in numbers]


def shuffled(first: Any, second: Any, order: list[int]) -> Lanes:
    return Lanes(Emitter.builder.shuffle_vector(first, second, ir.VectorType(INT, len(order))(order)))


def fold(start: Lanes, end: Lanes, values: Sequence[Lanes], step: Callable[..., Sequence[Lanes]]) -> Sequence[Lanes]:
    """For inline functions, a loop that does not unroll: `values = step(index, values)`, at least once."""
    builder = Emitter.builder
    before, body, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    index, *held = nodes = [Lanes(builder.phi(each.value.type)) for each in (start, *values)]
    results, following = step(index, held), index + 1
    for node, first, later in zip(nodes, (start, *values), (following, *results), strict=True):
        node.value.add_incoming(first.value, before)
        node.value.add_incoming(later.value, builder.block)
    builder.cbranch((following < end).value, body, after)
    builder.position_at_end(after)
    return results


def interleaved(work: Callable[[Any], R], *arguments: Any) -> list[R]:
    """For inline functions: `work` on each argument, their instructions taking turns.

    A processor looks only so far ahead. This gives it something to do while one chain of instructions waits.
    """
    block, results, ends = Emitter.builder.block, [], [len(Emitter.builder.block.instructions)]
    for argument in arguments:
        results.append(work(argument))
        ends.append(len(block.instructions))
    if Emitter.builder.block is block:
        chains = (block.instructions[start:end] for start, end in pairwise(ends))
        block.instructions[ends[0] :] = [each for turn in zip(*chains, strict=True) for each in turn]
    return results


def intrinsic(name: str, *arguments: Lanes, returns: Any = None, flags: tuple[str, ...] = ()) -> Lanes:
    """Calls llvm.NAME, which is overloaded on its first argument's type and, if `returns` is a vector, on that."""
    kinds = [argument.value.type for argument in arguments]
    overloaded = [returns, kinds[0]] if isinstance(returns, ir.VectorType) else kinds[:1]
    names = [
        f"v{k.count}{k.element.intrinsic_name}" if isinstance(k, ir.VectorType) else k.intrinsic_name
        for k in overloaded
    ]
    module, full_name = Emitter.builder.module, ".".join(["llvm", name, *names])
    function = module.globals.get(full_name) or ir.Function(
        module, ir.FunctionType(returns or kinds[0], kinds), full_name
    )
    return Lanes(Emitter.builder.call(function, [argument.value for argument in arguments], fastmath=flags))
