"""glTF's primitives as meshes: plain or Draco-compressed, with their joints and morph targets."""

from dataclasses import replace

import numpy as np

from raster import srgb
from raster.arrays import Array
from raster.formats.common.corners import as_indices, bad_index, fan_triangles, segments, strip_triangles
from raster.formats.common.parts import Faces, Vertices, meshes_of, renumbered
from raster.formats.gltf import draco
from raster.formats.gltf.document import Document, Json, as_floats, extension
from raster.formats.gltf.materials import Materials
from raster.scene.material import Material
from raster.scene.mesh import Mesh
from raster.scene.rig import Rig

_POINTS, _LINES, _LINE_LOOP, _LINE_STRIP, TRIANGLES, _TRIANGLE_STRIP, _TRIANGLE_FAN = range(7)


class Primitive:
    def __init__(self, document: Document, given: Json) -> None:
        self._document, self._given = document, given
        self._decoded: dict[str, Array] = {}
        self._indices: Array | None = None
        if packed := extension(given, draco.NAME):
            data = bytes(document.view(packed["bufferView"]))
            self._decoded, self._indices = draco.decode(data, packed["attributes"], document.source.budget)
            # Draco gives a list of triangles, even for a strip.
            self._given = given if self._indices is None else {**given, "mode": TRIANGLES}
        elif "indices" in given:
            self._indices = document.accessor(given["indices"])[:, 0]

    def meshes(self, materials: Materials, is_skinned: bool, is_morphed: bool) -> list[Mesh]:
        """In the bind pose. Joints and morph targets are read only where they are used."""
        if "POSITION" not in self._given["attributes"]:
            return []
        material, uv_sets = materials.of(self._given)
        vertices = self._vertices(material, uv_sets)
        count = len(vertices.positions)
        faces = Faces.alike(self._faces(count))
        rows: Array | slice = slice(None)
        # Many primitives may share one long list of vertices.
        if len(faces.corners) < count:
            rows, faces = renumbered(faces, count)
            vertices = vertices.take(rows)
        self._document.source.budget.spend(vertices.positions.nbytes + faces.corners.nbytes, "this primitive")
        meshes, rig = converted(vertices, faces, material), self._rig(count, rows, is_skinned, is_morphed)
        return [mesh.with_rig(rig) for mesh in meshes] if rig else meshes

    def _vertices(self, material: Material | None, uv_sets: list[int]) -> Vertices:
        """Those attributes that the material needs."""
        positions, normals = self._required("POSITION", 3), self._attribute("NORMAL", 3)
        uv, uv2 = (self._attribute(f"TEXCOORD_{number}", 2) for number in [*(uv_sets or [0]), None][:2])
        has_tangents = normals is not None and material and material.uses_tangents
        tangents = self._attribute("TANGENT", 4) if has_tangents else None
        vertices = Vertices(positions, normals, uv, self._attribute("COLOR_0", 3, 4), uv2, tangents)
        if any(len(array) != len(positions) for array in vars(vertices).values() if array is not None):
            raise ValueError("its attributes differ in their counts")
        return vertices

    def _attribute(self, name: str, *widths: int) -> Array | None:
        return self._required(name, *widths) if name in self._given["attributes"] else None

    def _required(self, name: str, *widths: int) -> Array:
        index = self._given["attributes"][name]
        values = self._stored(name)
        if values.shape[1] not in widths:
            raise ValueError(f"its {name} has {values.shape[1]} components, and needs {widths[0]}")
        # Some exporters forget to mark integer colours and weights, which can mean nothing else, as normalized.
        normalized = self._document.item("accessors", index).get("normalized", name.startswith(("COLOR", "WEIGHTS")))
        return as_floats(values, normalized)

    def _stored(self, name: str) -> Array:
        index = self._given["attributes"][name]
        return self._decoded[name] if name in self._decoded else self._document.accessor(index)

    def _faces(self, count: int) -> Array:
        """(faces, 1 to 3)"""
        mode, given = self._given.get("mode", TRIANGLES), self._indices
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
        width = {_POINTS: 1, _LINES: 2, TRIANGLES: 3}[mode]
        return indices[: len(indices) - len(indices) % width].reshape(-1, width)

    def _rig(self, count: int, rows: Array | slice, is_skinned: bool, is_morphed: bool) -> Rig | None:
        """For these `rows` of its `count` vertices."""
        attributes, joints, weights = self._given["attributes"], None, None
        sets = [name[6:] for name in attributes if name.startswith("JOINTS_")] if is_skinned else []
        targets = self._given.get("targets", ()) if is_morphed else ()
        if not (sets or targets):
            return None
        if sets:
            joints, weights = (np.hstack([self._required(name + n, 4) for n in sets]) for name in ("JOINTS", "WEIGHTS"))
            if not len(joints) == len(weights) == count:
                raise ValueError(f"its joints and weights do not fit its {count:,} vertices")
            joints, weights = joints[rows], weights[rows]
            self._document.source.budget.spend(2 * weights.nbytes, "this skin")
        turns = "NORMAL" in attributes and any("NORMAL" in target for target in targets)
        morphs = [self._offsets(target.get("POSITION"), count, rows) for target in targets]
        return Rig(
            joints, weights, morphs, [self._offsets(each.get("NORMAL"), count, rows) for each in targets if turns]
        )

    def _offsets(self, accessor: int | None, count: int, rows: Array | slice) -> Array | tuple[Array, Array]:
        """A morph target's, as `Rig` takes them. Most move only a small part of the mesh."""
        if accessor is None:
            return np.zeros(0, np.int32), np.zeros((0, 3))
        offsets = self._document.floats(accessor)
        if offsets.shape != (count, 3):
            raise ValueError(f"a morph target does not fit its {count:,} vertices")
        offsets = offsets[rows]
        self._document.source.budget.spend(offsets.nbytes, "this morph target")
        moved = np.flatnonzero((offsets[:, 0] != 0) | (offsets[:, 1] != 0) | (offsets[:, 2] != 0))
        return offsets if 2 * len(moved) > len(offsets) else (moved, offsets[moved])


def converted(vertices: Vertices, faces: Faces, material: Material | None) -> list[Mesh]:
    """From glTF's conventions to a mesh's."""
    vertices = replace(vertices, uv=_upward(vertices.uv), uv2=_upward(vertices.uv2))
    if vertices.colors is not None:
        vertices = replace(vertices, colors=_encoded(vertices.colors if material else vertices.colors[:, :3]))
    # Without normals, the specification asks for flat shading.
    return meshes_of(vertices, faces, material, crease_angle=0 if vertices.normals is None else 40)


def _upward(uv: Array | None) -> Array | None:
    if uv is not None:
        uv = uv.copy()
        np.subtract(1, uv[:, 1], out=uv[:, 1])
    return uv


def _encoded(linear: Array) -> Array:
    colors: Array = np.nan_to_num(linear).clip(0, 1)
    colors[:, :3] = srgb.from_linear(colors[:, :3])
    return colors
