"""What a frame draws beside a scene's own instances: caps, lines and marks."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from raster.arrays import Array
from raster.caching import cached, memoized
from raster.pipeline.cull.placements import Cast, batched, placements_of
from raster.pipeline.cull.record import GEOMETRY, INSTANCE, IS_ONE_SIDED, KIND, ROW
from raster.pipeline.prepare.geometry import Geometries, geometries_for, geometries_of, joined
from raster.pipeline.section.planes import CROSSED, REMOVED, local_planes, to_world
from raster.pipeline.surfaces import surfaces_of
from raster.scene.flat import Flat, Tree
from raster.scene.mesh import Mesh


@dataclass(frozen=True, eq=False)
class Extra:
    """Meshes in the world, each of which counts as part of an instance."""

    look: Mesh
    """They are all shaded as this one is. It should be a constant, so that its program is linked once."""
    meshes: list[Mesh]
    ids: Array
    decal: int = 0
    is_cut: bool = False
    """Whether a section applies to them."""

    @cached
    def geometries(self) -> Geometries:
        """They have no row among their instance's faces, and no side of theirs is an edge."""
        geometries = geometries_for(self.meshes, 1)
        geometries.blocks[0].arrays["none"] = none = np.full(
            sum(len(mesh.faces) for mesh in self.meshes) + 1, -1, np.int32
        )
        geometries.table.rows["faces"] = geometries.table.rows["diagonals"] = none.ctypes.data, len(none), len(none)
        return geometries


def extended_cast(
    flat: Flat, plane: Array | None, halo_row: int | None, without_glass: bool, extras: tuple[Extra, ...]
) -> Cast:
    """The extras follow the instances, and so win a tie in depth."""
    own, tree, geometries = placements_of(flat, halo_row, without_glass), flat.tree, geometries_of(flat)
    extended = _with_looks(tree, tuple(extra.look for extra in extras))
    surfaces = surfaces_of(extended)
    added = [own.rows[:0]]
    for surface, extra in enumerate(extras, len(tree.meshes)):
        shapes = len(geometries.table) + np.arange(len(extra.ids))
        columns: Any = extra.ids, len(flat.world), surface, shapes, extra.decal, *surfaces.placement_columns[surface]
        added.append(np.column_stack(np.broadcast_arrays(*columns)).astype(np.int32))
        geometries = joined(geometries, extra.geometries) if extra.meshes else geometries
    new = np.concatenate(added)
    is_cut = np.repeat([extra.is_cut for extra in extras], [len(extra.ids) for extra in extras]).astype(bool)
    in_halo = np.isin(new[:, INSTANCE], own.rows[own.halo_start :, INSTANCE]) & ~is_cut
    rows = np.concatenate([own.rows[: own.halo_start], new, own.rows[own.halo_start :], new[in_halo]])
    halo_start, world, planes = own.halo_start + len(new), _with_identity(flat), None
    if plane is not None:
        records = geometries.table.rows[["placement", "box", "is_closed"]][rows[:, GEOMETRY]]
        planes, sides = local_planes(plane, to_world(world[rows[:, ROW]], records), records)
        sides[own.halo_start : halo_start] *= is_cut
        sides[len(rows) - in_halo.sum() :] = 0
        rows[sides == CROSSED, KIND] += len(surfaces.kinds)
        # An open mesh may have no cap, and then its inside is what there is to see.
        rows[(sides == CROSSED) & (records["is_closed"] == 0), IS_ONE_SIDED] = 0
        is_left = sides != REMOVED
        rows, planes, halo_start = rows[is_left], planes[is_left], int(is_left[:halo_start].sum())
    return Cast(extended, geometries, batched(rows, halo_start, geometries), world, planes)


@memoized(keep=4)
def _with_looks(tree: Tree, looks: tuple[Mesh, ...]) -> Tree:
    return replace(tree, meshes=[*tree.meshes, *looks])


@memoized()
def _with_identity(flat: Flat) -> Array:
    return np.concatenate([flat.world, np.eye(4)[None]])


def loose(look: Mesh, corners: Array, decal: int = 0, is_cut: bool = True) -> Extra:
    """From (n, 2 or 3, 3) lines or triangles that are only drawn in colour, and so belong to no instance."""
    faces = np.arange(corners.size // 3, dtype=np.int32).reshape(corners.shape[:2])
    mesh = Mesh(corners.reshape(-1, 3), faces, material=look.material, copy=False, quiet=True)
    meshes = [mesh] if len(mesh.faces) else []
    return Extra(look, meshes, np.full(len(meshes), -1), decal, is_cut)
