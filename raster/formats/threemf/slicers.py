"""What slicers keep beside the model: the names of objects and of their parts, and which parts are not printed."""

from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from raster.formats.common.budget import LimitError
from raster.formats.common.markup import parse_xml
from raster.formats.threemf.package import Package

# Bambu Studio and OrcaSlicer write the first, and PrusaSlicer the second.
_SETTINGS = ("metadata/model_settings.config", "metadata/slic3r_pe_model.config")
_PRINTED = (None, "normal_part", "ModelPart")


@dataclass(frozen=True)
class Volume:
    """A part of an object: either its component `id`, or its triangles `first` to `last`."""

    name: str = ""
    printed: bool = True
    """False for a modifier, a support blocker or a negative part."""
    id: str = ""
    first: int = 0
    last: int = -1


@dataclass(frozen=True)
class Note:
    name: str = ""
    volumes: list[Volume] = field(default_factory=list)


def slicer_notes(package: Package) -> dict[str, Note]:
    """By the id of the object. The model stands without them, so damaged ones are only a warning."""
    notes = {}
    for name in _SETTINGS:
        if name in package.members:
            settings = package.member(name)
            try:
                for element in parse_xml(settings).iterfind("object"):
                    volumes = [_volume(part) for part in element if part.tag in ("part", "volume")]
                    notes[element.get("id", "")] = Note(_setting(element, "name") or "", volumes)
            except LimitError:
                raise
            except ValueError:
                package.source.warn(f"the names of its parts are left out: {name} is damaged")
    return notes


def _volume(part: Element) -> Volume:
    kind = part.get("subtype") or _setting(part, "volume_type")
    first, last = int(part.get("firstid", 0)), int(part.get("lastid", -1))
    return Volume(_setting(part, "name") or "", kind in _PRINTED, part.get("id", ""), first, last)


def _setting(element: Element, name: str) -> str | None:
    return next((item.get("value") for item in element.iterfind("metadata") if item.get("key") == name), None)
