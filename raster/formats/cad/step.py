"""STEP. OpenCASCADE would follow a reference to any path, so it gets one text, with the other files' parts in it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from raster.formats.cad.tessellation import tessellated
from raster.formats.common.exchange import (
    STRING_OR_COMMENT,
    Entity,
    entities,
    exchange_text,
    metres_per_unit,
    unescaped,
)
from raster.formats.common.side_files import SideFileError, locate, read_side_file
from raster.formats.source import Source, quoted
from raster.scene.scene import Scene

_USAGE, _DEFINITION = b"NEXT_ASSEMBLY_USAGE_OCCURRENCE", b"PRODUCT_DEFINITION"
_REFERENCE, _DOCUMENTED = b"APPLIED_DOCUMENT_REFERENCE", b"PRODUCT_DEFINITION_WITH_ASSOCIATED_DOCUMENTS"
_FOLLOWED = (_REFERENCE, b"APDCRF", _DOCUMENTED, b"PDWAD")
"""The two entities from which OpenCASCADE reaches other files, and their short names."""
_STRUCTURE = (b"PRODUCT", _USAGE, b"SHAPE_DEFINITION_REPRESENTATION", b"DOCUMENT", b"APPLIED_EXTERNAL_IDENTIFICATION")
_NUMBER = re.compile(STRING_OR_COMMENT + rb"|#(\d{1,18})(\s*+=)?")
_DATA = re.compile(rb"ENDSEC\s*+;(?:\s|/\*[^*]*+\*/)*+DATA[^;]{0,200};")
_NO_NAME = re.compile(rb"(?i)|NAUO\d+|Next assembly relationship")
_DEEPEST = 100


def read(source: Source) -> Scene:
    text = exchange_text(source)
    unit = metres_per_unit(text)
    # OpenCASCADE gives metres, and takes a file with no unit for millimetres.
    root = tessellated(source, _confined(_Assembly(source).joined(text)), "step", 1 / (unit or 0.001))
    if root is None:
        raise source.error("the file holds no surfaces that can be read")
    scene = Scene(root=root)
    scene.metres_per_unit = unit
    return scene


def _confined(text: bytes) -> bytes:
    """Spoils the keywords wherever they stand, so that no difference between two parsers can let one through."""
    upper = text.upper()
    for keyword in _FOLLOWED:
        if keyword in upper:
            text = re.sub(keyword, b"X" * len(keyword), text, flags=re.IGNORECASE)
    return text


class _File:
    """The products of one file."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.all = {number: entity for word in _STRUCTURE for number, entity in entities(text, word).items()}
        self.shapes = {
            self[entity.reference(0)].reference(2): (number, entity.reference(1))
            for number, entity in self.each(b"SHAPE_DEFINITION_REPRESENTATION")
        }
        """For a product's definition, the entity that gives it a shape, and that shape."""

    def __getitem__(self, number: int) -> Entity:
        return self.all.get(number) or Entity(b"", [], (0, 0))

    def each(self, keyword: bytes) -> Iterator[tuple[int, Entity]]:
        return ((number, entity) for number, entity in self.all.items() if entity.keyword == keyword)

    def top(self) -> int | None:
        """The definition that no assembly uses."""
        used = {usage.reference(4) for _, usage in self.each(_USAGE)}
        return next((number for number in self.shapes if number not in used), None)

    def outside_parts(self) -> Iterator[tuple[int, str]]:
        """Definitions whose shape is in another STEP file, with its name."""
        names: dict[int, list[bytes]] = defaultdict(list)
        for _, entity in self.each(b"APPLIED_EXTERNAL_IDENTIFICATION_ASSIGNMENT"):
            for document in entity.references(3):
                names[document].append(entity.string(0))
        files = {entity.reference(2): entity.references(4) for _, entity in self.each(_DOCUMENTED)}
        aliases = {
            entity.reference(2): files.get(entity.reference(3), [])
            for _, entity in self.each(b"DOCUMENT_PRODUCT_EQUIVALENCE")
        }
        links = {number: entity.references(4) for number, entity in self.each(_DOCUMENTED)}
        for _, entity in self.each(_REFERENCE):
            links |= dict.fromkeys(entity.references(2), aliases.get(entity.reference(0), entity.references(0)))
        for part, documents in links.items():
            given = (name for at in documents[:8] for name in (*names[at][:8], self[at].string(0), self[at].string(1)))
            name = next((name for name in given if name.lower().endswith((b".stp", b".step"))), None)
            if name and part in self.shapes:
                yield part, unescaped(name)

    def rewritten(self, dropped: set[int]) -> bytes:
        """With each use of a part that has no name named after its product, and no documents on a definition."""
        changes = {self[number].span: b"DROPPED()" for number in dropped}
        for _, entity in self.each(_DOCUMENTED):
            changes[entity.span] = _spelled(_DEFINITION, entity.arguments[:4])
        for _, usage in self.each(_USAGE):
            product = self[self[self[usage.reference(4)].reference(2)].reference(2)]
            if not usage.string(2) and _NO_NAME.fullmatch(usage.string(1)):
                name = b"'%b'" % (product.string(1) or product.string(0))[:500].rstrip(b"'")
                changes[usage.span] = _spelled(_USAGE, [*usage.arguments[:2], [name], *usage.arguments[3:]])
        pieces: list[bytes] = []
        position = 0
        for (start, end), text in sorted(changes.items()):
            pieces += self.text[position:start], text
            position = end
        return b"".join([*pieces, self.text[position:]])


