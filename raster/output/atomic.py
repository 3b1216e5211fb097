"""Writing files so that a failure leaves no partial file and harms no earlier one."""

import errno
import itertools
import os
import platform
import stat
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]

_ABANDONED_SECONDS = 24 * 3600


def check_writable(path: PathLike) -> None:
    """Raises the OSError that writing here would end in, so that it can come before the work."""
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "it is a folder", os.fspath(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "its folder does not exist", os.fspath(path))
    if not os.access(target.parent, os.W_OK | os.X_OK):
        raise PermissionError(errno.EACCES, "its folder is read-only", os.fspath(path))
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "it is read-only" if target.is_file() else "it is no file", os.fspath(path))


@contextmanager
def drafted(path: PathLike) -> Iterator[Path]:
    """A new name beside `path`. The file written there replaces `path` if the block succeeds, and else is removed."""
    check_writable(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".zoetrope-{_machine()}-{os.getpid()}-{os.urandom(6).hex()}.part")
    try:
        yield draft
        with suppress(FileNotFoundError):
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """An open binary file that becomes `path` if the block succeeds."""
    with drafted(path) as draft, draft.open("xb") as file:
        yield file


def remove_drafts(folders: Iterable[str]) -> None:
    """Removes what killed processes left there, and nothing that another is still writing."""
    for folder in folders:
        for draft in Path(folder).glob(".zoetrope-*.part"):
            with suppress(OSError):
                if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS or _writer_has_ended(draft):
                    draft.unlink()


def _writer_has_ended(draft: Path) -> bool:
    """Of one on another machine, there is no telling."""
    import psutil

    try:
        _, machine, pid, _ = draft.name.split("-")
        return machine == _machine() and psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except (psutil.Error, ValueError, OverflowError) as error:
        return isinstance(error, psutil.NoSuchProcess)


def _machine() -> str:
    return f"{zlib.crc32(os.fsencode(platform.node())):08x}"


def fresh_name(stem: str, suffix: str, folder: PathLike = ".") -> Path:
    """The first of stem-1.suffix, stem-2.suffix, … that is not in the folder. `suffix` has its dot."""
    names = (Path(folder, f"{stem}-{number}{suffix}") for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))
