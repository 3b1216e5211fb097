"""Turns each view-model into the bytes that bring the terminal up to date."""

import math
from collections.abc import Callable

from raster.options import Size
from raster.output.pixels import on_white
from viewer.interaction.metrics import Metrics
from viewer.interaction.overlay.kit import DIM, INK, Kit, plate
from viewer.interaction.painter import REST, Picture
from viewer.interaction.view_model import Box, Piece, ViewModel
from viewer.link import Link
from viewer.terminal.canvas import BlockCanvas, Canvas
from viewer.terminal.capabilities import Capabilities
from viewer.terminal.image_canvas import Iterm2Canvas, KittyCanvas, SixelCanvas
from viewer.terminal.text import Page, width_of

_CANVASES: dict[str, Callable[[Capabilities, Box], Canvas]] = {
    "kitty": KittyCanvas,
    "iterm2": Iterm2Canvas,
    "sixel": SixelCanvas,
}
_CLEAR = b"\x1b[m\x1b[2J"
_BYTES_PER_PIXEL = 0.15
"""Of a moving image, over a usual view with its plain background."""
_LONE_CHANGE = 3
"""The budgets that a change to a still view may take, so that it does not flash rough first."""


class Screen:
    """For one size of terminal, which it starts by clearing."""

    def __init__(self, terminal: Capabilities, size: Size, link: Link) -> None:
        self._terminal, self._size, self._link = terminal, size, link
        self.metrics = Metrics(terminal.pixels_per_cell, in_cells=True, measure=width_of)
        # An image that reached the last line would scroll the screen, so that line has the title.
        self._rows = max(1, size[1] - (terminal.graphics in ("sixel", "iterm2")))
        self.pixels = size[0] * terminal.pixels_per_cell[0], self._rows * terminal.pixels_per_cell[1]
        self._canvas: Canvas | None = None
        self._cells: Box | None = None
        self._picture: Picture | None = None
        self._has_finer = False
        self._pieces: tuple[Piece, ...] = ()
        self._page = Page(size)
        self._changed_at = -math.inf

    @property
    def least_shrink(self) -> int:
        is_in_blocks = self._terminal.graphics not in _CANVASES
        return 1 if is_in_blocks else self._link.shrink_for(math.prod(self.pixels), _BYTES_PER_PIXEL)

    def erase(self) -> bytes:
        return self._canvas.erase() if self._canvas else b""

    def patience(self, now: float) -> float:
        """Seconds until there is more to send of the same view."""
        if self._canvas is None or self._picture is None or self._picture.is_rough:
            return math.inf
        if self._canvas.is_sharp and not self._has_finer:
            return math.inf
        return max(self._changed_at + REST - now, 0)

    def update(self, view: ViewModel, now: float) -> bytes:
        left = self.metrics.in_units((view.box.left, 0))[0]
        cells, codes = Box(left, 0, self._size[0] - left, self._rows), b""
        if cells != self._cells:
            codes = self.erase() + _CLEAR
            self._canvas = _CANVASES.get(self._terminal.graphics, BlockCanvas)(self._terminal, cells)
            self._cells, self._picture = cells, None
            self._page, self._pieces = Page(self._size), ()
        shown, pieces = self._page, self._all_pieces(view)
        if pieces != self._pieces:
            self._page, self._pieces = Page(self._size, pieces), pieces
        if view.picture:
            codes += self._paint(view.picture, cells, shown, now)
        return codes + (b"" if shown is self._page else self._page.changes_from(shown, self._terminal.has_true_color))

    def _all_pieces(self, view: ViewModel) -> tuple[Piece, ...]:
        (columns, rows), kit = self._size, Kit.of(self.metrics)
        backdrop = [] if view.picture else [Piece(plate(columns, rows, view.backdrop), 0, 0)]
        title = [Piece(plate(columns, 1, INK), 0, self._rows), Piece(kit.text(view.title, DIM), 2, self._rows)]
        return *backdrop, *view.pieces, *title

    def _paint(self, picture: Picture, cells: Box, page_before: Page, now: float) -> bytes:
        canvas, before, covered = self._canvas, self._picture, self._page.covered
        assert canvas is not None
        is_another = before is None or (picture is not before and not picture.shot.same_picture(before.shot))
        is_moving = now - self._changed_at < REST
        # A finer pass at the same view waits for the last to be shown, or only the top would ever be.
        if is_another or (picture is not before and (canvas.is_sharp or (before and before.is_rough))):
            canvas.take(on_white(picture.frame.color.copy()))
            self._picture = picture
        self._has_finer = picture is not self._picture
        if is_another:
            is_moving |= before is not None and picture.shot.viewpoint != before.shot.viewpoint
            self._changed_at = now
        if is_another or (page_before is not self._page and (page_before.covered != covered).any()):
            budget = self._link.budget(is_moving, picture.seconds) * (1 if is_moving else _LONE_CHANGE)
            return canvas.draw(covered[: cells.bottom, cells.left :], budget)
        return canvas.sharpen(self._link.budget(is_moving=False)) if self.patience(now) == 0 else b""
