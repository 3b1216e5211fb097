"""The colour of a cap: that of the faces round it."""

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.scene.flat import Flat, Tree
from raster.scene.mesh import Mesh
from raster.scene.picture import Picture
from raster.scene.texture import Texture
from raster.srgb import to_linear

_SWATCHES = 256
_GLASS_ALPHA = 0.35


def face_colors(flat: Flat, ids: Array, faces: Array) -> Array:
    """(n, 4) in linear light, at the middle of each of these faces. Equal ids are together."""
    plain, is_painted = _material_colors(flat.tree)
    colors: Array = plain[flat.tree.mesh[ids]]
    starts = np.flatnonzero(np.diff(ids, prepend=-1, append=-1))
    for start, end in np.column_stack([starts[:-1], starts[1:]])[is_painted[flat.tree.mesh[ids[starts[:-1]]]]]:
        colors[start:end, :3] *= _tints(flat.meshes[flat.mesh[ids[start]]], faces[start:end])
    return colors


@memoized()
def _material_colors(tree: Tree) -> tuple[Array, Array]:
    """And whether each mesh has other colours too."""
    rows = np.array(
        [
            (
                *(material := mesh.material).color[:3],
                _GLASS_ALPHA if material.transmission else 1 if material.alpha_mode == "opaque" else material.color[3],
                any(each is not None for each in (mesh.colors, mesh.face_colors, material.texture)),
            )
            for mesh in tree.meshes
        ]
    )
    return np.column_stack([to_linear(np.round(rows[:, :3] * 255) / 255), rows[:, 3]]), rows[:, 4] > 0


def _tints(mesh: Mesh, faces: Array) -> Array:
    tints, corners, texture = np.ones((len(faces), 3)), mesh.faces[faces], mesh.material.texture
    if mesh.colors is not None:
        tints *= to_linear(mesh.colors[corners, :3] / 255).mean(axis=1)
    if mesh.face_colors is not None:
        tints *= to_linear(mesh.face_colors[faces, :3] / 255)
    if texture and (sets := [each for each in (mesh.uv, mesh.uv2) if each is not None]):
        tints *= _sampled(texture, sets[-texture.uv_set][corners].mean(axis=1, dtype=float))
    return tints


def _sampled(texture: Texture, uv: Array) -> Array:
    swatches = _swatches(texture.picture)
    with np.errstate(all="ignore"):
        uv = np.nan_to_num(uv @ texture.transform[:, :2].T + texture.transform[:, 2])
    u, v = (
        along.clip(0, 1) if wrap == "clamp" else along % 1 if wrap == "repeat" else 1 - abs(along % 2 - 1)
        for along, wrap in zip(uv.T, texture.wrap, strict=True)
    )
    rows, columns = (np.array([1 - v, u]) * (np.array(swatches.shape[:2])[:, None] - 1e-6)).astype(int)
    return to_linear(swatches[rows, columns] / 255)


@memoized()
def _swatches(picture: Picture) -> Array:
    """Enough of it to keep, since decoding is slow and a plane is dragged."""
    across, down = (max(side // _SWATCHES, 1) for side in picture.size)
    return picture.decode()[down // 2 :: down, across // 2 :: across, :3].copy()
