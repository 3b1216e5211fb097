"""The two panels that cover the picture: the help, made from the key map, and the question about unsaved edits."""

from functools import lru_cache
from itertools import combinations, groupby

import pygame
from pygame import Surface

from raster.options import Size
from viewer.interaction.keymap import KeyMap
from viewer.interaction.notices import Answer, prompt_box, prompt_buttons
from viewer.window import style

HELP_LINE = 25
_PADDING = 22
_HEADING = 54
_GUTTER = 28
_BUTTONS: dict[Answer, tuple[str, str]] = {
    "save": ("Save", "Enter"),
    "discard": ("Don't save", "N"),
    "cancel": ("Cancel", "Esc"),
}


@lru_cache(maxsize=1)
def help_sheet(keys: KeyMap, window: Size, scroll: int) -> Surface:
    """In as many columns as fit. What is still too tall scrolls."""
    page = _help_page(keys, window[0] - 2 * (style.MARGIN + _PADDING))
    height = min(page.get_height() + _HEADING + _PADDING // 2, window[1] - 2 * style.MARGIN)
    sheet = style.plate((page.get_width() + 2 * _PADDING, height), style.SHEET, 14)
    sheet.blit(style.text("Controls", style.WHITE, 20), (_PADDING, 16))
    closing = style.hint("Wheel", "more") if help_overflow(keys, window) else style.hint(keys.label("help"), "close")
    sheet.blit(closing, closing.get_rect(topright=(sheet.get_width() - _PADDING, 18)))
    sheet.blit(page, (_PADDING, _HEADING), (0, scroll, page.get_width(), max(0, height - _HEADING - 6)))
    return sheet


def help_overflow(keys: KeyMap, window: Size) -> int:
    """How many pixels of the help do not fit."""
    page = _help_page(keys, window[0] - 2 * (style.MARGIN + _PADDING))
    return max(0, page.get_height() + _HEADING + _PADDING // 2 - (window[1] - 2 * style.MARGIN))


@lru_cache(maxsize=1)
def _help_page(keys: KeyMap, room: int) -> Surface:
    sections = _help_sections(keys)
    widest = max(section.get_width() for section in sections)
    count = min(max(1, (room + _GUTTER) // (widest + _GUTTER)), 3, len(sections))
    # Of the ways to cut the sections into columns, the one that is least tall.
    choices = (
        [sections[start:end] for start, end in zip((0, *cuts), (*cuts, None), strict=True)]
        for cuts in combinations(range(1, len(sections)), count - 1)
    )
    columns = min(choices, key=_tallest)
    page = Surface((count * (widest + _GUTTER) - _GUTTER, _tallest(columns)), pygame.SRCALPHA)
    for index, column in enumerate(columns):
        top = 0
        for section in column:
            top = page.blit(section, (index * (widest + _GUTTER), top)).bottom
    if page.get_width() <= room or room < 1:
        return page
    return pygame.transform.smoothscale(page, (room, page.get_height() * room // page.get_width()))


def _tallest(columns: list[list[Surface]]) -> int:
    return max(sum(section.get_height() for section in column) for column in columns)


@lru_cache(maxsize=1)
def _help_sections(keys: KeyMap) -> list[Surface]:
    lines = [(line, style.row([style.keycap(cap) for cap in keys.caps(line)], 3)) for line in keys.lines]
    lines = [(line, caps) for line, caps in lines if caps.get_width()]
    indent = max((caps.get_width() for _, caps in lines), default=0) + 12
    width = indent + max((style.width_of(line.text) for line, _ in lines), default=0)
    sections = []
    for title, group in groupby(lines, lambda pair: pair[0].section):
        members = list(group)
        section = Surface((width, (len(members) + 1) * HELP_LINE + 12), pygame.SRCALPHA)
        section.blit(style.text(title.upper(), style.BLUE, 12), (0, 2))
        section.fill((255, 255, 255, 26), (0, HELP_LINE - 5, width, 1))
        for index, (line, caps) in enumerate(members, 1):
            section.blit(caps, (0, index * HELP_LINE + 1))
            section.blit(style.text(line.text, style.SOFT), (indent, index * HELP_LINE + 2))
        sections.append(section)
    return sections


@lru_cache(maxsize=1)
def prompt_sheet(question: str, window: Size, hovered: Answer | None) -> Surface:
    box = pygame.Rect(prompt_box(window))
    sheet = style.plate(box.size, style.SHEET, 14)
    sheet.blit(style.text("Unsaved edits", style.WHITE, 18, box.width - 32), (16, 14))
    lines = style.wrapped(question, box.width - 32)
    for index, line in enumerate([*lines[:1], " ".join(lines[1:])]):
        sheet.blit(style.text(line, style.SOFT, 14, box.width - 32), (16, 44 + 19 * index))
    for answer, place in prompt_buttons(window).items():
        base = (44, 108, 204) if answer == "save" else (48, 54, 70)
        lift = 22 * (answer == hovered)
        button = style.plate(place[2:], (base[0] + lift, base[1] + lift, base[2] + lift, 255))
        label, key = _BUTTONS[answer]
        for piece, middle in ((style.text(label), 16), (style.text(key, style.SOFT, 11), 34)):
            button.blit(piece, piece.get_rect(center=(place[2] // 2, middle)))
        sheet.blit(button, (place[0] - box.left, place[1] - box.top))
    return sheet


@lru_cache(maxsize=1)
def shade(window: Size) -> Surface:
    """Dims the picture behind the question."""
    return style.plate(window, (0, 0, 0, 110), 0)
