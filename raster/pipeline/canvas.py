"""One view of a scene, transformed, culled and binned, over which passes can then be run."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import Kernel
from raster.jit.struct import Table
from raster.jit.threads import core_count, run_parallel
from raster.pipeline.binning import SLICES, bin_items, tile_count
from raster.pipeline.cull import cull
from raster.pipeline.layout import GROUPS, ITEM, MOST_PLANES, PLANE_ROWS, Batch, Draw, Job, Tile
from raster.pipeline.lens import View
from raster.pipeline.placements import placements_of
from raster.pipeline.prepare.surfaces import Surfaces, surfaces_of
from raster.pipeline.resolve import BYTE_OF_STEP
from raster.pipeline.scan.bins import scan_bin, scan_opaque
from raster.pipeline.scan.clip import clip_triangle
from raster.pipeline.scan.fill import fill_triangle
from raster.pipeline.scan.layers import draw_layers, merge_front
from raster.pipeline.scan.triangles import scan_layered_triangles
from raster.pipeline.shade.packets import shade_plane
from raster.pipeline.shade.planes import set_up_planes
from raster.pipeline.shade.programs import Look, programs_for
from raster.pipeline.tiles import new_tile, run_tiles
from raster.pipeline.transform import CULL_MODES, transform
from raster.scene.flat import Flat

Stages = list[Kernel[..., Any]]
_WORK_PER_THREAD = 60_000
"""Samples plus primitives. For less, waking a thread takes longer than the work."""
_POINTS_PER_HEIGHT = 75
"""Sets the largest size that points are given by default."""


class _Memory:
    """Kept from frame to frame, because fresh pages are slow."""

    def __init__(self) -> None:
        self.tiles: list[Tile] = []
        self.job = Job(
            draws=Table(Draw, 0),
            byte_of_step=BYTE_OF_STEP,
            planes=np.zeros(4 * PLANE_ROWS * MOST_PLANES, np.float32),
            scan_bin=scan_bin.address,
            fill_triangle=fill_triangle.address,
            clip_triangle=clip_triangle.address,
            shade_plane=shade_plane.address,
            glass_cutoff=1 / 512,
            **{name: np.zeros(0, np.int32) for name in ("items", "order", "bin_starts", "bins")},
            nearness=np.zeros(0, np.float32),
        )
        """What each frame's job starts from."""

    def reserve(self, name: str, length: int) -> Array:
        """Makes one of the job's arrays at least this long."""
        array: Array = getattr(self.job, name)
        if len(array) < length:
            array = np.zeros(length + length // 4 + 1, array.dtype)
            setattr(self.job, name, array)
        return array


_idle: list[_Memory] = []


@dataclass(frozen=True)
class Canvas:
    """A `with` block gives its memory back when it ends."""

    job: Job
    surfaces: Surfaces
    memory: _Memory
    threads: int

    def __enter__(self) -> "Canvas":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        # Not after an exception, which may have left a tile half drawn.
        if error is None:
            _idle.append(self.memory)

    @property
    def scan(self) -> Stages:
        """The stages that fill a tile's Z-buffer, and shade its see-through layers."""
        return [scan_opaque, draw_layers] if self.surfaces.any_layered or self.job.layers_all else [scan_opaque]

    @property
    def front(self) -> Stages:
        """The stages that give see-through surfaces their depth and ids."""
        return [merge_front] if self.surfaces.any_layered else []

    def draw_into(self, arrays: dict[str, Array]) -> None:
        for name, array in arrays.items():
            setattr(self.job, name, (array.view(np.int32) if name == "color" else array).reshape(-1))

    def run(self, look: Look, samples: int, stages: Stages) -> None:
        job, programs = self.job, programs_for(self.surfaces, look)
        job.programs, job.program_of, job.normal_program_of = programs.table, programs.of_surface, programs.of_normals
        if programs.reads_planes:
            set_up_planes(job)
        width, height = job.lens.width, job.lens.height
        worth = 1 + (width * height * samples + job.primitive_count) // _WORK_PER_THREAD
        threads = min(self.threads, worth, tile_count(width, height))
        self.memory.tiles += [new_tile() for _ in range(threads - len(self.memory.tiles))]
        run_tiles(job, self.memory.tiles[:threads], samples, stages)


def binned_canvas(
    flat: Flat,
    view: View,
    cull_mode: str,
    point_size: float = 0,
    threads: int = 0,
    halo_row: int | None = None,
    layers_all: bool = False,
) -> Canvas:
    surfaces, placements = surfaces_of(flat.tree), placements_of(flat, halo_row)
    tiles, batches = tile_count(int(view.lens.width), int(view.lens.height)), placements.batches()
    memory, threads = _memory_for(len(placements.rows), placements.first_items[-1], tiles), threads or core_count()
    job = memory.job.copy(
        lens=view.lens,
        surfaces=surfaces.table,
        world=flat.world.ravel(),
        placements=placements.rows.ravel(),
        halo_start=placements.halo_start,
        cull_mode=CULL_MODES.index(cull_mode),
        layers_all=layers_all,
        point_size=point_size,
        largest_point=point_size or max(view.size[1] / _POINTS_PER_HEIGHT, 2),
    )
    if surfaces.any_layered or layers_all:
        job.scan_layered_triangles = scan_layered_triangles.address
    _transform_and_cull(job, batches, min(threads, len(batches)))
    job.batches, job.primitive_count = Table.of(Batch, batches), sum(batch.primitive_count for batch in batches)
    while (needed := bin_items(job)) > len(job.bins):
        job.bins = memory.reserve("bins", needed)
    return Canvas(job, surfaces, memory, threads)


def _transform_and_cull(job: Job, batches: list[Batch], threads: int) -> None:
    waiting = iter(batches)

    def work(_: int) -> None:
        for batch in waiting:
            transform(job, batch)
            cull(job, batch)

    run_parallel(work, threads)


def _memory_for(draws: int, clusters: int, tiles: int) -> _Memory:
    try:
        memory = _idle.pop()
    except IndexError:
        memory = _Memory()
    if len(memory.job.draws) < draws:
        memory.job.draws = Table(Draw, draws)
    memory.reserve("items", (clusters + 1) * ITEM)
    memory.reserve("order", clusters)
    memory.reserve("bin_starts", SLICES + tiles * GROUPS)
    memory.reserve("bins", clusters)
    return memory
