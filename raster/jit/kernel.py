"""The `@kernel` and `@device` decorators.

A kernel is numba nopython code with one signature, given by its annotations. It cannot allocate: it works on arrays
that the caller owns. It is called through ctypes in numba's calling convention, and so runs without the GIL.
A function may make kernels that close over constants and other functions: each set of them is compiled apart.
"""

import contextlib
import ctypes
import functools
import importlib
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

from raster.jit import cache
from raster.jit.fingerprint import entry_name
from raster.jit.struct import CALLS_OTHERS, Struct
from raster.jit.threads import lock_that_forks_wait_for
from raster.jit.types import F32x2, layout_of

P = ParamSpec("P")
R = TypeVar("R")

_DEVICE_FUNCTIONS: list[Callable[..., Any]] = []
_KERNELS: "list[Kernel[..., Any]]" = []
_promised: "set[Kernel[..., Any]]" = set()
"""Those whose address has been given out, and that are yet to be compiled."""
_SCALARS: dict[Any, Any] = {int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}
_RETURNED_NONE = -2
_UNREAD = ctypes.c_void_p()
"""Where a kernel leaves the details of an error."""
_NEWEST_KNOWN_NUMBA = "0.68.1"
_notice: Callable[[], object] | None = None
# All use of LLVM and numba, and their imports, is under these. A thread that needs both takes `_compiling` first.
_linking = lock_that_forks_wait_for()
_compiling = lock_that_forks_wait_for()


class Kernel(Generic[P, R]):
    def __init__(self, function: Callable[P, R]) -> None:
        self.function = function
        self.parameters = {name: kind for name, kind in function.__annotations__.items() if name != "return"}
        self.returns = function.__annotations__["return"]
        self._passing = [(name, layout_of(kind)) for name, kind in self.parameters.items()]
        self._result_type = _SCALARS.get(self.returns, ctypes.c_void_p)
        self._name = ""
        self._entry = ctypes.c_void_p()
        self._calls_others = False
        self._native: Any = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        values: Any = (*args, *(kwargs[name] for name in list(self.parameters)[len(args) :])) if kwargs else args
        words: list[Any] = []
        for value, (name, layout) in zip(values, self._passing, strict=True):
            if layout:
                address = layout.checked_address(value, name)
                words += 0, 0, value.size, value.itemsize, address, *value.shape, *value.strides
            else:
                words.append(getattr(value, "address", value))
        if _promised or self._native is None:
            self.load()
            self._native = self._native or ctypes.CFUNCTYPE(ctypes.c_int32, *self._word_types())(self._entry.value or 0)
        result = self._result_type()
        if self._native(ctypes.addressof(result), ctypes.addressof(_UNREAD), *words) not in (0, _RETURNED_NONE):
            raise IndexError(f"the kernel {self.function.__name__} went out of bounds")
        return self.returns and result.value  # type: ignore[no-any-return]

    def _word_types(self) -> list[Any]:
        words: list[Any] = [ctypes.c_void_p] * 2
        for kind in self.parameters.values():
            if layout := layout_of(kind):
                words += [ctypes.c_size_t] * (5 + 2 * layout.ndim)
            else:
                words.append(ctypes.c_void_p if issubclass(kind, Struct) else _SCALARS[kind])
        return words

    @property
    def name(self) -> str:
        if not self._name:
            with _linking:
                from raster.jit.machine import DESCRIPTION

                kinds = tuple(layout_of(kind) or kind for kind in (*self.parameters.values(), self.returns))
                self._name = entry_name(self.function, kinds, DESCRIPTION)
        return self._name

    @property
    def address(self) -> int:
        """For `call_kernel`: of a word that holds the machine code's address by the time that anything could call it.

        So kernels that are missing from the cache can be compiled two at a time.
        """
        if not (self._entry or self in _promised):
            if code := self._cached():
                self._link(code)
            else:
                _promised.add(self)
                self._offer()
        return ctypes.addressof(self._entry)

    def load(self) -> None:
        """Makes it ready to run, with all that it may call."""
        if not self._entry:
            self._link(self._code())
        if self._calls_others and _promised:
            for each in _in_turn(_promised):
                each._link(each._code())

    def _link(self, code: bytes) -> None:
        with _linking:
            from raster.jit.machine import load

            self._calls_others = CALLS_OTHERS.encode() in code
            self._entry.value = load(code, self.name)
            _promised.discard(self)

    def _offer(self) -> None:
        _helper().offer(self.name, [module for module in _modules_with_kernels() if module in sys.modules])

    def _cached(self) -> bytes | None:
        with _linking:
            return cache.read(self.name)

    def _code(self) -> bytes:
        if code := self._cached():
            return code
        with _compiling:
            if code := self._cached():
                return code
            if _notice:
                _notice()
            if not (code := _helper().take_back(self.name)):
                check_numba()
                code = self._compile()
            with contextlib.suppress(OSError):  # with nowhere to write, each process compiles for itself
                cache.write(self.name, code)
            return code

    def _compile(self) -> bytes:
        from raster.jit.compiler import compile_kernel, register

        register(_DEVICE_FUNCTIONS)
        kinds = list(self.parameters.values())
        return compile_kernel(self.function, kinds, self.returns, self._word_types(), self.name)


def _helper() -> Any:
    with _linking:
        from raster.jit import helper
    return helper


@functools.cache
def _modules_with_kernels() -> list[str]:
    root = Path(__file__).parents[2]
    return [
        ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
        for file in sorted(root.glob("raster/**/*.py"))
        if re.search(r"@kernel\n|(@|return )stage\(", file.read_text(encoding="utf-8"))
    ]


def _in_turn(kernels: Collection[Kernel[..., Any]]) -> Iterator[Kernel[..., Any]]:
    """What the helper is at comes last. Processes with one cache take different orders, and so share the work."""
    left, is_at = set(kernels), _helper().is_at
    while left:
        left.remove(chosen := min(left, key=lambda each: (is_at(each.name), hash((os.getpid(), each.name)))))
        yield chosen


def code_named(name: str) -> bytes | None:
    """Of any kernel that has been made."""
    alike = (each for each in _KERNELS if name.startswith(each.function.__name__))
    return next((each._code() for each in alike if each.name == name), None)


def _probe(first: int, array: F32x2, second: float, third: bool) -> float:
    """One decimal digit from each word that describes the arguments. It reads no memory, so it cannot crash."""
    total = 0.0
    for digit in (first, array.size, array.itemsize, array.shape[0], array.shape[1], array.strides[1]):
        total = 10 * total + digit
    return total + second * third


@functools.cache
def check_numba() -> None:
    """The calling convention is private to numba, and may change. Cached code was made by a numba that passed this."""
    import numba

    try:
        probe = Kernel(_probe)
        probe._link(probe._compile())
        if (answer := probe(7, np.zeros((2, 3), np.float32), 0.5, True)) != 764234.5:
            raise TypeError(f"a test of its calling convention gave {answer}")
    except Exception as error:
        advice = f'upgrade zoetrope, or run: pip install "numba<={_NEWEST_KNOWN_NUMBA}"'
        raise ImportError(f"numba {numba.__version__} cannot compile the kernels ({error}); {advice}") from error


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Compiled code that Python calls."""
    _KERNELS.append(made := Kernel(function))
    return made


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
    for module in _modules_with_kernels():
        importlib.import_module(module)
    for each in _KERNELS:
        if not each._cached():
            each._offer()
    for each in _in_turn(_KERNELS):
        cache.write(each.name, each._code(), beside_install)
