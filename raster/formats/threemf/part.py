"""One model part of a 3MF file.

It is nearly all <vertex> and <triangle> elements, on which an XML parser would spend seconds for each million.
So those two lists are cut out and read by a kernel, and the parser sees the rest.
"""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, tostring

import numpy as np

from raster.arrays import Array
from raster.formats.common.markup import parse_xml
from raster.formats.common.numbers import POWERS, SPACE, byte_classes, peek, read_number
from raster.formats.common.table import key
from raster.formats.threemf.package import Package
from raster.jit.kernel import device, kernel
from raster.jit.types import F64, I64, U8, F64x2, I64x2

_CLASSES = byte_classes(spaces=b"\"'", comments=b"")
_LIST = re.compile(rb"<((?:\w{1,20}:)?(?:vertices|triangles))\s*>")
MISSING = -1e300
"""What `Part.rows` holds for an attribute that is absent or is not a number."""
VERTEX, TRIANGLE = ("x", "y", "z"), ("v1", "v2", "v3", "pid", "p1", "p2", "p3")


class Part:
    def __init__(self, package: Package, name: str) -> None:
        self.name = name
        self._text = _without_comments(package.member(name).utf8)
        self._spans: list[tuple[int, int]] = []
        self._alike: dict[tuple[str, ...], list[int]] = {}
        """The spans that have each set of attributes."""
        self.source = package.member(name, self._skeleton())
        self._rows = {span: rows for names, spans in self._alike.items() for span, rows in self._read(names, spans)}
        self.root = parse_xml(self.source)
        # Kept apart, so that an object and a group of colours that share an id are both found.
        resources = self.root.findall("resources/*")
        self.objects = {element.get("id", ""): element for element in resources if element.tag == "object"}
        self.properties = {element.get("id", ""): element for element in resources if element.tag != "object"}

    def _skeleton(self) -> bytes:
        """The text with each list's contents replaced by a note of where they are, and as many line feeds."""
        text, pieces, done = self._text, [], 0
        while (found := _LIST.search(text, done)) and (end := text.find(b"</" + found[1], found.end())) >= 0:
            pieces += [text[done : found.start()], b'<%b span="%d">' % (found[1], len(self._spans))]
            pieces.append(b"\n" * text.count(b"\n", found.start(), end))
            is_dressed = text.find(b"p1", found.end(), end) >= 0
            names = VERTEX if found[1].endswith(b"vertices") else TRIANGLE if is_dressed else TRIANGLE[:3]
            self._alike.setdefault(names, []).append(len(self._spans))
            self._spans.append((found.end(), end))
            done = end
        return b"".join([*pieces, text[done:]])

    def _read(self, names: tuple[str, ...], spans: list[int]) -> Iterator[tuple[int, Array]]:
        """In one call, since a part may have thousands of lists."""
        places = [self._spans[span] for span in spans]
        # The shortest sound element, <vertex x="0" y="0" z="0"/>, is longer than this.
        rooms = np.array([min(self._text.count(b"<", start, end), (end - start) // 20 + 1) for start, end in places])
        ends = np.cumsum(rooms)
        lists = np.column_stack([places, ends - rooms, ends]).astype(np.int64)
        table, keys = np.full((ends[-1], len(names)), MISSING), np.array([key(name) for name in names], np.int64)
        _read_lists(np.frombuffer(self._text, np.uint8), lists, _CLASSES, POWERS, keys, table)
        return zip(spans, (table[first:last] for first, last in lists[:, 2:].tolist()), strict=True)

    def rows(self, holder: Element | None, names: tuple[str, ...]) -> Array:
        """(elements, names) for a <vertices> or a <triangles>. Plain triangles may have only their three columns."""
        if holder is not None and "span" in holder.attrib:
            return self._rows[int(holder.attrib["span"])]
        given = [[item.get(name, MISSING) for name in names] for item in ([] if holder is None else holder)]
        return np.array(given, float).reshape(-1, len(names))

    def text(self, holder: Element | None) -> bytes:
        """What a <vertices> or <triangles> element holds."""
        if holder is None or "span" not in holder.attrib:
            return b"" if holder is None else b"".join(map(tostring, holder))
        start, end = self._spans[int(holder.attrib["span"])]
        return self._text[start:end]


def _without_comments(text: bytes) -> bytes:
    return re.sub(rb"(?s)<!--.*?(?:-->|\Z)", lambda found: b"\n" * found[0].count(b"\n"), text)


@kernel
def _read_lists(text: U8, lists: I64x2, classes: U8, powers: F64, keys: I64, table: F64x2) -> None:
    """Each list is where it starts and ends in `text`, and in `table`. The last becomes where its rows really end."""
    for each in range(len(lists)):
        start, end, first, last = lists[each, 0], lists[each, 1], lists[each, 2], lists[each, 3]
        lists[each, 3] = _read_attributes(text, start, end, classes, powers, keys, table, first, last)


@device
def _read_attributes(
    text: U8, at: int, end: int, classes: U8, powers: F64, keys: I64, table: F64x2, first: int, last: int
) -> int:
    """Fills a row for each element, and a column for each attribute whose name is in `keys`. Returns the next row."""
    rows, name, letters = first, 0, 0
    while at < end:
        byte = peek(text, at, end)
        at += 1
        if byte == 60 and peek(text, at, end) != 47:  # An opening tag.
            if rows == last:
                break
            rows += 1
        elif byte == 34 or byte == 39:  # A value, up to the same quote.
            while at < end and peek(text, at, end) <= 32:
                at += 1
            for column in range(len(keys)):
                if keys[column] == name and rows > first:
                    value, after = read_number(text, at, end, classes, powers)
                    if after > at:
                        table[rows - 1, column], at = value, after
            while at < end and peek(text, at, end) != byte:
                at += 1
            at, name, letters = at + 1, 0, 0
        elif classes[byte] >= SPACE or byte == 61:
            letters = 0
        elif letters < 4:
            name, letters = (name if letters else 0) | byte << 8 * letters, letters + 1
    return rows
