"""Structured grids, of which only the points and cells on the outside are ever made."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from raster.arrays import Array
from raster.formats.common.budget import Budget
from raster.formats.vtk.cells import POLYGONS, Cells
from raster.formats.vtk.dataset import Dataset

_FACE_BYTES = 200


def fill_with_grid(dataset: Dataset, shape: list[int], place: Callable[[Array], Array], budget: Budget) -> None:
    """`shape` counts the points along x, y and z. `place` turns (n, 3) steps along those into positions."""
    x, y, z = shape
    if min(shape) < 1:
        raise ValueError("DIMENSIONS must be 1 or more")
    budget.spend(_FACE_BYTES * (x * y + y * z + z * x), f"a grid of {x}×{y}×{z}")
    sides = list(_sides(shape))
    faces, owners = (np.concatenate(parts) for parts in zip(*sides, strict=True))
    dataset.rows, corners = np.unique(faces.reshape(-1), return_inverse=True)
    dataset.points = place(np.stack(np.unravel_index(dataset.rows, shape, order="F"), axis=1))
    dataset.groups = [Cells(POLYGONS, corners, np.full(len(faces), faces.shape[1]), owners)]
    dataset.cell_count = math.prod(max(count - 1, 1) for count in shape)


def _sides(shape: list[int]) -> Iterator[tuple[Array, Array]]:
    """The faces of each side, with their cells. A flat grid has one side, and a row of points has lines."""
    cells = [max(count - 1, 1) for count in shape]
    point_steps, cell_steps = np.cumprod([1, *shape[:2]]), np.cumprod([1, *cells[:2]])
    if sorted(shape)[1] == 1:
        yield np.arange(max(cells))[:, None] + np.arange(min(2, max(shape))), np.arange(max(cells))
    for axis in range(3):
        u, v = (axis + 1) % 3, (axis + 2) % 3
        if shape[u] > 1 and shape[v] > 1:
            steps = np.indices((cells[u], cells[v])).reshape(2, -1).T
            ring = np.array([0, point_steps[u], point_steps[u] + point_steps[v], point_steps[v]])
            faces, owners = (steps @ point_steps[[u, v]])[:, None] + ring, steps @ cell_steps[[u, v]]
            yield faces + (shape[axis] - 1) * point_steps[axis], owners + (cells[axis] - 1) * cell_steps[axis]
            if shape[axis] > 1:
                yield faces[:, ::-1], owners
