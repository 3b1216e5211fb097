"""The directions that probes look in: half as the environment's light is spread, and half evenly, for what bounces."""

import math

import numpy as np

from raster.arrays import Array
from raster.pipeline.light.environment import Environment
from raster.pipeline.light.prefilter import octahedral_directions, texel_directions
from raster.pipeline.light.sampling import radical_inverse


def probe_directions(environment: Environment, numbers: Array) -> tuple[Array, Array, Array]:
    """Those at these places in Halton's sequence: (n, 3) directions, (n, 3) radiances, and one over each's density."""
    image = environment.coarse.astype(float)
    side, solid_angles = len(image), texel_directions(len(image))[1]
    power = image.sum(axis=2) * solid_angles
    chances = (power / (power.sum() or 1) + solid_angles / (4 * math.pi)) / (1 + power.any())
    # A row by its share of the whole, and then a column by its share of that row.
    rows, down = _inverted(np.broadcast_to(chances.sum(axis=1), (len(numbers), side)), radical_inverse(numbers + 1, 2))
    columns, across = _inverted(chances[rows], radical_inverse(numbers + 1, 3))
    directions = octahedral_directions((columns + across) * 2 / side - 1, (rows + down) * 2 / side - 1)[0]
    return directions, image[rows, columns], solid_angles[rows, columns] / chances[rows, columns]


def _inverted(chances: Array, values: Array) -> tuple[Array, Array]:
    """For rows of chances, and a value from 0 to 1 for each: the cell that it falls in, and how far along."""
    ends, each = np.cumsum(chances, axis=1), np.arange(len(values))
    targets = values * ends[:, -1]
    cells = np.minimum((ends <= targets[:, None]).sum(axis=1), chances.shape[1] - 1)
    return cells, 1 - (ends[each, cells] - targets) / chances[each, cells]
