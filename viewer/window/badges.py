"""The small pieces round the picture's edge: the path, the readout, modes and messages. Each is cached by content."""

from functools import lru_cache

import pygame
from pygame import Surface

from viewer.interaction.notices import Tone
from viewer.interaction.selection import PATH_SEPARATOR
from viewer.window import style

_TONES = {"plain": None, "good": style.GREEN, "warning": style.AMBER, "error": style.RED}
_PATH_LINES = 3
_MESSAGE_LINES = 5
SPINNER_STEPS = 8


@lru_cache(maxsize=4)
def path(names: tuple[str, ...], level: int, hidden: bool, room: int) -> Surface:
    """The current node in green and the rest in white. A path too long for its lines loses its farthest names."""
    size = 16 if room >= 400 else 14
    reach = 12
    while len(lines := _path_lines(names, level, reach, size, room - 22)) > _PATH_LINES and reach:
        reach -= 1
    return style.card([*lines, *[style.text("hidden", style.AMBER, 13)] * hidden], align_right=True)


def _path_lines(names: tuple[str, ...], level: int, reach: int, size: int, room: int) -> list[Surface]:
    first, last = max(0, level - reach), min(len(names), level + reach + 1)
    shown = [(names[index], style.GREEN if index == level else style.WHITE) for index in range(first, last)]
    shown = [("…", style.WHITE)] * (first > 0) + shown + [("…", style.WHITE)] * (last < len(names))
    arrow = style.text(f" {PATH_SEPARATOR} ", style.WHITE, size)
    lines: list[list[Surface]] = [[]]
    for index, (name, color) in enumerate(shown):
        pieces = [*[arrow] * (index > 0), style.text(name, color, size, max(20, room - arrow.get_width()))]
        if lines[-1] and sum(piece.get_width() for piece in (*lines[-1], *pieces)) > room:
            lines.append([])
        lines[-1] += pieces
    return [style.row(line) for line in lines]


@lru_cache(maxsize=4)
def readout(fps: float, triangles: int, room: int) -> Surface:
    figures = {"fps": f"{fps:.0f}" if fps >= 1 else f"{fps:.1f}", "triangles": f"{triangles:,}"}
    pieces = [
        style.row([style.text(figure, style.WHITE, 13), style.text(unit, style.SOFT, 13)], 5)
        for unit, figure in figures.items()
    ]
    line = style.row(pieces, 14, style.KEY_HEIGHT)
    return style.card([line] if line.get_width() + 22 <= room else pieces)


@lru_cache(maxsize=8)
def mode(label: str, color: style.Color | None, hints: tuple[tuple[str, str], ...], room: int) -> Surface:
    """What the window is doing, and as many of the keys that matter to it as fit."""
    pieces = [style.row([style.disc(9, color), style.text(label, style.WHITE, 14, room - 40)], 7)] if color else []
    for key, words in hints:
        piece = style.hint(key, words)
        if sum(other.get_width() + 14 for other in (*pieces, piece)) + 8 <= room or not pieces:
            pieces.append(piece)
    return style.card([style.row(pieces, 14)])


@lru_cache(maxsize=8)
def message(words: str, tone: Tone, room: int) -> Surface:
    lines = style.wrapped(words, max(40, room - 40))
    # The cause comes last in an error.
    lines = lines if len(lines) <= _MESSAGE_LINES else (lines[0], "…", *lines[2 - _MESSAGE_LINES :])
    rendered = [style.text(line) for line in lines]
    if color := _TONES[tone]:
        marks = [style.disc(9, color)] + [Surface((9, 9), pygame.SRCALPHA)] * len(lines)
        rendered = [style.row(pair, 8) for pair in zip(marks, rendered, strict=False)]
    return style.card(rendered)


@lru_cache(maxsize=2 * SPINNER_STEPS)
def busy(label: str, step: int, room: int) -> Surface:
    spinner = Surface((20, 20), pygame.SRCALPHA)
    for dot in range(SPINNER_STEPS):
        place = pygame.Vector2(0, -7.5).rotate(360 * dot / SPINNER_STEPS) + pygame.Vector2(8.5, 8.5)
        spinner.blit(style.disc(4, (*style.BLUE, 255 - 28 * ((step - dot) % SPINNER_STEPS))), place)
    return style.card([style.row([spinner, style.text(label, style.WHITE, 14, max(20, room - 52))], 9)])


@lru_cache(maxsize=4)
def note(words: str, room: int) -> Surface:
    """Lines as they are given, the first brighter."""
    lines = [part for line in words.splitlines() for part in style.wrapped(line.strip(), max(40, room - 22))]
    return style.card([style.text(line, style.SOFT if index else style.WHITE) for index, line in enumerate(lines)])


@lru_cache(maxsize=1)
def table(words: str, room: int) -> Surface:
    """Each line is a one-word label and its value."""
    rows = [line.partition(" ") for line in words.splitlines()]
    indent = max(style.width_of(label, 13) for label, _, _ in rows) + 12
    lines = []
    for label, _, value in rows:
        for index, part in enumerate(style.wrapped(value.strip(), max(40, room - 22 - indent), 13)):
            name = style.text("" if index else label, style.BLUE, 13)
            lines.append(style.row([name, style.text(part, style.WHITE, 13)], indent - name.get_width()))
    return style.card(lines, style.SHEET)


@lru_cache(maxsize=2)
def marker(color: style.Color) -> Surface:
    """A dot that shows on any background."""
    dot = style.disc(12, style.INK).copy()
    dot.blit(style.disc(8, color), (2, 2))
    return dot
