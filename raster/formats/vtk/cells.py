"""The faces of VTK's cells, and which of them are on the outside."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from raster.arrays import Array, ranges
from raster.formats.common.corners import segments, strip_triangles
from raster.jit.kernel import kernel
from raster.jit.types import I32, I64, U64, I32x2

VERTICES, LINES, STRIPS, POLYGONS, POLYHEDRON = 2, 4, 6, 7, 42
Rings = list[tuple[int, ...]]
Patch = tuple[Array, Array, Array]
"""Faces, as their flat corners, the number of corners of each, and the cell that each belongs to."""


def _rings(text: str) -> Rings:
    return [tuple(int(digit, 16) for digit in word) for word in text.split()]


def _quadratic(faces: Rings, edges: str) -> Rings:
    """Each face cut at the middles of its edges, whose nodes follow the corners in the order of `edges`."""
    middle = {frozenset(edge): node for node, edge in enumerate(_rings(edges), 1 + max(map(max, faces)))}
    pieces: Rings = []
    for face in faces:
        ring = tuple(middle[frozenset(edge)] for edge in zip(face, face[1:] + face[:1], strict=True))
        pieces += [ring, *((ring[index - 1], corner, ring[index]) for index, corner in enumerate(face))]
    return pieces


_TRIANGLE, _QUAD = _rings("012"), _rings("0123")
_TETRA, _HEXAHEDRON = _rings("013 123 203 021"), _rings("0473 1265 0154 3762 0321 4567")
_WEDGE, _PYRAMID = _rings("021 345 0143 1254 2035"), _rings("0321 014 124 234 304")
# By VTK's number for a type. Cells of higher orders than the second show through their corners.
_SHEETS = {
    8: _rings("0132"),
    21: _rings("02 21"),
    35: _rings("02 23 31"),
    **dict.fromkeys((68, 75), _rings("01")),
    **dict.fromkeys((69, 76), _TRIANGLE),
    **dict.fromkeys((30, 70, 77), _QUAD),
    **dict.fromkeys((22, 34), _quadratic(_TRIANGLE, "01 12 20")),
    **dict.fromkeys((23, 28), _quadratic(_QUAD, "01 12 23 30")),
}
_SOLIDS = {
    11: _rings("0462 1375 0154 2673 0231 4576"),
    15: _rings("04321 56789 0165 1276 2387 3498 4059"),
    16: _rings("054321 6789ab 0176 1287 2398 34a9 45ba 506b"),
    24: _quadratic(_TETRA, "01 12 20 03 13 23"),
    **dict.fromkeys((10, 71, 78), _TETRA),
    **dict.fromkeys((12, 72, 79), _HEXAHEDRON),
    **dict.fromkeys((13, 31, 73, 80), _WEDGE),
    **dict.fromkeys((14, 74, 81), _PYRAMID),
    **dict.fromkeys((25, 29, 33), _quadratic(_HEXAHEDRON, "01 12 23 30 45 56 67 74 04 15 26 37")),
    **dict.fromkeys((26, 32), _quadratic(_WEDGE, "01 12 20 34 45 53 03 14 25")),
    **dict.fromkeys((27, 37), _quadratic(_PYRAMID, "01 12 23 30 04 14 24 34")),
}
_ALIKE = {1: VERTICES, 3: LINES, 5: POLYGONS, 9: POLYGONS}


@dataclass
class Cells:
    """Cells of one type."""

    kind: int
    nodes: Array
    """Flat. They are checked to be points of the dataset."""
    sizes: Array
    numbers: Array
    """Each one's row in the cell data. A polyhedron comes as its faces, which share its number."""

    def matrix(self, width: int) -> Array:
        """(cells, width): the first nodes of each."""
        if self.sizes.min() < width:
            raise ValueError(f"a cell of type {self.kind} needs {width} points, not {self.sizes.min()}")
        if self.sizes.min() == self.sizes.max():
            return self.nodes.reshape(len(self.sizes), -1)[:, :width]
        firsts: Array = self.nodes.take((np.cumsum(self.sizes) - self.sizes)[:, None] + np.arange(width))
        return firsts

    def chosen(self, kind: int, rows: Array) -> "Cells":
        starts = np.cumsum(self.sizes) - self.sizes
        return Cells(
            kind, self.nodes.take(ranges(starts[rows], self.sizes[rows])), self.sizes[rows], self.numbers[rows]
        )


