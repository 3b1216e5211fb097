"""The flags of the main command. Those for the picture's look are generated from `Options`."""

import argparse
import math
import re
from collections.abc import Callable
from dataclasses import fields
from typing import Any, NoReturn

from raster.camera.motion_names import DEFAULT_FPS, DEFAULT_FRAMES, DEFAULT_MOTION, MOTIONS
from raster.formats.catalog import LISTED
from raster.options import Options, suggestion
from raster.output.names import ANIMATION_SUFFIXES, STILL_SUFFIXES
from viewer import __version__
from viewer.commands.console import say

BATCH_FORMATS = tuple(suffix[1:] for suffix in (*STILL_SUFFIXES, *ANIMATION_SUFFIXES, ".npz"))

_USAGE = """%(prog)s [FILE ...] [options]                 explore in a window
       %(prog)s FILE ... -o a.png                    a still: png, jpg, ppm; npz for depth, ids and normals
       %(prog)s FILE ... -o a.gif                    an animation: gif, webp, mp4, frames/%%04d.png
       %(prog)s FOLDER|FILE ... -o thumbs/           a picture of each model
       %(prog)s FILE ... --info [--json]             counts, dimensions, materials and nodes
       %(prog)s gz | diff | compile [--help]         the course's renderer; compare images; fill the kernel cache"""


class Parser(argparse.ArgumentParser):
    """Gives one-line errors, and takes -1e-5 and -z as values."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._negative_number_matcher = re.compile(r"-[\d.]|-[xyzXYZ]$")

    def error(self, message: str) -> NoReturn:
        if unknown := re.match(r"unrecognized arguments: (--[\w-]+)", message):
            message = f"there is no option {unknown[1]}{suggestion(unknown[1], self._option_string_actions)}"
        say(message.removeprefix("argument "))
        raise SystemExit(2)


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def checked(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """An argparse type that keeps the parser's own message."""

    def convert(text: str) -> Any:
        try:
            return parse(text)
        except (ValueError, OverflowError) as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number, not {text!r}")


def at_least(least: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"expected a whole number from {least} up, not {text!r}")
        return int(text)

    return convert


def axis(text: str) -> tuple[float, ...]:
    if named := re.fullmatch(r"([+-]?)([xyz])", text.lower()):
        return tuple(float(f"{named[1]}1") if letter == named[2] else 0.0 for letter in "xyz")
    if text.count(",") == 2 and any(vector := tuple(map(number, text.split(",")))):
        return vector
    raise argparse.ArgumentTypeError(f"expected x, y, z, -x, -y, -z or a direction such as 0,1,1, not {text!r}")


def main_parser() -> Parser:
    parser = Parser(
        prog="zoetrope",
        usage=_USAGE,
        description="A 3D viewer and renderer that needs no GPU, and for output no display.",
        epilog=f"It reads {LISTED}.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="models, or a bundled one: scene (default), fourcubes, cube, pyramid")
    add("-o", "--output", metavar="PATH", help="write here and open no window; the name chooses the format")
    add("--info", action="store_true", help="describe the model")
    add("--json", action="store_true", help="describe the model as JSON")
    add("--assets", metavar="DIR", help="another folder that a model's textures and side files may come from")
    add("--version", action="version", version=f"zoetrope {__version__}")
    _add_look(parser.add_argument_group("look").add_argument)
    _add_camera(parser.add_argument_group("camera").add_argument)
    _add_animation(parser.add_argument_group("animation").add_argument)
    _add_batch(parser.add_argument_group("batch").add_argument)
    return parser


def _add_look(add: Callable[..., object]) -> None:
    for option in fields(Options):
        about = option.metadata
        if about["flag"] and about["metavar"]:
            add(flag_of(option.name), type=checked(about["parse"]), metavar=about["metavar"], help=about["help"])
        elif about["flag"]:
            add(flag_of(option.name), action=argparse.BooleanOptionalAction, help=about["help"])


def _add_camera(add: Callable[..., object]) -> None:
    point = {"nargs": 3, "type": number, "metavar": ("X", "Y", "Z")}
    add(
        "--view",
        type=str.lower,
        metavar="NAME",
        help="frame it from the front, back, left, right, top, bottom, or isometric",
    )
    add("--eye", **point, help="where the camera is")
    add("--target", **point, help="what it looks at")
    add("--up", type=axis, metavar="AXIS", help="the model's up: x, y, z, -x, -y, -z or X,Y,Z")
    add("--fov", type=number, metavar="DEG", help="the vertical field of view")
    add("--ortho", action="store_true", help="project orthographically")
    add("--height", type=number, metavar="UNITS", help="project orthographically, showing this much top to bottom")
    add("--camera", type=at_least(0), metavar="N", help="use a camera in the file, counted from 0")
    add("--camera-up", **point, help="the picture's up, where it is not the model's")
    add("--near", type=number, metavar="DEPTH", help="cut away what is nearer")
    add("--far", type=number, metavar="DEPTH", help="cut away what is farther")
    add("--aspect", type=number, metavar="RATIO", help="the view's width over its height, if not the picture's")
    add("--shift", nargs=2, type=number, metavar=("X", "Y"), help="move the view axis right and down, in pictures")


def _add_animation(add: Callable[..., object]) -> None:
    add("--motion", metavar="NAME", help=f"{', '.join(MOTIONS)} or a PATH.toml of keyframes (default {DEFAULT_MOTION})")
    add("--ellipse", type=number, metavar="RATIO", help="the orbit's second radius over its first")
    add("--frames", type=at_least(1), metavar="N", help=f"frames in one loop (default {DEFAULT_FRAMES})")
    add("--fps", type=number, metavar="F", help=f"frames a second (default {DEFAULT_FPS:g})")


def _add_batch(add: Callable[..., object]) -> None:
    formats = "|".join(BATCH_FORMATS)
    add("--format", type=str.lower, choices=BATCH_FORMATS, metavar=formats, help="each picture's format (default png)")
    add("--jobs", type=at_least(1), metavar="N", help="worker processes (default: one for each core)")
    add("--cluster", metavar="ADDRESS", help="run on the workers of this Dask scheduler, over shared storage")
