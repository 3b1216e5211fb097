"""Point clouds as text: a point a line, in columns that a heading names or that are recognised by their values."""

import re

import numpy as np

from raster.arrays import Array
from raster.formats.common.colors import unit_colors
from raster.formats.common.numbers import byte_classes
from raster.formats.common.parts import Vertices, meshes_of, node_of
from raster.formats.common.source import Source, quoted
from raster.formats.common.table import Table, scan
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
    "positions": (("x", "y", "z"), ("easting", "northing", "elevation"), ("easting", "northing", "height")),
    "colors": (("r", "g", "b"), ("red", "green", "blue"), ("rf", "gf", "bf")),
    "normals": (("nx", "ny", "nz"), ("normalx", "normaly", "normalz")),
}


def read(source: Source) -> Scene:
    # It would pass for a comment.
    if cell := _ERROR_CELL.search(source.utf8):
        raise source.error(f"a spreadsheet left {quoted(cell[0])} in place of a number", source.line_at(cell.start()))
    # The spaces keep every byte in its place, for the line numbers in messages.
    text = source.utf8.replace("\N{MINUS SIGN}".encode(), b"  -")
    table = scan(source, _separators(source, text), text=text)
    rows = _point_rows(table)
    width = int(table.counts[rows[0]])
    block = table.columns(rows, width, "like the first point, each")
    if (wider := table.counts[rows] > width).any():
        raise table.fault(rows[wider.argmax()], f"like the first point, each needs {width} numbers")
    columns = _named_columns(table, int(rows[0]), width) or _guessed_columns(block)
    found = {what: block[:, indices] for what, indices in columns.items()}
    colors = unit_colors(found["colors"]) if "colors" in found else None
    vertices = Vertices(found["positions"], found.get("normals"), colors=colors)
    return Scene(root=node_of(source.name, meshes_of(vertices, None)))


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


def _named_columns(table: Table, first: int, width: int) -> dict[str, list[int]] | None:
    """From the line above the points, if it has a name for x, y and z."""
    start = int(table.offsets[first])
    lines = table.text[max(0, start - 2000) : start].decode(errors="replace").lower().rstrip(' \t\r\n",;|').splitlines()
    heading = re.sub(r"\(.{0,20}?\)|\[.{0,20}?\]|[#/_]", "", "".join(lines[-1:]))
    cells = heading.strip(' "').split()
    if separator := next((mark for mark in ";|\t," if mark in heading), None):
        cells, below = heading.split(separator), table.line(first).split(separator)
        # The scanner passes over a column that is empty.
        if len(cells) == len(below):
            cells = [cell for cell, value in zip(cells, below, strict=True) if value.strip(' "')]
    names = [re.sub(r'[\s"]', "", cell) for cell in cells][int(table.keys[first] != 0) :][:width]
    columns = {
        what: [names.index(name) for name in trio]
        for what, spellings in _NAMES.items()
        for trio in spellings
        if set(trio) <= set(names)
    }
    return columns if "positions" in columns else None


def _guessed_columns(block: Array) -> dict[str, list[int]]:
    """After x, y and z: three columns of unit length are normals, and three of bytes or fractions are a colour."""
    # A surveyor's list has each point's number in front of it.
    if block.shape[1] == 4 and len(block) >= 10 and (np.diff(block[:, 0]) == 1).all() and (block[:, 1:] % 1).any():
        return {"positions": [1, 2, 3]}
    sample = block[:: 1 + len(block) // 1000]
    columns = {"positions": [0, 1, 2]}
    free = list(range(3, min(block.shape[1], 12)))
    for what, fits in (("normals", _are_normals), ("colors", _are_colors)):
        trios = [[start, start + 1, start + 2] for start in free if {start + 1, start + 2} <= set(free)]
        # Scanners write an intensity before the colour; alpha after it would be the same on every line.
        if what == "colors" and len(free) == 4 and np.ptp(sample[:, free[-1]]) > 0:
            trios.reverse()
        if trio := next((trio for trio in trios if fits(sample[:, trio])), None):
            columns[what], free = trio, [column for column in free if column not in trio]
    return columns


def _are_normals(values: Array) -> bool:
    """Pure red, green and blue have unit length too, and are taken for colours."""
    lengths = np.linalg.norm(values, axis=1)
    is_pure = np.isin(values, (0, 1)).all() and np.ptp(values, axis=0).any()
    return bool(np.mean(np.abs(lengths - 1) < 0.02) > 0.9 and not is_pure)


def _are_colors(values: Array) -> bool:
    return bool(values.min() >= 0 and (values.max() <= 1 or (values.max() < 65_536 and (values % 1 == 0).all())))
