"""Shapes into pixels, anti-aliased. Only the pixels that they cover are touched."""

import contextlib
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from raster.arrays import Array, ranges
from raster.marks.shapes import Color, Plate, Shape, Strokes, Text

_STEP = 8
"""Pixels. A stroke is cut into lengths of this, so that a slanting one does not cost its whole box."""
_ZOOM = 4
"""Text is drawn this much larger and reduced, since hinting at small sizes closes spaces and hides decimal points."""
_THICKENING = 0.8
"""The power of its coverage, so that a stem that straddles two pixels does not fade."""
_OWN_LETTERS = "©«°±·»‘’“”…™Ø"
"""Beside ASCII, in the font that comes with Pillow. It has no Ø, which is struck from O and /."""
_WESTERN_FONTS = ("NotoSans-Regular", "DejaVuSans", "segoeui", "Arial Unicode", "LiberationSans-Regular", "arial")
_EASTERN_FONTS = ("NotoSansCJK-Regular", "msyh", "Arial Unicode", "wqy-microhei", *_WESTERN_FONTS)
_FIRST_EASTERN = "\u2e80"


def paint(pixels: Array, shapes: Iterable[Shape], scale: float = 1.0) -> None:
    """Over (h, w, 3) uint8, or (h, w, 4) with straight alpha. `scale` is the pixels in a point."""
    for shape in shapes:
        left, top, width, height = (round(side * scale) for side in shape.box)
        match shape:
            case Strokes(_, segments, color):
                _blend(pixels, *_stroke_coverage(np.array(segments), scale, (left, top)), color)
            case Plate(_, (red, green, blue), 0) if min(left, top) >= 0:
                pixels[top : top + height, left : left + width] = (red, green, blue, 255)[: pixels.shape[2]]
            case Plate(_, color, radius):
                _stamp(pixels, plate_coverage(width, height, radius * scale), left, top, color)
            case Text(_, words, color, size):
                coverage = text_coverage(words, size * scale)
                left += (width - coverage.shape[1]) // 2
                _stamp(pixels, coverage, left, top + (height - len(coverage)) // 2, color)


@lru_cache(maxsize=4096)
def text_width(words: str, size: float) -> float:
    return float(_font_for(words, size).getlength(words.replace("Ø", "O"))) / _ZOOM


def _font_for(words: str, size: float) -> ImageFont.FreeTypeFont:
    if all(letter.isascii() or letter in _OWN_LETTERS for letter in words):
        return _font((), size * _ZOOM)
    return _font(_EASTERN_FONTS if max(words) >= _FIRST_EASTERN else _WESTERN_FONTS, size * _ZOOM)


@lru_cache(maxsize=16)
def _font(names: tuple[str, ...], size: float) -> ImageFont.FreeTypeFont:
    for name in names:
        with contextlib.suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)  # type: ignore[return-value]


@lru_cache(maxsize=512)
def text_coverage(words: str, size: float) -> Array:
    """With a pixel to spare on the left."""
    font, plain, em = _font_for(words, size), words.replace("Ø", "O"), size * _ZOOM
    width, height = int(text_width(words, size)) + 3, 2 * int(0.8 * size + 1)
    image, baseline = Image.new("L", (width * _ZOOM, height * _ZOOM)), round(height / 2 + 0.35 * size) * _ZOOM
    pen = ImageDraw.Draw(image)
    pen.text((_ZOOM, baseline), plain, 255, font, "ls")
    for at in (at for at, letter in enumerate(words) if letter == "Ø"):
        x, y = _ZOOM + font.getlength(plain[:at]) + font.getlength("O") / 2, baseline - 0.35 * em
        pen.line([x - 0.32 * em, y + 0.42 * em, x + 0.32 * em, y - 0.42 * em], 255, round(0.075 * em))
    return np.asarray((np.asarray(image.reduce(_ZOOM), np.float32) / 255) ** _THICKENING)


@lru_cache(maxsize=64)
def plate_coverage(width: int, height: int, radius: float) -> Array:
    radius = min(radius, width / 2, height / 2)
    x, y = (np.maximum(abs(np.arange(side) + 0.5 - side / 2) - side / 2 + radius, 0) for side in (width, height))
    coverage: Array = (max(radius, 0.5) + 0.5 - np.hypot(x, y[:, None])).clip(0, 1).astype(np.float32)
    return coverage


def _stroke_coverage(segments: Array, scale: float, origin: tuple[int, int]) -> tuple[Array, Array, Array]:
    """The x, y and covered share of each pixel that some segment touches, from its distance to the nearest."""
    starts, runs = segments[:, :2] * scale + origin, (segments[:, 2:4] - segments[:, :2]) * scale
    radii, lengths = segments[:, 4] * scale / 2, np.hypot(*runs.T)
    steps, sides = (lengths // _STEP).astype(int) + 1, np.ceil(2 * radii).astype(int) + 2
    which, found = np.repeat(np.arange(len(segments)), steps), []
    middles = starts[which] + runs[which] * ((ranges(0 * steps, steps) + 0.5) / steps[which])[:, None]
    for side in set(sides.tolist()):
        own, square = which[sides[which] == side], np.arange(side + _STEP + 1)
        corners = np.floor(middles[sides[which] == side] - (side + _STEP) / 2).astype(int)
        columns, rows = corners[:, :1, None] + square, corners[:, 1:, None] + square[:, None]
        start, run, radius, length, is_arrow = (
            each[own].T[..., None, None].astype(np.float32) for each in (starts, runs, radii, lengths, segments[:, 5])
        )
        x, y = (columns + 0.5 - start[0]).astype(np.float32), (rows + 0.5 - start[1]).astype(np.float32)
        along = (x * run[0] + y * run[1]) / np.maximum(length**2, 1e-9)
        nearest = along.clip(0, 1)
        depth = radius * (1 - is_arrow * nearest) - np.sqrt((x - nearest * run[0]) ** 2 + (y - nearest * run[1]) ** 2)
        depth = np.where(is_arrow, np.minimum(depth, along * length), depth)
        patch, row, column = covered = np.nonzero(depth > -0.5)
        found.append((corners[patch, 0] + column, corners[patch, 1] + row, np.minimum(depth[covered] + 0.5, 1)))
    columns, rows, shares = map(np.concatenate, zip(*found, strict=True))
    # Where segments meet, the most coverage counts, so that a joint is no darker than the rest.
    order = np.argsort((rows * 65536 + columns) * 2.0 - shares)
    kept = order[np.diff(rows[order] * 65536 + columns[order], prepend=-(2**40)) != 0]
    return columns[kept], rows[kept], shares[kept]


def _stamp(pixels: Array, coverage: Array, left: int, top: int, color: Color) -> None:
    rows, columns = np.nonzero(coverage)
    _blend(pixels, columns + left, rows + top, coverage[rows, columns], color)


def _blend(pixels: Array, columns: Array, rows: Array, shares: Array, color: Color) -> None:
    is_inside = (columns >= 0) & (columns < pixels.shape[1]) & (rows >= 0) & (rows < len(pixels))
    at, alpha = (rows[is_inside], columns[is_inside]), shares[is_inside, None] * np.float32((*color, 255)[3] / 255)
    under = pixels[at].astype(np.float32)
    if pixels.shape[2] == 4:
        under[:, 3:] += alpha * (255 - under[:, 3:])
        alpha = 255 * alpha / np.maximum(under[:, 3:], 1e-6)
    under[:, :3] += alpha * (np.array(color[:3], np.float32) - under[:, :3])
    pixels[at] = under + 0.5
