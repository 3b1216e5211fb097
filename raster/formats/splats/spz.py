"""Niantic's SPZ: a stream of bytes for each attribute. Versions 1 to 3 are one gzip, and 4 has a zstd frame each."""

import gzip
import struct
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from raster.arrays import Array
from raster.formats.common.bulk import in_blocks
from raster.formats.common.frames import unpacked_frame
from raster.formats.common.parts import node_of
from raster.formats.source import Source
from raster.formats.splats.packing import SPLAT_BYTES, ZEROTH_HARMONIC, smallest_three
from raster.scene.scene import Scene
from raster.scene.splats import Splats

_HEADER = struct.Struct("<4sIIBBBB")
_NEWEST = 4
_COLOR_SCALE = 0.15
_ANTIALIASED = 1
_BYTES = np.arange(256, dtype=np.float32)


def read(source: Source) -> Scene:
    try:
        with source.open() as file:
            splats = _splats(source, (gzip.GzipFile(fileobj=file) if source.head(2) == b"\x1f\x8b" else file))
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise source.error(
            "the file is cut short" if isinstance(error, EOFError) else "its compressed data is damaged"
        ) from None
    return Scene(root=node_of(source.name, [splats]))


def _splats(source: Source, stream: Any) -> Splats:
    def take(size: int) -> memoryview:
        if stream.readinto(data := np.empty(size, np.uint8).data) < size:
            raise EOFError
        return data

    magic, version, count, degree, fraction_bits, flags, frames = _HEADER.unpack(take(_HEADER.size))
    if magic != b"NGSP":
        raise source.error("an SPZ file starts with 'NGSP'")
    if not 1 <= version <= _NEWEST or degree > 4:
        raise source.error(f"it is SPZ version {version} with harmonics of degree {degree}; each is read up to 4")
    terms = degree * (degree + 2)
    source.budget.spend(count * (SPLAT_BYTES + 12 * terms), f"{count:,} splats")
    widths = [6 if version == 1 else 9, 1, 3, 3, 3 if version < 3 else 4, 3 * terms]
    sizes = [count * width for width in widths]
    streams: Sequence[Any] = _frames(source, take, frames, sizes) if version >= 4 else [take(size) for size in sizes]
    # gzip checks its sum only at the end.
    stream.read(1)
    records = [np.frombuffer(data, np.uint8).reshape(count, width) for data, width in zip(streams, widths, strict=True)]
    arrays = in_blocks(count, lambda block: _decoded(fraction_bits, *(rows[block] for rows in records)))
    return Splats(*arrays, antialiased=bool(flags & _ANTIALIASED), copy=False, quiet=True)


def _decoded(fraction_bits: int, *records: Array) -> list[Array]:
    centres, alphas, colors, scales, rotations, bands = records
    harmonics = (bands[:, :45] - np.float32(128)) * np.float32(1 / 128)
    return [
        centres.view("<f2").astype(np.float32) if centres.shape[1] == 6 else _fixed_point(centres, fraction_bits),
        np.exp(_BYTES / 16 - 10).take(scales),
        _rotations(rotations),
        ((_BYTES / 255 - 0.5) * (ZEROTH_HARMONIC / _COLOR_SCALE) + 0.5).take(colors),
        alphas[:, 0] / np.float32(255),
        harmonics.reshape(len(bands), harmonics.shape[1] // 3, 3).transpose(0, 2, 1),
    ]


def _frames(source: Source, take: Callable[[int], memoryview], count: int, sizes: list[int]) -> list[bytes]:
    """A table gives each frame's size. An empty stream has none."""
    table_start = int.from_bytes(take(16)[:4], "little")
    if count < sum(map(bool, sizes)) or not 32 <= table_start <= source.size:
        raise source.error("its table of streams is damaged")
    take(table_start - 32)
    packed_sizes = iter([packed for packed, _ in struct.iter_unpack("<QQ", take(16 * count))])
    return [unpacked_frame("zstd", take(min(next(packed_sizes), source.size)), size) if size else b"" for size in sizes]


def _fixed_point(triples: Array, fraction_bits: int) -> Array:
    """Each is read with the byte before it, which the shift then drops as it carries the sign down."""
    words = np.ndarray(triples.size // 3, "<i4", b"\0" + triples.tobytes(), 0, (3,)) >> 8
    positions: Array = words.astype(np.float32).reshape(-1, 3) * np.float32(0.5**fraction_bits)
    return positions


def _rotations(packed: Array) -> Array:
    if packed.shape[1] == 4:
        sizes = np.arange(512) * (np.sqrt(0.5) / 511)
        return smallest_three(packed.view("<u4")[:, 0], np.concatenate([sizes, -sizes]))
    x, y, z = (_BYTES / 127.5 - 1).take(packed.T)
    return np.stack([x, y, z, np.sqrt(np.maximum(1 - x * x - y * y - z * z, 0))], axis=1)
