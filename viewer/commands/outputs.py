"""Checks on where output goes, made before the work."""

import os
from collections.abc import Iterable

from raster.output.atomic import PathLike, check_writable
from raster.output.names import is_numbered, is_one_of


def check_output(output: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Raises if `output` cannot be written, or is one of the inputs."""
    check_not_input(output, inputs)
    # The folder of numbered pictures is made if it is missing.
    folder = os.path.dirname(output)
    check_writable(folder if is_numbered(output) and folder and not os.path.exists(folder) else output)


def check_not_input(output: PathLike, inputs: Iterable[PathLike]) -> None:
    for given in filter(os.path.exists, inputs):
        if (os.path.exists(output) and os.path.samefile(given, output)) or is_one_of(output, given):
            raise ValueError(f"{output}: the output would replace an input")
