"""Names a kernel by all that its machine code depends on, quickly and without importing numba."""

import dataclasses
import enum
import functools
import hashlib
import importlib.util
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import BuiltinFunctionType, CodeType, EllipsisType, FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_PLAIN = (NoneType, EllipsisType, int, float, str, bytes, range, slice, enum.Enum, np.generic, np.dtype, np.ufunc)
# Parsing the sources would take longer than a still. These match too much rather than too little.
_NAMES = r"(\((?:#.*|[^)])*+\)|(?:\\\n|[^\n;#])*)"
_FROM_IMPORT = re.compile(r"from[ \t\\\n]*(raster\b[\w.]*|\.[\w.]*?)[ \t\\\n]*import\b[ \t]*" + _NAMES)
_PLAIN_IMPORT = re.compile(r"import[ \t\\]" + _NAMES)


def entry_name(function: Callable[..., Any], signature: tuple[Any, ...], target: str) -> str:
    """A name that changes whenever the machine code could. `target` describes LLVM and the processor."""
    described = f"{_described(function)} {_described(signature)} {_numba_version()} {target}"
    return f"{function.__name__}_{hashlib.sha256(described.encode()).hexdigest()[:20]}"


@functools.cache
def _numba_version() -> str:
    try:
        spec: Any = importlib.util.find_spec("numba")
        return Path(spec.origin).with_name("_version.py").read_text(encoding="utf-8")
    except (AttributeError, OSError):
        from importlib.metadata import version  # which takes tens of milliseconds

        return version("numba")


def _described(value: Any) -> str:
    """The same text for equal constants in every process. A function's text covers what it closes over."""
    match value:
        case FunctionType():
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return _described([_sources(value.__module__), value.__code__, value.__defaults__, cells])
        case CodeType():
            return _described([value.co_qualname, value.co_code, value.co_names, value.co_consts])
        case type() | BuiltinFunctionType():
            fields = getattr(value, "fields", None) if "<locals>" in value.__qualname__ else None
            return f"{_sources(value.__module__)} {value.__qualname__} {fields}"
        case ModuleType():
            return _sources(value.__name__)
        case _ if isinstance(value, _PLAIN):
            return repr(value)
        case np.ndarray():
            return _described([value.dtype, value.shape, value.tobytes()])
        case tuple() | list():
            return f"{getattr(value, '_fields', '')}({', '.join(map(_described, value))})"
        case frozenset():
            return str(sorted(map(_described, value)))
    if dataclasses.is_dataclass(value):
        return _described([type(value), [getattr(value, field.name) for field in dataclasses.fields(value)]])
    raise TypeError(f"a kernel can close over constants, functions and classes, but not a {type(value).__name__}")


@functools.cache
def _sources(module: str) -> str:
    """A hash of a module's source, and of every file of ours that it imports, directly or not."""
    first = getattr(sys.modules.get(module), "__file__", None) or ""
    files = [first] if first.endswith(".py") else []
    seen = set(files)
    for file in files:
        files += [other for other in _read(file)[1] if other not in seen]
        seen.update(_read(file)[1])
    return f"{module} {hashlib.sha256(b''.join(_read(file)[0] for file in files)).hexdigest()}"


@functools.cache
def _read(file: str) -> tuple[bytes, list[str]]:
    """A source file's hash, and the files of ours that it imports."""
    with open(file, encoding="latin-1") as stream:
        source = stream.read()
    imported = [found for found in dict.fromkeys(_imported(source, file)) if found and found.startswith(_PACKAGE)]
    return hashlib.sha256(source.encode()).digest(), imported


def _imported(source: str, file: str) -> Iterator[str | None]:
    for module, names in _FROM_IMPORT.findall(source):
        path, is_package = _path_of(module, file if module[0] == "." else _PACKAGE)
        if not is_package:
            yield _file_of(path)
            continue
        # Each name is a module in the package, or else comes from the package's own file.
        for name in re.findall(r"\w+|\*", re.sub(r"#.*|\bas\s+\w+", "", names)):
            yield _file_of(os.path.join(path, name)) or _file_of(path)
    for names in _PLAIN_IMPORT.findall(source):
        for module in re.findall(r"\braster\b[\w.]*", names) if "raster" in names else ():
            yield _file_of(os.path.join(os.path.dirname(_PACKAGE), *module.split(".")))


@functools.cache
def _path_of(module: str, beside: str) -> tuple[str, bool]:
    """With no suffix, and whether it is a package's."""
    dots = len(module) - len(module.lstrip("."))
    base = os.path.normpath(os.path.join(beside, *[".."] * max(dots, 1)))
    return (path := os.path.join(base, *filter(None, module.split(".")))), os.path.isdir(path)


@functools.cache
def _file_of(path: str) -> str | None:
    return next(filter(os.path.isfile, (f"{path}.py", os.path.join(path, "__init__.py"))), None)
