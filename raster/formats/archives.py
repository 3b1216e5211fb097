"""Models packed in .zip and .gz files. Nothing is written to a disk, and sizes are counted before they are held."""

import gzip
import io
import os
import posixpath
import stat
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO

from raster.extras import is_installed
from raster.formats.catalog import FORMATS, SCENE, ZIP, format_of
from raster.formats.common.budget import NODE_BYTES, Budget
from raster.formats.common.letters import folded
from raster.formats.common.shelves import Shelf, endings
from raster.formats.source import Source, decoded, quoted

_NESTED_ARCHIVES = 3
_LONGEST_NAME = 1024
_UTF8_NAMES, _ENCRYPTED = 0x800, 0x1
_CHUNK = 1 << 22
_USUAL_RATIO = 20


class Archive(Shelf):
    """A ZIP file as a folder of the same name. So is each ZIP in it, once something is not found without them."""

    def __init__(self, packed: Source) -> None:
        self.folder: Path = packed.path
        self._packed, self._budget = packed, packed.budget
        self._members: dict[Path, tuple[zipfile.ZipFile, zipfile.ZipInfo]] = {}
        self._by_path: dict[str, Path] = {}
        self._by_ending: dict[str, list[Path]] = {}
        self._nested: list[tuple[Path, int]] = []
        self._mount(packed.path if packed.is_on_disk else packed.open(), packed.path, 0)

    def __reduce__(self) -> tuple[object, ...]:
        return Archive, (self._packed,), {"folder": self.folder}

    def _mount(self, stream: Path | IO[bytes], at: Path, depth: int) -> None:
        try:
            archive = zipfile.ZipFile(stream)
        except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
            raise OSError(f"the archive is damaged or cut short ({error})") from None
        for member in archive.infolist():
            if name := _name_of(member):
                self._members[path := at / name] = archive, member
                self._by_path[folded(path.as_posix())] = path
                for ending in endings([folded(name)]):
                    self._by_ending.setdefault(ending, []).append(path)
                if name.lower().endswith(ZIP) and depth < _NESTED_ARCHIVES:
                    self._nested.append((path, depth + 1))

    def _mount_nested(self) -> bool:
        """Whether there were any left. One that is damaged hides none of the others."""
        nested, self._nested = self._nested, []
        for path, depth in nested:
            with suppress(OSError):
                data = self.read(path)
                self._budget.spend(4 * NODE_BYTES * data.count(b"PK\x01\x02"), f"the members of {quoted(path.name)}")
                self._mount(io.BytesIO(data), path, depth)
        return bool(nested)

    def models(self) -> list[Path]:
        """The likeliest first: of the format that keeps the most, nearest the top, and largest."""
        ranks = {format: (bool(format.extra and not is_installed(format.extra)), n) for n, format in enumerate(FORMATS)}
        found = [
            (ranks[format], len(path.parts), -self.size(path), path)
            for path in self._members
            if (format := format_of(path)) and format is not SCENE
        ]
        # A stray .dat or .asc file is seldom the model of an archive that has more archives in it.
        if all(path.suffix.lower() in (".dat", ".asc") for *_, path in found) and self._mount_nested():
            return self.models()
        return [path for *_, path in sorted(found)]

    def member(self, path: Path) -> Path | None:
        """The one of this name, in any letter case."""
        found = path if path in self._members else self._by_path.get(folded(path.as_posix()))
        return found or (self.member(path) if self._mount_nested() else None)

    def allows(self, path: Path) -> bool:
        return path in self._members

    def find(self, spellings: list[str], beside: Path | None) -> Path | None:
        folder = beside or self.folder
        for spelling in spellings:
            named = posixpath.normpath(f"{folder.as_posix()}/{spelling}")
            if found := Path(named) if Path(named) in self._members else self._by_path.get(folded(named)):
                return found
        for ending in endings(spellings):
            if alike := self._by_ending.get(folded(ending)):
                return max(alike, key=lambda path: len(os.path.commonpath([path, folder])))
        return self.find(spellings, beside) if self._mount_nested() else None

    def size(self, path: Path) -> int:
        return self._members[path][1].file_size

    def open(self, path: Path) -> IO[bytes]:
        return io.BytesIO(self.read(path))

    def read(self, path: Path, budget: Budget | None = None) -> bytes:
        archive, member = self._members[self.member(path) or path]
        if member.flag_bits & _ENCRYPTED:
            raise OSError("the archive needs a password; unpack it first")
        # Python unpacks the other methods whole, whatever size they claim.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise OSError("the archive is packed by another method than Deflate; unpack it first")
        self._budget.spend(member.file_size, quoted(path.name))
        try:
            # Asking for a size keeps a member that lies about its own from unpacking any further.
            with archive.open(member) as stream:
                return stream.read(member.file_size + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError) as error:
            raise OSError(f"the archive is damaged or cut short ({error})") from None


