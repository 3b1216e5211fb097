"""A picture for each frame, numbered from 0. They take their names together, once all are written."""

import itertools
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from raster.arrays import Array
from raster.errors import ModelWarning
from raster.output.atomic import drafted
from raster.output.names import has_number, numbered
from raster.output.pixels import Encode
from raster.output.stills import write_image


@contextmanager
def sequence_encoder(pattern: Path, quality: int | None = None) -> Iterator[Encode]:
    with numbered_files(pattern) as next_draft:

        def encode(rgba: Array, periods: int) -> None:
            for _ in range(periods):
                with next_draft().open("xb") as file:
                    write_image(file, rgba, pattern.suffix.lower(), quality)

        yield encode


@contextmanager
def numbered_files(pattern: Path) -> Iterator[Callable[[], Path]]:
    """Gives a function that names where to write the next."""
    numbers = itertools.count()
    with _folder(pattern.parent), ExitStack() as drafts:
        yield lambda: drafts.enter_context(drafted(numbered(pattern, next(numbers))))
    if has_number(pattern) and (stale := numbered(pattern, next(numbers))).exists():
        warnings.warn(f"{stale} and any after it are from an earlier run, and are kept", ModelWarning, stacklevel=2)


@contextmanager
def _folder(folder: Path) -> Iterator[None]:
    """Makes the folder if it is missing, and takes it away again on failure."""
    is_new = not folder.exists()
    folder.mkdir(exist_ok=True)
    try:
        yield
    except BaseException:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        raise
