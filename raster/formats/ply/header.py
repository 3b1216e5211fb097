"""A PLY file's header: its encoding, and the properties of each element."""

import re
from dataclasses import dataclass, field

from raster.caching import memoized
from raster.formats.common.bulk import bytes_of
from raster.formats.source import Source, decoded, quoted

_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "long": "i8",
    "ulong": "u8",
    "half": "f2",
    "float": "f4",
    "double": "f8",
    **{f"{name}{8 * size}": f"{name[0]}{size}" for name in ("int", "uint") for size in (1, 2, 4, 8)},
    **{f"float{8 * size}": f"f{size}" for size in (2, 4, 8)},
}


@dataclass(frozen=True)
class Property:
    name: str
    kind: str
    """A numpy type without its byte order."""
    count_kind: str | None = None
    """For a list, the type of its length."""


@dataclass(frozen=True)
class Element:
    name: str
    count: int
    properties: dict[str, Property] = field(default_factory=dict)

    def add(self, name: str, kind: str, count_kind: str | None = None) -> None:
        """Where a name is repeated, the first has it."""
        name = f"{name} {len(self.properties)}" if name in self.properties else name
        self.properties[name] = Property(name, kind, count_kind)


@dataclass
class Header:
    size: int
    """Where the data starts."""
    order: str | None = None
    """"<" or ">", or "" for text."""
    elements: dict[str, Element] = field(default_factory=dict)
    textures: list[str] = field(default_factory=list)


@memoized()
def contents(source: Source) -> bytes | memoryview:
    return bytes_of(source) if re.match(rb"ply\s+format binary", source.head(32)) else source.utf8


def parse_header(source: Source) -> Header:
    data = contents(source)
    start = re.match(rb"(?i)\s*ply[ \t]*(\r\n|\r|\n)", data)
    if not start:
        raise source.error("a PLY file starts with the line 'ply'", 1)
    # Binary data may start with a line feed, so the header's last line is taken to end as its first does.
    end = re.search(rb"(?i)[\r\n][ \t]*+end_header[ \t]*(?:%b|\r\n|\n|\r|\Z)" % start[1], data)
    if not end:
        raise source.error("the file is cut short: its header has no 'end_header'", source.line_at(len(data)))
    header = Header(end.end())
    for number, line in enumerate(bytes(data[: end.start()]).splitlines(), 1):
        try:
            _parse_line(header, decoded(line).strip())
        except (LookupError, StopIteration, ValueError):
            raise source.error(f"the header line {quoted(line)} cannot be read", number) from None
    if header.order is None:
        raise source.error("the header has no 'format' line", 2)
    return header


def _parse_line(header: Header, line: str) -> None:
    match line.lower().split():
        case ["format", *rest]:
            header.order = _ORDERS[rest[0]]
        case ["element", *rest]:
            name, count = rest[:2]
            if int(count) < 0 or name in header.elements:
                raise ValueError
            header.elements[name] = Element(name, int(count))
        case ["property", "list", *rest]:
            next(reversed(header.elements.values())).add(rest[2], _TYPES[rest[1]], _TYPES[rest[0]])
        case ["property", *rest]:
            next(reversed(header.elements.values())).add(rest[1], _TYPES[rest[0]])
        case ["comment", "texturefile", _, *_]:
            header.textures.append(line.split(maxsplit=2)[2])
