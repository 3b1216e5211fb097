"""Finding and reading the files that a model names, on its own shelf and nowhere else."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from raster.formats.common.shelves import Folders
from raster.formats.source import Source, quoted


class SideFileError(ValueError):
    """A side file is missing or may not be read. The message says which, and does not name the model."""


def locate(source: Source, name: str, beside: Path | None = None) -> Path:
    """The file that `source` calls `name`, relative to the folder `beside` or else its own, for `read_side_file`.

    Exporters write backslashes, %20, another letter case, and paths on their own machine. So a file that is not where
    the name says is looked for by its last parts. The path may lead into an archive, so do not open it yourself.
    """
    if re.match(r"(?i)(?!file:)[a-z][a-z0-9+.-]+://", name):
        raise SideFileError(f"{quoted(name)} is a URL, and none is fetched; save it in a folder given as --assets DIR")
    relative = re.sub(r"(?i)^file:(//(/(?=[a-z]:))?)?", "", name).strip().strip('"').replace("\\", "/")
    spellings = list(dict.fromkeys([relative, unquote(relative, errors="surrogateescape").replace("\\", "/")]))
    try:
        if found := source.shelf.find(spellings, beside):
            return found
    except PermissionError:
        raise _out_of_reach(source, name, (beside or source.shelf.folder or Path()) / relative) from None
    if not isinstance(source.shelf, Folders):
        raise SideFileError(f"{_shown(name)} is missing from the archive")
    if re.match("(?i)[a-z]:", relative):
        raise _out_of_reach(source, name, Path())
    raise SideFileError(f"{_shown(name)} is missing; if it is in another folder, name that with --assets DIR")


def mention(source: Source, name: str, beside: Path | None = None) -> None:
    """For a file that the model names and that is not read: it is an input all the same, so no output replaces it."""
    with suppress(SideFileError):
        locate(source, name, beside)


def check_reach(source: Source, path: Path, name: str) -> None:
    """A scene file may name any path, unless it is confined like a model: in a batch, or given as bytes."""
    if source.shelf.is_confined and not source.shelf.allows(Path(os.path.realpath(path))):
        raise _out_of_reach(source, name, path)


def read_side_file(source: Source, path: Path) -> bytes:
    """The contents of a file that `locate` found."""
    try:
        return source.shelf.read(path, source.budget)
    except OSError as error:
        raise SideFileError(f"{quoted(path.name)} cannot be read: {error.strerror or error}") from None


def _out_of_reach(source: Source, name: str, path: Path) -> SideFileError:
    folder, path = source.shelf.folder, Path(os.path.normpath(path))
    if folder is None:
        fault = "is a side file, and bytes have no folder"
    elif path.is_relative_to(folder) and not source.shelf.allows(path):
        fault = "is in a folder that may be another uploader's"
    else:
        fault = "is outside the model's folder"
    return SideFileError(f"{_shown(name)} {fault}; to allow the folder that holds it, use --assets DIR")


def _shown(name: str) -> str:
    return quoted(name if len(name) < 60 else f"…{name[-58:]}")
