"""Draws the overlay's marks. Surfaces are cached, since nearly all are the same from frame to frame."""

import io
import math
import warnings
from functools import cache, lru_cache, partial

import pygame
from pygame import Surface

from raster.options import Size
from viewer.interaction.metrics import Metrics
from viewer.interaction.view_model import Block, Color, Mark, Piece, Plate, Polygon, Text

_SUPERSAMPLING = 4
_LARGEST_SUPERSAMPLED = 160
_WESTERN_FONTS = "notosans,segoeui,helveticaneue,dejavusans,liberationsans,arial"
_EASTERN_FONTS = f"notosanscjksc,notosanscjkjp,microsoftyahei,arialunicodems,wenquanyimicrohei,{_WESTERN_FONTS}"
_FIRST_EASTERN = "\u2e80"


@cache
def metrics_at(scale: float) -> Metrics:
    """For a screen with this many pixels to a point."""
    return Metrics((scale, scale), measure=partial(_width, scale))


def draw(screen: Surface, pieces: tuple[Piece, ...], scale: float) -> None:
    for block, left, top, opacity in pieces:
        surface = _drawn(block, scale)
        surface.set_alpha(round(255 * opacity))
        screen.blit(surface, (round(left * scale), round(top * scale)))


@lru_cache(maxsize=24)
def _drawn(block: Block, scale: float) -> Surface:
    surface = Surface((round(block.width * scale), round(block.height * scale)), pygame.SRCALPHA)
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
            return _polygon(size, [(x * scale, y * scale) for x, y in corners], color)


@cache
def _own_font(size: int) -> pygame.font.Font:
    """Aileron, which comes with Pillow, so that the window looks the same everywhere. It has little beyond ASCII."""
    from PIL import ImageFont

    return pygame.font.Font(io.BytesIO(getattr(ImageFont.load_default(size), "font_bytes")), size)  # noqa: B009


@cache
def _system_font(families: str, size: int) -> pygame.font.Font:
    with warnings.catch_warnings(action="ignore"):
        file = pygame.font.match_font(families)
    # pygame shrinks its own font by a third.
    return pygame.font.Font(file, size if file else round(size * 1.35))


def _font_for(words: str, size: int) -> pygame.font.Font:
    if all(letter.isascii() or letter in "·…°" for letter in words):
        return _own_font(size)
    return _system_font(_EASTERN_FONTS if max(words) >= _FIRST_EASTERN else _WESTERN_FONTS, size)


def _width(scale: float, words: str, points: int) -> int:
    return math.ceil(_font_for(words, round(points * scale)).size(words)[0] / scale)


@lru_cache(maxsize=512)
def _text(words: str, color: Color, size: int) -> Surface:
    font = _font_for(words, size)
    # Some versions of pygame refuse a line with no width.
    return font.render(words, True, color) if font.size(words)[0] else Surface((0, size), pygame.SRCALPHA)


@cache
def _disc(radius: int) -> Surface:
    side = 2 * radius * _SUPERSAMPLING
    large = Surface((side, side), pygame.SRCALPHA)
    large.fill((255, 255, 255, 0))
    pygame.draw.circle(large, "white", (side / 2, side / 2), side / 2)
    return pygame.transform.smoothscale(large, (2 * radius, 2 * radius))


def _plate(size: Size, color: Color, radius: int) -> Surface:
    surface = Surface(size, pygame.SRCALPHA)
    surface.fill(color)
    radius = min(radius, min(size) // 2)
    for right, low in ((0, 0), (1, 0), (0, 1), (1, 1)) if radius else ():
        corner = right * (size[0] - radius), low * (size[1] - radius)
        surface.blit(_disc(radius), corner, (right * radius, low * radius, radius, radius), pygame.BLEND_RGBA_MULT)
    return surface


def _polygon(size: Size, corners: list[tuple[float, float]], color: Color) -> Surface:
    zoom = _SUPERSAMPLING if max(size) <= _LARGEST_SUPERSAMPLED else 1
    large = Surface((size[0] * zoom, size[1] * zoom), pygame.SRCALPHA)
    large.fill((*color[:3], 0))
    pygame.draw.polygon(large, color, [(x * zoom, y * zoom) for x, y in corners])
    return pygame.transform.smoothscale(large, size)
