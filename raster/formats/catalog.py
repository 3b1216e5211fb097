"""The one table of formats. Loading, batches, the help and the docs all follow it, so it imports nothing heavy."""

import os
from typing import NamedTuple


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    reader: str
    """The module under raster.formats that has `read(source) -> Scene`."""
    up: str | None = "+Y"
    """Given to a scene that its reader leaves at +Y. None where each file states its own."""
    extra: str | None = None
    """The key in `EXTRAS` of what must be installed first."""
    signature: bytes | None = None
    """A pattern for how its files start, to know one that has no name or a wrong one."""
    packing: str | None = None
    """ZIP or GZIP, if its files may be such archives."""


ZIP, GZIP = ".zip", ".gz"

# Of several formats in an archive the earliest here is opened, so those that keep the most come first.
FORMATS = (
    Format("glTF", (".glb", ".gltf"), "gltf", signature=rb'glTF|\s*\{.*"(asset|accessors)"'),
    Format(
        "FBX",
        (".fbx",),
        "fbx",
        None,
        signature=rb"Kaydara FBX Binary|(\xef\xbb\xbf)?\s*; FBX \d|.{0,500}FBXHeaderExtension:",
    ),
    Format(
        "USD",
        (".usd", ".usda", ".usdc", ".usdz"),
        "usd",
        None,
        "usd",
        rb"PXR-USDC|\s*#usda |PK\x03\x04.{4}\0\0.{20}[\w ./-]{1,200}?\.usd(?!z)",
        packing=ZIP,
    ),
    Format("COLLADA", (".dae",), "collada", None, signature=rb".{0,200}<COLLADA"),
    Format("OBJ", (".obj",), "obj", signature=rb"(.*[\r\n])?(v[ \t]+[-\d.]+[ \t]+[-\d.]+|mtllib)[ \t]"),
    Format(
        "3MF",
        (".3mf",),
        "threemf",
        "+Z",
        signature=rb"PK\x03\x04.{26}(3D/\w+\.model|_rels/|\[Content_Types\])",
        packing=ZIP,
    ),
    Format("STEP", (".step", ".stp"), "cad.step", "+Z", "cad", rb"\s*ISO-10303-21(?!.*FILE_SCHEMA\W*IFC)"),
    Format("IFC", (".ifc",), "ifc.elements", "+Z", "ifc", rb"\s*ISO-10303-21.*FILE_SCHEMA\W*IFC"),
    Format("Rhino", (".3dm",), "rhino", "+Z", "rhino", rb"3D Geometry File Format"),
    Format("PLY", (".ply",), "ply", signature=rb"ply\s+(format|comment)"),
    Format("STL", (".stl",), "stl", "+Z", signature=rb"\s*solid.{0,200}facet"),
    Format("OFF", (".off",), "off", signature=rb"(ST|[CN])*OFF[\s\d]"),
    Format("IGES", (".iges", ".igs"), "cad.iges", "+Z", "cad", rb"[^\r\n]{72}S[ 0]{6}1"),
    Format("VTK", (".vtk",), "vtk.legacy", signature=rb"# vtk DataFile"),
    Format("VTK XML", (".vtp", ".vtu", ".vti", ".vtr", ".vts"), "vtk.xml", signature=rb".{0,200}<VTKFile"),
    Format("SPZ", (".spz",), "splats.spz", signature=rb"NGSP", packing=GZIP),
    Format("splats", (".splat",), "splats.plain", "-Y"),
    Format("E57", (".e57",), "scans.e57", "+Z", signature=rb"ASTM-E57"),
    Format("LAS", (".las", ".laz"), "scans.las", "+Z", signature=rb"LASF"),
    Format("PCD", (".pcd",), "scans.pcd", "+Z", signature=rb"# \.PCD|VERSION 0?\.\d\s+FIELDS"),
    Format("XYZ", (".xyz",), "xyz"),
    Format("course triangles", (".asc",), "asc"),
    Format("course mesh", (".dat",), "course.dat"),
    SCENE := Format("the scene language", (".scene",), "language.reader", None),
)

BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes}
IN_CHILD = {
    **dict.fromkeys(BY_SUFFIX[".usd"].suffixes, "usd.prims"),
    **dict.fromkeys((".step", ".stp", ".iges", ".igs"), "cad.opencascade"),
    ".ifc": "ifc.tessellation",
    ".3dm": "rhino.objects",
    ".laz": "scans.las",
}
"""For the files that a child process reads, the module under raster.formats that it runs."""
_MODELS = tuple(suffix for suffix, format in BY_SUFFIX.items() if format is not SCENE)
MODEL_SUFFIXES = (*_MODELS, ZIP, *(suffix + GZIP for suffix in _MODELS))
"""How the name of a model, or of an archive that may hold one, ends."""
SUFFIXES = (*MODEL_SUFFIXES, *SCENE.suffixes)
LISTED = f"{' '.join(sorted(BY_SUFFIX))}, or a model in a {ZIP} or {GZIP}"
"""For messages and the help."""


def format_of(name: str | os.PathLike[str]) -> Format | None:
    """By its suffix, under any .gz."""
    return BY_SUFFIX.get(os.path.splitext(os.fspath(name).lower().removesuffix(GZIP))[1])
