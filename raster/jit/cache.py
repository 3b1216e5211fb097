"""Compiled kernels on disk.

numba's own cache needs numba imported, which takes longer than a whole still, and it misses changes to a callee in
another file. This one holds bare object code, under the names that `fingerprint.py` gives.
"""

import contextlib
import functools
import hashlib
import os
import re
import time
from pathlib import Path

_BESIDE_INSTALL = Path(__file__).parent / "__pycache__"
_DIGEST_BYTES = 32
_ENTRY_OR_PARTIAL = r"\w+_[0-9a-f]{20}\.(o|[0-9a-f]{12})"
_HOUR, _DAY = 3600, 86400
_ALWAYS_KEPT = _DAY + _HOUR
"""Seconds since an entry's last use, which is recorded to the hour."""
_NEVER_KEPT = 90 * _DAY
_MAX_BYTES = 32 << 20
"""Room for dozens of versions or processors."""


@functools.cache
def _user_folder() -> Path:
    import platformdirs

    try:
        return Path(os.environ.get("ZOETROPE_CACHE") or platformdirs.user_cache_dir("zoetrope"))
    except RuntimeError:  # a user with no home folder, as in many containers
        return _BESIDE_INSTALL


def _code_in(entry: Path) -> bytes | None:
    """None if it is damaged, since it would crash the process."""
    stored = entry.read_bytes()
    code = stored[_DIGEST_BYTES:]
    return code if hashlib.sha256(code).digest() == stored[:_DIGEST_BYTES] else None


def read(name: str) -> bytes | None:
    for folder in (_user_folder(), _BESIDE_INSTALL):
        entry, code = folder / f"{name}.o", None
        with contextlib.suppress(OSError):  # it is absent, or cannot be marked as used
            code = _code_in(entry)
            if entry.stat().st_mtime < time.time() - _HOUR:
                os.utime(entry)
        if code:
            return code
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
    _prune(folder)


@functools.cache
def _prune(folder: Path) -> None:
    """Once in each process that adds to the folder. A process that then misses an entry just compiles it again."""
    entries = []
    for file in folder.glob("*_*.*"):
        if re.fullmatch(_ENTRY_OR_PARTIAL, file.name):
            with contextlib.suppress(OSError):  # another process is pruning too
                status = file.lstat()
                entries.append((time.time() - status.st_mtime, status.st_size, file))
    total = 0
    for unused_for, size, file in sorted(entries):
        total += size
        is_partial = file.suffix != ".o"
        if unused_for > (_ALWAYS_KEPT if is_partial or total > _MAX_BYTES else _NEVER_KEPT):
            with contextlib.suppress(OSError):
                # ZOETROPE_CACHE may name a folder that holds other object files. Ours start with their own hash.
                if is_partial or _code_in(file):
                    file.unlink()
