"""Going along with a part that moves, and staying upright."""

import math

import numpy as np

from raster.arrays import Matrix, Vector
from raster.camera.framing import upright_axes
from raster.camera.transforms import about, rotate, translate
from raster.scene.flat import Flat
from raster.scene.measure import enclosure


class Mount:
    """A point that is fixed to an instance. With no point given it is the centre, even of a mesh that bends."""

    def __init__(self, flat: Flat, row: int, point: Vector | None, up: Vector) -> None:
        self._flat, self._row, self._up = flat, row, up
        under = flat.tree.ids_under(row)
        self._is_centre = point is None
        self._bends = point is None and bool(
            ((under.start <= flat.tree.rigged) & (flat.tree.rigged < under.stop)).any()
        )
        self._point = enclosure(flat, row).mean(axis=0) if point is None else point

    def follow(self, flat: Flat) -> Matrix | None:
        """How the point has moved since the last call, and how far the instance has turned about the up axis."""
        before = self._flat
        if flat is before or flat.tree is not before.tree:
            return None
        start, end = before.world[self._row], flat.world[self._row]
        self._flat = flat
        stays = np.array_equal(start, end)
        if stays and not self._is_centre:
            return None
        # A part may be scaled to nothing.
        linear = end[:3, :3] @ np.linalg.pinv(start[:3, :3])
        point = self._point if stays else linear @ (self._point - start[:3, 3]) + end[:3, 3]
        if self._bends and flat.visible[self._row]:
            point = enclosure(flat, self._row).mean(axis=0)
        elif stays and len(flat.shown(self._row)) and len(before.shown(self._row)):
            # The parts of a group may go where it does not.
            point = self._point + (enclosure(flat, self._row) - enclosure(before, self._row)).mean(axis=0)
        if stays and np.array_equal(point, self._point):
            return None
        turn = upright_axes(self._up) @ linear @ upright_axes(self._up).T
        heading = math.degrees(math.atan2(turn[0, 2] - turn[2, 0], turn[0, 0] + turn[2, 2]))
        move: Matrix = about(point, rotate(heading, self._up)) @ translate(*(point - self._point))
        self._point = point
        return move
