"""Shading stages. A stage is a function of one packet, and its signature declares all that it needs:

normal: Triple             a varying, which an earlier stage wrote under this name. Also `Floats` and `Ints`
color: HalfTriple          the same in half precision, as is `Halves`. Any stage may read it in either precision
tint: Triple = ONE         one that is 1 if no stage writes it. A map of the material is read so, by its field's name
roughness: Factor          the material's field of this name. Also `Color`, or any function of it with `FromMaterial`
lens: Lens                 a uniform: the frame's struct of this name
packet: Packet             or `tile: Tile`, or `wave: Wave`
number: int                a constant, given with `using`
cone: Annotated[…, Once]   worked out once for a wave, from the uniforms and constants

It returns the varyings that `@stage` names. `link.py` finds the stages that write what it reads, and gives each
varying a register. So one compiled stage serves under any names.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from raster.jit.kernel import Kernel, device, kernel
from raster.jit.lanes import Emitter, Floats, HalfTriple, Halves, Ints, Lanes, Triple, inline, interleaved
from raster.jit.memory import address_of
from raster.jit.records import POINTER, Record, offset_by, read_at, write_at
from raster.jit.simd import floats, halves
from raster.jit.struct import Struct
from raster.jit.types import HAS_HALVES, I64, LANES
from raster.pipeline.shade.record import Packet, Wave
from raster.pipeline.tiles.record import Tile

ONE: Any = 1.0
_VECTORS: dict[Any, Any] = {
    "Floats": Floats,
    "Ints": Ints,
    "Triple": Triple,
    "Halves": Halves,
    "HalfTriple": HalfTriple,
}
_WORDS = {"Floats": LANES, "Ints": LANES, "Triple": 3 * LANES, "Halves": LANES // 2, "HalfTriple": 3 * LANES // 2}
_MOST_OPERANDS = 32


class FromMaterial(NamedTuple):
    """A number, three numbers in linear light, or a struct. `read` takes the material and the parameter's name."""

    read: Callable[[Any, str], Any]


class Part(NamedTuple):
    """For `using`: a result is written as the x, y or z of a triple."""

    name: str
    number: int


class Once(NamedTuple):
    """An inline function, whose parameters are among the stage's own."""

    work_out: Callable[..., Any]


def linear_field(material: Any, name: str) -> list[float]:
    parts = getattr(material, name)[:3]
    return [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]


Factor = Annotated[Floats, FromMaterial(getattr)]
HalfFactor = Annotated[Halves, FromMaterial(getattr)]
Color = Annotated[Triple, FromMaterial(linear_field)]


class Operand(NamedTuple):
    role: str
    """"varying", "material", "uniform", "constant", "once", "packet", "tile" or "wave"."""
    kind: Any
    """The name of a type of lanes, or a struct."""
    name: Any
    """What it is bound to; for a constant, its value."""
    is_optional: bool = False
    read: Any = None
    part: int | None = None

    @property
    def is_half(self) -> bool:
        return self.kind in ("Halves", "HalfTriple")

    @property
    def whole(self) -> "Operand":
        """The varying that it is, or is a part of."""
        kind = self.kind if self.part is None else "HalfTriple" if self.is_half else "Triple"
        return Operand("varying", kind, self.name)

    @property
    def words(self) -> int:
        """The size of a varying in a register."""
        return _WORDS[self.kind]

    def renamed(self, name: Any) -> "Operand":
        return self._replace(name=name.name, part=name.number) if isinstance(name, Part) else self._replace(name=name)


@dataclass(frozen=True)
class Stage:
    kernel: Kernel[..., Any]
    operands: tuple[Operand, ...]
    results: tuple[Operand, ...]
    """With none, it is run for what it does to the tile or the frame."""

    def using(self, **names: Any) -> "Stage":
        """Reading and writing these under other names."""
        if unknown := set(names).difference(each.name for each in (*self.operands, *self.results)):
            raise TypeError(f"{self.kernel.function.__name__} has no {unknown.pop()}")
        operands, results = (
            tuple(each.renamed(names.get(each.name, each.name)) for each in group)
            for group in (self.operands, self.results)
        )
        return replace(self, operands=operands, results=results)


class _Call(Struct):
    """A stage's part of a linked program."""

    words: Annotated[I64, (1 + _MOST_OPERANDS,)]
    """The address of the materials' table. Then for each operand and result: a register's start, a column of that
    table, a uniform's address or a constant."""


def stage(*writes: str, branches: bool = False, in_pairs: bool = False) -> Callable[[Callable[..., Any]], Stage]:
    """The function is `@inline`, or with `branches`, a `@device`.

    `in_pairs` suits one that has no loop or side effect, and mostly waits for its own results or for memory.
    """

    def declare(function: Callable[..., Any]) -> Stage:
        signature = inspect.signature(function)
        operands = tuple(map(_operand, signature.parameters.values()))
        returned = signature.return_annotation
        kinds = get_args(returned) if get_origin(returned) is tuple else [returned] * (returned is not None)
        results = tuple(Operand("varying", _kind(kind), name) for name, kind in zip(writes, kinds, strict=True))
        if len(operands) + len(results) > _MOST_OPERANDS:
            raise TypeError(f"{function.__name__} has more than {_MOST_OPERANDS} operands")
        shapes = tuple(each._replace(read=each.read if each.role == "once" else None) for each in operands)
        return Stage(
            _looped((device if branches else inline)(function), shapes, results, in_pairs),
            operands,
            results,
        )

    return declare


