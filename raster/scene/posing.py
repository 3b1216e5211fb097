"""Laying clips over a scene at rest. The graph is never written to, so edits, undo and saving know nothing of poses."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from raster.arrays import Array, ranges
from raster.caching import memoized
from raster.scene.affine import composed, decomposed
from raster.scene.binding import Binding, binding_of
from raster.scene.clips import Driven, Pose
from raster.scene.flat import Flat
from raster.scene.graph import Node
from raster.scene.tree import Tree

_Values = tuple[Array, Array, Array]
"""Of one part: rows, which morph target, and a row of numbers for each."""
_TRANSFORM_PARTS = ("translation", "rotation", "stretch")


@dataclass(frozen=True, eq=False)
class Overlay:
    rows: Array
    """In order. The next two have an entry for each."""
    transforms: Array
    switches: Array
    weights: dict[int, dict[int, float]]
    """By row, and then by morph target."""
    extents: dict[int, float]
    """Of the cameras at these rows."""

    def find(self, rows: Array) -> tuple[Array, Array]:
        """Which of these rows it has, and where."""
        at = np.minimum(np.searchsorted(self.rows, rows), len(self.rows) - 1)
        is_posed = self.rows[at] == rows
        return is_posed, at[is_posed]


def posed(rest: Flat, pose: Pose) -> Flat:
    parts: dict[str, list[_Values]] = defaultdict(list)
    owners = _owners(rest.tree, tuple(pose))
    for clip in dict.fromkeys(clip for clip, _ in pose.values() if clip):
        # NaN where another clip plays, and last for the rows where none does.
        times = np.array([*(seconds if other is clip else np.nan for other, seconds in pose.values()), np.nan])
        for part, values in _sampled(rest.tree, binding_of(rest.tree, clip), times, owners):
            if len(values[0]):
                parts[part].append(values)
    if not parts:
        return rest
    return rest.overlaid(_overlay(rest, {part: _joined(values) for part, values in parts.items()}))


@memoized(keep=4)
def _owners(tree: Tree, nodes: tuple[Node | None, ...]) -> Array:
    """(rows,) the index of the lowest of these nodes at or above each row, or −1. None is above the root."""
    owners = np.full(len(tree.edge), nodes.index(None) if None in nodes else -1)
    which, rows = tree.rows_within(tree.numbers_of(nodes))  # type: ignore[arg-type]
    for row, owner in sorted(zip(rows.tolist(), which.tolist(), strict=True)):
        owners[row : row + tree.size[row]] = owner
    return owners


def _sampled(tree: Tree, binding: Binding, times: Array, owners: Array) -> Iterator[tuple[str, _Values]]:
    for part, (tracks, runs, rows, clocks, columns) in binding.targets.items():
        seconds = times[owners[rows]]
        plays = ~np.isnan(seconds)
        yield part, (rows[plays], columns[plays], tracks.at(runs[plays], binding.times(clocks[plays], seconds[plays])))
    for driver, tops, clocks in binding.drivers:
        # Each row under each top has a time. The driver is asked once for each different one.
        under, top = ranges(tops, tree.size[tops]), np.repeat(np.arange(len(tops)), tree.size[tops])
        seconds = binding.times(clocks[top], times[owners[under]])
        for moment in np.unique(seconds[~np.isnan(seconds)]).tolist():
            yield from _driven(tree, driver(moment), under[seconds == moment])


def _driven(tree: Tree, driven: Driven, rows: Array) -> Iterator[tuple[str, _Values]]:
    nodes, transforms, weights, switches = driven
    rows = rows[np.argsort(tree.node[rows])]
    weighted = [(node, *each) for node, listed in weights.items() for each in enumerate(np.ravel(listed))]
    for part, entries in {
        "matrix": [(node, 0, matrix) for node, matrix in zip(nodes, transforms, strict=True)],
        "weights": weighted,
        "visible": [(node, 0, is_on) for node, is_on in switches.items()],
    }.items():
        if entries:
            whose, columns, values = zip(*entries, strict=True)
            first, end = np.searchsorted(tree.node[rows], np.add.outer((0, 1), tree.numbers_of(whose)))
            which = np.repeat(np.arange(len(entries)), end - first)
            numbers = np.array(values, np.float64).reshape(len(entries), -1)
            yield part, (rows[ranges(first, end - first)], np.take(columns, which), numbers[which])


def _joined(values: list[_Values]) -> _Values:
    rows, columns, numbers = map(np.concatenate, zip(*values, strict=True))
    return rows, columns, numbers


def _overlay(rest: Flat, parts: dict[str, _Values]) -> Overlay:
    rows = _distinct([values[0] for values in parts.values()], len(rest.world))
    at = {part: np.searchsorted(rows, values[0]) for part, values in parts.items()}
    transforms, switches = rest.own_transforms(rows)
    if keyed := [part for part in _TRANSFORM_PARTS if part in parts]:
        pieces = dict(zip(_TRANSFORM_PARTS, map(np.copy, _rest_pieces(rest, rows.tobytes())), strict=True))
        for part in keyed:
            pieces[part].reshape(len(rows), -1)[at[part]] = parts[part][2]
        moved = _distinct([at[part] for part in keyed], len(rows))
        transforms[moved] = composed(*(piece[moved] for piece in pieces.values()))
    if "matrix" in parts:
        transforms[at["matrix"]] = parts["matrix"][2].reshape(-1, 4, 4)
    if "visible" in parts:
        switches[at["visible"]] = parts["visible"][2][:, 0] >= 0.5
    weights: dict[int, dict[int, float]] = {}
    for row, target, weight in _listed(parts.get("weights")):
        weights.setdefault(row, {})[target] = weight
    extents = {row: extent for row, _, extent in _listed(parts.get("extent")) if extent > 0}
    return Overlay(rows, transforms, switches, weights, extents)


def _listed(values: _Values | None) -> Iterable[tuple[int, int, float]]:
    return () if values is None else zip(*(each.ravel().tolist() for each in values), strict=True)


def _distinct(indices: list[Array], count: int) -> Array:
    """In order. Quicker than np.unique."""
    is_named = np.zeros(count, bool)
    is_named[np.concatenate(indices)] = True
    return np.flatnonzero(is_named)


@memoized()
def _rest_pieces(rest: Flat, rows: bytes) -> tuple[Array, ...]:
    """For the parts of a transform that have no keys."""
    edges, which = np.unique(rest.tree.edge[np.frombuffer(rows, np.int64)], return_inverse=True)
    return tuple(piece[which] for piece in decomposed(rest.node_transforms[edges]))
