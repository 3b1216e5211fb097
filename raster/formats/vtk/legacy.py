"""The legacy `.vtk` file, up to version 5.1: lines of keywords, each followed by text or big-endian numbers."""

import re
from urllib.parse import unquote

import numpy as np

from raster.arrays import Array
from raster.errors import FormatError
from raster.formats.common.budget import LimitError
from raster.formats.common.parts import node_of
from raster.formats.common.table import Table, scan
from raster.formats.source import Source, printable, quoted
from raster.formats.vtk.cells import LINES, POLYGONS, STRIPS, VERTICES
from raster.formats.vtk.dataset import Attribute, Dataset, counted_lists, dataset_meshes
from raster.formats.vtk.grids import fill_with_grid
from raster.scene.scene import Scene

_HEADER = re.compile(rb"(?is)\s*#\s*vtk.{0,1000}?[\r\n][ \t]*(ascii|binary)\s+(?=dataset|field)")
_LINE = re.compile(rb"[\s\x1a]*+([^\r\n]*+)")
_WHOLE_LINE = re.compile(rb"[^\r\n]*+\r?\n?")
_TYPES = {"char": "i1", "signed_char": "i1", "short": "i2", "int": "i4", "long": "i8", "long_long": "i8"}
_TYPES |= {f"unsigned_{name}": f"u{kind[1]}" for name, kind in _TYPES.items()}
_TYPES |= {f"vtktype{name}{8 * size}": f"{name[0]}{size}" for name in ("int", "uint", "float") for size in (1, 2, 4, 8)}
_TYPES |= {"float": "f4", "double": "f8", "vtkidtype": "i4", "bit": "u1"}
_LISTS = {"vertices": VERTICES, "lines": LINES, "polygons": POLYGONS, "triangle_strips": STRIPS}
_WIDTHS = {"vectors": 3, "normals": 3, "tensors": 9, "tensors6": 6, "global_ids": 1, "pedigree_ids": 1, "edge_flags": 1}


def read(source: Source) -> Scene:
    header = _HEADER.match(source.utf8)
    if not header:
        raise source.error("a VTK file starts with '# vtk DataFile', a title, ASCII or BINARY, and DATASET", 1)
    words = _Words(source, header.end(), header[1].lower() == b"binary")
    reader = _Reader(words)
    while line := words.line():
        start = words.start
        try:
            reader.take(line)
        except (LookupError, ValueError, OverflowError) as error:
            cause = str(error) if type(error) is ValueError else f"the line {quoted(' '.join(line))} cannot be read"
            raise (
                error if isinstance(error, FormatError | LimitError) else source.error(cause, source.line_at(start))
            ) from None
    with source.place("the dataset"):
        return Scene(root=node_of(source.name, dataset_meshes(source, [reader.finished()])))


