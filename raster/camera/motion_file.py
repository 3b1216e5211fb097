"""Reading a camera path from TOML. docs/animation.md describes the format."""

import math
import tomllib
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from raster.errors import FormatError
from raster.options import suggestion

VERSION = 1

_POINTS = ("eye", "target", "up")
_RANGES = {
    "time": (-math.inf, math.inf),
    "fov": (0, 180),
    "turn": (-math.inf, math.inf),
    "tilt": (-math.inf, math.inf),
    "distance": (0, math.inf),
}
"""Each excludes its ends."""


@dataclass(frozen=True)
class Keyframes:
    file: Path
    keys: list[dict[str, Any]]
    """Only what each key gives. Either all have a time or none has."""
    loop: bool


def read_keyframes(path: Path) -> Keyframes:
    try:
        # Text copied from a web page has no-break spaces, which no one can see in an error's column.
        return _keyframes(path, tomllib.loads(path.read_text(encoding="utf-8-sig").replace("\xa0", " ")))
    except UnicodeDecodeError:
        raise FormatError(f"{path}: TOML must be saved as UTF-8") from None
    except (ValueError, OverflowError, RecursionError) as error:
        raise FormatError(f"{path}: {error}") from None


def _keyframes(path: Path, document: dict[str, Any]) -> Keyframes:
    version = next((value for name, value in document.items() if name.lower() == "version"), VERSION)
    if str(version) != str(VERSION):
        raise ValueError(f"this is version {version!r} of the path format, and only version {VERSION} can be read")
    document = _known(document, ("version", "loop", "key"), "a path")
    tables, loop = document.get("key"), document.get("loop", False)
    if not (isinstance(tables, list) and tables and all(isinstance(table, dict) for table in tables)):
        raise ValueError("a path needs at least one [[key]] table")
    if not isinstance(loop, bool):
        raise ValueError(f"loop is true or false, not {loop!r}")
    keys = [_key(table, f"key {number}") for number, table in enumerate(tables, 1)]
    for number, (before, key) in enumerate(pairwise(keys), 2):
        if ("time" in key) != ("time" in before):
            raise ValueError(f"key {number}: give every key a time, or none")
        if "time" in key and key["time"] <= before["time"]:
            raise ValueError(f"key {number}: its time, {key['time']}, must be later than {before['time']}")
    return Keyframes(path, keys, loop)


def _known(table: dict[str, Any], names: tuple[str, ...], where: str) -> dict[str, Any]:
    lowered = {name.lower(): value for name, value in table.items()}
    for name in lowered:
        if name not in names:
            raise ValueError(f"{where} has no {name!r}{suggestion(name, names) or '; it takes ' + ', '.join(names)}")
    if len(lowered) < len(table):
        raise ValueError(f"{where} gives something twice, in different letter case")
    return lowered


def _key(table: dict[str, Any], where: str) -> dict[str, Any]:
    key = _known(table, (*_POINTS, *_RANGES), where)
    for name, value in key.items():
        if name in _POINTS:
            if not (isinstance(value, list) and len(value) == 3 and all(_is_between(part) for part in value)):
                raise ValueError(f"{where}: {name} is three numbers, such as [0, 1, 5], not {value!r}")
        elif not _is_between(value, *_RANGES[name]):
            least, most = _RANGES[name]
            bounds = f" above {least}" * math.isfinite(least) + f" and below {most}" * math.isfinite(most)
            raise ValueError(f"{where}: {name} is a number{bounds}, not {value!r}")
    if not any(key.get("up", [1])):
        raise ValueError(f"{where}: up must not be zero")
    return key


def _is_between(value: Any, least: float = -math.inf, most: float = math.inf) -> bool:
    return type(value) in (int, float) and least < float(value) < most
