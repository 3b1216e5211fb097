"""glTF's primitives as meshes: plain or Draco-compressed, with their default morph weights and their skin applied."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from raster import srgb
from raster.arrays import Array
from raster.formats.common.corners import as_indices, bad_index, fan_triangles, segments, strip_triangles
from raster.formats.common.parts import Faces, Vertices, compacted, meshes_of
from raster.formats.common.skins import skinned
from raster.formats.gltf import draco
from raster.formats.gltf.document import Document, Json, as_floats, extension
from raster.formats.gltf.materials import Materials
from raster.scene.mesh import Mesh

_POINTS, _LINES, _LINE_LOOP, _LINE_STRIP, _TRIANGLES, _TRIANGLE_STRIP, _TRIANGLE_FAN = range(7)


class Primitive:
    def __init__(self, document: Document, given: Json) -> None:
        self._document, self._given = document, given
        self._decoded: dict[str, Array] = {}
        self._indices: Array | None = None
        if packed := extension(given, draco.NAME):
            data = bytes(document.view(packed["bufferView"]))
            self._decoded, self._indices = draco.decode(data, packed["attributes"], document.source.budget)
            # Draco gives a list of triangles, even for a strip.
            self._given = given if self._indices is None else {**given, "mode": _TRIANGLES}
        elif "indices" in given:
            self._indices = document.accessor(given["indices"])[:, 0]

    def meshes(self, materials: Materials, weights: Sequence[float], joints: Array | None) -> list[Mesh]:
        """`weights` are the morph targets', and `joints` is (j, 4, 4) for a skinned mesh."""
        if "POSITION" not in self._given["attributes"]:
            return []
        material, uv_sets = materials.get(self._given["material"]) if "material" in self._given else (None, [])
        positions = self._morphed("POSITION", weights)
        normals = self._morphed("NORMAL", weights) if "NORMAL" in self._given["attributes"] else None
        vertices = Vertices(positions, normals, None, self._attribute("COLOR_0", 3, 4))
        uv, uv2 = (self._attribute(f"TEXCOORD_{number}", 2) for number in [*(uv_sets or [0]), None][:2])
        vertices = replace(vertices, uv=uv, uv2=uv2)
        if any(len(array) != len(positions) for array in vars(vertices).values() if array is not None):
            raise ValueError("its attributes differ in their counts")
        if joints is not None and "JOINTS_0" in self._given["attributes"]:
            vertices = self._skinned(vertices, joints)
        faces = Faces.alike(self._faces(len(positions)))
        # Many primitives may share one long list of vertices.
        if len(faces.corners) < len(positions):
            vertices, faces = compacted(vertices, faces)
        self._document.source.budget.spend(vertices.positions.nbytes + faces.corners.nbytes, "this primitive")
        vertices = replace(vertices, uv=_upward(vertices.uv), uv2=_upward(vertices.uv2))
        if vertices.colors is not None:
            vertices = replace(vertices, colors=_encoded(vertices.colors if material else vertices.colors[:, :3]))
        # Without normals, the specification asks for flat shading.
        return meshes_of(vertices, faces, material, crease_angle=0 if normals is None else 40)

    def _attribute(self, name: str, *widths: int) -> Array | None:
        return self._required(name, *widths) if name in self._given["attributes"] else None

    def _required(self, name: str, *widths: int) -> Array:
        index = self._given["attributes"][name]
        values = self._decoded[name] if name in self._decoded else self._document.accessor(index)
        if values.shape[1] not in widths:
            raise ValueError(f"its {name} has {values.shape[1]} components, and needs {widths[0]}")
        # Some exporters forget to mark integer colours and weights, which can mean nothing else, as normalized.
        normalized = self._document.item("accessors", index).get("normalized", name.startswith(("COLOR", "WEIGHTS")))
        return as_floats(values, normalized)

    def _morphed(self, name: str, weights: Sequence[float]) -> Array:
        values = self._required(name, 3)
        for weight, target in zip(weights, self._given.get("targets", ()), strict=False):
            if weight and name in target:
                self._document.source.budget.spend(values.nbytes, "this morph target")
                values = values + np.float32(weight) * self._document.floats(target[name]).reshape(values.shape)
        return values

    def _faces(self, count: int) -> Array:
        """(faces, 1 to 3)"""
        mode, given = self._given.get("mode", _TRIANGLES), self._indices
        if given is None:
            given = np.arange(count, dtype=np.int32)
        indices, wrong = as_indices(given.view(np.int32) if given.dtype == np.uint32 else given, count)
        if wrong is not None:
            raise ValueError(bad_index(given[wrong], count))
        if mode == _TRIANGLE_STRIP:
            return indices.take(strip_triangles(indices))
        if mode == _TRIANGLE_FAN:
            return fan_triangles(indices)
        if mode in (_LINE_STRIP, _LINE_LOOP):
            path = np.concatenate([indices, indices[: int(mode == _LINE_LOOP)]])
            return segments(path, np.array([len(path)]))
        width = {_POINTS: 1, _LINES: 2, _TRIANGLES: 3}[mode]
        return indices[: len(indices) - len(indices) % width].reshape(-1, width)

    def _skinned(self, vertices: Vertices, joints: Array) -> Vertices:
        sets = [number for number in range(4) if f"JOINTS_{number}" in self._given["attributes"]]
        bones, weights = (np.hstack([self._required(f"{name}_{n}", 4) for n in sets]) for name in ("JOINTS", "WEIGHTS"))
        bones, wrong = as_indices(np.where(weights == 0, 0, bones).ravel(), len(joints))
        if wrong is not None or weights.shape[0] != len(vertices.positions):
            raise ValueError(f"its joints and weights do not fit its vertices and a skin of {len(joints)} joints")
        return skinned(vertices, bones.reshape(weights.shape), weights, joints, self._document.source.budget)


def _upward(uv: Array | None) -> Array | None:
    if uv is not None:
        uv = uv.copy()
        np.subtract(1, uv[:, 1], out=uv[:, 1])
    return uv


def _encoded(linear: Array) -> Array:
    colors: Array = np.nan_to_num(linear).clip(0, 1)
    colors[:, :3] = srgb.from_linear(colors[:, :3])
    return colors
