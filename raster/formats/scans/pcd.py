"""The Point Cloud Library's PCD: text, binary, or binary in columns and compressed with LZF."""

import re
from itertools import accumulate

import numpy as np

from raster.arrays import Array
from raster.formats.common.bulk import bytes_of
from raster.formats.common.clouds import cloud, side_by_side
from raster.formats.common.colors import unit_colors
from raster.formats.common.parts import node_of
from raster.formats.common.table import scan
from raster.formats.source import Source, quoted
from raster.jit.kernel import kernel
from raster.jit.types import U8
from raster.scene.graph import Node
from raster.scene.scene import Scene

Field = tuple[str, "np.dtype[np.generic]", int]
"""A name, a type, and how many values a point has."""

_USUAL_HEADER, _LONGEST_HEADER = 1 << 12, 1 << 20
_DATA_LINE = re.compile(rb"(?i)(?<![^\r\n])[ \t]*+DATA[ \t]++(\w++)[ \t]*+")


def read(source: Source) -> Scene:
    # A binary file is not read as text.
    text = source.head(_USUAL_HEADER)
    text = text if re.search(rb"\A[#A-Z][ -~\t\r\n]*\nDATA binary\w*\r?\n", text) else source.utf8
    last = _DATA_LINE.search(text, 0, _LONGEST_HEADER)
    if not last:
        raise source.error("the file is cut short, or is no PCD file: its header has no DATA line")
    with source.place("the header"):
        fields, count = _header(text[: last.start()].decode(errors="replace"))
    # Binary data may start with a line feed, so the header's last line is taken to end as the one before it does.
    start = last.end() + (2 if text[: last.start()].endswith(b"\r\n") else 1)
    readers = {b"ascii": _text_columns, b"binary": _binary_columns, b"binary_compressed": _compressed_columns}
    if last[1].lower() not in readers:
        raise source.error(
            f"DATA is ascii, binary or binary_compressed, not {quoted(last[1])}", source.line_at(start - 2)
        )
    found = readers[last[1].lower()](source, fields, count, start) if count else []
    columns = {name: column for (name, _, _), column in zip(fields, found, strict=False)}
    if count and not {"x", "y", "z"} <= set(columns):
        raise source.error("the FIELDS line needs x, y and z")
    return Scene(root=_node(source.name, columns))


def _header(text: str) -> tuple[list[Field], int]:
    lines = {words[0].upper(): words[1:] for line in text.splitlines() if (words := line.partition("#")[0].split())}
    names = [name.lower() for name in lines.get("COLUMNS") or lines["FIELDS"]]
    sizes, types, counts = (
        lines.get(key, [usual] * len(names)) for key, usual in (("SIZE", "4"), ("TYPE", "F"), ("COUNT", "1"))
    )
    if not len(names) == len(sizes) == len(types) == len(counts) > 0:
        raise ValueError("FIELDS, SIZE, TYPE and COUNT must be equally long")
    kinds = [kind.lower() + size for kind, size in zip(types, sizes, strict=True)]
    if wrong := next((kind for kind in kinds if not re.fullmatch("[iu][1248]|f[248]", kind)), None):
        raise ValueError(f"there is no TYPE and SIZE {quoted(wrong)}")
    count = int(lines["POINTS"][0]) if "POINTS" in lines else int(lines["WIDTH"][0]) * int(lines.get("HEIGHT", "1")[0])
    if count < 0 or min(map(int, counts)) < 1:
        raise ValueError("POINTS and COUNT must be positive")
    return [(name, np.dtype(f"<{kind}"), int(n)) for name, kind, n in zip(names, kinds, counts, strict=True)], count


def _node(name: str, columns: dict[str, Array]) -> Node:
    if not columns:
        return Node(name)
    positions = side_by_side([columns[axis] for axis in "xyz"])
    # A depth camera marks the pixels that saw nothing with NaN.
    rows = slice(None) if np.isfinite(positions).all() else np.isfinite(positions).all(axis=1)

    def stacked(*names: str) -> Array | None:
        return side_by_side([columns[name] for name in names])[rows] if set(names) <= set(columns) else None

    colors = stacked("r", "g", "b")
    colors = None if colors is None else unit_colors(colors)
    if (packed := columns.get("rgb", columns.get("rgba"))) is not None and packed.itemsize == 4:
        colors = side_by_side(list(packed[rows, None].view(np.uint8).T[2::-1]))
    intensities = columns["intensity"][rows] if "intensity" in columns else None
    return node_of(name, [cloud(positions[rows], colors, intensities, stacked("normal_x", "normal_y", "normal_z"))])


