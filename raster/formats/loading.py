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
from raster.formats.arrival import as_source, unpacked
from raster.formats.catalog import BY_SUFFIX, GZIP, SCENE, ZIP, format_of
from raster.formats.catalog import SUFFIXES as SUFFIXES
from raster.formats.common.budget import LARGEST_NUMBER
from raster.formats.common.inputs import noting_files
from raster.formats.joining import joined
from raster.formats.recognition import mislabelled
from raster.formats.source import Source, printable
from raster.scene.flat import Flat
from raster.scene.measure import enclosure
from raster.scene.mesh import not_finite
from raster.scene.scene import Scene

_AXES = {"+Y": (0, 1, 0), "-Y": (0, -1, 0), "+Z": (0, 0, 1)}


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


def read(source: Source) -> Scene:
    """The scene in one file, which is sure to hold something and to be within the limits."""
    model = source
    try:
        model = unpacked(source)
        scene = _read_model(model)
    except (ValueError, OverflowError, MemoryError) as error:
        raise _explained(error, model) from None
    if source.is_on_disk and format_of(model.path) is not SCENE:
        scene.sources[scene.root] = source.path.absolute()
    return scene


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
    if format is not SCENE and any(mesh.kind == "points" for mesh in scene.flat().tree.meshes):
        from raster.formats.common.clouds import color_by_height

        color_by_height(scene)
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
