"""STL, binary and text. Its normals are ignored: many exporters write zeros, and the corners imply them."""

import re

import numpy as np

from raster.arrays import Array
from raster.formats.common.parts import distinct
from raster.formats.common.table import Table, scan
from raster.formats.source import Source, printable
from raster.scene.graph import Node
from raster.scene.mesh import Mesh
from raster.scene.scene import Scene

_HEADER = 84
# The corners are one opaque field, since numpy copies that several times as fast as nine floats.
_FACET = np.dtype([("normal", "V12"), ("corners", "V36"), ("attribute", "<u2")])
_MESHLAB = b"COLOR=\x7f\x7f\x7f MATERIAL="
_TEXT = re.compile(rb"(?i)facet\s+normal|outer\s+loop")
_BEFORE_KEYWORD = re.compile(rb"(?i)(?<!end)[ \t](?=(?:solid|facet|vertex|end ?(?:loop|facet|solid))\b)")


def read(source: Source) -> Scene:
    declared = int.from_bytes(source.data[80:_HEADER], "little")
    # Binary files often start with "solid" too, so the size is asked first.
    if len(source.data) != _HEADER + declared * _FACET.itemsize and _is_text(source):
        return Scene(root=_read_text(source))
    return Scene(root=Node(source.name, _read_binary(source, declared)))


def _is_text(source: Source) -> bool:
    start = source.utf8[:2048]
    return b"\0" not in start or bool(_TEXT.search(start, 60))


def _soup(corners: Array, name: str, colors: Array | None = None, sides: Array | None = None) -> Mesh:
    faces: Array = np.arange(len(corners), dtype=np.int32)
    faces = faces.reshape(-1, 3) if sides is None else faces
    return Mesh(corners, faces, face_colors=colors, sides=sides, name=name, copy=False, quiet=True)


def _read_binary(source: Source, declared: int) -> Mesh:
    size = len(source.data)
    if size < _HEADER:
        raise source.error(f"the file is cut short, at byte {size} of its {_HEADER}-byte header")
    held, spare = divmod(size - _HEADER, _FACET.itemsize)
    if declared > held:
        raise source.error(f"the file is cut short, at byte {size:,}: it holds {held:,} of {declared:,} triangles")
    # An exporter that streams may never go back to fill in the count.
    count = held if declared == 0 == spare else declared
    if held > count and source.data[_HEADER + count * _FACET.itemsize :].strip(b"\0 \r\n"):
        source.warn(f"the data after the {count:,} triangles that the header counts is left out")
    facets = np.frombuffer(source.data, _FACET, count, _HEADER)
    corners = facets["corners"].copy().view("<f4").reshape(-1, 3)
    return _soup(corners, source.name, _colors(source.data[:80], facets["attribute"]))


def _colors(header: bytes, attributes: Array) -> Array | None:
    """Five bits a channel. Magics, which writes COLOR= in the header, and VisCAM differ in the order and the flag."""
    magics = re.search(rb"(?s)COLOR=(...)", header)
    # MeshLab writes Magics' header and order with VisCAM's flag, whether or not it has any colours.
    default = list(magics[1]) if magics and not header.startswith(_MESHLAB) else None
    if default is None and attributes.max(initial=0) < 0x8000:
        return None
    shifts = np.array([0, 5, 10] if magics else [10, 5, 0], np.uint16)
    colors = ((attributes[:, None] >> shifts & 31) * 255 // 31).astype(np.uint8)
    plain = (attributes >= 0x8000) | (not attributes.any()) if default else attributes < 0x8000
    colors[plain] = default or 180
    return colors if colors.any() else None


def _read_text(source: Source) -> Node:
    table = scan(source)
    if not len(table.rows("vertex")):
        # Line breaks mean nothing in STL, and some programs write a facet or the whole file on one line.
        table = scan(source, text=_BEFORE_KEYWORD.sub(b"\n", source.utf8))
    rows = table.rows("vertex")
    corners = table.columns(rows, 3, "a vertex")
    _check_end(table, rows)
    # Each facet is a run of vertices.
    firsts = np.flatnonzero(np.diff(rows, prepend=-2) != 1)
    sides = np.diff(firsts, append=len(rows))
    if (short := sides < 3).any():
        cause = f"left out {short.sum():,} of {len(sides):,} facets, for having fewer than 3 vertices"
        if short.all():
            raise table.error(rows[0], f"a facet needs 3 vertices, and this has {sides[0]}")
        source.warn(cause, table.line_number(rows[firsts[short.argmax()]]))
        corners = corners[np.repeat(~short, sides)]
    solids = table.rows("solid").tolist()
    names = ["", *(printable(table.argument(row)) for row in solids)]
    cuts, sides = np.searchsorted(rows[firsts[~short]], solids), sides[~short]
    pieces = zip(names, np.split(corners, np.append(0, np.cumsum(sides))[cuts]), np.split(sides, cuts), strict=True)
    filled = [piece for piece in pieces if len(piece[1])]
    if len(filled) <= 1:
        return Node(source.name, _soup(corners, source.name, sides=sides))
    labels = distinct([name or "solid" for name, _, _ in filled])
    parts = zip(labels, filled, strict=True)
    return Node(
        source.name, children=[Node(label, _soup(own, label, sides=counts)) for label, (_, own, counts) in parts]
    )


def _check_end(table: Table, vertices: Array) -> None:
    if not len(vertices):
        return
    last = len(table.keys) - 1
    closed = len(table.rows("endsolid")) and table.rows("endsolid")[-1] > vertices[-1]
    if not closed and not re.fullmatch(r"(?i)end\s*(facet|solid.*)", table.line(last)):
        raise table.error(last, "the file is cut short: it ends inside a facet")
    if not closed and "solid" not in table.line(last).lower():
        table.source.warn("there is no 'endsolid', so the file may be cut short", table.line_number(last))
