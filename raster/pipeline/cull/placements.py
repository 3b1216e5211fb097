"""The instances that a frame draws, in batches that threads can transform and cull apart."""

from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.caching import Memo
from raster.pipeline.cull.decals import decal_ranks
from raster.pipeline.cull.record import GEOMETRY, Batch
from raster.pipeline.prepare.geometry import Geometries, geometries_of
from raster.pipeline.prepare.record import CLUSTER_BITS
from raster.pipeline.surfaces import surfaces_of
from raster.scene.flat import Flat, Tree

_BATCH_DRAWS = 2048
_MOST_CLUSTERS = 1 << (31 - CLUSTER_BITS)


class Placements(NamedTuple):
    rows: Array
    """(draws, 8): a placement for each visible instance, and then for those in the halo."""
    halo_start: int
    first_items: list[int]
    """Of each batch if nothing is culled, and last the total."""

    def batches(self) -> list[Batch]:
        starts = range(0, len(self.rows), _BATCH_DRAWS)
        return [
            Batch(first_draw=start, end_draw=min(start + _BATCH_DRAWS, len(self.rows)), first_item=first_item)
            for start, first_item in zip(starts, self.first_items, strict=False)
        ]


class Cast(NamedTuple):
    """All that a frame draws, whatever its view."""

    tree: Tree
    """Its meshes are the surfaces."""
    geometries: Geometries
    placements: Placements
    world: Array
    planes: Array | None = None
    """In a section: (draws, 4), the plane in the units of each one's geometry."""

    def take_diagonals(self, flat: Flat) -> None:
        """With extras, its geometries are a copy, which may be older than `mark_all_diagonals`."""
        if (own := geometries_of(flat)) is not self.geometries:
            self.geometries.table.rows["diagonals"][: len(own.table)] = own.table.rows["diagonals"]


_PLACEMENTS = Memo[Placements]("placements", keep=3)


def placements_of(flat: Flat, halo_row: int | None, without_glass: bool) -> Placements:
    """In the order of their ids, since the higher id wins a tie in depth. Moving a node leaves them as they are."""
    return _PLACEMENTS.get(flat.lineup, lambda: _placements(flat, halo_row, without_glass), (halo_row, without_glass))


def _placements(flat: Flat, halo_row: int | None, without_glass: bool) -> Placements:
    surfaces, tree = surfaces_of(flat.tree), flat.tree
    is_drawn = surfaces.is_scanned & ~surfaces.is_glass if without_glass else surfaces.is_scanned
    groups = [flat.shown(row) for row in (0, halo_row) if row is not None]
    groups = [ids[is_drawn[tree.mesh[ids]]] for ids in groups]
    ids = np.concatenate(groups)
    columns = ids, tree.instances[ids], tree.mesh[ids], flat.mesh[ids], decal_ranks(flat)[ids]
    rows = np.column_stack([*columns, surfaces.placement_columns[tree.mesh[ids]]]).astype(np.int32)
    return batched(rows, len(groups[0]), geometries_of(flat))


def batched(rows: Array, halo_start: int, geometries: Geometries) -> Placements:
    clusters = np.append(0, np.cumsum(geometries.cluster_counts[rows[:, GEOMETRY]]))
    if clusters[-1] > _MOST_CLUSTERS:
        raise ValueError(f"the scene expands to {clusters[-1]:,} clusters, past the limit of {_MOST_CLUSTERS:,}")
    return Placements(rows, halo_start, [*clusters[:-1:_BATCH_DRAWS].tolist(), int(clusters[-1])])
