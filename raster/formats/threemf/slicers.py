"""What slicers keep beside the model: the names and filaments of objects and their parts, and which are printed."""

import json
import re
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any
from xml.etree.ElementTree import Element

from raster.formats.common.budget import LimitError
from raster.formats.common.markup import parse_xml
from raster.formats.threemf.package import Package

# Bambu Studio and OrcaSlicer write the first, and PrusaSlicer the second.
_SETTINGS = ("metadata/model_settings.config", "metadata/slic3r_pe_model.config")
_BAMBU_PROJECT, _PRUSA_PROJECT = "metadata/project_settings.config", "metadata/slic3r_pe.config"
_MOST_FILAMENTS = 256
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
    filament: int = 0
    """Numbered from 1. 0 takes its object's."""


@dataclass(frozen=True)
class Note:
    name: str = ""
    volumes: list[Volume] = field(default_factory=list)
    filament: int = 0


def slicer_notes(package: Package) -> dict[str, Note]:
    """By the id of the object. The model stands without them, so damaged ones are only a warning."""
    notes = {}
    for name in _SETTINGS:
        if name in package.members:
            settings = package.member(name)
            try:
                for element in parse_xml(settings).iterfind("object"):
                    volumes = [_volume(part) for part in element if part.tag in ("part", "volume")]
                    notes[element.get("id", "")] = Note(_setting(element, "name") or "", volumes, _filament(element))
            except LimitError:
                raise
            except ValueError:
                package.source.warn(f"the names of its parts are left out: {name} is damaged")
    return notes


def filament_colors(package: Package) -> list[str]:
    """As #RRGGBB, or "" where a filament has none."""
    listed: Any = []
    try:
        if _BAMBU_PROJECT in package.members:
            listed = json.loads(package.member(_BAMBU_PROJECT).text).get("filament_colour", [])
        elif _PRUSA_PROJECT in package.members:
            lines = dict(re.findall(r"(?m)^; (extruder|filament)_colour = (.*)", package.member(_PRUSA_PROJECT).text))
            own, loaded = (lines.get(name, "").replace('"', "").split(";") for name in ("extruder", "filament"))
            listed = [first.strip() or second for first, second in zip_longest(own, loaded, fillvalue="")]
        found = [re.match(r"#[0-9a-fA-F]{6}", color.strip()) for color in listed[:_MOST_FILAMENTS]]
    except LimitError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        package.source.warn("the colours of its filaments are left out: the project's settings are damaged")
        return []
    return [color[0] if color else "" for color in found] if any(found) else []


def _volume(part: Element) -> Volume:
    kind = part.get("subtype") or _setting(part, "volume_type")
    first, last = int(part.get("firstid", 0)), int(part.get("lastid", -1))
    return Volume(_setting(part, "name") or "", kind in _PRINTED, part.get("id", ""), first, last, _filament(part))


def _filament(element: Element) -> int:
    return max(int(_setting(element, "extruder") or 0), 0)


def _setting(element: Element, name: str) -> str | None:
    return next((item.get("value") for item in element.iterfind("metadata") if item.get("key") == name), None)
