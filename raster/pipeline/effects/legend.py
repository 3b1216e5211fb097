"""The print view's verdict, and what its colours mean."""

import math
from typing import TYPE_CHECKING

from raster.marks.page import TEXT_SIZE, Page
from raster.marks.shapes import Box, Plate, Text
from raster.options import Color
from raster.pipeline.effects.defects import NON_MANIFOLD, OPEN, REVERSED
from raster.pipeline.effects.inspection import ON_BED, OVERHANGING
from raster.pipeline.effects.overhangs import overhanging_share
from raster.scene.arranging import uncut
from raster.scene.solidity import solidity

if TYPE_CHECKING:
    from raster.marks.sight import Sight

_LEAST_SIDE = 300
"""In pixels. In a smaller picture it would cover the model."""
_MOST_TRACED = 400
"""So few bad edges are easy to miss, and are traced through the model too."""
_PAD, _SWATCH, _SMALL = 8, 16, TEXT_SIZE - 2


class PrintLegend:
    def draw(self, page: Page, sight: "Sight") -> None:
        if min(sight.options.size) < _LEAST_SIDE or sight.options.color_bar is False:
            return
        found = solidity(uncut(sight.flat))
        if 0 < found.open_edges + found.non_manifold_edges <= _MOST_TRACED and sight.section is None:
            for ends, color in ((found.open_segments(), OPEN), (found.non_manifold_segments(), NON_MANIFOLD)):
                page.lines(sight.segments(page, ends), _bytes(color), 0.75)
        counts = [
            (found.open_edges, "open edge", OPEN),
            (found.non_manifold_edges, "non-manifold edge", NON_MANIFOLD),
            (found.reversed_faces, "reversed face", REVERSED),
        ]
        rows = [(_counted(count, noun), color) for count, noun, color in counts if count]
        share = overhanging_share(uncut(sight.flat), tuple(sight.up), sight.options.overhang)
        amount = "" if share is None else "no " if share < 1e-9 else "under 1% " if share < 0.01 else f"{share:.0%} "
        rows += [(f"{amount}overhang past {sight.options.overhang:g}°", OVERHANGING), ("on the bed", ON_BED)]
        _write(
            page, f"{'Watertight' if found.watertight else 'Not watertight'}, {_counted(found.shells, 'shell')}", rows
        )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _bytes(color: Color) -> tuple[int, ...]:
    return tuple(round(255 * part) for part in color)


def _write(page: Page, title: str, rows: list[tuple[str, Color]]) -> None:
    lines = [(title, TEXT_SIZE, 0), *((words, _SMALL, _SWATCH) for words, _ in rows)]
    widths = [math.ceil(page.lettering.width(words, size)) for words, size, _ in lines]
    step = page.lettering.height(TEXT_SIZE)
    box = page.reserve((max(widths[0], max(widths[1:]) + _SWATCH) + 2 * _PAD, step * len(lines) + _PAD), "top right")
    left, top = box.left + _PAD, box.top + _PAD // 2
    page.add([Plate(box, (*page.paper, 224), 5)])
    for number, ((words, size, indent), width) in enumerate(zip(lines, widths, strict=True)):
        page.add([Text(Box(left + indent, top + number * step, width, step), words, page.ink, size)])
    for number, (_, color) in enumerate(rows, 1):
        page.add([Plate(Box(left, top + number * step + step // 2 - 5, 10, 10), _bytes(color), 2)])
