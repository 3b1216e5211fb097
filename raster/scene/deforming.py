"""The shapes of one moment: meshes morphed, and then skinned, as in glTF 2.0, section 3.7."""

from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.camera.transforms import IDENTITY
from raster.scene.flat import Flat
from raster.scene.mesh import Mesh
from raster.scene.rig import Morph, Rig
from raster.scene.tree import Tree

_SIGNIFICANT_BITS = 32
"""Of a joint's matrix. The rest is rounding, which would keep copies in one pose from sharing a shape."""
_FARTHEST = 1e30
"""Keeps a wild weight from making a coordinate infinite."""
_Key = tuple[Mesh, bytes, bytes]
"""A mesh, its morph weights and its joints' matrices."""


class _Skeletons(NamedTuple):
    """The joints of each skinned instance, end to end."""

    spans: dict[int, slice]
    """By the instance's row."""
    holders: Array
    """The instances' rows."""
    anchors: Array
    """The lowest row at or above each, that has one of its joints below it."""
    owner: Array
    """(joints,) the index in `holders`."""
    joints: Array
    """(joints,) rows, or −1 for a node that is not in the scene."""
    inverse_binds: Array


def shapes_of(flat: Flat) -> tuple[list[Mesh], Array]:
    """`Flat.meshes` and `Flat.mesh`."""
    tree, skeletons = flat.tree, _skeletons(flat.tree)
    swapped_rows = tree.rows_within(tree.numbers_of(flat.swapped))[1]
    ids = np.union1d(tree.rigged, np.flatnonzero(np.isin(tree.instances, swapped_rows)) if flat.swapped else ()).astype(
        int
    )
    rows = tree.instances[ids]
    palettes = _palettes(flat, skeletons) if len(skeletons.holders) else np.empty((0, 3, 4))
    recent = _recent(tree)
    made: dict[_Key, Mesh] = {}
    numbers: dict[Mesh, int] = {}
    mesh_of_id = tree.mesh.copy()
    for instance, row, weights in zip(ids.tolist(), rows.tolist(), _posed_weights(flat, rows), strict=True):
        node, original = tree.node_at(row), tree.meshes[tree.mesh[instance]]
        shape = flat.swapped.get(node, original)
        if rig := shape.rig:
            weights = _weights(rig, flat.morph_weights.get(node, ()), weights)
            palette = palettes[skeletons.spans.get(row, slice(0))]
            key = shape, weights.tobytes(), palette.tobytes()
            shape = made[key] = made.get(key) or recent[0].get(key) or _deformed(shape, rig, weights, palette)
        if shape is not original:
            mesh_of_id[instance] = numbers.setdefault(shape, len(tree.meshes) + len(numbers))
    recent[0] = made
    return [*tree.meshes, *numbers], mesh_of_id


@memoized()
def _recent(_: Tree) -> list[dict[_Key, Mesh]]:
    """Holds the shapes of the latest moment, so that what has not moved since is not prepared again."""
    return [{}]


def _posed_weights(flat: Flat, rows: Array) -> Array:
    weights = np.full((len(rows), flat.overlay.weights.shape[1] if flat.overlay else 0), np.nan)
    if flat.overlay:
        is_posed, at = flat.overlay.find(rows)
        weights[is_posed] = flat.overlay.weights[at]
    return weights


def _weights(rig: Rig, own: tuple[float, ...], posed: Array) -> Array:
    weights = np.zeros(max(len(rig.morphs), len(rig.morph_normals)))
    if len(weights):
        own, posed = own[: len(weights)], posed[: len(weights)]
        weights[: len(own)] = own
        np.copyto(weights[: len(posed)], posed, where=~np.isnan(posed))
    return weights


