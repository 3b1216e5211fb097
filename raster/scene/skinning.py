"""Linear blend skinning (Magnenat-Thalmann, Laperrière and Thalmann, 1988), of many meshes in one pass."""

from collections.abc import Sequence

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.jit.kernel import device, kernel
from raster.jit.types import F32, F64, I32, F32x2, I64x2
from raster.scene.mesh import Mesh
from raster.scene.packs import Pack, moved_together, packs_of
from raster.scene.rig import Rig

Row = tuple[float, float, float, float]
_NONE = np.empty((0, 4), np.float32)


def skinned(meshes: Sequence[Mesh], rigs: Sequence[Rig], palettes: Array, first_joints: Array) -> dict[int, Mesh]:
    """By their positions in `meshes`. Each takes its joints' (3, 4) matrices from `palettes`, from its first on."""
    shapes: dict[int, Mesh] = {}
    for members, pack in packs_of(meshes, lambda mesh: (mesh.normals is None, mesh.tangents is None)):
        indices = members.tolist()
        moved = _skin_pack(pack, [rigs[index] for index in indices], palettes, first_joints[members])
        shapes.update(zip(indices, moved, strict=True))
    return shapes


def _skin_pack(pack: Pack, rigs: list[Rig], palettes: Array, first_joints: Array) -> list[Mesh]:
    numbers: dict[Rig, int] = {}
    which = [numbers.setdefault(rig, len(numbers)) for rig in rigs]
    spans, starts, joints, weights = _influences(*numbers)
    jobs = np.column_stack([pack.vertex_starts[:-1], spans[which], first_joints])
    # The kernel works in place, and joining several has already copied them.
    one, is_alone = pack.meshes[0], len(pack.meshes) == 1
    vertices = pack.joined("vertices").astype(np.float32, copy=is_alone)
    normals = None if one.normals is None else pack.joined("normals").astype(np.float32, copy=is_alone)
    tangents = None if one.tangents is None else pack.joined("tangents").astype(np.float32, copy=is_alone)
    directions = [_NONE if each is None else each for each in (normals, tangents)]
    _skin(jobs, starts, joints, weights, palettes.ravel(), vertices, *directions)
    return moved_together(pack, vertices, normals, tangents)


@memoized(keep=4)
def _influences(*rigs: Rig) -> tuple[Array, Array, Array, Array]:
    """Each rig's first row and how many vertices it weights; and the rigs' starts, joints and weights, joined."""
    counts, skipped = np.array([len(rig.starts) for rig in rigs]), np.cumsum([0, *(len(rig.joints) for rig in rigs)])
    return (
        np.column_stack([np.cumsum(counts) - counts, counts - 1]),
        np.concatenate([rig.starts + before for rig, before in zip(rigs, skipped.tolist(), strict=False)]),
        np.concatenate([rig.joints for rig in rigs]),
        np.concatenate([rig.weights for rig in rigs]),
    )


@device
def _plus(row: Row, palette: F64, at: int, weight: float) -> Row:
    x, y, z, w = row
    cells = palette[np.uint64(at) :]
    return (
        x + weight * cells[0],
        y + weight * cells[1],
        z + weight * cells[2],
        w + weight * cells[3],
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
    jobs: I64x2,
    starts: I32,
    joints: I32,
    weights: F32,
    palettes: F64,
    vertices: F32x2,
    normals: F32x2,
    tangents: F32x2,
) -> None:
    """A job has a mesh's first vertex, its first row of `starts` and their number, and its first joint."""
    for job in range(len(jobs)):
        first, first_start, weighted, first_joint = jobs[job, 0], jobs[job, 1], jobs[job, 2], jobs[job, 3]
        for vertex in range(np.uint64(first), np.uint64(first + weighted)):
            # Blend the joints' matrices.
            a = b = c = (0.0, 0.0, 0.0, 0.0)
            total, row = 0.0, first_start + np.int64(vertex) - first
            for influence in range(np.uint32(starts[row]), np.uint32(starts[row + 1])):
                at, weight = 12 * (first_joint + joints[influence]), np.float64(weights[influence])
                a, b, c = (
                    _plus(a, palettes, at, weight),
                    _plus(b, palettes, at + 4, weight),
                    _plus(c, palettes, at + 8, weight),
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
