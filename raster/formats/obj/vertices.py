"""An OBJ file's vertices, with their colours."""

import re

import numpy as np

from raster.arrays import Array
from raster.formats.common.colors import partial_colors
from raster.formats.common.parts import Vertices
from raster.formats.common.table import Table

_POLYPAINT = re.compile(rb"#MRGB[ \t]+((?:[0-9a-fA-F]{8})++)")


def read_vertices(table: Table, rows: Array) -> Vertices:
    """`x y z`, perhaps with a weight, or with a colour and then perhaps alpha."""
    block = table.columns(rows, 3, "a vertex", most=7)
    colors = partial_colors(block[:, 3:], table.counts[rows] - 3) if block.shape[1] >= 6 else None
    return Vertices(np.ascontiguousarray(block[:, :3]), colors=_polypaint(table, rows) if colors is None else colors)


def _polypaint(table: Table, rows: Array) -> Array | None:
    """ZBrush's comments give a mask and a colour, MMRRGGBB, for each of the vertices just before them."""
    text, offsets = table.text, table.offsets
    if b"#MRGB" not in text or not (lines := list(_POLYPAINT.finditer(text))):
        return None
    blocks: dict[int, list[bytes]] = {}
    ends = np.searchsorted(offsets[rows], [line.start() for line in lines])
    for end, line in zip(ends.tolist(), lines, strict=True):
        blocks.setdefault(end, []).append(line[1])
    colors, done = np.full((len(rows), 3), 255, np.uint8), 0
    for end, block in blocks.items():
        painted = np.frombuffer(bytes.fromhex(b"".join(block).decode()), np.uint8).reshape(-1, 4)[:, 1:]
        first = max(done, end - len(painted))
        done = min(first + len(painted), len(colors))
        colors[first:done] = painted[: done - first]
    return colors
