"""A tile's bins, item by item, skipping those that are wholly behind what is there already."""

from raster.jit.kernel import device, kernel
from raster.jit.memory import load, prefetch, store
from raster.jit.simd import any_lane, ints, lane_numbers, minimum, paired, unpaired
from raster.jit.struct import call_kernel
from raster.jit.types import LANES
from raster.pipeline.layout import (
    BLOCK_HEIGHT,
    DRAW,
    FIRST_PRIMITIVE,
    FIRST_VERTEX,
    ITEM,
    LAYERED,
    NEAREST,
    OPAQUE,
    PLANE,
    PRIMITIVES,
    STRIDE,
    VERTICES,
    Job,
    Tile,
)
from raster.pipeline.scan.vertices import item_box
from raster.pipeline.vectors import empty_key


@device
def has_items(job: Job, tile: Tile, group: int) -> bool:
    return bool(job.bin_starts[tile.first_bin + group] < job.bin_starts[tile.first_bin + group + 1])


@device
def _is_hidden(job: Job, tile: Tile) -> bool:
    """Reads the Z-buffer itself: an item that shows is found out at once, and the others have paid for the look."""
    left, top, right, bottom = item_box(job, tile)
    keys, nearest = tile.keys, job.items[tile.item * ITEM + NEAREST]
    if tile.key_words[((top + bottom) >> 1) * STRIDE + ((left + right) >> 1)] >> 32 <= nearest:
        return False
    for x in range(left, right, LANES):
        farthest = paired(ints(nearest + 1), ints(0))
        for sample in range(job.samples):
            for row in range(top, bottom):
                farthest = minimum(farthest, load(keys, sample * PLANE + row * STRIDE + x))
        if any_lane((unpaired(farthest)[0] <= nearest) & (lane_numbers() < right - x)):
            return False
    return True


@device
def _prefetch_item(job: Job, item: int) -> None:
    at = item * ITEM
    geometry = job.surfaces[job.draws[job.items[at + DRAW]].surface].geometry
    for line in range(0, 4 * job.items[at + VERTICES] + 16, 16):
        prefetch(geometry.vertices, 4 * job.items[at + FIRST_VERTEX] + line)
    for line in range(0, job.items[at + PRIMITIVES] + 16, 16):
        prefetch(geometry.corner_words, job.items[at + FIRST_PRIMITIVE] + line)


@kernel
def scan_bin(job: Job, tile: Tile) -> None:
    """The bin of `tile.group`."""
    end = job.bin_starts[tile.first_bin + tile.group + 1]
    for entry in range(job.bin_starts[tile.first_bin + tile.group], end):
        tile.item = job.bins[entry]
        prefetch(job.items, job.bins[min(entry + 4, end - 1)] * ITEM)
        if not _is_hidden(job, tile):
            _prefetch_item(job, job.bins[min(entry + 1, end - 1)])
            draw = job.draws[job.items[tile.item * ITEM + DRAW]]
            geometry = job.surfaces[draw.surface].geometry
            is_layered = tile.group == LAYERED and geometry.sides == 3
            call_kernel(job.scan_layered_triangles if is_layered else geometry.scan, job, tile)


@kernel
def scan_opaque(job: Job, tile: Tile) -> None:
    tile.group = OPAQUE
    call_kernel(job.scan_bin, job, tile)


@device
def clear_rows(job: Job, tile: Tile, band: int, left: int, right: int) -> None:
    keys, nothing = tile.keys, empty_key(job.lens.farthest)
    for sample in range(job.samples):
        row = sample * PLANE + band * BLOCK_HEIGHT * STRIDE
        for at in range(row + left, row + right, LANES):
            store(keys, at, nothing)
            store(keys, at + STRIDE, nothing)


@device
def clear_touched(job: Job, tile: Tile) -> None:
    for band in range((tile.height + 1) >> 1):
        # Small triangles may have written a little past the image's right edge.
        clear_rows(job, tile, band, tile.lefts[band], tile.rights[band] + LANES * (tile.rights[band] == tile.width))


@kernel
def clear_keys(job: Job, tile: Tile) -> None:
    """Empties the Z-buffer for the next tile."""
    clear_touched(job, tile)
