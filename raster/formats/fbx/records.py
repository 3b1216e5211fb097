"""A file's tree of records, read from its index as they are asked for."""

import base64
import binascii
import struct
import zlib
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from raster.arrays import Array
from raster.caching import cached
from raster.errors import FormatError
from raster.formats.common.numbers import POWERS
from raster.formats.fbx import index
from raster.formats.fbx.index import END_RECORD, END_VALUE, FIRST_VALUE, NAME, NUMBER, OFFSET, STRING, TEXT_ARRAY
from raster.formats.source import Source, decoded, quoted
from raster.jit.threads import core_count, run_parallel

_MAGIC = b"Kaydara FBX Binary"
_ELEMENTS = {ord(letter): kind for letter, kind in zip("ilfdbc", ("i4", "i8", "f4", "f8", "u1", "u1"), strict=True)}
_ESCAPES = {"&quot;": '"', "&cr;": "\r", "&lf;": "\n"}
_ROW_BYTES = 8 * len(index.COLUMNS) + 4 * 25
"""A record and four values."""
_WORTH_A_THREAD = 20_000
"""Elements of an array."""
_NOTHING = np.zeros(0)


@cache
def key_of(string: str) -> int:
    """What the index holds for this string."""
    key = index.FNV_BASIS
    for byte in string.encode():
        key = ((key ^ byte) * index.FNV_PRIME + (1 << 63)) % (1 << 64) - (1 << 63)
    return key


@cache
def name_key(name: str) -> int:
    """Likewise for a record's name, in which exporters differ over letter case."""
    return key_of(bytes(byte | 32 for byte in name.encode()).decode())


