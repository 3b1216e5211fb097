"""Environments: Radiance's .hdr, and .exr through OpenEXR."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from raster import limits
from raster.arrays import Array
from raster.errors import FormatError
from raster.extras import how_to_install
from raster.formats.source import Source, quoted
from raster.jit.kernel import device, kernel
from raster.jit.types import U8, U8x2

_MOST_PIXELS = limits.IMAGE_SIDE**2 // 2
_BRIGHTEST = 1e18
"""Far past the sun, and low enough for sums and squares in float32."""
_DENSEST = 16
"""Pixels to a byte, in runs of the greatest length."""
_RESOLUTION = re.compile(rb"(?im)^[ \t]*([-+])([XY])[ \t]+(\d{1,12})[ \t]+([-+])(?!\2)[XY][ \t]+(\d{1,12})[ \t\r]*\n")
_POWERS = np.ldexp(np.arange(256) > 0, np.arange(256) - 136, dtype=np.float64).astype(np.float32)
_FROM_XYZ = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]], np.float32)


def read_environment(path: str | Path) -> Array:
    """(h, w, 3) float32 of linear light, top row first, finite and never negative. A bad file raises FormatError."""
    source = Source(path)
    try:
        with np.errstate(all="ignore"):
            light = _exr(source) if source.data.startswith(b"v/1\x01") else _radiance(source)
    except MemoryError:
        raise source.error("there is not enough memory to read it") from None
    # Unlike `clip`, `fmax` turns NaN into zero.
    np.minimum(np.fmax(light, 0, out=light), _BRIGHTEST, out=light)
    return light


def _check_size(source: Source, width: int, height: int) -> None:
    if min(width, height) < 1:
        raise source.error("the image has no pixels")
    if max(width, height) > limits.IMAGE_SIDE or width * height > _MOST_PIXELS:
        largest = f"{limits.IMAGE_SIDE}×{limits.IMAGE_SIDE // 2}"
        raise source.error(f"the image is {width}×{height}, past the limit of {largest}")


def _radiance(source: Source) -> Array:
    """Like other renderers, this takes the pixels as they are stored, whatever the header's EXPOSURE."""
    data = source.data
    if not data.startswith(b"#?"):
        raise source.error("this is not a Radiance .hdr or an OpenEXR image" if data else "the file is empty")
    if not (found := _RESOLUTION.search(data, 0, 1 << 20)):
        raise source.error("its header is damaged or cut short: there is no line such as '-Y 512 +X 1024'")
    row_sign, row_axis, rows, column_sign, columns = found.groups()
    rows, columns, is_upright = int(rows), int(columns), row_axis.upper() == b"Y"
    _check_size(source, *((columns, rows) if is_upright else (rows, columns)))
    body = np.frombuffer(data, np.uint8, offset=found.end())
    if rows * columns > max(_DENSEST * len(body), 1 << 20):
        raise source.error(f"the file is cut short: {len(body):,} bytes cannot hold {rows * columns:,} pixels")
    rgbe = np.empty((rows * columns, 4), np.uint8)
    if (done := _unpack(body, rgbe, columns)) < rows:
        raise source.error(f"the file is damaged or cut short, in row {done + 1:,} of {rows:,}")
    pixels = rgbe.reshape(rows, columns, 4)
    y_sign, x_sign = (row_sign, column_sign) if is_upright else (column_sign, row_sign)
    pixels = pixels if is_upright else pixels.transpose(1, 0, 2)
    pixels = pixels[:: 1 if y_sign == b"-" else -1, :: 1 if x_sign == b"+" else -1]
    light, scale = np.empty((*pixels.shape[:2], 3), np.float32), _POWERS[pixels[..., 3]]
    for channel in range(3):
        np.multiply(pixels[..., channel], scale, out=light[..., channel])
    return light @ _FROM_XYZ.T if b"32-bit_rle_xyze" in data[: found.start()] else light


@kernel
def _unpack(data: U8, rgbe: U8x2, width: int) -> int:
    """Fills `rgbe` row by row, and gives the number of rows that were whole (Ward, Graphics Gems II, "Real pixels")."""
    at = 0
    for row in range(len(rgbe) // width):
        if at + 4 > len(data):
            return row
        if width >= 8 and data[at] == 2 and data[at + 1] == 2 and data[at + 2] < 128:
            if data[at + 2] * 256 + data[at + 3] != width:
                return row
            at = _unpack_channels(data, at + 4, rgbe, row * width, (row + 1) * width)
        else:
            at = _unpack_pixels(data, at, rgbe, row * width, (row + 1) * width)
        if at < 0:
            return row
    return len(rgbe) // width


@device
def _unpack_channels(data: U8, at: int, rgbe: U8x2, first: int, end: int) -> int:
    """One channel after another, in runs: a count past 128 repeats a byte. Gives where the row ends, or -1."""
    for channel in range(4):
        pixel = first
        while pixel < end:
            if at >= len(data):
                return -1
            code = np.int64(data[at])
            count, step = (code - 128, 0) if code > 128 else (code, 1)
            after = at + 2 + step * (count - 1)
            if count == 0 or pixel + count > end or after > len(data):
                return -1
            for index in range(count):
                rgbe[pixel + index, channel] = data[at + 1 + step * index]
            pixel, at = pixel + int(count), int(after)
    return at


@device
def _unpack_pixels(data: U8, at: int, rgbe: U8x2, first: int, end: int) -> int:
    """Whole pixels, where (1, 1, 1, n) repeats the last one n times, and each more in a row counts 256 times higher."""
    pixel, weight = first, 1
    while pixel < end:
        if at + 4 > len(data):
            return -1
        repeats = pixel > 0 and data[at] == 1 and data[at + 1] == 1 and data[at + 2] == 1
        count = weight * data[at + 3] if repeats else 1
        if pixel + count > end:
            return -1
        for index in range(count):
            for channel in range(4):
                rgbe[pixel + index, channel] = rgbe[pixel - 1, channel] if repeats else data[at + channel]
        pixel, at, weight = pixel + count, at + 4, min(weight * 256, 1 << 24) if repeats else 1
    return at


def _exr(source: Source) -> Array:
    try:
        import OpenEXR
    except ImportError:
        raise source.error(how_to_install("exr", "an .exr file")) from None
    try:
        for part in OpenEXR.File(str(source.path), header_only=True).parts:
            (left, top), (right, bottom) = (corner.tolist() for corner in part.header["dataWindow"])
            _check_size(source, right - left + 1, bottom - top + 1)
            source.budget.spend(4 * len(part.header["channels"]) * (right - left + 1) * (bottom - top + 1), "it", True)
        channels = OpenEXR.File(str(source.path), separate_channels=True).channels()
        return np.stack([channels[name].pixels for name in _color_names(source, channels)], axis=2, dtype=np.float32)
    except (FormatError, MemoryError):
        raise
    except Exception as error:  # The library's own exceptions share no base.
        raise source.error(f"the image is damaged or cannot be read: {quoted(error)}") from None


def _color_names(source: Source, channels: dict[str, Any]) -> list[str]:
    """Of the plain red, green and blue, or else the first layer's, or else the grey."""
    for layer in ("", *(name[:-1] for name in channels)):
        for letters in ("RGB", "rgb"):
            if all(layer + letter in channels for letter in letters):
                return [layer + letter for letter in letters]
    if "Y" in channels and "RY" not in channels:
        return ["Y"] * 3
    raise source.error(f"it has no R, G and B channels, only {quoted(' '.join(channels))}")
