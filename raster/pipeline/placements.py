"""The instances that a frame draws, in batches that threads can transform and cull apart."""

from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.pipeline.layout import MOST_PLANES, Batch
from raster.pipeline.prepare.record import CLUSTER_BITS
from raster.pipeline.prepare.surfaces import surfaces_of
from raster.scene.flat import Flat

_BATCH_DRAWS = 2048
"""Not a share of the threads, whose number must not change which triangles are set up as planes."""
_MOST_CLUSTERS = 1 << (31 - CLUSTER_BITS)


class Placements(NamedTuple):
    rows: Array
    """(draws, 3): the id, the row in the tree and the mesh of each visible instance, and then of those in the halo."""
    halo_start: int
    first_items: list[int]
    """Of each batch if nothing is culled, and last the total."""

    def batches(self) -> list[Batch]:
        firsts = self.first_items[:-1]
        planes = MOST_PLANES // max(len(firsts), 1)
        return [
            Batch(
                first_draw=number * _BATCH_DRAWS,
                end_draw=min((number + 1) * _BATCH_DRAWS, len(self.rows)),
                first_item=first_item,
                first_plane=number * planes,
                end_plane=(number + 1) * planes,
            )
            for number, first_item in enumerate(firsts)
        ]


def placements_of(flat: Flat, halo_row: int | None) -> Placements:
    """Kept for the scene alone, and for it with the latest halo."""
    key = Placements, halo_row is None
    row, held = flat.derived.get(key, (-1, None))
    if row != halo_row:
        held = _placed(flat, halo_row)
        flat.derived[key] = halo_row, held
    return held  # type: ignore[no-any-return]


def _placed(flat: Flat, halo_row: int | None) -> Placements:
    # Backward: the higher id wins a tie in depth, and it should be the one that came first.
    shown = flat.shown(0)[::-1]
    ids = shown if halo_row is None else np.concatenate([shown, flat.shown(halo_row)])
    meshes = flat.tree.mesh[ids]
    clusters = np.append(0, np.cumsum(surfaces_of(flat.tree).cluster_counts[meshes]))
    if clusters[-1] > _MOST_CLUSTERS:
        raise ValueError(f"the scene expands to {clusters[-1]:,} clusters, past the limit of {_MOST_CLUSTERS:,}")
    rows = np.column_stack([ids, flat.tree.instances[ids], meshes]).astype(np.int32)
    return Placements(rows, len(shown), [*clusters[:-1:_BATCH_DRAWS].tolist(), int(clusters[-1])])
