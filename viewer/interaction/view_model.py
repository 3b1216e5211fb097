"""All that a front end shows: a picture, and a few kinds of mark over it, laid out to the front end's own measure."""

from typing import Any, NamedTuple

from raster.marks.shapes import Box as Box
from raster.marks.shapes import Color as Color
from raster.marks.shapes import Plate as Plate
from raster.marks.shapes import Strokes as Strokes
from raster.marks.shapes import Text as Text
from viewer.interaction.events import Point
from viewer.interaction.painter import Picture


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


Mark = Plate | Text | Polygon | Strokes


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
