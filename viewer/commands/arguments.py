"""The flags of the main command. Those for the picture's look are generated from `Options`."""

import argparse
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn

from raster.camera.motion_names import DEFAULT_FPS, DEFAULT_FRAMES, DEFAULT_MOTION, MOTIONS
from raster.formats.catalog import LISTED, SUFFIXES
from raster.options import Options, ViewName, parse_view, suggestion
from raster.output.names import ANIMATION_SUFFIXES, STILL_SUFFIXES
from viewer import __version__
from viewer.commands.console import say
from viewer.commands.max_size import parse_bytes
from viewer.commands.measuring import parse_measure

BATCH_FORMATS = tuple(suffix[1:] for suffix in (*STILL_SUFFIXES, *ANIMATION_SUFFIXES, ".npz"))
SECONDS_FOR_A_MODEL, SECONDS_FOR_A_FRAME = 600, 5

_USAGE = """%(prog)s [FILE ...] [options]                 explore in a window, or with no display in the terminal
       %(prog)s FILE ... -o a.png                    a still: png, jpg, ppm; npz for depth, ids and normals
       %(prog)s FILE ... -o a.gif                    an animation: gif, webp, mp4, frames/%%04d.png
       %(prog)s FOLDER|FILE ... -o thumbs/           a picture of each model
       %(prog)s FILE ... --info [--json]             counts, dimensions, materials and nodes
       %(prog)s gz | diff | compile [--help]         the course's renderer; compare images; fill the kernel cache"""


_NEGATIVE = r"-([\d.]|[xyzXYZ](=|$))"
_MEANT = {
    "--size": "resolution res width image-size window-size pixels",
    "--samples": "aa msaa ssaa antialias antialiasing anti-aliasing supersample",
    "--background": "bg bgcolor bg-color background-color",
    "--background transparent": "transparent alpha no-background",
    "--shading": "shader mode style",
    "--shading wireframe": "wireframe wire",
    "--ao": "ssao ambient-occlusion occlusion",
    "--ground": "floor",
    "--output": "out save screenshot export",
    "--eye": "position camera-position",
    "--target": "lookat look-at focal-point center centre",
    "--azimuth": "yaw angle rotate",
    "--elevation": "pitch tilt",
    "--ortho": "orthographic parallel",
    "--motion": "turntable orbit spin",
    "--clip": "animation",
    "--environment": "hdri hdr env",
    "--assets": "textures texture-dir",
    "--jobs": "workers processes",
    "--timeout": "time-limit",
    "--info": "stats",
    "--color": "colour material-color model-color",
    "--color-bar": "colorbar colourbar colour-bar legend scalar-bar",
    "--values": "scalars scalar",
    "--colormap": "cmap colourmap color-map",
    "--range": "clim vmin vmax",
    "--views": "sheet multiview poses cameras",
    "--max-size": "max-bytes file-size target-size",
}
"""What other programs call our flags."""


class Parser(argparse.ArgumentParser):
    """Gives one-line errors, takes flags and files in any order, and takes -1e-5 and -z as values."""

    def read(self, words: Sequence[str]) -> argparse.Namespace:
        # argparse takes a word that starts with a space for a value.
        given = self.parse_intermixed_args([f" {word}" if re.match(_NEGATIVE, word) else word for word in words])
        return argparse.Namespace(**{name: _as_typed(value) for name, value in vars(given).items()})

    def error(self, message: str) -> NoReturn:
        if unknown := re.match(r"unrecognized arguments:(?: .*?)?? (--?[A-Za-z][\w-]*)", message):
            message = f"there is no option {unknown[1]}{self._nearest(unknown[1].lstrip('-').lower())}"
        say(message.removeprefix("argument ").replace("' -", "'-"))
        raise SystemExit(2)

    def _nearest(self, name: str) -> str:
        flags = re.findall(r"--[a-z][\w-]*\w", self.format_help())
        for meant, names in _MEANT.items():
            if name.replace("_", "-") in names.split() and meant.split()[0] in flags:
                return f"; did you mean {meant!r}?"
        return suggestion(f"--{name}", flags)


