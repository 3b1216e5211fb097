"""What a load depended on, so that no output replaces it and a batch knows when a picture is stale."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path


class _Notes:
    def __init__(self) -> None:
        self._paths: ContextVar[set[Path]] = ContextVar("paths")

    @contextmanager
    def gather(self) -> Iterator[set[Path]]:
        """Gives what is added meanwhile, on this thread, and passes it on to an enclosing use."""
        paths: set[Path] = set()
        token = self._paths.set(paths)
        try:
            yield paths
        finally:
            self._paths.reset(token)
            self._paths.get(set()).update(paths)

    def add(self, path: Path) -> None:
        self._paths.get(set()).add(path.absolute())


_files, _absent = _Notes(), _Notes()
noting_files, note_file = _files.gather, _files.add
"""The files that were read or named, whether or not they are there."""
noting_absent, note_absent = _absent.gather, _absent.add
"""The files and folders that were looked for, and are not there in any letter case."""
