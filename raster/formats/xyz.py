"""Point clouds as text: a point a line, in columns that a heading names or that are recognised by their values."""

import re

import numpy as np

from raster.arrays import Array
from raster.formats.common.colors import unit_colors
from raster.formats.common.columns import guessed_columns
from raster.formats.common.numbers import byte_classes
from raster.formats.common.parts import Vertices, meshes_of, node_of
from raster.formats.common.table import Table, scan
from raster.formats.source import Source, quoted
from raster.scene.scene import Scene

_DECIMAL_POINT = byte_classes(spaces=b',;|"', points=b".")
_DECIMAL_COMMA = byte_classes(spaces=b';|"', points=b".,")
# A quoted number with a comma among commas, and digits in groups of three.
_AMBIGUOUS = re.compile(
    rb"""(?x) (?:^|(?<=,)) "[-+]?\d+,[\d,.]+" (?=,) | (?<=,) "[-+]?\d+,[\d,.]+"
    | (?<!\d) \d{1,3} (?:\xc2\xa0|\xe2\x80[\xaf\x99]|') \d{3} (?!\d)
    | (?:^(?=.*;)|(?<=;)) [-+]?\d{1,3} (?:(?:\ \d{3})+ (?:[.,]\d+)? | (?:\.\d{3})+ ,\d+ | (?:,\d{3})+ \.\d+) (?=;|$)"""
)
_THREE_NUMBERS = re.compile(rb'[\s"]*+(?:[-+]?\d*+(?:,\d++)?(?:[eE][-+]?\d++)?(?<=\d)(?:[\s;|"]++|$)){3}')
_ERROR_CELL = re.compile(rb"#(?:N/A|DIV/0!|NAME\?|NUM!|REF!|VALUE!)")
_NAMES = {
    "positions": (
        "x|points0|e|east|easting|eastings|rechtswert|este",
        "y|points1|n|north|northing|northings|hochwert|norte",
        "z|points2|elevation|elev|el|height|ht|h|altitude|alt|level|rl|höhe|hoehe|cota",
    ),
    "colors": ("r|red|rf", "g|green|gf", "b|blue|bf"),
    "normals": ("nx|normalx|normals0", "ny|normaly|normals1", "nz|normalz|normals2"),
}
"""The names of each of three columns, the surest first."""
_PLAIN_AXES = ("xyz", "points0points1points2")
"""The second are ParaView's."""
_NAME_FILLER = re.compile(r"[\s\".:-]|coord(?:inates?|s)?|pos(?:ition)?|point(?=\W*[xyz])")
_NUMBERED = re.compile(r"(point|pt?|node)?(id|no|nr|num|number|index)?( [xyen]| (east|north|lon|lat)\w*){2}")
"""How a heading starts where the points' numbers come before their places."""
_NOTES = re.compile("d|desc.*|code|note.?|remark.?|comment.?|label|name")


def read(source: Source) -> Scene:
    # It would pass for a comment.
    if cell := _ERROR_CELL.search(source.utf8):
        raise source.error(f"a spreadsheet left {quoted(cell[0])} in place of a number", source.line_at(cell.start()))
    # The spaces keep every byte in its place, for the line numbers in messages.
    text = source.utf8.replace("\N{MINUS SIGN}".encode(), b"  -")
    table = scan(source, _separators(source, text), text=text)
    rows = _point_rows(table)
    names = _heading(table, int(rows[0]))
    width = int(table.counts[rows[0]])
    columns = _named_columns(names[:width])
    # A surveyor's description is a number on some lines and a word on others.
    last = max(map(max, columns.values())) if columns else len(names)
    notes = next((place for place, name in enumerate(names) if place > last and _NOTES.fullmatch(name)), None)
    if not columns and _has_descriptions(table, rows):
        notes = 4
    width = min(width, notes or width)
    block = table.columns(rows, width, "like the first point, each")
    if notes is None and (wider := table.counts[rows] > width).any():
        raise table.fault(rows[wider.argmax()], f"like the first point, each needs {width} numbers")
    is_survey = bool(columns) and "".join(names[place] for place in columns["positions"]) not in _PLAIN_AXES
    if not columns:
        first = int(bool(_NUMBERED.fullmatch(" ".join(names[:3]))) or _is_numbered(table, rows, block))
        first = first or 2 * _has_scan_places(block)
        is_survey = first > 0
        if width < first + 3:
            raise table.error(rows[0], f"after the column {quoted(names[0])}, a point needs x, y and z")
        columns = {"positions": [first, first + 1, first + 2], **guessed_columns(block, first + 3)}
    found = {what: block[:, indices] for what, indices in columns.items()}
    colors = unit_colors(found["colors"]) if "colors" in found else None
    vertices = Vertices(found["positions"], found.get("normals"), colors=colors)
    return Scene(root=node_of(source.name, meshes_of(vertices, None)), up=(0, 0, 1) if is_survey else (0, 1, 0))


def _separators(source: Source, text: bytes) -> Array:
    """A comma is a decimal mark where something else already parts a line into three numbers."""
    lines = [line for line in text[: 1 << 16].splitlines() if re.match(rb'[\s"]*[-+.,]?\d', line)]
    for line in lines:
        if found := _AMBIGUOUS.search(line):
            cause = f"{quoted(found[0])} is ambiguous; save the numbers with a decimal point and no thousands marks"
            raise source.error(cause, source.line_at(text.find(line)))
    has_commas = any(b"," in found[0] for found in filter(None, map(_THREE_NUMBERS.match, lines)))
    return _DECIMAL_COMMA if has_commas else _DECIMAL_POINT


