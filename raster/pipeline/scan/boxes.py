"""The pixels whose samples lie in eight small boxes, one box in each lane."""

from raster.jit.kernel import device
from raster.jit.lanes import Floats, inline
from raster.jit.simd import bits_of, from_bits, greatest, ints, maximum, nearest_whole
from raster.pipeline.tiles.record import PIXEL

HALF_STEP = 0.5 / PIXEL


@inline
def first_pixel(low: Floats, offset: float) -> Floats:
    """The first pixel of the tile whose sample, at `offset` within it, is not before `low`."""
    return maximum(nearest_whole(low + (0.5 - HALF_STEP - offset)), 0.0)


@inline
def pixels_to(high: Floats, first: Floats, offset: float) -> int:
    """The most pixels after `first` that any lane has up to `high`, as a float's bits. Negative for none."""
    return greatest(bits_of(high - (first + offset)))


@device
def count_of(bits: int) -> int:
    return int(from_bits(ints(bits))[0]) + 1 if bits >= 0 else 0
