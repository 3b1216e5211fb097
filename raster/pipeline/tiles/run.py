"""Running steps over every tile of the image. A tile belongs to one thread, so threads cannot change the picture."""

import functools
from typing import Annotated

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.memory import store, take_ticket
from raster.jit.struct import Struct, aligned_zeros, call_kernel
from raster.jit.threads import run_parallel
from raster.jit.types import I32, I64, LANES
from raster.pipeline.lens import Lens
from raster.pipeline.tiles.record import (
    BANDS,
    CEILINGS,
    FIRST_LAYER,
    GROUPS,
    LAYER_PLANES,
    LIGHT_PLANES,
    MOST_SAMPLES,
    OPAQUE,
    PIXEL,
    PLANE,
    TILE_HEIGHT,
    TILE_WIDTH,
    SamplePattern,
    Tile,
    clear_rows,
    clear_touched,
    tile_count,
    tiles_across,
)
from raster.pipeline.tiles.step import Step

_ROUNDS = 3
_ROWS_OF_COLUMNS = {1: [0], 2: [0, 1], 4: [2, 0, 3, 1], 16: [8, 0, 12, 6, 2, 10, 14, 5, 1, 9, 13, 3, 7, 11, 4, 15]}
"""Where a pixel's samples are: one in each row and each column of a grid over it."""
_MANY_LAYERS = 16
_NO_MORE_TICKETS = 1 << 62


class _Pass(Struct):
    lens: Lens
    pattern: SamplePattern
    samples: int
    bin_starts: I32
    steps: I64
    """The addresses of each kernel and of its record."""
    everywhere: int
    ticket: Annotated[I64, (16,)]


def new_tile(thread: int, has_layers: bool) -> Tile:
    keys = aligned_zeros(FIRST_LAYER + LAYER_PLANES * PLANE if has_layers else CEILINGS, np.float64)
    return Tile(
        thread=thread,
        keys=keys,
        key_words=keys.view(np.int64),
        layer_counts=aligned_zeros(PLANE, np.int32),
        transmittance=aligned_zeros(MOST_SAMPLES * PLANE, np.float32),
        light=aligned_zeros(LIGHT_PLANES * PLANE, np.float32),
    )


@functools.cache
def _sample_pattern(samples: int) -> SamplePattern:
    cells = np.array([range(samples), _ROWS_OF_COLUMNS[samples]])
    positions = np.pad((2 * cells + 1) * PIXEL // (2 * samples), [(0, 0), (0, MOST_SAMPLES - samples)])
    return SamplePattern(x=positions[0], y=positions[1], offsets=positions / PIXEL)


def run_tiles(lens: Lens, bin_starts: Array, samples: int, steps: list[Step], tiles: list[Tile]) -> None:
    """On one thread for each of `tiles`."""
    addresses = [address for step in steps for address in (step.kernel.address, getattr(step.record, "address", 0))]
    work = _Pass(
        lens=lens,
        pattern=_sample_pattern(samples),
        samples=samples,
        bin_starts=bin_starts,
        steps=np.array(addresses, np.int64),
        everywhere=any(step.everywhere for step in steps),
    )

    def take_tiles(thread: int) -> None:
        try:
            while _take_tiles(work, tiles[thread]):
                pass
        finally:
            work.ticket[0] = _NO_MORE_TICKETS  # so that after Ctrl+C the other threads stop too

    _take_tiles.load()  # here, where Ctrl+C can stop it
    run_parallel(take_tiles, len(tiles))


@device
def _draw_tile(work: _Pass, tile: Tile, index: int) -> None:
    width, height = work.lens.width, work.lens.height
    tile.x, tile.y = index % tiles_across(width) * TILE_WIDTH, index // tiles_across(width) * TILE_HEIGHT
    tile.width, tile.height = min(TILE_WIDTH, width - tile.x), min(TILE_HEIGHT, height - tile.y)
    tile.index, tile.group, tile.has_layers, tile.layer_count, tile.next_step = index, OPAQUE, 0, 0, 0
    tile.peeled = np.inf
    for group in range(GROUPS):
        tile.item_counts[group] = work.bin_starts[index * GROUPS + group + 1] - work.bin_starts[index * GROUPS + group]
    for band in range(0, BANDS, LANES):
        store(tile.lefts, band, TILE_WIDTH)
        store(tile.rights, band, 0)
    while 2 * tile.next_step < len(work.steps):
        at = 2 * tile.next_step
        tile.next_step += 1
        call_kernel(work.steps[at], work.steps[at + 1], tile)
    clear_touched(tile)


@kernel
def _take_tiles(work: _Pass, tile: Tile) -> bool:
    """Returns whether tiles may be left. It stops after a slow one, so that Python can notice Ctrl+C."""
    width, height = work.lens.width, work.lens.height
    tile.lens, tile.pattern, tile.samples = work.lens, work.pattern, work.samples
    for band in range(min(BANDS, (height + 1) >> 1)):
        clear_rows(tile, band, 0, min(TILE_WIDTH, width))
    count = tile_count(width, height)
    mean_items = work.bin_starts[count * GROUPS] // count
    ticket = take_ticket(work.ticket)
    while ticket < _ROUNDS * count:
        index = ticket % count
        items = work.bin_starts[(index + 1) * GROUPS] - work.bin_starts[index * GROUPS]
        # Crowded tiles go in the early rounds, so that the threads finish together.
        if ticket // count == (items < 3 * mean_items) + (items < mean_items) and (items or work.everywhere):
            _draw_tile(work, tile, index)
            if tile.layer_count > _MANY_LAYERS or tile.peeled < np.inf:
                return True
        ticket = take_ticket(work.ticket)
    return False
