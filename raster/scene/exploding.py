"""An exploded view: each part moves straight out from the centre."""

import warnings

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.errors import ModelWarning
from raster.scene.flat import Flat, Tree


@memoized()
def offsets_of(flat: Flat) -> Array:
    """(ids, 3) from the centre of the box round all that is shown to that of the box round each id's part."""
    world, boxes, shown = flat.world[flat.tree.instances], flat.mesh_bounds[flat.mesh], flat.shown()
    if len(shown) < 2:
        warnings.warn("the model is one part, so nothing comes apart", ModelWarning, stacklevel=2)
        return np.zeros((len(world), 3))
    centres = np.einsum("nij,nj->ni", world[:, :3, :3], boxes.mean(axis=1)) + world[:, :3, 3]
    halves = np.einsum("nij,nj->ni", abs(world[:, :3, :3]), boxes[:, 1] - boxes[:, 0]) / 2
    parts = _parts(flat, world)
    # A model that is one part in several materials comes apart at those.
    parts = np.arange(len(parts)) if (parts[shown] == parts[shown[0]]).all() else parts
    lows, highs = centres - halves, centres + halves
    np.minimum.at(lows, parts[shown], lows[shown])
    np.maximum.at(highs, parts[shown], highs[shown])
    lows, highs = lows[parts], highs[parts]
    offsets: Array = (lows + highs) / 2 - (lows[shown].min(axis=0) + highs[shown].max(axis=0)) / 2
    return offsets


def _parts(flat: Flat, world: Array) -> Array:
    """For each id, the first of its part. Readers give a part one child for each material, with meshes of one name."""
    tree = flat.tree
    parents, names = tree.parent[tree.instances], _name_numbers(tree)[tree.mesh]
    is_piece = (names > 0) & (parents >= 0) & (world == flat.world[parents]).all(axis=(1, 2))
    keys = np.where(is_piece, parents << 32 | names, -1 - np.arange(len(names)))
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    parts: Array = firsts[which]
    return parts


@memoized()
def _name_numbers(tree: Tree) -> Array:
    numbers = {"": 0}
    return np.array([numbers.setdefault(mesh.name, len(numbers)) for mesh in tree.meshes], np.int64)
