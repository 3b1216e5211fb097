"""Small meshes laid end to end, so that one pass over arrays serves thousands of them with no Python for each."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from operator import attrgetter

import numpy as np

from raster.arrays import Array
from raster.caching import cached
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
        if len(self.meshes) == 1:
            return self.meshes[0].bounds[None]
        is_used = np.zeros(self.vertex_starts[-1], bool)
        is_used[self.faces.ravel().astype(np.intp)] = True
        axes = np.ascontiguousarray(self.joined("vertices").T)
        if not is_used.all():
            axes[:, ~is_used] = np.nan
        ends = [extreme.reduceat(axes, self.vertex_starts[:-1], axis=1) for extreme in (np.fmin, np.fmax)]
        return np.array(ends, np.float64).transpose(2, 0, 1)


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
        for members in (*indices[is_large, None], *np.split(small, cuts)):
            if len(members):
                yield members, Pack([meshes[index] for index in members.tolist()])


def bounds_of(meshes: Sequence[Mesh]) -> Array:
    """(meshes, 2, 3), for meshes that have faces."""
    bounds = np.empty((len(meshes), 2, 3))
    for members, pack in packs_of(meshes):
        bounds[members] = pack.bounds
    return bounds
