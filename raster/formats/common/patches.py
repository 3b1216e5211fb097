"""Curved surfaces as polygons, laid out in the plane of their parameters u and v."""

from collections.abc import Callable, Sequence

import numpy as np

from raster.arrays import Array, ranges
from raster.formats.common.budget import Budget
from raster.formats.common.parts import Faces
from raster.scene.polygons import clip_ears

Evaluate = Callable[[Array], Array]
"""(n, 2) parameters → (n, 3) points."""

_SAG = 0.03
"""Of a segment's length, which gives a circle 32 sides."""
_NEGLIGIBLE = 1e-4
"""Of a curve's size."""
_HALVINGS = 5
_LEAST_CELLS = 4
"""Each way. A surface can twist although all its lines are straight."""
_PROBES = np.linspace(0, 1, 5)
_CELL_BYTES = 1000


def along_curves(knots: Array, points_at: Callable[[Array], Array], is_straight: bool = False) -> Array:
    """The distinct knots, and more places between them where a curve bends.

    `points_at` turns (n,) places into (n, curves, dimensions).
    """
    places = np.unique(knots)
    if is_straight:
        return places
    # A whole span may be an S, whose middle lies on its chord.
    places = np.union1d(places, (places[:-1] + places[1:]) / 2)
    for _ in range(_HALVINGS):
        ends, middles = points_at(places), (places[:-1] + places[1:]) / 2
        chords, bulges = ends[1:] - ends[:-1], points_at(middles) - ends[:-1]
        lengths = np.linalg.norm(chords, axis=2)
        fractions = (bulges * chords).sum(axis=2) / np.maximum(lengths**2, 1e-300)
        sags = np.linalg.norm(bulges - fractions[..., None] * chords, axis=2)
        bends = (sags > _SAG * lengths + _NEGLIGIBLE * np.ptp(ends, axis=(0, 1)).max()).any(axis=1)
        if not bends.any():
            break
        places = np.union1d(places, middles[bends])
    return places


def grid_lines(knots: Sequence[Array], evaluate: Evaluate) -> list[Array]:
    """The values of u, and of v, between which a surface is nearly flat. `knots` span the part that shows."""

    def lines(axis: int) -> Array:
        own, other = np.unique(knots[axis]), knots[1 - axis]
        across = other.min() + np.ptp(other) * _PROBES

        def points_at(places: Array) -> Array:
            pairs = np.stack(np.meshgrid(places, across, indexing="ij"), axis=2).reshape(-1, 2)
            return evaluate(pairs[:, ::-1] if axis else pairs).reshape(len(places), -1, 3)

        return along_curves(own if len(own) > 2 else np.linspace(own[0], own[-1], _LEAST_CELLS // 2 + 1), points_at)

    return [lines(0), lines(1)]


def whole(lines: Sequence[Array], budget: Budget) -> tuple[Array, Faces]:
    """The (n, 2) crossings of the grid lines, and the quads between them."""
    us, vs = lines
    budget.spend(_CELL_BYTES * len(us) * len(vs), "its curved surfaces")
    firsts = np.arange(len(us) * len(vs)).reshape(len(vs), len(us))[:-1, :-1].reshape(-1, 1)
    quads = firsts + np.array([0, 1, len(us) + 1, len(us)])
    return np.stack(np.meshgrid(us, vs), axis=2).reshape(-1, 2), Faces.alike(quads)


def trimmed(loops: Sequence[Array], lines: Sequence[Array], budget: Budget) -> tuple[Array, Faces]:
    """What is inside the first of some (n, 2) loops and outside the rest, in convex pieces of the grid's cells.

    They are wound as the first loop. With no `lines`, they are triangles of any size.
    """
    points = np.concatenate(loops)
    ears = clip_ears(np.pad(points, ((0, 0), (0, 1))), np.cumsum([len(loop) for loop in loops]))
    corners, sides = points[ears.reshape(-1)], np.full(len(ears), 3)
    for axis, cuts in enumerate(lines):
        corners, sides = _in_strips(corners, sides, axis, cuts, budget)
    distinct, numbers = np.unique(corners[:, 0] + 1j * corners[:, 1], return_inverse=True)
    return np.column_stack([distinct.real, distinct.imag]), Faces(numbers, sides)


def _in_strips(corners: Array, sides: Array, axis: int, cuts: Array, budget: Budget) -> tuple[Array, Array]:
    """Each convex polygon once for each strip that it reaches, and clipped to that."""
    if not len(sides):
        return corners, sides
    starts, edges = np.cumsum(sides) - sides, np.concatenate([[-np.inf], cuts[1:-1], [np.inf]])
    first = np.searchsorted(edges, np.minimum.reduceat(corners[:, axis], starts), side="right") - 1
    counts = (np.searchsorted(edges, np.maximum.reduceat(corners[:, axis], starts)) - first).clip(0)
    budget.spend(_CELL_BYTES * int(counts.sum()), "its curved surfaces")
    polygon, strip = np.repeat(np.arange(len(sides)), counts), ranges(first, counts)
    corners, sides = corners[ranges(starts[polygon], sides[polygon])], sides[polygon]
    corners, sides = _clipped(corners, sides, axis, edges[strip], 1)
    return _clipped(corners, sides, axis, edges[strip + 1], -1)


def _clipped(corners: Array, sides: Array, axis: int, limits: Array, sign: int) -> tuple[Array, Array]:
    """Sutherland and Hodgman's step, keeping what is above each polygon's limit, or below it if `sign` is −1."""
    ends, limit = np.cumsum(sides), np.repeat(limits, sides)
    following = np.arange(1, len(corners) + 1)
    following[ends - 1] = ends - sides
    height = sign * (corners[:, axis] - limit)
    crosses = np.sign(height) * np.sign(height[following]) < 0
    # From the corner that is lower along the axis, so that two polygons find the same point on their shared edge.
    is_rising = (corners[:, axis] < corners[following, axis])[:, None]
    low, high = np.where(is_rising, corners, corners[following]), np.where(is_rising, corners[following], corners)
    with np.errstate(all="ignore"):
        crossings = low + (high - low) * ((limit - low[:, axis]) / (high - low)[:, axis])[:, None]
    crossings[:, axis] = limit
    kept = np.column_stack([height >= 0, crosses])
    return np.stack([corners, crossings], axis=1)[kept], np.add.reduceat(kept.sum(axis=1), ends - sides)
