"""The best other ways in Python from a file to arrays that are ready to draw: triangles, transforms and colours.

Nothing but numpy is imported here, so that a first load pays for its own library.
"""

import io
from pathlib import Path

import numpy as np

_held = []


def zoetrope(path):
    import raster

    return raster.load(path)


def assimp(path):
    """Its vertices are not shared between triangles, which would take it twice as long."""
    import assimp_py

    scene = assimp_py.import_file(path, assimp_py.Process_Triangulate)
    lists = (
        (mesh.vertices, mesh.indices, mesh.normals, *(mesh.texcoords or ()), *(mesh.colors or ()))
        for mesh in scene.meshes
    )
    meshes = [[np.asarray(each) for each in given if each is not None] for given in lists]
    placed = [(scene.root_node, np.array(scene.root_node.transformation))]
    for node, world in placed:
        placed += [(child, world @ child.transformation) for child in node.children]
    return meshes, placed, scene.materials


def ufbx(path):
    """A floor, and no match: its bindings have no arrays, so it only parses. They crash on freeing a scene."""
    import ufbx

    _held.append(ufbx.load_file(path))


def openusd(path):
    """A script for static meshes, unconfined and unchecked. Polygons become fans."""
    from pxr import Usd, UsdGeom, UsdShade

    stage, places, drawn = Usd.Stage.Open(path), UsdGeom.XformCache(), []
    for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
        if not (mesh := UsdGeom.Mesh(prim)) or mesh.ComputeVisibility() == "invisible":
            continue
        if mesh.ComputePurpose() not in ("default", "render"):
            continue
        sides, corners = np.array(mesh.GetFaceVertexCountsAttr().Get()), np.array(mesh.GetFaceVertexIndicesAttr().Get())
        fans = slice(None) if sides.max() == 3 else _fans(sides)
        triangles = corners[fans][:: -1 if mesh.GetOrientationAttr().Get() == "leftHanded" else 1].reshape(-1, 3)
        given = [(mesh.GetPointsAttr().Get(), "vertex"), (mesh.GetNormalsAttr().Get(), mesh.GetNormalsInterpolation())]
        primvars = map(UsdGeom.PrimvarsAPI(prim).FindPrimvarWithInheritance, ("normals", "st", "displayColor"))
        given += [(each.ComputeFlattened(), each.GetInterpolation()) for each in primvars if each]
        arrays = [np.array(rows)[fans if rate == "faceVarying" else ...] for rows, rate in given if rows is not None]
        material = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()[0]
        inputs = material.ComputeSurfaceSource()[0].GetInputs() if material else ()
        paint = {each.GetBaseName(): each.Get() for each in inputs}
        drawn.append((triangles, arrays, np.array(places.GetLocalToWorldTransform(prim)), paint))
    return drawn


def _fans(sides):
    counts = sides - 2
    firsts = np.repeat(np.cumsum(sides) - sides, counts)
    seconds = firsts + 1 + np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.column_stack([firsts, seconds, seconds + 1]).ravel()


def laspy(path):
    import laspy

    file = laspy.read(path)
    has_colors = "red" in file.point_format.dimension_names
    colors = (np.column_stack([file.red, file.green, file.blue]) >> 8).astype(np.uint8) if has_colors else None
    return file.xyz, colors


def pypcd4(path):
    from pypcd4 import PointCloud

    cloud = PointCloud.from_path(path)
    return cloud.numpy(("x", "y", "z")), PointCloud.decode_rgb(cloud.pc_data["rgb"])


def e57(path):
    import e57

    return e57.read_points(path).points


def pyvista(path):
    import pyvista

    data = pyvista.read(path)
    surface = data if isinstance(data, pyvista.PolyData) else data.extract_surface(algorithm="geometry")
    surface = surface if surface.is_all_triangles else surface.triangulate()
    return surface.points, surface.regular_faces, surface.active_scalars


def cascadio(path):
    """At our tolerances, and on to arrays through trimesh, as its authors intend."""
    import cascadio
    import trimesh

    kind = "iges" if path.lower().endswith((".igs", ".iges")) else "step"
    glb = cascadio.load(Path(path).read_bytes(), kind, 0.005, 0.35, tol_relative=True)
    scene = trimesh.load_scene(io.BytesIO(glb), "glb", process=False)
    return scene, [scene.graph[name] for name in scene.graph.nodes_geometry]


def ifclite(path):
    """The library that we call, with no tree, units or glass."""
    import ifclite_geom

    parts = ifclite_geom.geometry_data_buffers(Path(path).read_bytes())["elements"].values()
    return [
        (
            np.frombuffer(part["vertices"], "<f8").reshape(-1, 3),
            np.frombuffer(part["faces"], "<i4").reshape(-1, 3),
            np.array(part["color"]),
        )
        for part in parts
    ]


def rhino3dm(path):
    """The library that we call, for the meshes that are saved in the file."""
    import rhino3dm

    file, drawn = rhino3dm.File3dm.Read(path), []
    for item in file.Objects:
        shape = item.Geometry
        faces = shape.Faces if isinstance(shape, rhino3dm.Brep) else ()
        meshes = [shape] if isinstance(shape, rhino3dm.Mesh) else (f.GetMesh(rhino3dm.MeshType.Any) for f in faces)
        for mesh in filter(None, meshes):
            lists = (mesh.Vertices.ToFloatArray(), "f4"), (mesh.Normals.ToFloatArray(), "f4")
            arrays = [np.array(*each).reshape(-1, 3) for each in (*lists, (mesh.Faces.ToIntArray(True), "i4"))]
            drawn.append((arrays, item.Attributes.DrawColor(file)))
    return drawn


def gsply(path):
    """With its sizes, opacities and colours as they are drawn."""
    import gsply

    splats = gsply.read_spz(path) if path.endswith(".spz") else gsply.plyread(path)
    return splats.denormalize(inplace=True).to_rgb(inplace=True)
