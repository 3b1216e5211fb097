"""Where a model and its side files are kept. A model may come from a stranger, so it can reach only a few folders."""

import functools
import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from raster.caching import cached
from raster.formats.catalog import ZIP
from raster.formats.common.budget import Budget
from raster.formats.common.inputs import note_absent, note_file
from raster.formats.common.letters import folded

_SETTLED_NANOSECONDS = 3 * 10**9
"""A folder that changed more lately than this may change again and keep its time, which some disks round to 2 s."""


class Shelf(ABC):
    """Folders on a disk, or an archive."""

    folder: Path | None
    """The model's own. Bytes have none."""
    is_confined = True
    """Whether a scene file too is held to what `allows` says."""

    @abstractmethod
    def allows(self, path: Path) -> bool: ...

    @abstractmethod
    def find(self, spellings: list[str], beside: Path | None) -> Path | None:
        """The file that may be read under one of these names. Raises PermissionError if it is out of reach."""

    @abstractmethod
    def size(self, path: Path) -> int: ...

    @abstractmethod
    def open(self, path: Path) -> IO[bytes]: ...

    @abstractmethod
    def read(self, path: Path, budget: Budget | None = None) -> bytes:
        """A side file is counted in its model's `budget`."""


class Folders(Shelf):
    """The model's folder and below, a `textures` folder beside that one, and `assets`.

    `subfolders` is a pattern, in lower case, for the only folders in the model's own that count, where `..` stands for
    the `textures` folder. Nothing counts that `outer` does not allow.
    """

    def __init__(
        self,
        folder: Path | None,
        assets: Path | None = None,
        *,
        is_confined: bool = False,
        subfolders: str | None = None,
        outer: Shelf | None = None,
    ) -> None:
        self.folder = folder and Path(os.path.realpath(folder))
        self.is_confined = is_confined or folder is None or outer is not None
        self._subfolders = subfolders
        self._outer = outer
        self._assets = [Path(os.path.realpath(assets))] if assets else []
        self._listings = Listings()

    @cached
    def _others(self) -> list[Path]:
        return (textures_beside(self.folder) if self.folder and self._counts("..") else []) + self._assets

    @cached
    def _roots(self) -> list[Path]:
        return [self.folder, *self._others] if self.folder else self._others

    def allows(self, path: Path) -> bool:
        """By its spelling alone, so resolve its links first."""
        if self._outer and not self._outer.allows(path):
            return False
        if any(_below(other, path) is not None for other in self._others):
            return True
        parts = _below(self.folder, path) if self.folder else None
        return parts is not None and (len(parts) < 2 or self._counts(parts[0]))

    def _counts(self, name: str) -> bool:
        return self._subfolders is None or bool(re.fullmatch(self._subfolders, folded(name), re.DOTALL))

    def find(self, spellings: list[str], beside: Path | None) -> Path | None:
        if not self._roots:
            raise PermissionError
        folder = beside or self._roots[0]
        named = Path(os.path.normpath(folder / spellings[0]))
        # Merely asking after a file on another machine would connect to it.
        is_local = "\0" not in str(named) and (named.anchor == folder.anchor or not named.anchor.startswith("\\\\"))
        if (escapes := not self.allows(named)) and is_local:
            note_file(named)
        for candidate in filter(self.allows, dict.fromkeys([named, *self._guesses(spellings, folder)])):
            if found := self._existing(candidate):
                note_file(found)
                if self.allows(real := Path(os.path.realpath(found))):
                    return real
                escapes = True
        if escapes:
            raise PermissionError
        if is_local:
            note_file(named)
        return None

    def _guesses(self, spellings: list[str], folder: Path) -> Iterator[Path]:
        bases = dict.fromkeys([folder, *self._roots, folder / "textures"])
        return (base / ending for ending in endings(spellings) for base in bases)

    def _existing(self, candidate: Path) -> Path | None:
        """An ordinary file of this name, in any letter case."""
        path = next(root for root in self._roots if _below(root, candidate) is not None)
        for part in candidate.parts[len(path.parts) :]:
            if (found := self._listings.find(path / part)) is None:
                note_absent(path / part)
                return None
            path = found
        return path if os.path.isfile(path) else None

    def size(self, path: Path) -> int:
        return path.stat().st_size

    def open(self, path: Path) -> IO[bytes]:
        return path.open("rb")

    def read(self, path: Path, budget: Budget | None = None) -> bytes:
        if budget:
            budget.packed += (size := self.size(path))
            budget.spend(size, f"'{path.name}'")
        return path.read_bytes()


def textures_beside(folder: Path) -> list[Path]:
    return [folder.parent / name for name in ("textures", "Textures", "TEXTURES")]


def _below(folder: Path, path: Path) -> tuple[str, ...] | None:
    """As `path.relative_to(folder).parts`, which is slow enough to show in a model with thousands of side files."""
    top, parts = folder.parts, path.parts
    is_below = all(a == b or os.path.normcase(a) == os.path.normcase(b) for a, b in zip(top, parts, strict=False))
    return parts[len(top) :] if is_below and len(parts) >= len(top) else None


def archive_of(path: Path) -> Path | None:
    """The ZIP file that a path such as parts.zip/lid.stl leads into."""
    return next((above for above in path.parents if above.suffix.lower() == ZIP and os.path.isfile(above)), None)


def endings(spellings: list[str]) -> Iterator[str]:
    """The last parts of each name, most first."""
    for spelling in spellings:
        parts = [part for part in spelling.split("/") if part not in ("", ".", "..")][-4:]
        yield from ("/".join(parts[first:]) for first in range(len(parts)))


class Listings:
    """Finds names in any letter case, listing each folder once."""

    def __init__(self) -> None:
        self._names: dict[Path, dict[str, str]] = {}

    def find(self, path: Path) -> Path | None:
        if os.path.exists(path):
            return path
        if (folder := path.parent) not in self._names:
            self._names[folder] = {}
            with suppress(OSError, ValueError):
                changed = folder.stat().st_mtime_ns
                is_settled = time.time_ns() - changed > _SETTLED_NANOSECONDS
                self._names[folder] = _names_in(folder, changed if is_settled else time.time_ns())
        name = self._names[folder].get(folded(path.name))
        return folder / name if name and os.path.exists(folder / name) else None


@functools.lru_cache(16)
def _names_in(folder: Path, _version: int) -> dict[str, str]:
    """Kept between loads, since each model of a crowded folder may miss a file."""
    return {folded(name): name for name in sorted(os.listdir(folder), reverse=True)}
