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
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, Self, TypeVar, get_args, get_origin

import numpy as np
from numpy.typing import DTypeLike

from raster.jit.types import LANES, Layout, layout_of

_ALIGNMENT = 64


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
    address: int

    def __init_subclass__(cls) -> None:
        cls.fields, formats, end = {}, [], 0
        for name, annotation in cls.__annotations__.items():
            kind, is_table, shape, stored = _describe(annotation)
            formats.append(np.dtype(stored))
            alignment = min(32, formats[-1].itemsize & -formats[-1].itemsize)
            cls.fields[name] = Field(kind, end + -end % alignment, is_table, shape)
            end = cls.fields[name].offset + formats[-1].itemsize
        offsets = [field.offset for field in cls.fields.values()]
        cls.dtype = np.dtype(
            {"names": [*cls.fields], "formats": formats, "offsets": offsets, "itemsize": end + -end % 32}
        )

    def __init__(self, **values: Any) -> None:
        rows = aligned_zeros(1, self.dtype)
        self.__dict__.update(_row=rows[0], address=rows.ctypes.data)
        for name, value in values.items():
            setattr(self, name, value)

    def copy(self, **values: Any) -> Self:
        """With some fields changed."""
        rows, copied = aligned_zeros(1, self.dtype), object.__new__(type(self))
        copied.__dict__.update(self.__dict__, _row=rows[0], address=rows.ctypes.data)
        ctypes.memmove(copied.address, self.address, self.dtype.itemsize)
        for name, value in values.items():
            setattr(copied, name, value)
        return copied

    if not TYPE_CHECKING:  # so that a misspelt field is a type error

        def __getattr__(self, name: str) -> Any:
            if name not in self.fields:
                raise AttributeError(name)
            return self._row[name]

        def __setattr__(self, name: str, value: Any) -> None:
            field = self.fields[name]
            if field.shape or field.kind in (int, float):
                self._row[name] = value
                return
            if self.__dict__.get(name) is value:
                return
            if isinstance(field.kind, Layout):
                field.kind.check(value, name)
                self._row[name] = value.ctypes.data, len(value), value.shape[-1]
            else:
                self._row[name] = (value.address, len(value), 0) if field.is_table else value.address
            self.__dict__[name] = value  # keeps it alive for as long as kernels can reach it


S = TypeVar("S", bound=Struct)


class Table(Generic[S]):
    """An array of structs. Python reads and writes whole columns through `rows`; kernels index it."""

    def __init__(self, row: type[S], count: int) -> None:
        self.rows = aligned_zeros(count, row.dtype)
        self.address: int = self.rows.ctypes.data
        self._originals: Sequence[S] = ()

    @classmethod
    def of(cls, row: type[S], structs: Sequence[S]) -> "Table[S]":
        table = cls(row, len(structs))
        table.rows.view(np.uint8)[:] = np.frombuffer(
            b"".join(each.__dict__["_row"].tobytes() for each in structs), "u1"
        )
        table._originals = structs
        return table

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> S:
        return self._originals[index]


def aligned_zeros(count: int, dtype: DTypeLike) -> np.ndarray[Any, Any]:
    """Starting on a cache line."""
    size = count * np.dtype(dtype).itemsize
    memory = np.zeros(size + _ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % _ALIGNMENT
    return memory[start : start + size].view(dtype)


def call_kernel(address: int, first: Struct | int, second: Struct, third: Struct | None = None) -> None:
    """In a kernel: calls the kernel with this `.address`, so that each compiles on its own.

    The first argument may be a struct's address, and then the caller need not know its type.
    """
    raise TypeError("only a kernel can call by address")
