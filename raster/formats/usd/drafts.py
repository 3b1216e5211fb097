"""A prim's points, faces and primvars as the stage has them, and the meshes that they make, alone or in lots."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.formats.common.attributes import Attribute, Piece, pieces
from raster.formats.common.corners import as_indices, bad_index
from raster.formats.common.lots import MOST_CORNERS, Joined, as_one, cut, lots_of
from raster.formats.common.parts import Faces, meshes_of
from raster.scene.material import Material
from raster.scene.mesh import Mesh
from raster.scene.rig import Rig

OWN, HOLE = -1, -2
"""Keys of the faces that are in no subset."""


class Draft(NamedTuple):
    points: Array
    faces: Faces
    """Not yet checked."""
    keys: Array
    attributes: dict[str, Attribute]
    material_for: Callable[[int], Material | None]
    unpainted: list[int]
    """The keys whose material ignores its colours."""
    is_left_handed: bool
    crease_angle: float
    rig_for: Callable[[Piece], Rig | None] | None

    def alone(self) -> list[Mesh]:
        listed, sides, count = self.faces.corners, self.faces.sides, len(self.points)
        corners, bad = as_indices(listed, count)
        if bad is not None:
            raise ValueError(bad_index(listed[bad], count))
        if sides.sum() != len(corners) or sides.min(initial=0) < 0:
            raise ValueError(f"its faces have {sides.sum():,} corners between them, but it lists {len(corners):,}")
        made = []
        for piece in pieces(self.points, Faces(corners, sides), self.attributes, self.keys):
            if piece.key != HOLE:
                vertices = replace(piece.vertices, colors=None) if piece.key in self.unpainted else piece.vertices
                meshes = meshes_of(vertices, self.wound(piece.faces), self.material_for(piece.key), self.crease_angle)
                rig = self.rig_for and self.rig_for(piece)
                made += [mesh.with_rig(rig) if rig else mesh for mesh in meshes]
        return made

    def wound(self, faces: Faces) -> Faces:
        return Faces(faces.corners[::-1], faces.sides[::-1]) if self.is_left_handed else faces

    def form(self) -> Hashable:
        rates = [(role, each.rate, each.indices is None) for role, each in self.attributes.items()]
        return self.points.dtype, self.is_left_handed, self.crease_angle, *rates


def in_lots(drafts: Sequence[Draft]) -> dict[int, list[Mesh]]:
    """By their places, as `alone` for those that are small, alike and not deformed."""
    sizes = np.array([0 if each.rig_for or each.unpainted else len(each.faces.corners) for each in drafts])
    made: dict[int, list[Mesh]] = {}
    small = np.flatnonzero((sizes > 0) & (sizes <= MOST_CORNERS))
    for lot in lots_of([drafts[place].form() for place in small.tolist()], sizes[small]):
        with suppress(Exception):  # It is raised again for the one at fault, alone.
            places = small[lot].tolist()
            made.update(zip(places, _together([drafts[place] for place in places]), strict=True))
    return made


def _together(drafts: list[Draft]) -> list[list[Mesh]]:
    first, given = drafts[0], {}
    for role, like in first.attributes.items():
        listed = [each.attributes[role] for each in drafts]
        indices = [each.indices for each in listed if each.indices is not None]
        given[role] = like.rate, Joined.of([each.values for each in listed]), Joined.of(indices) if indices else None
    arrays = ((each.points, each.faces.corners, each.faces.sides, each.keys) for each in drafts)
    points, corners, sides, keys = map(Joined.of, zip(*arrays, strict=True))
    piece, step = as_one(points, corners, sides, given), -1 if first.is_left_handed else 1
    drafts, faces = drafts[::step], first.wound(piece.faces)
    runs, labels = cut(piece.vertices, faces, sides.counts[::step], keys.rows[::step], first.crease_angle)
    meshes = runs.meshes([None if key == HOLE else drafts[place].material_for(key) for place, key in labels])
    made: list[list[Mesh]] = [[] for _ in drafts]
    for (place, key), mesh in zip(labels, meshes, strict=True):
        made[place] += [mesh] * (key != HOLE)
    return made[::step]
