"""How a picture looks. Each option is declared here once, for the library, the flags, the settings and the help."""
# ruff: noqa: RUF009

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from raster.options.values import DEFAULT_VIEW as DEFAULT_VIEW
from raster.options.values import VIEWS as VIEWS
from raster.options.values import Background as Background
from raster.options.values import Color as Color
from raster.options.values import GivenImage as GivenImage
from raster.options.values import Size as Size
from raster.options.values import ViewName as ViewName
from raster.options.values import (
    between,
    one_of,
    parse_environment,
    parse_image,
    parse_names,
    parse_section,
    parse_switch,
)
from raster.options.values import parse_background as parse_background
from raster.options.values import parse_color as parse_color
from raster.options.values import parse_rgba as parse_rgba
from raster.options.values import parse_size as parse_size
from raster.options.values import parse_view as parse_view
from raster.options.values import section_terms as section_terms
from raster.options.values import suggestion as suggestion

SHADINGS = (
    "smooth",
    "gouraud",
    "flat",
    "unlit",
    "wireframe",
    "depth",
    "normals",
    "ids",
    "metallic",
    "roughness",
    "occlusion",
    "uv",
    "xray",
    "print",
)
OUTPUTS = ("color", "depth", "ids", "normals", "triangles")
EXPOSURES = (-15, 12)
"""In stops. Light in half precision would clip short of white below these, and show bands above."""
_MEANT = {
    "size": "resolution width height window_size",
    "view=(azimuth, elevation)": "azimuth elevation azim elev",
    "a camera, such as scene.framed(size, view, fov, orthographic)": "ortho orthographic fov zoom eye",
    "mesh.with_values": "colormap cmap scalars values",
}
"""What people type for what is not an option of that name."""


def _parse_outputs(value: Any) -> tuple[str, ...]:
    return tuple(map(one_of(OUTPUTS), [value] if isinstance(value, str) else value))


def _option(default: Any, parse: Callable[[Any], Any], metavar: str | None, text: str, flag: bool = True) -> Any:
    return field(default=default, metadata={"parse": parse, "metavar": metavar, "help": text, "flag": flag})


def _choice(default: Any, choices: tuple[Any, ...], text: str) -> Any:
    return _option(default, one_of(choices), "|".join(map(str, choices)), text)


def _switch(text: str) -> Any:
    return _option(False, parse_switch, None, text)


@dataclass(frozen=True)
class Options:
    """A field's metadata holds `parse`, `help`, `metavar` (None for a switch) and `flag` (False: library only)."""

    size: tuple[int, int] = _option((800, 600), parse_size, "WxH", "the picture's size in pixels, or N for a square")
    shading: str = _choice("smooth", SHADINGS, "how surfaces are coloured")
    samples: int = _choice(4, (1, 2, 4, 16), "samples per pixel; 1 turns anti-aliasing off")
    cull: str = _choice("auto", ("auto", "back", "none"), "which back faces are dropped")
    background: tuple[Color, ...] = _option(
        ((30 / 255, 33 / 255, 40 / 255),), parse_background, "COLOUR", "a colour, TOP:BOTTOM, or transparent"
    )
    background_image: str | GivenImage | None = _option(
        None, parse_image, "FILE", "a picture that fills the background"
    )
    color: tuple[float, ...] | None = _option(None, parse_rgba, "COLOUR", "paint the whole model this colour")
    color_bar: bool | None = _option(None, parse_switch, None, "a scale for colours that stand for numbers")
    ambient: float | None = _option(None, between(0, 10), "LEVEL", "even light from all round; 1 is full")
    environment: str | None = _option(None, parse_environment, "FILE", "light from a .hdr or .exr panorama, or studio")
    environment_rotation: float = _option(0.0, between(-360, 360), "DEGREES", "turn the environment about the up axis")
    skybox: bool = _switch("show the environment as the background")
    tone_map: str | None = _choice(None, ("neutral", "aces", "none"), "how light past white is shown")
    exposure: float = _option(0.0, between(*EXPOSURES), "STOPS", "brighten the light; each stop doubles it")
    refine: int = _option(0, between(0, 65536, int), "N", "passes to accumulate, for true soft shadows; try 64")
    shadows: bool = _switch("soft shadows from the main light")
    ground: bool = _switch("a floor that catches the shadow")
    ao: bool = _switch("ambient occlusion: darken creases and corners")
    edges: bool = _switch("draw the faces' edges over the shading")
    outlines: bool = _switch("draw creases and silhouettes, as CAD programs do")
    section: str = _option("", parse_section, "PLANE", "cut it open: x, z=12.5 (keeps what is below), -y=3")
    explode: float = _option(0.0, between(0, 100), "AMOUNT", "move the parts apart; 1 doubles their distances")
    isolate: str = _option("", parse_names, "NAMES", "show only these nodes, as in 'piston*,rod'")
    overhang: float = _option(45.0, between(0, 90), "DEGREES", "the lean past which --shading print marks a face")
    grid: bool = _switch("a grid on the floor, with axes")
    dimensions: bool = _switch("draw the overall sizes, as on an engineering drawing")
    units: str | None = _choice(None, ("mm", "cm", "m", "in", "ft", "none"), "what the file's numbers are in")
    point_size: float = _option(0.0, between(0, 64), "PIXELS", "the width of points; 0 suits each cloud")
    line_width: float | None = _option(None, between(0, 64), "PIXELS", "the width of lines (default 1.5)")
    view: ViewName | None = _option(None, parse_view, "NAME", "frame it whole from here", flag=False)
    draft: bool = _switch("thin out Gaussian splats that crowd a pixel, for speed")
    threads: int = _option(0, between(0, 1024, int), "N", "threads that draw; 0 uses every core")
    outputs: tuple[str, ...] = _option((), _parse_outputs, "NAMES", "the arrays to draw at once", flag=False)


def parse_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Checks options as people write them and returns the values that `Options` holds. None means not given."""
    parsers = {option.name: option.metadata["parse"] for option in fields(Options)}
    parsed = {}
    for name, value in given.items():
        if name not in parsers:
            meant = next((f"; use {form}" for form, names in _MEANT.items() if name in names.split()), "")
            raise ValueError(f"there is no option {name!r}{meant or suggestion(name, parsers)}")
        if value is not None:
            try:
                parsed[name] = parsers[name](value)
            except (TypeError, ValueError, OverflowError) as error:
                raise ValueError(f"{name}: {error}") from None
    return parsed
