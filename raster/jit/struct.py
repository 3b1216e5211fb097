"""Records that Python fills in and kernels take by pointer. A class's annotations are its layout:

int, float               int64 and float32
Floats, Ints, Triple     vectors, which only kernels read and write
F32, I32x2, …            an array held elsewhere
Annotated[F32, (4, 4)]   an array of that shape, held inline
another Struct           a pointer to one
Table[S]                 an array of structs held elsewhere, or inline as Annotated[Table[S], (count,)]
"""

import ctypes
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, Self, TypeVar, get_args, get_origin

import numpy as np
from numpy.typing import DTypeLike

from raster.jit.types import LANES, Layout, address_of_array, layout_of

CALLS_OTHERS = "calls_other_kernels"
"""A symbol in the object code of each kernel that uses `call_kernel`."""
_ALIGNMENT = 128
_Setter = Callable[[dict[str, Any], Any], None]


@dataclass(frozen=True)
class Field:
    kind: Any
    """A type, a Layout for an array, or the annotation of a vector."""
    offset: int
    is_table: bool
    shape: tuple[int, ...] | None
    """Of an array or table that is held inline."""


def _describe(annotation: Any) -> tuple[Any, bool, tuple[int, ...] | None, Any]:
    """A field's kind, whether it is a table, its inline shape, and the dtype that stores it."""
    shape = next((item for item in getattr(annotation, "__metadata__", ()) if isinstance(item, tuple)), None)
    bare = get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation
    span = ("int64", (3,))  # address, rows, columns
    if layout := layout_of(annotation):
        return layout, False, shape, (layout.dtype, shape) if shape else span
    if get_origin(bare) is Table:
        (row,) = get_args(bare)
        return row, True, shape, ("uint8", (math.prod(shape) * row.dtype.itemsize,)) if shape else span
    if hasattr(bare, "VECTORS"):
        return annotation, False, None, ("int32", (bare.VECTORS * LANES,))
    return bare, False, None, "float32" if bare is float else "int64"


class Struct:
    fields: ClassVar[dict[str, Field]]
    dtype: ClassVar[np.dtype[Any]]
    _setters: ClassVar[dict[str, _Setter]]
    address: int

    def __init_subclass__(cls) -> None:
        cls.fields, formats, end = {}, [], 0
        for name, annotation in cls.__annotations__.items():
            kind, is_table, shape, stored = _describe(annotation)
            formats.append(np.dtype(stored))
            alignment = min(64, formats[-1].itemsize & -formats[-1].itemsize)
            cls.fields[name] = Field(kind, end + -end % alignment, is_table, shape)
            end = cls.fields[name].offset + formats[-1].itemsize
        offsets = [field.offset for field in cls.fields.values()]
        # Threads have a large struct each, side by side in a table, and processors fetch cache lines in pairs.
        size = end + -end % (_ALIGNMENT if end >= 512 else 32)
        cls.dtype = np.dtype({"names": [*cls.fields], "formats": formats, "offsets": offsets, "itemsize": size})
        cls._setters = {name: _setter(name, field, cls.dtype[name]) for name, field in cls.fields.items()}

    def __init__(self, **values: Any) -> None:
        held, setters = self._allocate(), self._setters
        for name, value in values.items():
            setters[name](held, value)

    def _allocate(self) -> dict[str, Any]:
        """Every frame makes a dozen structs, and numpy would take several times as long over each."""
        held = self.__dict__
        memory, held["address"] = _aligned_bytes(self.dtype.itemsize)
        held["_bytes"], held["_words"], held["_floats"] = memory, memory.cast("q"), memory.cast("f")
        return held

    def copy(self, **values: Any) -> Self:
        """With some fields changed."""
        copied = object.__new__(type(self))
        copied.__dict__.update(self.__dict__)
        copied._allocate()["_bytes"][:] = self.__dict__["_bytes"]
        for name, value in values.items():
            setattr(copied, name, value)
        return copied

    if not TYPE_CHECKING:  # so that a misspelt field is a type error

        def __getattr__(self, name: str) -> Any:
            if (field := self.fields.get(name)) is None:
                raise AttributeError(name)
            if field.kind is int:
                return self._words[field.offset >> 3]
            if field.kind is float:
                return self._floats[field.offset >> 2]
            return np.ndarray((), self.dtype[name], self._bytes, field.offset)[()]

        def __setattr__(self, name: str, value: Any) -> None:
            self._setters[name](self.__dict__, value)


def _setter(name: str, field: Field, stored: np.dtype[Any]) -> _Setter:
    """It takes a struct's attributes, which keep what a field points to alive for as long as kernels can reach it."""
    offset, word, kind, shape, element = field.offset, field.offset >> 3, field.kind, stored.shape, stored.base

    def set_int(held: dict[str, Any], value: Any) -> None:
        held["_words"][word] = int(value)

    def set_float(held: dict[str, Any], value: Any) -> None:
        held["_floats"][offset >> 2] = value

    def set_inline(held: dict[str, Any], value: Any) -> None:
        np.ndarray(shape, element, held["_bytes"], offset)[...] = value

    def set_array(held: dict[str, Any], value: Any) -> None:
        words = held["_words"]
        words[word], held[name] = kind.checked_address(value, name), value
        words[word + 1], words[word + 2] = len(value), value.shape[-1]

    def set_table(held: dict[str, Any], value: Any) -> None:
        words, held[name] = held["_words"], value
        words[word], words[word + 1] = value.address, len(value)

    def set_struct(held: dict[str, Any], value: Any) -> None:
        held["_words"][word], held[name] = value.address, value

    if field.shape or isinstance(kind, Layout):
        return set_inline if field.shape else set_array
    return set_table if field.is_table else {int: set_int, float: set_float}.get(kind, set_struct)


S = TypeVar("S", bound=Struct)


class Table(Generic[S]):
    """An array of structs. Python reads and writes whole columns through `rows`; kernels index it."""

    def __init__(self, row: type[S], count: int) -> None:
        self.rows = aligned_zeros(count, row.dtype)
        self.address = address_of_array(self.rows)
        self._originals: Sequence[S] = ()

    @classmethod
    def of(cls, row: type[S], structs: Sequence[S]) -> "Table[S]":
        table: Table[S] = object.__new__(cls)
        memory, table.address = _aligned_bytes(len(structs) * row.dtype.itemsize)
        memory[:] = b"".join([each.__dict__["_bytes"] for each in structs])
        table.rows, table._originals = np.ndarray(len(structs), row.dtype, memory), structs
        return table

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> S:
        return self._originals[index]


def _aligned_bytes(size: int) -> tuple[memoryview, int]:
    """Zeros that start on a cache line, and their address."""
    memory = bytearray(size + _ALIGNMENT)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    start = -address % _ALIGNMENT
    return memoryview(memory)[start : start + size], address + start


def aligned_zeros(count: int, dtype: DTypeLike) -> np.ndarray[Any, Any]:
    """Starting on a cache line. Its pages cost nothing until they are touched."""
    memory = np.zeros(count * np.dtype(dtype).itemsize + _ALIGNMENT, np.uint8)
    return np.ndarray(count, dtype, memory, -address_of_array(memory) % _ALIGNMENT)


def call_kernel(address: int, first: Struct | int, second: Struct, third: Struct | None = None) -> None:
    """In a kernel: calls the kernel with this `.address`, so that each compiles on its own.

    The first argument may be a struct's address, and then the caller need not know its type.
    """
    raise TypeError("only a kernel can call by address")
