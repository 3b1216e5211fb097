"""The `@kernel` and `@device` decorators.

A kernel is numba nopython code with one signature, given by its annotations. It cannot allocate: it works on arrays
that the caller owns. It is called through ctypes in numba's calling convention, and so runs without the GIL.
"""

import contextlib
import ctypes
import functools
import importlib
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar

from raster.jit import cache
from raster.jit.struct import Struct
from raster.jit.types import Layout, layout_of

P = ParamSpec("P")
R = TypeVar("R")

_DEVICE_FUNCTIONS: list[Callable[..., Any]] = []
_KERNELS: "list[Kernel[..., Any]]" = []
_SCALARS: dict[Any, Any] = {int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}
_RETURNED_NONE = -2
_notice: Callable[[], object] | None = None
_compiling: threading.Lock
_linking: threading.Lock


def _make_locks() -> None:
    global _compiling, _linking
    _compiling, _linking = threading.Lock(), threading.Lock()


_make_locks()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_make_locks)


class Kernel(Generic[P, R]):
    def __init__(self, function: Callable[P, R]) -> None:
        self.function = function
        self.parameters = {name: kind for name, kind in function.__annotations__.items() if name != "return"}
        self.returns = function.__annotations__["return"]
        self._layouts = [layout_of(kind) for kind in self.parameters.values()]
        self._address = 0
        self._native: Any = None
        _KERNELS.append(self)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        values = (*args, *(kwargs[name] for name in list(self.parameters)[len(args) :])) if kwargs else args
        words: list[Any] = []
        for value, layout, name in zip(values, self._layouts, self.parameters, strict=True):
            words += _array_words(value, layout, name) if layout else [getattr(value, "address", value)]
        if self._native is None:
            self._native = self._prototype()(self.address)
        result, error = _SCALARS.get(self.returns, ctypes.c_int64)(), ctypes.c_void_p()
        if self._native(ctypes.byref(result), ctypes.byref(error), *words) not in (0, _RETURNED_NONE):
            raise IndexError(f"the kernel {self.function.__name__} went out of bounds")
        returned: Any = None if self.returns is None else result.value
        return returned  # type: ignore[no-any-return]

    def _prototype(self) -> Any:
        words: list[Any] = [ctypes.c_void_p] * 2
        for kind, layout in zip(self.parameters.values(), self._layouts, strict=True):
            if layout:
                words += [ctypes.c_size_t] * (5 + 2 * layout.ndim)
            else:
                words.append(ctypes.c_void_p if issubclass(kind, Struct) else _SCALARS[kind])
        return ctypes.CFUNCTYPE(ctypes.c_int32, *words)

    @functools.cached_property
    def _name(self) -> str:
        from raster.jit.machine import DESCRIPTION

        return cache.entry_name(self.function.__module__, self.function.__name__, DESCRIPTION)

    @property
    def address(self) -> int:
        """Of the machine code, which is loaded or compiled now if it has not been."""
        if not self._address:
            from raster.jit.machine import load

            code = cache.read(self._name) or self._compile()
            with _linking:
                self._address = self._address or load(code, self._name)
        return self._address

    def _compile(self) -> bytes:
        with _compiling:
            if code := cache.read(self._name):
                return code
            if _notice:
                _notice()
            from raster.jit.compiler import compile_kernel, register

            register(_DEVICE_FUNCTIONS)
            code = compile_kernel(self.function, list(self.parameters.values()), self.returns, self._name)
            with contextlib.suppress(OSError):  # with nowhere to write, each process compiles for itself
                cache.write(self._name, code)
            return code

    def store(self, beside_install: bool) -> None:
        cache.write(self._name, cache.read(self._name) or self._compile(), beside_install)


def _array_words(array: Any, layout: Layout, name: str) -> list[int]:
    layout.check(array, name)
    return [0, 0, array.size, array.itemsize, array.ctypes.data, *array.shape, *array.strides]


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Compiled code that Python calls."""
    return Kernel(function)


def device(function: Callable[P, R]) -> Callable[P, R]:
    """Compiled code that only kernels call. It is inlined into them."""
    _DEVICE_FUNCTIONS.append(function)
    return function


def set_compile_notice(callback: Callable[[], object] | None) -> None:
    """Has `callback` called before each kernel that is not in the cache is compiled."""
    global _notice
    _notice = callback


def compile_all(beside_install: bool = False) -> None:
    """Puts every kernel in the user's cache, or beside the package, where every user finds it."""
    root = Path(__file__).parents[2]
    for file in sorted(root.glob("raster/**/*.py")):
        if "\n@kernel\n" in file.read_text(encoding="utf-8"):
            importlib.import_module(".".join(file.relative_to(root).with_suffix("").parts))
    for each in _KERNELS:
        each.store(beside_install)
