"""From a STEP or IGES text to a graph, by way of the GLB file that `cascadio` makes of it."""

import json
import re
import struct
from functools import cache
from typing import Literal

import numpy as np

from raster.formats import gltf
from raster.formats.cad import convert
from raster.formats.common.guard import guarded
from raster.formats.source import Source
from raster.scene.graph import Node
from raster.scene.material import PLAIN, Material
from raster.scene.mesh import Mesh
from raster.scene.tree import count_nodes

Kind = Literal["step", "iges"]

_UNNAMED = re.compile(r"=>\[[\d:]+\]|node_\d+|NAUO\d+")


def tessellated(source: Source, text: bytes, kind: Kind, scale: float) -> Node | None:
    """None if there are no surfaces. `scale` takes the library's unit back to the file's."""
    glb, has_faults = guarded(convert, source, text, kind)
    if has_faults:
        source.warn("some of its entities are damaged, so parts or faces may be missing")
    if b'"primitives"' not in glb:
        return None
    root = gltf.read(Source(source.path, data=_instanced(glb), label=source.label)).root

    @cache
    def paint(given: Material) -> Material:
        """Left as glTF has it, every part would be rough metal."""
        return Material(given.color, name=given.name) if given.name.startswith("mat_") else PLAIN

    @cache
    def restored(mesh: Mesh) -> Mesh:
        vertices = mesh.vertices * np.float32(scale)
        return Mesh(vertices, mesh.faces, mesh.normals, material=paint(mesh.material), name=mesh.name, copy=False)

    for node in count_nodes(root):
        transform = node.transform.copy()
        transform[:3, 3] *= scale
        node.transform, node.mesh = transform, node.mesh and restored(node.mesh)
        if _UNNAMED.fullmatch(node.name):
            node.name = next((part.mesh.name for part in (node, *node.children) if part.mesh), "part")
    return root


def _instanced(glb: bytes) -> bytes:
    """OpenCASCADE lists a part's mesh again for each use of it."""
    end = 20 + int.from_bytes(glb[12:16], "little")
    document = json.loads(glb[20:end].decode(errors="replace"), strict=False)
    firsts: dict[str, int] = {}
    for node in document["nodes"]:
        if "mesh" in node:
            node["mesh"] = firsts.setdefault(str(document["meshes"][node["mesh"]]), node["mesh"])
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    return struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(glb) - end, len(text), b"JSON") + text + glb[end:]
