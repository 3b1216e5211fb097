"""The flags of the main command. Those for the picture's look are generated from `Options`."""

import argparse
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

from raster.camera.motion_names import DEFAULT_FPS, DEFAULT_FRAMES, DEFAULT_MOTION, MOTIONS
from raster.formats.catalog import LISTED, SUFFIXES
from raster.options import Options, ViewName, parse_view
from raster.output.names import ANIMATION_SUFFIXES, STILL_SUFFIXES
from viewer import __version__
from viewer.commands.max_size import parse_bytes
from viewer.commands.measuring import parse_measure
from viewer.commands.parsing import Parser, at_least, axis, checked, flag_of, number, positive

BATCH_FORMATS = tuple(suffix[1:] for suffix in (*STILL_SUFFIXES, *ANIMATION_SUFFIXES, ".npz"))
SECONDS_FOR_A_MODEL, SECONDS_FOR_A_FRAME = 600, 5

_USAGE = """%(prog)s [FILE ...] [options]                 explore in a window, or with no display in the terminal
       %(prog)s FILE ... -o a.png                    a still: png, jpg, ppm; npz for depth, ids and normals
       %(prog)s FILE ... -o a.gif                    an animation: gif, webp, mp4, frames/%%04d.png
       %(prog)s FOLDER|FILE ... -o thumbs/           a picture of each model
       %(prog)s FILE ... --info [--json]             counts, dimensions, materials and nodes
       %(prog)s gz | diff | compile [--help]         the course's renderer; compare images; fill the kernel cache"""


def format_name(text: str) -> str:
    name = text.lower().removeprefix(".")
    if name not in BATCH_FORMATS and f".{name}" not in SUFFIXES:
        kinds = f"a batch's pictures are {', '.join(BATCH_FORMATS)}, and standard input is {LISTED}"
        raise argparse.ArgumentTypeError(f"there is no format {text!r}: {kinds}")
    return name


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
