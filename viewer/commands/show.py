"""The main command: a window, a picture, an animation, a batch or a description, as the flags ask."""

import gc
import os
from argparse import Namespace
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from raster.camera.motion_names import DEFAULT_FPS, DEFAULT_MOTION, NO_MOTION, check_motion
from raster.formats.catalog import SUFFIXES
from raster.formats.common.shelves import archive_of
from raster.options import Options, suggestion
from raster.output.names import (
    ANIMATION_SUFFIXES,
    ARRAYS_SUFFIX,
    STILL_SUFFIXES,
    check_fps,
    has_number,
    is_animation,
    is_numbered,
)
from viewer.commands import COMMANDS, console
from viewer.commands.arguments import (
    BATCH_FORMATS,
    SECONDS_FOR_A_FRAME,
    SECONDS_FOR_A_MODEL,
    Parser,
    flag_of,
    main_parser,
)
from viewer.commands.coloring import Coloring
from viewer.commands.measuring import print_measures
from viewer.commands.opening import STANDARD_INPUT, Opener
from viewer.commands.outputs import check_output
from viewer.paths import DEFAULT_MODEL, bundled_models, find_model

if TYPE_CHECKING:
    from viewer.commands.picture import Recipe

_ANIMATION_FLAGS = ("motion", "ellipse", "frames", "fps", "max_size")
_STILL_FLAGS = ("views", "columns", "depth", "depth_scale", "mask")
_BATCH_FLAGS = ("format", "timeout", "jobs", "cluster")
_FRAMES_OF_A_LONG_CLIP = 600


def main(argv: list[str]) -> int:
    parser = main_parser()
    arguments = parser.read(argv)
    piped_format = _take_piped_format(parser, arguments)
    files = [find_model(name) for name in arguments.files or [DEFAULT_MODEL]]
    is_batch = _is_folder(arguments)
    _check_usage(parser, arguments, files, is_batch)
    recipe = _recipe(parser, arguments, is_batch, piped_format)
    for file in recipe.files:
        os.stat(file)
    console.announce_compiling()
    if arguments.measure and arguments.output is None and not (arguments.info or arguments.terminal):
        scene = replace(recipe.opener, measures=())(files)
        print_measures(scene, arguments.measure, recipe.settings.options(scene.look).get("units"), arguments.json)
    elif arguments.info or arguments.json:
        from viewer.commands.info import print_scene

        print_scene(recipe.opener(files), files, as_json=arguments.json)
    elif is_batch:
        return _run_batch(files, arguments, recipe)
    elif arguments.output is None:
        _explore(files, recipe, arguments)
    elif arguments.output == "-":
        _check_exist(files)
        from viewer.commands.printing import print_picture

        print_picture(files, recipe)
    else:
        _write(files, Path(arguments.output), recipe)
    return 0


def _take_piped_format(parser: Parser, arguments: Namespace) -> str | None:
    """--format names either a batch's pictures or a model that has no name. No word is in both lists."""
    name: str | None = arguments.format
    if name is None or name in BATCH_FORMATS:
        return None
    if all(file.lower().endswith(SUFFIXES) and not Path(file).is_fifo() for file in arguments.files):
        parser.error(f"--format {name} is for standard input, given as -; a batch makes {', '.join(BATCH_FORMATS)}")
    arguments.format = None
    return name


def _is_folder(arguments: Namespace) -> bool:
    """Whether the output is a folder: it is one already, is written as one, or has no suffix where one is implied."""
    if not (output := arguments.output) or output == "-":
        return False
    implied = any(map(os.path.isdir, arguments.files)) or bool(_given(arguments, _BATCH_FLAGS))
    return output.endswith(("/", os.sep)) or os.path.isdir(output) or (implied and not Path(output).suffix)


def _is_animated(arguments: Namespace, is_batch: bool) -> bool:
    is_still = arguments.still or arguments.views or arguments.depth or arguments.mask
    return not is_still and is_animation(f"a.{arguments.format}" if is_batch else arguments.output or "")


