"""XML as a tree whose names have no namespace prefix and whose elements know their line."""

from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from raster import limits
from raster.formats.common.budget import NODE_BYTES
from raster.formats.common.letters import as_letters
from raster.formats.source import Source

LINE = " line"
"""The attribute that holds an element's line. No file can have it, because of the space."""

_ENDS_EARLY = {
    expat.errors.codes[message]
    for message in (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN)
}
_DEEPEST = limits.NESTING + 100
"""Leaves room for the elements around the deepest graph allowed."""


def parse_xml(source: Source) -> Element:
    """Entities are refused: models do not use them, and they can expand without end or name other files."""
    builder, parser, depth = TreeBuilder(), expat.ParserCreate(), 0
    text = source.text.lstrip()
    elements = text.count("<") - text.count("</")
    source.budget.spend(NODE_BYTES * elements, f"{elements:,} XML elements")
    skipped = source.text.count("\n", 0, len(source.text) - len(text))

    def start(tag: str, given: dict[str, str]) -> None:
        nonlocal depth
        depth, line = depth + 1, parser.CurrentLineNumber + skipped
        if depth > _DEEPEST:
            raise source.error(f"the elements are nested past the limit of {limits.NESTING:,} levels", line)
        names = {name if name.startswith("xmlns") else name.rpartition(":")[2]: value for name, value in given.items()}
        builder.start(tag.rpartition(":")[2], names | {LINE: str(line)})

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag.rpartition(":")[2])

    def refuse_entity(*_: object) -> None:
        raise source.error("XML entities are not allowed", parser.CurrentLineNumber + skipped)

    parser.StartElementHandler, parser.EndElementHandler, parser.EntityDeclHandler = start, end, refuse_entity
    parser.CharacterDataHandler, parser.buffer_text = builder.data, True
    try:
        parser.Parse(as_letters(text.rstrip("\0")), True)
    except expat.ExpatError as error:
        cause = "the file is cut short" if error.code in _ENDS_EARLY else f"bad XML: {expat.ErrorString(error.code)}"
        raise source.error(cause, error.lineno + skipped) from None
    finally:
        # The handlers hold the parser, and that cycle would keep the file and its tree until a full collection.
        parser.StartElementHandler = parser.EntityDeclHandler = None
    return builder.close()


def line_of(element: Element) -> int:
    return int(element.attrib[LINE])


def where(element: Element) -> str:
    """For `Source.place`."""
    return f"<{element.tag}> on line {line_of(element)}"
