"""From paths to a scene: picks each file's reader, and checks what it returns."""

import io
import os
import re
from collections import Counter
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from raster.errors import FormatError
from raster.formats.common.budget import LARGEST_NUMBER
from raster.formats.common.source import Source, noting_files, printable
from raster.scene.flat import Flat
from raster.scene.graph import Node
from raster.scene.measure import enclosure
from raster.scene.mesh import not_finite
from raster.scene.scene import Scene

_READERS = {
    ".3mf": "threemf",
    ".asc": "course.asc",
    ".dae": "collada",
    ".dat": "course.dat",
    ".glb": "gltf",
    ".gltf": "gltf",
    ".obj": "obj",
    ".off": "off",
    ".ply": "ply",
    ".scene": "language.reader",
    ".stl": "stl",
    ".xyz": "xyz",
}
SUFFIXES = tuple(_READERS)
MODEL_SUFFIXES = tuple(suffix for suffix in SUFFIXES if suffix != ".scene")

# How other kinds of file start, and the suffixes under which that start is no surprise.
_SIGNATURES = (
    (rb"(?is).{0,200}<(!doctype html|html)", "a web page", ()),
    (rb"version https://git-lfs", "a Git LFS pointer; `git lfs pull` fetches the model", ()),
    (rb"PK\x03\x04", "a ZIP archive", (".3mf",)),
    (rb"\x1f\x8b\x08", "a gzip archive", ()),
    (rb"\x89PNG|\xff\xd8\xff", "an image", ()),
    (rb"Kaydara FBX|; FBX", "an FBX file", ()),
    (rb"BLENDER", "a Blender file", ()),
    (rb"Rar!|7z\xbc\xaf", "a RAR or 7z archive", ()),
    (rb"\x00\x05\x16\x07", "a note that macOS keeps beside the file of the same name without its ._", ()),
    (rb"ISO-10303-21", "a STEP file", ()),
    (rb"(?i)\s*ncols\s+\d+\s+nrows", "an Esri grid of heights", ()),
    (rb"glTF", "a .glb file", (".glb", ".gltf")),
    (rb"ply\s+(format|comment)", "a .ply file", (".ply",)),
    (rb"(ST|[CN])*OFF\s", "an .off file", (".off",)),
    (rb"(?s)solid.{0,200}facet", "an .stl file", (".stl",)),
    (rb"(?ms).*^v +[-\d.]+ +[-\d.]+ ", "an .obj file", (".obj", ".scene")),
    (rb'(?s)\s*\{.*"(asset|accessors)"', "a .gltf file", (".glb", ".gltf")),
    (rb"(?s).{0,200}<COLLADA", "a .dae file", (".dae",)),
)


def load(what: Any, *, assets: str | Path | None = None) -> Scene:
    """Reads a file, several files as one scene, or a trimesh object. A bad file raises FormatError.

    Textures and other side files come from the model's own folder and below, a `textures` folder beside that one,
    and the folder `assets`.
    """
    with noting_files() as files:
        scene = _load(what, assets)
    scene.files = files
    return scene


def _load(what: Any, assets: str | Path | None) -> Scene:
    if isinstance(what, str | os.PathLike):
        path = Path(what)
        if path.exists() and not path.is_dir():
            _reader_name(path)
        return read(Source(path, assets))
    if any(kind.__module__.startswith("trimesh.") for kind in type(what).__mro__):
        from raster.formats.from_trimesh import convert

        return convert(what)
    if isinstance(what, bytes | io.IOBase) or not isinstance(what, Iterable):
        raise TypeError(f"load takes a path, a list of paths or a trimesh object, not {type(what).__name__}")
    return _joined([load(part, assets=assets) for part in what])


def read(source: Source) -> Scene:
    """The scene in one file, which is sure to hold something and to be within the limits."""
    reader = import_module(f"raster.formats.{_reader_name(source.path)}")
    if not source.data:
        raise source.error("the file is empty")
    # A point cloud can be made of any lines with numbers in them, so its reader would not notice.
    if source.path.suffix.lower() in (".xyz", ".asc") and (mislabelled := _mislabelled(source)):
        raise mislabelled
    try:
        # Numbers that are not finite are dealt with where a mesh or a node is made.
        with np.errstate(all="ignore"):
            scene: Scene = reader.read(source)
        _check(scene, source)
    except (ValueError, OverflowError, MemoryError) as error:
        raise _mislabelled(source) or _explained(error, source) from None
    return scene


def _reader_name(path: Path) -> str:
    if path.suffix.lower() not in _READERS:
        raise Source(path, data=b"").error(f"not a kind of file that can be read; those are {' '.join(SUFFIXES)}")
    return _READERS[path.suffix.lower()]


def _check(scene: Scene, source: Source) -> None:
    flat = scene.flat()
    tree = flat.tree
    for edge in tree.edges:
        edge.node.name = printable(edge.node.name)
    _check_reach(flat, source)
    if source.path.suffix.lower() in MODEL_SUFFIXES:
        dropped: Counter[str] = Counter()
        for mesh in filter(None, dict.fromkeys(edge.node.mesh for edge in tree.edges)):
            dropped[mesh.kind] += mesh.left_out
        losses = [not_finite(count, kind) for kind, count in dropped.items() if count]
        if not tree.meshes:
            raise source.error("; ".join(["the file holds no faces, lines or points to draw", *losses]))
        for loss in losses:
            source.warn(loss)
        scene.sources[scene.root] = source.path.absolute()


def _check_reach(flat: Flat, source: Source) -> None:
    stretch = float(np.abs(flat.world).max())
    if all(max(stretch, 1) * (3 * mesh.reach + 1) <= LARGEST_NUMBER for mesh in flat.tree.meshes):
        return
    with np.errstate(all="ignore"):
        largest = max(stretch, np.abs(flat.tree.mesh_bounds).max(), np.abs(enclosure(flat)).max())
    if largest > LARGEST_NUMBER:
        raise source.error(f"a coordinate or a transform reaches {largest:.3g}, past the limit of {LARGEST_NUMBER:g}")


def _mislabelled(source: Source) -> FormatError | None:
    suffix = source.path.suffix.lower()
    for pattern, kind, expected in _SIGNATURES:
        if suffix not in expected and re.match(pattern, source.data[:1000]):
            return source.error(f"despite its name, this is {kind}")
    return None


def _explained(error: Exception, source: Source) -> FormatError:
    if isinstance(error, MemoryError):
        return source.error("there is not enough memory to read it")
    return error if isinstance(error, FormatError) else source.error(str(error))


def _joined(parts: list[Scene]) -> Scene:
    """Where the files disagree on the up axis, the lights or the look, the first has its way."""
    if not parts:
        raise ValueError("there are no files to load")
    if len(parts) == 1:
        return parts[0]
    lights = next((part.lights for part in parts if part.lights is not None), None)
    scene = Scene(lights, root=Node("scene", children=[part.root for part in parts]), up=parts[0].up)
    for part, edge in zip(parts, scene.root.edges, strict=True):
        edge.transform, edge.visible = part.root_edge.transform, part.root_edge.visible
        scene.cameras += part.cameras
        scene.sources |= part.sources
        scene.look = part.look | scene.look
    return scene
