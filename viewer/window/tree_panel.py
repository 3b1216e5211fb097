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
    return _panel(tuple(rows), (outline.width, state.size[1]), len(tree.edge), outline.thumb())


@lru_cache(maxsize=1)
def _panel(rows: tuple[_Row, ...], size: tuple[int, int], total: int, thumb: tuple[int, int] | None) -> Surface:
    width = size[0]
    panel = style.plate(size, (*style.INK, 232), 0)
    panel.blit(style.text("Nodes", style.WHITE, 16), (14, 12))
    count = style.text(f"{total:,}", style.DIM, 13)
    panel.blit(count, count.get_rect(topright=(width - SCROLLBAR_WIDTH - 6, 15)))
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
