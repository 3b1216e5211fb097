"""Which instances may lie on others, as a label lies on a wall.

Rounding alone would decide between two such surfaces, pixel by pixel. So the later is drawn nearer by a step for each
that it may lie on, as OpenGL's polygon offset would draw it.
"""

import weakref

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.types import I32, U8, F64x2
from raster.pipeline.prepare.geometry import geometries_of
from raster.scene.flat import Flat, Tree

_HIGHEST_RANK = 7
_SEARCHED = 256
"""An instance is compared with this many before it, and with this many at the start, where floors and walls are."""
_OVERLAP, _CONTACT = 0.1, 1e-4
"""As shares of a decal's size: how far it must overlap what it lies on, and how far off it may be."""

_ranks: "weakref.WeakKeyDictionary[Tree, Array]" = weakref.WeakKeyDictionary()


def decal_ranks(flat: Flat) -> Array:
    """(ids,). Judged in the pose that is drawn first, since a label moves with what it is on."""
    tree = flat.tree
    if (ranks := _ranks.get(tree)) is None:
        ranks = np.zeros(len(tree.instances), np.int32)
        columns = geometries_of(flat).table.rows
        is_open = ((columns["sides"] == 3) & (columns["is_closed"] == 0))[flat.mesh]
        if is_open[1:].any():
            world, boxes = flat.world[tree.instances], tree.mesh_bounds[tree.mesh]
            with np.errstate(all="ignore"):
                centres = (world[:, :3, :3] @ boxes.mean(axis=1)[..., None])[..., 0] + world[:, :3, 3]
                halves = (abs(world[:, :3, :3]) @ np.diff(boxes, axis=1).transpose(0, 2, 1))[..., 0] / 2
                _rank(centres - halves, centres + halves, is_open.view(np.uint8), ranks)
        _ranks[tree] = ranks
    return ranks


@device
def _lies_on(lows: F64x2, highs: F64x2, decal: int, host: int, slack: float) -> bool:
    for axis in range(3):
        shared = min(highs[decal, axis], highs[host, axis]) - max(lows[decal, axis], lows[host, axis])
        if not shared >= _OVERLAP * (highs[decal, axis] - lows[decal, axis]) - slack:
            return False
    return True


@kernel
def _rank(lows: F64x2, highs: F64x2, is_open: U8, ranks: I32) -> None:
    for decal in range(len(ranks)):
        if is_open[decal]:
            size = 0.0
            for axis in range(3):
                size = max(size, highs[decal, axis] - lows[decal, axis])
            for count in range(min(decal, 2 * _SEARCHED)):
                host = count if count < _SEARCHED else decal - 1 - (count - _SEARCHED)
                if ranks[host] >= ranks[decal] and _lies_on(lows, highs, decal, host, _CONTACT * size):
                    ranks[decal] = min(ranks[host] + 1, _HIGHEST_RANK)
