"""A PLY file's data, as an array for each property of each element."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from raster.arrays import Array, ranges
from raster.errors import FormatError
from raster.formats.common.table import Table, scan
from raster.formats.ply.header import Element, Header, contents
from raster.formats.source import Source, quoted
from raster.jit.kernel import kernel
from raster.jit.types import I64, U8, I64x2


@dataclass
class Records:
    """One element's data."""

    count: int
    values: dict[str, Array] = field(default_factory=dict)
    """For a list, every record's items in turn."""
    lengths: dict[str, Array] = field(default_factory=dict)
    """For each list, its length in every record."""
    line: Callable[[int], int | None] = lambda record: None
    """Where a record is, in a text file."""


def read_body(source: Source, header: Header) -> dict[str, Records]:
    elements = [element for element in header.elements.values() if element.count and element.properties]
    if not header.order:
        return _read_text(scan(source, start=header.size), elements)
    body, offset = {}, header.size
    for element in elements:
        body[element.name], offset = _read_binary(source, element, header.order, offset)
    if len(bytes(contents(source)[offset:]).strip(b"\0 \r\n")) > 4:
        source.warn(f"the data from byte {offset:,} on is left out: the header does not cover it")
    return body


def _read_text(table: Table, elements: list[Element]) -> dict[str, Records]:
    numeric = table.rows("")
    body, first = {}, 0
    if len(numeric) < sum(element.count for element in elements):
        for row in np.flatnonzero(table.keys)[:1].tolist():
            raise table.fault(row, "the data is lines of numbers")
    for element in elements:
        rows, first = numeric[first : first + element.count], first + element.count
        if len(rows) < element.count:
            cause = f"the file is cut short: it holds {len(rows):,} of {element.count:,} {quoted(element.name)} lines"
            raise table.source.error(cause, table.source.line_at(len(table.text) - 1))
        body[element.name] = _text_records(table, element, rows)
    if first < len(numeric):
        cause = "the lines from here on are left out: the header does not count them"
        table.source.warn(cause, table.line_number(numeric[first]))
    return body


def _text_records(table: Table, element: Element, rows: Array) -> Records:
    records = Records(element.count, line=lambda record: table.line_number(rows[record]))
    position, end = table.starts[rows], table.starts[rows] + table.counts[rows]

    def check(fits: Array, name: str) -> None:
        if not fits.all():
            raise table.fault(rows[fits.argmin()], f"each {quoted(element.name)} needs its {quoted(name)}")

    for item in element.properties.values():
        check(position < end, item.name)
        values, position = table.values.take(position), position + 1
        if item.count_kind:
            check((values >= 0) & (values <= end - position), item.name)
            lengths = records.lengths[item.name] = values.astype(np.int64)
            values, position = table.values.take(ranges(position, lengths)), position + lengths
        records.values[item.name] = values
    return records


def _read_binary(source: Source, element: Element, order: str, offset: int) -> tuple[Records, int]:
    """Returns the records and where they end. Most files' lists are all as long as the first, and need no walk."""
    data = contents(source)
    least = sum(np.dtype(item.count_kind or item.kind).itemsize for item in element.properties.values())
    if offset + least * element.count > len(data):
        raise _cut_short(source, element)
    records, position = Records(element.count), offset
    columns = []
    for item in element.properties.values():
        length = 1
        if item.count_kind:
            if item.count_kind[0] == "f":
                raise source.error(f"the length of the list {quoted(item.name)} must have an integer type")
            size = np.dtype(item.count_kind).itemsize
            length = int.from_bytes(data[position : position + size], "big" if order == ">" else "little")
            position += size
        columns.append((item, position, length))
        position += length * np.dtype(item.kind).itemsize
    stride = position - offset
    if offset + stride * element.count > len(data):
        return _read_ragged(source, element, order, offset)

    def column(kind: str, start: int) -> Array:
        return np.ndarray(element.count, kind, data, start, (stride,))

    for item, start, length in columns:
        if item.count_kind:
            lengths = column(order + item.count_kind, start - np.dtype(item.count_kind).itemsize).copy()
            if (lengths != length).any():
                return _read_ragged(source, element, order, offset)
            records.lengths[item.name] = lengths.astype(np.int32)
            # Copied as opaque blocks, which is several times as quick as item by item.
            block = column(f"V{length * np.dtype(item.kind).itemsize}", start).copy() if length else np.zeros(0)
            records.values[item.name] = block.view(order + item.kind)
        else:
            records.values[item.name] = column(order + item.kind, start)
    return records, offset + stride * element.count


def _read_ragged(source: Source, element: Element, order: str, offset: int) -> tuple[Records, int]:
    data = contents(source)
    layout = [
        (np.dtype(item.count_kind).itemsize if item.count_kind else 0, np.dtype(item.kind).itemsize)
        for item in element.properties.values()
    ]
    position = np.empty(element.count, np.int64)
    end = _walk(np.frombuffer(data, np.uint8), offset, np.array(layout, np.int64), order == ">", position)
    if end < 0:
        raise _cut_short(source, element)

    def fetch(kind: str, places: Array) -> Array:
        everywhere: Array = np.ndarray(len(data) - np.dtype(kind).itemsize + 1, order + kind, data, 0, (1,))
        return everywhere[places]

    records = Records(element.count)
    for item, (count_size, size) in zip(element.properties.values(), layout, strict=True):
        if count_size:
            lengths = records.lengths[item.name] = fetch(f"u{count_size}", position).astype(np.int64)
            steps = ranges(np.zeros_like(lengths), lengths)
            records.values[item.name] = fetch(item.kind, np.repeat(position + count_size, lengths) + size * steps)
            position += count_size + size * lengths
        else:
            records.values[item.name] = fetch(item.kind, position)
            position += size
    return records, end


def _cut_short(source: Source, element: Element) -> FormatError:
    place = f"at byte {len(contents(source)):,}, in its {element.count:,} {quoted(element.name)} records"
    return source.error(f"the file is cut short, {place}")


@kernel
def _walk(data: U8, at: int, layout: I64x2, big_endian: bool, starts: I64) -> int:
    """Finds where each record starts, given each property's length size and item size. Returns the end, or −1."""
    for record in range(len(starts)):
        starts[record] = at
        for index in range(len(layout)):
            width, length = layout[index, 0], 0 if layout[index, 0] else 1
            if at + width > len(data):
                return -1
            for place in range(width):
                byte = np.int64(data[at + (place if big_endian else width - 1 - place)])
                length = 256 * length + byte  # type: ignore[assignment]
                if length > len(data):
                    return -1
            at += width + length * layout[index, 1]
    return at if at <= len(data) else -1
