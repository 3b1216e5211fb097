"""Linear blend skinning (Magnenat-Thalmann, Laperrière and Thalmann, 1988)."""

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.types import F32, F64, I32, F32x2
from raster.scene.rig import Rig

Row = tuple[float, float, float, float]
_NONE = np.empty((0, 4), np.float32)


def skinned(
    vertices: Array, normals: Array | None, tangents: Array | None, rig: Rig, palette: Array
) -> tuple[Array, Array | None, Array | None]:
    """Each vertex moved by the weighted mean of its joints' (j, 3, 4) matrices."""
    if rig.joint_count > len(palette):
        raise ValueError(f"a mesh follows joint {rig.joint_count - 1}, but its node's skin has only {len(palette)}")
    moved = vertices.astype(np.float32)
    normals, tangents = (None if each is None else each.copy() for each in (normals, tangents))
    directions = (_NONE if each is None else each for each in (normals, tangents))
    _skin(rig.starts, rig.joints, rig.weights, palette.ravel(), moved, *directions)
    return moved, normals, tangents


@device
def _plus(row: Row, palette: F64, at: int, weight: float) -> Row:
    x, y, z, w = row
    return (
        x + weight * palette[at],
        y + weight * palette[at + 1],
        z + weight * palette[at + 2],
        w + weight * palette[at + 3],
    )


@device
def _transform(values: F32x2, index: int, matrix: tuple[Row, Row, Row], w: float, scale: float) -> None:
    x, y, z = values[index, 0], values[index, 1], values[index, 2]
    a, b, c = matrix
    values[index, 0] = (a[0] * x + a[1] * y + a[2] * z + a[3] * w) * scale
    values[index, 1] = (b[0] * x + b[1] * y + b[2] * z + b[3] * w) * scale
    values[index, 2] = (c[0] * x + c[1] * y + c[2] * z + c[3] * w) * scale


@device
def _cross(a: Row, b: Row) -> Row:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0], 0.0


@kernel
def _skin(
    starts: I32, joints: I32, weights: F32, palette: F64, vertices: F32x2, normals: F32x2, tangents: F32x2
) -> None:
    for vertex in range(len(starts) - 1):
        # Blend the joints' matrices.
        a = b = c = (0.0, 0.0, 0.0, 0.0)
        total = 0.0
        for influence in range(starts[vertex], starts[vertex + 1]):
            at, weight = 12 * joints[influence], np.float64(weights[influence])
            a, b, c = (
                _plus(a, palette, at, weight),
                _plus(b, palette, at + 4, weight),
                _plus(c, palette, at + 8, weight),
            )
            total += weight
        if total == 0:
            continue
        # A point and a tangent go by that matrix, and a normal by its cofactors.
        _transform(vertices, vertex, (a, b, c), 1.0, 1 / total)
        if len(normals):
            _transform(normals, vertex, (_cross(b, c), _cross(c, a), _cross(a, b)), 0.0, 1.0)
        if len(tangents):
            _transform(tangents, vertex, (a, b, c), 0.0, 1 / total)
