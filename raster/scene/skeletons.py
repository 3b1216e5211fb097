"""Where the joints of each skinned instance are, and the matrices that they give its vertices."""

from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.camera.transforms import IDENTITY
from raster.scene.flat import Flat
from raster.scene.tree import Tree

_SIGNIFICANT_BITS = 32
"""Of a joint's matrix. The rest is rounding, which would keep copies in one pose from sharing a shape."""


class Skeletons(NamedTuple):
    """The joints of each skinned instance, end to end."""

    spans: dict[int, slice]
    """By the instance's row."""
    holders: Array
    """The instances' rows."""
    anchors: Array
    """The lowest row at or above each, that has one of its joints below it."""
    owner: Array
    """(joints,) the index in `holders`."""
    joints: Array
    """(joints,) rows, or −1 for a node that is not in the scene."""
    inverse_binds: Array


@memoized()
def skeletons_of(tree: Tree) -> Skeletons:
    which, holders = tree.rows_within(tree.numbers_of(tree.skins))
    skins = list(tree.skins.values())
    numbers = {skin: tree.numbers_of(skin.joints) for skin in set(skins)}
    used = [skins[index] for index in which.tolist()]
    starts = np.cumsum([0, *(len(skin.joints) for skin in used)])
    owner = np.repeat(np.arange(len(used)), np.diff(starts))
    nodes = np.concatenate([np.empty(0, np.int64), *(numbers[skin] for skin in used)])
    # A joint may have many instances. The right one is the holder's nearest relative, so climb until one is below.
    joints, tops, waiting = np.full(len(nodes), -1), holders[owner], np.flatnonzero(nodes >= 0)
    anchors = np.zeros(len(holders), np.int64)
    while len(waiting):
        found, rows = tree.rows_within(nodes[waiting], tops[waiting])
        found, first = np.unique(found, return_index=True)
        joints[waiting[found]] = rows[first]
        np.maximum.at(anchors, owner[waiting[found]], tops[waiting[found]])
        waiting = np.delete(waiting, found)
        tops[waiting] = tree.parent[tops[waiting]]
    spans = dict(zip(holders.tolist(), map(slice, starts.tolist(), starts[1:].tolist()), strict=True))
    inverse_binds = np.concatenate([np.empty((0, 4, 4)), *(skin.inverse_binds for skin in used)])
    return Skeletons(spans, holders, anchors, owner, joints, inverse_binds)


def palettes_of(flat: Flat, skeletons: Skeletons) -> Array:
    """(joints, 3, 4) from each mesh's bind pose to its node's space.

    Only its joints place a skinned mesh, so the transforms of the nodes above it are undone. Those of the edges
    are not, so that it can be dragged.
    """
    if not len(skeletons.holders):
        return np.empty((0, 3, 4))
    tree, rows, anchors = flat.tree, skeletons.holders.copy(), skeletons.anchors
    unedited = np.tile(IDENTITY, (len(rows), 1, 1))
    while len(below := np.flatnonzero(rows > anchors)):
        unedited[below] = flat.own_transforms(rows[below])[0] @ unedited[below]
        rows[below] = tree.parent[rows[below]]
    holders = flat.world[anchors] @ unedited
    with np.errstate(all="ignore"):
        holders[~(abs(np.linalg.det(holders)) > 0)] = IDENTITY
        palettes = np.linalg.inv(holders)[skeletons.owner] @ flat.world[skeletons.joints] @ skeletons.inverse_binds
    palettes[skeletons.joints < 0] = IDENTITY
    # Each skeleton is rounded to a step for its translations, and another for the rest.
    starts = [span.start for span in skeletons.spans.values()]
    scale = np.maximum.reduceat(abs(palettes[:, :3]), starts).max(axis=1)
    scale[:, :3] = scale[:, :3].max(axis=1, keepdims=True)
    step = np.ldexp(1.0, np.frexp(scale * 1.1)[1] - _SIGNIFICANT_BITS)[skeletons.owner, None]
    with np.errstate(all="ignore"):
        rounded: Array = np.rint(palettes[:, :3] / step) * step + 0.0
    return rounded