def _as_typed(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_as_typed, value))
    return value[1:] if isinstance(value, str) and re.match(f" {_NEGATIVE}", value) else value


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def checked(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """An argparse type that keeps the parser's own message."""

    def convert(text: str) -> Any:
        try:
            return parse(_as_typed(text))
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


def positive(text: str) -> float:
    if (value := number(text)) <= 0:
        raise argparse.ArgumentTypeError(f"expected a number above 0, not {text!r}")
    return value


def format_name(text: str) -> str:
    name = text.lower().removeprefix(".")
    if name not in BATCH_FORMATS and f".{name}" not in SUFFIXES:
        kinds = f"a batch's pictures are {', '.join(BATCH_FORMATS)}, and standard input is {LISTED}"
        raise argparse.ArgumentTypeError(f"there is no format {text!r}: {kinds}")
    return name


def at_least(least: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"expected a whole number from {least} up, not {text!r}")
        return int(text)

    return convert


def axis(text: str) -> tuple[float, ...]:
    if named := re.fullmatch(r"([+-]?)([xyz])", text.strip().lower()):
        return tuple(float(f"{named[1]}1") if letter == named[2] else 0.0 for letter in "xyz")
    if text.count(",") == 2 and any(vector := tuple(map(number, text.split(",")))):
        return vector
    raise argparse.ArgumentTypeError(f"expected x, y, z, -x, -y, -z or a direction such as 0,1,1, not {text!r}")


def views(text: str) -> int | tuple[ViewName, ...] | Path:
    if text.lower().endswith(".npz"):
        return Path(text).absolute()
    if text.strip().isdecimal():
        return at_least(1)(text.strip())
    return tuple(map(parse_view, text.replace(",", " ").split() or [text]))


def view_name(text: str) -> ViewName:
    if "," in text:
        raise ValueError("expected one name: --views takes several, and --azimuth and --elevation take angles")
    return parse_view(text)


def colormap(text: str) -> str:
    from raster.scene.colormap import table_of

    table_of(text)
    return text


def main_parser() -> Parser:
    parser = Parser(
        prog="zoetrope",
        usage=_USAGE,
        description="A 3D viewer and renderer that needs no GPU, and for output no display.",
        epilog=f"It reads {LISTED}.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "files",
        nargs="*",
        metavar="FILE",
        help="models; - for standard input; or scene (default), fourcubes, cube, pyramid",
    )
    add("-o", "--output", metavar="PATH", help="write here, in the format of the name; - prints a picture")
    add("--terminal", action="store_true", help="explore in the terminal, even where there is a display")
    add("--info", action="store_true", help="describe the model")
    add("--json", action="store_true", help="describe the model as JSON")
    add(
        "--measure",
        type=checked(parse_measure),
        action="append",
        metavar="WHAT",
        help='print, or with -o draw, a distance, diameter, angle or thickness: "distance 0,0,0 9,0,0"',
    )
    add("--assets", metavar="DIR", help="another folder that a model's textures and side files may come from")
    add("--variant", metavar="NAME", help="one of the sets of materials that a glTF file offers")
    add("--version", action="version", version=f"zoetrope {__version__}")
    _add_look(parser.add_argument_group("look").add_argument)
    _add_values(parser.add_argument_group("values").add_argument)
    _add_camera(parser.add_argument_group("camera").add_argument)
    _add_stills(parser.add_argument_group("stills").add_argument)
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


def _add_values(add: Callable[..., object]) -> None:
    each = "colour it by a number for each vertex or face: .npy, or text with one on each line"
    add("--values", type=lambda text: Path(text).absolute(), metavar="FILE", help=each)
    add(
        "--colormap",
        type=checked(colormap),
        metavar="NAME",
        help="viridis, plasma, inferno, magma, coolwarm, jet, gray",
    )
    add("--range", nargs=2, type=number, metavar=("LOW", "HIGH"), help="the values at the colour map's ends")
    add("--label", metavar="TEXT", help="the colour bar's title")


def _add_camera(add: Callable[..., object]) -> None:
    point = {"nargs": 3, "type": number, "metavar": ("X", "Y", "Z")}
    add(
        "--view",
        type=checked(view_name),
        metavar="NAME",
        help="frame it from the front, back, left, right, top, bottom, or isometric",
    )
    add("--azimuth", type=number, metavar="DEG", help="frame it from this far round from the front toward the right")
    add("--elevation", type=number, metavar="DEG", help="frame it from this far above the horizon")
    add("--zoom", type=positive, metavar="FACTOR", help="show it this many times as large")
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


def _add_stills(add: Callable[..., object]) -> None:
    switch = {"action": "store_true", "default": None}
    kinds = "names such as front,top; a number, all round; or an .npz of poses"
    add(
        "--views", type=checked(views), metavar="LIST", help=f"several views, as a sheet, an .npz or %%03d.png: {kinds}"
    )
    add("--columns", type=at_least(1), metavar="N", help="views in each row of a sheet")
    add("--depth", **switch, help="write depth, as a 16-bit PNG")
    add("--depth-scale", type=positive, metavar="LEVELS", help="levels for each unit of depth (default 1000)")
    add("--mask", **switch, help="write a PNG that is white where the model is")
    add("--still", **switch, help="make a .webp a still, not an animation")
    add("--quality", type=at_least(1), metavar="1-100", help="of JPEG and WebP; 100 is lossless WebP")


def _add_animation(add: Callable[..., object]) -> None:
    add(
        "--clip",
        metavar="NAME|N",
        help="which of the model's animations (default: the first), or none",
    )
    add("--time", type=number, metavar="SECONDS", help="hold the model at this moment of its clip")
    usual = f"default {DEFAULT_MOTION}, or none while a clip plays"
    add("--motion", metavar="NAME", help=f"{', '.join(MOTIONS)}, none or a PATH.toml of keyframes ({usual})")
    add("--ellipse", type=number, metavar="RATIO", help="the orbit's second radius over its first")
    add(
        "--frames",
        type=at_least(1),
        metavar="N",
        help=f"frames in one loop (default {DEFAULT_FRAMES}, or a clip's)",
    )
    add("--fps", type=number, metavar="F", help=f"frames a second (default {DEFAULT_FPS:g})")
    add("--max-size", type=checked(parse_bytes), metavar="BYTES", help="draw it smaller until its file fits, as 2MB")


def _add_batch(add: Callable[..., object]) -> None:
    formats = ", ".join(BATCH_FORMATS)
    add("--format", type=format_name, metavar="NAME", help=f"each picture's: {formats} (default png); or that of -")
    limit = f"{SECONDS_FOR_A_MODEL}, and more for an animation"
    add("--timeout", type=positive, metavar="SECONDS", help=f"give up on a model after this long (default {limit})")
    add("--jobs", type=at_least(1), metavar="N", help="worker processes (default: one for each core)")
    add("--cluster", metavar="ADDRESS", help="run on the workers of this Dask scheduler, over shared storage")
