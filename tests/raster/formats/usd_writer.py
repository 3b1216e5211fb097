"""Small USD files."""

import io
import tempfile
import zipfile
from pathlib import Path

POINTS = "[(0,0,0), (1,0,0), (1,1,0), (0,1,0)]"


def stage(*prims, about=""):
    return "\n".join(["#usda 1.0", f"({about}", ")", *prims, ""]).encode()


def mesh(more="", points=POINTS, sides="[4]", corners="[0, 1, 2, 3]", name="part"):
    lists = f"point3f[] points = {points}\nint[] faceVertexCounts = {sides}\nint[] faceVertexIndices = {corners}"
    return f'def Mesh "{name}" {{\n{lists}\n{more}\n}}'


def material(inputs, *shaders, name="paint"):
    surface = (
        f'def Shader "surface" {{\nuniform token info:id = "UsdPreviewSurface"\n{inputs}\ntoken outputs:surface\n}}'
    )
    output = f"token outputs:surface.connect = </{name}/surface.outputs:surface>"
    return "\n".join([f'def Material "{name}" {{', output, surface, *shaders, "}"])


def texture(file, more=""):
    outputs = "\n".join(f"float{'3' * (len(name) == 3)} outputs:{name}" for name in ("rgb", *"rgba"))
    inputs = f"asset inputs:file = @{file}@\n{more}"
    return f'def Shader "map" {{\nuniform token info:id = "UsdUVTexture"\n{inputs}\n{outputs}\n}}'


def crate(text):
    from pxr import Sdf

    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.ImportFromString(text.decode())
    with tempfile.TemporaryDirectory() as folder:
        layer.Export(str(path := Path(folder, "a.usdc")))
        return path.read_bytes()


def package(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return stream.getvalue()
