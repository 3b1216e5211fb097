"""Sizes, colours, views and the like, from the forms that people write them in."""

import contextlib
import difflib
import itertools
import math
import numbers
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from raster import limits

Color = tuple[float, float, float]
Size = tuple[int, int]
Background = tuple[Color, ...]
"""No colours for a transparent background, one for a flat one, or the top and bottom of a gradient."""

DEFAULT_VIEW = "three-quarter"
VIEWS = {
    DEFAULT_VIEW: (35.0, 22.0),
    "front": (0.0, 0.0),
    "right": (90.0, 0.0),
    "back": (180.0, 0.0),
    "left": (-90.0, 0.0),
    "top": (0.0, 90.0),
    "bottom": (0.0, -90.0),
    "isometric": (45.0, math.degrees(math.atan(math.sqrt(0.5)))),
}
"""Azimuth from the front toward the right, and elevation, in degrees."""
ViewName = str | tuple[float, float]
"""One of `VIEWS`, or such a pair of angles."""
_STEEPEST = 89.999
_MOST_SUGGESTED_FROM = 2000
"""Comparing a word with every name of a large scene would take seconds."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of an error message that offers the nearest known word, if one is near."""
    nearest = difflib.get_close_matches(word, list(itertools.islice(known, _MOST_SUGGESTED_FROM)), n=1)
    return "".join(f"; did you mean {near!r}?" for near in nearest)


def parse_size(value: Any) -> Size:
    """From "800x600", a pair, or the side of a square."""
    parts = value.lower().replace("×", "x").split("x") if isinstance(value, str) else value
    if isinstance(value, numbers.Integral) or (isinstance(value, str) and value.strip().isdecimal()):
        parts = value, value
    try:
        width, height = (float(part) for part in parts)
    except (TypeError, ValueError):
        raise ValueError(f"a size is a width and a height, such as 800x600, not {value!r}") from None
    if not all(side.is_integer() and 1 <= side <= limits.IMAGE_SIDE for side in (width, height)):
        raise ValueError(f"a size runs from 1 to {limits.IMAGE_SIDE} whole pixels a side, not {value!r}")
    return int(width), int(height)


def parse_rgba(value: Any) -> tuple[float, ...]:
    """From a CSS name, "#rrggbb[aa]", "r,g,b[,a]", or 3 or 4 numbers: from 0 to 1, or whole ones up to 255."""
    try:
        if isinstance(value, str) and ("," not in value or "(" in value):
            from PIL import ImageColor

            parts = [byte / 255 for byte in ImageColor.getrgb(value.strip())]
        else:
            parts = [float(part) for part in (value.split(",") if isinstance(value, str) else value)]
            if max(parts[:3]) > 1 and all(part.is_integer() for part in parts[:3]):
                # As in CSS, bytes may come with an alpha from 0 to 1.
                parts = [part if at == 3 and part <= 1 else part / 255 for at, part in enumerate(parts)]
        if len(parts) in (3, 4) and all(0 <= part <= 1 for part in parts):
            return (*parts, 1.0)[:4]
    except (TypeError, ValueError):
        pass
    raise ValueError(f"a colour is a name, #rrggbb or three numbers, from 0 to 1 or whole up to 255, not {value!r}")


def parse_color(value: Any) -> Color:
    red, green, blue, alpha = parse_rgba(value)
    if alpha < 1:
        raise ValueError(f"this colour must be opaque, not {value!r}")
    return red, green, blue


def parse_background(value: Any) -> Background:
    """From "transparent", a colour, "top:bottom" or a pair of colours."""
    if getattr(value, "ndim", 0) == 3 or str(value).lower().endswith((".png", ".jpg", ".jpeg", ".webp")):
        raise ValueError("expected a colour: a picture is given as background_image, or --background-image")
    if isinstance(value, str):
        colors = [] if value.strip().lower() == "transparent" else value.split(":")
    elif isinstance(value, Iterable) and not any(isinstance(part, numbers.Real) for part in value):
        colors = list(value)
    else:
        colors = [value]
    if len(colors) > 2:
        raise ValueError(f"a gradient has two colours, top and bottom, not {len(colors)}")
    is_clear = len(colors) == 1 and parse_rgba(colors[0])[3] == 0
    return () if is_clear else tuple(parse_color(color) for color in colors)


