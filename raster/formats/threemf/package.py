"""The archive of a 3MF file, and the model parts in it.

A part is nearly all <vertex> and <triangle> elements, on which an XML parser would spend seconds for each million.
So those two lists are cut out and read by a kernel, and the parser sees the rest.
"""

import io
import re
import zipfile
import zlib
from urllib.parse import unquote
from xml.etree.ElementTree import Element, tostring

import numpy as np

from raster.arrays import Array
from raster.formats.common.markup import parse_xml
from raster.formats.common.numbers import POWERS, SPACE, byte_classes, peek, read_number
from raster.formats.common.source import Source, quoted
from raster.formats.common.table import key
from raster.jit.kernel import kernel
from raster.jit.types import F64, I64, U8, F64x2

_CLASSES = byte_classes(spaces=b"\"'", comments=b"")
_LIST = re.compile(rb"<((?:\w{1,20}:)?(?:vertices|triangles))\s*>")
MISSING = -1e300
"""What `Part.rows` holds for an attribute that is absent or is not a number."""


class Package:
    def __init__(self, source: Source) -> None:
        self.source = source
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(source.data))
        except (zipfile.BadZipFile, NotImplementedError) as error:
            if source.data[:2] == b"PK" and b"PK\x05\x06" not in source.data[-70_000:-18]:
                raise source.error(f"the file is cut short, at byte {len(source.data):,}") from None
            raise source.error(f"a 3MF file is a ZIP archive, and this is not a sound one ({error})") from None
        self.members = {normal_name(member.filename): member for member in self._archive.infolist()}

    def read(self, name: str) -> bytes:
        if (member := self.members.get(normal_name(name))) is None:
            raise self.source.error(f"the archive has no {quoted(name)}")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self.source.error(f"{quoted(name)} in the archive is packed in a way that 3MF does not allow")
        self.source.budget.spend(member.file_size, quoted(name))
        try:
            # Asking for a size keeps a member that lies about its own from unpacking any further.
            with self._archive.open(member) as stream:
                return stream.read(member.file_size + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise self.source.error(f"{quoted(name)} in the archive cannot be unpacked ({error})") from None

    def member(self, name: str, data: bytes | None = None) -> Source:
        """One whose messages name both the archive and the member."""
        member = Source(f"{self.source.path}: {normal_name(name)}", data=self.read(name) if data is None else data)
        member.budget = self.source.budget
        return member

    def main_part(self) -> str:
        """The one that the archive's relationships name or, where they fail, the first that there is."""
        if "_rels/.rels" in self.members:
            for link in parse_xml(self.member("_rels/.rels")):
                if link.get("Type", "").endswith("/3dmodel") and normal_name(link.get("Target", "")) in self.members:
                    return normal_name(link.attrib["Target"])
        models = sorted((name for name in self.members if name.endswith(".model")), key=lambda name: name.count("/"))
        if not models:
            raise self.source.error("the archive holds no 3D model")
        return models[0]


def normal_name(name: str) -> str:
    return unquote(name).replace("\\", "/").removeprefix("./").lstrip("/").lower()


class Part:
    def __init__(self, package: Package, name: str) -> None:
        self.name = name
        self._text = _without_comments(package.member(name).utf8)
        self.source = package.member(name, self._skeleton())
        self.root = parse_xml(self.source)
        # Kept apart, so that an object and a group of colours that share an id are both found.
        resources = self.root.findall("resources/*")
        self.objects = {element.get("id", ""): element for element in resources if element.tag == "object"}
        self.properties = {element.get("id", ""): element for element in resources if element.tag != "object"}

    def _skeleton(self) -> bytes:
        """The text with each list's contents replaced by a note of where they are, and as many line feeds."""
        text, pieces, done = self._text, [], 0
        self._spans: list[tuple[int, int]] = []
        while (found := _LIST.search(text, done)) and (end := text.find(b"</" + found[1], found.end())) >= 0:
            pieces += [text[done : found.start()], b'<%b span="%d">' % (found[1], len(self._spans))]
            pieces.append(b"\n" * text.count(b"\n", found.start(), end))
            self._spans.append((found.end(), end))
            done = end
        return b"".join([*pieces, text[done:]])

    def rows(self, holder: Element | None, *names: str) -> Array:
        """(elements, names): these attributes of everything in a <vertices> or <triangles> element."""
        if holder is None or "span" not in holder.attrib:
            given = [[item.get(name, MISSING) for name in names] for item in ([] if holder is None else holder)]
            return np.array(given, float).reshape(-1, len(names))
        start, end = self._spans[int(holder.attrib["span"])]
        # The shortest sound element, <vertex x="0" y="0" z="0"/>, is longer than this.
        table = np.full((min(self._text.count(b"<", start, end), (end - start) // 20 + 1), len(names)), MISSING)
        keys = np.array([key(name) for name in names], np.int64)
        return table[: _read_attributes(np.frombuffer(self._text, np.uint8), start, end, _CLASSES, POWERS, keys, table)]

    def text(self, holder: Element | None) -> bytes:
        """What a <vertices> or <triangles> element holds."""
        if holder is None or "span" not in holder.attrib:
            return b"" if holder is None else b"".join(map(tostring, holder))
        start, end = self._spans[int(holder.attrib["span"])]
        return self._text[start:end]

    def mentions(self, holder: Element | None, word: bytes) -> bool:
        """Whether a list has this anywhere in its text."""
        if holder is None or "span" not in holder.attrib:
            return True
        return self._text.find(word, *self._spans[int(holder.attrib["span"])]) >= 0


def _without_comments(text: bytes) -> bytes:
    return re.sub(rb"(?s)<!--.*?(?:-->|\Z)", lambda found: b"\n" * found[0].count(b"\n"), text)


@kernel
def _read_attributes(text: U8, at: int, end: int, classes: U8, powers: F64, keys: I64, table: F64x2) -> int:
    """Fills a row for each element, and a column for each attribute whose name is in `keys`. Returns the rows."""
    rows = name = letters = 0
    while at < end:
        byte = peek(text, at, end)
        at += 1
        if byte == 60 and peek(text, at, end) != 47:  # An opening tag.
            if rows == len(table):
                break
            rows += 1
        elif byte == 34 or byte == 39:  # A value, up to the same quote.
            while at < end and peek(text, at, end) <= 32:
                at += 1
            for column in range(len(keys)):
                if keys[column] == name and rows:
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
