"""A text file as arrays: each line that is not blank is a row, with perhaps a keyword and then numbers."""

import re
from dataclasses import dataclass

import numpy as np

from raster.arrays import Array
from raster.caching import cached
from raster.errors import FormatError
from raster.formats.common.numbers import (
    BACKSLASH,
    COMMENT,
    NEWLINE,
    POWERS,
    SLASH,
    SPACE,
    byte_classes,
    peek,
    read_number,
)
from raster.formats.source import Source, decoded, quoted
from raster.jit.kernel import device, kernel
from raster.jit.threads import core_count, run_parallel
from raster.jit.types import F64, I32, I64, U8, U32

PLAIN = byte_classes()
_CHUNK = 1 << 18
"""Bytes per call of the kernel, whose output then stays in cache."""
_ROW_END = re.compile(rb"(?s)[\r\n](?:(?<![\\\s].)|(?<=[^\\\s][ \t].))")
"""A line end that no backslash continues."""
_BLANK = re.compile(rb"\s")
_LINE = re.compile(rb"[^\r\n]*")


def key(word: str) -> int:
    """What `Table.keys` holds for a keyword: its first four letters."""
    return int.from_bytes(word[:4].encode(), "little")


@dataclass(frozen=True)
class Table:
    source: Source
    text: bytes
    offsets: Array
    """(rows,) where each row starts in `text`."""
    keys: Array
    """(rows,) the `key` of the first word, in lower case, or 0 if that is a number."""
    counts: Array
    """(rows,) how many numbers the row has before its end or its next word."""
    wordy: Array
    """(rows,) 1 where a word follows the numbers."""
    values: Array
    """The numbers of every row in turn."""
    slots: Array
    """For each number, how many slashes its word has before it: 0, 1 and 2 for 7/8/9."""

    @cached
    def starts(self) -> Array:
        """(rows,) where each row's numbers start in `values`."""
        starts: Array = np.cumsum(self.counts, dtype=np.int64) - self.counts
        return starts

    def rows(self, *words: str) -> Array:
        """The rows that start with one of these words; "" stands for a number."""
        return np.flatnonzero(np.logical_or.reduce([self.keys == key(word) for word in words]))

    def places(self, rows: Array) -> Array | slice:
        """Selects from `values` or `slots` what these ascending rows hold."""
        if not len(rows):
            return slice(0)
        if rows[-1] - rows[0] + 1 == len(rows):
            return slice(int(self.counts[: rows[0]].sum()), int(self.counts[: rows[-1] + 1].sum()))
        chosen = np.zeros(len(self.counts), bool)
        chosen[rows] = True
        return np.repeat(chosen, self.counts)

    def columns(self, rows: Array, least: int, what: str, most: int = 0) -> Array:
        """(rows, least to most): the first numbers of each, padded with zeros. Fewer than `least` is an error."""
        counts = self.counts[rows]
        if not len(rows):
            return np.zeros((0, least))
        if counts.min() < least:
            raise self.fault(rows[np.argmax(counts < least)], f"{what} needs {least} numbers")
        width = min(int(counts.max()), max(least, most))
        if counts.min() == counts.max():
            block: Array = self.values[self.places(rows)].reshape(len(rows), -1)[:, :width]
            return block
        block = self.values.take(self.starts[rows, None] + np.arange(width), mode="clip")
        block[np.arange(width) >= counts[:, None]] = 0
        return block

    def line(self, row: int) -> str:
        return decoded(self._bytes(row)).strip(" \t\0\x1a")

    def argument(self, row: int) -> str:
        """What follows a row's first word."""
        return "".join(self.line(row).split(maxsplit=1)[1:]).strip()

    def is_cut(self, row: int) -> bool:
        """Whether the file ends in this row, with no line end."""
        return int(self.offsets[row]) + len(self._bytes(row)) == len(self.text)

    def line_number(self, row: int) -> int:
        return self.source.line_at(int(self.offsets[row]))

    def error(self, row: int, cause: str) -> FormatError:
        return self.source.error(cause, self.line_number(row))

    def fault(self, row: int, rule: str) -> FormatError:
        """For a row that breaks a rule about its own form."""
        if self.is_cut(row):
            return self.error(row, f"the file is cut short, at {quoted(self.line(row))}: {rule}")
        return self.error(row, f"{rule}, but the line is {quoted(self.line(row))}")

    def _bytes(self, row: int) -> bytes:
        found = _LINE.match(self.text, int(self.offsets[row]))
        return found[0] if found else b""


