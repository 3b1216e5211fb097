"""Numbers as colours: heights, intensities and a simulation's results."""

import numpy as np

from raster.arrays import Array, frozen

# Blue through green to yellow, ever lighter so that it reads without colour vision, and never too dark to shade.
_STOPS = np.array([(72, 58, 150), (52, 110, 184), (34, 156, 168), (74, 194, 122), (166, 218, 72), (252, 232, 66)])
_LEVELS = 255
_UNKNOWN = (150, 150, 150, 255)
_SAMPLE = 1 << 16


def _table() -> Array:
    """One uint32 of RGBA for each level, and last the grey of NaN."""
    table = np.full((_LEVELS + 1, 4), _UNKNOWN, np.uint8)
    places, stops = np.linspace(0, 1, _LEVELS), np.linspace(0, 1, len(_STOPS))
    table[:-1, :3] = np.transpose([np.interp(places, stops, channel).round() for channel in _STOPS.T])
    return table.view(np.uint32)[:, 0]


_TABLE = _table()


def span_of(values: Array, outliers: float = 0.0) -> tuple[float, float]:
    """The lowest and highest finite value, but for a fraction at each end, which is judged from a sample."""
    if outliers:
        sample = values[:: 1 + len(values) // _SAMPLE]
        sample = np.sort(sample[np.isfinite(sample)])
        skip = int(outliers * len(sample))
        if len(sample) and sample[skip] < sample[-1 - skip]:
            return float(sample[skip]), float(sample[-1 - skip])
    known = values[np.isfinite(values)]
    return (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)


def color_map(values: Array, span: tuple[float, float] | None = None) -> Array:
    """(n,) → (n, 4) uint8 sRGB. Values outside `span`, by default their own range, get its end colours."""
    low, high = span or span_of(values)
    with np.errstate(all="ignore"):
        levels = np.subtract(values, low, dtype=np.float64)
        levels *= _LEVELS / (high - low) if high != low else 0
        levels += 0 if high != low else _LEVELS // 2
        # Of a NaN and a number, fmin gives the number.
        np.fmin(levels.clip(0, _LEVELS - 1, out=levels), _LEVELS, out=levels)
    return frozen(_TABLE.take(levels.astype(np.intp)).view(np.uint8).reshape(-1, 4))
