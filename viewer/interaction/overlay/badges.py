"""The small pieces round the picture's edge: the path, the readout, modes and messages. Each is cached by content."""

import math
from functools import lru_cache

from viewer.interaction.notices import Tone
from viewer.interaction.overlay.kit import (
    AMBER,
    BLUE,
    GREEN,
    INK,
    KEY_HEIGHT,
    RED,
    SHEET,
    SOFT,
    WHITE,
    Kit,
    centred,
    stack,
)
from viewer.interaction.selection import PATH_SEPARATOR
from viewer.interaction.view_model import Block, Color

Hint = tuple[str, str, str | None]
"""A key, what it does, and the name of that action."""

SPINNER_STEPS = 8
_TONES = {"plain": None, "good": GREEN, "warning": AMBER, "error": RED}
_PATH_LINES = 3
_MESSAGE_LINES = 5


@lru_cache(maxsize=4)
def path(kit: Kit, names: tuple[str, ...], level: int, hidden: bool, room: int) -> Block:
    """The current node in green and the rest in white. A path too long for its lines loses its farthest names."""
    size = 16 if room >= kit.x(400) else 14
    reach = 12
    while len(lines := _path_lines(kit, names, level, reach, size, room - kit.x(22))) > _PATH_LINES and reach:
        reach -= 1
    return kit.card([*lines, *[kit.text("hidden", AMBER, 13)] * hidden], align_right=True)


def _path_lines(kit: Kit, names: tuple[str, ...], level: int, reach: int, size: int, room: int) -> list[Block]:
    first, last = max(0, level - reach), min(len(names), level + reach + 1)
    shown = [(names[index], GREEN if index == level else WHITE) for index in range(first, last)]
    shown = [("…", WHITE)] * (first > 0) + shown + [("…", WHITE)] * (last < len(names))
    arrow = kit.text(PATH_SEPARATOR if kit.in_cells else f" {PATH_SEPARATOR} ", WHITE, size)
    lines: list[list[Block]] = [[]]
    for index, (name, color) in enumerate(shown):
        blocks = [*[arrow] * (index > 0), kit.text(name, color, size, max(kit.x(20), room - arrow.width))]
        if lines[-1] and sum(block.width for block in (*lines[-1], *blocks)) > room:
            lines.append([])
        lines[-1] += blocks
    return [kit.row(line) for line in lines]


@lru_cache(maxsize=4)
def readout(kit: Kit, fps: float, count: int, kind: str, refined: float | None, room: int) -> Block:
    pace = {"refined": f"{refined:.0%}"} if refined else {"fps": f"{fps:.0f}" if fps >= 1 else f"{fps:.1f}"}
    figures = pace | {kind: f"{count:,}"}
    blocks = [kit.row([kit.text(figure, WHITE, 13), kit.text(unit, SOFT, 13)], 5) for unit, figure in figures.items()]
    line = kit.row(blocks, 14, KEY_HEIGHT)
    return kit.card([line] if line.width + kit.x(22) <= room else blocks)


@lru_cache(maxsize=16)
def mode(kit: Kit, label: str, color: Color | None, hints: tuple[Hint, ...], room: int) -> Block:
    """What the viewer is doing, and as many of the keys that matter to it as fit."""
    blocks = [kit.row([kit.disc(9, color), kit.text(label, WHITE, 14, room - kit.x(40))], 7)] if color else []
    for hint in hints:
        block = kit.hint(*hint)
        if sum(other.width + kit.x(14) for other in (*blocks, block)) + kit.x(8) <= room or not blocks:
            blocks.append(block)
    return kit.card([kit.row(blocks, 14)])


@lru_cache(maxsize=8)
def message(kit: Kit, words: str, tone: Tone, room: int) -> Block:
    lines = kit.wrapped(words, room - kit.x(40))
    # The cause comes last in an error.
    lines = lines if len(lines) <= _MESSAGE_LINES else [lines[0], "…", *lines[2 - _MESSAGE_LINES :]]
    blocks = [kit.text(line) for line in lines]
    if color := _TONES[tone]:
        dot = kit.disc(9, color)
        blocks = [kit.row([Block(dot.width, 0) if index else dot, line], 8) for index, line in enumerate(blocks)]
    return kit.card(blocks)


@lru_cache(maxsize=2 * SPINNER_STEPS)
def busy(kit: Kit, label: str, step: int, room: int) -> Block:
    dots = []
    for dot in range(SPINNER_STEPS):
        angle, alpha = math.tau * dot / SPINNER_STEPS, 255 - 28 * ((step - dot) % SPINNER_STEPS)
        dots.append((kit.disc(4, (*BLUE, alpha)), round(8 + 7.5 * math.sin(angle)), round(8 - 7.5 * math.cos(angle))))
    spinner = kit.icon(stack(20, 20, dots), "⠋⠙⠸⢰⣠⣄⡆⠇"[step], BLUE)
    return kit.card([kit.row([spinner, kit.text(label, WHITE, 14, max(kit.x(20), room - kit.x(52)))], 9)])


@lru_cache(maxsize=1)
def table(kit: Kit, words: str, room: int) -> Block:
    """Each line is a one-word label and its value."""
    rows = [line.partition(" ") for line in words.splitlines()]
    indent = max(kit.text(label, BLUE, 13).width for label, _, _ in rows) + kit.x(12)
    lines = []
    for label, _, value in rows:
        for index, part in enumerate(kit.wrapped(value.strip(), room - kit.x(22) - indent, 13)):
            name = kit.text("" if index else label, BLUE, 13)._replace(width=indent)
            lines.append(kit.row([name, kit.text(part, WHITE, 13)]))
    return kit.card(lines, SHEET)


def marker(kit: Kit, color: Color) -> Block:
    """A dot that shows on any background."""
    return centred(kit.disc(12, INK), kit.disc(8, color))
