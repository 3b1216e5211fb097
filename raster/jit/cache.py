"""Compiled kernels on disk.

numba's own cache needs numba imported, which takes longer than a whole still, and it misses changes to a callee in
another file. This one holds bare object code, named by a hash of every source file that the kernel's module imports.
"""

import contextlib
import functools
import hashlib
import os
import re
import sys
from pathlib import Path

_BESIDE_INSTALL = Path(__file__).parent / "__pycache__"
_IMPORT = re.compile(rb"^\s*from (raster[\w.]*) import ([\w, ]*)", re.MULTILINE)
_ROOT = Path(__file__).parents[2]
_DIGEST_BYTES = 32


@functools.cache
def _imports(file: Path) -> tuple[bytes, list[Path]]:
    """A source file's hash, and the files of ours that it imports."""
    source = file.read_bytes()
    found = []
    for module, names in _IMPORT.findall(source):
        base = _ROOT.joinpath(*module.decode().split("."))
        found += [base / f"{name.strip()}.py" for name in names.decode().split(",")] if base.is_dir() else [base]
    return hashlib.sha256(source).digest(), [path for path in (p.with_suffix(".py") for p in found) if path.is_file()]


@functools.cache
def _sources_digest(module: str) -> bytes:
    files = [Path(str(sys.modules[module].__file__))]
    for file in files:
        files += [path for path in dict.fromkeys(_imports(file)[1]) if path not in files]
    return b"".join(_imports(file)[0] for file in files)


def entry_name(module: str, function: str, target: str) -> str:
    """A name that changes whenever the machine code could. `target` describes the compiler and the processor."""
    digest = hashlib.sha256(_sources_digest(module) + f"{module} {target}".encode())
    return f"{function}_{digest.hexdigest()[:20]}"


@functools.cache
def _user_folder() -> Path:
    import platformdirs

    try:
        return Path(os.environ.get("ZOETROPE_CACHE") or platformdirs.user_cache_dir("zoetrope"))
    except RuntimeError:  # a user with no home folder, as in many containers
        return _BESIDE_INSTALL


def read(name: str) -> bytes | None:
    for folder in (_user_folder(), _BESIDE_INSTALL):
        with contextlib.suppress(OSError):
            stored = (folder / f"{name}.o").read_bytes()
            # Damaged machine code would crash the process.
            if hashlib.sha256(stored[_DIGEST_BYTES:]).digest() == stored[:_DIGEST_BYTES]:
                return stored[_DIGEST_BYTES:]
    return None


def write(name: str, code: bytes, beside_install: bool = False) -> None:
    """Renames into place, so that two first runs can race."""
    folder = _BESIDE_INSTALL if beside_install else _user_folder()
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f"{name}.{os.urandom(6).hex()}"
    try:
        partial.write_bytes(hashlib.sha256(code).digest() + code)
        partial.replace(folder / f"{name}.o")
    finally:
        partial.unlink(missing_ok=True)
