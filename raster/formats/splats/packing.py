"""What the formats of splats share."""

from collections.abc import Callable, Sequence

import numpy as np

from raster.arrays import Array
from raster.jit.threads import core_count, run_parallel

ZEROTH_HARMONIC = 0.28209479
"""Turns a splat's first coefficients into its colour."""
SPLAT_BYTES = 64
"""What a splat counts as, beside its harmonics."""
_BLOCK = 1 << 14


def in_blocks(count: int, decode: Callable[[slice], Sequence[Array]]) -> Sequence[Array]:
    """As `decode` of every splat, but on every core, and a block at a time so that the work stays in the cache."""
    if count <= _BLOCK:
        return decode(slice(0, count))
    arrays = [np.empty_like(part, shape=(count, *part.shape[1:])) for part in decode(slice(0, 2))]
    waiting = iter(starts := range(0, count, _BLOCK))

    @np.errstate(all="ignore")
    def work(_: int) -> None:
        for start in waiting:
            block = slice(start, min(start + _BLOCK, count))
            for array, part in zip(arrays, decode(block), strict=True):
                array[block] = part

    run_parallel(work, min(core_count(), len(starts)))
    return arrays


def smallest_three(words: Array, levels: Array) -> Array:
    """(n,) uint32 → (n, 4) quaternions. Two bits say which part is the largest, and ten give each of the others.

    `levels` (1024,) is what ten bits stand for.
    """
    a, b, c = (levels.astype(np.float32).take(words >> shift & 1023) for shift in (20, 10, 0))
    largest, place = np.sqrt(np.maximum(1 - a * a - b * b - c * c, 0)), words >> 30
    return np.stack(
        [
            np.where(place == 0, largest, a),
            np.where(place == 1, largest, np.where(place < 1, a, b)),
            np.where(place == 2, largest, np.where(place < 2, b, c)),
            np.where(place == 3, largest, c),
        ],
        axis=1,
    )