def _kind(annotation: Any) -> Any:
    extras = getattr(annotation, "__metadata__", ())
    bare = get_args(annotation)[0] if extras else annotation
    if bare is Triple:
        return "HalfTriple" if HAS_HALVES and "float16" in extras else "Triple"
    if bare is Lanes:
        return "Ints" if "int32" in extras else "Halves" if HAS_HALVES and "float16" in extras else "Floats"
    return bare


def _operand(parameter: inspect.Parameter) -> Operand:
    name, kind = parameter.name, _kind(parameter.annotation)
    for extra in getattr(parameter.annotation, "__metadata__", ()):
        if isinstance(extra, FromMaterial):
            return Operand("material", kind, name, read=extra.read)
        if isinstance(extra, Once):
            return Operand("once", None, name, read=extra.work_out)
    if kind in _VECTORS:
        return Operand("varying", kind, name, is_optional=parameter.default is ONE)
    return Operand({int: "constant", Packet: "packet", Tile: "tile", Wave: "wave"}.get(kind, "uniform"), kind, name)


def _looped(
    shade: Callable[..., Any], operands: tuple[Operand, ...], results: tuple[Operand, ...], in_pairs: bool
) -> Kernel[..., Any]:
    """The kernel that runs `shade` on each packet of a wave."""

    @inline
    def bind(call: _Call, wave: Wave) -> Any:
        every = (*operands, *results)
        bound = [_bound(each, call, call.words[1 + place], wave) for place, each in enumerate(every)]
        named = {each.name: value for each, value in zip(operands, bound, strict=False) if each.role != "material"}
        for place, each in enumerate(operands):
            if each.role == "once":
                bound[place] = each.read(*(named[name] for name in inspect.signature(each.read).parameters))
        return *bound, address_of(wave.registers, 0), wave.stride

    @inline
    def fetch(bound: Any, wave: Wave, index: Any) -> Any:
        return tuple(
            _fetched(each, value, _registers(bound, index), wave.packets[index])
            for each, value in zip(operands, bound, strict=False)
        )

    @inline
    def put(bound: Any, index: Any, *values: Any) -> None:
        returned = values[0] if len(results) > 1 else values
        for each, start, value in zip(results, bound[len(operands) :], returned, strict=False):
            write_at(offset_by(_registers(bound, index), 4 * start), _VECTORS[each.kind], value)

    def run(call: _Call, wave: Wave) -> None:
        bound = bind(call, wave)
        for index in range(wave.count):
            put(bound, index, shade(*fetch(bound, wave, index)))

    @inline
    def shade_two(bound: Any, wave: Wave, first: Any, second: Any) -> None:
        both = interleaved(lambda index: shade(*fetch(bound, wave, index)), first, second)
        for index, values in zip((first, second), both, strict=True):
            put(bound, index, values)

    def run_in_pairs(call: _Call, wave: Wave) -> None:
        bound = bind(call, wave)
        for index in range(0, wave.count, 2):
            shade_two(bound, wave, index, min(index + 1, wave.count - 1))

    chosen = run_in_pairs if in_pairs else run
    chosen.__name__ = shade.__name__
    return kernel(chosen)


def _bound(operand: Operand, call: Any, word: Lanes, wave: Any) -> Any:
    if operand.role == "uniform":
        return Record(operand.kind, Emitter.builder.inttoptr(word.value, POINTER))
    if operand.role in ("tile", "wave"):
        return wave.tile if operand.role == "tile" else wave
    return call.words[0] + 4 * word if operand.role == "material" else word


def _registers(bound: Any, index: Any) -> Any:
    """One packet's."""
    first, stride = bound[-2:]
    return Emitter.builder.inttoptr((first + 4 * stride * index).value, POINTER)


def _fetched(operand: Operand, bound: Any, registers: Any, packet: Any) -> Any:
    if operand.role == "varying":
        return read_at(offset_by(registers, 4 * bound), _VECTORS[operand.kind])
    if operand.role != "material":
        return packet if operand.role == "packet" else bound
    address = Emitter.builder.inttoptr((bound + 4 * packet.material).value, POINTER)
    if operand.kind not in _VECTORS:
        return read_at(address, operand.kind)
    spread, kind = (halves, "half") if operand.is_half else (floats, float)
    if operand.kind.endswith("Triple"):
        return Triple(*(spread(read_at(offset_by(address, 4 * part), kind)) for part in range(3)))
    return spread(read_at(address, kind))
