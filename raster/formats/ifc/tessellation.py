"""The child process's part, which needs no numpy."""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from raster.formats.common.exchange import entities, exchange_text
from raster.formats.source import Source

_NOT_MATTER = {"IfcOpeningElement", "IfcOpeningStandardCase", "IfcVoidingFeature", "IfcVirtualElement"}
_NOT_MATTER |= {"IfcSpace", "IfcSpatialZone", "IfcExternalSpatialElement"}
"""Holes and rooms have shapes, which would fill the windows and hide the floors."""
_GLAZED = ("IfcWindow", "IfcDoor", "IfcCurtainWall", "IfcPlate")
_LEAST_TRANSPARENCY = 0.1
_STYLED = re.compile(rb"IFCSTYLEDITEM\s*+\(\s*+#(\d{1,18})\s*+,\s*+\(\s*+#(\d{1,18})")
_ITEMS = re.compile(rb"(IFCSHAPEREPRESENTATION\s*+\([^;(]{0,500}+\()([^();]*+)")


def tessellated(source: Source) -> tuple[dict[int, Any], dict[int, Any]]:
    """The elements that have faces, and the glass of some of them."""
    import ifclite_geom

    def tessellate(text: bytes, ids: set[int] | None = None) -> dict[int, Any]:
        found = ifclite_geom.geometry_data_buffers(text, ids=ids)["elements"]
        return {number: part for number, part in sorted(found.items()) if part["faces"]}

    elements = tessellate(text := exchange_text(source))
    elements = {number: part for number, part in elements.items() if part["ifc_type"] not in _NOT_MATTER} or elements
    return elements, _part_glass(text, elements, tessellate)


def _part_glass(text: bytes, elements: dict[int, Any], tessellate: Callable[..., dict[int, Any]]) -> dict[int, Any]:
    """Takes the glass out of `elements` and returns it, by the same numbers.

    The library gives an element one colour. So windows and doors are tessellated again, as frames and as glass.
    """
    glazed = {number for number, part in elements.items() if part["ifc_type"].startswith(_GLAZED)}
    if not glazed or not (clear := _clear_items(text)):
        return {}
    with ThreadPoolExecutor() as pool:
        frames, panes = pool.map(lambda is_clear: tessellate(_with_only(text, clear, is_clear), glazed), (False, True))
    parted = {}
    for number in sorted(glazed & frames.keys() & panes.keys()):
        sizes = [len(each[number]["faces"]) for each in (frames, panes)]
        if all(sizes) and sum(sizes) == len(elements[number]["faces"]):
            elements[number], parted[number] = frames[number], panes[number] | {"name": "glass"}
    return parted


def _clear_items(text: bytes) -> set[int]:
    """An item names an assignment or a style, an assignment a style, and a style its shading."""
    styles, clear = entities(text, b"IFCSURFACESTYLE"), set()
    for number, style in styles.items():
        with suppress(ValueError, IndexError):
            if style.keyword.endswith((b"SHADING", b"RENDERING")) and float(style.tokens(1)[0]) > _LEAST_TRANSPARENCY:
                clear.add(number)
    if not clear:
        return clear
    for level in (styles, entities(text, b"IFCPRESENTATIONSTYLEASSIGNMENT")):
        clear |= {number for number, entity in level.items() if clear.intersection(entity.references())}
    return {int(item) for item, style in _STYLED.findall(text) if int(style) in clear}


def _with_only(text: bytes, clear: set[int], is_clear: bool) -> bytes:
    def chosen(shape: re.Match[bytes]) -> bytes:
        if b"MappedRepresentation" in shape[1]:
            return shape[0]
        items = map(int, re.findall(rb"\d{1,18}", shape[2]))
        return shape[1] + b",".join(b"#%d" % item for item in items if (item in clear) == is_clear)

    return _ITEMS.sub(chosen, text)