def _spelled(keyword: bytes, arguments: list[list[bytes]]) -> bytes:
    return b"%b(%b)" % (keyword, b",".join(map(b"".join, arguments)))


class _Assembly:
    """Joins files by numbering their entities apart, and pointing each use of a stand-in at the real part."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.sections: list[bytes] = []
        self.tops: dict[Path, tuple[int, int] | None] = {}
        """For each other file, the new numbers of its top definition and shape. None while it is being read."""
        self.count = 0

    def joined(self, text: bytes) -> bytes:
        file = _File(text)
        real, dropped = self._parts(file, None, 0)
        text = file.rewritten(dropped)
        if not real:
            return text
        self._add(text, real)
        header = text[: data.end()] if (data := _DATA.search(text)) else b""
        return b"\n".join([header, *self.sections, b"ENDSEC;", b"END-ISO-10303-21;\n"])

    def _parts(self, file: _File, folder: Path | None, depth: int) -> tuple[dict[int, int], set[int]]:
        """The new number for each stand-in, and the entities that gave stand-ins their empty shapes."""
        real, dropped = {}, set()
        for part, name in file.outside_parts():
            try:
                top = self._top(locate(self.source, name, folder), depth)
            except SideFileError as error:
                self.source.warn(f"the part {error}")
                continue
            if top is None:
                self.source.warn(f"the part {quoted(name)} is left out: it is empty, or holds itself")
                continue
            link, shape = file.shapes[part]
            real[part], real[shape] = top
            dropped.add(link)
        return real, dropped

    def _top(self, path: Path, depth: int) -> tuple[int, int] | None:
        if depth > _DEEPEST:
            raise self.source.error(f"its files refer to one another past the limit of {_DEEPEST} levels")
        if path not in self.tops:
            self.tops[path] = None
            file = _File(exchange_text(Source(path, data=read_side_file(self.source, path))))
            if (top := file.top()) is not None:
                real, dropped = self._parts(file, path.parent, depth + 1)
                numbers = self._add(file.rewritten(dropped), real) | real
                self.tops[path] = numbers.get(top, 0), numbers.get(file.shapes[top][1], 0)
        return self.tops[path]

    def _add(self, text: bytes, real: dict[int, int]) -> dict[int, int]:
        """Returns each entity's new number."""
        numbers: dict[int, int] = {}

        def renumbered(token: re.Match[bytes]) -> bytes:
            if not token[1]:
                return token[0]
            old = int(token[1])
            new = numbers.setdefault(old, self.count + len(numbers) + 1)
            return b"#%d=" % new if token[2] else b"#%d" % real.get(old, new)

        if data := _DATA.search(text):
            self.sections.append(_NUMBER.sub(renumbered, text[data.end() : text.rfind(b"ENDSEC")]))
        self.count += len(numbers)
        return numbers