def _text_columns(source: Source, fields: list[Field], count: int, start: int) -> list[Array]:
    table = scan(source, start=min(start - 1, len(source.utf8)))
    rows = np.arange(min(count, len(table.keys)))
    if table.keys[rows].any():
        raise table.fault(int((table.keys != 0).argmax()), "the data is lines of numbers")
    *places, width = accumulate((values for _, _, values in fields), initial=0)
    block = table.columns(rows, width, "a point") if len(rows) else np.zeros(0)
    if len(rows) < count:
        cause = f"the file is cut short: it holds {len(rows):,} of {count:,} points"
        raise source.error(cause, source.line_at(len(table.text) - 1))
    if (wider := table.counts[rows] > width).any():
        raise table.fault(int(wider.argmax()), f"a point needs {width} numbers")
    if table.counts[count:].any():
        source.warn("the lines from here on are left out: the header does not count them", table.line_number(count))
    return [_typed(block[:, place], name, kind) for place, (name, kind, _) in zip(places, fields, strict=True)]


def _typed(values: Array, name: str, kind: "np.dtype[np.generic]") -> Array:
    """A packed colour is written as the float that has its bits, or as an integer although its TYPE is F."""
    is_whole = name in ("rgb", "rgba") and values.min() >= 0 and values.max() < 2**32 and not (values % 1).any()
    return values.astype(np.uint32 if is_whole else kind)


def _binary_columns(source: Source, fields: list[Field], count: int, start: int) -> list[Array]:
    *places, size = _places(fields)
    if (room := len(data := bytes_of(source)) - start) < size * count:
        raise source.error(f"the file is cut short: it holds {max(room, 0) // size:,} of {count:,} points")
    return [
        np.ndarray(count, kind, data, start + place, (size,))
        for place, (_, kind, _) in zip(places, fields, strict=True)
    ]


def _compressed_columns(source: Source, fields: list[Field], count: int, start: int) -> list[Array]:
    packed_size, size = (int.from_bytes(source.data[at : at + 4], "little") for at in (start, start + 4))
    if start + 8 + packed_size > len(source.data):
        raise source.error(f"the file is cut short, at byte {len(source.data):,}")
    # The library leaves out the padding that its header calls _.
    if size != _places(fields)[-1] * count:
        fields = [(name, kind, 0 if name == "_" else values) for name, kind, values in fields]
    *places, record = _places(fields)
    if size != record * count:
        raise source.error(f"the data unpacks to {size:,} bytes, where {count:,} points need {record * count:,}")
    source.budget.spend(size, f"{count:,} points")
    data = np.empty(size, np.uint8)
    if _unpack_lzf(np.frombuffer(source.data, np.uint8, packed_size, start + 8), data) != size:
        raise source.error("its compressed data is damaged")
    return [
        np.ndarray(count if values else 0, kind, data, place * count, (kind.itemsize * values,))
        for place, (_, kind, values) in zip(places, fields, strict=True)
    ]


def _places(fields: list[Field]) -> list[int]:
    """The byte at which each field starts in a point, and last the size of a point."""
    return list(accumulate((kind.itemsize * values for _, kind, values in fields), initial=0))


@kernel
def _unpack_lzf(packed: U8, out: U8) -> int:
    """Runs of literal bytes, and copies of earlier output. Returns how many bytes came out, or −1."""
    at = done = 0
    while at < len(packed):
        control = int(packed[at]) & 255
        length, at = control >> 5, at + 1
        if length == 0:
            length, origin, start = control + 1, packed, at
            at += length
            if at > len(packed):
                return -1
        else:
            if at + (length == 7) >= len(packed):
                return -1
            if length == 7:
                length, at = length + packed[at], at + 1
            length, origin, start = length + 2, out, done - 1 - ((control & 31) << 8 | packed[at])
            at += 1
        if start < 0 or done + length > len(out):
            return -1
        for step in range(length):
            out[np.uint64(done + step)] = origin[np.uint64(start + step)]
        done += length
    return done
