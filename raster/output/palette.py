"""Choosing the colours that best stand for an animation's: weighted k-means, seeded greedily."""

from collections.abc import Iterable

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import kernel
from raster.jit.types import F32, I32, F32x2
from raster.output.pixels import words

COLORS = 255
"""A GIF has 256 indices, and the last is kept for transparency."""
SPARE = 8
"""Entries that are left for colours that the frames seen here lack."""
VISIBLE = 0x80000000
"""A pixel shows if its word is at least this: a GIF has no alpha between all and nothing."""

_MOST_DISTINCT = 12_000
_ROUNDS = 6
_FINE_MEAN, _FINE_WORST = 3.0, 100.0
"""Errors, in squared levels summed over the channels, below which more entries would only make the file larger."""
_FLAT_SHARE = 0.01
_MOST_FLAT = 24
"""Colours that each cover the share above are kept exactly, so that backgrounds and flat faces are not dithered."""


def choose_palette(frames: Iterable[Array]) -> Array:
    """(k, 3) uint8, for (h, w, 4) uint8 frames, which are read one at a time. The commonest colour is first."""
    distinct, counts = _histogram(frames)
    colors = distinct.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3]
    if not len(colors):
        return np.zeros((1, 3), np.uint8)
    common = np.flatnonzero(counts >= min(_FLAT_SHARE * counts.sum(), counts.max()))
    flat = colors[common[np.argsort(-counts[common], kind="stable")[:_MOST_FLAT]]]
    return _k_means(*_thinned(distinct, colors, counts), flat)


def _histogram(frames: Iterable[Array]) -> tuple[Array, Array]:
    """Each visible colour as 0xBBGGRR, and how many pixels have it."""
    # With its count in the low half of a word, one plain sort brings each colour's counts together.
    tallies = [np.zeros(0, np.uint64)]
    for frame in frames:
        seen, times = np.unique(words(frame), return_counts=True)
        tallies.append(((seen & 0xFFFFFF).astype(np.uint64) << 32 | times.astype(np.uint64))[seen >= VISIBLE])
    merged = np.sort(np.concatenate(tallies))
    colors = (merged >> 32).astype(np.int64)
    starts = np.flatnonzero(np.diff(colors, prepend=-1))
    return colors[starts].astype(np.uint32), np.add.reduceat((merged & 0xFFFFFFFF).astype(float), starts)


def _thinned(distinct: Array, colors: Array, counts: Array) -> tuple[Array, Array]:
    """(3, n) float32 and (n,) weights: close colours merged into their mean, until they are few enough."""
    for mask in (0xFFFFFF, 0xFEFEFE, 0xFCFCFC, 0xF8F8F8, 0xF0F0F0):
        if np.count_nonzero(np.diff(np.sort(distinct & mask))) < _MOST_DISTINCT:
            break
    cell = np.unique(distinct & mask, return_inverse=True)[1]
    weights = np.bincount(cell, counts)
    return np.array([np.bincount(cell, counts * channel) / weights for channel in colors.T], np.float32), weights


def _k_means(colors: Array, weights: Array, fixed: Array) -> Array:
    error, owner = np.full(len(weights), np.inf, np.float32), np.zeros(len(weights), np.int32)
    centres = np.zeros((COLORS - SPARE, 3), np.float32)
    count = len(fixed)
    centres[:count] = fixed
    _claim(colors, centres, 0, count, error, owner)
    # Each new centre goes where the most error is. The root gives small, bright details their share.
    claims, shaded = np.sqrt(weights).astype(np.float32), np.where(error > 1, weights, 0).astype(np.float32)
    fine = _FINE_MEAN * shaded.sum()
    while count < len(centres) and (shaded @ error > fine or error.max() > _FINE_WORST):
        centres[count] = colors[:, (claims * error).argmax()]
        _claim(colors, centres, count, count + 1, error, owner)
        count += 1
    for _ in range(_ROUNDS):
        totals = np.bincount(owner, weights, count)
        moves = np.flatnonzero((totals > 0) & (np.arange(count) >= len(fixed)))
        sums = np.array([np.bincount(owner, weights * channel, count) for channel in colors]).T
        centres[moves] = sums[moves] / totals[moves, None]
        error[:] = np.inf
        _claim(colors, centres, 0, count, error, owner)
    return centres[:count].round().astype(np.uint8)


@kernel
def _claim(colors: F32x2, centres: F32x2, first: int, end: int, error: F32, owner: I32) -> None:
    """Gives each colour to one of these centres, if it is nearer than the colour's owner."""
    for centre in range(first, end):
        red, green, blue = centres[centre, 0], centres[centre, 1], centres[centre, 2]
        for i in range(len(error)):
            r, g, b = colors[0, i] - red, colors[1, i] - green, colors[2, i] - blue
            squared, before = r * r + g * g + b * b, error[i]
            owner[i] = np.int32(centre) if squared < before else owner[i]
            error[i] = min(squared, before)
