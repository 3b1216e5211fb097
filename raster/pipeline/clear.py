"""Clear: the frame's arrays as they are where nothing is drawn. Whole rows fill several times faster than tiles do."""

import numpy as np

from raster.arrays import Array
from raster.jit.threads import core_count, run_parallel
from raster.options import Options
from raster.pipeline.background import background_rows

_NOTHING = {"depth": np.inf, "ids": -1, "triangles": -1, "normals": 0}
_BYTES_PER_THREAD = 3_000_000


def clear(arrays: dict[str, Array], options: Options) -> None:
    height = options.size[1]
    worth = 1 + sum(array.nbytes for array in arrays.values()) // _BYTES_PER_THREAD
    threads = min(options.threads or core_count(), worth)

    def clear_rows(part: int) -> None:
        rows = slice(height * part // threads, height * (part + 1) // threads)
        for name, array in arrays.items():
            if name == "color":
                array[rows].view(np.int32)[..., 0] = background_rows(options.background, height)[1][rows, None]
            else:
                array[rows] = _NOTHING[name]

    run_parallel(clear_rows, threads)
