"""The colours that a slicer's brush leaves on a 3MF file's triangles, as numbers of filaments."""

import re
from collections import defaultdict

import numpy as np

from raster.arrays import Array

# Bambu Studio and OrcaSlicer write the first, and PrusaSlicer the second.
_NAMES = (b"paint_color", b"mmu_segmentation")
_STROKE = re.compile(rb"""(?:paint_color|mmu_segmentation)\s*=\s*["']([0-9A-Fa-f]+)""")


def painted_filaments(text: bytes, count: int) -> Array | None:
    """For each of the `count` elements in the text of a <triangles>: its filament from 1, or 0 if it is unpainted."""
    if not any(name in text for name in _NAMES) or not (strokes := list(_STROKE.finditer(text))):
        return None
    letters = np.frombuffer(text, np.uint8)
    tags = np.flatnonzero(letters[:-1] == ord("<"))
    rows = np.searchsorted(tags[letters[tags + 1] != ord("/")], [stroke.start() for stroke in strokes]) - 1
    meanings = {code: _main_filament(code.decode()) for code in {stroke[1] for stroke in strokes}}
    filaments = np.zeros(max(count, len(tags), 1), np.int32)
    filaments[rows] = [meanings[stroke[1]] for stroke in strokes]
    return filaments[:count]


def _main_filament(code: str) -> int:
    """The one on most of a triangle that the brush may have divided.

    The hex digits, from the last, walk a tree. A digit's low two bits count the sides that are split. With none, its
    high bits are the filament, and 3 there adds the digits that follow, up to one that is not F.
    """
    digits = (int(digit, 16) for digit in reversed(code))
    areas: defaultdict[int, float] = defaultdict(float)
    waiting = [1.0]
    while waiting and (digit := next(digits, None)) is not None:
        area, (filament, splits) = waiting.pop(), divmod(digit, 4)
        if splits:
            waiting += [area / (splits + 1)] * (splits + 1)
            continue
        more = 15 if filament == 3 else 0
        while more == 15:
            filament += (more := next(digits, 0))
        areas[filament] += area
    return max(areas, key=areas.__getitem__, default=0)
