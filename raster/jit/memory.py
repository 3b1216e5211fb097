"""Moving lanes to and from arrays. Indices are flat, whatever an array's shape."""

from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from raster.jit.lanes import INT, LONG, Doubles, Emitter, Ints, Lanes, Triple, converted, inline, intrinsic, shuffled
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

    def read(self, index: Any, count: int = 1) -> Any:
        return Emitter.builder.load(self.pointer(index, count), align=4)

    def write(self, index: Any, value: Any) -> None:
        Emitter.builder.store(value, self.pointer(index, getattr(value.type, "count", 1)), align=4)

    def __getitem__(self, index: Any) -> Lanes:
        return Lanes(self.read(index))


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


def _read_rows(array: Any, starts: list[Any]) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    rows = [array.read(start, 4) for start in starts]
    return _transposed([_joined(rows[lane], rows[lane + _HALF]) for lane in range(_HALF)])


@inline
def gather_rows(array: Any, rows: Ints, stride: Any = 4, column: Any = 0) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Four neighbouring columns from a different row in each lane."""
    return _read_rows(array, [_row_start(rows, lane) * stride + column for lane in range(LANES)])


@inline
def gather_named_rows(array: Any, names: Any, first: Any) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Rows of four columns, whose numbers are every fourth byte of `names` from `first` on."""
    rows = [Emitter.builder.load(names.pointer(first + 4 * lane)) for lane in range(LANES)]
    return _read_rows(array, [Lanes(Emitter.builder.zext(row, LONG)) * 4 for row in rows])


@inline
def load_rows(array: Any, first: Any, stride: Any = 4) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The first four columns of eight consecutive rows."""
    return _read_rows(array, [first * stride + lane * stride for lane in range(LANES)])


@inline
def store_rows(array: Any, first: Any, *columns: Lanes) -> None:
    """Eight consecutive rows of four columns."""
    for lane, pair in enumerate(_transposed(list(columns))):
        for half, row in enumerate(_halves(pair)):
            array.write((first + lane + half * _HALF) * 4, row)


@inline
def scatter_maximum(array: Any, indices: Ints, values: Doubles) -> None:
    """Raises each lane's element to its value. Lanes may name the same element."""
    for lane in range(LANES):
        index = _row_start(indices, lane)
        array.write(index, intrinsic("maxnum", array[index], values[lane], flags=("nnan",)).value)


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
def take_ticket(counter: Any) -> int:
    """Adds one to counter[0], atomically, and returns what it held."""
    return Lanes(Emitter.builder.atomic_rmw("add", counter.pointer(0), counter.element(1), "monotonic"))  # type: ignore[return-value]
