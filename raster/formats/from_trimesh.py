"""trimesh's meshes, point clouds, paths and scenes. Only their attributes are used, so trimesh is never imported."""

from typing import Any

import numpy as np

from raster import srgb
from raster.arrays import Array
from raster.formats.source import printable
from raster.scene.graph import Node
from raster.scene.material import Material
from raster.scene.mesh import Mesh
from raster.scene.scene import Scene


def convert(given: Any) -> Scene:
    if not hasattr(given, "graph"):
        mesh = _mesh(given, printable(str(getattr(given, "metadata", {}).get("name") or "mesh")))
        return Scene(root=Node(mesh.name, mesh))
    meshes = {name: _mesh(geometry, printable(str(name))) for name, geometry in given.geometry.items()}
    graph = given.graph.transforms
    nodes = {
        name: Node(printable(str(name)), meshes.get(graph.node_data.get(name, {}).get("geometry")))
        for name in {given.graph.base_frame, *graph.nodes}
    }
    for name, parent in graph.parents.items():
        nodes[parent].add(nodes[name]).transform = graph.edge_data[parent, name].get("matrix", np.eye(4))
    return Scene(root=nodes[given.graph.base_frame])


def _mesh(given: Any, name: str) -> Mesh:
    if not hasattr(given, "vertices"):
        raise TypeError(f"a trimesh {type(given).__name__} cannot be drawn; pass a mesh, points, a path or a scene")
    vertices = np.asarray(given.vertices)
    if hasattr(given, "entities"):
        lines = [np.asarray(entity.discrete(vertices)) for entity in given.entities]
        ends = np.concatenate([np.stack([line[:-1], line[1:]], axis=1).reshape(-1, line.shape[1]) for line in lines])
        return Mesh(np.pad(ends, ((0, 0), (0, 3 - ends.shape[1]))), np.arange(len(ends)).reshape(-1, 2), name=name)
    if not hasattr(given, "faces"):
        return Mesh(vertices, colors=_colors(given, given.colors) if len(given.colors) else None, name=name)
    visual = given.visual
    if visual.kind == "texture":
        uv = None if visual.uv is None else visual.uv[:, :2]
        material, colors = _material(visual.material, uv is not None), visual.vertex_attributes.get("color")
        colors = None if colors is None or len(colors) != len(vertices) else _colors(given, colors)
        return Mesh(vertices, given.faces, uv=uv, colors=colors, material=material, name=name)
    colors = _colors(given, visual.vertex_colors) if visual.kind == "vertex" else None
    face_colors = visual.face_colors if visual.kind == "face" else None
    return Mesh(vertices, given.faces, colors=colors, face_colors=face_colors, name=name)


def _colors(owner: Any, given: Any) -> Array:
    """trimesh keeps a glTF file's as they are stored: linear, and of any type."""
    colors: Array = np.asarray(given)
    if getattr(getattr(owner, "source", None), "file_type", None) not in ("glb", "gltf"):
        return colors
    colors = np.nan_to_num(colors / (1 if colors.dtype.kind == "f" else np.iinfo(colors.dtype).max)).clip(0, 1)
    colors[:, :3] = srgb.from_linear(colors[:, :3])
    return colors


def _material(given: Any, mapped: bool) -> Material:
    def image(attribute: str) -> Any:
        return getattr(given, attribute, None) if mapped else None

    def factor(attribute: str, default: Any) -> Any:
        value = getattr(given, attribute, None)
        return default if value is None else value

    name = printable(str(factor("name", "")))
    if not hasattr(given, "baseColorFactor"):
        texture = image("image")
        # trimesh gives a material with no colour a dark grey, which is not meant to dim its texture.
        color = np.asarray(given.main_color) / 255 if texture is None else np.ones(4)
        return Material(tuple(color), texture, "auto", name=name)
    linear = np.asarray(factor("baseColorFactor", [255] * 4)) / 255
    red, green, blue = srgb.from_linear(factor("emissiveFactor", np.zeros(3))).tolist()
    return Material(
        (*srgb.from_linear(linear[:3]).clip(0, 1), *linear[3:]),
        image("baseColorTexture"),
        factor("alphaMode", "opaque").lower(),
        factor("alphaCutoff", 0.5),
        metallic=factor("metallicFactor", 1.0),
        roughness=factor("roughnessFactor", 1.0),
        metallic_roughness_map=image("metallicRoughnessTexture"),
        normal_map=image("normalTexture"),
        occlusion_map=image("occlusionTexture"),
        emissive=(red, green, blue),
        emissive_map=image("emissiveTexture"),
        name=name,
    )
