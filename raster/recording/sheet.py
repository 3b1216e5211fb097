"""Pictures of one size, side by side."""

from collections.abc import Callable

import numpy as np

from raster import limits
from raster.arrays import Array
from raster.marks.colorbar import draw_color_bar
from raster.marks.painting import paint
from raster.marks.sight import page_over
from raster.options import Options
from raster.pipeline.resolve.background import background_rows
from raster.scene.flat import Flat
from raster.scene.scales import bars_height, scales_shown


def sheet_of(
    picture: Callable[[int], Array], count: int, columns: int, captions: list[str], flat: Flat, options: Options
) -> Array:
    """(h, w, 4) uint8. Colour bars get a strip of their own, under all."""
    (width, height), rows = options.size, -(-count // columns)
    scales, whole = scales_shown(flat, options.color_bar), (columns * width, rows * height)
    if max(whole) > limits.IMAGE_SIDE:
        past = f"a sheet of {whole[0]}×{whole[1]} is past the limit of {limits.IMAGE_SIDE} a side"
        raise ValueError(f"{past}: give a smaller size, or a numbered name such as view-%03d.png")
    sheet = np.empty((whole[1] + round(1.25 * bars_height(len(scales), whole)), whole[0], 4), np.uint8)
    behind = background_rows(options.background, height)[1]
    sheet.view(np.int32)[:] = np.pad(np.tile(behind, rows), (0, len(sheet) - whole[1]), "edge")[:, None, None]
    for number in range(count):
        top, left = number // columns * height, number % columns * width
        cell = sheet[top : top + height, left : left + width]
        cell[:] = picture(number)
        if captions and captions[number]:
            page, scale = page_over(options.size, options.background)
            page.caption(captions[number])
            paint(cell, page.shapes(), scale)
    if scales:
        page, scale = page_over((whole[0], len(sheet)), options.background)
        for each in scales:
            draw_color_bar(page, each)
        paint(sheet, page.shapes(), scale)
    return sheet
