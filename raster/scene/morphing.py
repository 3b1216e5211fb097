"""Morph targets: a mesh plus a weighted sum of offsets."""

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import kernel
from raster.jit.types import F32, I32
from raster.scene.mesh import Mesh
from raster.scene.rig import Morph, Rig

_ALL = np.empty(0, np.int32)


def morphed(mesh: Mesh, rig: Rig, weights: tuple[float, ...]) -> Mesh:
    normals = None if mesh.normals is None else _blended(mesh.normals, rig.morph_normals, weights)
    return mesh.with_vertices(_blended(mesh.vertices, rig.morphs, weights), normals, tangents=mesh.tangents, copy=False)


def _blended(values: Array, morphs: tuple[Morph, ...], weights: tuple[float, ...]) -> Array:
    """The offsets are summed apart, so that a mesh far from the origin keeps its precision."""
    total = np.zeros(values.shape, np.float32)
    for (moved, offsets), weight in zip(morphs, weights, strict=False):
        if weight and len(offsets):
            _add_offsets(total.ravel(), _ALL if moved is None else moved, offsets.ravel(), weight)
    with np.errstate(over="ignore", invalid="ignore"):
        blended: Array = values + total
    return blended


@kernel
def _add_offsets(total: F32, moved: I32, offsets: F32, weight: float) -> None:
    """Three numbers for each vertex in `moved`, or if that is empty, for every vertex."""
    share = np.float32(weight)
    for row in range(len(moved)):
        for axis in range(3):
            total[3 * moved[row] + axis] += share * offsets[3 * row + axis]
    if not len(moved):
        for at in range(len(total)):
            total[at] += share * offsets[at]
