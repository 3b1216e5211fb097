"""Skinned meshes, in the pose that their joints have in the file."""

from dataclasses import replace

import numpy as np

from raster.arrays import Array, Matrix
from raster.formats.common.budget import Budget
from raster.formats.common.parts import Vertices

_MATRICES_AT_ONCE = 1 << 17


def seen_from(holder: Matrix, joints: Array) -> Array:
    """Only its joints place a skinned mesh, so the world matrix of the node that holds it is undone."""
    return np.linalg.inv(holder) @ joints if np.linalg.det(holder) else joints


def skinned(vertices: Vertices, bones: Array, weights: Array, joints: Array, budget: Budget) -> Vertices:
    """Each vertex moved by the weighted mean of its joints. `bones` and `weights` are (n, k), `joints` (j, 4, 4)."""
    budget.spend(4 * vertices.positions.nbytes, "this skin")
    positions = vertices.positions.astype(np.float64)
    normals = None if vertices.normals is None else vertices.normals.copy()
    step = 1 + _MATRICES_AT_ONCE // bones.shape[1]
    for start in range(0, len(positions), step):
        rows = slice(start, start + step)
        blend = np.einsum("vj,vjab->vab", weights[rows], joints[bones[rows]])
        blend[blend[:, 3, 3] == 0] = np.eye(4)
        linear = blend[:, :3, :3]
        positions[rows] = (np.einsum("vab,vb->va", linear, positions[rows]) + blend[:, :3, 3]) / blend[:, 3, 3:]
        if normals is not None:
            normals[rows] = np.einsum("vab,vb->va", linear, normals[rows])
    return replace(vertices, positions=positions, normals=normals)
