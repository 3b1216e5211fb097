"""The overlay as the terminal's own text. Only the cells that changed are sent."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from raster.arrays import Array
from raster.options import Size
from raster.output.blocks import index_in_256
from viewer.commands.console import printable
from viewer.interaction.overlay.kit import INK
from viewer.interaction.view_model import Box, Color, Piece, Plate, Text

_BARE = -1
_SECOND_HALF = ""
"""The right-hand cell of a wide character."""
_LONGEST_CLUSTER = 4


def move_to(column: int, row: int) -> bytes:
    return b"\x1b[%d;%dH" % (row + 1, column + 1)


def width_of(words: str, size: int = 0) -> int:
    return len(words) if words.isascii() else len(_cells_of(words))


@lru_cache(maxsize=1024)
def _cells_of(words: str) -> tuple[str, ...]:
    """What goes in each cell. Terminals disagree on what joins emoji, so that is left out."""
    cells: list[str] = []
    for letter in unicodedata.normalize("NFC", printable(words)):
        if (kind := unicodedata.category(letter)) == "Cf" or "\ufe00" <= letter <= "\ufe0f":
            continue
        if kind not in ("Mn", "Me"):
            cells += [letter, _SECOND_HALF] if _is_wide(letter) else [letter]
        elif cells:
            base = -1 if cells[-1] else -2
            cells[base] = (cells[base] + letter)[:_LONGEST_CLUSTER]
    return tuple(cells)


def _is_wide(cell: str) -> bool:
    return cell > "\x7f" and unicodedata.east_asian_width(cell[0]) in "WF"


class Page:
    """A character and two colours for each cell that the overlay covers."""

    def __init__(self, size: Size, pieces: Iterable[Piece] = ()) -> None:
        self.letters = np.full(size[::-1], " ", object)
        self.ink, self.paper = np.full((2, size[1], size[0], 3), _BARE, np.int16)
        for block, left, top, opacity in pieces:
            for mark in block.marks:
                if isinstance(mark, Plate):
                    self._plate(mark.box.moved(left, top), mark.color, opacity)
                elif isinstance(mark, Text):
                    self._text(mark.box.moved(left, top), _cells_of(mark.words), mark.color)
        self.covered: Array = self.paper[..., 0] != _BARE
        # A wide character that has lost half its room to something on top becomes a space.
        for row, column in np.argwhere((self.letters > "\x7f") | (self.letters == _SECOND_HALF)).tolist():
            before, here, after = [" ", *self.letters[row], " "][column : column + 3]
            if (_is_wide(here) and after != _SECOND_HALF) or (here == _SECOND_HALF and not _is_wide(before)):
                self.letters[row, column] = " "

    def _plate(self, box: Box, color: Color, opacity: float) -> None:
        """A cell cannot show the picture through its text, so a see-through plate lies on the darkest colour."""
        cells = slice(max(box.top, 0), max(box.bottom, 0)), slice(max(box.left, 0), max(box.right, 0))
        alpha, under = opacity * (*color, 255)[3] / 255, np.where(self.paper[cells] == _BARE, INK, self.paper[cells])
        self.paper[cells] = np.rint(under + alpha * (color[:3] - under))
        self.letters[cells], self.ink[cells] = " ", _BARE

    def _text(self, box: Box, letters: tuple[str, ...], color: Color) -> None:
        (rows, columns), row = self.letters.shape, box.top + (box.height - 1) // 2
        left, right = max(box.left, 0), min(box.left + len(letters), columns)
        if 0 <= row < rows and left < right:
            paper = self.paper[row, left:right]
            paper[paper[:, 0] == _BARE] = INK
            self.letters[row, left:right] = letters[left - box.left : right - box.left]
            self.ink[row, left:right] = color[:3]

    def changes_from(self, shown: "Page", true_color: bool) -> bytes:
        differs = (self.letters != shown.letters) | ((self.ink != shown.ink) | (self.paper != shown.paper)).any(axis=2)
        cells = np.nonzero(differs & self.covered & (self.letters != _SECOND_HALF))
        codes, cursor, pen = [], None, {38: None, 48: None}
        each = (part.tolist() for part in (*cells, self.letters[cells], self.ink[cells], self.paper[cells]))
        for row, column, letter, ink, paper in zip(*each, strict=True):
            if cursor != (column, row):
                codes.append(move_to(column, row))
            for layer, color in ((38, ink), (48, paper)):
                if color != pen[layer] and color[0] != _BARE:
                    pen[layer] = color
                    value = b"2;%d;%d;%d" % tuple(color) if true_color else b"5;%d" % index_in_256(*color)
                    codes.append(b"\x1b[%d;%sm" % (layer, value))
            codes.append(letter.encode(errors="replace"))
            # The terminal may think another width right, and would then shift the rest of the line.
            cursor = (column + 1, row) if letter.isascii() else None
        return b"".join(codes)
