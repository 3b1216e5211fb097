"""All that a front end shows: a picture, and a few kinds of mark over it, laid out to the front end's own measure."""

from typing import Any, NamedTuple

from viewer.interaction.events import Point
from viewer.interaction.painter import Picture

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

    def holds(self, point: Point) -> bool:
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


class Polygon(NamedTuple):
    """Never given to a front end of cells, which gets a character in its place."""

    box: Box
    corners: tuple[tuple[float, float], ...]
    """From the box's top left."""
    color: Color


class Spot(NamedTuple):
    """Somewhere to click."""

    box: Box
    kind: str
    value: Any = None


Mark = Plate | Text | Polygon


class Block(NamedTuple):
    """Marks from back to front, placed from the block's top left. Equal blocks look the same, so they can be cached."""

    width: int
    height: int
    marks: tuple[Mark, ...] = ()
    spots: tuple[Spot, ...] = ()


class Piece(NamedTuple):
    block: Block
    left: int
    top: int
    opacity: float = 1.0


class ViewModel(NamedTuple):
    """Equal to the last one if there is nothing new to show."""

    picture: Picture | None
    box: Box
    """The pixels that the picture is stretched over. The pieces cover the rest."""
    backdrop: Color
    """What to show until there is a picture."""
    pieces: tuple[Piece, ...]
    """From back to front, in the units of `Metrics`."""
    title: str
    holds_cursor: bool


def spot_under(pieces: tuple[Piece, ...], point: Point) -> Spot | None:
    for block, left, top, _ in reversed(pieces):
        for spot in reversed(block.spots):
            if spot.box.holds((point[0] - left, point[1] - top)):
                return Spot(spot.box.moved(left, top), spot.kind, spot.value)
    return None
