"""The overlay's colours, type and shapes. Pieces are cached, since nearly all are the same from frame to frame."""

import io
import warnings
from collections.abc import Sequence
from functools import cache, lru_cache

import pygame
from pygame import Surface

from viewer.commands.console import printable

Color = tuple[int, int, int] | tuple[int, int, int, int]

WHITE = (255, 255, 255)
SOFT = (200, 206, 218)
DIM = (138, 146, 163)
GREEN = (84, 235, 122)
BLUE = (112, 178, 255)
AMBER = (255, 196, 84)
RED = (255, 108, 100)
INK = (14, 16, 22)
GLASS = (*INK, 214)
"""Dark enough for white and green to be read on it over a white picture."""
SHEET = (19, 22, 30, 246)

MARGIN = 10
KEY_HEIGHT = 20
_LONGEST_TEXT = 400
_SUPERSAMPLING = 4
_WESTERN_FONTS = "notosans,segoeui,helveticaneue,dejavusans,liberationsans,arial"
_EASTERN_FONTS = f"notosanscjksc,notosanscjkjp,microsoftyahei,arialunicodems,wenquanyimicrohei,{_WESTERN_FONTS}"
_FIRST_EASTERN = "\u2e80"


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


def width_of(words: str, size: int = 14) -> int:
    words = printable(words)
    return _font_for(words, size).size(words)[0]


@lru_cache(maxsize=512)
def text(words: str, color: Color = WHITE, size: int = 14, room: int = 4096) -> Surface:
    """One line. If wider than `room` it loses its middle, since the names of parts often differ only at the end."""
    whole = words = printable(words)[:_LONGEST_TEXT]
    while len(words) > 1 and (width := width_of(words, size)) > room:
        kept = max(0, min(len(words) - 2, len(words) * room // width))
        words = whole[: kept - kept // 3] + "…" + whole[len(whole) - kept // 3 :]
    font = _font_for(words, size)
    # Some versions of pygame refuse a line with no width.
    return font.render(words, True, color) if font.size(words)[0] else Surface((0, size), pygame.SRCALPHA)


@lru_cache(maxsize=32)
def wrapped(words: str, room: int, size: int = 14) -> tuple[str, ...]:
    """Broken between words, and within any that is too long for a line, such as a file's path."""
    lines = [""]
    for word in words[: 2 * _LONGEST_TEXT].split(" "):
        if lines[-1] and width_of(lines[-1] + word, size) > room:
            lines.append("")
        for letter in word:
            if lines[-1] and width_of(lines[-1] + letter, size) > room:
                lines.append("")
            lines[-1] += letter
        lines[-1] += " "
    return tuple(line.rstrip() for line in lines)


@lru_cache(maxsize=64)
def disc(diameter: int, color: Color) -> Surface:
    side = diameter * _SUPERSAMPLING
    large = Surface((side, side), pygame.SRCALPHA)
    large.fill((*color[:3], 0))
    pygame.draw.circle(large, color, (side / 2, side / 2), side / 2)
    return pygame.transform.smoothscale(large, (diameter, diameter))


def plate(size: tuple[int, int], color: Color = GLASS, radius: int = 8) -> Surface:
    """A new rectangle with smooth round corners, to draw on."""
    width, height = max(1, size[0]), max(1, size[1])
    surface = Surface((width, height), pygame.SRCALPHA)
    surface.fill(color)
    radius = min(radius, width // 2, height // 2)
    for right, low in ((0, 0), (1, 0), (0, 1), (1, 1)) if radius else ():
        corner = pygame.Rect(right * (width - radius), low * (height - radius), radius, radius)
        quarter = (right * radius, low * radius, radius, radius)
        surface.blit(disc(2 * radius, (255, 255, 255, 255)), corner, quarter, pygame.BLEND_RGBA_MULT)
    return surface


def row(pieces: Sequence[Surface], gap: int = 0, least_height: int = 0) -> Surface:
    """Side by side, centred on one line."""
    height = max([least_height, *(piece.get_height() for piece in pieces)])
    surface = Surface((max(0, sum(piece.get_width() + gap for piece in pieces) - gap), height), pygame.SRCALPHA)
    left = 0
    for piece in pieces:
        surface.blit(piece, (left, (height - piece.get_height()) // 2))
        left += piece.get_width() + gap
    return surface


def card(lines: Sequence[Surface], color: Color = GLASS, align_right: bool = False) -> Surface:
    """Lines one above another, on a plate."""
    width = max(line.get_width() for line in lines) + 22
    surface = plate((width, sum(line.get_height() + 2 for line in lines) + 10), color)
    top = 6
    for line in lines:
        surface.blit(line, (width - 11 - line.get_width() if align_right else 11, top))
        top += line.get_height() + 2
    return surface


@lru_cache(maxsize=128)
def keycap(label: str) -> Surface:
    letters = text(label, WHITE, 13)
    cap = plate((max(21, letters.get_width() + 12), KEY_HEIGHT), (62, 69, 88, 255), 5)
    cap.blit(letters, letters.get_rect(center=cap.get_rect().center))
    return cap


def hint(key: str, words: str) -> Surface:
    return row([keycap(key), text(words, SOFT, 13)], 6)
