"""One view of a scene, transformed, culled and binned, over which passes can then be run."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import Kernel
from raster.jit.struct import Table
from raster.jit.threads import core_count
from raster.pipeline.binning import SLICES, bin_items, tile_count
from raster.pipeline.cull import cull
from raster.pipeline.layout import CLUSTER_BITS, GROUPS, ITEM, PLANE_ROWS, Draw, Job, Tile
from raster.pipeline.lens import View
from raster.pipeline.prepare.surfaces import Surfaces, surfaces_of
from raster.pipeline.scan.bins import scan_bin, scan_opaque
from raster.pipeline.scan.clip import clip_triangle
from raster.pipeline.scan.fill import fill_triangle
from raster.pipeline.scan.layers import draw_layers
from raster.pipeline.shade.packets import shade_plane
from raster.pipeline.shade.planes import set_up_planes
from raster.pipeline.shade.programs import Look, programs_for
from raster.pipeline.tiles import new_tile, run_tiles
from raster.pipeline.transform import CULL_MODES, transform
from raster.scene.flat import Flat

Stages = list[Kernel[..., Any]]
_MOST_CLUSTERS = 1 << (31 - CLUSTER_BITS)
_MOST_PLANES = 1 << 17
_WORK_PER_THREAD = 60_000
"""Samples plus primitives. For less, waking a thread takes longer than the work."""
_POINTS_PER_HEIGHT = 90
"""Sets the largest size that points are given by default."""


@dataclass
class _Memory:
    """Kept from frame to frame, because fresh pages are slow."""

    draws: Table[Draw] = field(default_factory=lambda: Table(Draw, 0))
    arrays: dict[str, Array] = field(default_factory=dict)
    tiles: list[Tile] = field(default_factory=list)

    def array(self, name: str, length: int, dtype: type = np.int32) -> Array:
        if len(self.arrays.get(name, ())) < max(length, 1):
            self.arrays[name] = np.zeros(length + length // 4 + 1, dtype)
        return self.arrays[name]


_idle: list[_Memory] = []


@dataclass(frozen=True)
class Canvas:
    job: Job
    surfaces: Surfaces
    memory: _Memory
    threads: int

    @property
    def scan(self) -> Stages:
        """The stages that fill a tile's Z-buffer, and shade its see-through layers."""
        return [scan_opaque, draw_layers] if self.surfaces.any_layered or self.job.layers_all else [scan_opaque]

    def run(self, look: Look, samples: int, stages: Stages) -> None:
        job, programs = self.job, programs_for(self.surfaces, look)
        job.programs, job.program_of, job.normal_program_of = programs.table, programs.of_surface, programs.of_normals
        if programs.reads_planes:
            set_up_planes(job)
        width, height = job.lens.width, job.lens.height
        worth = 1 + (width * height * samples + job.primitive_count) // _WORK_PER_THREAD
        threads = min(self.threads or core_count(), worth, tile_count(width, height))
        self.memory.tiles += [new_tile() for _ in range(threads - len(self.memory.tiles))]
        run_tiles(job, self.memory.tiles[:threads], samples, stages)


@contextlib.contextmanager
def canvas(
    flat: Flat,
    view: View,
    cull_mode: str,
    point_size: float = 0,
    threads: int = 0,
    halo_row: int | None = None,
    layers_all: bool = False,
) -> Iterator[Canvas]:
    try:
        memory = _idle.pop()
    except IndexError:
        memory = _Memory()
    surfaces, placements = surfaces_of(flat.tree), _placements(flat, 0)
    halo_start = len(placements)
    if halo_row is not None:
        placements = np.concatenate([placements, _placements(flat, halo_row)])
    clusters = _cluster_count(flat, 0) + (0 if halo_row is None else _cluster_count(flat, halo_row))
    if clusters > _MOST_CLUSTERS:
        raise ValueError(f"the scene expands to {clusters:,} clusters of faces, past the limit of {_MOST_CLUSTERS:,}")
    if len(memory.draws) < len(placements):
        memory.draws = Table(Draw, len(placements))
    job = Job(
        lens=view.lens,
        surfaces=surfaces.table,
        world=flat.world.ravel(),
        placements=placements.ravel(),
        draw_count=len(placements),
        halo_start=halo_start,
        cull_mode=CULL_MODES.index(cull_mode),
        layers_all=layers_all,
        point_size=point_size,
        largest_point=point_size or max(view.size[1] / _POINTS_PER_HEIGHT, 2),
        draws=memory.draws,
        items=memory.array("items", (clusters + 1) * ITEM),
        order=memory.array("order", clusters),
        bin_starts=memory.array("bin_starts", SLICES + tile_count(view.lens.width, view.lens.height) * GROUPS),
        bins=memory.array("bins", 0),
        planes=memory.array("planes", 4 * PLANE_ROWS * _MOST_PLANES, np.float32),
        scan_bin=scan_bin.address,
        fill_triangle=fill_triangle.address,
        clip_triangle=clip_triangle.address,
        shade_plane=shade_plane.address,
        glass_cutoff=1 / 512,
    )
    transform(job)
    cull(job)
    while (needed := bin_items(job)) > len(job.bins):
        job.bins = memory.array("bins", needed)
    yield Canvas(job, surfaces, memory, threads)
    # Not after an exception, which may have left a tile half drawn.
    _idle.append(memory)


def _placements(flat: Flat, row: int) -> Array:
    """(draws, 3): the id, the row and the mesh of each visible instance at or below a row."""
    if ("placements", row) not in flat.derived:
        # Backward: the higher id wins a tie in depth, and it should be the one that came first.
        ids = flat.shown(row)[::-1]
        columns = [ids, flat.tree.instances[ids], flat.tree.mesh[ids]]
        flat.derived["placements", row] = np.column_stack(columns).astype(np.int32)
    placements: Array = flat.derived["placements", row]
    return placements


def _cluster_count(flat: Flat, row: int) -> int:
    if ("clusters", row) not in flat.derived:
        flat.derived["clusters", row] = surfaces_of(flat.tree).cluster_counts[_placements(flat, row)[:, 2]].sum()
    return int(flat.derived["clusters", row])
