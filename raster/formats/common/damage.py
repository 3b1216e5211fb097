"""Reading on past a damaged part that the model can be shown without."""

from collections.abc import Iterator
from contextlib import contextmanager

from raster.errors import FormatError
from raster.formats.common.source import Source, printable


@contextmanager
def leaving_out(source: Source, where: str) -> Iterator[None]:
    """As `Source.place`, but a fault only ends the block, with a warning."""
    try:
        with source.place(where):
            yield
    except FormatError as error:
        cause = str(error).removeprefix(printable(source.label)).lstrip(":, ").removeprefix(f"{where}: ")
        source.warn(f"{where} is left out: {cause}")