def _deformed(mesh: Mesh, rig: Rig, weights: Array, palette: Array) -> Mesh:
    is_morphed, is_skinned = weights.any(), len(palette) and rig.joint_count
    if not (is_morphed or is_skinned):
        return mesh
    vertices, normals, tangents = mesh.vertices, mesh.normals, mesh.tangents
    if is_morphed:
        vertices = _morphed(vertices, rig.morphs, weights)
        normals = None if normals is None else _morphed(normals, rig.morph_normals, weights)
    if is_skinned:
        from raster.scene.skinning import skinned

        vertices, normals, tangents = skinned(vertices, normals, tangents, rig, palette)
    return mesh.with_vertices(vertices, normals, tangents=tangents, copy=False)


def _morphed(values: Array, morphs: tuple[Morph, ...], weights: Array) -> Array:
    total = values.copy()
    with np.errstate(over="ignore", invalid="ignore"):
        for (moved, offsets), weight in zip(morphs, weights.tolist(), strict=False):
            if weight:
                total[slice(None) if moved is None else moved] += weight * offsets
    return total


@memoized()
def _skeletons(tree: Tree) -> _Skeletons:
    which, holders = tree.rows_within(tree.numbers_of(tree.skins))
    skins = list(tree.skins.values())
    numbers = {skin: tree.numbers_of(skin.joints) for skin in set(skins)}
    used = [skins[index] for index in which.tolist()]
    starts = np.cumsum([0, *(len(skin.joints) for skin in used)])
    owner = np.repeat(np.arange(len(used)), np.diff(starts))
    nodes = np.concatenate([np.empty(0, np.int64), *(numbers[skin] for skin in used)])
    # A joint may have many instances. The right one is the holder's nearest relative, so climb until one is below.
    joints, tops, waiting = np.full(len(nodes), -1), holders[owner], np.flatnonzero(nodes >= 0)
    anchors = np.zeros(len(holders), np.int64)
    while len(waiting):
        found, rows = tree.rows_within(nodes[waiting], tops[waiting])
        found, first = np.unique(found, return_index=True)
        joints[waiting[found]] = rows[first]
        np.maximum.at(anchors, owner[waiting[found]], tops[waiting[found]])
        waiting = np.delete(waiting, found)
        tops[waiting] = tree.parent[tops[waiting]]
    spans = dict(zip(holders.tolist(), map(slice, starts.tolist(), starts[1:].tolist()), strict=True))
    inverse_binds = np.concatenate([np.empty((0, 4, 4)), *(skin.inverse_binds for skin in used)])
    return _Skeletons(spans, holders, anchors, owner, joints, inverse_binds)


def _palettes(flat: Flat, skeletons: _Skeletons) -> Array:
    """(joints, 3, 4) from each mesh's bind pose to its node's space.

    Only its joints place a skinned mesh, so the transforms of the nodes above it are undone. Those of the edges
    are not, so that it can be dragged.
    """
    tree, rows, anchors = flat.tree, skeletons.holders.copy(), skeletons.anchors
    unedited = np.tile(IDENTITY, (len(rows), 1, 1))
    while len(below := np.flatnonzero(rows > anchors)):
        unedited[below] = flat.own_transforms(rows[below])[0] @ unedited[below]
        rows[below] = tree.parent[rows[below]]
    holders = flat.world[anchors] @ unedited
    with np.errstate(all="ignore"):
        holders[~(abs(np.linalg.det(holders)) > 0)] = IDENTITY
        palettes = np.linalg.inv(holders)[skeletons.owner] @ flat.world[skeletons.joints] @ skeletons.inverse_binds
    palettes[skeletons.joints < 0] = IDENTITY
    palettes = np.nan_to_num(palettes[:, :3]).clip(-_FARTHEST, _FARTHEST)
    scale = np.maximum.reduceat(abs(palettes).max(axis=1), [span.start for span in skeletons.spans.values()])
    scale[:, :3] = scale[:, :3].max(axis=1, keepdims=True)
    step = np.ldexp(1.0, np.frexp(scale * 1.1)[1] - _SIGNIFICANT_BITS)[skeletons.owner, None]
    rounded: Array = np.round(palettes / step) * step + 0.0
    return rounded
