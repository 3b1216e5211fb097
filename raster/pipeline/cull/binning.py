"""Bin: for each tile, the items that touch it, nearest first, so that they hide the rest early."""

from raster.jit.kernel import device, kernel
from raster.jit.memory import prefetch
from raster.jit.types import I32
from raster.pipeline.cull.record import BOTTOM, GROUP, ITEM, LEFT, NEAREST, RIGHT, TOP, Culling
from raster.pipeline.tiles.record import GROUPS, TILE_HEIGHT, TILE_WIDTH, tile_count, tiles_across

SLICES = 256
"""Items are sorted into this many ranges of nearness."""
_INFINITY_BITS = 0x7F800000


@device
def _accumulate(counts: I32, length: int) -> int:
    """Turns each count into the end of its range."""
    total = 0
    for index in range(length):
        total += counts[index]
        counts[index] = total
    return total


@device
def _sort_farthest_first(culling: Culling) -> int:
    """A counting sort into `order`, which borrows `bin_starts`. Returns the number of items.

    Floats' bits sort as the floats do.
    """
    items, ends, low, high, count = culling.visible.items, culling.visible.bin_starts, _INFINITY_BITS, 0, 0
    for batch in range(len(culling.batches)):
        for item in range(culling.batches[batch].first_item, culling.batches[batch].end_item):
            bits = items[item * ITEM + NEAREST]
            low, high = min(low, bits), max(high, bits if bits < _INFINITY_BITS else 0)
    scale = ((SLICES - 2) << 32) // max(high - low, 1)
    for index in range(SLICES):
        ends[index] = 0
    for placing in range(2):
        for batch in range(len(culling.batches)):
            for item in range(culling.batches[batch].first_item, culling.batches[batch].end_item):
                bits = items[item * ITEM + NEAREST]
                index = (bits - low) * scale >> 32 if bits <= high else SLICES - 1
                if placing:
                    ends[index] -= 1
                    culling.order[ends[index]] = item
                else:
                    ends[index] += 1
        if not placing:
            count = _accumulate(ends, SLICES)
    return count


@kernel
def bin_items(culling: Culling) -> int:
    """Returns the length that `bins` needs. If it is shorter, nothing has been binned."""
    count = _sort_farthest_first(culling)
    items, ends, across = culling.visible.items, culling.visible.bin_starts, tiles_across(culling.lens.width)
    bin_count, needed = tile_count(culling.lens.width, culling.lens.height) * GROUPS + 1, 0
    for index in range(bin_count):
        ends[index] = 0
    # Twice over the items: to count what each bin holds, and then to fill it.
    for placing in range(2):
        for rank in range(count):
            prefetch(items, culling.order[min(rank + 8, count - 1)] * ITEM + LEFT)
            item = culling.order[rank]
            at = item * ITEM
            group = items[at + GROUP]
            for row in range(items[at + TOP] // TILE_HEIGHT, (items[at + BOTTOM] - 1) // TILE_HEIGHT + 1):
                for column in range(items[at + LEFT] // TILE_WIDTH, (items[at + RIGHT] - 1) // TILE_WIDTH + 1):
                    index = (row * across + column) * GROUPS + group
                    if placing:
                        # Filled from the end, which leaves the nearest first and `ends` holding the starts.
                        ends[index] -= 1
                        culling.visible.bins[ends[index]] = item
                    else:
                        ends[index] += 1
        if not placing:
            needed = _accumulate(ends, bin_count)
            if needed > len(culling.visible.bins):
                break
    return needed
