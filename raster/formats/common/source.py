"""A file being read: its bytes, its text, and messages that name it."""

import io
import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path

from raster.errors import FormatError, ModelWarning
from raster.formats.common.budget import Budget

NUMBER = r"[-+]?(?:\d+[.,]?\d*+|[.,]\d+)(?:[eE][-+]?\d+)?"
"""The pattern of a number, with a decimal point or a decimal comma."""

_LONGEST_QUOTE = 60
_MOST_WARNINGS = 50
_files: ContextVar[set[Path]] = ContextVar("files")


@contextmanager
def noting_files() -> Iterator[set[Path]]:
    """Gathers what `note_file` is told meanwhile, on this thread, and passes it on to an enclosing use."""
    files: set[Path] = set()
    token = _files.set(files)
    try:
        yield files
    finally:
        _files.reset(token)
        _files.get(set()).update(files)


def note_file(path: Path) -> None:
    """The model being loaded depends on this file, whether or not it is there."""
    _files.get(set()).add(path.absolute())


def printable(text: str) -> str:
    """`text` on one line, with nothing that a terminal would act on."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else " " if letter.isspace() else "\ufffd" for letter in text)


def decoded(name: bytes) -> str:
    """Keeps bytes that are not UTF-8, so that names in an older encoding stay apart and still find their files."""
    return name.decode(errors="surrogateescape")


def quoted(text: object) -> str:
    """Something from a file, short enough for a message."""
    shown = text.decode(errors="replace") if isinstance(text, bytes) else str(text)
    shown = printable(shown.strip()[: _LONGEST_QUOTE + 1])
    return f"'{shown[:_LONGEST_QUOTE]}…'" if len(shown) > _LONGEST_QUOTE else f"'{shown}'"


class Source:
    """`assets` is one more folder that side files may come from. `data` stands in for the file's contents."""

    def __init__(self, path: str | Path, assets: str | Path | None = None, data: bytes | None = None) -> None:
        self.path = Path(path)
        self.assets = None if assets is None else Path(assets)
        if data is None:
            note_file(self.path)
        self.data = self.path.read_bytes() if data is None else data
        self.name = printable(self.path.stem)
        self.budget = Budget(len(self.data))
        self._warned: set[str] = set()

    @cached_property
    def text(self) -> str:
        """Decoded, with no byte-order mark, and every line ending in a line feed."""
        return io.TextIOWrapper(io.BytesIO(self.data), json.detect_encoding(self.data), errors="replace").read()

    @cached_property
    def utf8(self) -> bytes:
        """The text as bytes, for scanning. An ordinary file is not copied, so its line ends may be of any kind."""
        return self.data if json.detect_encoding(self.data) == "utf-8" else self.text.encode()

    @property
    def ends_mid_line(self) -> bool:
        """As nearly every text that was cut short does, and some whole ones."""
        return not self.utf8[-256:].rstrip(b" \t").endswith((b"\n", b"\r", b"\x1a"))

    def line_at(self, offset: int) -> int:
        """The number of the line that holds this byte of `utf8`."""
        feeds, returns, pairs = (self.utf8.count(end, 0, offset) for end in (b"\n", b"\r", b"\r\n"))
        return 1 + feeds + returns - pairs

    @contextmanager
    def place(self, where: str) -> Iterator[None]:
        """For reading a tree of loosely typed values: whatever they break inside is reported as a fault at `where`."""
        try:
            yield
        except FormatError:
            raise
        except KeyError as error:
            raise self.error(f"{where}: {quoted(error.args[0])} is missing or unknown") from None
        except (ValueError, ArithmeticError) as error:
            raise self.error(f"{where}: {str(error)[:300]}") from None
        except (TypeError, IndexError, AttributeError) as error:
            raise self.error(f"{where}: a value has the wrong type or size ({str(error)[:100]})") from None

    def error(self, cause: str, line: int | None = None) -> FormatError:
        return FormatError(self._message(cause, line))

    def warn(self, cause: str, line: int | None = None) -> None:
        """Says, once, that something was left out."""
        if len(self._warned) >= _MOST_WARNINGS:
            cause, line = f"there is more to warn of, after these {_MOST_WARNINGS}", None
        if cause not in self._warned:
            self._warned.add(cause)
            warnings.warn(self._message(cause, line), ModelWarning, stacklevel=2)

    def _message(self, cause: str, line: int | None) -> str:
        return printable(f"{self.path}{'' if line is None else f', line {line}'}: {cause}")
