"""Numbers as colours: heights, intensities, errors and a simulation's results."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from raster.arrays import Array, StaysFrozen, frozen, numbers
from raster.options import parse_rgba, suggestion
from raster.scene.picture import rgba_bytes

LEVELS = 255
UNKNOWN_PLACE = 2.0**40
"""Stands for NaN in a kernel. No value is placed more than half as far."""
DEFAULT_MAP = "default"
_STOPS = {
    # Blue through green to yellow, ever lighter so that it reads without colour vision, and never too dark to shade.
    DEFAULT_MAP: "483a96 346eb8 229ca8 4ac27a a6da48 fce842",
    # Samples of van der Walt's and Smith's maps, which are in the public domain, and of Moreland's diverging one.
    "viridis": "440154 471163 481f71 472d7b 443a83 404688 3b528b 355d8d 31688e 2c728e 287c8e 24868e 21908c "
    "1f9a8a 20a486 28ae80 35b779 47c06f 5dc963 75d054 8fd744 abdc32 c7e020 e3e418 fde725",
    "plasma": "0d0887 270592 3b049a 4c02a1 5d01a6 6e00a8 7e03a8 8d0ba4 9c179e a92396 b52f8c c13b82 cb4778 "
    "d5536f dd5f65 e66c5c ed7953 f3864a f89441 fba338 fdb32f fdc328 fbd524 f6e626 f0f921",
    "inferno": "000004 050418 110a30 210c4a 330a5e 450a69 57106d 68166e 781c6d 89226a 9a2865 ab2f5e bb3755 "
    "ca404a d84c3f e35932 ed6925 f47a17 f98d0a fca108 fcb519 f9ca32 f4de52 f2f17b fcffa4",
    "magma": "000004 050417 100c2d 1d1146 2d1160 3f0f73 50127c 611980 721f81 822681 932b80 a4317e b63779 "
    "c73d73 d7456c e65163 f1605d f8735c fb8761 fd9b6b feaf78 fec387 fed698 fde9ab fcfdbf",
    "coolwarm": "3b4cc0 475fd0 5471de 6282ea 7092f3 7ea2fa 8db0fe 9cbcff aac7fd b8d0f9 c5d6f2 d2dae8 dddddd "
    "e7d7cd efcebd f4c4ad f7b89c f7aa8b f49a7b ef886b e7755b de604d d24a3f c42f32 b40426",
    "jet": "000080 0000ff 0080ff 00ffff 80ff80 ffff00 ff8000 ff0000 800000",
    "gray": "000000 ffffff",
}
_UNKNOWN = (150, 150, 150, 255)
_SAMPLE = 1 << 16


@dataclass(frozen=True, eq=False)
class ColorScale(StaysFrozen):
    """What a mesh's colours stand for."""

    table: Array
    """(LEVELS + 1, 4) uint8 sRGB: each level, and last the grey of NaN."""
    low: float
    high: float
    label: str = ""
    has_bar: bool = False
    """Whether pictures show it without being asked."""

    def places(self, values: Array) -> Array:
        """In the table, and beyond its ends for values outside the range."""
        with np.errstate(all="ignore"):
            places: Array = np.subtract(values, self.low, dtype=np.float64)
            places *= LEVELS / (self.high - self.low) if self.high != self.low else 0
            places += 0 if self.high != self.low else LEVELS // 2
        return places

    def place_words(self, values: Array) -> Array:
        """The bits of their places, for a kernel to interpolate."""
        places = np.fmin(self.places(values).clip(-UNKNOWN_PLACE / 2, UNKNOWN_PLACE / 2), UNKNOWN_PLACE)
        words: Array = places.astype(np.float32).view(np.int32)
        return words

    def colors(self, values: Array) -> Array:
        """(n,) → (n, 4) uint8. Values outside the range get its end colours."""
        places = self.places(values)
        # Of a NaN and a number, fmin gives the number.
        np.fmin(places.clip(0, LEVELS - 1, out=places), LEVELS, out=places)
        return frozen(self.table.view(np.uint32).take(places.astype(np.intp)).view(np.uint8).reshape(-1, 4))


def scale_for(
    values: Array, colormap: Any = None, ends: Any = None, label: str = "", has_bar: bool = False
) -> ColorScale:
    """An end that is None is the values' own."""
    try:
        low, high = (None if end is None else float(end) for end in ((None, None) if ends is None else ends))
    except (TypeError, ValueError):
        hint = f"; did you mean colormap={ends!r}?" if isinstance(ends, str) else ""
        raise ValueError(f"a range is the lowest and the highest value, not {ends!r}{hint}") from None
    if low is None or high is None:
        least, most = span_of(values)
        low = min(least, math.inf if high is None else high) if low is None else low
        high = max(most, low) if high is None else high
    if not -math.inf < low <= high < math.inf:
        raise ValueError(f"a range is two finite numbers, the lower first, not {ends!r}; _r reverses a map")
    return ColorScale(table_of(DEFAULT_MAP if colormap is None else colormap), low, high, str(label), has_bar)


def table_of(colormap: Any) -> Array:
    """From a name, a function of numbers from 0 to 1, or colours to blend."""
    if isinstance(colormap, str):
        return _named(colormap)
    if callable(colormap):
        return _blended(rgba_bytes(numbers(colormap(np.linspace(0, 1, LEVELS)), "a colour map"), "a colour map"))
    if len(stops := [parse_rgba(color) for color in colormap]) < 2:
        raise ValueError("a colour map has two colours or more")
    return _blended(255 * np.array(stops))


@functools.lru_cache(32)
def _named(name: str) -> Array:
    base = name.lower().replace("grey", "gray").removesuffix("_r")
    if base in _STOPS:
        stops = np.frombuffer(bytes.fromhex(_STOPS[base]), np.uint8).reshape(-1, 3)
        return _blended(stops[::-1] if name.lower().endswith("_r") else stops)
    try:
        import matplotlib

        return table_of(matplotlib.colormaps[name])
    except (ImportError, KeyError):
        known = f"{', '.join(_STOPS)}, or with Matplotlib installed one of its own"
        raise ValueError(f"a colour map is {known}, not {name!r}{suggestion(base, _STOPS)}") from None


def _blended(stops: Array) -> Array:
    table = np.full((LEVELS + 1, 4), _UNKNOWN, np.uint8)
    places, at = np.linspace(0, 1, LEVELS), np.linspace(0, 1, len(stops))
    table[:-1, : stops.shape[1]] = np.transpose([np.interp(places, at, channel).round() for channel in stops.T])
    return frozen(table)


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
