"""How much of a model would need support."""

import math

import numpy as np

from raster.arrays import Array, cross
from raster.caching import memoized
from raster.scene.arranging import span_along
from raster.scene.flat import Flat
from raster.scene.measure import enclosure
from raster.scene.solidity import solidity

_BED = 1e-3
"""As a share of the model's size: a face this close to the lowest point lies on the bed."""
_LEEWAY = 0.05
"""Degrees, so that a chamfer at exactly the limit is not speckled."""
_MOST_TRIANGLES, _MOST_INSTANCES, _CHUNK = 1 << 23, 4096, 1 << 14


def bed_level(flat: Flat, up: tuple[float, ...]) -> float:
    return span_along(flat, up)[0] + _BED * math.dist(*enclosure(flat))


def steepest_descent(overhang: float) -> float:
    """How far down a unit normal may point."""
    return math.sin(math.radians(overhang + _LEEWAY)) + (overhang == 90)


@memoized()
def overhanging_share(flat: Flat, up: tuple[float, ...], overhang: float) -> float | None:
    """Of the surface's area; or None for a scene that is far too large to be a print."""
    ids = flat.shown()
    meshes = [flat.meshes[index] for index in flat.mesh[ids[: _MOST_INSTANCES + 1]].tolist()]
    if len(ids) > _MOST_INSTANCES or sum(len(mesh.faces) for mesh in meshes) > _MOST_TRIANGLES:
        return None
    limits = np.array(up), bed_level(flat, up), steepest_descent(overhang)
    # Reversed faces are counted below as they are wound, so that is taken back here.
    backward = solidity(flat).reversed_triangles().transpose(1, 2, 0)
    areas = _areas(backward[::-1], *limits) - _areas(backward, *limits)
    for mesh, world in zip(meshes, flat.world[flat.tree.instances[ids]], strict=True):
        if mesh.kind == "triangles":
            points = world[:3, :3] @ mesh.vertices.T + world[:3, 3:]
            faces = mesh.faces[:, ::-1] if np.linalg.det(world[:3, :3]) < 0 else mesh.faces
            for start in range(0, len(faces), _CHUNK):
                areas += _areas(points.take(faces[start : start + _CHUNK].T, axis=1).swapaxes(0, 1), *limits)
    return max(float(areas[0] / areas[1]), 0.0) if 0 < areas[1] < math.inf else 0.0


def _areas(corners: Array, up: Array, bed: float, steepest: float) -> Array:
    """(3 corners, 3 axes, n) → twice the area that overhangs, and twice all of it."""
    a, b, c = corners
    with np.errstate(all="ignore"):
        normals = cross(b - a, c - a)
        areas = np.sqrt((normals * normals).sum(axis=0))
        overhangs = (-up @ normals > steepest * areas) & (up @ (a + b + c) >= 3 * bed)
        return np.array([areas[overhangs].sum(), areas.sum()])
