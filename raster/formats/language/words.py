"""The words of the scene language: reading them one at a time, and spelling them."""

import itertools
import json
import math
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from raster.arrays import Matrix
from raster.camera.transforms import rotate, scale, translate
from raster.errors import FormatError
from raster.formats.common.side_files import check_reach
from raster.formats.source import Source, quoted
from raster.options import Color

VERSION = 2
FIRST_SHAPES = frozenset({"cube", "sphere", "cylinder", "cone"})
SHAPES = FIRST_SHAPES | {"torus", "lathe", "prism", "line", "arrow"}
STATEMENTS = SHAPES | {"label", "mesh", "light", "group", "window", "version", "up", "look", "edit"}
TRANSFORMS = frozenset({"translate", "rotate", "scale", "matrix"})
MOVEMENTS = frozenset({"spin", "swing", "bob", "follow", "keys"})
_SINCE_VERSION_2 = frozenset({"line", "arrow", "label"})
_DEFINING = FIRST_SHAPES | {"mesh", "group"}
_COURSE_WORDS = _DEFINING | {"light", "window", "translate", "rotate", "scale", "lookat", "perspective", "ortho"}
"""These keep their meaning. Any other keyword is only a name in a file that names a node with it, without quotes."""

# A comment; a name with JSON's escapes; a quoted name in which "" is one quote; or a bare word.
# A comma or semicolon after a word is ignored.
_WORD = re.compile(r'#.*|(\$"(?:[^"\\\n]|\\.)*+"|"(?:[^"\n]|"")*+"|[^\s#",;]++(?:[,;]++[^\s#",;]++)*+|")')
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_PLAIN_NAME = re.compile(r"[A-Za-z][\w.-]*", re.ASCII)
_QUOTED = STATEMENTS | TRANSFORMS | _COURSE_WORDS | {"as", "repeat"}
"""The keywords that can stand where a name can."""


class Words:
    """A cursor over a file's words. Lines are counted only when there is an error to report."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.written: list[str] = [word for word in _WORD.findall(source.text) if word]
        self.at = 0
        if '"' in self.written:
            raise self.error("a quote is not closed on its line", self.written.index('"'))
        lowered = [word.lower() for word in self.written]
        self.bare_names = {name for word, name in itertools.pairwise(lowered) if word in _DEFINING}
        if not _SINCE_VERSION_2.isdisjoint(lowered):
            naming = (SHAPES | {"light"}) - _SINCE_VERSION_2
            self.bare_names |= {name for word, name in itertools.pairwise(lowered) if word in naming} & _SINCE_VERSION_2
        only_names = self.bare_names - _COURSE_WORDS
        self.keys = [*("?" if word in only_names else word for word in lowered), "", "", ""]
        """Each word as a keyword: in lower case, "?" if this file uses it as a name, and "" past the end."""

    def lines(self) -> Iterator[int]:
        """The line of each word."""
        text, line, counted = self.source.text, 1, 0
        for match in _WORD.finditer(text):
            if match[1]:
                line, counted = line + text.count("\n", counted, match.start()), match.start()
                yield line

    def error(self, cause: str, at: int | None = None) -> FormatError:
        """An error at a word, by default the last one taken."""
        at = max(0, self.at - 1) if at is None else at
        return self.source.error(cause, next(itertools.islice(self.lines(), at, None), None))

    @contextmanager
    def checking(self, at: int) -> Iterator[None]:
        """Reports whatever the library finds wrong with a value as an error at a word."""
        try:
            yield
        except FormatError:
            raise
        except ValueError as error:
            raise self.error(str(error), at) from None

    @property
    def key(self) -> str:
        return self.keys[self.at]

    def accept(self, keyword: str) -> bool:
        found = self.keys[self.at] == keyword
        self.at += found
        return found

    def clause(self, *keywords: str) -> str | None:
        """Takes one of these words. For places where no name can come, so that a node's name hides no keyword."""
        if not self.key or (word := self.written[self.at].lower()) not in keywords:
            return None
        self.at += 1
        return word

    def take(self, what: str) -> str:
        """The next word as written."""
        if self.at == len(self.written):
            raise self.error(f"the file ends where {what} should be")
        self.at += 1
        return self.written[self.at - 1]

    def name(self, what: str = "a name") -> str:
        word = self.take(what)
        if _CONTROL.search(word):
            raise self.error(f"{what} cannot hold control characters: {quoted(word)}")
        if word.startswith('$"'):
            with self.checking(self.at - 1):
                return str(json.loads(word[1:]))
        return word[1:-1].replace('""', '"') if word[0] == '"' else word

    def path(self, what: str) -> Path:
        """Relative to the file. Where that is confined, nothing is said of a path that it may not reach."""
        written, folder = self.name(what), self.source.path.parent
        for spelling in (written, written.replace("\\", "/")):
            check_reach(self.source, folder / spelling, written)
        path = folder / written if (folder / written).exists() else _as_on_windows(folder, written)
        check_reach(self.source, path, written)
        # The last link stays, for its suffix says what kind of file it is.
        return path.parent.resolve() / path.name

    def is_number(self, ahead: int = 0) -> bool:
        try:
            return math.isfinite(float(self.written[self.at + ahead]))
        except (ValueError, IndexError):
            return False

    def is_before_number(self, keywords: Iterable[str]) -> bool:
        """For words that version 1 left free as names. A child's name is never followed by a number."""
        if not self.is_number(1) or self.written[self.at + 1].lower() in self.bare_names:
            return False
        return self.written[self.at].lower() in keywords

    def is_movement(self) -> bool:
        return self.is_before_number(MOVEMENTS)

    def phase(self) -> float:
        """The share of its cycle that something has gone through at time 0, if that comes next."""
        return self.number("phase") % 1 if self.is_before_number(["phase"]) and self.clause("phase") else 0.0

    def numbers(self, count: int, what: str) -> list[float]:
        try:
            values = list(map(float, self.written[self.at : self.at + count]))
            if len(values) == count and all(map(math.isfinite, values)):
                self.at += count
                return values
        except ValueError:
            pass
        while self.is_number():
            self.at += 1
        needs = f"{what} needs {'a number' if count == 1 else f'{count} numbers'}"
        word = self.take(f"a number for {what}")
        hint = "; write a decimal point, and spaces between numbers" if "," in word else ""
        raise self.error(f"{needs}, and {quoted(word)} is not one{hint}")

    def number(self, what: str) -> float:
        return self.numbers(1, what)[0]

    def whole(self, what: str) -> int:
        value = self.number(what)
        if not value.is_integer() or value < 1:
            raise self.error(f"{what} needs a whole number above 0, not {value:g}")
        return int(value)

    def color(self) -> Color:
        red, green, blue = self.numbers(3, "a colour")
        if not 0 <= min(red, green, blue) <= max(red, green, blue) <= 1:
            raise self.error(f"a colour's numbers run from 0 to 1, not {red:g} {green:g} {blue:g}")
        return red, green, blue

    def transform(self, earlier: Matrix | None = None) -> Matrix | None:
        """The product of `earlier` and the transforms that come next: as in OpenGL, the last acts first."""
        while (key := self.keys[self.at]) in TRANSFORMS:
            self.at += 1
            if key == "matrix":
                matrix = np.array(self.numbers(16, key)).reshape(4, 4)
            elif key == "rotate":
                degrees, *axis = self.numbers(4, key)
                if degrees and not any(axis):
                    raise self.error("an axis of rotation must not be zero")
                matrix = rotate(degrees, axis if degrees else (0, 1, 0))
            else:
                matrix = (translate if key == "translate" else scale)(*self.numbers(3, key))
            earlier = matrix if earlier is None else earlier @ matrix
        return earlier