@dataclass
class Surface:
    patches: list[Patch] = field(default_factory=list)
    unknown: list[int] = field(default_factory=list)
    """The types of cell that were left out."""


def outer_surface(groups: list[Cells], point_count: int) -> Surface:
    surface, solids = Surface(), []
    for cells in groups:
        kind = _ALIKE.get(cells.kind, cells.kind)
        if not kind or not len(cells.nodes):
            continue
        if kind in _SOLIDS or kind == POLYHEDRON:
            solids.append(cells)
        elif kind in _SHEETS:
            matrix = cells.matrix(1 + max(map(max, _SHEETS[kind])))
            surface.patches += [_patch(matrix[:, ring], cells.numbers) for ring in _SHEETS[kind]]
        elif kind in (VERTICES, LINES, STRIPS, POLYGONS):
            surface.patches.append(_listed(kind, cells))
        else:
            surface.unknown.append(kind)
    surface.patches += _unshared_faces(solids, point_count) if solids else []
    return surface


def _patch(faces: Array, owners: Array) -> Patch:
    return faces.reshape(-1), np.full(len(faces), faces.shape[1], np.int32), owners


def _listed(kind: int, cells: Cells) -> Patch:
    if kind == POLYGONS:
        return cells.nodes, cells.sizes, cells.numbers
    if kind == VERTICES:
        return _patch(cells.nodes[:, None], np.repeat(cells.numbers, cells.sizes))
    if kind == LINES:
        return _patch(segments(cells.nodes, cells.sizes), np.repeat(cells.numbers, np.maximum(cells.sizes - 1, 0)))
    strips = np.insert(cells.nodes, np.cumsum(cells.sizes), -1)
    places = strip_triangles(strips)
    return _patch(strips[places], np.repeat(cells.numbers, cells.sizes + 1)[places[:, 2]])


def _unshared_faces(solids: list[Cells], point_count: int) -> Iterator[Patch]:
    """A face's key is the sum of a random 64-bit number for each corner. Those on the outside occur once.

    Sorting every key would take most of the time, so first the keys cancel in pairs at each face's lowest point. Only
    the faces at points where something is left need a closer look.
    """
    labels, leftovers = np.random.SFC64(0).random_raw(point_count), np.zeros(point_count, np.uint64)
    sides = [side for cells in solids for side in _sides(cells)]
    lowest = [np.empty(len(matrix), np.int32) for matrix, _, _ in sides]
    for (matrix, ring, _), points in zip(sides, lowest, strict=True):
        _cancel(matrix, ring, labels, leftovers, points)
    is_left, candidates = leftovers != 0, []
    for (matrix, ring, owners), points in zip(sides, lowest, strict=True):
        rows = np.flatnonzero(is_left.take(points))
        candidates.append((matrix.take(rows, axis=0).take(ring, axis=1), owners[rows]))
    keys = np.concatenate([labels.take(faces).sum(axis=1) for faces, _ in candidates])
    _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
    is_single = counts[which] == 1
    for faces, owners in candidates:
        outer, is_single = is_single[: len(faces)], is_single[len(faces) :]
        yield _patch(faces[outer], owners[outer])


def _sides(cells: Cells) -> Iterator[tuple[Array, Array, Array]]:
    """Rows of points, the columns of those that make a face, and each row's cell."""
    if cells.kind == POLYHEDRON:
        for size in np.unique(cells.sizes[cells.sizes > 0]).tolist():
            faces = cells.chosen(POLYGONS, np.flatnonzero(cells.sizes == size))
            yield faces.matrix(size), np.arange(size), faces.numbers
    else:
        matrix = np.ascontiguousarray(cells.matrix(1 + max(map(max, _SOLIDS[cells.kind]))))
        yield from ((matrix, np.array(ring), cells.numbers) for ring in _SOLIDS[cells.kind])


@kernel
def _cancel(matrix: I32x2, ring: I64, labels: U64, leftovers: U64, lowest: I32) -> None:
    for row in range(len(matrix)):
        key, low = np.uint64(0), np.uint32(0xFFFFFFFF)
        for column in ring:
            point = np.uint32(matrix[row, np.uint64(column)])
            key, low = key + labels[point], min(low, point)
        leftovers[low] ^= key
        lowest[row] = low
