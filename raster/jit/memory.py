"""Moving lanes to and from arrays. Indices are flat, whatever an array's shape."""

from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from raster.jit.lanes import (
    DOUBLE,
    INT,
    LONG,
    Doubles,
    Emitter,
    Floats,
    Ints,
    Lanes,
    Triple,
    converted,
    inline,
    intrinsic,
    shuffled,
)
from raster.jit.types import LANES

_HALF = LANES // 2


@dataclass(frozen=True)
class Memory:
    """An array, as an inline function receives it."""

    data: Any
    size: Lanes
    element: Any

    def pointer(self, index: Any, count: int = 1) -> Any:
        """To `count` elements from `index` on."""
        builder, start = Emitter.builder, converted(index, LONG)
        if Emitter.fail_if:
            Emitter.fail_if(builder.or_((start < 0).value, (start + count > self.size).value))
        kind = self.element if count == 1 else ir.VectorType(self.element, count)
        return builder.bitcast(builder.gep(self.data, [start.value], inbounds=True), kind.as_pointer())

    @property
    def _alignment(self) -> int:
        return min(getattr(self.element, "width", 32) // 8, 4)

    def read(self, index: Any, count: int = 1) -> Any:
        return Emitter.builder.load(self.pointer(index, count), align=self._alignment)

    def write(self, index: Any, value: Any) -> None:
        Emitter.builder.store(value, self.pointer(index, getattr(value.type, "count", 1)), align=self._alignment)

    def __getitem__(self, index: Any) -> Lanes:
        return Lanes(self.read(index))

    def unsigned(self, index: Any) -> Lanes:
        return Lanes(Emitter.builder.zext(Emitter.builder.load(self.pointer(index)), LONG))


def _joined(first: Any, second: Any) -> Lanes:
    return shuffled(first, second, list(range(LANES)))


def _halves(vector: Lanes) -> list[Any]:
    return [shuffled(vector.value, vector.value, [*range(start, start + _HALF)]).value for start in (0, _HALF)]


def _transposed(rows: list[Lanes]) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Transposes the 4×4 matrix in each half of four vectors."""

    def weave(a: Lanes, b: Lanes, pattern: tuple[int, ...]) -> Lanes:
        return shuffled(a.value, b.value, [half + lane for half in (0, _HALF) for lane in pattern])

    low, high = (0, LANES, 1, LANES + 1), (2, LANES + 2, 3, LANES + 3)
    a, b = weave(rows[0], rows[2], low), weave(rows[1], rows[3], low)
    c, d = weave(rows[0], rows[2], high), weave(rows[1], rows[3], high)
    return weave(a, b, low), weave(a, b, high), weave(c, d, low), weave(c, d, high)


def _row_start(rows: Lanes, lane: int) -> Lanes:
    return Lanes(Emitter.builder.zext(rows[lane].value, LONG))


def unsigned_lanes(vector: Ints) -> list[Lanes]:
    """For inline functions: each lane as a number of its own. They leave 64 bits at a time, which is quicker."""
    bits, together = vector.element.width, 64 // vector.element.width
    longs = Lanes(Emitter.builder.bitcast(vector.value, ir.VectorType(LONG, LANES // together)))
    return [longs[lane // together] >> bits * (lane % together) & (1 << bits) - 1 for lane in range(LANES)]


@inline
def load(array: Any, index: Any) -> Lanes:
    return Lanes(array.read(index, LANES))


@inline
def store(array: Any, index: Any, value: Any) -> None:
    array.write(index, converted(value, array.element, spread=True).value)


@inline
def load_triple(array: Any, index: Any = 0) -> Triple:
    """Three neighbouring numbers, each spread over the lanes."""
    return Triple(*(converted(array[index + offset], array.element, spread=True) for offset in range(3)))


@inline
def load_block(array: Any, index: Any, stride: Any) -> Lanes:
    """Four neighbours from each of two rows of an image."""
    return _joined(array.read(index, _HALF), array.read(index + stride, _HALF))


@inline
def store_block(array: Any, index: Any, stride: Any, value: Any) -> None:
    upper, lower = _halves(converted(value, array.element, spread=True))
    array.write(index, upper)
    array.write(index + stride, lower)


@inline
def gather(array: Any, indices: Ints) -> Lanes:
    vector = ir.VectorType(array.element, LANES)(ir.Undefined)
    for lane in range(LANES):
        vector = Emitter.builder.insert_element(vector, array.read(_row_start(indices, lane)), INT(lane))
    return Lanes(vector)


def _columns(rows: list[Any]) -> Any:
    """Eight vectors of two or four, or one that stands for all eight → two or four vectors of eight."""
    if len(rows) == 1:
        return tuple(shuffled(rows[0], rows[0], [column] * LANES) for column in range(rows[0].type.count))
    if rows[0].type.count == 4:
        return _transposed([_joined(rows[lane], rows[lane + _HALF]) for lane in range(_HALF)])
    pairs = ir.VectorType(DOUBLE, LANES)(ir.Undefined)
    for lane, row in enumerate(rows):
        pairs = Emitter.builder.insert_element(pairs, Emitter.builder.bitcast(row, DOUBLE), INT(lane))
    # The fence keeps LLVM from loading the halves of each pair apart.
    pairs = intrinsic("arithmetic.fence", Lanes(pairs)).value
    both = Emitter.builder.bitcast(pairs, ir.VectorType(rows[0].type.element, 2 * LANES))
    return tuple(shuffled(both, both, [*range(first, 2 * LANES, 2)]) for first in (0, 1))


def read_rows(array: Any, rows: Any, stride: Any = 4, column: Any = 0, count: int = 4) -> Any:
    """For inline functions: two or four neighbouring columns of eight rows, or of one that serves every lane."""
    return _columns([array.read(row * stride + column, count) for row in rows])


@inline
def gather_rows(array: Any, rows: Ints, stride: Any = 4, column: Any = 0) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Four neighbouring columns from a different row in each lane."""
    return read_rows(array, [_row_start(rows, lane) for lane in range(LANES)], stride, column)  # type: ignore[no-any-return]


@inline
def gather_pairs(array: Any, indices: Ints, offset: Any) -> tuple[Lanes, Lanes]:
    """The elements at each index plus `offset`, and those after them."""
    return read_rows(array, [_row_start(indices, lane) for lane in range(LANES)], 1, offset, 2)  # type: ignore[no-any-return]


@inline
def gather_named_rows(array: Any, names: Any, first: Any) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Rows of four columns, whose numbers are every fourth byte of `names` from `first` on."""
    return read_rows(array, [names.unsigned(first + 4 * lane) for lane in range(LANES)])  # type: ignore[no-any-return]


@inline
def gather_named_pairs(array: Any, names: Any, first: Any) -> tuple[Lanes, Lanes]:
    """Their first two columns."""
    return read_rows(array, [names.unsigned(first + 4 * lane) for lane in range(LANES)], count=2)  # type: ignore[no-any-return]


def gather_planes(array: Any, rows: Any, stride: Any, x: Floats, y: Floats) -> Any:
    """For inline functions: the four values that start each row, at (x, y). Their slopes in x and in y follow them."""
    if len(rows) == 1:
        planes = zip(*(read_rows(array, rows, stride, column) for column in (0, 4, 8)), strict=True)
        return tuple(value + across * x + down * y for value, across, down in planes)
    builder, values = Emitter.builder, []
    for lane, row in enumerate(rows):
        value = array.read(row * stride, 4)
        for at, factor in ((4, x), (8, y)):
            spread = shuffled(factor.value, factor.value, [lane] * 4).value
            term = builder.fmul(array.read(row * stride + at, 4), spread, flags=["contract"])
            value = builder.fadd(value, term, flags=["contract"])
        values.append(value)
    return _columns(values)


@inline
def load_rows(array: Any, first: Any) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Eight consecutive rows of four columns."""
    return read_rows(array, [first + lane for lane in range(LANES)])  # type: ignore[no-any-return]


@inline
def store_rows(array: Any, first: Any, step: Any, *columns: Lanes) -> None:
    """Eight rows of four columns, `step` rows apart."""
    for lane, pair in enumerate(_transposed(list(columns))):
        for half, row in enumerate(_halves(pair)):
            array.write((first + (lane + half * _HALF) * step) * 4, row)


@inline
def scatter(array: Any, indices: Ints, offset: Any, values: Lanes) -> None:
    for lane, index in enumerate(unsigned_lanes(indices)):
        array.write(index + offset, values[lane].value)


@inline
def scatter_maximum(array: Any, indices: Ints, offset: Any, values: Doubles) -> None:
    """Raises the 64-bit integer at each lane's index plus `offset` to its value's bits. Lanes may name the same one."""
    words = Lanes(Emitter.builder.bitcast(values.value, ir.VectorType(LONG, LANES)))
    for lane in range(LANES):
        index = _row_start(indices, lane) + offset
        array.write(index, intrinsic("smax", array[index], words[lane]).value)


@inline
def prefetch(array: Any, index: Any) -> None:
    """A hint, which is harmless past the end."""
    builder, byte_pointer = Emitter.builder, ir.IntType(8).as_pointer()
    hint = builder.module.declare_intrinsic(
        "llvm.prefetch", [byte_pointer], ir.FunctionType(ir.VoidType(), [byte_pointer, INT, INT, INT])
    )
    address = builder.bitcast(builder.gep(array.data, [converted(index, LONG).value]), byte_pointer)
    builder.call(hint, [address, INT(0), INT(3), INT(1)])


@inline
def address_of(array: Any, index: Any) -> int:
    return Lanes(Emitter.builder.ptrtoint(array.pointer(index), LONG))  # type: ignore[return-value]


@inline
def take_ticket(counter: Any) -> int:
    """Adds one to counter[0], atomically, and returns what it held."""
    return Lanes(Emitter.builder.atomic_rmw("add", counter.pointer(0), counter.element(1), "monotonic"))  # type: ignore[return-value]


@inline
def publish(array: Any, index: Any, value: Any) -> None:
    """A thread that reads this with `published` also sees all that was written before it."""
    word = converted(value, array.element).value
    Emitter.builder.store_atomic(word, array.pointer(index), "release", array.element.width // 8)


@inline
def published(array: Any, index: Any) -> int:
    return Lanes(Emitter.builder.load_atomic(array.pointer(index), "acquire", array.element.width // 8))  # type: ignore[return-value]
