"""The annotations that give a kernel its one signature. Arrays are C-contiguous; `x2` marks two dimensions."""

import ctypes
import functools
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

_dtype_named = functools.cache(np.dtype)
_HEAD, _word_at = object.__basicsize__, ctypes.c_size_t.from_address


@dataclass(frozen=True)
class Layout:
    dtype: str
    ndim: int = 1

    def checked_address(self, array: NDArray[Any], name: str) -> int:
        if array.dtype != _dtype_named(self.dtype) or array.ndim != self.ndim or not array.flags.c_contiguous:
            raise TypeError(f"{name} must be contiguous {self.ndim}-D {self.dtype}, not {array.ndim}-D {array.dtype}")
        return address_of_array(array)


def address_of_array(array: NDArray[Any]) -> int:
    """`array.ctypes.data`, in a fifth of the time. numpy's binary interface keeps it just after the object's head."""
    if not isinstance(array, np.ndarray):
        raise TypeError(f"expected an array, not {type(array).__name__}")
    return _word_at(id(array) + _HEAD).value


def layout_of(annotation: Any) -> Layout | None:
    """None for what is not an array."""
    return next((item for item in getattr(annotation, "__metadata__", ()) if isinstance(item, Layout)), None)


LANES = 8
"""Values in a vector. LLVM splits one over as many registers as the processor needs."""

_SIMD: Any = np.show_config("dicts")["SIMD Extensions"]
_EXTENSIONS = {name for key in ("baseline", "found") for name in _SIMD.get(key, ())}
HAS_HALVES = "ASIMDHP" in _EXTENSIONS
"""Whether this processor computes in float16, eight lanes to an instruction. If not, `Halves` are float32."""
CONVERTS_HALVES = not _EXTENSIONS.isdisjoint({"F16C", "X86_V3"})

U8 = Annotated[NDArray[Any], Layout("uint8")]
U16 = Annotated[NDArray[Any], Layout("uint16")]
U32 = Annotated[NDArray[Any], Layout("uint32")]
U64 = Annotated[NDArray[Any], Layout("uint64")]
I32 = Annotated[NDArray[Any], Layout("int32")]
I64 = Annotated[NDArray[Any], Layout("int64")]
F32 = Annotated[NDArray[Any], Layout("float32")]
F64 = Annotated[NDArray[Any], Layout("float64")]
U8x2 = Annotated[NDArray[Any], Layout("uint8", 2)]
U32x2 = Annotated[NDArray[Any], Layout("uint32", 2)]
I32x2 = Annotated[NDArray[Any], Layout("int32", 2)]
I64x2 = Annotated[NDArray[Any], Layout("int64", 2)]
F32x2 = Annotated[NDArray[Any], Layout("float32", 2)]
F64x2 = Annotated[NDArray[Any], Layout("float64", 2)]
