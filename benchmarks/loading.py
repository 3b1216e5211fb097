"""Loading, after imports: four formats beside trimesh and VTK and at ten times the size, then every other reader."""

import base64
import gzip
import io
import json
import struct
import subprocess
import sys
import tempfile
import time
import tracemalloc
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import trimesh
from vtkmodules import vtkIOGeometry, vtkIOPLY

import raster
from benchmarks.meshes import torus_knot
from raster.arrays import Array

TRIANGLES = 1_000_000
SMALL = 1_000
ROUNDS = 5
FEW_ROUNDS = 3
_LINES_AT_ONCE = 100_000

_FIRST_LOAD = """import sys, time, raster
for path in sys.argv[1:]:
    start = time.perf_counter()
    scene = raster.load(path)
print(time.perf_counter() - start)"""
_Writer = Callable[[Array, Array], Iterator[bytes]]


def _lines(line: bytes, rows: Array) -> Iterator[bytes]:
    for block in np.split(rows, range(_LINES_AT_ONCE, len(rows), _LINES_AT_ONCE)):
        yield line * len(block) % tuple(block.ravel().tolist())


def _stl(vertices: Array, faces: Array) -> Iterator[bytes]:
    facets = np.zeros(len(faces), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
    facets["corners"] = vertices[faces]
    yield from (struct.pack("<80xI", len(faces)), facets.tobytes())


def _text_stl(vertices: Array, faces: Array) -> Iterator[bytes]:
    facet = b"facet normal 0 0 0\nouter loop\n" + b"vertex %e %e %e\n" * 3 + b"endloop\nendfacet\n"
    yield from (b"solid knot\n", *_lines(facet, vertices[faces]), b"endsolid knot\n")


def _ply_header(encoding: str, vertices: Array, faces: Array) -> bytes:
    header = ["ply", f"format {encoding} 1.0", f"element vertex {len(vertices)}"]
    header += [f"property float {axis}" for axis in "xyz"]
    header += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header", ""]
    return "\n".join(header).encode()


def _ply(vertices: Array, faces: Array) -> Iterator[bytes]:
    records = np.zeros(len(faces), [("sides", "u1"), ("corners", "<i4", 3)])
    records["sides"], records["corners"] = 3, faces
    yield from (_ply_header("binary_little_endian", vertices, faces), vertices.tobytes(), records.tobytes())


def _text_ply(vertices: Array, faces: Array) -> Iterator[bytes]:
    yield from (_ply_header("ascii", vertices, faces), *_xyz(vertices, faces), *_lines(b"3 %d %d %d\n", faces))


def _gltf_json(vertices: Array, faces: Array, **buffer: str) -> bytes:
    box = {"min": vertices.min(axis=0).tolist(), "max": vertices.max(axis=0).tolist()}
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": len(vertices), **box},
            {"bufferView": 1, "componentType": 5125, "type": "SCALAR", "count": faces.size},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": vertices.nbytes},
            {"buffer": 0, "byteOffset": vertices.nbytes, "byteLength": faces.nbytes},
        ],
        "buffers": [{"byteLength": vertices.nbytes + faces.nbytes, **buffer}],
    }
    return json.dumps(document).encode()


def _gltf(vertices: Array, faces: Array) -> Iterator[bytes]:
    encoded = base64.b64encode(vertices.tobytes() + faces.tobytes()).decode()
    yield _gltf_json(vertices, faces, uri=f"data:application/octet-stream;base64,{encoded}")


def _glb(vertices: Array, faces: Array) -> Iterator[bytes]:
    text, size = _gltf_json(vertices, faces), vertices.nbytes + faces.nbytes
    text += b" " * (-len(text) % 4)
    yield struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + size, len(text), b"JSON") + text
    yield from (struct.pack("<I4s", size, b"BIN\0"), vertices.tobytes(), faces.tobytes())


def _obj(vertices: Array, faces: Array) -> Iterator[bytes]:
    yield from _lines(b"v %.6f %.6f %.6f\n", vertices)
    yield from _lines(b"f %d %d %d\n", faces + 1)