class Tree:
    """The tables that index.py describes. Those in the singular are memoryviews, which are quicker to index."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.is_binary = source.data.startswith(_MAGIC)
        self.data = source.data if self.is_binary else source.utf8
        self.bytes = np.frombuffer(self.data, np.uint8)
        self.order = ">" if self.is_binary and self.data[22:23] == b"\1" else "<"
        self.records, self.kinds, self.numbers, self.keys, self.sizes = tables = self._index()
        self.record, self.kind, self.number, self.key, self.size = (table.data for table in tables)
        self._unpacked: dict[int, Array] = {}
        self._view, self._header = memoryview(self.data), struct.Struct(f"{self.order}II")

    @property
    def root(self) -> "Record":
        return Record(self, 0)

    @cached
    def version(self) -> int:
        if self.is_binary:
            return int(struct.unpack(f"{self.order}I", self.data[23:27].ljust(4, b"\0"))[0])
        return int(self.root["FBXHeaderExtension"]["FBXVersion"].number(default=7400))

    def _index(self) -> list[Array]:
        room = 64 + min(len(self.data) // 16, 1 << 20)
        while True:
            self.source.budget.spend(room * _ROW_BYTES, "its records")
            records, totals = np.empty((room, len(index.COLUMNS)), np.int64), np.zeros(len(index.TOTALS), np.int64)
            values = [np.empty(4 * room, kind) for kind in (np.uint8, np.float64, np.int64, np.int64)]
            kinds, numbers, keys, sizes = values
            if self.is_binary:
                word, is_big = 8 if self.version >= 7500 else 4, self.order == ">"
                outcome = index.index_binary(self.bytes, word, is_big, records, kinds, numbers, keys, sizes, totals)
            else:
                outcome = index.index_text(
                    self.bytes, index.CLASSES, POWERS, records, kinds, numbers, keys, sizes, totals
                )
            if outcome != index.NO_ROOM:
                break
            room *= 3
        if outcome != index.WHOLE:
            damage = "a record is damaged" if self.is_binary else "this brace matches no record"
            raise self.error(
                int(totals[index.STOPPED_AT]), damage if outcome == index.DAMAGED else "the file is cut short"
            )
        self.source.budget.spend(int(totals[index.UNPACKED]), "its arrays")
        return [records[: totals[index.RECORDS]], *(column[: totals[index.VALUES]] for column in values)]

    def error(self, offset: int, cause: str) -> FormatError:
        if self.is_binary:
            return self.source.error(f"{cause}, at byte {offset:,}")
        return self.source.error(cause, self.source.line_at(offset))

    def string(self, value: int) -> bytes:
        if self.kind[value] != STRING:
            return b""
        start = int(self.number[value])
        return self.data[start : start + self.size[value]]

    def unpack_ahead(self, records: "Sequence[Record]") -> None:
        """Unpacks the large arrays among these on every core, for `array` to hand out once."""
        values = [each.first for each in records if each.is_packed and self.size[each.first] > _WORTH_A_THREAD]
        waiting = iter(sorted(values, key=self.size.__getitem__, reverse=True))
        if len(values) > 1:
            run_parallel(
                lambda _: self._unpacked.update((value, self.array(value)) for value in waiting),
                min(core_count(), len(values)),
            )

    def array(self, value: int) -> Array:
        if value in self._unpacked:
            return self._unpacked.pop(value)
        if self.kind[value] == TEXT_ARRAY:
            return self._from_text(slice(value, value + 1))
        element = self._element(value)
        return self._native(self._inflated(value, element.itemsize), element)

    def arrays(self, values: Array) -> Array:
        """End to end."""
        if not len(values):
            return _NOTHING
        if not self.is_binary:
            return self._from_text(values)
        if np.ptp(self.kinds[values]):
            return np.concatenate(list(map(self.array, values.tolist())))
        element = self._element(values[0])
        return self._native(b"".join([self._inflated(value, element.itemsize) for value in values.tolist()]), element)

    def _from_text(self, values: Array | slice) -> Array:
        starts, sizes = self.numbers[values], self.sizes[values]
        numbers = np.empty(sizes.sum())
        if (count := index.read_text_arrays(self.bytes, starts, sizes, index.CLASSES, POWERS, numbers)) < 0:
            word = self.data[~count : ~count + 80].replace(b",", b" ").split()[0]
            raise self.error(~count, f"an array holds {quoted(word)} where a number or a comma belongs")
        return numbers[:count]

    def _element(self, value: int) -> "np.dtype[Any]":
        return np.dtype(self.order + _ELEMENTS[self.kind[value]])

    @staticmethod
    def _native(contents: Any, element: "np.dtype[Any]") -> Array:
        return np.frombuffer(contents, element).astype(element.newbyteorder("="), copy=False)

    def _inflated(self, value: int, width: int) -> Any:
        start, size = int(self.number[value]), width * self.size[value]
        is_deflated, length = self._header.unpack_from(self.data, start - 8)
        contents: Any = self._view[start : start + length]
        try:
            contents = zlib.decompressobj().decompress(contents, size) if is_deflated and size else contents[:size]
        except zlib.error:
            contents = b""
        if len(contents) < size:
            raise self.error(start, f"an array of {self.size[value]:,} numbers is damaged")
        return contents


class Record:
    """One that is missing is false, and has no values or children. So `mesh["Layer"]["Name"].text()` always works."""

    __slots__ = ("_by_name", "end", "first", "row", "tree")

    def __init__(self, tree: Tree, row: int) -> None:
        self.tree, self.row = tree, row
        self._by_name: dict[int, list[Record]] | None = None
        self.first, self.end = (tree.record[row, FIRST_VALUE], tree.record[row, END_VALUE]) if row >= 0 else (0, 0)

    def __bool__(self) -> bool:
        return self.row >= 0

    def __getitem__(self, name: str) -> "Record":
        """The first child of this name."""
        return found[0] if (found := self.all(name)) else Record(self.tree, -1)

    def all(self, name: str) -> "Sequence[Record]":
        """Its children of this name."""
        if self._by_name is None:
            by_name: dict[int, list[Record]] = {}
            record, row, end = self.tree.record, self.row + 1, self.end_row
            while row < end:
                by_name.setdefault(record[row, NAME], []).append(Record(self.tree, row))
                row = record[row, END_RECORD]
            self._by_name = by_name
        return self._by_name.get(name_key(name), ())

    @property
    def end_row(self) -> int:
        """The row after its last descendant."""
        return self.tree.record[self.row, END_RECORD] if self.row >= 0 else 0

    def child_table(self) -> tuple[Array, Array]:
        """For a record with very many children: their rows, and those rows of `tree.records`."""
        below = self.tree.records[self.row + 1 : self.end_row]
        places = np.flatnonzero(below[:, index.PARENT] == self.row)
        return places + (self.row + 1), below[places]

    def error(self, cause: str) -> FormatError:
        return self.tree.error(self.tree.record[max(self.row, 0), OFFSET], cause)

    def number(self, place: int = 0, default: float = 0.0) -> float:
        value = self.first + place
        return self.tree.number[value] if value < self.end and self.tree.kind[value] == NUMBER else default

    def text(self, place: int = 0) -> str:
        text = decoded(self.tree.string(self.first + place)) if self.first + place < self.end else ""
        if "&" in text and not self.tree.is_binary:
            for escape, letter in _ESCAPES.items():
                text = text.replace(escape, letter)
        return text

    def blob(self) -> bytes:
        """The text form has it in base64, in one piece or many. It is empty if that is damaged."""
        pieces = map(self.tree.string, range(self.first, self.end))
        try:
            return b"".join(pieces if self.tree.is_binary else map(base64.b64decode, pieces))
        except binascii.Error:
            return b""

    @property
    def is_packed(self) -> bool:
        return self.first < self.end and self.tree.kind[self.first] >= TEXT_ARRAY

    def array(self, letters: bool = False) -> Array:
        """Its numbers, which before version 7000 are separate values. `letters` lets in bare ones, as their codes."""
        if self.first == self.end:
            return _NOTHING
        if self.is_packed:
            return self.tree.array(self.first)
        if self.tree.kinds[self.first : self.end].max() > (index.WORD if letters else NUMBER):
            raise self.error("a list of numbers holds a word")
        return self.tree.numbers[self.first : self.end].copy()

    def rows(self, width: int) -> Array:
        """Its numbers as (n, width)."""
        if len(numbers := self.array()) % width:
            raise self.error(f"a list of {len(numbers):,} numbers does not divide into rows of {width}")
        return numbers.reshape(-1, width)
