"""Loading scans, splats, VTK and CAD files, each beside the best other way in Python to the same arrays."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.meshes import torus_knot
from benchmarks.side_by_side import print_row
from tests.raster.formats import cad_writers, scan_writers, splat_writers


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
    mesh.Normals.ComputeNormals()
    file.Objects.AddMesh(mesh)
    path.write_bytes(file.ToByteArray())


def _write_splats(writer):
    return lambda path, count: path.write_bytes(writer(splat_writers.random_splats(count)))


FILES = {
    "splats.ply": (_write_splats(splat_writers.ply), "splats", 10_000, 1_000_000, "gsply"),
    "compressed.ply": (_write_splats(splat_writers.compressed_ply), "splats", 10_000, 1_000_000, "gsply"),
    "a.spz": (_write_splats(splat_writers.spz), "splats", 10_000, 1_000_000, "gsply"),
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
                print_row(label, path, ("zoetrope", other))
                path.unlink()


if __name__ == "__main__":
    main(tuple(sys.argv[1:]) or "")