def _xyz(vertices: Array, faces: Array) -> Iterator[bytes]:
    return _lines(b"%.6f %.6f %.6f\n", vertices)


def _off(vertices: Array, faces: Array) -> Iterator[bytes]:
    yield b"OFF\n%d %d 0\n" % (len(vertices), len(faces))
    yield from (*_xyz(vertices, faces), *_lines(b"3 %d %d %d\n", faces))


def _threemf(vertices: Array, faces: Array) -> Iterator[bytes]:
    model = [b'<model><resources><object id="1"><mesh><vertices>']
    model += [*_lines(b'<vertex x="%.6f" y="%.6f" z="%.6f"/>\n', vertices), b"</vertices><triangles>"]
    model += [*_lines(b'<triangle v1="%d" v2="%d" v3="%d"/>\n', faces), b"</triangles></mesh></object></resources>"]
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("3D/3dmodel.model", b"".join([*model, b'<build><item objectid="1"/></build></model>']))
    yield stream.getvalue()


def _zip(vertices: Array, faces: Array) -> Iterator[bytes]:
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("source/knot.obj", b"".join(_obj(vertices, faces)))
    yield stream.getvalue()


def _gzip(vertices: Array, faces: Array) -> Iterator[bytes]:
    yield gzip.compress(b"".join(_ply(vertices, faces)), compresslevel=1)


def _collada(vertices: Array, faces: Array) -> Iterator[bytes]:
    yield b'<COLLADA><library_geometries><geometry><mesh><source id="places"><float_array>'
    yield from _lines(b"%.6f %.6f %.6f ", vertices)
    yield b'</float_array></source><vertices id="corners"><input semantic="POSITION" source="#places"/></vertices>'
    yield from (b'<triangles><input semantic="VERTEX" source="#corners"/><p>', *_lines(b"%d %d %d ", faces))
    yield b"</p></triangles></mesh></geometry></library_geometries></COLLADA>"


def _indexed(vertices: Array, faces: Array) -> Iterator[bytes]:
    yield from (b"%d\n" % len(vertices), *_xyz(vertices, faces))
    yield from (b"%d\n" % len(faces), *_lines(b"3\n%d %d %d\n1 0 0\n", faces))


def _format_c(vertices: Array, faces: Array) -> Iterator[bytes]:
    polygon = b"3\n" + b"%.6f %.6f %.6f 0 0 1\n" * 3
    yield from (b"c\n1\n%d\n" % len(faces), *_lines(polygon, vertices[faces]), b"1 0 0\n")


def _asc(vertices: Array, faces: Array) -> Iterator[bytes]:
    return _lines(b"triangle\n" + b"%.6f %.6f %.6f 0 0 1 0 0\n" * 3, vertices[faces])


