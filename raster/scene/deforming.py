"""The shapes of one moment: meshes morphed, and then skinned, as glTF 2.0 has it."""

import numpy as np

from raster.arrays import Array
from raster.caching import Memo
from raster.scene.flat import Flat
from raster.scene.mesh import Mesh
from raster.scene.morphing import morphed
from raster.scene.rig import Rig
from raster.scene.skeletons import palettes_of, skeletons_of

_Key = tuple[Mesh, tuple[float, ...], bytes]
"""All that decides a shape: a mesh, its morph weights and its joints' matrices."""
_LATEST = Memo[dict[_Key, Mesh]]("latest shapes")


def shapes_of(flat: Flat) -> tuple[list[Mesh], Array]:
    """`Flat.meshes` and `Flat.mesh`."""
    tree, skeletons = flat.tree, skeletons_of(flat.tree)
    ids, palettes = _changed_ids(flat), palettes_of(flat, skeletons)
    keys, spans = [], {}
    for row, mesh in zip(tree.instances[ids].tolist(), tree.mesh[ids].tolist(), strict=True):
        shape = flat.swapped.get(tree.node_at(row), tree.meshes[mesh]) if flat.swapped else tree.meshes[mesh]
        span = skeletons.spans.get(row, slice(0)) if shape.rig else slice(0)
        keys.append((shape, _weights(flat, row, shape.rig), palettes[span].tobytes()))
        spans[keys[-1]] = span
    # What has not moved since the latest moment keeps its shape, and so is not prepared again.
    kept = {key: shape for key, shape in (_LATEST.find(tree) or {}).items() if key in spans}
    shapes = _LATEST.put(tree, kept | _deformed({key: spans[key] for key in spans if key not in kept}, palettes))
    numbers: dict[Mesh, int] = {}
    mesh_of_id = tree.mesh.copy()
    for instance, mesh, key in zip(ids.tolist(), tree.mesh[ids].tolist(), keys, strict=True):
        if shapes[key] is not tree.meshes[mesh]:
            mesh_of_id[instance] = numbers.setdefault(shapes[key], len(tree.meshes) + len(numbers))
    return [*tree.meshes, *numbers], mesh_of_id


def _changed_ids(flat: Flat) -> Array:
    tree = flat.tree
    if not flat.swapped:
        return tree.rigged
    rows = tree.rows_within(tree.numbers_of(node for node, mesh in flat.swapped.items() if len(mesh.faces)))[1]
    ids = np.searchsorted(tree.instances, rows)
    return np.union1d(tree.rigged, ids) if len(tree.rigged) else ids


def _weights(flat: Flat, row: int, rig: Rig | None) -> tuple[float, ...]:
    if not (rig and (rig.morphs or rig.morph_normals)):
        return ()
    weights = dict(enumerate(flat.morph_weights.get(flat.tree.node_at(row), ())))
    weights |= flat.overlay.weights.get(row, {}) if flat.overlay else {}
    return tuple(weights.get(target, 0.0) for target in range(max(len(rig.morphs), len(rig.morph_normals))))


def _deformed(spans: dict[_Key, slice], palettes: Array) -> dict[_Key, Mesh]:
    shapes, jobs = {}, []
    for key, span in spans.items():
        mesh, weights, _ = key
        shapes[key] = morphed(mesh, mesh.rig, weights) if mesh.rig and any(weights) else mesh
        if mesh.rig and mesh.rig.joint_count and span.stop:
            if mesh.rig.joint_count > (count := span.stop - span.start):
                raise ValueError(f"a mesh follows joint {mesh.rig.joint_count - 1}, but its node's skin has {count}")
            jobs.append((key, shapes[key], mesh.rig, span.start))
    if jobs:
        from raster.scene.skinning import skinned

        keys, meshes, rigs, first_joints = zip(*jobs, strict=True)
        shapes |= {keys[at]: shape for at, shape in skinned(meshes, rigs, palettes, np.array(first_joints)).items()}
    # Wild weights or joints may leave no face finite, and an instance must have something to draw.
    return {key: shape if len(shape.faces) else key[0] for key, shape in shapes.items()}
