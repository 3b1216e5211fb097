"""A tile: its place in the image, its Z-buffer and its light."""

from typing import Annotated, Any

from raster.jit.kernel import device
from raster.jit.lanes import Doubles, Floats, Ints, inline
from raster.jit.memory import load, store
from raster.jit.simd import bits_of, floats, from_bits, ints, lane_numbers, paired, unpaired
from raster.jit.struct import Struct
from raster.jit.types import F32, F64, I32, I64, LANES
from raster.pipeline.lens import Lens

TILE_WIDTH, TILE_HEIGHT = 128, 64
"""Larger tiles see fewer clusters twice; smaller ones stay in cache and share out more evenly."""
STRIDE = TILE_WIDTH + LANES
PLANE = STRIDE * TILE_HEIGHT + 5 * LANES
"""Elements in a row and in a plane of a tile. Neither is a power of two, which would crowd the cache's sets."""
BLOCK_WIDTH, BLOCK_HEIGHT = 4, 2
"""The pixels in one vector."""
BANDS = TILE_HEIGHT // BLOCK_HEIGHT
"""Rows of blocks in a tile."""
SUBPIXEL_BITS = 8
PIXEL = 1 << SUBPIXEL_BITS
MOST_SAMPLES = 16

OPAQUE, LAYERED, HALO, GROUPS = range(4)
"""Each tile has a bin of items for each group."""

# `keys` starts with a plane for each sample of the opaque surfaces. Those for see-through ones follow.
FRONT = MOST_SAMPLES * PLANE
"""One plane: the nearest layer that is solid enough to have a depth."""
CEILINGS = FRONT + PLANE
"""A plane for each sample: the key below which the layers start, if there have been more than fit."""
FLOORS = CEILINGS + MOST_SAMPLES * PLANE
"""And that above which they end: the opaque surface's, or the last of a list that has overflowed."""
LENGTHS = FLOORS + MOST_SAMPLES * PLANE
"""A plane for each sample: the keys that have been added to its list of layers, in the lower word."""
FIRST_LAYER = LENGTHS + MOST_SAMPLES * PLANE
LAYER_PLANES = 512
"""Shared out among the samples. More would save scans, but fall out of the cache."""

ALPHA, UNTONED, SHADOWED, UNSHADOWED, LIGHT_PLANES = 3, 4, 5, 8, 11
"""Planes of `light`, after red, green and blue. See `resolve/tone.py` and `resolve/film.py` for those after alpha."""
DARK = 1e-4
"""A sample with less transmittance than this shows nothing more."""
_PER_STRIDE = (1 << 32) // STRIDE + 1


class SamplePattern(Struct):
    """Where a pixel's samples are."""

    x: Annotated[I32, (MOST_SAMPLES,)]
    y: Annotated[I32, (MOST_SAMPLES,)]
    offsets: Annotated[F32, (2, MOST_SAMPLES)]
    """The same, in pixels rather than in 256ths."""


class Tile(Struct):
    """One thread's. Between tiles, `keys` is clear and `light` is zero."""

    lens: Lens
    pattern: SamplePattern
    samples: int
    thread: int
    index: int
    x: int
    y: int
    width: int
    height: int
    item_counts: Annotated[I32, (GROUPS,)]
    next_step: int
    group: int
    """The one that is being drawn."""
    has_layers: int
    """Whether `transmittance` and the front plane hold for this tile."""
    layer_count: int
    overflowed: int
    floors: int
    """Where the planes start that a key must be above: at 0, or at `FLOORS` once a list has overflowed."""
    peeled: float
    """The nearness beyond which every layer has been shaded."""
    lefts: Annotated[I32, (BANDS + LANES,)]
    rights: Annotated[I32, (BANDS + LANES,)]
    """The pixels that have been touched in each band."""
    keys: F64
    """Nearness in the upper word and a primitive's id in the lower, so that one `max` is the whole Z-test."""
    key_words: I64
    layer_counts: I32
    """Per block."""
    transmittance: F32
    """Per sample, the share of light that gets through the layers shaded so far."""
    light: F32
    """Planes of linear red, green and blue, unbounded and times alpha; and alpha."""


@inline
def block_x() -> Ints:
    return lane_numbers() & 3


@inline
def block_y() -> Ints:
    return lane_numbers() >> 2


@inline
def pixel_of(at: Any, lane: Any) -> tuple[int, int]:
    """x and y within the tile, of a lane of the block at this index."""
    row = at * _PER_STRIDE >> 32
    return at - row * STRIDE + (lane & BLOCK_WIDTH - 1), row + (lane >> 2)


@inline
def empty_key(nearness: Any) -> Doubles:
    return paired(bits_of(floats(nearness)), ints(-1))


@inline
def row_start(tile: Tile, y: Any) -> int:
    """The index in the image of a row's first pixel."""
    return (tile.y + y) * tile.lens.width + tile.x  # type: ignore[no-any-return]


@inline
def nearest_at(tile: Tile, x: Any, y: Any) -> tuple[Floats, Ints]:
    """The nearness and the id of the first sample of eight pixels in a row."""
    nearness, ids = unpaired(load(tile.keys, y * STRIDE + x))
    return from_bits(nearness), ids


@device
def touched(tile: Tile, y: int) -> tuple[int, int]:
    """The span of a row in which something may have been drawn."""
    return tile.lefts[y >> 1] + 0, min(tile.rights[y >> 1], tile.width)


@device
def plane_of(tile: Tile, layer: int, sample: int) -> int:
    """Layer 0 is the opaque one."""
    return sample * PLANE + (FIRST_LAYER + (layer - 1) * tile.samples * PLANE if layer else 0)


@device
def clear_rows(tile: Tile, band: int, left: int, right: int) -> None:
    keys, nothing = tile.keys, empty_key(tile.lens.farthest)
    for sample in range(tile.samples):
        row = sample * PLANE + band * BLOCK_HEIGHT * STRIDE
        for at in range(row + left, row + right, LANES):
            store(keys, at, nothing)
            store(keys, at + STRIDE, nothing)


@device
def written_end(tile: Tile, band: int) -> int:
    """Small triangles may have written a little past the image's right edge."""
    return tile.rights[band] + LANES * (tile.rights[band] == tile.width)  # type: ignore[no-any-return]


@device
def clear_touched(tile: Tile) -> None:
    for band in range((tile.height + 1) >> 1):
        clear_rows(tile, band, tile.lefts[band], written_end(tile, band))


@device
def tiles_across(width: int) -> int:
    return (width + TILE_WIDTH - 1) // TILE_WIDTH


@device
def tile_count(width: int, height: int) -> int:
    return tiles_across(width) * ((height + TILE_HEIGHT - 1) // TILE_HEIGHT)
