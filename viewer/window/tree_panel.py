"""Draws the lines of the node tree that are in sight."""

from functools import lru_cache
from typing import NamedTuple

import pygame
from pygame import Surface

from viewer.interaction.outline import FOLD_WIDTH, LINE, SCROLLBAR_WIDTH, SWITCH_WIDTH, TOP
from viewer.interaction.state import State
from viewer.window import style


class _Row(NamedTuple):
    name: str
    left: int
    folded: bool | None
    """None for a leaf."""
    switched_on: bool
    drawn: bool
    selected: bool
    hovered: bool


def tree_panel(state: State) -> Surface:
    document, outline = state.document, state.document.outline
    tree, visible, current = outline.tree, document.scene.flat().visible, document.row
    hovered = outline.under(state.cursor) if state.over_tree and state.cursor else None
    rows = []
    for line in outline.lines():
        edge = tree.edges[tree.edge[line.row]]
        folded = bool(outline.folded[line.row]) if tree.size[line.row] > 1 else None
        marks = line.row == current, hovered is not None and line.row == hovered[0]
        rows.append(_Row(edge.node.name, line.left, folded, edge.visible, bool(visible[line.row]), *marks))
    return _panel(_heading(state), tuple(rows), (outline.width, state.size[1]), outline.thumb())


def _heading(state: State) -> Surface:
    width = state.document.outline.width - SCROLLBAR_WIDTH
    if search := state.search:
        count = f"{search.index + 1:,} of {len(search.rows):,}" if len(search.rows) else "none" * bool(search.query)
        return _search_box(search.query, count, width)
    return _title(len(state.document.outline.tree.edge), state.settings.keys.label("find"), width)


@lru_cache(maxsize=1)
def _title(total: int, find_key: str, width: int) -> Surface:
    title = Surface((max(1, width), TOP - 5), pygame.SRCALPHA)
    count, hint = style.text(f"{total:,}  node{'s' * (total > 1)}", style.WHITE, 16), style.hint(find_key, "find")
    if title.blit(count, count.get_rect(midleft=(14, 20))).right + hint.get_width() + 16 < width:
        title.blit(hint, hint.get_rect(midright=(width - 6, 20)))
    return title


@lru_cache(maxsize=1)
def _search_box(query: str, count: str, width: int) -> Surface:
    box = Surface((max(1, width), TOP - 5), pygame.SRCALPHA)
    box.blit(style.plate((width - 8, 28), (44, 50, 66, 255), 6), (8, 6))
    tally = style.text(count, style.DIM, 13)
    room = box.blit(tally, tally.get_rect(midright=(width - 8, 20))).left - 26 if count else width - 26
    words = style.text(query or "Part of a name", style.WHITE if query else style.DIM, 14, max(10, room))
    end = box.blit(words, words.get_rect(midleft=(18, 20))).right
    box.fill(style.BLUE, (end + 1 if query else 15, 12, 2, 16))
    return box


@lru_cache(maxsize=1)
def _panel(heading: Surface, rows: tuple[_Row, ...], size: tuple[int, int], thumb: tuple[int, int] | None) -> Surface:
    width = size[0]
    panel = style.plate(size, (*style.INK, 242), 0)
    panel.blit(heading, (0, 0))
    panel.fill((52, 57, 72, 255), (0, TOP - 5, width, 1))
    for index, row in enumerate(rows):
        panel.blit(_line(row, width - SCROLLBAR_WIDTH), (0, TOP + index * LINE))
    if thumb:
        panel.blit(style.plate((6, thumb[1]), (*style.DIM, 200), 3), (width - SCROLLBAR_WIDTH + 3, thumb[0]))
    return panel


@lru_cache(maxsize=256)
def _line(row: _Row, width: int) -> Surface:
    line = Surface((max(1, width), LINE), pygame.SRCALPHA)
    if row.selected or row.hovered:
        line.blit(style.plate((width - 4, LINE), (*style.GREEN, 38) if row.selected else (*style.WHITE, 20), 6), (4, 0))
    if row.folded is not None:
        line.blit(_fold_mark(row.folded), (row.left + 2, (LINE - 12) // 2))
    color = style.GREEN if row.selected else style.WHITE if row.drawn else style.DIM
    name = style.text(row.name, color, 14, max(10, width - SWITCH_WIDTH - row.left - FOLD_WIDTH - 4))
    line.blit(name, name.get_rect(midleft=(row.left + FOLD_WIDTH, LINE // 2)))
    line.blit(_switch(row.switched_on, row.drawn), (width - SWITCH_WIDTH + 6, (LINE - 14) // 2))
    return line


@lru_cache(maxsize=2)
def _fold_mark(folded: bool) -> Surface:
    large = Surface((48, 48), pygame.SRCALPHA)
    large.fill((*style.DIM, 0))
    corners = [(14, 8), (38, 24), (14, 40)]
    pygame.draw.polygon(large, style.DIM, corners if folded else [(y, x) for x, y in corners])
    return pygame.transform.smoothscale(large, (12, 12))


@lru_cache(maxsize=4)
def _switch(on: bool, drawn: bool) -> Surface:
    switch = style.plate((26, 14), (56, 124, 222, 255) if drawn else (62, 69, 88, 255), 7)
    switch.blit(style.disc(10, style.WHITE if drawn else style.DIM), (14 if on else 2, 2))
    return switch
