"""Gaussian splats. They are culled in clusters; then each tile projects, sorts and blends its own, front to back."""

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.jit.kernel import Kernel
from raster.jit.struct import Struct, Table, aligned_zeros
from raster.jit.types import LANES
from raster.pipeline.canvas import Canvas
from raster.pipeline.primitives import Primitive
from raster.pipeline.primitives.splats.blend import SOLID, blend_among_surfaces, blend_colors, blend_solid
from raster.pipeline.primitives.splats.composite import DIGIT_BITS, composite
from raster.pipeline.primitives.splats.cull import visible_clusters
from raster.pipeline.primitives.splats.paint import Painting, paint
from raster.pipeline.primitives.splats.record import (
    BLOCKS,
    CLUSTER,
    COLUMNS,
    ELLIPSE,
    PIXEL_PLANES,
    SURFACE_PLANES,
    Blender,
    Clusters,
    Splatting,
)
from raster.pipeline.primitives.splats.solid import DIAGRAMS, Solid, draw_diagram, draw_halo, record_hits, write_arrays
from raster.pipeline.primitives.splats.surfaces import note_surfaces
from raster.pipeline.tiles.record import BLOCK_WIDTH
from raster.pipeline.tiles.step import Step

_SPENT, _DRAFT_SPENT = 1 / 128, 1 / 20


def _steps(canvas: Canvas, purpose: str) -> list[Step]:
    if purpose == "hits":
        return _hit_steps(canvas)
    if (clusters := _in_view(canvas)) is None:
        steps = []
    elif purpose == "arrays":
        steps = _solid_steps(canvas, clusters, write_arrays, arrays=canvas.uniforms["arrays"])
    elif purpose in DIAGRAMS:
        steps = _solid_steps(canvas, clusters, draw_diagram, diagram=DIAGRAMS.index(purpose))
    else:
        steps = _color_steps(canvas, clusters)
    row, to_halo = canvas.selection.halo_row, canvas.view.to_halo
    if purpose != "arrays" and row is not None and to_halo is not None and len(ids := _shown(canvas, row)):
        steps += _solid_steps(canvas, visible_clusters(canvas, ids, to_halo), draw_halo)
    return steps


def _shown(canvas: Canvas, row: int = 0) -> Array:
    flat, ids = canvas.flat, canvas.flat.shown(row)
    is_splats = np.array([mesh.kind == "splats" and len(mesh.faces) > 0 for mesh in flat.meshes])
    shown: Array = ids[is_splats[flat.mesh[ids]]]
    return shown


@memoized()
def _in_view(canvas: Canvas) -> Clusters | None:
    if not len(ids := _shown(canvas)):
        return None
    clusters = visible_clusters(canvas, ids, canvas.view.to_camera)
    canvas.primitive_count += int(clusters.sources[2::3].sum()) * LANES
    return clusters


def _color_steps(canvas: Canvas, clusters: Clusters) -> list[Step]:
    blenders = _blenders(canvas, clusters)
    splatting = Splatting(
        clusters=clusters,
        blenders=blenders,
        blend=blend_colors.address,
        has_color=True,
        spent=_DRAFT_SPENT if canvas.view.is_draft else _SPENT,
    )
    if canvas.surfaces.is_scanned.any():
        splatting.blend_among, splatting.note_surfaces = blend_among_surfaces.address, note_surfaces.address
    backgrounds = getattr(canvas.uniforms.get("pixels"), "backgrounds", np.zeros(0, np.float32))
    return [
        Step(composite, splatting, everywhere=True),
        Step(paint, Painting(blenders=blenders, backgrounds=backgrounds)),
    ]


def _solid_steps(canvas: Canvas, clusters: Clusters, finish: Kernel[..., None], **reads: Struct | int) -> list[Step]:
    blenders = _blenders(canvas, clusters)
    splatting = Splatting(clusters=clusters, blenders=blenders, blend=blend_solid.address, spent=SOLID)
    return [
        Step(composite, splatting, everywhere=True),
        Step(finish, Solid(clusters=clusters, blenders=blenders, **reads)),
    ]


def _hit_steps(canvas: Canvas) -> list[Step]:
    """Each instance under the pointer is blended alone, since hidden ones are picked too."""
    if (clusters := _in_view(canvas)) is None:
        return []
    seen, steps = np.unique(clusters.placed.rows["instance"][clusters.sources[::3]]), []
    for place in range(len(seen)):
        own = visible_clusters(canvas, seen[place : place + 1], canvas.view.to_camera)
        steps += _solid_steps(canvas, own, record_hits, hits=canvas.uniforms["hits"])
    return steps


def _blenders(canvas: Canvas, clusters: Clusters) -> Table[Blender]:
    """With room for every splat of the most crowded tile. Pages that are never touched cost nothing."""
    most = int(clusters.tile_counts.max()) * CLUSTER
    return canvas.workspace.per_thread(canvas.threads, _new_blender, max((most.bit_length() + 1) // 2 * 2, 16))


def _new_blender(_thread: int, size_bits: int) -> Blender:
    ellipses = aligned_zeros(ELLIPSE << size_bits, np.float32)
    return Blender(
        bin=np.zeros((1 << size_bits) // CLUSTER + 1, np.int32),
        ellipses=ellipses,
        words=ellipses.view(np.int32),
        waiting=np.zeros(1 << size_bits, np.int64),
        ready=np.zeros(2 << size_bits, np.int64),
        histogram=np.zeros(1 << DIGIT_BITS, np.int32),
        pixels=aligned_zeros(BLOCKS * PIXEL_PLANES * LANES, np.float32),
        surfaces=aligned_zeros(BLOCKS * SURFACE_PLANES * LANES, np.float32),
        columns=np.add.outer(BLOCK_WIDTH * np.arange(COLUMNS), np.arange(LANES) % BLOCK_WIDTH).ravel(),
    )


PRIMITIVE = Primitive(steps=_steps)
