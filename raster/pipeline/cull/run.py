"""Transforms, culls and bins a scene for one view."""

from typing import TYPE_CHECKING, Any, NamedTuple

from raster.caching import memoized
from raster.jit.struct import Table
from raster.jit.threads import run_parallel
from raster.pipeline.cull.binning import SLICES, bin_items
from raster.pipeline.cull.clusters import cull_clusters
from raster.pipeline.cull.placements import Cast, placements_of
from raster.pipeline.cull.record import CULL_MODES, ITEM, Batch, Culling, Draw, Kind, Visible
from raster.pipeline.cull.transform import transform
from raster.pipeline.prepare.geometry import geometries_of
from raster.pipeline.tiles.record import GROUPS, tile_count
from raster.pipeline.view import View
from raster.pipeline.workspace import Workspace
from raster.scene.flat import Flat

if TYPE_CHECKING:
    from raster.pipeline.cull.extras import Extra


class Selection(NamedTuple):
    """What of a scene is drawn."""

    cull: str = "none"
    halo_row: int | None = None
    """This row of the tree is drawn once more, through `View.to_halo`."""
    without_glass: bool = False
    layers_all: bool = False
    """Whether opaque surfaces are kept as layers too."""
    extras: "tuple[Extra, ...]" = ()


def cast_of(flat: Flat, selection: Selection, threads: int) -> Cast:
    geometries = geometries_of(flat, threads)
    if selection.extras or hasattr(flat, "plane"):
        return _extended(flat, selection.halo_row, selection.without_glass, selection.extras)
    return Cast(flat.tree, geometries, placements_of(flat, selection.halo_row, selection.without_glass), flat.world)


@memoized(keep=3)
def _extended(flat: Any, halo_row: int | None, without_glass: bool, extras: "tuple[Extra, ...]") -> Cast:
    from raster.pipeline.cull.extras import extended_cast

    if (plane := getattr(flat, "plane", None)) is not None:
        from raster.pipeline.section.caps import caps_of

        extras = caps_of(flat) + extras
    return extended_cast(flat, plane, halo_row, without_glass, extras)


def find_visible(
    cast: Cast, view: View, selection: Selection, kinds: list[Kind], workspace: Workspace, threads: int
) -> Culling:
    placements = cast.placements
    batches, clusters = placements.batches(), placements.first_items[-1]
    bins = GROUPS * tile_count(int(view.lens.width), int(view.lens.height))
    visible = Visible(
        draws=workspace.table(Draw, len(placements.rows)),
        items=workspace.array("items", (clusters + 1) * ITEM),
        bin_starts=workspace.array("bin_starts", SLICES + bins),
        bins=workspace.array("bins", clusters),
    )
    if cast.planes is not None:
        from raster.pipeline.section.trim import trim_items, trimming

        trim, trimmed = trimming(cast.planes, visible, kinds, workspace, threads)
        kinds = kinds + trimmed
    culling = Culling(
        lens=view.lens,
        to_camera=view.to_camera,
        world=cast.world.ravel(),
        placements=placements.rows,
        geometries=cast.geometries.table,
        kinds=Table.of(Kind, kinds),
        halo_start=placements.halo_start,
        cull_mode=CULL_MODES.index(selection.cull),
        layers_all=selection.layers_all,
        order=workspace.array("order", clusters),
        visible=visible,
    )
    if view.to_halo is not None:
        culling.to_camera[1] = view.to_halo
    waiting = iter(batches)

    def work(_: int) -> None:
        for batch in waiting:
            transform(culling, batch)
            cull_clusters(culling, batch)

    run_parallel(work, min(threads, len(batches)))
    culling.batches = Table.of(Batch, batches)
    if cast.planes is not None:
        trim_items(trim, culling)
    while (needed := bin_items(culling)) > len(visible.bins):
        visible.bins = workspace.array("bins", needed)
    return culling
