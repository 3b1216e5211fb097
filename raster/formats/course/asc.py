"""The Gz renderer's .asc triangles: any one word, then three times `x y z nx ny nz u v`."""

import itertools
import re

import numpy as np

from raster.arrays import Array
from raster.errors import FormatError
from raster.formats.source import NUMBER, Source, quoted

_WORDS = 25
_FIRST_TRIANGLE = re.compile(rf"(?<!\S)\S++(?:\s++(?>{NUMBER})){{8}}(?!\S)")


def parse_triangles(source: Source) -> Array:
    """(triangles, 3, 8): each corner's position, normal and texture coordinates, as the file has them."""
    first = _FIRST_TRIANGLE.search(source.text, 0, 4096)
    start = first.start() if first else 0
    words = source.text[start:].replace(",", ".").split()
    # A lone last word is a closing note, unless it starts another triangle.
    if len(words) % _WORDS == 1 and len(words) > 1 and not words[-1 - _WORDS].startswith(words[-1]):
        words.pop()
    values = []
    for index, word in enumerate(words):
        if index % _WORDS:
            try:
                values.append(float(word))
            except ValueError:
                cause = f"triangle {index // _WORDS + 1} needs 24 numbers after its first word, but has {quoted(word)}"
                raise _error(source, start, index, cause) from None
    if len(words) % _WORDS:
        raise _error(source, start, len(words) - 1, f"the file is cut short, in triangle {len(words) // _WORDS + 1}")
    # Nothing counts the triangles, so a cut inside a triangle's last number shows only by that number's length.
    others = words[_WORDS - 1 : -1 : _WORDS]
    if source.ends_mid_line and len(others) >= 8 and len(words[-1]) < min(map(len, others)):
        raise _error(source, start, len(words) - 1, f"the file is cut short, at {quoted(words[-1])}")
    return np.array(values).reshape(-1, 3, 8)


def _error(source: Source, start: int, index: int, cause: str) -> FormatError:
    word = next(itertools.islice(re.compile(r"\S+").finditer(source.text, start), index, None))
    return source.error(cause, 1 + source.text.count("\n", 0, word.start()))
