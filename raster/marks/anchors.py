"""Points that stay on a part when it is moved, posed or deformed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, Vector, cross, finite
from raster.scene.flat import Flat
from raster.scene.graph import Node, NodePath
from raster.scene.mesh import Mesh


@dataclass(frozen=True, eq=False)
class Anchor:
    points: Array
    """(n, 3) in the part's space."""
    part: NodePath | Node | str = ()
    """One instance, or the first of a node or of a name. With none, the points turn only with the whole scene."""
    face: tuple[int, Array] | None = None
    """A triangle that carries the points if the mesh deforms, and where its corners were."""

    @classmethod
    def at(cls, point: ArrayLike, part: NodePath | Node | str | None = None) -> "Anchor":
        return cls(finite(point, (3,), "a mark's point")[None], part or ())

    @classmethod
    def on(cls, flat: Flat, instance: int, face: int, points: ArrayLike) -> "Anchor":
        """From points in the world, at or near one face of an instance."""
        row, mesh = int(flat.tree.instances[instance]), flat.meshes[flat.mesh[instance]]
        world = flat.world[row]
        local = (np.reshape(points, (-1, 3)) - world[:3, 3]) @ np.linalg.pinv(world[:3, :3]).T
        return cls(local, flat.tree.path(row), (face, _corners(mesh, face)))

    def placed(self, flat: Flat) -> Array | None:
        """(n, 3) in the world, or None if the part is hidden or gone."""
        tree, points = flat.tree, self.points
        try:
            row = tree.row(self.part) if isinstance(self.part, tuple) else int(tree.rows_of(self.part)[0])
        except (KeyError, ValueError):
            return None
        world = flat.world[row] if self.part else whole_turn(flat)
        if self.part and not flat.visible[row]:
            return None
        if self.face:
            (face, before), instance = self.face, int(tree.instances.searchsorted(row))
            if instance == len(tree.instances) or tree.instances[instance] != row:
                return None
            mesh = flat.meshes[flat.mesh[instance]]
            if face >= len(mesh.faces):
                return None
            if not np.array_equal(now := _corners(mesh, face), before):
                points = now[0] + (points - before[0]) @ np.linalg.pinv(_frame(before)) @ _frame(now)
        placed: Array = points @ world[:3, :3].T + world[:3, 3]
        return placed


def whole_turn(flat: Flat) -> Array:
    """(4, 4): what has been done to the scene as a whole, as by a spin."""
    return np.eye(4) if flat.edge_transforms is None else np.array(flat.edge_transforms[0])


def whole_axes(flat: Flat) -> Array:
    """(3, 3): where that has turned the world's x, y and z to."""
    axes, stretch = np.linalg.qr(whole_turn(flat)[:3, :3])
    return np.asarray((axes * np.copysign(1, stretch.diagonal())).T)


def _corners(mesh: Mesh, face: int) -> Array:
    """(3, 3). A line or a point repeats some."""
    corners: Array = mesh.vertices[np.resize(mesh.faces[face], 3)].astype(np.float64)
    return corners


def _frame(corners: Array) -> Array:
    """Two sides, and a normal that grows as they do."""
    sides = corners[1:] - corners[0]
    normal: Vector = cross(*sides)
    return np.vstack([sides, normal / (float(normal @ normal) ** 0.25 or 1)])
