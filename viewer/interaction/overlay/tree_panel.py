"""The lines of the node tree that are in sight."""

from functools import lru_cache
from typing import NamedTuple

from raster.options import Size
from viewer.interaction.overlay.kit import (
    BLUE,
    DIM,
    GREEN,
    INK,
    SLATE,
    WHITE,
    Kit,
    Placed,
    centred,
    clickable,
    plate,
    polygon,
    stack,
)
from viewer.interaction.state import State
from viewer.interaction.view_model import Block

ROW_SPOTS = ("fold", "name", "switch")
TREE_SPOTS = (*ROW_SPOTS, "tree", "scrollbar")

_LINE = 24
_HEADING = 44
_INDENT = 14
_FOLD_WIDTH = 18
_SWITCH_WIDTH = 38
_SCROLLBAR_WIDTH = 11
_SHORTEST_THUMB = 28


class _Row(NamedTuple):
    row: int
    name: str
    depth: int
    folded: bool | None
    """None for a leaf."""
    switched_on: bool
    drawn: bool
    selected: bool
    hovered: bool


def capacity(kit: Kit, height: int) -> int:
    return max(1, (height - kit.y(_HEADING)) // kit.y(_LINE))


def tree_panel(kit: Kit, state: State, size: Size) -> Block:
    document, outline = state.document, state.document.outline
    tree, visible = outline.tree, document.scene.flat().visible
    hovered = state.hovered.value if state.hovered and state.hovered.kind in ROW_SPOTS else None
    rows = []
    for row, depth in outline.lines(max(1, size[0] // 2 // kit.x(_INDENT))):
        edge = tree.edges[tree.edge[row]]
        folded = bool(outline.folded[row]) if tree.size[row] > 1 else None
        marks = edge.visible, bool(visible[row]), row == document.row, row == hovered
        rows.append(_Row(row, edge.node.name, depth, folded, *marks))
    width = size[0] - kit.x(_SCROLLBAR_WIDTH)
    if search := state.search:
        count = f"{search.index + 1:,} of {len(search.rows):,}" if len(search.rows) else "none" * bool(search.query)
        heading = text_box(kit, search.query, "Part of a name", count, width)
    else:
        heading = _title(kit, len(tree.edge), state.keys.label("find"), width)
    return _panel(kit, heading, tuple(rows), size, outline.first, len(outline.listed))


@lru_cache(maxsize=1)
def _title(kit: Kit, total: int, find_key: str, width: int) -> Block:
    count, hint = kit.text(f"{total:,} node{'s' * (total > 1)}", WHITE, 16), kit.hint(find_key, "find", "find")
    gap = width - count.width - hint.width - kit.x(20)
    return kit.row([Block(kit.x(14), 0), count, *[Block(gap, 0), hint] * (gap > kit.x(10))], least_height=40)


@lru_cache(maxsize=2)
def text_box(kit: Kit, typed: str, invitation: str, count: str, width: int) -> Block:
    back, tally = plate(width - kit.x(8), kit.y(28), (44, 50, 66), 6), kit.text(count, DIM, 13)
    words = kit.text(typed or invitation, WHITE if typed else DIM, 14, max(1, back.width - tally.width - kit.x(28)))
    caret = kit.icon(plate(2, 16, BLUE, 0), "▏", BLUE)
    line = kit.row([words, caret] if typed else [caret, words], 1, 28)
    parts = [(back, 0, 0), (line, kit.x(8), 0), (kit.row([tally], 0, 28), back.width - kit.x(8) - tally.width, 0)]
    return stack(width, kit.y(40), [(block, x + kit.x(8), y + kit.y(6)) for block, x, y in parts])


@lru_cache(maxsize=1)
def _panel(kit: Kit, heading: Block, rows: tuple[_Row, ...], size: Size, first: int, total: int) -> Block:
    width, top = max(0, size[0] - kit.x(_SCROLLBAR_WIDTH)), kit.y(_HEADING)
    parts: list[Placed] = [(clickable(plate(*size, INK, 0), "tree"), 0, 0), (heading, 0, 0)]
    parts += [(_line(kit, row, width), 0, top + index * kit.y(_LINE)) for index, row in enumerate(rows)]
    if total > len(rows):
        track = len(rows) * kit.y(_LINE)
        height = min(track - 1, max(kit.y(_SHORTEST_THUMB), track * len(rows) // total))
        down = (track - height) * first // (total - len(rows))
        bar = stack(size[0] - width, track, [(plate(kit.x(6), height, DIM, 3), kit.x(3), down)])
        parts.append((clickable(bar, "scrollbar", (down, height)), width, top))
    return stack(*size, parts)


@lru_cache(maxsize=256)
def _line(kit: Kit, row: _Row, width: int) -> Block:
    height, left = kit.y(_LINE), kit.x(8) + row.depth * kit.x(_INDENT)
    parts: list[Placed] = [(clickable(Block(width, height), "name", row.row), 0, 0)]
    if row.selected or row.hovered:
        parts.append((plate(width - kit.x(4), height, (*GREEN, 38) if row.selected else (*WHITE, 20), 6), kit.x(4), 0))
    if row.folded is not None:
        mark = centred(Block(kit.x(_FOLD_WIDTH + 4), height), _fold_mark(kit, row.folded))
        parts.append((clickable(mark, "fold", row.row), left - kit.x(6), 0))
    color, left = GREEN if row.selected else WHITE if row.drawn else DIM, left + kit.x(_FOLD_WIDTH)
    name = kit.text(row.name, color, 14, max(1, width - kit.x(_SWITCH_WIDTH + 4) - left))
    parts.append((name, left, (height - name.height) // 2))
    switch = centred(Block(kit.x(_SWITCH_WIDTH), height), _switch(kit, row.switched_on, row.drawn))
    parts.append((clickable(switch, "switch", row.row), width - switch.width, 0))
    return stack(width, height, parts)


def _fold_mark(kit: Kit, folded: bool) -> Block:
    corners = [(3.5, 2.0), (9.5, 6.0), (3.5, 10.0)]
    return kit.icon(polygon(12, 12, corners if folded else [(y, x) for x, y in corners], DIM), "▾▸"[folded], DIM)


def _switch(kit: Kit, on: bool, drawn: bool) -> Block:
    knob = kit.disc(10, WHITE if drawn else DIM), 14 if on else 2, 2
    switch = stack(26, 14, [(plate(26, 14, (56, 124, 222) if drawn else SLATE, 7), 0, 0), knob])
    return kit.icon(switch, "○●"[on], BLUE if drawn else DIM)
