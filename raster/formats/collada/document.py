"""A COLLADA file's elements by their ids, and the numbers in them."""

import math
import re
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from raster.arrays import Array
from raster.formats.common.markup import line_of, parse_xml
from raster.formats.common.numbers import byte_classes
from raster.formats.common.table import Table, scan
from raster.formats.source import NUMBER, Source, quoted

_CLASSES = byte_classes(comments=b"")


class Document:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.root = parse_xml(source)
        if self.root.tag != "COLLADA":
            raise source.error(f"expected <COLLADA>, not {quoted(self.root.tag)}", line_of(self.root))
        # Exporters reuse one id for elements of different kinds.
        self._by_id: dict[tuple[str, str], Element] = {}
        for element in self.root.iter():
            if "id" in element.attrib:
                self._by_id.setdefault((element.tag, element.attrib["id"]), element)
        self._sources: dict[Element, Array] = {}
        self.tool = self.root.findtext("asset/contributor/authoring_tool", "")

    @property
    def metres_per_unit(self) -> float | None:
        """The format's default is the metre."""
        unit = self.root.find("asset/unit")
        given = "1" if unit is None else unit.get("meter", "1").strip()
        metres = float(given.replace(",", ".")) if re.fullmatch(NUMBER, given) else 0
        return metres if 0 < metres < math.inf else None

    def find(self, tag: str, url: str | None) -> Element | None:
        name = (url or "").strip().removeprefix("#")
        return self._by_id.get((tag, name), self._by_id.get((tag, unquote(name))))

    def get(self, tag: str, url: str | None) -> Element:
        if (found := self.find(tag, url)) is None:
            elsewhere = "; other files are not followed" if (url or "").find("#") > 0 else ""
            raise ValueError(f"there is no <{tag}> with the id {quoted(url or '')}{elsewhere}")
        return found

    def numbers(self, element: Element | None) -> Array:
        """Those in an element's text."""
        if element is None or not element.text:
            return np.zeros(0)
        return self._scan(element.text, element, flat=True).values

    def lists(self, elements: list[Element]) -> tuple[Array, Array]:
        """The numbers of each element in turn, and how many each has. Many short ones are read in one pass."""
        if len(elements) <= 1:
            numbers = self.numbers(elements[0] if elements else None)
            return numbers, np.full(len(elements), len(numbers))
        table = self._scan("\n".join(" ".join((item.text or "").split()) for item in elements), elements[0], flat=False)
        return table.values, table.counts

    def _scan(self, text: str, element: Element, flat: bool) -> Table:
        table = scan(self.source, _CLASSES, text=text.encode(errors="replace"), flat=flat)
        if table.keys.any() or table.wordy.any():
            raise self.source.error(f"<{element.tag}> must hold only numbers", line_of(element))
        return table

    def rows(self, url: str | None, least: int) -> Array:
        """(n, `least` or more): the values of a <source>."""
        source = self.get("source", url)
        if source not in self._sources:
            self._sources[source] = self._read_source(source, least)
        if self._sources[source].shape[1] < least:
            raise ValueError(f"the source {quoted(url)} needs {least} numbers for each entry")
        return self._sources[source]

    def _read_source(self, source: Element, width: int) -> Array:
        accessor = source.find("technique_common/accessor")
        given = {} if accessor is None else accessor.attrib
        array = source.find("float_array")
        values = self.numbers(self.get("float_array", given.get("source")) if array is None else array)
        offset, stride = int(given.get("offset", 0)), int(given.get("stride", width))
        if offset < 0 or not 0 < stride <= 64:
            raise ValueError(f"the source {quoted(source.get('id'))} has an impossible offset or stride")
        count = len(values[offset:]) // stride
        return values[offset : offset + count * stride].reshape(count, stride)