def scan(
    source: Source, classes: Array = PLAIN, start: int = 0, text: bytes | None = None, flat: bool = False
) -> Table:
    """Reads `text`, by default the file's, from `start` on. `classes` comes from `byte_classes`.

    With `flat`, a long line may become several rows, which lets the cores share it.
    """
    text = source.utf8 if text is None else text
    cuts = [start]
    while cuts[-1] < len(text) or len(cuts) == 1:
        found = (_BLANK if flat else _ROW_END).search(text, cuts[-1] + _CHUNK)
        cuts.append(found.end() if found else len(text))
    data = np.frombuffer(text, np.uint8)
    if len(cuts) == 2:
        return Table(source, text, *_scan_chunk(data, start, len(text), classes))
    chunks: list[list[Array]] = [[] for _ in cuts[1:]]
    threads = min(core_count(), len(chunks), 8)

    def scan_share(thread: int) -> None:
        for index in range(thread, len(chunks), threads):
            chunks[index] = _scan_chunk(data, cuts[index], cuts[index + 1], classes)

    run_parallel(scan_share, threads)
    return Table(source, text, *(np.concatenate(parts) for parts in zip(*chunks, strict=True)))


def _scan_chunk(data: Array, start: int, end: int, classes: Array) -> list[Array]:
    # A row, like a number, takes a byte and a separator at least.
    room = max(0, end - start) // 2 + 1
    offsets, keys, counts, wordy = (np.empty(room, kind) for kind in (np.int64, np.uint32, np.int32, np.uint8))
    values, slots = np.empty(room), np.empty(room, np.uint8)
    rows = _scan(data, start, end, classes, POWERS, offsets, keys, counts, wordy, values, slots)
    numbers = counts[:rows].sum()
    return [
        *(part[:rows].copy() for part in (offsets, keys, counts, wordy)),
        values[:numbers].copy(),
        slots[:numbers].copy(),
    ]


@kernel
def _scan(
    text: U8, at: int, end: int, classes: U8, powers: F64,
    offsets: I64, keys: U32, counts: I32, wordy: U8, values: F64, slots: U8,
) -> int:  # fmt: skip
    """Fills the arrays of a `Table` and returns the number of rows."""
    row = total = 0
    while at < end:
        if SPACE <= classes[peek(text, at, end)] <= NEWLINE:
            at += 1
            continue
        start, first, word, slot, stopped = at, total, 0, 0, 0
        while True:
            byte = peek(text, at, end)
            kind = classes[byte]
            if kind == SPACE:
                at, slot = at + 1, 0
            elif kind == SLASH:
                at, slot = at + 1, min(slot + 1, 3)
            elif kind > SPACE:
                break
            else:
                value, after = read_number(text, at, end, classes, powers)
                if after > at:
                    values[np.uint64(total)], slots[np.uint64(total)] = value, slot
                    total += 1
                elif byte == BACKSLASH:
                    after = _continuation(text, at, end, classes)
                if after == at == start:
                    word, after = _keyword(text, at, end, classes)
                if after == at:
                    stopped = 1
                    break
                at = after
        while classes[peek(text, at, end)] != NEWLINE:
            at += 1
        if classes[peek(text, start, end)] != COMMENT:
            offsets[row], keys[row], counts[row], wordy[row] = start, word, total - first, stopped
            row += 1
    return row


@device
def _keyword(text: Array, start: int, end: int, classes: Array) -> tuple[int, int]:
    at, word = start, 0
    while classes[peek(text, at, end)] < SPACE:
        if at - start < 4:
            word |= (peek(text, at, end) | 32) << 8 * (at - start)
        at += 1
    return word, at


@device
def _continuation(text: Array, start: int, end: int, classes: Array) -> int:
    """Where the row goes on, if the backslash at `start` is the last thing on its line; else `start`."""
    at = start + 1
    while classes[peek(text, at, end)] == SPACE:
        at += 1
    if at >= end or classes[peek(text, at, end)] != NEWLINE:
        return start
    while at < end and classes[peek(text, at, end)] == NEWLINE:
        at += 1
    return at