def _point_rows(table: Table) -> Array:
    """Titles, headings and a count may come before the points, and a footer after. Points may all have a label."""
    full = table.counts >= 3
    plain = full & (table.keys == 0)
    rows = np.flatnonzero(plain if 2 * plain.sum() >= full.sum() else full)
    if 2 * table.wordy[rows].sum() < len(rows):
        # A title may start with numbers, such as a date.
        rows = rows[table.wordy[rows].argmin() :]
    if not len(rows):
        raise table.source.error("no line has the three numbers of a point", 1)
    others = np.ones(len(full), bool)
    others[rows] = others[: rows[0]] = False
    broken = others & (table.keys == 0) & (table.counts > 0)
    # Among the points, a word before numbers is a damaged number. A word alone is a heading repeated on a new page.
    broken[: rows[-1]] |= (others & (table.counts >= 2))[: rows[-1]]
    if broken.any():
        raise table.fault(int(broken.argmax()), "a point needs three numbers")
    _warn_of_losses(table, rows)
    return rows


def _warn_of_losses(table: Table, rows: Array) -> None:
    """A damaged first or last point passes for a title or a footer, and only a count on top can show a cut."""
    for row in (rows[0] - 1, rows[-1] + 1):
        if 0 <= row < len(table.keys) and _numbers_in(table, row) >= table.counts[rows[0]] - 1:
            table.source.warn(f"{quoted(table.line(row))} is left out: it is not a point", table.line_number(row))
    if table.counts[0] == 1 and not table.keys[0] and not table.wordy[0] and table.values[0] > len(rows):
        cause = f"the file may be cut short: it holds {len(rows):,} of {table.values[0]:,.0f} points"
        table.source.warn(cause, table.line_number(rows[-1]))


def _numbers_in(table: Table, row: int) -> int:
    """With those past a damaged one, unless the line has the words of a title."""
    cells = re.split(r'[\s,;|"]+', table.line(row).lstrip('"'))
    if cells[0].isalpha() or sum(map(str.isalpha, cells)) > 1:
        return int(table.counts[row])
    return sum(bool(re.match(r"\W?\.?\d", cell)) for cell in cells)


def _heading(table: Table, first: int) -> list[str]:
    """What the line above the points calls each of their columns of numbers."""
    start = int(table.offsets[first])
    lines = table.text[max(0, start - 2000) : start].decode(errors="replace").lower().rstrip(' \t\r\n",;|').splitlines()
    heading = re.sub(r"\(.{0,20}?\)|\[.{0,20}?\]|[#/_]", "", "".join(lines[-1:]))
    cells = heading.strip(' "').split()
    if separator := next((mark for mark in ";|\t," if mark in heading), None):
        cells, below = heading.split(separator), table.line(first).split(separator)
        # The scanner passes over a column that is empty.
        if len(cells) == len(below):
            cells = [cell for cell, value in zip(cells, below, strict=True) if value.strip(' "')]
    return [_NAME_FILLER.sub("", cell) for cell in cells][int(table.keys[first] != 0) :]


def _named_columns(names: list[str]) -> dict[str, list[int]]:
    """Nothing, unless there is a name for each of x, y and z."""
    columns = {}
    for what, trio in _NAMES.items():
        places = [[names.index(name) for name in spellings.split("|") if name in names] for spellings in trio]
        if all(places):
            columns[what] = [found[0] for found in places]
    return columns if "positions" in columns else {}


def _has_descriptions(table: Table, rows: Array) -> bool:
    """Whether numbered points end in a word on some lines and in a number on others."""
    counts = table.counts[rows]
    is_uneven = counts.min() == 4 < counts.max() and table.wordy[rows].any()
    return bool(is_uneven) and _is_numbered(table, rows, table.columns(rows, 4, "a point"))


def _has_scan_places(block: Array) -> bool:
    """Whether each line is a row and a column of the scan, a point, and its colour, as laser scanners export."""
    if block.shape[1] != 8:
        return False
    has_fractions = (block[:: 1 + len(block) // 10_000] % 1).any(axis=0)
    return bool((has_fractions == [0, 0, 1, 1, 1, 0, 0, 0]).all())


def _is_numbered(table: Table, rows: Array, block: Array) -> bool:
    """Whether each point has its number in front of it, as in a surveyor's list: whole, and nearly all different."""
    numbers = block[:, 0]
    if block.shape[1] < 4 or len(block) < 3 or (numbers % 1).any():
        return False
    sample = block[:: 1 + len(block) // 10_000]
    if any(trio[0] == 3 for trio in guessed_columns(sample, 3).values()):
        return False
    has_fractions = np.count_nonzero(sample[:, 1:4] % 1, axis=0)
    is_long, rises = len(block) >= 10, (np.diff(numbers) > 0).all()
    if has_fractions[:2].all():
        return bool(rises or (is_long and len(np.unique(sample[:, 0])) > 0.9 * len(sample)))
    if is_long and rises and not has_fractions.any():
        cause = (
            "the first column may hold x or the points' numbers; name the columns in a line on top, such as id,x,y,z"
        )
        raise table.error(rows[0], cause)
    return bool(is_long and rises)
