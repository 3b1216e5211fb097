"""Glances into ISO 10303-21, the syntax of STEP and IFC, for what their libraries read but do not pass on."""

import re
from collections import Counter
from dataclasses import dataclass

from raster.formats.source import Source

STRING_OR_COMMENT = rb"'(?:[^']++|'')*+'?|/\*(?s:.*?)(?:\*/|\Z)"
_TOKEN = re.compile(STRING_OR_COMMENT + rb"|[^\s(),;'/]++|[(),;]")
_REFERENCE = re.compile(rb"#\d{1,18}")
_NUMBERED = re.compile(rb"#(\d{1,18})\s*+=")
_ESCAPE = re.compile(r"\\X([24])\\((?:[0-9A-F]{4})*)\\X0\\|\\X\\([0-9A-F]{2})|\\S\\(.)|\\(\\)")
_PREFIXES = {b".KILO.": 1e3, b".HECTO.": 1e2, b".DECA.": 1e1, b".DECI.": 1e-1, b".CENTI.": 1e-2, b".MILLI.": 1e-3}
_PREFIXES |= {b".MICRO.": 1e-6, b".NANO.": 1e-9}


@dataclass(frozen=True)
class Entity:
    keyword: bytes
    """The first, if it has several."""
    arguments: list[list[bytes]]
    """The tokens of each, with no brackets."""
    span: tuple[int, int]
    """From after its = to before its semicolon."""

    def references(self, index: int | None = None) -> list[int]:
        """In one argument, or in all."""
        return [int(token[1:]) for token in self.tokens(index) if _REFERENCE.fullmatch(token)]

    def reference(self, index: int) -> int:
        return next(iter(self.references(index)), -1)

    def string(self, index: int) -> bytes:
        """As the file spells it, without its quotes."""
        return next((token[1:-1].strip() for token in self.tokens(index) if token[:1] == b"'"), b"")

    def tokens(self, index: int | None = None) -> list[bytes]:
        return [token for tokens in self.arguments[index : None if index is None else index + 1] for token in tokens]


def exchange_text(source: Source) -> bytes:
    """From the first keyword to the last, which a whole file has."""
    text = source.utf8
    start, end = text.find(b"ISO-10303-21", 0, 4096), text.rfind(b"END-ISO-10303-21")
    if start < 0:
        raise source.error("the file does not start with ISO-10303-21", 1)
    if end < 0:
        raise source.error("the file is cut short: it has no END-ISO-10303-21", source.line_at(len(text) - 1))
    return text[start:end] + b"END-ISO-10303-21;\n"


def entities(text: bytes, word: bytes) -> dict[int, Entity]:
    """By number, those that have the pattern `word` in them. The rest, nearly all of a file, is only searched."""
    found, position, pattern = {}, 0, re.compile(word)
    while hit := pattern.search(text, position):
        numbered = _NUMBERED.search(text, max(position, text.rfind(b";", position, hit.start())), hit.start())
        if numbered:
            entity = found[int(numbered[1])] = _entity(text, numbered.end())
            position = max(entity.span[1], hit.end())
        else:
            position = text.find(b";", hit.end()) + 1 or len(text)
    return found


def _entity(text: bytes, start: int) -> Entity:
    arguments: list[list[bytes]] = [[]]
    keyword, depth, end = b"", 0, len(text)
    for match in _TOKEN.finditer(text, start):
        token = match[0]
        if token == b";":
            end = match.start()
            break
        if token in b"()":
            depth += 1 if token == b"(" else -1
        elif token == b",":
            arguments += [[]] * (depth == 1)
        elif keyword and not token.startswith(b"/*"):
            arguments[-1].append(token)
        elif token[:1].isalpha():
            keyword = token
    return Entity(keyword, arguments, (start, end))


def unescaped(string: bytes) -> str:
    def letters(escape: re.Match[str]) -> str:
        if escape[1]:
            return bytes.fromhex(escape[2]).decode(f"utf-{8 * int(escape[1])}-be", "replace")
        return chr(int(escape[3], 16)) if escape[3] else chr(ord(escape[4]) % 128 + 128) if escape[4] else "\\"

    return _ESCAPE.sub(letters, string.translate(None, b"\r\n").decode(errors="replace").replace("''", "'"))


def metres_per_unit(text: bytes) -> float | None:
    """The unit of length that most of the file's contexts assign."""
    # A context also names its tolerance, which is a length and no unit.
    units = {n: unit for n, unit in entities(text, b"UNIT").items() if not unit.keyword.startswith(b"UNCERTAINTY")}
    sizes = {number: _metre_size(unit.tokens()) for number, unit in units.items()}
    # An assignment names a unit, which may name a measure, which names another unit, and so on.
    for _ in range(7):
        for number, unit in units.items():
            if not sizes[number] and b"DERIVED" not in unit.keyword:
                sizes[number] = next(filter(None, map(sizes.get, unit.references())), 0) * _measure(unit)
    assigning = (n for n, unit in units.items() if re.search(rb"UNIT_?ASSIGN", text[slice(*unit.span)]))
    votes = Counter(float(f"{sizes[number]:.12g}") for number in assigning if 1e-15 < sizes[number] < 1e15)
    return max(votes, key=votes.__getitem__, default=None)


def _metre_size(tokens: list[bytes]) -> float:
    return next(filter(None, map(_PREFIXES.get, tokens)), 1.0) if b".METRE." in tokens else 0.0


def _measure(unit: Entity) -> float:
    numbers = (token for token in unit.tokens() if re.fullmatch(rb"\+?\d++\.?\d*+(?:[eE][-+]?\d+)?", token))
    return float(next(numbers, 1)) if b"MEASURE" in unit.keyword else 1.0
