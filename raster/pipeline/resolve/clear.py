"""Clear: the frame's arrays as they are where nothing is drawn. Whole rows fill several times faster than tiles do."""

import contextlib
import functools
from collections.abc import Iterator

import numpy as np

from raster.arrays import Array
from raster.jit.threads import core_count, start_beside
from raster.options import Options
from raster.pipeline.resolve.background import background_rows

_NOTHING = {"depth": np.inf, "ids": -1, "triangles": -1, "normals": 0}
_WORTH_A_THREAD = 3_000_000
"""Bytes."""


@contextlib.contextmanager
def clearing(arrays: dict[str, Array], options: Options) -> Iterator[None]:
    """They are clear when the block ends. Other threads see to large ones meanwhile."""
    has_threads, started = (options.threads or core_count()) > 1, []
    for name, array in arrays.items():
        if name == "color":
            words = background_rows(options.background, len(array))[1]
            fill = functools.partial(np.copyto, array.view(np.int32), words[:, None, None])
        else:
            fill = functools.partial(np.copyto, array, _NOTHING[name])
        if has_threads and array.nbytes > _WORTH_A_THREAD:
            started.append(start_beside(fill))
        else:
            fill()
    try:
        yield
    finally:
        for each in started:
            each.result()
