"""Skins and blend shapes as FBX and USD give them: for the points of a whole mesh, and with in-betweens."""

from collections.abc import Iterable, Sequence

import numpy as np

from raster.arrays import Array, ranges
from raster.formats.common.attributes import Piece
from raster.formats.common.budget import Budget
from raster.scene.rig import Rig

Moves = tuple[Array, Array]
"""Some of a mesh's points, and a row for each."""
Influences = tuple[Array, Array, Array]
"""Points, joints and weights, in threes."""


def rig_of(
    piece: Piece, influences: Influences | None, offsets: Sequence[Moves], turns: Sequence[Moves], budget: Budget
) -> Rig:
    """`offsets` and `turns` move each shape's points and their normals. Points that the piece lacks are left out."""
    order = np.argsort(piece.origins, kind="stable")
    copies = np.append(np.bincount(piece.origins), 0)
    starts = np.cumsum(copies) - copies

    def spread(points: Array, *columns: Array) -> tuple[Array, ...]:
        """To each copy of each point."""
        points = points.astype(np.intp).clip(-1, len(copies) - 1)
        counts = copies[points]
        budget.spend(1000 + 16 * int(counts.sum()), "its skins and blend shapes")
        return order[ranges(starts[points], counts)], *(column.repeat(counts, axis=0) for column in columns)

    morphs = [spread(*moves) for moves in offsets]
    normals = [spread(*moves) for moves in turns] if any(rows.any() for _, rows in turns) else None
    vertices, joints, weights = spread(*influences) if influences else (None, None, None)
    return Rig(joints, weights, morphs, normals, vertices=vertices)


def morph_weights(amounts: Iterable[float], stops: Iterable[Array]) -> Array:
    """For the shapes of some sliders in turn. Each shape shows alone at its stop, and the plain mesh does at 0.

    Between stops, and past the last ones, the blend is linear.
    """
    return np.concatenate([_slid(amount, own) for amount, own in zip(amounts, stops, strict=True)])


def _slid(amount: float, stops: Array) -> list[float]:
    ladder = sorted([*zip(stops.tolist(), range(len(stops)), strict=True), (0.0, len(stops))])
    rung = min(max(sum(stop < amount for stop, _ in ladder), 1), len(stops))
    (low, below), (high, above) = ladder[rung - 1 : rung + 1]
    weights = [0.0] * len(ladder)
    if high > low:
        weights[above] = (amount - low) / (high - low)
        weights[below] = 1 - weights[above]
    return weights[:-1]
