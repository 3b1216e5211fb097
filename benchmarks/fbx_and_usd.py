"""Loading FBX beside ufbx and assimp, and USD beside a plain script on OpenUSD."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.meshes import torus_knot
from benchmarks.side_by_side import print_row
from tests.raster.formats.fbx_writer import File, bind, layer

SIZES = {
    "1,000 triangles": (1_000, 1),
    "100,000": (100_000, 1),
    "1,000,000": (1_000_000, 1),
    "1,000 parts": (200, 1_000),
}
TEXT_SIZES = {label: size for label, size in SIZES.items() if size[0] < 1_000_000}


def _fbx(path, triangles, parts, binary=True):
    """With normals and indexed texture coordinates by corner, as exporters write them."""
    mesh, file = torus_knot(triangles), File(binary=binary)
    listed = [("LayerElement", [("Type", f"LayerElement{kind}"), ("TypedIndex", 0)]) for kind in ("Normal", "UV")]
    layers = layer("Normal", mesh.normals[mesh.faces]), layer("UV", mesh.uv, indices=mesh.faces), ("Layer", 0, listed)
    for part in range(parts):
        file.mesh(f"part{part}", mesh.vertices, mesh.faces, layers, Lcl_Translation=(8.0 * part, 0.0, 0.0))
    path.write_bytes(bytes(file))


def _character(path, joints=65, clips=20):
    mesh, file = torus_knot(30_000), File()
    _, geometry = file.mesh("body", mesh.vertices, mesh.faces, [layer("Normal", mesh.normals[mesh.faces])])
    bones = [file.add("Model", f"joint{number}", "LimbNode") for number in range(joints)]
    shares = np.array_split(np.arange(len(mesh.vertices)), joints)
    bind(file, geometry, *((bone, own, np.ones(len(own)), np.eye(4)) for bone, own in zip(bones, shares, strict=True)))
    for base in (file.clip(f"clip{number}")[1] for number in range(clips)):
        for bone, axis in ((bone, axis) for bone in bones for axis in "XYZ"):
            file.curve(base, bone, "Lcl Rotation", {frame / 30: np.sin(frame) for frame in range(60)}, axis)
    path.write_bytes(bytes(file))


def _usd(path, triangles, parts):
    from pxr import Sdf, Usd, UsdGeom

    mesh, stage = torus_knot(triangles), Usd.Stage.CreateNew(str(path))
    for part in range(parts):
        prim = UsdGeom.Mesh.Define(stage, f"/part{part}")
        prim.AddTranslateOp().Set((8 * part, 0, 0))
        prim.CreatePointsAttr(mesh.vertices + part)
        prim.CreateNormalsAttr(mesh.normals)
        prim.CreateFaceVertexCountsAttr(np.full(len(mesh.faces), 3))
        prim.CreateFaceVertexIndicesAttr(mesh.faces.ravel())
        UsdGeom.PrimvarsAPI(prim).CreatePrimvar("st", Sdf.ValueTypeNames.TexCoord2fArray, "vertex").Set(mesh.uv)
    stage.Save()


def main():
    with tempfile.TemporaryDirectory() as folder:
        path, loaders = Path(folder, "a.fbx"), ("zoetrope", "assimp", "ufbx")
        print("| FBX | size | Zoetrope | assimp | ufbx, parsing only |\n|---|--:|--:|--:|--:|")
        for form in ("binary", "text"):
            for label, size in (SIZES if form == "binary" else TEXT_SIZES).items():
                _fbx(path, *size, binary=form == "binary")
                print_row(f"{form}, {label}", path, loaders)
        _character(path)
        print_row("binary, a character with 20 clips", path, loaders)
        print("\n| USD | size | Zoetrope | OpenUSD |\n|---|--:|--:|--:|")
        for suffix in ("usdc", "usda"):
            for label, size in (SIZES if suffix == "usdc" else TEXT_SIZES).items():
                _usd(path := Path(folder, f"a.{suffix}"), *size)
                print_row(f"{suffix}, {label}", path, ("zoetrope", "openusd"))
                path.unlink()