def _as_on_windows(folder: Path, written: str) -> Path:
    """The file that a name means where backslashes separate folders and letter case does not count."""
    for part in Path(written.replace("\\", "/")).parts:
        alike = [child for child in folder.glob("*") if child.name.lower() == part.lower()]
        folder = alike[0] if len(alike) == 1 else folder / part
    return folder


def spell_path(path: Path, folder: Path) -> str:
    """Relative if the two share more than the file system's root, so that they can move together."""
    whole = Path(path).absolute().parent.resolve() / Path(path).name
    near = whole.parts[:2] == folder.parts[:2]
    return spell_name((Path(os.path.relpath(whole, folder)) if near else whole).as_posix())


def spell_name(name: str) -> str:
    if not name.isprintable():
        # Escaped, since a file's name may hold line ends, or bytes that are not UTF-8.
        letters = (json.dumps(letter, ensure_ascii=not letter.isprintable())[1:-1] for letter in name)
        return '$"' + "".join(letters) + '"'
    is_plain = _PLAIN_NAME.fullmatch(name) and name.lower() not in _QUOTED
    return name if is_plain else '"' + name.replace('"', '""') + '"'


def spell_numbers(values: Iterable[float]) -> str:
    """The shortest digits that read back as the same numbers."""
    return " ".join([repr(float(value) + 0.0).removesuffix(".0") for value in values])


def spell_transform(matrix: Matrix) -> list[str]:
    """Clauses that read back as exactly this matrix."""
    (x, xy, xz, tx), (yx, y, yz, ty), (zx, zy, z, tz), last = rows = matrix.tolist()
    if xy or xz or yx or yz or zx or zy or last != [0, 0, 0, 1]:
        return ["matrix " + "  ".join(map(spell_numbers, rows))]
    clauses = [f"translate {spell_numbers((tx, ty, tz))}"] if tx or ty or tz else []
    return clauses if x == y == z == 1 else [*clauses, f"scale {spell_numbers((x, y, z))}"]
