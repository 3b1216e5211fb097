"""What the columns after a point's x, y and z hold, where a file does not say."""

import numpy as np

from raster.arrays import Array


def guessed_columns(block: Array, first: int) -> dict[str, list[int]]:
    """From column `first` on: three of unit length are "normals", and three of bytes or fractions are "colors"."""
    sample = block[:: 1 + len(block) // 1000]
    columns = {}
    free = list(range(first, min(block.shape[1], first + 9)))
    for what, fits in (("normals", _are_normals), ("colors", _are_colors)):
        trios = [[start, start + 1, start + 2] for start in free if {start + 1, start + 2} <= set(free)]
        # Scanners write an intensity before the colour; alpha after it would be the same on every line.
        if what == "colors" and len(free) == 4 and np.ptp(sample[:, free[-1]]) > 0:
            trios.reverse()
        if trio := next((trio for trio in trios if fits(sample[:, trio])), None):
            columns[what], free = trio, [column for column in free if column not in trio]
    return columns


def _are_normals(values: Array) -> bool:
    """Pure red, green and blue have unit length too, and are taken for colours."""
    lengths = np.linalg.norm(values, axis=1)
    is_pure = np.isin(values, (0, 1)).all() and np.ptp(values, axis=0).any()
    return bool(np.mean(np.abs(lengths - 1) < 0.02) > 0.9 and not is_pure)


def _are_colors(values: Array) -> bool:
    return bool(values.min() >= 0 and (values.max() <= 1 or (values.max() < 65_536 and (values % 1 == 0).all())))
