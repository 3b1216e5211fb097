"""The samples of samples.py for the readers of scans and VTK."""

import struct

import numpy as np

from tests.raster.formats import scan_writers as s

_XYZ = dict(zip("xyz", s.POINTS.T, strict=True))
_STEPS = {f"cartesian{axis.upper()}": column.astype(int) for axis, column in _XYZ.items()}
_RGB = dict(zip(("colorRed", "colorGreen", "colorBlue"), s.COLORS.T, strict=True))
_ANGLES = dict(zip(("sphericalRange", "sphericalAzimuth", "sphericalElevation"), s.POINTS.T, strict=True))
_POSE = "<name>a</name><pose><rotation><w>1</w><z>1</z></rotation><translation><x>1</x></translation></pose>"
_HEAT = {'PointData Scalars="heat"': {"heat": s.GRID[:, 0]}}
_PRISM = [5, 3, 0, 1, 2, 3, 4, 5, 6, 4, 0, 1, 5, 4, 4, 1, 2, 6, 5, 4, 2, 0, 4, 6]
_CELLS = [*s.SOLIDS, (24, range(10)), (6, range(5)), (4, range(3)), (2, range(2)), (8, range(4))]
_FACES = {"face_connectivity": np.arange(6), "face_offsets": np.array([3, 6])}
_FACES |= {"polyhedron_to_faces": np.arange(2), "polyhedron_offsets": np.array([2])}
_LISTS = {"connectivity": np.arange(7), "offsets": np.array([3, 7])}


def _legacy(is_binary):
    data = "CELL_DATA 9", "FIELD f 1", "a 1 9 int", np.arange(9, dtype=np.int32), "METADATA\nINFORMATION 0\n"
    cells = "POLYGONS 2 4", "OFFSETS int", np.int32([0, 4]), "CONNECTIVITY int", np.int32([0, 1, 5, 4])
    axes = [part for axis in "XYZ" for part in (f"{axis}_COORDINATES 2 float", np.float32([0, 1]))]
    return [
        s.unstructured_vtk(is_binary, *data, cells=[*_CELLS, (42, _PRISM)]),
        s.legacy_vtk(
            *(is_binary, "DATASET POLYDATA", "POINTS 13 float", s.GRID, *cells, "POINT_DATA 13"),
            *("NORMALS n float", s.GRID, "SCALARS s float 3", "LOOKUP_TABLE default", s.GRID),
        ),
        s.legacy_vtk(is_binary, "DATASET RECTILINEAR_GRID", "DIMENSIONS 2 2 2", *axes),
    ]


BY_SUFFIX = {
    "las": [
        s.las(colors=s.COLORS, records=[(b"LASF_Projection", 2112, b'PROJCS["a",UNIT["metre",1]]')]),
        s.las(intensities=[1, 2, 3, 4], form=0),
    ],
    "pcd": [
        s.pcd(encoding, **_XYZ, intensity=np.uint8([1, 2, 3, 4]), rgb=np.uint32([1, 2, 3, 4]), _=np.zeros((4, 3)))
        for encoding in ("ascii", "binary", "binary_compressed")
    ],
    "e57": [
        s.e57((_POSE, _STEPS | _RGB | {"cartesianInvalidState": [0, 1, 0, 0]})),
        s.e57(("", _ANGLES | {"intensity": [1, 2, 3, 9]})),
    ],
    "vtk": [*_legacy(False), *_legacy(True)],
    "vtu": [
        s.vtu(cells=_CELLS, CellData={"c": np.arange(24, dtype=np.uint8).reshape(8, 3)}),
        s.vtu(cells=[(42, range(6))], Cells={"faces": np.array(_PRISM), "faceoffsets": np.array([24])}),
        s.vtu(cells=[(42, range(6))], Cells=_FACES),
        s.vtu("binary", **_HEAT),
        *(s.xml_grid(kind) for kind in s.GRIDS),
        s.vtu("raw", "ZLib", **_HEAT),
        s.xml_vtk("PolyData", {"Points": 13, "Polys": 2}, {"Points": {"p": s.GRID}, "Polys": _LISTS}, "base64", "ZLib"),
    ],
}


def damaged_e57(data, damage):
    """With its checksums and its sizes made right again."""
    payload = bytearray(damage(b"".join(data[at : at + 1020] for at in range(0, len(data), 1024)).rstrip(b"\0")))
    if len(payload) > 48:
        start = int.from_bytes(payload[24:32], "little")
        struct.pack_into("<Q", payload, 16, -(-len(payload) // 1020) * 1024)
        struct.pack_into("<Q", payload, 32, max(0, len(payload) - start + 4 * (start // 1024)))
    return s.e57_pages(bytes(payload))
