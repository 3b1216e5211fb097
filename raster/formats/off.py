"""OFF, with the prefixes that add texture coordinates (ST), colours (C), normals (N) and a fourth coordinate (4)."""

import re

import numpy as np

from raster.arrays import Array, ranges
from raster.formats.common.colors import partial_colors, unit_colors
from raster.formats.common.columns import guessed_columns
from raster.formats.common.corners import as_indices, bad_index, face_at
from raster.formats.common.parts import Faces, Vertices, meshes_of, node_of
from raster.formats.common.table import Table, scan
from raster.formats.source import Source
from raster.scene.scene import Scene

# The prefixes come in any order, and ModelNet's files have the counts straight after OFF, with no space.
_HEADER = re.compile(rb"(?im)(?:^|\r)[ \t]*+((?:ST|[CN4]){0,4})OFF(?![a-z])([ \t]+BINARY)?")


def read(source: Source) -> Scene:
    header = _HEADER.search(source.utf8, 0, 1 << 16)
    if header and header[2]:
        raise source.error("binary OFF cannot be read; save the model as text", 1)
    table = scan(source, start=header.end() if header else 0)
    vertex_rows, face_rows = _sections(table)
    vertices = _vertices(table, vertex_rows, header[1].upper() if header else b"")
    faces = _faces(table, face_rows, len(vertex_rows)) if len(face_rows) else None
    return Scene(root=node_of(source.name, meshes_of(vertices, faces)))


def _sections(table: Table) -> tuple[Array, Array]:
    """The rows of the vertices and of the faces."""
    numeric = table.rows("")
    if not len(numeric):
        raise table.source.error("an OFF file starts with OFF and the numbers of vertices and faces", 1)
    first = int(numeric[0])
    counts, wrong = as_indices(table.columns(numeric[:1], 2, "the line of counts")[0], 2**31 - 1)
    if wrong is not None:
        raise table.fault(first, "the numbers of vertices and faces must be whole, and under two billion")
    vertices, faces = counts.tolist()
    rows = np.arange(first + 1, len(table.keys))
    if len(rows) < vertices + faces:
        held = f"{len(rows):,} of {vertices:,} vertices"
        held = held if len(rows) < vertices else f"{len(rows) - vertices:,} of {faces:,} faces"
        raise table.error(len(table.keys) - 1, f"the file is cut short: it holds {held}")
    if table.keys[rows[: vertices + faces]].any():
        raise table.fault(rows[np.argmax(table.keys[rows] != 0)], "a vertex or a face is a line of numbers")
    if len(spare := rows[vertices + faces :]) and table.counts[spare[0]] > 3:
        cause = "the lines from here on are left out: the counts do not cover them"
        table.source.warn(cause, table.line_number(spare[0]))
    return rows[:vertices], rows[vertices : vertices + faces]


def _vertices(table: Table, rows: Array, prefix: bytes) -> Vertices:
    width = 4 if b"4" in prefix else 3
    normal, mapped = 3 * (b"N" in prefix), 2 * (b"ST" in prefix)
    block = table.columns(
        rows,
        width + normal + mapped,
        "a vertex",
        most=width + 7 + mapped if b"C" not in prefix else width + normal + 4 + mapped,
    )
    between = block[:, width : block.shape[1] - mapped]
    # The normal comes before the colour, except from MeshLab. No normals are all bytes, with some above 1.
    first = between[:, :3]
    if normal and between.shape[1] > 5 and first.min() >= 0 and first.max() > 1 and not (first % 1).any():
        between = np.roll(between, normal, axis=1)
    normals, colors = between[:, :normal] if normal else None, between[:, normal:]
    if b"C" not in prefix:
        # Many writers leave the prefixes out.
        found = {what: colors[:, trio] for what, trio in guessed_columns(colors, 0).items()}
        # A surface's normals point all ways, so numbers that are never negative are more likely a pure colour.
        if list(found) == ["normals"] and found["normals"].min() >= 0:
            found = {"colors": found["normals"]}
        normals, colors = found.get("normals") if normals is None else normals, found.get("colors", colors[:, :0])
    return Vertices(
        block[:, :3] / block[:, 3:4] if width == 4 else block[:, :3],
        normals,
        block[:, -2:] if mapped else None,
        unit_colors(colors) if colors.shape[1] >= 3 else None,
    )


def _faces(table: Table, rows: Array, vertex_count: int) -> Faces:
    """Each is a count, that many indices, and perhaps a colour."""
    starts, counts = table.starts[rows], table.counts[rows]
    declared = table.columns(rows, 1, "a face")[:, 0]
    if (short := ~((declared >= 0) & (declared < counts) & (declared % 1 == 0))).any():
        raise table.fault(rows[short.argmax()], "a face is a count and then that many indices")
    sides = declared.astype(np.int32)
    values = table.values[ranges(starts + 1, sides)]
    corners, wrong = as_indices(values, vertex_count)
    if wrong is not None:
        raise table.error(rows[face_at(sides, wrong)], bad_index(values[wrong], vertex_count))
    channels = counts - 1 - sides
    if channels.max() < 3:
        return Faces(corners, sides)
    given = table.values.take((starts + 1 + sides)[:, None] + np.arange(4), mode="clip")
    return Faces(corners, sides, partial_colors(given, channels))
