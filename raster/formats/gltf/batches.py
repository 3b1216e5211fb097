"""Small primitives of one form, read as if they were one and then cut apart, since each costs as much as 1,000 faces.

Whatever is unusual or at fault is left to `Primitive`, which can say where it is.
"""

import contextlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from raster.arrays import Array, ranges
from raster.formats.common.parts import Faces
from raster.formats.gltf import draco
from raster.formats.gltf.document import Document, Json
from raster.formats.gltf.gathering import column, gathered
from raster.formats.gltf.materials import Materials
from raster.formats.gltf.primitives import TRIANGLES, Primitive, converted
from raster.scene.material import Material
from raster.scene.mesh import Mesh
from raster.scene.packs import unpacked

_MOST_CORNERS = 3000
_FEWEST_MEMBERS, _MOST_MEMBERS = 8, 1024
_FAULTS = ValueError, KeyError, TypeError, IndexError, AttributeError, ArithmeticError


class _Member(NamedTuple):
    place: tuple[int, int]
    """Its mesh's index, and its number in that."""
    accessors: dict[str, Json]
    """By attribute."""
    indices: Json | None
    material: Material | None
    given: Json


def batched(document: Document, materials: Materials, nodes: Iterable[int]) -> dict[tuple[int, int], Mesh]:
    """Most of these nodes' small primitives, by their places."""
    alike: dict[object, list[_Member]] = {}
    meshes: dict[tuple[int, int], Mesh] = {}
    with contextlib.suppress(*_FAULTS):
        for form, member in _members(document, materials, nodes):
            alike.setdefault(form, []).append(member)
    for members in alike.values():
        for start in range(0, len(members) + 1 - _FEWEST_MEMBERS, _MOST_MEMBERS):
            with contextlib.suppress(*_FAULTS):
                meshes |= _Batch(document, members[start : start + _MOST_MEMBERS]).parts(materials)
    return meshes


def _members(document: Document, materials: Materials, nodes: Iterable[int]) -> Iterator[tuple[object, _Member]]:
    """Plain lists of triangles with no rig, each with all that decides how it is read."""
    item, listed = document.item, document.json["nodes"]
    for mesh in dict.fromkeys(listed[node]["mesh"] for node in nodes if "mesh" in listed[node]):
        for number, given in enumerate(item("meshes", mesh).get("primitives", ())):
            attributes = given["attributes"]
            is_rigged = "targets" in given or "JOINTS_0" in attributes or "JOINTS_1" in attributes
            is_list = given.get("mode", TRIANGLES) == TRIANGLES and draco.NAME not in given.get("extensions", ())
            if is_rigged or not is_list or "POSITION" not in attributes:
                continue
            accessors = {name: item("accessors", index) for name, index in attributes.items()}
            indices = item("accessors", given["indices"]) if "indices" in given else None
            forms = [*map(_form, accessors.values()), _form(indices) if indices else ()]
            corners = (indices or accessors["POSITION"])["count"]
            if None not in forms and 0 < corners <= _MOST_CORNERS and not corners % 3:
                material, uv_sets = materials.of(given)
                form = *accessors, *forms, material and material.uses_tangents, *uv_sets
                yield form, _Member((mesh, number), accessors, indices, material, given)


def _form(accessor: Json) -> tuple[object, ...] | None:
    is_plain = "bufferView" in accessor and "sparse" not in accessor
    return (accessor["componentType"], accessor["type"], accessor.get("normalized")) if is_plain else None


class _Batch(Primitive):
    def __init__(self, document: Document, members: list[_Member]) -> None:
        self._document, self._given, self._members = document, members[0].given, members
        self._totals = column([member.accessors["POSITION"] for member in members], "count")
        if listed := [member.indices for member in members if member.indices]:
            lengths = column(listed, "count")
            corners = gathered(document, listed, 0 * lengths, lengths)[:, 0].astype(np.int64, casting="safe")
        else:
            lengths, corners = self._totals, ranges(0 * self._totals, self._totals)
        self._corner_starts = np.append(0, np.cumsum(lengths))
        lows, highs = (extreme.reduceat(corners, self._corner_starts[:-1]) for extreme in (np.minimum, np.maximum))
        # Of a long list of vertices that many share, each takes its own run.
        is_shared = lengths < self._totals
        self._firsts, self._counts = lows * is_shared, np.where(is_shared, highs + 1 - lows, self._totals)
        if lows.min() < 0 or (highs >= self._totals).any() or self._counts.sum() > 2 * len(corners):
            raise ValueError("some face names a vertex that is not there, or they lie too far apart")
        document.source.budget.spend(4 * len(corners), "these primitives")
        self._vertex_starts = np.append(0, np.cumsum(self._counts))
        self._corners = corners + np.repeat(self._vertex_starts[:-1] - self._firsts, lengths)

    def parts(self, materials: Materials) -> dict[tuple[int, int], Mesh]:
        material, uv_sets = materials.of(self._given)
        (whole,) = converted(self._vertices(material, uv_sets), Faces.alike(self._corners.reshape(-1, 3)), material)
        if whole.left_out:
            return {}
        own = [member.material or whole.material for member in self._members]
        meshes = unpacked(whole, self._vertex_starts, self._corner_starts // 3, own)
        return {member.place: mesh for member, mesh in zip(self._members, meshes, strict=True)}

    def _stored(self, name: str) -> Array:
        accessors = [member.accessors[name] for member in self._members]
        if (column(accessors, "count") != self._totals).any():
            raise ValueError("some attributes differ in their counts")
        return gathered(self._document, accessors, self._firsts, self._counts)
