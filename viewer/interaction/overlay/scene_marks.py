"""Labels, measurements and dimensions in the overlay, so that they stay sharp and are in a front end's own text."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from raster.caching import memoized
from raster.scene.snapshot import Mark
from viewer.interaction.overlay.kit import Kit, Placed, stack
from viewer.interaction.painter import Picture
from viewer.interaction.state import State
from viewer.interaction.view_model import Block, Box, Piece, Plate, Strokes, Text

_BRAILLE_BITS = ((1, 2, 4, 64), (8, 16, 32, 128))
_ARROWS = "►▼◄▲"
_LEAST_DOT = 4


def scene_marks(state: State, kit: Kit, others: Sequence[Piece]) -> tuple[Piece, ...]:
    """Their labels keep clear of the `others`."""
    picture, marks = state.painter.picture, (*state.document.scene.marks, *(state.ruler.marks if state.ruler else ()))
    if not (picture and (marks or picture.shot.is_marked)):
        return ()
    left, (width, height) = state.tree_width, kit.in_units(state.window)
    taken = tuple(Box(each.left - left, each.top, *each.block[:2]) for each in others)
    return _pieces(picture, marks, kit, Box(left, 0, width - left, height), taken)


@memoized()
def _pieces(
    picture: Picture, marks: tuple[Mark, ...], kit: Kit, area: Box, taken: tuple[Box, ...]
) -> tuple[Piece, ...]:
    from raster.marks.page import Lettering, Page

    x, y = cell = kit.points_in_unit
    lettering = Lettering(lambda words, size: x * kit.measure(words, size), cell if kit.in_cells else None)
    # A cell with a character in it is dark, whatever the picture is.
    background = ((0.0, 0.0, 0.0),) if kit.in_cells else picture.shot.options.background
    page = Page((max(1, area.width * x), max(1, area.height * y)), lettering, background)
    for box in taken:
        page.keep_clear(Box(box.left * x, box.top * y, box.width * x, box.height * y), margin=0)
    # The frame was drawn without the scene's marks, and has only those that its options add, such as a legend.
    sight = picture.frame.sight
    replace(sight, marks=(*sight.marks, *marks), options=picture.shot.options).draw(page)
    shapes = page.shapes()
    strokes = tuple(shape for shape in shapes if isinstance(shape, Strokes))
    lines = stack(*area[2:], _in_cells(kit, strokes)) if kit.in_cells else Block(*area[2:], strokes)
    pieces = [Piece(lines, area.left, 0)] if strokes else []
    for shape in shapes:
        if isinstance(shape, Plate | Text):
            left, top = kit.x(shape.box.left), kit.y(shape.box.top)
            box = Box(0, 0, max(1, kit.x(shape.box.right) - left), max(1, kit.y(shape.box.bottom) - top))
            pieces.append(Piece(Block(*box[2:], (shape._replace(box=box),)), area.left + left, top))
    return tuple(pieces)


def _in_cells(kit: Kit, strokes: tuple[Strokes, ...]) -> Iterator[Placed]:
    """Lines as Braille, which has 2 × 4 dots to a cell."""
    width, height = kit.points_in_unit
    for _, segments, color in strokes:
        dots: dict[tuple[int, int], int] = defaultdict(int)
        signs = {}
        for x0, y0, x1, y1, thickness, is_arrow in segments:
            if thickness >= _LEAST_DOT:
                sign = _ARROWS[round(2 * math.atan2(y1 - y0, x1 - x0) / math.pi) % 4] if is_arrow else "●"
                signs[int((x0 + x1) / 2 / width), int((y0 + y1) / 2 / height)] = sign
                continue
            steps = math.ceil(max(2 * abs(x1 - x0) / width, 4 * abs(y1 - y0) / height, 1))
            for share in ((step + 0.5) / steps for step in range(steps)):
                x, y = int(2 * (x0 + share * (x1 - x0)) / width), int(4 * (y0 + share * (y1 - y0)) / height)
                dots[x // 2, y // 4] |= _BRAILLE_BITS[x % 2][y % 4]
        letters = {cell: chr(0x2800 + bits) for cell, bits in dots.items()} | signs
        yield from ((kit.text(letter, color), *cell) for cell, letter in letters.items())
