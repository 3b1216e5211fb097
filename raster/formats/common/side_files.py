"""Finding the files that a model names. A model may come from a stranger, so it can reach only a few folders."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from raster.formats.common.source import Source, note_file, quoted


class SideFileError(ValueError):
    """A side file is missing or may not be read. The message says which, and does not name the model."""


def locate(source: Source, name: str, beside: Path | None = None) -> Path:
    """The real path of the file that `source` calls `name`, relative to the folder `beside` or else its own.

    Exporters write backslashes, %20, another letter case, and paths on their own machine. So a file that is not where
    the name says is looked for by its last part, in each folder that may be read. Nothing outside those is even listed.
    """
    if re.match(r"(?i)(?!file:)[a-z][a-z0-9+.-]+://", name):
        raise SideFileError(f"{quoted(name)} is a URL, and none is fetched; save it in a folder given as --assets DIR")
    folder = source.path.absolute().parent.resolve()
    roots = [folder, *(folder.parent / spelling for spelling in ("textures", "Textures", "TEXTURES"))]
    roots += [source.assets.resolve()] if source.assets else []
    relative = re.sub(r"(?i)^file:(//(/(?=[a-z]:))?)?", "", name).strip().strip('"').replace("\\", "/")
    named = Path(os.path.normpath((beside or folder) / relative))
    spellings = dict.fromkeys([relative, unquote(relative).replace("\\", "/")])
    escapes = not any(named.is_relative_to(root) for root in roots) or bool(re.match("(?i)[a-z]:", relative))
    guesses = [guess for spelling in spellings for guess in _guesses(roots, beside or folder, spelling)]
    for found in _existing(roots, [named, *guesses]):
        if any(found.is_relative_to(root) for root in roots):
            note_file(found)
            return found
        escapes = True
    if not escapes and str(named).isprintable():
        note_file(named)
    shown = quoted(name if len(name) < 60 else f"…{name[-58:]}")
    if escapes:
        raise SideFileError(
            f"{shown} is outside the model's folder; to allow the folder that holds it, use --assets DIR"
        )
    raise SideFileError(f"{shown} is missing; if it is in another folder, name that with --assets DIR")


def _guesses(roots: list[Path], folder: Path, relative: str) -> Iterator[Path]:
    """The last parts of the name, most first, under each folder."""
    parts = [part for part in relative.split("/") if part not in ("", ".", "..")][-4:]
    for first in range(len(parts)):
        for base in (folder, *roots, folder / "textures"):
            yield base.joinpath(*parts[first:])


def _existing(roots: list[Path], candidates: list[Path]) -> Iterator[Path]:
    """The candidates that are ordinary files in any letter case, with links resolved."""
    for candidate in dict.fromkeys(candidates):
        path = next((root for root in roots if candidate.is_relative_to(root)), None)
        if path is None:
            continue
        try:
            for part in candidate.relative_to(path).parts:
                if not (path / part).exists():
                    part = min((entry for entry in os.listdir(path) if _folded(entry) == _folded(part)), default=part)
                path = path / part
            if path.is_file():
                yield path.resolve()
        except (OSError, ValueError):
            continue


def _folded(name: str) -> str:
    """macOS stores an accent apart from its letter, and archives made there keep it so."""
    return unicodedata.normalize("NFC", name).lower()


def read_side_file(source: Source, path: Path) -> bytes:
    """The contents of a file that `locate` found."""
    try:
        size = path.stat().st_size
        source.budget.packed += size
        source.budget.spend(size, quoted(path.name))
        return path.read_bytes()
    except OSError as error:
        raise SideFileError(f"{quoted(path.name)} cannot be read: {error.strerror}") from None
