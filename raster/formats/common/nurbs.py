"""NURBS surfaces, from their control points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.formats.common.budget import Budget
from raster.formats.common.parts import Faces, Vertices
from raster.formats.common.patches import grid_lines, whole

_HIGHEST_ORDER = 32


class Basis(NamedTuple):
    """Of one direction. Where there are more knots than the control points need, those wrap round."""

    order: int
    knots: Array

    @property
    def shown(self) -> Array:
        """The knots between which the surface lies."""
        return self.knots[self.order - 1 : len(self.knots) - self.order + 1]

    def weights(self, places: Array) -> tuple[Array, Array]:
        """For each place, (n, order) control points and their weights, by the recurrence of Cox and de Boor."""
        last = np.searchsorted(self.knots, self.shown[-1]) - 1
        span = (np.searchsorted(self.knots, places, side="right") - 1).clip(self.order - 1, last)[:, None]
        weights = np.ones((len(places), 1))
        for degree in range(1, self.order):
            right = span + 1 + np.arange(degree)
            low, high = self.knots[right - degree], self.knots[right]
            onward = weights * (places[:, None] - low) / (high - low)
            weights = np.pad(weights - onward, ((0, 0), (0, 1))) + np.pad(onward, ((0, 0), (1, 0)))
        return span - self.order + 1 + np.arange(self.order), weights


def nurbs_surface(net: Array, bases: Sequence[Basis], budget: Budget) -> tuple[Vertices, Faces]:
    """`net` is (along v, along u, 4): points, and weights that they are not yet multiplied by."""
    for basis in bases:
        is_whole = 2 <= basis.order <= min(_HIGHEST_ORDER, len(basis.knots) // 2) and np.isfinite(basis.knots).all()
        if not (net.size and is_whole and (np.diff(basis.knots) >= 0).all() and np.ptp(basis.shown) > 0):
            raise ValueError("its order or its knots make no NURBS surface")
    net = np.concatenate([net[..., :3] * net[..., 3:], net[..., 3:]], axis=2)

    def evaluate(pairs: Array) -> Array:
        (columns, across), (rows, down) = (basis.weights(each) for basis, each in zip(bases, pairs.T, strict=True))
        sums = np.zeros((len(pairs), 4))
        for row, share in zip(rows.T % len(net), down.T, strict=True):
            sums += np.einsum("n,nk,nkc->nc", share, across, net[row[:, None], columns % net.shape[1]])
        points: Array = sums[:, :3] / sums[:, 3:]
        return points

    budget.spend(10_000 * sum(len(basis.knots) for basis in bases), "its curved surfaces")
    pairs, faces = whole(grid_lines([basis.shown for basis in bases], evaluate), budget)
    return Vertices(evaluate(pairs), uv=(pairs - pairs[0]) / (pairs[-1] - pairs[0])), faces
