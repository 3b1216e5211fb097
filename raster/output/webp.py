"""Animated WebP. Pillow compresses each frame, and the container is written here, since Pillow's holds every frame.

The layout is that of Google's "WebP Container Specification".
"""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from raster.arrays import Array
from raster.output.atomic import atomic_write
from raster.output.pacing import Pacer
from raster.output.pixels import Encode, box_around, is_opaque, words
from raster.output.stills import settings_for

_LONGEST_SIDE = 16_383
_SHORTEST, _LONGEST = 11, 0xFFFFFF
"""Delays, in milliseconds."""
_ANIMATED, _HAS_ALPHA = 0x02, 0x10
_REPLACES = 0x02
"""A frame's flag: its pixels take the place of those below, transparent or not."""


@contextmanager
def webp_encoder(path: Path, fps: float, quality: int | None = None) -> Iterator[Encode]:
    with atomic_write(path) as file:
        stream = _Stream(file, settings_for(".webp", quality) | {"method": 2})
        pacer = Pacer(stream.write, fps, 1000, _SHORTEST)
        yield pacer.add
        pacer.finish()
        stream.write_header()


class _Stream:
    def __init__(self, file: BinaryIO, settings: dict[str, Any]) -> None:
        self._file, self._settings = file, settings
        self._shown = np.zeros((0, 0), np.uint32)
        self._flags = _ANIMATED

    def write(self, rgba: Array, delay: int, _following: Array | None) -> None:
        if max(rgba.shape) > _LONGEST_SIDE:
            raise ValueError(f"a WebP picture is at most {_LONGEST_SIDE} pixels a side")
        is_first, before, self._shown = not self._shown.size, self._shown, words(rgba)
        if is_first:
            self.write_header()
        rows, columns = box_around(np.ones(rgba.shape[:2], bool) if is_first else self._shown != before)
        # Corners are stored halved.
        top, left = rows.start // 2, columns.start // 2
        part = rgba[2 * top : rows.stop, 2 * left : columns.stop]
        self._flags |= 0 if is_opaque(part) else _HAS_ALPHA
        place = _three_bytes(left, top, part.shape[1] - 1, part.shape[0] - 1, min(delay, _LONGEST))
        self._file.write(_chunk(b"ANMF", place + bytes([_REPLACES]) + _compressed(part, self._settings)))

    def write_header(self) -> None:
        """Once to make room, and again when the file's length is known."""
        length = max(0, self._file.tell() - 8)
        if length >= 1 << 32:
            raise ValueError("a WebP file is at most 4 GiB")
        canvas = struct.pack("<I", self._flags) + _three_bytes(self._shown.shape[1] - 1, self._shown.shape[0] - 1)
        self._file.seek(0)
        self._file.write(struct.pack("<4sI4s", b"RIFF", length, b"WEBP") + _chunk(b"VP8X", canvas))
        # A transparent background, and no end to the looping.
        self._file.write(_chunk(b"ANIM", bytes(6)))


def _compressed(rgba: Array, settings: dict[str, Any]) -> bytes:
    """The chunks that hold a still's colour and alpha."""
    buffer = io.BytesIO()
    Image.fromarray(rgba).save(buffer, **settings)
    chunks = buffer.getvalue()[12:]
    return chunks[18:] if chunks.startswith(b"VP8X") else chunks


def _chunk(name: bytes, data: bytes) -> bytes:
    return struct.pack("<4sI", name, len(data)) + data + bytes(len(data) % 2)


def _three_bytes(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)
