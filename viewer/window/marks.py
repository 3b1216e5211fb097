"""Draws the overlay's marks. Surfaces are cached, since nearly all are the same from frame to frame."""

import math
from functools import cache, lru_cache, partial

import pygame
from pygame import Surface

from raster.marks.painting import paint, text_coverage, text_width
from raster.options import Size
from viewer.interaction.metrics import Metrics
from viewer.interaction.view_model import Block, Color, Mark, Piece, Plate, Polygon, Strokes, Text

_SUPERSAMPLING = 4
_LARGEST_SUPERSAMPLED = 160


@cache
def metrics_at(scale: float) -> Metrics:
    """For a screen with this many pixels to a point."""
    return Metrics((scale, scale), measure=partial(_width, scale))


def draw(screen: Surface, pieces: tuple[Piece, ...], scale: float) -> None:
    for block, left, top, opacity in pieces:
        if strokes := [mark for mark in block.marks if isinstance(mark, Strokes)]:
            _stroke(screen, [mark._replace(box=mark.box.moved(left, top)) for mark in strokes], scale)
            continue
        surface = _drawn(block, scale)
        surface.set_alpha(round(255 * opacity))
        screen.blit(surface, (round(left * scale), round(top * scale)))


def _stroke(screen: Surface, strokes: list[Strokes], scale: float) -> None:
    """Straight onto the screen, since their box is the whole picture's and they cover little of it."""
    paint(pygame.surfarray.pixels3d(screen).swapaxes(0, 1), strokes, scale)


@lru_cache(maxsize=48)
def _drawn(block: Block, scale: float) -> Surface:
    surface = Surface([max(0, round(side * scale)) for side in block[:2]], pygame.SRCALPHA)
    for mark in block.marks:
        left, top, width, height = (round(side * scale) for side in mark.box)
        image = _image(mark, (width, height), scale)
        surface.blit(image, (left, top + (height - image.get_height()) // 2))
    return surface


def _image(mark: Mark, size: Size, scale: float) -> Surface:
    match mark:
        case Text(_, words, color, points):
            return _text(words, color, round(points * scale))
        case Plate(_, color, radius):
            return _plate(size, color, round(radius * scale))
        case Polygon(_, corners, color):
            return _polygon(size, corners, color, scale)
    raise TypeError("strokes have a block to themselves")


def _width(scale: float, words: str, points: int) -> int:
    return math.ceil(text_width(words, round(points * scale)) / scale)


@lru_cache(maxsize=512)
def _text(words: str, color: Color, size: int) -> Surface:
    """Without the pixel of padding on its left."""
    coverage = text_coverage(words, size)[:, 1:]
    surface = Surface(coverage.shape[::-1], pygame.SRCALPHA)
    surface.fill(color)
    pygame.surfarray.pixels_alpha(surface)[:] = coverage.T * (*color, 255)[3] + 0.5
    return surface


@cache
def _disc(radius: int) -> Surface:
    side = 2 * radius * _SUPERSAMPLING
    large = Surface((side, side), pygame.SRCALPHA)
    large.fill((255, 255, 255, 0))
    pygame.draw.circle(large, "white", (side / 2, side / 2), side / 2)
    return pygame.transform.smoothscale(large, (2 * radius, 2 * radius))


@lru_cache(maxsize=64)
def _plate(size: Size, color: Color, radius: int) -> Surface:
    surface = Surface(size, pygame.SRCALPHA)
    surface.fill(color)
    radius = min(radius, min(size) // 2)
    for right, low in ((0, 0), (1, 0), (0, 1), (1, 1)) if radius else ():
        corner = right * (size[0] - radius), low * (size[1] - radius)
        surface.blit(_disc(radius), corner, (right * radius, low * radius, radius, radius), pygame.BLEND_RGBA_MULT)
    return surface


@lru_cache(maxsize=64)
def _polygon(size: Size, corners: tuple[tuple[float, float], ...], color: Color, scale: float) -> Surface:
    zoom = _SUPERSAMPLING if max(size) <= _LARGEST_SUPERSAMPLED else 1
    large = Surface((size[0] * zoom, size[1] * zoom), pygame.SRCALPHA)
    large.fill((*color[:3], 0))
    pygame.draw.polygon(large, color, [(x * scale * zoom, y * scale * zoom) for x, y in corners])
    return pygame.transform.smoothscale(large, size)
