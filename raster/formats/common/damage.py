"""Reading on past a damaged part that the model can be shown without."""

from collections.abc import Iterator
from contextlib import contextmanager

from raster.errors import FormatError
from raster.formats.common.budget import LimitError
from raster.formats.source import Source, printable


@contextmanager
def leaving_out(source: Source, where: str) -> Iterator[None]:
    """As `Source.place`, but a fault only ends the block, with a warning. Passing a limit still refuses the file."""
    try:
        with source.place(where):
            yield
    except FormatError as error:
        if isinstance(error.__context__, LimitError):
            raise
        cause = str(error).removeprefix(printable(source.label)).lstrip(":, ").removeprefix(f"{where}: ")
        source.warn(f"{where} is left out: {cause}")
