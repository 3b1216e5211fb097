"""This processor, as LLVM sees it, and loading machine code for it."""

import functools
import os

import llvmlite
import llvmlite.binding as llvm

from raster.jit.types import CONVERTS_HALVES, HAS_HALVES

BOUNDS_CHECKED = os.environ.get("ZOETROPE_BOUNDSCHECK") == "1"

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
_CPU = llvm.get_host_cpu_name()
try:
    _FEATURES = llvm.get_host_cpu_features().flatten()
except RuntimeError:  # LLVM cannot list them on every system; the processor's name then implies them
    _FEATURES = ""
_FEATURES = ",".join([_FEATURES, *["+fullfp16"] * HAS_HALVES, *["+f16c"] * CONVERTS_HALVES]).strip(",")

DESCRIPTION = f"{llvmlite.__version__} {llvm.get_process_triple()} {_CPU} {_FEATURES} {BOUNDS_CHECKED}"


def target_machine() -> llvm.TargetMachine:
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(_CPU, _FEATURES, opt=3, codemodel="jitdefault", jit=True)


@functools.cache
def _engine() -> llvm.ExecutionEngine:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())


@functools.cache
def load(code: bytes, name: str) -> int:
    """Links object code into this process, and returns the address of its function `name`."""
    _engine().add_object_file(llvm.ObjectFileRef.from_data(code))
    _engine().finalize_object()
    return int(_engine().get_function_address(name))
