"""Loading a million triangles beside trimesh and VTK, after imports, and how ours grows with ten times as many."""

import json
import struct
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import trimesh
from benchmarks.meshes import torus_knot
from vtkmodules import vtkIOGeometry, vtkIOPLY

import raster
from raster.arrays import Array

TRIANGLES = 1_000_000
ROUNDS = 5
_LINES_AT_ONCE = 100_000


def _stl(vertices: Array, faces: Array) -> Iterator[bytes]:
    facets = np.zeros(len(faces), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
    facets["corners"] = vertices[faces]
    yield from (struct.pack("<80xI", len(faces)), facets.tobytes())


def _ply(vertices: Array, faces: Array) -> Iterator[bytes]:
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
    header += [f"property float {axis}" for axis in "xyz"]
    header += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header", ""]
    records = np.zeros(len(faces), [("sides", "u1"), ("corners", "<i4", 3)])
    records["sides"], records["corners"] = 3, faces
    yield from ("\n".join(header).encode(), vertices.tobytes(), records.tobytes())


def _glb(vertices: Array, faces: Array) -> Iterator[bytes]:
    size = vertices.nbytes + faces.nbytes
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
        "buffers": [{"byteLength": size}],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    yield struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + size, len(text), b"JSON") + text
    yield from (struct.pack("<I4s", size, b"BIN\0"), vertices.tobytes(), faces.tobytes())


def _obj(vertices: Array, faces: Array) -> Iterator[bytes]:
    for line, rows in ((b"v %.6f %.6f %.6f\n", vertices), (b"f %d %d %d\n", faces + 1)):
        for block in np.split(rows, range(_LINES_AT_ONCE, len(rows), _LINES_AT_ONCE)):
            yield line * len(block) % tuple(block.ravel().tolist())


_FORMATS = {"binary STL": (".stl", _stl), "binary PLY": (".ply", _ply), "GLB": (".glb", _glb), "OBJ": (".obj", _obj)}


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


def _seconds(load: Callable[[Path], int], path: Path, triangles: int) -> float:
    start = time.perf_counter()
    loaded = load(path)
    seconds = time.perf_counter() - start
    if loaded != triangles:
        raise RuntimeError(f"{load.__name__} found {loaded:,} of the {triangles:,} triangles in {path.name}")
    return seconds


def _peak_bytes(path: Path) -> int:
    tracemalloc.start()
    try:
        _ours(path)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def main() -> None:
    small, large = torus_knot(TRIANGLES), torus_knot(10 * TRIANGLES)
    print(f"{len(small.faces):,} triangles, best of {ROUNDS}. No reader welds vertices or computes normals.\n")
    print("| format | Zoetrope | trimesh | VTK | against the faster | memory | time at 10× | memory at 10× |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, (suffix, write) in _FORMATS.items():
        with tempfile.TemporaryDirectory() as folder:
            one, ten = Path(folder, f"one{suffix}"), Path(folder, f"ten{suffix}")
            for path, mesh in ((one, small), (ten, large)):
                with path.open("wb") as stream:
                    stream.writelines(write(mesh.vertices.astype("<f4"), mesh.faces))
            rounds = [
                [_seconds(load, one, len(small.faces)) for load in (_ours, _trimesh, _vtk)] for _ in range(ROUNDS)
            ]
            ours, *others = np.min(rounds, axis=0)
            growth = min(_seconds(_ours, ten, len(large.faces)) for _ in range(3)) / ours
            memory = _peak_bytes(one)
            cells = [f"{1000 * seconds:,.0f} ms" for seconds in (ours, *others)]
            cells += [f"{min(others) / ours:.1f}×", f"{memory / 2**20:.0f} MiB"]
            print(f"| {name} | {' | '.join(cells)} | {growth:.1f}× | {_peak_bytes(ten) / memory:.1f}× |", flush=True)
