"""Checks on where output goes, made before the work."""

import os
from collections.abc import Iterable

from raster.output.atomic import PathLike, check_writable
from raster.output.names import check_not_input, is_numbered


def check_output(output: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Raises if `output` cannot be written, or is one of the inputs."""
    check_not_input(output, inputs)
    # The folder of numbered pictures is made if it is missing.
    folder = os.path.dirname(output)
    check_writable(folder if is_numbered(output) and folder and not os.path.exists(folder) else output)
