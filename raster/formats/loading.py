"""From paths or bytes to a scene: unpacks each file, picks its reader, and checks what that returns."""

import os
from collections import Counter
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from raster.errors import FormatError
from raster.extras import how_to_install, is_installed
from raster.formats.catalog import BY_SUFFIX, GZIP, LISTED, SCENE, ZIP, format_of
from raster.formats.catalog import SUFFIXES as SUFFIXES
from raster.formats.common.budget import LARGEST_NUMBER
from raster.formats.common.inputs import note_file, noting_files
from raster.formats.common.shelves import Folders, archive_of
from raster.formats.common.source import Source, printable
from raster.formats.joining import joined
from raster.formats.recognition import mislabelled, suffix_by_contents
from raster.scene.flat import Flat
from raster.scene.measure import enclosure
from raster.scene.mesh import not_finite
from raster.scene.scene import Scene

_AXES = {"+Y": (0, 1, 0), "-Y": (0, -1, 0), "+Z": (0, 0, 1)}
_MOST_WRAPPINGS = 4


def load(
    what: Any, *, assets: str | Path | None = None, format: str | None = None, variant: str | None = None
) -> Scene:
    """Reads a path, bytes, a binary file object or a trimesh object, or several as one scene.

    `format` is a suffix such as "glb", for what has none. Textures and other side files come from the model's own
    folder and below, a `textures` folder beside that one, and the folder `assets`. `variant` names one of a glTF
    file's sets of materials. A bad file raises FormatError.
    """
    with noting_files() as files:
        if isinstance(what, Source | str | os.PathLike | bytes | bytearray | memoryview) or hasattr(what, "read"):
            scene = read(as_source(what, assets, format, variant))
        elif any(kind.__module__.startswith("trimesh.") for kind in type(what).__mro__):
            from raster.formats.from_trimesh import convert

            scene = convert(what)
        elif isinstance(what, Iterable):
            scene = joined([load(part, assets=assets, format=format, variant=variant) for part in what])
        else:
            raise TypeError(f"load takes paths, bytes, file objects or trimesh objects, not {type(what).__name__}")
    scene.files = files
    return scene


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
        path = Path(what)
        # Under its own suffix, a file need not be read whole. A pipe can be read only once.
        if path.name.lower().endswith(suffix) and not path.is_fifo():
            return Source(path, assets, variant=variant)
        note_file(path)
        return Source(
            path.with_suffix(suffix or path.suffix), assets, path.read_bytes(), label=str(path), variant=variant
        )
    data, name = (what.read(), getattr(what, "name", None)) if hasattr(what, "read") else (what, None)
    if isinstance(name, str) and name.lower().endswith(SUFFIXES):
        label, name = name, os.path.basename(name)
        # An upload chooses its own name, and may not choose to be a scene file.
        name = Path(name).stem + suffix if suffix or format_of(name) is SCENE else name
    else:
        name = f"model{suffix}"
    shelf = Folders(None, None if assets is None else Path(assets))
    data = data.encode(errors="surrogateescape") if isinstance(data, str) else bytes(data)
    return Source(name, assets, data, shelf=shelf, label=label, variant=variant)


def read(source: Source) -> Scene:
    """The scene in one file, which is sure to hold something and to be within the limits."""
    model = source
    try:
        model = _unpacked(source)
        scene = _read_model(model)
    except (ValueError, OverflowError, MemoryError) as error:
        raise _explained(error, model) from None
    if source.is_on_disk and format_of(model.path) is not SCENE:
        scene.sources[scene.root] = source.path.absolute()
    return scene


def _unpacked(source: Source) -> Source:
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


def _read_model(source: Source) -> Scene:
    format = BY_SUFFIX[source.path.suffix.lower()]
    if format.extra and not is_installed(format.extra):
        raise source.error(how_to_install(format.extra, format.name))
    # A point cloud can be made of any lines with numbers in them, so its reader would not notice.
    if source.path.suffix.lower() in (".xyz", ".asc") and (error := mislabelled(source)):
        raise error
    # Numbers that are not finite are dealt with where a mesh or a node is made.
    with np.errstate(all="ignore"):
        scene: Scene = import_module(f"raster.formats.{format.reader}").read(source)
    if format.up and tuple(scene.up) == _AXES["+Y"]:
        scene.up = _AXES[format.up]
    _check(scene, source)
    return scene


def _check(scene: Scene, source: Source) -> None:
    flat = scene.flat()
    tree = flat.tree
    for edge in tree.edges:
        edge.node.name = printable(edge.node.name)
    _check_reach(flat, source)
    if format_of(source.path) is not SCENE:
        dropped: Counter[str] = Counter()
        for mesh in filter(None, dict.fromkeys(edge.node.mesh for edge in tree.edges)):
            dropped[mesh.kind] += mesh.left_out
        losses = [not_finite(count, kind) for kind, count in dropped.items() if count]
        if not tree.meshes:
            raise source.error("; ".join(["the file holds no faces, lines or points to draw", *losses]))
        for loss in losses:
            source.warn(loss)


def _check_reach(flat: Flat, source: Source) -> None:
    stretch = float(np.abs(flat.world).max())
    if all(max(stretch, 1) * (3 * mesh.reach + 1) <= LARGEST_NUMBER for mesh in flat.tree.meshes):
        return
    with np.errstate(all="ignore"):
        largest = max(stretch, np.abs(flat.tree.mesh_bounds).max(), np.abs(enclosure(flat)).max())
    if largest > LARGEST_NUMBER:
        raise source.error(f"a coordinate or a transform reaches {largest:.3g}, past the limit of {LARGEST_NUMBER:g}")


def _explained(error: Exception, source: Source) -> FormatError:
    if isinstance(error, MemoryError):
        return source.error("there is not enough memory to read it")
    is_there = not source.is_on_disk or os.path.isfile(source.path)
    if is_there and source.path.suffix.lower() in (*BY_SUFFIX, ZIP, GZIP):
        error = mislabelled(source) or error
    return error if isinstance(error, FormatError) else source.error(str(error))
