"""The shells of groups of meshes: where they are open, how they are wound, and what they enclose."""

from collections.abc import Sequence

import numpy as np

from raster.arrays import Array, cross
from raster.caching import cached
from raster.scene.adjacency import adjacency, ends_of
from raster.scene.mesh import Mesh
from raster.scene.packs import Pack
from raster.scene.weld import weld

_CHUNK = 1 << 14
_MOST_PAIRS = 10**8
"""Of shells to test for lying inside one another. Past it, every inward shell is taken for a cavity."""


class Shells:
    """Vertices at one place are welded within each group. The figures have a row for each group."""

    def __init__(self, groups: Sequence[Sequence[Mesh]]) -> None:
        pack, self.count = Pack([mesh for group in groups for mesh in group]), len(groups)
        starts = pack.vertex_starts[np.cumsum([0, *map(len, groups)])]
        self.points = pack.joined("vertices")
        self.group = np.repeat(np.arange(self.count), np.diff(starts))
        """Of each vertex."""
        triangles = welded(self.points, starts).take(pack.faces)
        a, b, c = triangles.T
        self.triangles = triangles.compress((a != b) & (b != c) & (c != a), axis=0)
        self._joins = adjacency(self.triangles, len(self.points))
        self.open_edges = ends_of(self.triangles, np.flatnonzero(self._joins.uses == 1))
        self.non_manifold_edges = ends_of(self.triangles, np.flatnonzero(self._joins.uses > 2))
        self.first_triangles = self.triangles[self._joins.shell == np.arange(len(self.triangles))]
        """One for each shell."""

    def counts(self, rows: Array) -> Array:
        """How many of these edges or triangles each group has."""
        return np.bincount(self.group[rows[:, 0]], minlength=self.count)

    @cached
    def volumes(self) -> Array:
        """Of the closed shells, less their cavities."""
        _, volumes, turns = self._orientation
        return np.bincount(self._patch_groups, volumes * turns, self.count)

    @cached
    def reversed_triangles(self) -> Array:
        """(n, 3) those that face into a closed shell, or against most of an open one."""
        numbers, _, turns = self._orientation
        return self.triangles.compress(self._joins.is_flipped != (turns < 0)[numbers], axis=0)

    @cached
    def _firsts(self) -> Array:
        """The first triangle of each patch."""
        return np.flatnonzero(self._joins.patch == np.arange(len(self.triangles)))

    @property
    def _patch_groups(self) -> Array:
        groups: Array = self.group[self.triangles[self._firsts, 0]]
        return groups

    @cached
    def _orientation(self) -> tuple[Array, Array, Array]:
        """Each triangle's patch; and each patch's volume, wound as its first triangle, and −1 where that is wrong."""
        joins, count = self._joins, len(self._firsts)
        numbers = np.searchsorted(self._firsts, joins.patch)
        # A patch is closed if each of its half-edges is one of a pair.
        pairs = np.bincount(numbers, (joins.uses == 2).reshape(-1, 3) @ np.ones(3, np.uint8), count)
        sizes = np.bincount(numbers, minlength=count)
        is_closed = 2 * pairs == 3 * sizes
        turns = np.where(2 * np.bincount(numbers, joins.is_flipped, count) > sizes, -1, 1)
        volumes = np.zeros(count)
        if is_closed.any():
            cones = _cone_volumes(self.points, self.triangles, self.triangles[joins.patch, 0])
            volumes = np.bincount(numbers, np.where(joins.is_flipped, -cones, cones), count) * is_closed
            is_cavity = self._cavities(numbers, volumes * turns)
            turns = np.where(volumes == 0, turns, np.where((volumes < 0) == is_cavity, 1, -1))
        return numbers, volumes, turns

    def _cavities(self, numbers: Array, volumes: Array) -> Array:
        """Those wound against their group's largest shell, and within the box of one that is wound with it."""
        groups, largest = self._patch_groups, np.zeros(self.count)
        order = np.argsort(np.abs(volumes))
        largest[groups[order]] = volumes[order]
        agreement = np.sign(volumes) * np.sign(largest[groups])
        is_cavity: Array = agreement < 0
        inner, outer = np.flatnonzero(is_cavity), np.flatnonzero(agreement > 0)
        if 0 < len(inner) * len(outer) <= _MOST_PAIRS:
            low, high = np.full((3, len(volumes)), np.inf), np.full((3, len(volumes)), -np.inf)
            for axis in range(3):
                a, b, c = self.points[:, axis].astype(np.float64).take(self.triangles.T)
                np.minimum.at(low[axis], numbers, np.minimum(np.minimum(a, b), c))
                np.maximum.at(high[axis], numbers, np.maximum(np.maximum(a, b), c))
            lows, highs, owners = low[:, outer], high[:, outer], groups[outer]
            for each in inner.tolist():
                holds = ((lows <= low[:, each, None]) & (highs >= high[:, each, None])).all(axis=0)
                is_cavity[each] = (holds & (owners == groups[each])).any()
        return is_cavity


def welded(points: Array, starts: Array) -> Array:
    """For each vertex, the first of its group that is at its place."""
    axes = np.array(points.T, np.float64, order="C")
    axes[~np.isfinite(axes)] = np.nan
    low, high = (extreme.reduceat(axes, starts[:-1], axis=1) for extreme in (np.fmin, np.fmax))
    middles, sizes = (low + high) / 2, np.maximum((high - low).max(axis=0), 1e-300)
    if len(sizes) > 1:
        middles, sizes = np.repeat(middles, np.diff(starts), axis=1), np.repeat(sizes, np.diff(starts))
    axes -= middles
    axes /= sizes
    # What is not finite is in no face, and is put out of the way.
    return weld(np.ascontiguousarray(np.fmin(axes, 1, out=axes).T, np.float32), starts)


def _cone_volumes(points: Array, triangles: Array, apexes: Array) -> Array:
    """Signed, between each triangle and its apex. An apex on the shell keeps the sum exact far from the origin."""
    volumes = np.empty(len(triangles))
    for rows in (slice(start, start + _CHUNK) for start in range(0, len(triangles), _CHUNK)):
        apex = points.take(apexes[rows], axis=0).astype(np.float64)
        a, b, c = ((points.take(corner, axis=0) - apex).T for corner in triangles[rows].T)
        volumes[rows] = (cross(a, b) * c).sum(axis=0) / 6
    return volumes
