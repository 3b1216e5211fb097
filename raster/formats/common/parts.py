"""From the arrays that a reader has gathered to meshes and nodes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from raster.arrays import Array, ranges
from raster.caching import cached
from raster.formats.common.budget import NODE_BYTES, Budget
from raster.formats.common.colors import is_filler
from raster.formats.common.corners import split_seams
from raster.formats.source import printable
from raster.scene.graph import Node
from raster.scene.material import Material
from raster.scene.mesh import Mesh
from raster.scene.packs import unpacked


@dataclass(frozen=True)
class Vertices:
    """Arrays with a row for each vertex, as `Mesh` takes them."""

    positions: Array
    normals: Array | None = None
    uv: Array | None = None
    colors: Array | None = None
    uv2: Array | None = None
    tangents: Array | None = None

    def take(self, rows: Array | slice) -> "Vertices":
        return Vertices(*[None if array is None else rows_of(array, rows) for array in vars(self).values()])  # type: ignore[arg-type]


def rows_of(array: Array, rows: Array | slice) -> Array:
    # `take` is several times as quick as indexing.
    return array[rows] if isinstance(rows, slice) else array.take(rows, axis=0)


@dataclass(frozen=True)
class Faces:
    """Polygons of any size. One of two corners is a line, and one of a single corner is a point."""

    corners: Array
    """Flat: each face's vertices in turn."""
    sides: Array
    """(faces,)"""
    colors: Array | None = None
    """(faces, 3 or 4)"""

    @classmethod
    def alike(cls, faces: Array, colors: Array | None = None) -> "Faces":
        """From (faces, corners)."""
        return cls(faces.reshape(-1), np.full(len(faces), faces.shape[1], np.int32), colors)

    def grouped(self, keys: Array) -> Iterator[tuple[int, "Faces", Array | slice]]:
        """Each key in (faces,) `keys`, with its faces and where their corners are in `corners`."""
        if len(keys) and keys.min() == keys.max():
            yield int(keys[0]), self, slice(None)
            return
        order = np.argsort(keys, kind="stable")
        distinct, firsts = np.unique(keys[order], return_index=True)
        for key, rows in zip(distinct.tolist(), np.split(order, firsts)[1:], strict=True):
            yield key, *self.take(rows)

    def take(self, rows: Array) -> tuple["Faces", Array]:
        """These faces, and where their corners are in `corners`."""
        places = ranges(self._starts[rows], self.sides[rows])
        return Faces(self.corners[places], self.sides[rows], None if self.colors is None else self.colors[rows]), places

    @cached
    def _starts(self) -> Array:
        starts: Array = np.cumsum(self.sides) - self.sides
        return starts


def meshes_of(
    vertices: Vertices, faces: Faces | None, material: Material | None = None, crease_angle: float = 40.0
) -> list[Mesh]:
    """A mesh for each kind among the faces: triangles, lines, points. With None, the vertices are a point cloud."""

    def mesh(corners: Array | None, sides: Array | None = None, colors: Array | None = None) -> Mesh:
        return Mesh(
            *(vertices.positions, corners, vertices.normals, vertices.uv, vertices.colors, material),
            face_colors=colors,
            uv2=vertices.uv2,
            tangents=vertices.tangents,
            sides=sides,
            crease_angle=crease_angle,
            copy=False,
            quiet=True,
        )

    if faces is None:
        return [mesh(None)]
    if not len(faces.corners):
        return []
    # MeshLab writes white faces beside coloured vertices, or the same colours in both; they must not multiply.
    if vertices.colors is not None and faces.colors is not None:
        if is_filler(vertices.colors):
            vertices = replace(vertices, colors=None)
        else:
            faces = replace(faces, colors=None)
    if faces.sides.min() == 3 == faces.sides.max():
        return [mesh(faces.corners.reshape(-1, 3), None, faces.colors)]
    return [
        mesh(part.corners, part.sides, part.colors)
        if width == 3
        else mesh(part.corners.reshape(-1, width), None, part.colors)
        for width, part, _ in reversed(list(faces.grouped(np.minimum(faces.sides, 3))))
        if width
    ]


class Runs(NamedTuple):
    """Parts laid end to end in one mesh, as `unpacked` takes them."""

    whole: Mesh
    owners: Array
    vertex_starts: Array
    face_starts: Array

    def meshes(self, materials: Iterable[Material | None]) -> list[Mesh]:
        own = [material or self.whole.material for material in materials]
        return unpacked(self.whole, self.vertex_starts, self.face_starts, own)


