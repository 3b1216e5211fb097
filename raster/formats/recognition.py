"""What a file is by its contents: for one that has no name, and to explain one that has the wrong name."""

import re

from raster.errors import FormatError
from raster.formats.catalog import BY_SUFFIX, FORMATS, GZIP, LISTED, SCENE, ZIP, Format, format_of
from raster.formats.source import Source

_SIGNATURE_BYTES = 4096
_PACKINGS = {b"PK\x03\x04": ZIP, b"\x1f\x8b\x08": GZIP}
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
    # Binary STL has no signature, but its length follows from its count of facets.
    if source.size == 84 + 50 * int.from_bytes(source.head(84)[80:], "little"):
        return ".stl"
    match _recognize(source):
        case Format(suffixes=suffixes), _:
            return suffixes[0]
        case None, str(packing):
            return packing
    raise source.error(
        f"this is {kind}"
        if (kind := _foreign_kind(source))
        else f"its contents do not tell its format; name one with format= or --format: {LISTED}"
    )


def mislabelled(source: Source) -> FormatError | None:
    suffix, own, (format, packing) = source.path.suffix.lower(), format_of(source.path), _recognize(source)
    if format:
        kind = None if own in (format, SCENE) else f"{format.name}, whose names end in {' or '.join(format.suffixes)}"
    elif packing:
        is_expected = packing in (suffix, suffix in BY_SUFFIX and BY_SUFFIX[suffix].packing)
        kind = None if is_expected else f"a {'ZIP' if packing == ZIP else 'gzip'} archive"
    else:
        kind = _foreign_kind(source)
    return source.error(f"despite its name, this is {kind}") if kind else None


def _recognize(source: Source) -> tuple[Format | None, str | None]:
    """Its format, and the kind of archive that it is. An archive is not of the format that a member of it shows."""
    start = source.head(_SIGNATURE_BYTES).removeprefix(b"\xef\xbb\xbf")
    packing = next((suffix for magic, suffix in _PACKINGS.items() if start.startswith(magic)), None)
    ends = {
        format: found.end()
        for format in FORMATS
        if format.signature and packing in (None, format.packing) and (found := re.match(format.signature, start, re.S))
    }
    # The soonest match, since a PLY file's comment may read like a line of OBJ.
    return min(ends, key=ends.__getitem__, default=None), packing


def _foreign_kind(source: Source) -> str | None:
    start = source.head(_SIGNATURE_BYTES)
    return next((kind for pattern, kind in _NO_MODELS if re.match(pattern, start)), None)
