"""Filling loops that may nest, overlap and cross: a sweep cuts the plane into trapezoids, each shown by one loop.

A point is in a body if that body's loops wind round it. Of the outer loops that hold it, the smallest shows, so a part
sunk in another is seen whole.
"""

import numpy as np

from raster.arrays import Array, ranges
from raster.jit.kernel import device, kernel
from raster.jit.struct import Struct
from raster.jit.types import F64, I64, F64x2, I64x2
from raster.pipeline.section.loops import Loops

_X0, _Y0, _X1, _Y1 = range(4)
_LOOP, _WINDING, _COLUMN = range(3)
_LEFT, _RIGHT, _LABEL = range(3)
_TOUCHING, _THINNEST = 1e-8, 2e-5
"""In sizes of the section: how far edges may cross unnoticed, and the least height given to a slab at a crossing."""
_MANY_EDGES = 32
_MOST_TRAPEZOIDS = 1 << 23


class _Sweep(Struct):
    edges: F64x2
    """Each from its lower end, in order of column and then height."""
    facts: I64x2
    areas: F64
    bodies: I64
    least_windings: I64
    """For each loop."""
    active: I64
    places: F64
    """For each edge, its x in the middle of the slab."""
    latest: I64
    """For each edge, the last trapezoid that has it on the left."""
    loop_windings: I64
    body_windings: I64
    around: I64
    """The loops that wind round the place that the sweep is at."""
    sides: I64x2
    levels: F64x2
    count: int


def filled(loops: Loops, bodies: Array, has_backs: Array) -> tuple[Array, Array, Array]:
    """Points, triangles and each triangle's loop, for loops about 1 across.

    An inward loop with nothing round it is a solid turned inside out if it `has_backs`, and otherwise a room.
    """
    points, starts = loops.points, loops.starts
    loop, following = np.repeat(np.arange(len(bodies)), np.diff(starts)), np.arange(1, len(points) + 1)
    following[starts[1:] - 1] = starts[:-1]
    (x0, y0), (x1, y1) = points.T, points[following].T
    areas = np.bincount(loop, (x0 + x1) * (y1 - y0) / 2)
    edges = np.where((y0 < y1)[:, None], np.column_stack([x0, y0, x1, y1]), np.column_stack([x1, y1, x0, y0]))
    facts = np.column_stack([loop, np.where(y0 < y1, -1, 1), _columns(x0, starts)[loop]])
    order = np.lexsort([edges[:, _Y0], facts[:, _COLUMN]])
    order = order[(y0 != y1)[order]]
    sweep = _Sweep(edges=edges[order], facts=facts[order], areas=areas, bodies=bodies, places=np.empty(len(order)))
    sweep.least_windings = np.where(has_backs, -len(points), 1)
    sweep.active, sweep.around = np.empty((2, len(points)), np.int64)
    room = 2 * len(points)
    while not sweep.count or sweep.count > len(sweep.sides):
        if room > _MOST_TRAPEZOIDS:
            raise ValueError(f"the section's caps need more pieces than the limit of {_MOST_TRAPEZOIDS:,}")
        sweep.sides, sweep.levels, sweep.count = np.zeros((room, 3), np.int64), np.zeros((room, 2)), 1
        sweep.latest, sweep.loop_windings, sweep.body_windings = (
            np.zeros(count, np.int64) for count in (len(order), len(bodies), bodies.max() + 1)
        )
        _sweep(sweep)
        room *= 4
    return _triangles(sweep.edges, sweep.sides[1 : sweep.count], sweep.levels[1 : sweep.count])


def _columns(x: Array, starts: Array) -> Array:
    """Numbers the loops so that those of different columns share no x, and can be swept apart."""
    lows, highs = np.minimum.reduceat(x, starts[:-1]), np.maximum.reduceat(x, starts[:-1])
    order, columns = np.argsort(lows), np.empty(len(lows), np.int64)
    columns[order] = np.cumsum(lows[order] > np.append(-np.inf, np.maximum.accumulate(highs[order])[:-1]))
    return columns


def _triangles(edges: Array, sides: Array, levels: Array) -> tuple[Array, Array, Array]:
    """Each trapezoid takes in every corner that lies on its bottom or its top, or there would be cracks."""
    x0, y0, x1, y1 = edges[sides[:, None, :2]].transpose(3, 0, 1, 2)
    y = levels[:, :, None]
    x = np.where(y == y1, x1, x0 + (x1 - x0) * ((y - y0) / (y1 - y0)))
    places, corners = np.unique((y + 1j * x).ravel(), return_inverse=True)
    (low_left, low_right), (high_left, high_right) = corners.reshape(-1, 2, 2).transpose(1, 2, 0)
    below, above = np.maximum(low_right - low_left, 0), np.maximum(high_right - high_left, 0)
    lows, highs = ranges(low_left, below), ranges(high_left, above)
    triangles = np.hstack([[lows, lows + 1, high_left.repeat(below)], [highs + 1, highs, low_right.repeat(above)]])
    labels = np.append(sides[:, _LABEL].repeat(below), sides[:, _LABEL].repeat(above))
    return np.column_stack([places.imag, places.real]), triangles.T, labels


