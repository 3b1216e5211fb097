"""What the main command's flags ask for together, and which of them cannot go together."""

import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from raster.formats.catalog import SUFFIXES
from raster.output.names import (
    ANIMATION_SUFFIXES,
    ARRAYS_SUFFIX,
    STILL_SUFFIXES,
    has_number,
    is_animation,
    is_numbered,
)
from viewer.commands.arguments import BATCH_FORMATS
from viewer.commands.opening import STANDARD_INPUT
from viewer.commands.parsing import Parser, flag_of

ANIMATION_FLAGS = ("motion", "ellipse", "frames", "fps", "max_size")
STILL_FLAGS = ("views", "columns", "depth", "depth_scale", "mask")
_BATCH_FLAGS = ("format", "timeout", "jobs", "cluster")


def take_piped_format(parser: Parser, arguments: Namespace) -> str | None:
    """--format names either a batch's pictures or a model that has no name. No word is in both lists."""
    name: str | None = arguments.format
    if name is None or name in BATCH_FORMATS:
        return None
    if all(file.lower().endswith(SUFFIXES) and not Path(file).is_fifo() for file in arguments.files):
        parser.error(f"--format {name} is for standard input, given as -; a batch makes {', '.join(BATCH_FORMATS)}")
    arguments.format = None
    return name


def is_folder(arguments: Namespace) -> bool:
    """Whether the output is a folder: it is one already, is written as one, or has no suffix where one is implied."""
    if not (output := arguments.output) or output == "-":
        return False
    implied = any(map(os.path.isdir, arguments.files)) or bool(given(arguments, _BATCH_FLAGS))
    return output.endswith(("/", os.sep)) or os.path.isdir(output) or (implied and not Path(output).suffix)


def is_animated(arguments: Namespace, is_batch: bool) -> bool:
    is_still = arguments.still or arguments.views or arguments.depth or arguments.mask
    return not is_still and is_animation(f"a.{arguments.format}" if is_batch else arguments.output or "")


def given(arguments: Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def check_usage(parser: Parser, arguments: Namespace, files: list[Path], is_batch: bool) -> None:
    output = arguments.output
    if output is not None and (arguments.info or arguments.json):
        parser.error("--info prints its answer, and takes no -o")
    if arguments.terminal and (output is not None or arguments.info or arguments.json):
        parser.error("--terminal opens the viewer; to print one picture, use -o - alone")
    for name in () if is_batch else given(arguments, _BATCH_FLAGS):
        parser.error(f"{flag_of(name)} is for a batch: give a folder to -o, as in -o thumbs/")
    for folder in () if is_batch else filter(os.path.isdir, files):
        parser.error(f"{folder} is a folder: for a picture of each model in it, use -o thumbs/")
    if is_batch and STANDARD_INPUT in files:
        parser.error("standard input has no name for a batch to give its picture: use -o a.png")
    suffixes = (*STILL_SUFFIXES, ARRAYS_SUFFIX, *ANIMATION_SUFFIXES)
    if output not in (None, "-") and not is_batch and Path(output).suffix.lower() not in suffixes:
        parser.error(f"{output}: an output's name ends in {', '.join(suffixes)}, or in / for a folder")
    if output is not None and not is_batch and has_number(output) and not (is_numbered(output) or arguments.views):
        parser.error(f"{output}: numbered frames end in {', '.join(STILL_SUFFIXES)}")
    for name in () if is_animated(arguments, is_batch) else given(arguments, ANIMATION_FLAGS):
        if output is not None or name != "motion":
            example = "--format gif" if is_batch else "-o a.gif or -o frames/%04d.png"
            parser.error(f"{flag_of(name)} is for an animation, as with {example}")
    _check_stills(parser, arguments, f".{arguments.format or 'png'}" if is_batch else Path(output or "").suffix.lower())
    if arguments.range and arguments.range[0] > arguments.range[1]:
        parser.error("--range takes the lower number first; _r after its name reverses a --colormap")
    if arguments.assets is not None and not os.path.isdir(arguments.assets):
        parser.error(f"--assets: {arguments.assets} is not a folder")


def _check_stills(parser: Parser, arguments: Namespace, suffix: str) -> None:
    for name in given(arguments, (*STILL_FLAGS, "still")):
        if suffix not in (*STILL_SUFFIXES, ARRAYS_SUFFIX, ".webp"):
            parser.error(f"{flag_of(name)} is for a still in a file, as with -o a.png")
        if name in ("depth", "mask") and suffix != ".png":
            parser.error(f"{flag_of(name)} writes a .png; an .npz has depth and ids without it")
    for name, needed in (("columns", "views"), ("depth_scale", "depth")):
        if getattr(arguments, name) and not getattr(arguments, needed):
            parser.error(f"{flag_of(name)} is for {flag_of(needed)}")
    if arguments.depth and arguments.mask:
        parser.error("--depth and --mask each write the output; give one")
    is_posed = isinstance(arguments.views, Path)
    placing = ("view", "eye", "camera", *("azimuth", "elevation", "target", "zoom", "fov", "height") * is_posed)
    for name in given(arguments, placing) if arguments.views else ():
        parser.error(f"--views and {flag_of(name)} both place the camera; give one")
    if arguments.quality and (arguments.quality > 100 or suffix not in (".jpg", ".jpeg", ".webp")):
        parser.error("--quality runs from 1 to 100, and is for .jpg and .webp")
