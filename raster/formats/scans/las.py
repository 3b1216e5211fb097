"""LAS 1.0 to 1.4, and LAZ, whose records `lazrs` unpacks. A record starts alike in every format."""

import io
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from raster.arrays import Array
from raster.extras import how_to_install, is_installed
from raster.formats.common.bulk import bytes_of
from raster.formats.common.clouds import cloud, side_by_side
from raster.formats.common.parts import node_of
from raster.formats.source import Source
from raster.scene.scene import Scene

_SIZES = (20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67)
"""The least bytes in a record of each format."""
_COLORS_AT = {2: 20, 3: 28, 5: 28, 7: 30, 8: 30, 10: 30}
_LASZIP, _GEO_KEYS, _WKT = (b"laszip encoded", 22204), (b"LASF_Projection", 34735), (b"LASF_Projection", 2112)
_LINEAR_UNITS_KEY = 3076
_UNITS = {9001: 1.0, 9002: 0.3048, 9003: 1200 / 3937}
_POINT_BYTES = 32
_BATCH_BYTES = 32 << 20


@dataclass(frozen=True)
class _Layout:
    start: int
    form: int
    size: int
    count: int


def read(source: Source) -> Scene:
    if source.head(4) != b"LASF":
        raise source.error("a LAS or LAZ file starts with 'LASF'")
    data = bytes_of(source)
    header_size = int.from_bytes(data[94:96], "little")
    if len(data) < max(header_size, 227):
        raise source.error("the file is cut short, in its header")
    start, _, form, size, count = struct.unpack_from("<IIBHI", data, 96)
    if data[25] >= 4 and header_size >= 255:
        count = struct.unpack_from("<Q", data, 247)[0] or count
    layout, records = _Layout(start, form & 0x3F, size, count), dict(_variable_records(data, header_size))
    if layout.form >= len(_SIZES) or size < _SIZES[layout.form]:
        raise source.error(f"there is no point format {layout.form} with records of {size} bytes")
    if not form & 0x80 and start + size * count > len(data):
        raise source.error(f"the file is cut short: it holds {max(0, len(data) - start) // size:,} of {count:,} points")
    source.budget.spend(_POINT_BYTES * count, f"{count:,} points")
    if form & 0x80:
        if not is_installed("scans"):
            raise source.error(how_to_install("scans", "LAZ"))
        from raster.formats.common.guard import guarded

        steps, intensities, colors = guarded(_unpacked, source, layout, records.get(_LASZIP, b""))
    else:
        steps, intensities, colors = _columns(memoryview(data)[start:], layout, count)
    positions = side_by_side(list(steps.T), np.float64, np.frombuffer(data, "<f8", 6, 131).reshape(2, 3))
    mesh = cloud(positions, _color_bytes(colors) if colors.size else None, intensities)
    scene = Scene(root=node_of(source.name, [mesh]))
    scene.metres_per_unit = _metres_per_unit(records)
    return scene


def _variable_records(data: bytes | memoryview, at: int) -> Iterator[tuple[tuple[bytes, int], bytes]]:
    start, count = struct.unpack_from("<II", data, 96)
    while count and at + 54 <= min(start, len(data)):
        user, number, size = struct.unpack_from("<2x16sHH", data, at)
        yield (user.partition(b"\0")[0], number), bytes(data[at + 54 : at + 54 + size])
        at, count = at + 54 + size, count - 1


def _columns(records: memoryview, layout: _Layout, count: int) -> tuple[Array, Array, Array]:
    """Views of the positions (n, 3), the intensities (n,) and the colours (n, 3 or 0)."""
    rows = np.frombuffer(records, np.uint8, count * layout.size).reshape(count, layout.size)
    at = _COLORS_AT.get(layout.form, 0)
    return rows[:, :12].view("<i4"), rows[:, 12:14].view("<u2")[:, 0], rows[:, at : at and at + 6].view("<u2")


def _color_bytes(colors: Array) -> Array:
    """The standard asks for 16 bits, and many writers use only the low 8."""
    halves = [channel[:, None].view(np.uint8) for channel in colors.T]
    high = int(any(pairs[::step, 1].any() for step in (1024, 1) for pairs in halves))
    return side_by_side([pairs[:, high] for pairs in halves])


def _unpacked(source: Source, layout: _Layout, recipe: bytes) -> tuple[Array, ...]:
    import lazrs

    if lazrs.LazVlr(recipe).item_size() != layout.size:
        raise source.error("the header and the LASzip record disagree on the size of a point")
    stream = io.BytesIO(source.data)
    stream.seek(layout.start)
    wanted = lazrs.SELECTIVE_DECOMPRESS_Z | lazrs.SELECTIVE_DECOMPRESS_INTENSITY | lazrs.SELECTIVE_DECOMPRESS_RGB
    # The oldest compressor, number 1, writes no chunks to share among the cores.
    kind = lazrs.LasZipDecompressor if recipe[0] == 1 else lazrs.ParLasZipDecompressor
    decompressor = kind(stream, recipe, lazrs.DecompressionSelection(wanted))
    records = np.empty(min(layout.count * layout.size, _BATCH_BYTES), np.uint8).data
    columns = [np.empty((layout.count, *part.shape[1:]), part.dtype, "F") for part in _columns(records, layout, 0)]
    for first in range(0, layout.count, step := _BATCH_BYTES // layout.size):
        count = min(step, layout.count - first)
        decompressor.decompress_many(records[: count * layout.size])
        for column, part in zip(columns, _columns(records, layout, count), strict=True):
            column[first : first + count] = part
    return tuple(columns)


def _metres_per_unit(records: dict[tuple[bytes, int], bytes]) -> float | None:
    """From the map projection, which is in well-known text or in GeoTIFF's keys."""
    projection = records.get(_WKT, b"").partition(b"VERT")[0]
    units = re.findall(rb'UNIT\["(?i:[^"]{0,30}(?:met(?:er|re)|foot|feet)[^"]{0,30})", *(\d\.?\d*)', projection)
    if units and b"PROJ" in projection:
        return float(units[-1]) or None
    keys = records.get(_GEO_KEYS, b"")
    values = {key: value for key, _, _, value in struct.iter_unpack("<4H", keys[: len(keys) // 8 * 8])}
    return _UNITS.get(values.get(_LINEAR_UNITS_KEY, 0))