class _Words:
    """A cursor over lines and the numbers between them."""

    def __init__(self, source: Source, at: int, is_binary: bool) -> None:
        self.source, self.text, self.at, self.start = source, source.utf8, at, at
        self.table = None if is_binary else scan(source, start=at, flat=True)
        self.line_end = 2 if self.text[:at].endswith(b"\r\n") else 1
        """Binary data may start with a line feed, so there every line is taken to end as the header does."""

    def line(self, keyword: str = "") -> list[str]:
        """The words of the next line, in lower case; but nothing unless it starts with `keyword`."""
        found = _LINE.match(self.text, self.at)
        if not found or found[1][: len(keyword)].lower() != keyword.encode():
            return []
        if self.table:
            self.line_end = 1 + self.text.startswith(b"\r\n", found.end())
        self.start, self.at = found.start(1), found.end() + self.line_end
        return found[1][:1000].decode(errors="replace").lower().split()

    def spelled(self, name: str) -> str:
        """A word of the latest line, in the file's own letter case and without its escapes."""
        words = self.text[self.start : self.at][:1000].decode(errors="replace").split()
        return printable(unquote(next((word for word in reversed(words[:2]) if word.lower() == name), name)))

    def numbers(self, rows: int, type_name: str, width: int = 1) -> Array:
        count = rows * width
        if rows < 0 or width < 0:
            raise ValueError("a count is negative")
        if type_name in ("string", "utf8_string"):
            values = self._skip_strings(count)
        elif self.table is None:
            values = self._binary(-(-count // 8) if type_name == "bit" else count, np.dtype(f">{_TYPES[type_name]}"))
            values = np.unpackbits(values, count=count) if type_name == "bit" else values
        else:
            values = self._text(self.table, count)
            values = values.astype(_TYPES[type_name]) if _TYPES[type_name] in ("f4", "u1") else values
        if self.line("metadata"):
            # A blank line ends it, but a component with no name is a blank line too.
            for _ in range(min(width, len(self.text) - self.at) if self.line("component_names") else 0):
                self._skip_line()
            while self._skip_line().strip():
                pass
        return values

    def _skip_line(self) -> bytes:
        found = next(_WHOLE_LINE.finditer(self.text, self.at))
        self.at = found.end()
        return found[0]

    def _binary(self, count: int, kind: "np.dtype[np.generic]") -> Array:
        start, self.at = self.at, self.at + count * kind.itemsize
        if count and self.at > len(self.text):
            raise ValueError(f"the file is cut short, in {count:,} numbers")
        return np.frombuffer(self.text, kind, count, min(start, len(self.text)))

    def _text(self, table: Table, count: int) -> Array:
        if not count:
            return np.zeros(0)
        row = int(np.searchsorted(table.offsets, self.at - self.line_end))
        first = int(table.starts[row]) if row < len(table.starts) else len(table.values)
        end = int(np.searchsorted(table.starts, min(first + count, len(table.values) + 1)))
        if (words := (table.keys[row:end] | table.wordy[row:end]) != 0).any():
            raise table.fault(row + int(words.argmax()), f"{count:,} numbers are needed here")
        if first + count > len(table.values):
            raise ValueError(f"the file is cut short: it holds {len(table.values) - first:,} of {count:,} numbers")
        if table.starts[end - 1] + table.counts[end - 1] > first + count:
            raise table.fault(end - 1, f"only {count:,} numbers are counted")
        self.at = int(table.offsets[end]) if end < len(table.offsets) else len(self.text)
        return table.values[first : first + count]

    def _skip_strings(self, count: int) -> Array:
        """A line each, or in binary each after its length, whose first two bits say how long that is."""
        for _ in range(count):
            if self.at >= len(self.text):
                raise ValueError(f"the file is cut short, in {count:,} strings")
            if self.table is None:
                size = 8 >> (self.text[self.at] >> 6)
                self.at += size + int.from_bytes(self.text[self.at : self.at + size]) % (1 << 8 * size - 2)
            else:
                self._skip_line()
        return np.zeros(0)


class _Reader:
    def __init__(self, words: _Words) -> None:
        self.words, self.dataset = words, Dataset()
        self.lists: dict[str, tuple[Array, Array]] = {}
        self.types = np.zeros(0)
        self.grid: dict[str, Array] = {}
        self.on_cells, self.count = False, -1
        """Which section the attributes are in, and how many values each has there."""

    def take(self, line: list[str]) -> None:
        numbers = self.words.numbers
        match line:
            case ["dataset", _]:
                pass
            case ["points", count, kind]:
                self.dataset.points = numbers(int(count), kind, 3).reshape(-1, 3)
            case [name, count, size] if name in _LISTS or name == "cells":
                self.lists[name] = self._cells(int(count), int(size))
            case ["cell_types", count]:
                self.types = numbers(int(count), "int")
            case ["dimensions" | "origin" | "spacing" | "aspect_ratio" as name, _, _, _]:
                self.grid[name] = np.array([float(word.replace(",", ".")) for word in line[1:]])
            case ["x_coordinates" | "y_coordinates" | "z_coordinates" as name, count, kind]:
                self.grid[name[0]] = numbers(int(count), kind)
            case ["point_data" | "cell_data" as name, count]:
                self.on_cells, self.count = name == "cell_data", int(count)
            case ["field", _, count]:
                self._field(int(count))
            case _:
                self._attribute(line)

    def _attribute(self, line: list[str]) -> None:
        color_type = "float" if self.words.table else "unsigned_char"
        match line:
            case ["scalars", name, kind, *width]:
                name = self.words.spelled(name)
                self.words.line("lookup_table")
                self._keep(name, "scalars", int(width[0]) if width else 1, self.count, kind)
            case ["color_scalars", name, width]:
                self._keep(name, "colors", int(width), self.count, color_type)
            case ["normals", name, kind]:
                self._keep(name, "normals", 3, self.count, kind)
            case ["lookup_table", _, count]:
                self.words.numbers(int(count), color_type, 4)
            case ["texture_coordinates", _, width, kind]:
                self.words.numbers(self.count, kind, int(width))
            case _:
                self.words.numbers(self.count, line[2], _WIDTHS[line[0]])

    def _field(self, arrays: int) -> None:
        for _ in range(arrays):
            if (line := self.words.line()) != ["null_array"]:
                self._keep(self.words.spelled(line[0]), "", int(line[1]), int(line[2]), line[3])

    def _keep(self, name: str, role: str, width: int, count: int, kind: str) -> None:
        values = self.words.numbers(count, kind, width)
        if count == self.count and len(values):
            self.dataset.attributes.append(Attribute(name, role, self.on_cells, width, lambda: values))

    def _cells(self, count: int, size: int) -> tuple[Array, Array]:
        if offsets := self.words.line("offsets"):
            sizes = np.diff(self.words.numbers(count, offsets[1]).astype(np.int64))
            return self.words.numbers(size, self.words.line("connectivity")[1]), sizes
        return counted_lists(self.words.numbers(size, "int"), count)

    def finished(self) -> Dataset:
        # The cell data runs in this order, whatever the file's.
        for name in (*_LISTS, "cells"):
            if name in self.lists:
                self.dataset.add(_LISTS.get(name, self.types), *self.lists[name])
        if "dimensions" in self.grid:
            fill_with_grid(self.dataset, list(map(int, self.grid["dimensions"])), self._place, self.words.source.budget)
        return self.dataset

    def _place(self, steps: Array) -> Array:
        grid = self.grid
        if len(self.dataset.points):
            return self.dataset.points[self.dataset.rows]
        if "x" in grid:
            return np.stack([grid[axis][column] for axis, column in zip("xyz", steps.T, strict=True)], axis=1)
        positions: Array = grid.get("origin", 0) + steps * grid.get("spacing", grid.get("aspect_ratio", 1))
        return positions
