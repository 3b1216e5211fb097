"""The panels that cover the picture: the help, the palette, and the question about unsaved edits."""

from functools import lru_cache
from itertools import combinations, groupby

from raster.options import Size
from viewer.interaction.keymap import KeyMap
from viewer.interaction.notices import Answer
from viewer.interaction.overlay.kit import (
    BLUE,
    DIM,
    MARGIN,
    SHEET,
    SOFT,
    WHITE,
    Kit,
    Placed,
    centred,
    clickable,
    plate,
    stack,
)
from viewer.interaction.overlay.tree_panel import text_box
from viewer.interaction.palette import Palette
from viewer.interaction.view_model import Block

_LINE = 24
_PADDING = 22
_HEADING = 48
_GUTTER = 22
_LEAST_INDENT = 150
_MOST_COLUMNS = 4
_PALETTE_WIDTH, _PALETTE_LINES = 600, 12
_BUTTONS: dict[Answer, tuple[str, str]] = {
    "save": ("Save", "Enter"),
    "discard": ("Don't save", "N"),
    "cancel": ("Cancel", "Esc"),
}

Column = list[Block]


@lru_cache(maxsize=1)
def help_sheet(kit: Kit, keys: KeyMap, window: Size, scroll: int) -> Block:
    """In as many columns as fit. What is still too tall scrolls, by lines."""
    columns, line, padding = _help_columns(kit, keys, window[0]), kit.y(_LINE), kit.x(_PADDING)
    step = max(block.width for column in columns for block in column) + kit.x(_GUTTER)
    overflow = help_overflow(kit, keys, window)
    count = max(map(len, columns)) - overflow
    back = plate(len(columns) * step - kit.x(_GUTTER) + 2 * padding, kit.y(_HEADING + 8) + count * line, SHEET, 14)
    closing = kit.hint("Down", "more") if overflow else kit.hint(keys.label("help"), "close")
    parts = [(back, 0, 0), (kit.text("Controls", WHITE, 20), padding, kit.y(14))]
    parts.append((closing, back.width - padding - closing.width, kit.y(16)))
    for across, column in enumerate(columns):
        for down, block in enumerate(column[scroll : scroll + count]):
            parts.append((block, padding + across * step, kit.y(_HEADING) + down * line))
    return stack(back.width, back.height, parts)


def help_overflow(kit: Kit, keys: KeyMap, window: Size) -> int:
    """How many lines of the help do not fit."""
    fitting = max(1, (window[1] - 2 * kit.y(MARGIN) - kit.y(_HEADING + 8)) // kit.y(_LINE))
    return max(0, max(map(len, _help_columns(kit, keys, window[0]))) - fitting)


@lru_cache(maxsize=1)
def _help_columns(kit: Kit, keys: KeyMap, window_width: int) -> list[Column]:
    room = window_width - 2 * kit.x(MARGIN + _PADDING)
    sections = _help_sections(kit, keys, room)
    widest = max(block.width for section in sections for block in section)
    count = min(max(1, (room + kit.x(_GUTTER)) // (widest + kit.x(_GUTTER))), _MOST_COLUMNS, len(sections))
    # Of the ways to cut the sections into columns, the one that is least tall.
    choices = (
        [
            [block for section in sections[start:end] for block in section][:-1]
            for start, end in zip((0, *cuts), (*cuts, None), strict=True)
        ]
        for cuts in combinations(range(1, len(sections)), count - 1)
    )
    return min(choices, key=lambda columns: max(map(len, columns)))


def _help_sections(kit: Kit, keys: KeyMap, room: int) -> list[Column]:
    """Each is a title, its lines and a blank."""
    lines = [(line, kit.row([kit.keycap(cap) for cap in keys.caps(line.actions)], 3)) for line in keys.lines]
    lines = [(line, caps) for line, caps in lines if caps.width]
    sections = []
    for title, members in groupby(lines, lambda pair: pair[0].section):
        group = list(members)
        indent = min(max(kit.x(_LEAST_INDENT), *(caps.width + kit.x(12) for _, caps in group)), room // 2)
        section = [kit.row([kit.text(title.upper(), BLUE, 12)], least_height=20)]
        for line, caps in group:
            caps = caps._replace(width=max(indent, caps.width + kit.x(6)))
            section.append(kit.row([caps, kit.text(line.text, SOFT, 13, max(1, room - caps.width))]))
        sections.append([*section, Block(0, 0)])
    return sections or [[Block(0, 0)] * 2]


def palette_sheet(kit: Kit, keys: KeyMap, palette: Palette, window: Size) -> Block:
    width, line = min(kit.x(_PALETTE_WIDTH), max(window[0] - 2 * kit.x(MARGIN), kit.x(120))), kit.y(28)
    most = max(1, min(_PALETTE_LINES, (window[1] * 7 // 8 - kit.y(48)) // line))
    first = max(0, palette.index - most + 1)
    shown = palette.matches[first : first + most]
    box = text_box(kit, palette.query, "Type what to do", "" if shown else "none", width - kit.x(8))
    parts = [(plate(width, kit.y(46) + len(shown) * line, SHEET, 12), 0, 0), (box, 0, kit.y(2))]
    for at, action in enumerate(shown):
        chosen = first + at == palette.index
        row = _palette_line(kit, keys, action, palette.help[action], chosen, width - 2 * kit.x(8))
        parts.append((row, kit.x(8), kit.y(40) + at * line))
    return stack(width, parts[0][0].height, parts)


@lru_cache(maxsize=2 * _PALETTE_LINES)
def _palette_line(kit: Kit, keys: KeyMap, action: str, about: str, is_chosen: bool, width: int) -> Block:
    caps = kit.row([kit.keycap(cap) for cap in keys.caps((action,))], 3, 28)
    name = kit.text(action.replace("_", " ").capitalize())
    room = width - caps.width - name.width - kit.x(40)
    words = kit.row([name, *[kit.text(about, DIM, 13, room)] * (room > kit.x(60))], 12, 28)
    parts = [(plate(width, words.height, (*BLUE, 50), 6), 0, 0)] * is_chosen
    parts += [(words, kit.x(8), 0), (caps, width - caps.width - kit.x(6), 0)]
    return clickable(stack(width, words.height, parts), "action", action)


@lru_cache(maxsize=1)
def prompt_sheet(kit: Kit, question: str, window: Size, hovered: Answer | None) -> Block:
    back = plate(min(kit.x(440), max(window[0] - kit.x(16), kit.x(120))), kit.y(156), SHEET, 14)
    left, room = kit.x(16), back.width - kit.x(32)
    parts: list[Placed] = [(back, 0, 0), (kit.text("Unsaved edits", WHITE, 18, room), left, kit.y(14))]
    lines = kit.wrapped(question, room)
    for index, line in enumerate([lines[0], " ".join(lines[1:])]):
        parts.append((kit.text(line, SOFT, 14, room), left, kit.y(44 + 19 * index)))
    step = (back.width - kit.x(24)) // len(_BUTTONS)
    for index, (answer, (label, key)) in enumerate(_BUTTONS.items()):
        base = (44, 108, 204) if answer == "save" else (48, 54, 70)
        face = plate(step - kit.x(8), kit.y(46), tuple(part + 22 * (answer == hovered) for part in base))
        words = [centred(Block(face.width, kit.y(18)), text) for text in (kit.text(label), kit.text(key, SOFT, 11))]
        button = stack(face.width, face.height, [(face, 0, 0), (words[0], 0, kit.y(7)), (words[1], 0, kit.y(25))])
        parts.append((clickable(button, "answer", answer), left + index * step, kit.y(94)))
    return stack(back.width, back.height, parts)
