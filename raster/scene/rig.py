"""How a mesh's vertices follow joints and morph targets. Like a mesh, it is checked once and then cannot change."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, StaysFrozen, frozen, numbers

Morph = tuple[Array | None, Array]
"""The vertices that a target moves, or None for all, and (k, 3) their offsets."""


@dataclass(frozen=True, eq=False, init=False)
class Rig(StaysFrozen):
    """joints, weights   (n, k) for each vertex, numbered as in the node's `Skin`; or flat, with `vertices` naming whose
    morphs            each target's offsets: (n, 3), or a pair of the vertices that it moves and their (k, 3)
    morph_normals     likewise

    A vertex's weights are scaled to add up to one. One with no weight stays with the mesh's node.
    """

    starts: Array
    """Where each vertex's joints and weights start, up to the last that has any, and then their number."""
    joints: Array
    weights: Array
    joint_count: int
    morphs: tuple[Morph, ...]
    morph_normals: tuple[Morph, ...]

    def __init__(
        self,
        joints: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        morphs: Iterable[Any] | None = None,
        morph_normals: Iterable[Any] | None = None,
        *,
        vertices: ArrayLike | None = None,
    ) -> None:
        bones = numbers(np.empty((0, 0)) if joints is None else joints, "joints")
        shares = _finite(np.empty((0, 0)) if weights is None else weights, "weights")
        if vertices is None and bones.ndim == 2:
            vertices = np.broadcast_to(np.arange(len(bones))[:, None], bones.shape)
        if vertices is None or not np.shape(vertices) == bones.shape == shares.shape:
            raise ValueError(f"joints and weights must both have shape (n, k), not {bones.shape} and {shares.shape}")
        counts = shares != 0
        owners, bones = _indices(np.asarray(vertices)[counts], "vertices"), _indices(bones[counts], "joints")
        order = np.argsort(owners, kind="stable")
        vars(self).update(
            starts=frozen(np.append(0, np.cumsum(np.bincount(owners))).astype(np.int32)),
            joints=frozen(bones[order]),
            weights=frozen(shares[counts][order]),
            joint_count=int(bones.max(initial=-1)) + 1,
            morphs=tuple(map(_morph, () if morphs is None else morphs)),
            morph_normals=tuple(map(_morph, () if morph_normals is None else morph_normals)),
        )

    def check_fit(self, vertex_count: int) -> None:
        if len(self.starts) - 1 > vertex_count:
            raise ValueError(f"the rig weights {len(self.starts) - 1} vertices, but the mesh has {vertex_count}")
        for moved, offsets in (*self.morphs, *self.morph_normals):
            if len(offsets) != vertex_count if moved is None else moved.max(initial=-1) >= vertex_count:
                raise ValueError(f"a morph target does not fit the mesh's {vertex_count} vertices")


def _morph(target: Any) -> Morph:
    is_sparse = isinstance(target, tuple) and len(target) == 2 and np.ndim(target[1]) == 2
    moved = _indices(numbers(target[0], "vertices"), "a morph target's vertices") if is_sparse else None
    offsets = _finite(target[1] if is_sparse else target, "a morph target")
    if offsets.shape[1:] != (3,) or (moved is not None and moved.shape != offsets.shape[:1]):
        raise ValueError(f"a morph target must have three offsets for each of its vertices, not shape {offsets.shape}")
    return moved, offsets


def _finite(values: ArrayLike, what: str) -> Array:
    with np.errstate(over="ignore"):
        array = numbers(values, what).astype(np.float32, order="C")
    if not np.isfinite(array).all():
        raise ValueError(f"{what} must be finite")
    return frozen(array)


def _indices(values: Array, what: str) -> Array:
    if not ((values >= 0) & (values < 2**31) & (values == np.floor(values))).all():
        raise ValueError(f"{what} must be whole numbers from 0 up")
    return frozen(values.astype(np.int32))
