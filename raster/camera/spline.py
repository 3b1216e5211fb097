"""Cubic Hermite curves through rows of numbers at rising times."""

import numpy as np

from raster.arrays import Array


def chords_of(times: Array, rows: Array) -> Array:
    """The slope of the straight line from each row to the next."""
    chords: Array = np.diff(rows, axis=0) / np.diff(times)[:, None]
    return chords


def closed_slopes(times: Array, rows: Array) -> Array:
    """Those of the parabola through each row and its neighbours. The last row is the first again, and gets none."""
    gaps, chords = np.diff(times)[:, None], chords_of(times, rows)
    arriving, arriving_gaps = np.roll(chords, 1, axis=0), np.roll(gaps, 1, axis=0)
    slopes: Array = (arriving * gaps + chords * arriving_gaps) / (gaps + arriving_gaps)
    return slopes


def hermite(times: Array, rows: Array, slopes: Array, at: Array) -> Array:
    """A row for each time in `at`. `slopes` are as `closed_slopes` gives them."""
    key = np.minimum(np.searchsorted(times, at, "right"), len(slopes)) - 1
    gap, chord = np.diff(times)[key, None], chords_of(times, rows)[key]
    s = (at - times[key])[:, None] / gap
    bend = (1 - s) * (slopes[key] - chord) - s * (slopes[(key + 1) % len(slopes)] - chord)
    curve: Array = rows[key] + gap * s * (chord + (1 - s) * bend)
    return curve
