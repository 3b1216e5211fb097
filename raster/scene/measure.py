"""Sizes and counts of a flattened scene."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from raster.arrays import Array, cross, frozen
from raster.caching import memoized
from raster.scene.flat import BLOCK, Flat
from raster.scene.mesh import Mesh
from raster.scene.packs import Pack, packs_of

_AXES = np.vstack([-np.eye(3), np.eye(3)])
_CORNERS = np.indices((2, 2, 2)).reshape(3, 8)
_CHUNK = 1 << 16
_ENCLOSED_AT_ONCE = 1024
_ROWS_KEPT = 8


@dataclass(frozen=True)
class Summary:
    """Counted over visible instances."""

    triangles: int
    lines: int
    points: int
    objects: int
    bounds: Array
    """(2, 3): the lowest and highest corner."""
    area: float


def summarize(flat: Flat) -> Summary:
    ids = flat.shown()
    counts = {3: 0, 2: 0, 1: 0}
    for mesh, uses in zip(flat.tree.meshes, np.bincount(flat.tree.mesh[ids]).tolist(), strict=False):
        counts[mesh.faces.shape[1]] += len(mesh.faces) * uses
    return Summary(counts[3], counts[2], counts[1], len(ids), bounds(flat), _area(flat, ids))


def bounds(flat: Flat, row: int = 0) -> Array:
    """(2, 3): the exact box around what is visible at and below a row. All zeros if nothing is."""
    return _bounds(flat, row).copy()


@memoized(keep=_ROWS_KEPT)
def _bounds(flat: Flat, row: int) -> Array:
    reach = support(flat, _AXES, row)
    return np.array([0.0 - reach[:3], reach[3:]])


def enclosure(flat: Flat, row: int = 0) -> Array:
    """(2, 3): the box round the instances' boxes at and below a row. Looser than `bounds`, but reads no vertex."""
    return _enclosure(flat, row)


@memoized(keep=_ROWS_KEPT)
def _enclosure(flat: Flat, row: int) -> Array:
    boxes = _block_boxes(flat) if row == 0 else _enclose(flat, flat.shown(row)[:, None])
    lows, highs = np.ascontiguousarray(boxes.transpose(1, 2, 0))
    box = np.array([lows.min(axis=1, initial=np.inf), highs.max(axis=1, initial=-np.inf)])
    return frozen(np.zeros((2, 3)) if box[0, 0] > box[1, 0] else box)


def _block_boxes(flat: Flat) -> Array:
    stale, count = np.flatnonzero(np.isnan(flat.block_boxes[:, 1, 2])), len(flat.tree.instances)
    if len(stale):
        # The last block is filled up with the last id.
        ids = stale[:, None] * BLOCK + np.arange(min(BLOCK, count))
        flat.block_boxes[stale] = _enclose(flat, np.minimum(ids, count - 1))
    return flat.block_boxes


def _enclose(flat: Flat, groups: Array) -> Array:
    """(groups, 2, 3) round the visible ids in each row, and inside out where there are none."""
    enclosures, step = np.empty((len(groups), 2, 3)), _ENCLOSED_AT_ONCE // groups.shape[1]
    for start in range(0, len(groups), step):
        ids = groups[start : start + step].T
        rows = flat.tree.instances[ids.ravel()]
        world, boxes = flat.world[rows], flat.mesh_bounds[flat.mesh[ids.ravel()]]
        corners = world[:, :, :3] @ boxes[:, _CORNERS, np.arange(3)[:, None]] + world[:, :, 3:]
        corners = np.ascontiguousarray(corners.transpose(1, 2, 0))
        # Under a projective transform, what lies at or past infinity is not drawn.
        corners = corners[:3] / np.where(corners[3] > 0, corners[3], 1)
        for end, (extreme, nothing) in enumerate([(np.minimum, np.inf), (np.maximum, -np.inf)]):
            each = np.where(flat.visible[rows], extreme.reduce(corners, axis=1), nothing)
            enclosures[start : start + step, end] = extreme.reduce(each.reshape(3, *ids.shape), axis=1).T
    return enclosures


