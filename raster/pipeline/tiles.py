"""Running stages over every tile of the image. A tile belongs to one thread, so threads cannot change the picture."""

import functools
from typing import Any

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import Kernel, device, kernel
from raster.jit.memory import store, take_ticket
from raster.jit.struct import call_kernel
from raster.jit.threads import run_parallel
from raster.jit.types import LANES
from raster.pipeline.binning import tile_count, tiles_across
from raster.pipeline.layout import (
    BANDS,
    BATCH,
    GROUPS,
    MOST_SAMPLES,
    PIXEL,
    PLANE,
    TILE_HEIGHT,
    TILE_WIDTH,
    Job,
    Tile,
)
from raster.pipeline.scan.bins import clear_rows
from raster.pipeline.scan.layers import KEY_COUNT
from raster.pipeline.scan.vertices import SCREEN_ROWS, SNAPPER
from raster.pipeline.shade.programs import addresses

_ROUNDS = 3
_ROWS_OF_COLUMNS = {1: [0], 4: [2, 0, 3, 1], 16: [8, 0, 12, 6, 2, 10, 14, 5, 1, 9, 13, 3, 7, 11, 4, 15]}
"""Where a pixel's samples are: one in each row and each column of a grid over it."""


def new_tile() -> Tile:
    """Pages that a frame never touches, such as those of the layers, cost nothing."""
    queue, keys = np.zeros(256, np.int32), _aligned(KEY_COUNT, np.float64)
    steps = _aligned(2 * LANES * BATCH, np.int32)
    return Tile(
        steps=steps,
        step_halves=steps.view(np.uint16),
        screen=_aligned(4 * SCREEN_ROWS, np.float32),
        queue=queue,
        queue_bytes=queue.view(np.uint8),
        keys=keys,
        key_words=keys.view(np.int64),
        layer_counts=_aligned(PLANE, np.int32),
        clearness=_aligned(MOST_SAMPLES * PLANE, np.float32),
        light=_aligned(4 * PLANE, np.float32),
    )


def _aligned(count: int, dtype: type) -> Array:
    memory: Array = np.zeros(count + 16, dtype)
    return memory[-memory.ctypes.data % 64 // memory.itemsize :][:count]


@functools.cache
def _sample_positions(samples: int) -> Array:
    cells = np.array([range(samples), _ROWS_OF_COLUMNS[samples]])
    return np.pad((2 * cells + 1) * PIXEL // (2 * samples), [(0, 0), (0, MOST_SAMPLES - samples)])


def run_tiles(job: Job, tiles: list[Tile], samples: int, stages: list[Kernel[..., Any]]) -> None:
    """On one thread for each of `tiles`."""
    job.samples, job.stages, job.ticket[0] = samples, addresses(tuple(stages)), 0
    job.sample_x, job.sample_y = positions = _sample_positions(samples)
    job.sample_offsets = positions / PIXEL
    _take_tiles.address  # noqa: B018, so that one thread compiles it
    run_parallel(lambda thread: _take_tiles(job, tiles[thread]), len(tiles))


@device
def _draw_tile(job: Job, tile: Tile, index: int) -> None:
    width, height = job.lens.width, job.lens.height
    tile.x, tile.y = index % tiles_across(width) * TILE_WIDTH, index // tiles_across(width) * TILE_HEIGHT
    tile.width, tile.height = min(TILE_WIDTH, width - tile.x), min(TILE_HEIGHT, height - tile.y)
    tile.snapped_corner[0], tile.snapped_corner[1] = tile.x + SNAPPER, tile.y + SNAPPER
    tile.first_bin, tile.is_veiled = index * GROUPS, 0
    for band in range(0, BANDS, LANES):
        store(tile.lefts, band, TILE_WIDTH)
        store(tile.rights, band, 0)
    for stage in job.stages:
        if stage:
            call_kernel(stage, job, tile)


@kernel
def _take_tiles(job: Job, tile: Tile) -> None:
    width, height = job.lens.width, job.lens.height
    for band in range(min(BANDS, (height + 1) >> 1)):
        clear_rows(job, tile, band, 0, min(TILE_WIDTH, width))
    count = tile_count(width, height)
    mean_items = job.bin_starts[count * GROUPS] // count
    ticket = take_ticket(job.ticket)
    while ticket < _ROUNDS * count:
        index = ticket % count
        items = job.bin_starts[(index + 1) * GROUPS] - job.bin_starts[index * GROUPS]
        # Crowded tiles go in the early rounds, so that the threads finish together.
        if ticket // count == (items < 3 * mean_items) + (items < mean_items) and (items or job.has_floor):
            _draw_tile(job, tile, index)
        ticket = take_ticket(job.ticket)
