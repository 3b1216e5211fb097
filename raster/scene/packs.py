"""Small meshes laid end to end, so that one pass over arrays serves thousands of them with no Python for each."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from raster.arrays import Array, frozen
from raster.caching import cached
from raster.scene.extents import used_by
from raster.scene.material import Material
from raster.scene.mesh import Mesh

_PACK_SIZE = 1 << 16
"""Vertices plus faces: enough to make a call's overhead small, and few enough to stay in cache."""


class Pack:
    """Meshes of one kind. Their vertices and faces are numbered on from one mesh to the next."""

    def __init__(self, meshes: Sequence[Mesh]) -> None:
        self.meshes = meshes

    def joined(self, name: str) -> Array:
        """One of the meshes' arrays, which they all have. That of a single mesh is not copied."""
        arrays: list[Array] = list(map(attrgetter(name), self.meshes))
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    def per_vertex(self, values: Array) -> Array:
        """A value for each mesh → one for each vertex, or one that stands for all."""
        return values if len(values) == 1 else np.repeat(values, np.diff(self.vertex_starts))

    @cached
    def vertex_starts(self) -> Array:
        """(meshes + 1,)"""
        return np.cumsum([0, *[len(mesh.vertices) for mesh in self.meshes]])

    @cached
    def face_starts(self) -> Array:
        return np.cumsum([0, *[len(mesh.faces) for mesh in self.meshes]])

    @cached
    def faces(self) -> Array:
        faces = self.joined("faces")
        if len(self.meshes) > 1:
            faces += np.repeat(self.vertex_starts[:-1].astype(np.int32), np.diff(self.face_starts))[:, None]
        return faces

    @cached
    def bounds(self) -> Array:
        """(meshes, 2, 3), as `Mesh.bounds`."""
        meshes = self.meshes
        if len(meshes) == 1 or _are_measured(meshes):
            return np.array([mesh.bounds for mesh in meshes])
        bounds = _boxes(self.joined("vertices"), self.vertex_starts, ~used_by(self.faces, self.vertex_starts[-1]))
        for mesh, box in zip(meshes, bounds, strict=True):
            vars(mesh)["bounds"] = box
        return bounds


def _are_measured(meshes: Sequence[Mesh]) -> bool:
    return all("bounds" in vars(mesh) for mesh in meshes)


def _boxes(vertices: Array, starts: Array, left_out: Array | None = None) -> Array:
    axes = np.array(vertices.T, order="C")
    extremes: tuple[np.ufunc, np.ufunc] = np.minimum, np.maximum
    if left_out is not None and left_out.any():
        axes[:, left_out], extremes = np.nan, (np.fmin, np.fmax)
    ends = np.array([extreme.reduceat(axes, starts[:-1], axis=1) for extreme in extremes], np.float64)
    return frozen(ends.transpose(2, 0, 1))


def packs_of(
    meshes: Sequence[Mesh], kind: Callable[[Mesh], Hashable] = attrgetter("kind")
) -> Iterator[tuple[Array, Pack]]:
    """Packs of meshes that are alike in `kind`, each with its meshes' positions. A large mesh is alone in its pack."""
    alike: dict[Hashable, list[int]] = {}
    for index, key in enumerate(map(kind, meshes)):
        alike.setdefault(key, []).append(index)
    sizes = np.array([len(mesh.vertices) + len(mesh.faces) for mesh in meshes])
    for indices in map(np.array, alike.values()):
        is_large = sizes[indices] > _PACK_SIZE // 2
        small = indices[~is_large]
        cuts = 1 + np.flatnonzero(np.diff(np.cumsum(sizes[small]) // _PACK_SIZE))
        for members in (*indices[is_large, None], *(np.split(small, cuts) if len(cuts) else [small])):
            if len(members):
                yield members, Pack([meshes[index] for index in members.tolist()])


def unpacked(whole: Mesh, vertex_starts: Array, face_starts: Array, materials: Sequence[Material]) -> list[Mesh]:
    """The meshes that a reader has laid end to end in one, so that it checked and triangulated them all at once.

    The starts are (meshes + 1,), and count faces as they were given. No mesh is empty, and no face was left out.
    """
    rows = face_starts if whole.polygons is None else np.searchsorted(whole.polygons, face_starts)
    owners = np.repeat(np.arange(len(materials)), np.diff(rows))
    faces = whole.faces - vertex_starts.astype(np.int32)[owners, None]
    if faces.min() < 0 or (faces >= np.diff(vertex_starts)[owners, None]).any():
        raise ValueError("a face names a vertex of another mesh")
    polygons = None if whole.polygons is None else whole.polygons - face_starts.astype(np.int32)[owners]
    of_faces = {"faces": faces, "polygons": polygons, "face_colors": whole.face_colors}
    of_vertices = {name: getattr(whole, name) for name in ("vertices", "normals", "tangents", "uv", "uv2", "colors")}
    columns: dict[str, Sequence[object]] = {"material": materials}
    columns["reach"] = np.maximum.reduceat(np.abs(whole.vertices).ravel(), 3 * vertex_starts[:-1]).tolist()
    for arrays, starts in ((of_faces, rows.tolist()), (of_vertices, vertex_starts.tolist())):
        spans = list(map(slice, starts, starts[1:]))
        columns |= {
            name: list(map(frozen(each).__getitem__, spans)) for name, each in arrays.items() if each is not None
        }
    meshes, shared = [object.__new__(Mesh) for _ in materials], whole.__getstate__()
    for mesh, row in zip(meshes, zip(*columns.values(), strict=True), strict=True):
        object.__setattr__(mesh, "__dict__", shared | dict(zip(columns, row, strict=False)))
    return meshes


def moved_together(pack: Pack, vertices: Array, normals: Array | None, tangents: Array | None) -> list[Mesh]:
    """As `with_vertices` for each mesh, from arrays of the right types and shapes for the whole pack."""
    starts, boxes = pack.vertex_starts.tolist(), _boxes(vertices, pack.vertex_starts)
    whole = {"vertices": vertices, "normals": normals, "tangents": tangents}
    arrays = [(name, frozen(array)) for name, array in whole.items() if array is not None]
    moved = []
    for mesh, rows, box, reach in zip(
        pack.meshes, map(slice, starts, starts[1:]), boxes, abs(boxes).max(axis=(1, 2)).tolist(), strict=True
    ):
        own: dict[str, Any] = {name: array[rows] for name, array in arrays}
        is_usual = math.isfinite(reach) and mesh.reach and not mesh.left_out and mesh.used_vertices is mesh.vertices
        moved.append(mesh._reshaped(**own, reach=reach, bounds=box) if is_usual else mesh.with_vertices(**own))
    return moved


def bounds_of(meshes: Sequence[Mesh]) -> Array:
    """(meshes, 2, 3), for meshes that have faces."""
    if _are_measured(meshes):
        return np.array([mesh.bounds for mesh in meshes]).reshape(-1, 2, 3)
    bounds = np.empty((len(meshes), 2, 3))
    for members, pack in packs_of(meshes):
        bounds[members] = pack.bounds
    return bounds