@device
def _x_at(edges: F64x2, edge: int, y: float) -> float:
    share = (y - edges[edge, _Y0]) / (edges[edge, _Y1] - edges[edge, _Y0])
    return float(edges[edge, _X0] + (edges[edge, _X1] - edges[edge, _X0]) * share)


@device
def _order_slab(sweep: _Sweep, count: int, bottom: float, top: float) -> float:
    """Sorts the active edges from left to right, and returns a top below which no neighbours cross."""
    edges, active, places, lowest = sweep.edges, sweep.active, sweep.places, top
    # In a tangle, following each crossing would take minutes.
    thinnest = _THINNEST * max(count / _MANY_EDGES, 1.0)
    for rank in range(count):
        edge, place = active[rank], rank
        places[edge] = _x_at(edges, edge, (bottom + top) / 2)
        while place and places[active[place - 1]] > places[edge]:
            active[place], place = active[place - 1], place - 1
        active[place] = edge
    for rank in range(count - 1):
        below = _x_at(edges, active[rank + 1], bottom) - _x_at(edges, active[rank], bottom)
        above = 2 * (places[active[rank + 1]] - places[active[rank]]) - below
        if min(below, above) < -_TOUCHING:
            lowest = min(lowest, bottom + max((top - bottom) * below / (below - above), thinnest))
    return lowest


@device
def _shown(sweep: _Sweep, depth: int) -> int:
    """Which of the loops `around`, or −1."""
    best = -1
    for index in range(depth):
        loop = sweep.around[index]
        winding = sweep.body_windings[sweep.bodies[loop]]
        is_outer = winding >= sweep.least_windings[loop] and winding * sweep.loop_windings[loop] > 0
        if is_outer and (best < 0 or (abs(sweep.areas[loop]), best) < (abs(sweep.areas[best]), loop)):
            best = loop
    return best


@device
def _add_trapezoid(sweep: _Sweep, left: int, right: int, label: int, bottom: float, top: float) -> None:
    """Or makes the one below it taller."""
    at, sides, levels = sweep.latest[left], sweep.sides, sweep.levels
    if not (at and sides[at, _RIGHT] == right and sides[at, _LABEL] == label and levels[at, 1] == bottom):
        at = sweep.latest[left] = min(sweep.count, len(sides) - 1)
        sides[at, _LEFT], sides[at, _RIGHT], sides[at, _LABEL], levels[at, 0] = left, right, label, bottom
        sweep.count += 1
    levels[at, 1] = top


@device
def _fill_slab(sweep: _Sweep, count: int, bottom: float, top: float) -> None:
    depth, label, left = 0, -1, 0
    for rank in range(count):
        edge = sweep.active[rank]
        loop, step = sweep.facts[edge, _LOOP], sweep.facts[edge, _WINDING]
        if not sweep.loop_windings[loop]:
            sweep.around[depth], depth = loop, depth + 1
        sweep.loop_windings[loop] += step
        sweep.body_windings[sweep.bodies[loop]] += step
        if not sweep.loop_windings[loop]:
            depth -= 1
            for index in range(depth):
                if sweep.around[index] == loop:
                    sweep.around[index] = sweep.around[depth]
        shown = _shown(sweep, depth)
        if shown != label:
            if label >= 0:
                _add_trapezoid(sweep, left, edge, label, bottom, top)
            label, left = shown, edge


@kernel
def _sweep(sweep: _Sweep) -> None:
    """Trapezoid 0 stands for none. It stops when `count` passes the room that there is."""
    edges, active, count, waiting, column, bottom = sweep.edges, sweep.active, 0, 0, 0, 0.0
    while (count or waiting < len(edges)) and sweep.count <= len(sweep.sides):
        if not count:
            column, bottom = sweep.facts[waiting, _COLUMN], edges[waiting, _Y0]
        # The slab reaches to where the next edge starts or ends, or two cross.
        top = np.inf
        while waiting < len(edges) and sweep.facts[waiting, _COLUMN] == column:
            if edges[waiting, _Y0] > bottom:
                top = edges[waiting, _Y0]
                break
            active[count], count, waiting = waiting, count + 1, waiting + 1
        for rank in range(count):
            top = min(top, edges[active[rank], _Y1])
        while True:
            lowered = _order_slab(sweep, count, bottom, top)
            if not lowered < top - _TOUCHING:
                break
            top = lowered
        _fill_slab(sweep, count, bottom, top)
        bottom, left = top, 0
        for rank in range(count):
            active[left] = active[rank]
            left += edges[active[rank], _Y1] > top
        count = left
