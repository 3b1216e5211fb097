"""From a Python function to self-contained object code. Imported only when a kernel is missing from the cache."""

import contextlib
import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core.compiler_lock import global_compiler_lock

from raster.jit.lanes import INLINE_FUNCTIONS
from raster.jit.machine import target_machine
from raster.jit.numba_functions import register_device, translated
from raster.jit.numba_lanes import StructType, register_inline
from raster.jit.numba_structs import array_type
from raster.jit.struct import CALLS_OTHERS
from raster.jit.types import layout_of

_SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean, None: numba.void}
_SETTINGS = {
    "OPT": type(numba.config.OPT)(0),  # numba would optimize each callee again inside each caller; once is enough
    "BOUNDSCHECK": None,
    **dict.fromkeys(("DISABLE_JIT", "DEBUG_JIT", "DEBUGINFO_DEFAULT", "FULL_TRACEBACKS", "JIT_COVERAGE"), 0),
}
"""Those of numba's settings that change the code. A user's NUMBA_… variables are meant for the user's own functions."""


def register(device_functions: list[Callable[..., Any]]) -> None:
    """Lets kernels call these, and the inline functions, and empties both lists."""
    while device_functions:
        register_device(device_functions.pop())
    while INLINE_FUNCTIONS:
        register_inline(INLINE_FUNCTIONS.pop())


def compile_kernel(
    function: Callable[..., Any], parameters: list[Any], returns: Any, words: list[Any], name: str
) -> bytes:
    """Object code that defines one function, `name`, which takes the ctypes types `words`."""
    module = _translated(function, _numba_type(returns)(*map(_numba_type, parameters)), name)
    taken = [str(argument.type) for argument in module.get_function(name).arguments]
    if [kind == "double" for kind in taken] != [word is ctypes.c_double for word in words]:
        raise TypeError(f"{function.__name__} takes ({', '.join(taken)}), which is not what it would be passed")
    machine = target_machine()
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = tuning.slp_vectorization = True
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    # Nothing of numba's runtime will be there when this code is loaded.
    outside = [each.name for each in module.functions if each.is_declaration]
    if runtime := [symbol for symbol in outside if symbol.startswith(("NRT_", "numba_", "Py", "_ZN"))]:
        raise TypeError(f"{function.__name__} needs {runtime[0]}: kernels cannot allocate or use Python objects")
    return bytes(machine.emit_object(module))


def _numba_type(annotation: Any) -> Any:
    if layout := layout_of(annotation):
        return array_type(layout)
    return _SCALARS.get(annotation) or StructType(annotation)


@contextlib.contextmanager
def _our_settings() -> Iterator[None]:
    with global_compiler_lock:
        numba.config.reload_config()  # or the compiler would, over ours
        settings = vars(numba.config)
        theirs = {name: settings[name] for name in _SETTINGS if name in settings}
        settings.update(_SETTINGS)
        try:
            yield
        finally:
            settings.update(theirs)


def _translated(function: Callable[..., Any], signature: Any, name: str) -> Any:
    """numba's LLVM module for the function, unoptimized, with all but the function itself made private."""
    with _our_settings():
        compiled = translated(function, signature.args, signature.return_type)
        compiled.library.finalize()
    module = llvm.parse_assembly(compiled.library.get_llvm_str())
    for symbol in (*module.functions, *module.global_variables):
        if symbol.name == compiled.fndesc.llvm_func_name:
            symbol.name = name
        elif symbol.name == CALLS_OTHERS:
            symbol.name, symbol.linkage = f"{name}_{CALLS_OTHERS}", "external"
        elif not symbol.is_declaration:
            symbol.linkage = "internal"
    return module
