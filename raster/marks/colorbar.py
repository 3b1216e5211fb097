"""The key to colours that stand for numbers."""

import math

import numpy as np

from raster.marks.page import TEXT_SIZE, Page
from raster.marks.shapes import Box, Plate, Shape, Text
from raster.scene.colormap import LEVELS, ColorScale

_LENGTH, _THICKNESS, _STRIP, _TICK, _PADDING = 380, 12, 2, 4, 6
_NUMBER_SIZE = TEXT_SIZE - 1
_NUMBER_GAP, _PLATE_ALPHA = 18, 200


def draw_color_bar(page: Page, scale: ColorScale) -> None:
    """Along the bottom, where a long label needs no turning."""
    lettering, cell = page.lettering, page.lettering.cell
    strip, thickness, tick, padding = (cell[0], cell[1], 0, 0) if cell else (_STRIP, _THICKNESS, _TICK, _PADDING)
    length = min(_LENGTH, int(0.7 * page.size[0])) // strip * strip
    if length < 4 * strip:
        return
    ticks = _ticks(page, scale, length)
    title = "".join(words for words, _ in page.lines_of(" ".join(scale.label.split())))
    above, below = lettering.height(TEXT_SIZE) + tick if title else 0, lettering.height(_NUMBER_SIZE)
    widest = max(lettering.width(words, _NUMBER_SIZE) for _, words in ticks)
    width = max(length + widest, lettering.width(title, TEXT_SIZE)) + 2 * padding
    height = above + thickness + tick + below + padding
    if width > page.size[0] or 2 * height > page.size[1]:
        return
    whole = page.reserve((width, height), "bottom")
    left, top = whole.left + (whole.width - length) // 2, whole.top + padding // 2 + above
    if cell:
        left, top = left // cell[0] * cell[0], top // cell[1] * cell[1]

    def written(words: str, size: int, middle: float, y: int) -> Text:
        wide = math.ceil(lettering.width(words, size))
        return Text(Box(round(middle - wide / 2), y, wide, lettering.height(size)), words, page.ink, size)

    shapes: list[Shape] = [Plate(whole, (*page.paper, _PLATE_ALPHA), 5)]
    shapes += [written(title, TEXT_SIZE, left + length / 2, top - above)] * bool(title)
    starts = np.arange(0, length, strip)
    colors = scale.table[np.linspace(0, LEVELS - 1, len(starts)).round().astype(int)]
    colors = colors if scale.low < scale.high else scale.colors(np.full(len(starts), scale.low))
    # Each strip runs on under the next, so that no scale leaves a gap between them.
    for start, color in zip(starts.tolist(), colors.tolist(), strict=True):
        shapes.append(Plate(Box(left + start, top, min(2 * strip, length - start), thickness), tuple(color[:3])))
    for share, words in ticks:
        x = left + round(share * (length - 1))
        shapes += [Plate(Box(x, top + thickness, 1, tick), page.ink)] * bool(tick)
        shapes.append(written(words, _NUMBER_SIZE, x + 0.5, top + thickness + tick))
    page.add(shapes)


def _ticks(page: Page, scale: ColorScale, length: int) -> list[tuple[float, str]]:
    """Shares of the length, with their words: as many round numbers as have room, or else just the ends."""
    low, high = scale.low, scale.high
    if not 1e-300 < high - low < math.inf:
        return [(0.5, f"{low:g}")]
    power = 10.0 ** math.floor(math.log10(high - low) - 1)
    # A round number within a point of an end is as good as on the bar.
    slack = (high - low) / length
    for step in (power * factor for factor in (1, 2, 2.5, 5, 10, 20, 25, 50)):
        values = step * np.arange(math.ceil((low - slack) / step), math.floor((high + slack) / step) + 1)
        if 2 <= len(values) <= 7:
            words = _spelt(values.tolist(), step)
            widest = max(page.lettering.width(each, _NUMBER_SIZE) for each in words)
            if length * step / (high - low) >= widest + _NUMBER_GAP:
                return list(zip(((values - low) / (high - low)).clip(0, 1).tolist(), words, strict=True))
    return list(zip((0, 1), _spelt([low, high], float(f"{high - low:.2g}") / 10), strict=True))


def _spelt(values: list[float], step: float) -> list[str]:
    """To the last digit of `step`."""
    digits, exponent = f"{step:.2e}".split("e")
    last = int(exponent) - len(digits.rstrip("0")) + 2
    first = math.floor(math.log10(max(map(abs, values))))
    if -5 < first < 6 or first - last > 4:
        return [f"{round(value, -last) + 0.0:.{max(0, -last)}f}" for value in values]
    parts = (f"{value:.{max(0, first - last)}e}".split("e") for value in values)
    return [f"{digits}e{int(exponent)}" if float(digits) else "0" for digits, exponent in parts]
