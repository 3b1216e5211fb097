"""The <input>s and the lists of words that controllers and samplers are made of."""

from xml.etree.ElementTree import Element

from raster.formats.collada.document import Document


def inputs_of(element: Element | None) -> dict[str | None, str | None]:
    """The source of each, by meaning."""
    return {given.get("semantic"): given.get("source") for given in (() if element is None else element)}


def names_in(document: Document, url: str | None) -> list[str]:
    """The words of a <source>, if there is one."""
    source = document.find("source", url)
    return [] if source is None else (source.findtext("Name_array") or source.findtext("IDREF_array", "")).split()
