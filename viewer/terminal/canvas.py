"""Keeps the picture on the terminal up to date, in the cells that no text covers, within a budget of bytes.

A new picture is sent whole, and rough if need be. Once it rests it is made sharp from the top down, a budget at a
time, so that even on a slow link the next move never waits long.
"""

from typing import Protocol

from raster.arrays import Array
from raster.output.blocks import FINEST_PRICE, BlockScreen
from viewer.interaction.view_model import Box
from viewer.terminal.capabilities import Capabilities
from viewer.terminal.text import move_to

_HIGHEST_PRICE = 1e5


class Canvas(Protocol):
    @property
    def is_sharp(self) -> bool: ...

    def take(self, rgba: Array) -> None:
        """The next picture, which is opaque, of any size, and the canvas's to keep."""

    def draw(self, covered: Array, budget: float) -> bytes:
        """All of it, as well as about `budget` bytes can show it."""

    def sharpen(self, budget: float) -> bytes:
        """Some more of it in full detail."""

    def erase(self) -> bytes:
        """Removes what writing over the cells would not."""


class BlockCanvas:
    def __init__(self, terminal: Capabilities, cells: Box) -> None:
        self.is_sharp = True
        self._screen = BlockScreen(cells.width, cells.height, terminal.has_true_color, cells.left)
        self._home, self._price = move_to(0, cells.top), FINEST_PRICE

    def take(self, rgba: Array) -> None:
        self._rgba, self.is_sharp = rgba, False

    def cover(self, covered: Array) -> None:
        self._screen.cover(covered)

    def draw(self, covered: Array, budget: float) -> bytes:
        self.cover(covered)
        # Bytes fall roughly as the root of the price, and the last frame's price is nearly always near enough.
        for _ in range(4):
            screen, price = self._screen.copy(), self._price
            codes = screen.update(self._rgba, price)
            excess = len(codes) / budget
            self._price = min(max(price * excess**2, FINEST_PRICE), _HIGHEST_PRICE)
            if 0.5 < excess < 1.2 or self._price == price:
                break
        self._screen, self.is_sharp = screen, price == FINEST_PRICE
        return codes and self._home + codes

    def sharpen(self, budget: float) -> bytes:
        codes = self._screen.update(self._rgba, limit=budget)
        self.is_sharp = len(codes) <= budget
        return codes and self._home + codes

    def erase(self) -> bytes:
        return b""
