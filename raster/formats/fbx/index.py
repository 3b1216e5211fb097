"""One pass over a file, binary or text, that lists its records and their values. Arrays stay packed until needed.

A record is a name, some values and some child records. The two forms give the same tables:

    records   a row for each, parents first, with the columns below. Row 0 stands for the file
    kinds     for each value: one of the kinds below, or a binary array's type letter
    numbers   a number, a bare letter's code, or where the bytes of a string or an array start
    keys      equal where values are, so that ids of 64 bits and names compare alike
    sizes     a string's bytes, or an array's elements
"""

import numpy as np

from raster.arrays import Array
from raster.formats.common.numbers import SPACE, byte_classes, peek, read_number
from raster.jit.kernel import device, kernel
from raster.jit.types import F64, I64, U8, I64x2

NAME, OFFSET, FIRST_VALUE, END_VALUE, END_RECORD, PARENT = COLUMNS = range(6)
NUMBER, WORD, STRING, TEXT_ARRAY = range(4)
RECORDS, VALUES, UNPACKED, STOPPED_AT = TOTALS = range(4)
WHOLE, NO_ROOM, CUT_SHORT, DAMAGED = range(4)

CLASSES = byte_classes(spaces=b',:{}"', points=b".", comments=b";")
BINARY_START = 27
FNV_BASIS, FNV_PRIME = 0xCBF29CE484222325 - (1 << 64), 0x100000001B3
_KEYED_BYTES = 1024
"""Past this a string is an image, and no name."""
_KEYED_VALUES = 4
"""Ids come early in a record."""
_QUOTE, _STAR, _COMMA, _COLON, _SEMICOLON, _OPEN, _CLOSE = b'"*,:;{}'
_INT16, _INT32, _INT64, _FLOAT, _DOUBLE, _CHAR, _BOOL, _BYTE, _STRING, _RAW = b"YILFDCBZSR"
_INT32S, _INT64S, _FLOATS, _DOUBLES, _BOOLS, _CHARS = b"ilfdbc"


@device
def _key(data: Array, start: int, end: int, fold: int) -> int:
    """FNV-1a. With `fold` 32, letters count in lower case."""
    key = FNV_BASIS
    for at in range(start, min(end, start + _KEYED_BYTES)):
        key = (key ^ (np.int64(data[np.uint64(at)]) | fold)) * FNV_PRIME  # type: ignore[assignment]
    return key


@device
def _add_record(records: Array, row: int, name: int, offset: int, value: int, parent: int) -> None:
    records[row, NAME], records[row, OFFSET], records[row, PARENT] = name, offset, parent
    records[row, FIRST_VALUE], records[row, END_VALUE], records[row, END_RECORD] = value, value, row + 1


@device
def _unsigned(data: Array, at: int, width: int, big_endian: bool) -> int:
    whole = 0
    for place in range(width):
        whole = whole << 8 | np.int64(data[np.uint64(at + (place if big_endian else width - 1 - place))])  # type: ignore[assignment]
    return whole


@device
def _width(letter: int) -> int:
    """Of a scalar of this type, or of an element of such an array. 0 for a letter that is neither."""
    if letter in (_DOUBLE, _INT64, _DOUBLES, _INT64S):
        return 8
    if letter in (_INT32, _FLOAT, _STRING, _RAW, _INT32S, _FLOATS):
        return 4
    return 2 if letter == _INT16 else 1 if letter in (_CHAR, _BOOL, _BYTE, _BOOLS, _CHARS) else 0


@device
def _scalar(letter: int, bits: int, width: int) -> float:
    if letter == _DOUBLE:
        return np.int64(bits).view(np.float64)
    if letter == _FLOAT:
        return np.float64(np.uint32(bits).view(np.float32))
    return float(bits << 64 - 8 * width >> 64 - 8 * width)


@kernel
def index_binary(
    data: U8, word: int, big_endian: bool, records: I64x2, kinds: U8, numbers: F64, keys: I64, sizes: I64, totals: I64
) -> int:
    """`word` is the width of a header's fields. Until a record is closed, its END_RECORD holds its end in the file."""
    at, rows, value, parent = BINARY_START, 1, 0, 0
    _add_record(records, 0, 0, 0, 0, 0)
    while True:
        while parent and at >= records[parent, END_RECORD]:
            at, records[parent, END_RECORD] = records[parent, END_RECORD], rows
            parent = records[parent, PARENT]
        # The header: where the record ends, how many values it has and their bytes, and its name.
        totals[STOPPED_AT], name = at, at + 3 * word + 1
        if at == len(data) and not parent:
            break
        if name > len(data):
            return CUT_SHORT
        end, count = _unsigned(data, at, word, big_endian), _unsigned(data, at + word, word, big_endian)
        at = name + data[name - 1]
        if end == 0 and at == name:
            if parent:
                continue
            break
        if end < at or count < 0 or count > end - at or (parent and end > records[parent, END_RECORD]):
            return DAMAGED
        if end > len(data):
            return CUT_SHORT
        if rows == len(records) or value + count > len(kinds):
            return NO_ROOM
        _add_record(records, rows, _key(data, name, at, 32), name, value, parent)
        children = at + _unsigned(data, name - 1 - word, word, big_endian)
        # Each value is a type letter and then a scalar, a length and bytes, or an array's header and bytes.
        for _ in range(count):
            letter = peek(data, at, end)
            width = _width(letter)
            start = at + 1 + (12 if letter > _BYTE else width)
            if width == 0 or start > end:
                return DAMAGED
            bits = _unsigned(data, at + 1, 4 if letter > _BYTE else width, big_endian)
            if letter > _BYTE:
                kinds[value], numbers[value], sizes[value] = letter, start, bits
                totals[UNPACKED] += bits * width
                at = start + _unsigned(data, start - 4, 4, big_endian)
            elif letter in (_STRING, _RAW):
                kinds[value], numbers[value], sizes[value], at = STRING, start, bits, start + bits
                keys[value] = _key(data, start, min(at, end), 0)
            else:
                kinds[value], numbers[value], keys[value], at = NUMBER, _scalar(letter, bits, width), bits, start
            value += 1
        if at > children or children > end:
            return DAMAGED
        records[rows, END_VALUE], records[rows, END_RECORD] = value, end
        at, parent, rows = children, rows, rows + 1
    records[0, END_RECORD], totals[RECORDS], totals[VALUES] = rows, rows, value
    return WHOLE


