"""Bin: for each tile, the items that touch it, nearest first, so that they hide the rest early."""

from raster.jit.kernel import device, kernel
from raster.jit.memory import prefetch
from raster.jit.types import I32
from raster.pipeline.layout import BOTTOM, GROUP, GROUPS, ITEM, LEFT, NEAREST, RIGHT, TILE_HEIGHT, TILE_WIDTH, TOP, Job

SLICES = 256
"""Items are sorted into this many ranges of nearness."""
_INFINITY_BITS = 0x7F800000


@device
def tiles_across(width: int) -> int:
    return (width + TILE_WIDTH - 1) // TILE_WIDTH


@device
def tile_count(width: int, height: int) -> int:
    return tiles_across(width) * ((height + TILE_HEIGHT - 1) // TILE_HEIGHT)


@device
def _accumulate(counts: I32, length: int) -> int:
    """Turns each count into the end of its range."""
    total = 0
    for index in range(length):
        total += counts[index]
        counts[index] = total
    return total


@device
def _sort_farthest_first(job: Job) -> int:
    """A counting sort into `job.order`, which borrows `job.bin_starts`. Returns the number of items.

    Floats' bits sort as the floats do.
    """
    items, ends, low, high, count = job.items, job.bin_starts, _INFINITY_BITS, 0, 0
    for batch in range(len(job.batches)):
        for item in range(job.batches[batch].first_item, job.batches[batch].end_item):
            bits = items[item * ITEM + NEAREST]
            low, high = min(low, bits), max(high, bits if bits < _INFINITY_BITS else 0)
    scale = ((SLICES - 2) << 32) // max(high - low, 1)
    for index in range(SLICES):
        ends[index] = 0
    for placing in range(2):
        for batch in range(len(job.batches)):
            for item in range(job.batches[batch].first_item, job.batches[batch].end_item):
                bits = items[item * ITEM + NEAREST]
                index = (bits - low) * scale >> 32 if bits <= high else SLICES - 1
                if placing:
                    ends[index] -= 1
                    job.order[ends[index]] = item
                else:
                    ends[index] += 1
        if not placing:
            count = _accumulate(ends, SLICES)
    return count


@kernel
def bin_items(job: Job) -> int:
    """Returns the length that `job.bins` needs. If it is shorter, nothing has been binned."""
    count = _sort_farthest_first(job)
    items, ends, across = job.items, job.bin_starts, tiles_across(job.lens.width)
    bin_count, needed = tile_count(job.lens.width, job.lens.height) * GROUPS + 1, 0
    for index in range(bin_count):
        ends[index] = 0
    for placing in range(2):
        for rank in range(count):
            prefetch(items, job.order[min(rank + 8, count - 1)] * ITEM + LEFT)
            item = job.order[rank]
            at = item * ITEM
            group = items[at + GROUP]
            for row in range(items[at + TOP] // TILE_HEIGHT, (items[at + BOTTOM] - 1) // TILE_HEIGHT + 1):
                for column in range(items[at + LEFT] // TILE_WIDTH, (items[at + RIGHT] - 1) // TILE_WIDTH + 1):
                    index = (row * across + column) * GROUPS + group
                    if placing:
                        # Filled from the end, which leaves the nearest first and `ends` holding the starts.
                        ends[index] -= 1
                        job.bins[ends[index]] = item
                    else:
                        ends[index] += 1
        if not placing:
            needed = _accumulate(ends, bin_count)
            if needed > len(job.bins):
                break
    return needed
