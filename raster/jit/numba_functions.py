"""numba's translation of a function to LLVM's IR, without the work that kernels have no use for.

Left alone, numba would optimize each callee and make machine code of it, and count references that a kernel never
holds. That adds half again to the translation.
"""

import functools
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import compiler, typed_passes, untyped_passes
from numba.core.codegen import CPUCodeLibrary
from numba.core.compiler_machinery import PassManager
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from raster.jit.machine import BOUNDS_CHECKED

_FLAGS = {
    "nrt": False,
    "error_model": "numpy",
    "boundscheck": BOUNDS_CHECKED,
    "no_compile": True,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _Compiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        passes = PassManager("kernel")
        for each in _PASSES:
            passes.add_pass(each)
        passes.finalize()
        return [passes]


class _Library(CPUCodeLibrary):  # type: ignore[misc]
    """Only links."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = str(self.codegen.target_data)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@functools.cache
def translated(function: Callable[..., Any], arguments: tuple[Any, ...], returns: Any = None) -> Any:
    """numba's result. With no return type it is a callee's, to be inlined."""
    flags, context = compiler.Flags(), cpu_target.target_context
    for name, value in {**_FLAGS, "forceinline": returns is None}.items():
        setattr(flags, name, value)
    library = _Library(context.codegen(), function.__name__)
    return compiler.compile_extra(
        cpu_target.typing_context, context, function, arguments, returns, flags, {}, library, _Compiler
    )


def register_device(function: Callable[..., Any]) -> None:
    """Lets kernels call `function`, with positional arguments."""

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, kinds: tuple[Any, ...], keywords: Any) -> Any:
            return None if keywords else translated(function, tuple(map(types.unliteral, kinds))).signature

    def lower(context: Any, builder: Any, called: Any, values: Any) -> Any:
        callee = translated(function, called.args)
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, called, values)

    infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(lower)
