"""Will it print? Whether what is visible is watertight, what it encloses, and where it is not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from raster.arrays import Array, ranges
from raster.caching import memoized
from raster.scene.flat import Flat
from raster.scene.mesh import Mesh
from raster.scene.shells import Shells

_BATCH = 1 << 18
"""Triangles of small groups that are examined together."""
_MOST_REPEATS = 1 << 24
"""Triangles that may be examined again, where instances of a mesh are each joined to different others."""


class _Placed(NamedTuple):
    shells: Shells
    groups: Array
    """(instances,) which of its groups each shows."""
    world: Array
    """(instances, 4, 4)"""


@dataclass(frozen=True)
class Solidity:
    """Counted over visible instances, with vertices at one place welded.

    A closed mesh stands alone, so parts may touch. Open meshes under one transform are joined, as a solid with several
    materials needs.
    """

    watertight: bool
    """There are triangles, and each of their edges has exactly two."""
    volume: float | None
    """None unless watertight. Cavities are taken off, overlaps count twice, and reversed faces do not alter it."""
    open_edges: int
    """Those with one triangle."""
    non_manifold_edges: int
    """Those with three or more."""
    shells: int
    """Sets of triangles that hang together by their edges."""
    reversed_faces: int
    """Triangles that face into a closed shell, or against most of an open one."""
    _placed: list[_Placed] = field(repr=False, compare=False)

    def open_segments(self) -> Array:
        """(open_edges, 2, 3) in the world."""
        return self._in_world("open_edges", 2)

    def non_manifold_segments(self) -> Array:
        """(non_manifold_edges, 2, 3) in the world."""
        return self._in_world("non_manifold_edges", 2)

    def reversed_triangles(self) -> Array:
        """(reversed_faces, 3, 3) in the world."""
        return self._in_world("reversed_triangles", 3)

    def _in_world(self, name: str, corners: int) -> Array:
        found = [np.zeros((0, corners, 3))]
        for shells, groups, world in self._placed:
            # The rows are in the order of their groups.
            counts = shells.counts(rows := getattr(shells, name))
            points = shells.points[rows[ranges((np.cumsum(counts) - counts)[groups], counts[groups])]]
            matrices = np.repeat(world[:, :3], counts[groups], axis=0)
            found.append(points @ matrices[:, :, :3].transpose(0, 2, 1) + matrices[:, None, :, 3])
        return np.concatenate(found)


@memoized()
def solidity(flat: Flat) -> Solidity:
    placed = _examine(flat)

    def total(name: str) -> int:
        return sum(int(shells.counts(getattr(shells, name))[groups].sum()) for shells, groups, _ in placed)

    open_edges, non_manifold_edges, count = total("open_edges"), total("non_manifold_edges"), total("first_triangles")
    watertight = bool(count) and not (open_edges or non_manifold_edges)
    volumes = (shells.volumes[groups] @ np.abs(np.linalg.det(world[:, :3, :3])) for shells, groups, world in placed)
    volume = float(sum(volumes)) if watertight else None
    return Solidity(watertight, volume, open_edges, non_manifold_edges, count, total("reversed_triangles"), placed)


def _examine(flat: Flat) -> list[_Placed]:
    """Each mesh by itself, and then together the open ones that share a transform."""
    ids = flat.shown()
    ids = ids[np.array([mesh.kind == "triangles" for mesh in flat.meshes], bool)[flat.mesh[ids]]]
    used, mesh_of = np.unique(flat.mesh[ids], return_inverse=True)
    meshes, world = [flat.meshes[index] for index in used.tolist()], flat.world[flat.tree.instances[ids]]
    alone = list(_batches([[mesh] for mesh in meshes]))
    is_open = np.concatenate([np.zeros(0, bool), *(shells.counts(shells.open_edges) > 0 for shells in alone)])
    bodies = _bodies(meshes, mesh_of, world, np.flatnonzero(is_open[mesh_of])) if is_open.sum() > 1 else {}
    joined = list(_batches([[meshes[index] for index in body] for body in bodies]))
    # Each place where a body stands counts once, as the first of its instances.
    group_of = mesh_of.copy()
    for number, places in enumerate(bodies.values(), len(meshes)):
        group_of[places], group_of[[members[0] for members in places]] = -1, number
    placed, first = [], 0
    for shells in alone + joined:
        own = np.flatnonzero((group_of >= first) & (group_of < first + shells.count))
        placed += [_Placed(shells, group_of[own] - first, world[own])] if len(own) else []
        first += shells.count
    return placed


def _bodies(meshes: list[Mesh], mesh_of: Array, world: Array, ids: Array) -> dict[tuple[int, ...], list[list[int]]]:
    """Each set of meshes that is found under one transform, with its instances at each such place."""
    _, place, counts = np.unique((world[ids] + 0.0).reshape(-1, 16).view("V128")[:, 0], False, True, True)
    order = np.lexsort([mesh_of[ids], place])
    shared, sizes = ids[order[counts[place[order]] > 1]], counts[counts > 1].tolist()
    instances, numbers, start = shared.tolist(), mesh_of[shared].tolist(), 0
    bodies: dict[tuple[int, ...], list[list[int]]] = {}
    room = _MOST_REPEATS + sum(len(mesh.faces) for mesh in meshes)
    for size in sizes:
        body, members, start = tuple(numbers[start : start + size]), instances[start : start + size], start + size
        if body not in bodies:
            room -= sum(len(meshes[index].faces) for index in body)
        if room >= 0 or body in bodies:
            bodies.setdefault(body, []).append(members)
    return bodies


def _batches(groups: Sequence[Sequence[Mesh]]) -> Iterator[Shells]:
    first = held = 0
    for end, group in enumerate(groups, 1):
        held += sum(len(mesh.faces) + len(mesh.vertices) for mesh in group)
        if held >= _BATCH or end == len(groups):
            yield Shells(groups[first:end])
            first, held = end, 0
