"""The main command: a window, a picture, an animation, a batch or a description, as the flags ask."""

import gc
import os
from argparse import Namespace
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING

from raster.camera.motion_names import DEFAULT_FPS, DEFAULT_MOTION, NO_MOTION, check_motion
from raster.formats.catalog import IN_CHILD
from raster.formats.common.shelves import archive_of
from raster.options import Options, suggestion
from raster.output.names import (
    check_fps,
)
from viewer.commands import COMMANDS, console
from viewer.commands.arguments import SECONDS_FOR_A_FRAME, SECONDS_FOR_A_MODEL, main_parser
from viewer.commands.coloring import Coloring
from viewer.commands.measuring import print_measures
from viewer.commands.opening import STANDARD_INPUT, Opener
from viewer.commands.outputs import check_output
from viewer.commands.parsing import Parser
from viewer.commands.usage import (
    ANIMATION_FLAGS,
    STILL_FLAGS,
    check_usage,
    given,
    is_animated,
    is_folder,
    take_piped_format,
)
from viewer.paths import DEFAULT_MODEL, bundled_models, find_model

if TYPE_CHECKING:
    from viewer.commands.picture import Recipe

_FRAMES_OF_A_LONG_CLIP = 600


def main(argv: list[str]) -> int:
    parser = main_parser()
    arguments = parser.read(argv)
    piped_format = take_piped_format(parser, arguments)
    files = [find_model(name) for name in arguments.files or [DEFAULT_MODEL]]
    is_batch = is_folder(arguments)
    check_usage(parser, arguments, files, is_batch)
    if not is_batch and any(file.suffix.lower() in IN_CHILD for file in files):
        from raster.formats.common.guard import start_ahead

        start_ahead(files)
    recipe = _recipe(parser, arguments, is_batch, piped_format)
    for file in recipe.files:
        os.stat(file)
    console.announce_compiling()
    if arguments.measure and arguments.output is None and not (arguments.info or arguments.terminal):
        scene = replace(recipe.opener, measures=())(files)
        rest, units = scene.snapshot(), recipe.settings.options(scene.look).get("units")
        recipe.moment.pose(scene)
        print_measures(rest, scene, arguments.measure, units, arguments.json)
    elif arguments.info or arguments.json:
        _describe(files, recipe, arguments.json)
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


def _recipe(parser: Parser, arguments: Namespace, is_batch: bool, piped_format: str | None) -> "Recipe":
    from viewer.commands.moment import Moment
    from viewer.commands.picture import Recipe
    from viewer.commands.stills import Still
    from viewer.commands.view import View
    from viewer.settings import load_settings

    try:
        check_motion(arguments.motion or DEFAULT_MOTION, 1 if arguments.ellipse is None else arguments.ellipse)
        check_fps(DEFAULT_FPS if arguments.fps is None else arguments.fps)
        view = View(**given(arguments, tuple(flag.name for flag in fields(View))))
    except ValueError as error:
        parser.error(str(error))
    look = given(arguments, tuple(option.name for option in fields(Options) if option.metadata["flag"]))
    if "background_image" in look:
        # A batch's workers may be in another folder.
        look["background_image"] = os.path.abspath(look["background_image"])
    assets = None if arguments.assets is None else Path(arguments.assets)
    settings = load_settings().with_flags(look)
    scale = given(arguments, tuple(flag.name for flag in fields(Coloring)))
    coloring = Coloring(**scale) if scale else None
    opener = Opener(assets, arguments.variant, piped_format, coloring=coloring, measures=tuple(arguments.measure or ()))
    return Recipe(
        settings,
        view,
        is_animated=is_animated(arguments, is_batch),
        opener=opener,
        quality=arguments.quality,
        still=Still(**given(arguments, STILL_FLAGS)),
        moment=Moment(arguments.clip, arguments.time, allows_still=is_batch),
        **given(arguments, ANIMATION_FLAGS),
    )


def _describe(files: list[Path], recipe: "Recipe", as_json: bool) -> None:
    from raster.marks.units import metres_in
    from viewer.commands.info import print_scene

    scene, flags = recipe.opener(files), recipe.settings.flags
    recipe.moment.pose(scene)
    scene.metres_per_unit = metres_in(flags.get("units"), scene.metres_per_unit)
    print_scene(scene, files, as_json, flags.get("isolate", ""))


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
    request = Request(tuple(files), recipe.opener, up, view.camera_for, view.frames_whole, recipe.moment)
    explore(request, recipe.settings, None if arguments.motion == NO_MOTION else arguments.motion, arguments.terminal)


def _write(files: list[Path], output: Path, recipe: "Recipe") -> None:
    from viewer.commands.picture import make_picture

    check_output(output, files)
    _check_exist(files)
    make_picture(files, output, recipe, shows_progress=True)
