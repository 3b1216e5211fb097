"""Loading scans, VTK and CAD files, each beside the best other way in Python to the same arrays."""

import io
import sys
import tempfile
from pathlib import Path

import numpy as np

import raster
from benchmarks.meshes import torus_knot
from benchmarks.side_by_side import print_row
from tests.raster.formats import cad_writers, scan_writers


def _cloud(count):
    rng = np.random.default_rng(0)
    return rng.normal(size=(count, 3)).cumsum(axis=0), rng.integers(0, 256, (count, 3), np.uint8)


def _write_las(path, count):
    import laspy

    file, (points, colors) = laspy.create(point_format=3), _cloud(count)
    file.x, file.y, file.z = points.T
    file.red, file.green, file.blue = 257 * colors.T.astype(np.uint16)
    file.write(path)


def _write_pcd(path, count):
    from pypcd4 import Encoding, PointCloud

    points, colors = _cloud(count)
    cloud = PointCloud.from_xyzrgb_points(np.column_stack([points.astype("f4"), PointCloud.encode_rgb(colors)]))
    cloud.save(path, Encoding(path.stem))


def _write_e57(path, count):
    points, colors = _cloud(count)
    fields = {f"cartesian{axis}": (1000 * column).astype(int) for axis, column in zip("XYZ", points.T, strict=True)}
    fields |= dict(zip(("colorRed", "colorGreen", "colorBlue"), colors.T, strict=True))
    path.write_bytes(scan_writers.e57(("", fields), per_packet=8000))


def _write_vtk(path, count):
    import pyvista

    if path.suffix == ".vtp":
        data = pyvista.PolyData.from_regular_faces((knot := torus_knot(count)).vertices, knot.faces)
    else:
        data = pyvista.ImageData(dimensions=[round(count ** (1 / 3)) + 1] * 3).cast_to_unstructured_grid()
    data["height"] = data.points[:, 2]
    data.save(path)


def _write_step(path, count):
    numbers = range(200, 200 + 100 * count, 100)
    balls = (cad_writers.ball(n) + cad_writers.use(n + 50, 100, n, n / 25) for n in numbers)
    path.write_text(cad_writers.step(cad_writers.product(100, "all"), *balls))


def _write_iges(path, count):
    path.write_text(cad_writers.iges(*(cad_writers.iges_square(2 * number) for number in range(count))))


def _write_3dm(path, count):
    import rhino3dm

    file, mesh, knot = rhino3dm.File3dm(), rhino3dm.Mesh(), torus_knot(count)
    for vertex in knot.vertices.tolist():
        mesh.Vertices.Add(*vertex)
    for face in knot.faces.tolist():
        mesh.Faces.AddFace(*face)
    file.Objects.AddMesh(mesh)
    path.write_bytes(file.ToByteArray())


def _laspy(path):
    import laspy

    file = laspy.read(path)
    return file.xyz, np.column_stack([file.red, file.green, file.blue])


def _pypcd4(path):
    from pypcd4 import PointCloud

    cloud = PointCloud.from_path(path)
    return cloud.numpy(("x", "y", "z")), PointCloud.decode_rgb(cloud.pc_data["rgb"])


def _e57(path):
    import e57

    return e57.read_points(path).points


def _pyvista(path):
    import pyvista

    data = pyvista.read(path)
    return data if isinstance(data, pyvista.PolyData) else data.extract_surface(algorithm="geometry")


def _cascadio(path):
    """At our tolerances, and on to arrays through trimesh, as its authors intend."""
    import cascadio
    import trimesh

    glb = cascadio.load(Path(path).read_bytes(), Path(path).suffix[1:], 0.005, 0.35, tol_relative=True)
    return trimesh.load_scene(io.BytesIO(glb), "glb", process=False)


def _ifclite(path):
    """The library that we call, in this process and with no tree."""
    import ifclite_geom

    return ifclite_geom.geometry_data_buffers(Path(path).read_bytes())


def _rhino3dm(path):
    """Likewise."""
    import rhino3dm

    meshes = (item.Geometry for item in rhino3dm.File3dm.Read(path).Objects)
    return [(np.array(mesh.Vertices.ToFloatArray()), np.array(mesh.Faces.ToIntArray(True))) for mesh in meshes]


LOADERS = {"Zoetrope": raster.load} | {
    load.__name__[1:]: load for load in (_laspy, _pypcd4, _e57, _pyvista, _cascadio, _ifclite, _rhino3dm)
}
FILES = {
    "a.las": (_write_las, "points", 10_000, 3_000_000, "laspy"),
    "a.laz": (_write_las, "points", 10_000, 1_000_000, "laspy"),
    "ascii.pcd": (_write_pcd, "points", 10_000, 300_000, "pypcd4"),
    "binary.pcd": (_write_pcd, "points", 10_000, 3_000_000, "pypcd4"),
    "binary_compressed.pcd": (_write_pcd, "points", 10_000, 1_000_000, "pypcd4"),
    "a.e57": (_write_e57, "points", 10_000, 500_000, "e57"),
    "a.vtp": (_write_vtk, "triangles", 10_000, 1_000_000, "pyvista"),
    "a.vtu": (_write_vtk, "cells", 1_000, 1_000_000, "pyvista"),
    "a.vtk": (_write_vtk, "cells", 1_000, 1_000_000, "pyvista"),
    "a.step": (_write_step, "parts", 2, 100, "cascadio"),
    "a.iges": (_write_iges, "surfaces", 10, 1_000, "cascadio"),
    "a.ifc": (lambda path, count: path.write_text(cad_writers.ifc(count)), "walls", 10, 10_000, "ifclite"),
    "a.3dm": (_write_3dm, "triangles", 10_000, 500_000, "rhino3dm"),
}


def main(suffixes=""):
    print("| file | size | Zoetrope | the other |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, (write, unit, *counts, other) in FILES.items():
            for count in counts if name.endswith(suffixes) else ():
                write(path := Path(folder, name), count)
                label = f"{name.removeprefix('a.')}, {count:,} {unit}, beside {other}"
                print_row(__spec__.name, label, path, ("Zoetrope", other))


if __name__ == "__main__":
    main(tuple(sys.argv[1:]) or "")
