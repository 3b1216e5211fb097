"""Loading CAD, scans, VTK and splats, beside the best Python reader of each. Both have been used once already."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import raster
from tests.raster.formats import cad_writers, scan_writers, splat_writers

ROUNDS = 3
SIZES = 1_000, 100_000, 1_000_000
"""Points, cells or splats. In place of the last there are 201 solids, 1,001 surfaces, 5,000 walls or 51 meshes."""


def _terrain(count):
    x, y = np.divmod(np.arange(count), 1000) + np.random.default_rng(0).random((2, count))
    return np.stack([x, y, 30 * np.sin(x / 50) * np.cos(y / 70)], axis=1).astype(np.float32)


def _las(count, compressed=False):
    points = _terrain(count)
    return scan_writers.las(points, points % 255 * 257, compressed=compressed)


def _pcd(encoding):
    def write(count):
        import pypcd4

        with tempfile.TemporaryFile() as file:
            cloud = pypcd4.PointCloud.from_xyzi_points(np.column_stack([_terrain(count), np.arange(count) % 99]))
            cloud.save(file, pypcd4.Encoding(encoding))
            file.seek(0)
            return file.read()

    return write


def _e57(count):
    steps = (_terrain(count) * 1000).astype(int)
    fields = {f"cartesian{axis}": column for axis, column in zip("XYZ", steps.T, strict=True)}
    return scan_writers.e57(("", fields | {"intensity": steps[:, 2] % 2048}), per_packet=16_000)


def _vtk(suffix, binary=True):
    def write(count):
        import pyvista

        grid = pyvista.ImageData(dimensions=[1 + round((count / 5) ** (1 / 3))] * 3).to_tetrahedra()
        grid.clear_data()
        grid["heat"] = grid.points[:, 0]
        with tempfile.TemporaryDirectory() as folder:
            grid.save(path := Path(folder, f"a{suffix}"), binary=binary)
            return path.read_bytes()

    return write


def _step(count):
    numbers = range(1000, 1000 + 50 * (1 + count // 5000), 50)
    parts = (cad_writers.ball(n) + cad_writers.use(n + 30, 100, n, n / 20) for n in numbers)
    return cad_writers.step(cad_writers.product(100, "all"), *parts).encode()


def _iges(count):
    return cad_writers.iges(*(cad_writers.iges_square(2 * x) for x in range(1 + count // 1000))).encode()


def _rhino(count):
    import rhino3dm

    file, mesh = rhino3dm.File3dm(), rhino3dm.Mesh()
    for x, y, z in _terrain(2000).tolist():
        mesh.Vertices.Add(x, y, z)
    for corner in range(999):
        mesh.Faces.AddFace(corner, corner + 1, corner + 1001, corner + 1000)
    for _ in range(1 + count // 20_000):
        file.Objects.AddMesh(mesh)
    return file.ToByteArray()


def _splats(write):
    return lambda count: write(splat_writers.random_splats(count))


def _by_laspy(path):
    import laspy

    points = laspy.read(path)
    return points.xyz, np.column_stack([points.red, points.green, points.blue]) >> 8


def _by_pypcd4(path):
    import pypcd4

    return pypcd4.PointCloud.from_path(path).numpy()


def _by_e57(path):
    import e57

    return e57.read_points(str(path))


def _by_vtk(path):
    import pyvista

    return pyvista.read(path).extract_surface(pass_pointid=False, pass_cellid=False, algorithm="geometry")


def _by_trimesh(path):
    import io

    import cascadio
    import trimesh

    glb = cascadio.load(path.read_bytes(), path.suffix[1:], 0.005, 0.35, tol_relative=True)
    return trimesh.load_scene(io.BytesIO(glb), "glb", process=False)


def _by_ifclite(path):
    import ifclite_geom

    return ifclite_geom.geometry_data_buffers(path.read_bytes())


def _by_rhino3dm(path):
    import rhino3dm

    file = rhino3dm.File3dm.Read(str(path))
    meshes = (item.Geometry for item in file.Objects)
    return [(np.array(mesh.Vertices.ToFloatArray()), np.array(mesh.Faces.ToIntArray(True))) for mesh in meshes]


def _by_gsply(path):
    import gsply

    return (gsply.read_spz if path.suffix == ".spz" else gsply.plyread)(path).denormalize()


_FORMATS = {
    "LAS": (".las", _las, _by_laspy),
    "LAZ": (".laz", lambda count: _las(count, True), _by_laspy),
    "text PCD": (".pcd", _pcd("ascii"), _by_pypcd4),
    "binary PCD": (".pcd", _pcd("binary"), _by_pypcd4),
    "compressed PCD": (".pcd", _pcd("binary_compressed"), _by_pypcd4),
    "E57": (".e57", _e57, _by_e57),
    "text VTK": (".vtk", _vtk(".vtk", False), _by_vtk),
    "binary VTK": (".vtk", _vtk(".vtk"), _by_vtk),
    "VTU": (".vtu", _vtk(".vtu"), _by_vtk),
    "STEP": (".step", _step, _by_trimesh),
    "IGES": (".iges", _iges, _by_trimesh),
    "IFC": (".ifc", lambda count: cad_writers.ifc(count // 200).encode(), _by_ifclite),
    "3DM": (".3dm", _rhino, _by_rhino3dm),
    "splats in PLY": (".ply", _splats(splat_writers.ply), _by_gsply),
    "compressed PLY": (".ply", _splats(splat_writers.compressed_ply), _by_gsply),
    "SPZ": (".spz", _splats(splat_writers.spz), _by_gsply),
}


@contextmanager
def _unheard():
    """OpenCASCADE prints."""
    with open(os.dup(1), "wb") as usual, open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        yield
        os.dup2(usual.fileno(), 1)


def _milliseconds(load: Callable[[Path], object], path: Path) -> float:
    start = time.perf_counter()
    load(path)
    return 1000 * (time.perf_counter() - start)


def main(names=tuple(_FORMATS)) -> None:
    print(f"Milliseconds, ours and then the other's, best of {ROUNDS}.\n")
    print(
        f"| format | beside | {' | '.join(f'{size:,}' for size in SIZES)} |\n|---|---|{'--:|' * len(SIZES)}", flush=True
    )
    for name in names:
        (suffix, write, other), cells = _FORMATS[name], []
        for size in SIZES:
            with tempfile.TemporaryDirectory() as folder, _unheard():
                (path := Path(folder, f"a{suffix}")).write_bytes(write(size))
                rounds = [[_milliseconds(load, path) for load in (raster.load, other)] for _ in range(ROUNDS)]
            cells.append("{:,.1f} / {:,.1f}".format(*np.min(rounds, axis=0)))
        print(f"| {name} | {other.__name__.removeprefix('_by_')} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or tuple(_FORMATS))
