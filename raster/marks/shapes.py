"""The flat shapes that marks come down to, which are also what a viewer's overlay is made of."""

from typing import NamedTuple

Color = tuple[int, ...]
"""Red, green, blue and perhaps alpha, from 0 to 255."""


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    def holds(self, point: tuple[int, int]) -> bool:
        return self.left <= point[0] < self.right and self.top <= point[1] < self.bottom

    def moved(self, x: int, y: int) -> "Box":
        return Box(self.left + x, self.top + y, self.width, self.height)


class Plate(NamedTuple):
    box: Box
    color: Color
    radius: int = 0


class Text(NamedTuple):
    """One printable line, centred between the top and the bottom of its box."""

    box: Box
    words: str
    color: Color
    size: int


class Strokes(NamedTuple):
    """Never given to a front end of cells, which gets characters in its place."""

    box: Box
    segments: tuple[tuple[float, ...], ...]
    """x and y of the start, and of the end, from the box's top left; the width; and 1 for an arrowhead, or else 0.

    Ends are round, so that one of no length is a dot. An arrowhead has that width at its start, and none at its end.
    """
    color: Color


Shape = Plate | Text | Strokes