@dataclass(frozen=True, eq=False)
class GivenImage:
    """A copy of an array or a Pillow image, which is known by its identity."""

    image: Any


def parse_image(value: Any) -> str | GivenImage:
    if isinstance(value, str | os.PathLike | GivenImage):
        return value if isinstance(value, GivenImage) else os.fsdecode(value)
    import numpy as np

    return GivenImage(value.copy() if hasattr(value, "getbands") else np.array(value))


def parse_view(value: Any) -> ViewName:
    name = value.strip().lower() if isinstance(value, str) else None
    if (name := "isometric" if name == "iso" else name) in VIEWS:
        return name
    try:
        azimuth, elevation = map(float, () if name else value)
        if math.isfinite(azimuth) and abs(elevation) <= 90:
            # From straight above, the azimuth would have nothing to turn.
            return azimuth, min(max(elevation, -_STEEPEST), _STEEPEST)
    except (TypeError, ValueError):
        pass
    angles = "" if name else ", or an azimuth and an elevation from -90 to 90"
    raise ValueError(f"a view is one of {', '.join(VIEWS)}{angles}, not {value!r}")


def section_terms(section: str) -> tuple[tuple[float, ...], float, bool, int]:
    """A direction; a place along it, and whether that is a share of the model; and −1 if what is above is kept."""
    way, equals, place = "".join(section.lower().split()).partition("=")
    try:
        if axis := re.fullmatch("([+-]?)([xyz])", way):
            direction, sign = tuple(float(name == axis[2]) for name in "xyz"), int(f"{axis[1]}1")
        else:
            direction, sign = tuple(map(float, way.split(","))), 1
        is_share = not equals or place.endswith("%")
        value = float(place.removesuffix("%") if equals else 50) / (100 if is_share else 1)
        if len(direction) == 3 and 1e-100 < math.hypot(*direction) < 1e100 and abs(value) < 1e100:
            return direction, value, is_share, sign
    except ValueError:
        pass
    raise ValueError(f"expected x, z=12.5, -y=3, z=30% or a plane such as 1,1,0=2, not {section!r}")


def parse_section(value: Any) -> str:
    """From text, or a point and the normal of the side to remove. "" is none."""
    if not isinstance(value, str):
        try:
            (x, y, z), (a, b, c) = (map(float, each) for each in value)
        except (TypeError, ValueError):
            raise ValueError(f'expected text such as "z=12.5", or a point and a normal, not {value!r}') from None
        value = f"{a!r},{b!r},{c!r}={a * x + b * y + c * z!r}"
    if (text := "".join(value.lower().split())) in ("", "none"):
        return ""
    section_terms(value)
    return text


def parse_names(value: Any) -> str:
    names = [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)
    if not all(isinstance(name, str) for name in names):
        raise ValueError(f"expected a node's name, or several, not {value!r}")
    if len(names) > 1:
        # In a list, a comma parts the names, and ? matches one that is in a name.
        names = [name.replace("[", "[[]").replace(",", "?") if "," in name else name for name in names]
    return ",".join(names)


def parse_switch(value: Any) -> bool:
    if value not in (True, False):
        raise ValueError(f"expected true or false, not {value!r}")
    return bool(value)


def parse_environment(value: Any) -> str:
    name = os.fsdecode(value)
    if name.lower() != "studio" and not name.lower().endswith((".hdr", ".exr")):
        raise ValueError(f"expected studio, or a .hdr or .exr file, not {name!r}")
    return "studio" if name.lower() == "studio" else name


def between(least: int, most: int, kind: type = float) -> Callable[[Any], Any]:
    def parse(value: Any) -> Any:
        with contextlib.suppress(TypeError, ValueError):
            if least <= (number := float(value)) <= most and kind(number) == number:
                return kind(number)
        raise ValueError(f"expected a {'whole ' * (kind is int)}number from {least} to {most}, not {value!r}")

    return parse


def one_of(choices: tuple[Any, ...]) -> Callable[[Any], Any]:
    def parse(value: Any) -> Any:
        for choice in choices:
            if str(value).lower() == str(choice):
                return choice
        raise ValueError(f"expected one of {', '.join(map(str, choices))}, not {value!r}")

    return parse