@device
def _line_end(text: Array, at: int) -> int:
    while peek(text, at, len(text)) != 10 and text[at] != 13:
        at += 1
    return at


@device
def _array_end(text: Array, at: int) -> tuple[int, int]:
    """Where its closing brace is, and the most numbers that it can hold."""
    commas = 0
    while at < len(text) and text[np.uint64(at)] != _CLOSE:
        commas += text[np.uint64(at)] == _COMMA
        at = _line_end(text, at) if text[np.uint64(at)] == _SEMICOLON else at + 1
    return at, commas + 1


@kernel
def index_text(
    text: U8, classes: U8, powers: F64, records: I64x2, kinds: U8, numbers: F64, keys: I64, sizes: I64, totals: I64
) -> int:
    """Values belong to `last`, the record named before them. Words outside any record, as in a title, are skipped."""
    at, end, rows, value, parent, last = 0, len(text), 1, 0, 0, 0
    _add_record(records, 0, 0, 0, 0, 0)
    while at < end:
        byte, start = text[np.uint64(at)], at
        at += 1
        if byte <= 32 or byte in (_COMMA, _COLON):
            continue
        totals[STOPPED_AT] = start
        if byte == _SEMICOLON:
            at = _line_end(text, at)
            continue
        if byte in (_OPEN, _CLOSE):
            if (last if byte == _OPEN else parent) == 0:
                return DAMAGED
            records[parent, END_RECORD] = rows
            parent, last = last if byte == _OPEN else records[parent, PARENT], 0
            continue
        if rows == len(records) or value == len(kinds):
            return NO_ROOM
        if byte == _QUOTE:
            while at < end and text[np.uint64(at)] != _QUOTE:
                at += 1
            kinds[value], numbers[value], sizes[value] = STRING, start + 1, at - start - 1
            keys[value] = _key(text, start + 1, at, 0)
            at += 1
        elif byte == _STAR and last:
            # *3 { a: 1,2,3 }. The count is not trusted.
            while at < end and text[at] != _OPEN:
                at += 1
            kinds[value], numbers[value] = TEXT_ARRAY, at + 1
            at, sizes[value] = _array_end(text, at)
            at += 1
        else:
            kinds[value] = NUMBER
            numbers[value], at = read_number(text, start, end, classes, powers)
            if at == start:
                kinds[value], numbers[value], at = WORD, byte, start + 1
                while classes[peek(text, at, end)] < SPACE:
                    at += 1
                colon = at
                while peek(text, colon, end) == 32 or peek(text, colon, end) == 9:
                    colon += 1
                if peek(text, colon, end) == _COLON:
                    _add_record(records, rows, _key(text, start, at, 32), start, value, parent)
                    last, rows = rows, rows + 1
                    continue
            if value - records[last, FIRST_VALUE] < _KEYED_VALUES:
                keys[value] = _key(text, start, at, 0)
        if last:
            value += 1
            records[last, END_VALUE] = value
    records[0, END_RECORD], totals[RECORDS], totals[VALUES] = rows, rows, value
    return CUT_SHORT if parent or at > end else WHOLE


@kernel
def read_text_arrays(text: U8, starts: F64, sizes: I64, classes: U8, powers: F64, numbers: F64) -> int:
    """One after another. Returns how many numbers there were, or ~offset of a word that is not one."""
    total = 0
    for place in range(len(starts)):
        count = _read_array(text, int(starts[place]), classes, powers, numbers[total : total + sizes[place]])
        if count < 0:
            return count
        total += count
    return total


@device
def _read_array(text: Array, at: int, classes: Array, powers: Array, numbers: Array) -> int:
    count, end = 0, len(text)
    while at < end:
        byte = text[np.uint64(at)]
        if byte == _CLOSE:
            break
        if byte == _SEMICOLON:
            at = _line_end(text, at)
        elif classes[byte] >= SPACE or (count == 0 and byte | 32 == 97):
            at += 1
        else:
            number, after = read_number(text, at, end, classes, powers)
            if after == at or count == len(numbers):
                return ~at
            numbers[np.uint64(count)], count, at = number, count + 1, after
    return count