def _name_of(member: zipfile.ZipInfo) -> str | None:
    """Kept below the archive's top. None for folders, links, and what is hidden, such as the ._ files of macOS."""
    name = member.filename
    if not member.flag_bits & _UTF8_NAMES:
        # Few programs mean the code page that ZIP prescribes. The bytes are those that the model names the file by.
        name = decoded(member.orig_filename.encode("cp437"))
    name = name.replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".", "..") and not part.endswith(":")]
    is_hidden = any(part.startswith(".") or part == "__MACOSX" for part in parts)
    if is_hidden or name.endswith("/") or len(name) > _LONGEST_NAME or stat.S_ISLNK(member.external_attr >> 16):
        return None
    return "/".join(parts)


def unzipped(source: Source, wanted: Path | None = None) -> Source:
    """The model in an archive, or its member `wanted`."""
    try:
        archive = Archive(source)
    except OSError as error:
        raise source.error(str(error)) from None
    # Browsers rename a 3MF file so.
    if wanted is None and archive.allows(source.path / "3D/3dmodel.model"):
        return source.holding(source.path.with_suffix(".3mf"), source.data, source.shelf, source.label)
    path = _chosen(source, archive) if wanted is None else archive.member(wanted)
    if path is None:
        raise source.error(f"the archive has no {quoted(wanted and wanted.relative_to(source.path))}")
    archive.folder = path.parent
    label = os.path.join(source.label, path.relative_to(source.path))
    try:
        return source.holding(path, archive.read(path), archive, label)
    except OSError as error:
        raise source.error(f"{quoted(path.name)} cannot be read: {error}") from None


def _chosen(source: Source, archive: Archive) -> Path:
    if not (models := archive.models()):
        raise source.error("the archive holds no model of a kind that can be read")
    best, *rest = models
    # The same name under another suffix is the same model.
    if others := [path for path in rest if format_of(path) is format_of(best)]:
        shown, other = (path.relative_to(source.path).as_posix() for path in (best, others[0]))
        source.warn(
            f"it holds {len(others) + 1:,} models, and {quoted(shown)} is shown; "
            f"name another as in {source.path.name}/{other}"
        )
    return best


def gunzipped(source: Source) -> Source:
    """A gzip file states no size that can be trusted, so one that packs unusually well is measured first."""
    inner = source.path.with_suffix("")
    # A browser may unpack a download and keep its name.
    if source.head(2) != b"\x1f\x8b":
        return source.holding(inner, source.data, source.shelf, source.label)
    chunks, size = [], 0
    try:
        with source.open() as packed, gzip.open(packed) as stream:
            while chunk := stream.read(_CHUNK):
                source.budget.spend(len(chunk), "what it holds")
                size += len(chunk)
                if is_kept := size <= _CHUNK + _USUAL_RATIO * source.budget.packed:
                    chunks.append(chunk)
            if size and not is_kept:
                chunks.clear()
                stream.seek(0)
                chunks.append(stream.read(size))
    except EOFError:
        raise source.error("the file is cut short") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise source.error(f"the gzip archive is damaged ({error})") from None
    return source.holding(inner, b"".join(chunks), source.shelf, source.label)
