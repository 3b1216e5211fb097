"""GIF89a with one palette, each frame holding only what has changed."""

import math
import struct
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from raster.arrays import Array
from raster.output.atomic import atomic_write
from raster.output.dither import CLEAR, Ditherer, screen_door
from raster.output.lzw import Compressor
from raster.output.pacing import Pacer
from raster.output.palette import VISIBLE, choose_palette
from raster.output.pixels import Encode, box_around, rgba_copy, words

_SHORTEST, _LONGEST = 2, 0xFFFF
"""Delays, in hundredths of a second."""
_KEEP, _ERASE = 1, 2
"""What the decoder does with a frame before it draws the next."""
_LOOP_FOREVER = b"\x21\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
_PALETTE_AT = 13
_SPOOLED_PREVIEWS = 24


@contextmanager
def gif_encoder(path: Path, fps: float, previews: Iterable[Array] | None) -> Iterator[Encode]:
    with atomic_write(path) as file:
        if previews is not None:
            stream = _Stream(file, fps, map(rgba_copy, previews))
            yield stream.add
        else:
            # Beside the output, since the system's temporary folder is often held in memory.
            with tempfile.TemporaryFile(dir=Path(file.name).parent) as scratch:
                spool = _Spool(scratch)
                yield spool.add
                step = math.ceil(len(spool.entries) / _SPOOLED_PREVIEWS)
                stream = _Stream(file, fps, (rgba for rgba, _ in spool.replay(step)))
                for rgba, periods in spool.replay():
                    stream.add(rgba, periods)
        stream.finish()


class _Spool:
    """Frames that wait on disk until their palette is known."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.entries: list[tuple[int, int, tuple[int, ...], int]] = []

    def add(self, rgba: Array, periods: int) -> None:
        self.entries.append((self._file.tell(), self._file.write(zlib.compress(rgba.data, 1)), rgba.shape, periods))

    def replay(self, step: int = 1) -> Iterator[tuple[Array, int]]:
        for start, length, shape, periods in self.entries[::step]:
            self._file.seek(start)
            yield np.frombuffer(zlib.decompress(self._file.read(length)), np.uint8).reshape(shape), periods


class _Stream:
    def __init__(self, file: BinaryIO, fps: float, previews: Iterable[Array]) -> None:
        self._file, self._pacer = file, Pacer(self._write, fps, 100, _SHORTEST)
        self._ditherer, self._compressor = Ditherer(choose_palette(map(screen_door, previews))), Compressor()
        self._has_begun = False

    def add(self, rgba: Array, periods: int) -> None:
        self._pacer.add(screen_door(rgba), periods)

    def finish(self) -> None:
        self._pacer.finish()
        self._file.write(b";")
        self._file.seek(_PALETTE_AT)
        self._file.write(self._ditherer.palette.tobytes())

    def _begin(self, rgba: Array) -> None:
        screen = struct.pack("<6sHHBBx", b"GIF89a", rgba.shape[1], rgba.shape[0], 0xF7, CLEAR)
        self._file.write(screen + bytes(3 * 256) + _LOOP_FOREVER)
        self._has_begun, self._starts_with_holes = True, _has_holes(rgba)
        # The last frame written, as colours and as indices, and what the decoder will draw the next one over.
        self._written = np.zeros_like(rgba)
        self._indices = np.full(rgba.shape[:2], CLEAR, np.uint8)
        self._canvas = self._indices.copy()

    def _write(self, rgba: Array, delay: int, following: Array | None) -> None:
        """Only erasing makes a pixel transparent again, so a frame before one with holes covers all that it shows."""
        if is_first := not self._has_begun:
            self._begin(rgba)
        indices, erase = self._indices, self._starts_with_holes if following is None else _has_holes(following)
        slack = self._ditherer.update(indices, rgba, self._written)
        box = box_around(np.ones_like(indices) if is_first else indices != (CLEAR if erase else self._canvas))
        # An opaque first frame names no transparent index, or some decoders would give the whole animation alpha.
        flags = (_ERASE if erase else _KEEP) << 2 | (not is_first or erase or self._starts_with_holes)
        self._written = rgba
        control = struct.pack("<3sBHBx", b"\x21\xf9\x04", flags, min(delay, _LONGEST), CLEAR)
        place = struct.pack("<c4Hx", b",", box[1].start, box[0].start, *indices[box].shape[::-1])
        self._compressor.use_palette(self._ditherer.palette)
        data = self._compressor.image_data(indices[box], words(rgba)[box], slack[box], self._canvas[box])
        self._file.write(control + place + data)
        self._canvas[:] = CLEAR if erase else indices


def _has_holes(rgba: Array) -> bool:
    return bool(words(rgba).min() < VISIBLE)
