"""What a file is by its contents: for one that has no name, and to explain one that has the wrong name."""

import re

from raster.errors import FormatError
from raster.formats.catalog import GZIP, LISTED, SIGNATURE_BYTES, ZIP, format_of, recognize
from raster.formats.common.source import Source

_ARCHIVES = {ZIP: (rb"PK\x03\x04", "a ZIP archive"), GZIP: (rb"\x1f\x8b\x08", "a gzip archive")}
_NO_MODELS = (
    (rb"(?is).{0,200}<(!doctype html|html)", "a web page"),
    (rb"version https://git-lfs", "a Git LFS pointer; `git lfs pull` fetches the model"),
    (rb"\x89PNG|\xff\xd8\xff", "an image"),
    (rb"BLENDER", "a Blender file"),
    (rb"Rar!|7z\xbc\xaf", "a RAR or 7z archive"),
    (rb"\x00\x05\x16\x07", "a note that macOS keeps beside the file of the same name without its ._"),
    (rb"(?i)\s*ncols\s+\d+\s+nrows", "an Esri grid of heights"),
)


def suffix_by_contents(source: Source) -> str:
    start = _start(source)
    # Binary STL has no signature, but its length follows from its count of facets.
    if source.size == 84 + 50 * int.from_bytes(source.head(84)[80:], "little"):
        return ".stl"
    if format := recognize(start):
        return format.suffixes[0]
    for suffix, (pattern, _) in _ARCHIVES.items():
        if re.match(pattern, start):
            return suffix
    if kind := _foreign_kind(start):
        raise source.error(f"this is {kind}")
    raise source.error(f"its contents do not tell its format; name one with format= or --format: {LISTED}")


def mislabelled(source: Source) -> FormatError | None:
    start, suffix, own = _start(source), source.path.suffix.lower(), format_of(source.path)
    format = recognize(start)
    if format and (format is own or suffix == ".scene"):
        return None
    kind = f"{format.name}, whose names end in {' or '.join(format.suffixes)}" if format else _foreign_kind(start)
    for archive, (pattern, name) in _ARCHIVES.items():
        is_expected = (
            suffix == archive
            or (suffix, archive) == (".spz", GZIP)
            or (own and own.signature and own.signature.startswith(pattern))
        )
        if not is_expected and re.match(pattern, start):
            kind = kind or name
    return source.error(f"despite its name, this is {kind}") if kind else None


def _start(source: Source) -> bytes:
    return source.head(SIGNATURE_BYTES).removeprefix(b"\xef\xbb\xbf")


def _foreign_kind(start: bytes) -> str | None:
    return next((kind for pattern, kind in _NO_MODELS if re.match(pattern, start)), None)
