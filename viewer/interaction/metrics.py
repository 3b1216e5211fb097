"""How a front end measures. Events and the picture are in pixels; the overlay is in points, or in cells."""

import math
from collections.abc import Callable
from dataclasses import dataclass

_CELL = (8, 20)
"""The points that a cell stands for."""


def _monospaced(words: str, size: int) -> int:
    return math.ceil(0.61 * size * len(words))


@dataclass(frozen=True)
class Metrics:
    unit: tuple[float, float] = (1, 1)
    """The pixels in one point or cell, across and down."""
    in_cells: bool = False
    measure: Callable[[str, int], int] = _monospaced
    """The width of a line of text at a size, in points or cells."""

    def x(self, points: float) -> int:
        """A length that was designed in points, in this front end's units."""
        return round(points / _CELL[0] if self.in_cells else points)

    def y(self, points: float) -> int:
        return round(points / _CELL[1] if self.in_cells else points)

    @property
    def points_in_unit(self) -> tuple[int, int]:
        return _CELL if self.in_cells else (1, 1)

    def in_units(self, pixels: tuple[float, float]) -> tuple[int, int]:
        return math.floor(pixels[0] / self.unit[0]), math.floor(pixels[1] / self.unit[1])

    @property
    def points_per_pixel(self) -> float:
        """So that the same movement of the hand does the same on any screen."""
        return (_CELL[0] if self.in_cells else 1) / self.unit[0]
