"""-o -: one picture on standard output. A terminal shows it, and anything else gets a PNG file."""

import sys
from pathlib import Path

from raster.options import Options
from viewer.commands.picture import Recipe, still_of


def print_picture(files: list[Path], recipe: Recipe) -> None:
    scene = recipe.opener(files)
    if not sys.stdout.isatty():
        still_of(scene, recipe).save(sys.stdout.buffer, format="png")
        return
    from viewer.terminal.still import Printer

    printer = Printer()
    size = printer.fitted(Options(**recipe.settings.options(scene.look)).size)
    printer.print(still_of(scene, recipe, size=size).color)
