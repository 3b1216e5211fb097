"""Fields of frozen dataclasses that check themselves. A check takes a value and its name, and gives what to hold."""

import math
from collections.abc import Callable
from dataclasses import field
from typing import Any

from raster.arrays import numbers
from raster.options import parse_rgba

Check = Callable[[Any, str], Any]

BRIGHTEST = 10
"""What glows may be brighter than white, but a colour past this was meant as bytes."""


def checked(default: Any, check: Check, **notes: Any) -> Any:
    return field(default=default, metadata={"check": check, **notes})


def between(least: float = -math.inf, most: float = math.inf) -> Check:
    """For a finite number."""

    def check(value: Any, what: str) -> float:
        (number,) = _floats((value,), what)
        if not math.isfinite(number):
            raise ValueError(f"{what} must be finite, not {number}")
        if not least <= number <= most:
            span = "must not be negative" if (least, most) == (0, math.inf) else f"runs from {least:g} to {most:g}"
            raise ValueError(f"{what} {span}, not {value}")
        return number

    return check


def pair(each: Check) -> Check:
    def check(value: Any, what: str) -> tuple[float, ...]:
        if len(parts := _floats(value, what)) != 2:
            raise ValueError(f"{what} is a pair of numbers, not {list(parts)}")
        return tuple(each(part, what) for part in parts)

    return check


def distance(value: Any, what: str) -> float:
    """Above zero, and perhaps infinite."""
    (number,) = _floats((value,), what)
    if not number > 0:
        raise ValueError(f"{what} must be above zero, not {value}")
    return number


def rgba(value: Any, what: str) -> tuple[float, ...]:
    return (*_color(value, what, 1, (3, 4)), 1.0)[:4]


def rgb(value: Any, what: str) -> tuple[float, ...]:
    return _color(value, what, 1, (3,))


def bright_rgb(value: Any, what: str) -> tuple[float, ...]:
    """The colour of a light or of a glowing surface."""
    return _color(value, what, BRIGHTEST, (3,))


def _color(value: Any, what: str, most: float, lengths: tuple[int, ...]) -> tuple[float, ...]:
    parts = parse_rgba(value) if isinstance(value, str) else _floats(value, what)
    # Whole numbers past the brightest are bytes.
    if parts and most < max(parts) <= 255 and min(parts) >= 0 and all(part % 1 == 0 for part in parts[:3]):
        parts = parse_rgba(parts) if len(parts) in lengths and max(parts[:3]) > 1 else parts
    parts = parts[:3] if parts[3:] == (1,) and 4 not in lengths else parts
    if len(parts) not in lengths or not all(0 <= part <= most for part in parts):
        counts, span = " or ".join(map(str, lengths)), "1" if most == 1 else "about 1"
        forms = f"a name, #rrggbb or {counts} numbers from 0 to {span}, or whole ones up to 255"
        raise ValueError(f"{what} is {forms}, not {list(parts)}")
    return parts


def _floats(values: Any, what: str) -> tuple[float, ...]:
    # Plain numbers go round numpy, which takes ten times as long over so few.
    if type(values) is not tuple or not set(map(type, values)) <= {float, int}:
        array = numbers(values, what)
        if array.ndim > 1:
            raise ValueError(f"{what} has too many dimensions: {array.tolist()!s:.60}")
        values = array.ravel().tolist()
    return tuple(map(float, values))