def _given(arguments: Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def _check_usage(parser: Parser, arguments: Namespace, files: list[Path], is_batch: bool) -> None:
    output = arguments.output
    if output is not None and (arguments.info or arguments.json):
        parser.error("--info prints its answer, and takes no -o")
    if arguments.terminal and (output is not None or arguments.info or arguments.json):
        parser.error("--terminal opens the viewer; to print one picture, use -o - alone")
    for name in () if is_batch else _given(arguments, _BATCH_FLAGS):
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
    for name in () if _is_animated(arguments, is_batch) else _given(arguments, _ANIMATION_FLAGS):
        if output is not None or name != "motion":
            example = "--format gif" if is_batch else "-o a.gif or -o frames/%04d.png"
            parser.error(f"{flag_of(name)} is for an animation, as with {example}")
    _check_stills(parser, arguments, f".{arguments.format or 'png'}" if is_batch else Path(output or "").suffix.lower())
    if arguments.range and arguments.range[0] > arguments.range[1]:
        parser.error("--range takes the lower number first; _r after its name reverses a --colormap")
    if arguments.assets is not None and not os.path.isdir(arguments.assets):
        parser.error(f"--assets: {arguments.assets} is not a folder")


def _check_stills(parser: Parser, arguments: Namespace, suffix: str) -> None:
    for name in _given(arguments, (*_STILL_FLAGS, "still")):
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
    for name in _given(arguments, placing) if arguments.views else ():
        parser.error(f"--views and {flag_of(name)} both place the camera; give one")
    if arguments.quality and (arguments.quality > 100 or suffix not in (".jpg", ".jpeg", ".webp")):
        parser.error("--quality runs from 1 to 100, and is for .jpg and .webp")


def _recipe(parser: Parser, arguments: Namespace, is_batch: bool, piped_format: str | None) -> "Recipe":
    from viewer.commands.moment import Moment
    from viewer.commands.picture import Recipe
    from viewer.commands.stills import Still
    from viewer.commands.view import View
    from viewer.settings import load_settings

    try:
        check_motion(arguments.motion or DEFAULT_MOTION, 1 if arguments.ellipse is None else arguments.ellipse)
        check_fps(DEFAULT_FPS if arguments.fps is None else arguments.fps)
        view = View(**_given(arguments, tuple(flag.name for flag in fields(View))))
    except ValueError as error:
        parser.error(str(error))
    look = _given(arguments, tuple(option.name for option in fields(Options) if option.metadata["flag"]))
    assets = None if arguments.assets is None else Path(arguments.assets)
    settings = load_settings().with_flags(look)
    scale = _given(arguments, tuple(flag.name for flag in fields(Coloring)))
    coloring = Coloring(**scale) if scale else None
    opener = Opener(assets, arguments.variant, piped_format, coloring=coloring, measures=tuple(arguments.measure or ()))
    return Recipe(
        settings,
        view,
        is_animated=_is_animated(arguments, is_batch),
        opener=opener,
        quality=arguments.quality,
        still=Still(**_given(arguments, _STILL_FLAGS)),
        moment=Moment(arguments.clip, arguments.time, allows_still=is_batch),
        **_given(arguments, _ANIMATION_FLAGS),
    )


def _check_exist(files: list[Path]) -> None:
    """Before a window is tried, whose lack of a display would hide a mistyped name."""
    for file in files:
        if file != STANDARD_INPUT and not os.path.exists(archive_of(file) or file):
            hint = "" if file.suffix else suggestion(str(file), [*bundled_models(), *COMMANDS])
            raise FileNotFoundError(f"{file}: No such file or directory{hint}")


def _run_batch(files: list[Path], arguments: Namespace, recipe: "Recipe") -> int:
    from viewer.batch.run import run_batch

    # As with ls and find, a final slash asks for the folder that a link leads to.
    if len(files) == 1 and files[0].is_symlink() and arguments.files[0].endswith(("/", os.sep)):
        files = [files[0].resolve()]
    frames = (recipe.frames or _FRAMES_OF_A_LONG_CLIP) * recipe.is_animated
    seconds = arguments.timeout or SECONDS_FOR_A_MODEL + SECONDS_FOR_A_FRAME * frames
    suffix = f".{arguments.format or 'png'}"
    return run_batch(files, Path(arguments.output), suffix, recipe, seconds, arguments.jobs, arguments.cluster)


def _explore(files: list[Path], recipe: "Recipe", arguments: Namespace) -> None:
    _check_exist(files)
    from raster.arrays import unit
    from viewer.front_ends import explore
    from viewer.interaction.document import Request

    # A command collects next to no garbage, but a window may stay open for days.
    gc.set_threshold(2_000)
    view = recipe.view
    up = unit(view.up) if view.up else None
    request = Request(tuple(files), recipe.opener, up, view.camera_for)
    explore(request, recipe.settings, None if arguments.motion == NO_MOTION else arguments.motion, arguments.terminal)


def _write(files: list[Path], output: Path, recipe: "Recipe") -> None:
    from viewer.commands.picture import make_picture

    check_output(output, files)
    _check_exist(files)
    make_picture(files, output, recipe, shows_progress=True)