def support(flat: Flat, directions: Array, row: int = 0) -> Array:
    """(k, 3) → (k,): the greatest dot product of each direction with a visible vertex at or below a row."""
    ids = flat.shown(row)
    reach = np.full(len(directions), -np.inf if len(ids) else 0.0)
    step = max(1, 16 * _CHUNK // len(directions))
    for start in range(0, len(ids), step):
        _extend(reach, flat, ids[start : start + step], directions)
    return reach


def _extend(reach: Array, flat: Flat, ids: Array, directions: Array) -> None:
    world, boxes = flat.world[flat.tree.instances[ids]], flat.mesh_bounds[flat.mesh[ids]]
    local, offset = directions @ world[:, :3, :3], world[:, :3, 3] @ directions.T
    centre = (local @ boxes.mean(axis=1)[:, :, None])[..., 0] + offset
    spans = np.abs(local) * (boxes[:, 1] - boxes[:, 0])[:, None] / 2
    slack = spans[..., 0] + spans[..., 1] + spans[..., 2]
    # A mesh touches every face of its box, which bounds its reach from below. Few instances can beat the best of those.
    widest = np.maximum(np.maximum(spans[..., 0], spans[..., 1]), spans[..., 2])
    least = centre + 2 * widest - slack
    np.maximum(reach, least.max(axis=0), out=reach)
    instance, direction = np.nonzero((centre + slack > reach) & (slack > widest))
    for mesh, group in _by_mesh(flat, ids[instance]):
        pairs = instance[group], direction[group]
        np.maximum.at(reach, pairs[1], mesh.support(local[pairs]) + offset[pairs])


def _by_mesh(flat: Flat, ids: Array) -> list[tuple[Mesh, Array]]:
    """Each mesh with the positions in `ids` that use it."""
    mesh = flat.mesh[ids]
    order = np.argsort(mesh, kind="stable")
    used, starts = np.unique(mesh[order], return_index=True)
    return [(flat.meshes[index], group) for index, group in zip(used, np.split(order, starts)[1:], strict=True)]


def _area(flat: Flat, ids: Array) -> float:
    linear = flat.world[flat.tree.instances[ids], :3, :3]
    cofactors = np.cross(linear[:, :, [1, 2, 0]], linear[:, :, [2, 0, 1]], axis=1)
    # Area depends only on this form, which rotations leave alone; so most instances share one up to a factor.
    forms = (cofactors.transpose(0, 2, 1) @ cofactors).reshape(-1, 9)
    factors = np.abs(forms).max(axis=1)
    forms = (forms / np.where(factors, factors, 1)[:, None]).round(12) + 0.0
    factors, is_similar = np.sqrt(factors), (forms == np.eye(3).ravel()).all(axis=1)
    weights = np.bincount(flat.mesh[ids[is_similar]], factors[is_similar])
    used = [index for index in np.flatnonzero(weights).tolist() if flat.meshes[index].kind == "triangles"]
    weights = weights[used]
    total = sum(float(_areas(pack) @ weights[members]) for members, pack in packs_of([flat.meshes[at] for at in used]))
    forms, factors = forms[~is_similar], factors[~is_similar]
    for mesh, group in _by_mesh(flat, ids[~is_similar]):
        if mesh.kind == "triangles":
            total += _mesh_area(mesh, forms[group], factors[group])
    return float(total)


def _areas(pack: Pack) -> Array:
    sizes = [np.sqrt((normals * normals).sum(axis=0)) for normals in _normals(pack.joined("vertices"), pack.faces)]
    areas: Array = np.add.reduceat(np.concatenate(sizes), pack.face_starts[:-1]) / 2
    return areas


def _normals(vertices: Array, faces: Array, step: int = _CHUNK // 4) -> Iterator[Array]:
    """(3, step) at a time, each twice its triangle's area long."""
    for start in range(0, len(faces), step):
        a, b, c = vertices.take(faces[start : start + step].T, axis=0).astype(np.float64)
        yield cross((b - a).T, (c - a).T)


def _mesh_area(mesh: Mesh, forms: Array, weights: Array) -> float:
    """The weighted sum of a mesh's area under each of (k, 9) quadratic forms."""
    if len(forms) > 1:
        _, first, which = np.unique(forms.view(f"V{forms[0].nbytes}"), return_index=True, return_inverse=True)
        forms, weights = forms[first], np.bincount(which.ravel(), weights)
    total = 0.0
    for normals in _normals(mesh.vertices, mesh.faces, max(64, _CHUNK // len(forms))):
        squares = forms @ (normals[:, None] * normals).reshape(9, -1)
        total += float(np.sqrt(np.maximum(squares, 0)).sum(axis=1) @ weights) / 2
    return total
