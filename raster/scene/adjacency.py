"""Which triangles meet along which edges. Half-edge 3t + k runs from corner k of triangle t to its next corner."""

from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.types import I32, U8


class Adjacency(NamedTuple):
    uses: Array
    """(3t,) how many triangles have the edge, at one of its half-edges, and 0 at the others."""
    patch: Array
    """(t,) the first triangle that is reached across edges with exactly two."""
    is_flipped: Array
    """(t,) whether it is wound against that triangle."""
    shell: Array
    """(t,) the first triangle that is reached across any edges."""
    leaders: Array
    """(3t,) the half-edge that holds each one's count in `uses`."""


def adjacency(triangles: Array, vertex_count: int) -> Adjacency:
    """For (t, 3) int32, each with three different vertices."""
    corners, (leaders, uses) = triangles.ravel(), matched_edges(triangles, vertex_count)
    patch, is_flipped = np.arange(len(triangles), dtype=np.int32), np.zeros(len(triangles), np.uint8)
    _connect(corners, leaders, uses, 2, patch, is_flipped)
    shell = patch
    if (most := int(uses.max(initial=0))) > 2:
        _connect(corners, leaders, uses, most, shell := patch.copy(), np.zeros_like(is_flipped))
    return Adjacency(uses, patch, is_flipped.view(bool), shell, leaders)


def matched_edges(triangles: Array, vertex_count: int) -> tuple[Array, Array]:
    """(3t,) for each half-edge, the one that leads those of its edge; and `Adjacency.uses`."""
    leaders, uses = np.empty(triangles.size, np.int32), np.zeros(triangles.size, np.int32)
    heads, latest = np.full((2, vertex_count), -1, np.int32)
    _match_edges(triangles.ravel(), heads, np.empty_like(leaders), latest, leaders, uses)
    return leaders, uses


def ends_of(triangles: Array, half_edges: Array) -> Array:
    """(n,) → (n, 2) vertices."""
    return np.stack([triangles.take(half_edges), triangles.take(half_edges + np.where(half_edges % 3 == 2, -2, 1))], 1)


@device
def _ends(corners: I32, half: int) -> tuple[int, int]:
    """The lower vertex first."""
    start, end = corners[half], corners[half - 2 if half % 3 == 2 else half + 1]
    return min(start, end), max(start, end)


@kernel
def _match_edges(corners: I32, heads: I32, links: I32, latest: I32, leaders: I32, uses: I32) -> None:
    """Gives the half-edges of each edge one leader among them, which counts them."""
    # Chain together the half-edges that have the same lower vertex.
    for half in range(len(corners)):
        low, _ = _ends(corners, half)
        links[half], heads[low] = heads[low], half
    # Within a chain, the higher vertex tells the edge, and remembers its leader.
    for low in range(len(heads)):
        half = heads[low]
        while half >= 0:
            _, high = _ends(corners, half)
            if latest[high] < 0 or _ends(corners, latest[high])[0] != low:
                latest[high] = half
            leaders[half] = latest[high]
            uses[latest[high]] += 1
            half = links[half]


@device
def _root(parents: I32, flips: U8, face: int) -> tuple[int, int]:
    """And whether the face is wound against it. Halves the path on the way (Tarjan and van Leeuwen 1984)."""
    flip = 0
    while parents[face] != face:
        flips[face] ^= flips[parents[face]]
        parents[face] = parents[parents[face]]
        flip, face = flip ^ flips[face], parents[face]
    return face, flip


@kernel
def _connect(corners: I32, leaders: I32, uses: I32, most: int, parents: I32, flips: U8) -> None:
    """Union-find over triangles, across edges with up to `most`. Each ends up pointing at its set's first."""
    for half in range(len(corners)):
        other = leaders[half]
        if other != half and uses[other] <= most:
            one, one_flip = _root(parents, flips, half // 3)
            two, two_flip = _root(parents, flips, other // 3)
            if one != two:
                # Neighbours that are wound alike cross their edge in opposite directions.
                parents[max(one, two)] = min(one, two)
                flips[max(one, two)] = one_flip ^ two_flip ^ (corners[half] == corners[other])
    for face in range(len(parents)):
        flips[face] ^= flips[parents[face]]
        parents[face] = parents[parents[face]]
