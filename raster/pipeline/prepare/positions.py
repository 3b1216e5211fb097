"""Vertices as float32 within −1 to 1, so that a mesh of any size and at any offset is drawn as exactly."""

from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.scene.packs import Pack

_FAR_FROM_ORIGIN = 16
"""In sizes of the mesh. Nearer ones are not recentred, so that meshes which share vertices meet exactly."""


class Positions(NamedTuple):
    points: Array
    """(n + 1, 3), with a spare row for a vector to read."""
    placements: Array
    """(meshes, 4) the origin and the unit of each mesh's points. The unit is a power of two, which rounds nothing."""
    boxes: Array
    """(meshes, 2, 3) in those terms."""


def positions_of(pack: Pack) -> Positions:
    bounds, vertices = pack.bounds, pack.joined("vertices")
    size, reach = (bounds[:, 1] - bounds[:, 0]).max(axis=1), abs(bounds).max(axis=(1, 2))
    is_far = reach > _FAR_FROM_ORIGIN * size
    origins = np.where(is_far[:, None], bounds[:, 0] / 2 + bounds[:, 1] / 2, 0)
    units = np.ldexp(1.0, np.frexp(np.where(is_far & (size > 0), size, reach))[1])
    points = np.empty((len(vertices) + 1, 3), np.float32)
    points[-1] = 0
    with np.errstate(over="ignore", invalid="ignore"):  # of vertices that no face uses
        if is_far.any():
            scales = pack.per_vertex(1 / units)
            for axis in range(3):
                np.multiply(vertices[:, axis] - pack.per_vertex(origins[:, axis]), scales, out=points[:-1, axis])
        else:
            # A float32 scale is twice as quick, and as exact.
            scales = (1 / units).astype(np.float32 if 1e-30 < units.min() <= units.max() < 1e30 else np.float64)
            scales = scales[:1] if units.min() == units.max() else np.repeat(scales, 3 * np.diff(pack.vertex_starts))
            np.multiply(vertices.ravel(), scales, out=points[:-1].ravel())
    return Positions(points, np.column_stack([origins, units]), (bounds - origins[:, None]) / units[:, None, None])
