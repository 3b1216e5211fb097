"""Structs as inline functions receive them. Reading or setting a field writes the instruction that does it."""

import math
from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from raster.jit.lanes import (
    DOUBLE,
    FLOAT,
    HALF,
    INT,
    LONG,
    Emitter,
    Floats,
    HalfTriple,
    Halves,
    Ints,
    Lanes,
    Triple,
    converted,
)
from raster.jit.memory import Memory
from raster.jit.struct import Struct
from raster.jit.types import HAS_HALVES, LANES, Layout

POINTER = ir.IntType(8).as_pointer()
_HELD_AS: dict[Any, Any] = {int: LONG, float: FLOAT, "half": HALF}
_HELD_AS |= {kind: ir.VectorType(part, LANES) for kind, part in ((Floats, FLOAT), (Ints, INT), (Halves, HALF))}
_PARTS = {Triple: (Floats, 4 * LANES), HalfTriple: (Halves, (2 if HAS_HALVES else 4) * LANES)}
"""The kind of each part of a triple, and its bytes."""


def offset_by(pointer: Any, offset: Any) -> Any:
    """In bytes."""
    return Emitter.builder.gep(Emitter.builder.bitcast(pointer, POINTER), [converted(offset, LONG).value], True)


def read_at(pointer: Any, kind: Any) -> Any:
    """A value of any kind that a field can hold in itself: a number, lanes, or a pointer to a struct."""
    if kind in _PARTS:
        part_kind, size = _PARTS[kind]
        return Triple(*(read_at(offset_by(pointer, part * size), part_kind) for part in range(3)))
    held_as = _HELD_AS.get(kind, POINTER)
    value = Emitter.builder.load(Emitter.builder.bitcast(pointer, held_as.as_pointer()), align=4)
    return Lanes(value) if kind in _HELD_AS else Record(kind, value)


def write_at(pointer: Any, kind: Any, value: Any) -> None:
    if kind in _PARTS:
        part_kind, size = _PARTS[kind]
        for index, part in enumerate(value.parts):
            write_at(offset_by(pointer, index * size), part_kind, part)
        return
    if kind in _HELD_AS:
        held_as = _HELD_AS[kind]
        held = converted(value, getattr(held_as, "element", held_as), spread=kind not in (int, float)).value
    else:
        held = value.pointer
    Emitter.builder.store(held, Emitter.builder.bitcast(pointer, held.type.as_pointer()), align=4)


class Record:
    def __init__(self, struct: type[Struct], pointer: Any) -> None:
        vars(self).update(struct=struct, pointer=pointer)

    def __getattr__(self, name: str) -> Any:
        field = self.struct.fields[name]
        place = offset_by(self.pointer, field.offset)
        if not (field.is_table or isinstance(field.kind, Layout)):
            return read_at(place, field.kind)
        data, shape = self.extent(name)
        if field.is_table:
            return Rows(field.kind, data, shape[0])
        bits = int(field.kind.dtype.lstrip("uintfloa"))
        element = {32: FLOAT, 64: DOUBLE}[bits] if "float" in field.kind.dtype else ir.IntType(bits)
        size = math.prod(shape[1 : len(field.shape or ()) or field.kind.ndim], start=shape[0])
        return Memory(Emitter.builder.bitcast(data, element.as_pointer()), size, element)

    def __setattr__(self, name: str, value: Any) -> None:
        field = self.struct.fields[name]
        write_at(offset_by(self.pointer, field.offset), field.kind, value)

    def extent(self, name: str) -> tuple[Any, list[Any]]:
        """Where an array or a table starts, and its shape."""
        field = self.struct.fields[name]
        place = offset_by(self.pointer, field.offset)
        if field.shape:
            return place, [converted(side, LONG) for side in field.shape]
        return read_at(place, Struct).pointer, [read_at(offset_by(place, 8 * word), int) for word in (1, 2)]


@dataclass(frozen=True)
class Rows:
    """A table."""

    struct: type[Struct]
    pointer: Any
    size: Lanes

    def __getitem__(self, index: Any) -> Any:
        row = converted(index, LONG)
        if Emitter.fail_if:
            Emitter.fail_if(Emitter.builder.icmp_unsigned(">=", row.value, self.size.value))
        return Record(self.struct, offset_by(self.pointer, row * self.struct.dtype.itemsize))