def mesh_for_each(
    vertices: Vertices, faces: Faces, owners: Array, material_of: Callable[[int], Material | None]
) -> dict[int, Mesh]:
    """For thousands of small parts at once. `owners` gives each face's. All are polygons, with finite corners."""
    runs = runs_of(vertices, faces, owners)
    return dict(zip(runs.owners.tolist(), runs.meshes(map(material_of, runs.owners.tolist())), strict=True))


def runs_of(vertices: Vertices, faces: Faces, owners: Array, crease_angle: float = 40.0) -> Runs:
    if (owners[1:] < owners[:-1]).any():
        order = np.argsort(owners, kind="stable")
        faces, owners = faces.take(order)[0], owners[order]
    face_starts = np.append(0, 1 + np.flatnonzero(owners[1:] != owners[:-1]))
    distinct = owners[face_starts]
    # Each part gets its own run of vertices.
    corner_owners = np.repeat(owners, faces.sides)
    corners, originals, witness = split_seams(faces.corners, len(vertices.positions), [corner_owners])
    used = np.flatnonzero(np.bincount(corners))
    used = used[np.argsort(corner_owners[witness[used]], kind="stable")]
    numbers = np.zeros(len(originals), np.int32)
    numbers[used] = np.arange(len(used))
    vertex_starts = np.append(np.searchsorted(corner_owners[witness[used]], distinct), len(used))
    faces = replace(faces, corners=numbers.take(corners))
    (whole,) = meshes_of(vertices.take(originals[used]), faces, None, crease_angle)
    return Runs(whole, distinct, vertex_starts, np.append(face_starts, len(owners)))


def node_of(name: str, meshes: Sequence[Mesh]) -> Node:
    """A node holds one mesh, so a part with several has a child for each, named after its material or its kind."""
    for mesh in meshes:
        mesh.name = mesh.name or printable(name)
    if len(meshes) <= 1:
        return Node(name, meshes[0] if meshes else None)
    labels = (mesh.material.name if mesh.material.name not in ("", "default") else mesh.kind for mesh in meshes)
    return Node(name, children=[Node(label, mesh) for label, mesh in zip(distinct(labels), meshes, strict=True)])


def adopt(node: Node, contents: Node, budget: Budget) -> None:
    """Gives `node` the mesh and the children of `contents`, shared, with no level between."""
    budget.spend(NODE_BYTES * len(contents.edges), "the parts of its instances")
    node.mesh = contents.mesh
    for edge in contents.edges:
        node.add(edge.node)
        node.edges[-1].visible = edge.visible


def hold(node: Node, meshes: Sequence[Mesh], budget: Budget) -> Sequence[Node]:
    """Gives `node` what `node_of` would have. Returns the node that each mesh is on."""
    if len(meshes) != 1:
        adopt(node, parts := node_of(node.name, meshes), budget)
        return parts.children
    node.mesh = mesh = meshes[0]
    mesh.name = mesh.name or printable(node.name)
    return (node,)


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number added to each repeat."""
    uses: dict[str, int] = {}
    result = []
    for name in names:
        uses[name] = uses.get(name, 0) + 1
        result.append(name if uses[name] == 1 else f"{name}_{uses[name]}")
    return result


def compacted(vertices: Vertices, faces: Faces) -> tuple[Vertices, Faces]:
    """Only the vertices that these faces use, for a part of a file whose parts share one list."""
    rows, faces = renumbered(faces, len(vertices.positions))
    return vertices.take(rows), faces


def renumbered(faces: Faces, count: int) -> tuple[Array | slice, Faces]:
    """Which of `count` vertices to keep, and the faces numbered to match. A slice may keep a few that are unused."""
    if not len(faces.corners):
        return slice(0), faces
    low, high = int(faces.corners.min()), int(faces.corners.max())
    if high - low >= 2 * len(faces.corners):
        used, corners = np.unique(faces.corners, return_inverse=True)
        return used, replace(faces, corners=corners)
    # Where the part is most of the file, its vertices keep their numbers.
    if high - low > 0.9 * count:
        return slice(None), faces
    return slice(low, high + 1), replace(faces, corners=faces.corners - low)
