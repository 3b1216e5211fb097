"""A file being read: its bytes, its text, and messages that name it."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from raster.caching import cached
from raster.errors import FormatError, ModelWarning
from raster.formats.common.budget import Budget
from raster.formats.common.inputs import note_file as note_file
from raster.formats.common.inputs import noting_files as noting_files
from raster.formats.common.letters import printable as printable
from raster.formats.common.shelves import Folders, Shelf

NUMBER = r"[-+]?(?:\d+[.,]?\d*+|[.,]\d+)(?:[eE][-+]?\d+)?"
"""The pattern of a number, with a decimal point or a decimal comma."""

_LONGEST_QUOTE = 60
_MOST_WARNINGS = 50
_ENCODINGS = {
    rb"\xff\xfe\0\0|\0\0\xfe\xff": "utf-32",
    rb"\xff\xfe|\xfe\xff": "utf-16",
    rb"\xef\xbb\xbf": "utf-8-sig",
    rb"([^\0]\0){2}": "utf-16-le",
    rb"(\0[^\0]){2}": "utf-16-be",
}


def decoded(name: bytes) -> str:
    """Keeps bytes that are not UTF-8, so that names in an older encoding stay apart and still find their files."""
    return name.decode(errors="surrogateescape")


def quoted(text: object) -> str:
    """Something from a file, short enough for a message, in which no letter is invisible."""
    shown = decoded(text) if isinstance(text, bytes) else str(text)
    shown = printable(shown.strip()[: _LONGEST_QUOTE + 1])
    shown = "".join(letter if letter.isprintable() else " " if letter.isspace() else "\ufffd" for letter in shown)
    return f"'{shown[:_LONGEST_QUOTE]}…'" if len(shown) > _LONGEST_QUOTE else f"'{shown}'"


class Source:
    """A file on a disk or in an archive, which is read when first asked for, or else `data` under that name.

    Side files come from `shelf`: by default the file's own folders and `assets`. Messages call it `label`.
    """

    def __init__(
        self,
        path: str | Path,
        assets: str | Path | None = None,
        data: bytes | None = None,
        *,
        shelf: Shelf | None = None,
        label: str | None = None,
        variant: str | None = None,
    ) -> None:
        self.path = Path(path)
        self.assets = None if assets is None else Path(assets)
        self.shelf = shelf or Folders(self.path.parent, self.assets)
        self.label = label or str(self.path)
        self.name = printable(self.path.stem)
        self.variant = variant
        """The set of materials to show, where the file has several."""
        self.is_on_disk = data is None and isinstance(self.shelf, Folders)
        if self.is_on_disk:
            note_file(self.path)
        self._data = data
        self._warned: set[str] = set()

    def naming(self, path: Path, assets: Path | None) -> "Source":
        """A file that this scene file includes. If this one is confined, that one reaches no further."""
        outer = self.shelf if self.shelf.is_confined else None
        return Source(path, assets, shelf=Folders(path.parent, assets, outer=outer))

    def holding(self, path: Path, data: bytes | None, shelf: Shelf, label: str) -> "Source":
        """What this file unpacks to, which counts against the same limits."""
        inner = Source(path, self.assets, data, shelf=shelf, label=label, variant=self.variant)
        inner.budget = self.budget
        return inner

    @property
    def data(self) -> bytes:
        if self._data is None:
            self._data = self.shelf.read(self.path)
        return self._data

    @property
    def size(self) -> int:
        return self.shelf.size(self.path) if self._data is None else len(self._data)

    @cached
    def budget(self) -> Budget:
        return Budget(self.size)

    def open(self) -> IO[bytes]:
        """A stream that can seek, for a reader that need not hold the whole file."""
        return self.shelf.open(self.path) if self._data is None else io.BytesIO(self._data)

    def head(self, count: int) -> bytes:
        with self.open() as stream:
            return stream.read(count)

    @contextmanager
    def as_file(self) -> Iterator[Path]:
        """For a library that takes only a path: the file itself, or else a copy alone in a temporary folder."""
        if self.is_on_disk:
            yield self.path
            return
        import tempfile

        with tempfile.TemporaryDirectory(prefix="zoetrope-") as folder:
            (copy := Path(folder, f"model{self.path.suffix.lower()}")).write_bytes(self.data)
            yield copy

    @property
    def _encoding(self) -> str:
        return next((name for start, name in _ENCODINGS.items() if re.match(start, self.data)), "utf-8")

    @cached
    def text(self) -> str:
        """With no byte-order mark, every line ending in a line feed, and stray bytes kept as `decoded` keeps them."""
        errors = "surrogateescape" if self._encoding.startswith("utf-8") else "replace"
        return io.TextIOWrapper(io.BytesIO(self.data), self._encoding, errors).read()

    @cached
    def utf8(self) -> bytes:
        """The text as bytes, for scanning. An ordinary file is not copied, so its line ends may be of any kind."""
        return self.data if self._encoding == "utf-8" else self.text.encode(errors="surrogateescape")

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
        return printable(f"{self.label}{'' if line is None else f', line {line}'}: {cause}")
