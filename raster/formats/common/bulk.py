"""Reading and decoding millions of records on every core."""

from collections.abc import Callable, Sequence

import numpy as np

from raster.arrays import Array
from raster.formats.source import Source
from raster.jit.threads import core_count, run_parallel

_BLOCK = 1 << 14
"""Records: few enough that the work stays in the cache."""
_STRETCH = 1 << 22
"""Bytes."""


def for_blocks(count: int, work: Callable[[slice], object], size: int) -> None:
    waiting = iter(starts := range(0, count, size))

    @np.errstate(all="ignore")
    def take_turns(_: int) -> None:
        for start in waiting:
            work(slice(start, min(start + size, count)))

    run_parallel(take_turns, min(core_count(), len(starts)) if count > 2 * size else 1)


def in_blocks(count: int, decode: Callable[[slice], Sequence[Array]]) -> Sequence[Array]:
    """As `decode` of every record."""
    if count <= _BLOCK:
        return decode(slice(0, count))
    arrays = [np.empty_like(part, shape=(count, *part.shape[1:])) for part in decode(slice(0, 2))]

    def work(block: slice) -> None:
        for array, part in zip(arrays, decode(block), strict=True):
            array[block] = part

    for_blocks(count, work, _BLOCK)
    return arrays


def bytes_of(source: Source) -> bytes | memoryview:
    """As `source.data`. A large file goes into numpy's memory, whose large pages fill three times as fast."""
    if not source.is_on_disk or (size := source.size) < _STRETCH:
        return source.data
    data = np.empty(size, np.uint8).data

    def read(stretch: slice) -> None:
        with source.open() as file:
            file.seek(stretch.start)
            if file.readinto(data[stretch]) < stretch.stop - stretch.start:  # type: ignore[attr-defined]
                raise source.error("the file was cut short while it was being read")

    for_blocks(size, read, _STRETCH)
    return data.toreadonly()