def _scene(vertices: Array, faces: Array) -> Iterator[bytes]:
    """A cube, which has 12 triangles, at some of the vertices."""
    places = vertices[: len(faces) // 12]
    yield b"cube box 1 0 0\n"
    yield from _lines(b"group g%d translate %.6f %.6f %.6f box\n", np.column_stack([range(len(places)), places]))


_COMPARED = {"binary STL": (".stl", _stl), "binary PLY": (".ply", _ply), "GLB": (".glb", _glb), "OBJ": (".obj", _obj)}
# The last four are read in plain Python, so their large files are smaller.
_OTHERS = {
    "text STL": (".stl", _text_stl, TRIANGLES),
    "text PLY": (".ply", _text_ply, TRIANGLES),
    "glTF in base64": (".gltf", _gltf, TRIANGLES),
    "OFF": (".off", _off, TRIANGLES),
    "XYZ": (".xyz", _xyz, TRIANGLES),
    "3MF": (".3mf", _threemf, TRIANGLES),
    "COLLADA": (".dae", _collada, TRIANGLES),
    "OBJ in a ZIP": (".zip", _zip, TRIANGLES),
    "binary PLY in gzip": (".ply.gz", _gzip, TRIANGLES),
    "indexed .dat": (".dat", _indexed, TRIANGLES // 10),
    "format c .dat": (".dat", _format_c, TRIANGLES // 10),
    ".asc": (".asc", _asc, TRIANGLES // 10),
    ".scene of cubes": (".scene", _scene, TRIANGLES // 10),
}


def _ours(path: Path) -> int:
    return sum(len(mesh.faces) for mesh in raster.load(path).flat().tree.meshes)


def _trimesh(path: Path) -> int:
    return sum(len(mesh.faces) for mesh in trimesh.load_scene(path, process=False).geometry.values())


def _vtk(path: Path) -> int:
    readers = {".stl": vtkIOGeometry.vtkSTLReader, ".ply": vtkIOPLY.vtkPLYReader, ".obj": vtkIOGeometry.vtkOBJReader}
    reader = readers.get(path.suffix, vtkIOGeometry.vtkGLTFReader)()
    reader.SetFileName(str(path))
    if path.suffix == ".stl":
        reader.MergingOff()
    reader.Update()
    return int(reader.GetOutput().GetNumberOfCells())


@contextmanager
def _written(suffix: str, write: _Writer, mesh: raster.Mesh) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, f"knot{suffix}")).open("wb") as stream:
            stream.writelines(write(mesh.vertices.astype("<f4"), mesh.faces))
        yield path


def _seconds(load: Callable[[Path], int], path: Path) -> float:
    start = time.perf_counter()
    load(path)
    return time.perf_counter() - start


def _first_load_seconds(path: Path, small: Path) -> float:
    """In a new process. A repeated load gets its memory back from the heap up to some size, which hides the growth."""
    command = [sys.executable, "-c", _FIRST_LOAD, str(small), str(path)]
    return min(float(subprocess.check_output(command)) for _ in range(FEW_ROUNDS))


def _peak_bytes(path: Path) -> int:
    tracemalloc.start()
    try:
        _ours(path)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _compare() -> None:
    one, ten, loaders = torus_knot(TRIANGLES), torus_knot(10 * TRIANGLES), (_ours, _trimesh, _vtk)
    print(f"{len(one.faces):,} triangles, best of {ROUNDS}. No reader welds vertices or computes normals.\n")
    print("| format | Zoetrope | trimesh | VTK | against the faster ", end="")
    print("| first load | memory | first load at 10× | memory at 10× |")
    print("|---|" + "--:|" * 8)
    for name, (suffix, write) in _COMPARED.items():
        with (
            _written(suffix, write, torus_knot(SMALL)) as small,
            _written(suffix, write, one) as path,
            _written(suffix, write, ten) as large,
        ):
            if (found := {load(path) for load in loaders}) != {len(one.faces)}:
                raise RuntimeError(f"the readers found {found} triangles in the {name} file")
            ours, *others = np.min([[_seconds(load, path) for load in loaders] for _ in range(ROUNDS)], axis=0)
            first, memory = _first_load_seconds(path, small), _peak_bytes(path)
            growth = _first_load_seconds(large, small) / first, _peak_bytes(large) / memory
        cells = [f"{1000 * seconds:,.0f} ms" for seconds in (ours, *others)]
        cells += [f"{min(others) / ours:.1f}×", f"{1000 * first:,.0f} ms", f"{memory / 2**20:.0f} MiB"]
        cells += [f"{factor:.1f}×" for factor in growth]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def _time_the_others() -> None:
    print(f"\nThe other readers, best of {FEW_ROUNDS}.\n")
    print("| format | small file | time | large file | time |\n|---|--:|--:|--:|--:|")
    for name, (suffix, write, large) in _OTHERS.items():
        cells = []
        for triangles in (SMALL, large):
            with _written(suffix, write, torus_knot(triangles)) as path:
                summary = raster.load(path).summary()
                size = f"{summary.points:,} points" if summary.points else f"{summary.triangles:,} triangles"
                seconds = min(_seconds(_ours, path) for _ in range(FEW_ROUNDS))
                cells += [size, f"{1000 * seconds:,.1f} ms"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    _compare()
    _time_the_others()
