"""Polygon meshes whose normals, texture coordinates and colours each come by vertex, by corner or by face."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from raster.arrays import Array
from raster.formats.common.corners import split_seams
from raster.formats.common.parts import Faces, Vertices, renumbered, rows_of

Rate = Literal["vertex", "corner", "face", "all"]
_MIXERS = np.sqrt([2, 3, 5])
"""Weights under which different rows do not add up alike."""


@dataclass(frozen=True)
class Attribute:
    values: Array
    """(m, width), and not empty."""
    rate: Rate
    indices: Array | None = None
    """For each vertex, corner or face, its row of `values`. One that is out of range stands for the nearest row."""

    def fits(self, vertex_count: int, faces: Faces) -> bool:
        needed = {"vertex": vertex_count, "corner": len(faces.corners), "face": len(faces.sides), "all": 1}[self.rate]
        return len(self.values if self.indices is None else self.indices) >= needed

    def at(self, places: Array | slice) -> Array:
        rows = places if self.indices is None else rows_of(self.indices, places).astype(np.intp)
        return self.values[rows] if isinstance(rows, slice) else self.values.take(rows, axis=0, mode="clip")

    def labels(self, count: int) -> Array:
        """A number for each of the first `count` places, which is the same where their values are."""
        if self.indices is not None:
            return self.indices[:count]
        rows = self.values[:count]
        mixed: Array = np.einsum("ij,j->i", rows, _MIXERS[: rows.shape[1]])
        return mixed.view(np.int64)


@dataclass(frozen=True)
class Piece:
    """The faces of a mesh that have one key, such as a material's number."""

    key: int
    vertices: Vertices
    faces: Faces
    origins: Array
    """For each vertex, the row of the file's positions that it is a copy of."""


def pieces(positions: Array, faces: Faces, attributes: Mapping[str, Attribute], keys: Array) -> Iterator[Piece]:
    """`attributes` are named as the fields of `Vertices`, and each `fits`. `keys` has an integer for each face."""
    rates = {attribute.rate for attribute in attributes.values()}
    face_of = np.repeat(np.arange(len(faces.sides)), faces.sides) if "face" in rates else faces.sides[:0]
    labels = [
        each.labels(len(faces.corners)) if each.rate == "corner" else each.labels(len(faces.sides))[face_of]
        for each in attributes.values()
        if each.rate in ("corner", "face")
    ]
    corners, origins, witnesses = faces.corners, np.arange(len(positions)), np.zeros(len(positions), np.intp)
    if labels:
        corners, origins, witnesses = split_seams(corners, len(positions), labels)
    for key, part, _ in replace(faces, corners=corners).grouped(keys):
        rows, part = renumbered(part, len(origins))
        vertex, corner = origins[rows], witnesses[rows]
        # Where nothing is split or left out, nothing need be copied.
        own = slice(len(vertex)) if len(vertex) == len(origins) == len(positions) else vertex
        places: dict[Rate, Array | slice] = {"vertex": own, "corner": corner}
        places |= {"all": np.zeros_like(vertex)} if "all" in rates else {}
        places |= {"face": face_of[corner]} if "face" in rates else {}
        arrays = {name: each.at(places[each.rate]) for name, each in attributes.items()}
        yield Piece(key, Vertices(rows_of(positions, own), **arrays), part, vertex)
