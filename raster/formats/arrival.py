"""From a path, bytes or a stream, perhaps packed or with no name, to the model's own Source."""

import os
from pathlib import Path
from typing import Any

from raster.formats.catalog import BY_SUFFIX, GZIP, LISTED, SCENE, SUFFIXES, ZIP, format_of
from raster.formats.common.inputs import note_file
from raster.formats.common.shelves import Folders, archive_of
from raster.formats.recognition import suffix_by_contents
from raster.formats.source import Source

_MOST_WRAPPINGS = 4


def as_source(
    what: Any, assets: str | Path | None, format: str | None, variant: str | None, label: str = "the data"
) -> Source:
    """Bytes and streams have no folder, so their side files come from `assets` alone."""
    if isinstance(what, Source):
        return what
    suffix = "" if format is None else f".{format.lower().lstrip('.')}"
    if suffix and suffix not in (*SUFFIXES, GZIP):
        raise ValueError(f"there is no format {format!r}; those that can be read are {LISTED}")
    if isinstance(what, str | os.PathLike):
        return _from_path(Path(what), suffix, assets, variant)
    data, name = (what.read(), getattr(what, "name", None)) if hasattr(what, "read") else (what, None)
    if isinstance(name, str) and name.lower().endswith(SUFFIXES):
        label, name = name, os.path.basename(name)
        # An upload chooses its own name, and may not choose to be a scene file.
        name = Path(name).stem + suffix if suffix or format_of(name) is SCENE else name
    else:
        name = f"model{suffix}"
    data = data.encode(errors="surrogateescape") if isinstance(data, str) else bytes(data)
    if (named := BY_SUFFIX.get(suffix)) and named.packing != GZIP and data.startswith(b"\x1f\x8b\x08"):
        name += GZIP
    folder = None if assets is None else Path(assets)
    return Source(Path(folder or "", name), assets, data, shelf=Folders(None, folder), label=label, variant=variant)


def _from_path(path: Path, suffix: str, assets: str | Path | None, variant: str | None) -> Source:
    # Under its own suffix, a file need not be read whole. A pipe can be read only once.
    if path.name.lower().endswith(suffix) and not path.is_fifo():
        return Source(path, assets, variant=variant)
    note_file(path)
    return Source(path.with_suffix(suffix or path.suffix), assets, path.read_bytes(), label=str(path), variant=variant)


def unpacked(source: Source) -> Source:
    """The model itself, under a name whose suffix is that of its format."""
    wanted = None
    if source.is_on_disk and (archive := archive_of(source.path)):
        wanted, source = source.path, Source(archive, source.assets, shelf=source.shelf, variant=source.variant)
    for wrappings in range(_MOST_WRAPPINGS + 1):
        suffix = source.path.suffix.lower()
        if not source.head(1):
            raise source.error("the file is empty")
        if suffix in BY_SUFFIX:
            if BY_SUFFIX[suffix] is SCENE and (wrappings or wanted):
                raise source.error("a scene file is not read from an archive; unpack it first")
            return source
        if suffix == ZIP:
            from raster.formats.archives import unzipped

            source, wanted = unzipped(source, wanted), None
        elif suffix == GZIP:
            from raster.formats.archives import gunzipped

            source = gunzipped(source)
        elif source.is_on_disk:
            raise source.error(f"not a kind of file that can be read; those are {LISTED}")
        else:
            path = source.path.with_name(source.path.name + suffix_by_contents(source))
            source = source.holding(path, source.data, source.shelf, source.label)
    raise source.error("it is an archive in too many others")
