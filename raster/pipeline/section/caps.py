"""The faces that close the solids which a plane cuts."""

from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.camera.framing import upright_axes
from raster.pipeline.cull.extras import Extra
from raster.pipeline.prepare.geometry import geometries_of
from raster.pipeline.section.colors import face_colors
from raster.pipeline.section.contour import contour_of
from raster.pipeline.section.loops import loops_of
from raster.pipeline.section.planes import CROSSED, local_planes, to_world
from raster.pipeline.section.sweep import filled
from raster.pipeline.surfaces import surfaces_of
from raster.scene.arranging import Cut
from raster.scene.material import Material
from raster.scene.mesh import Mesh
from raster.scene.packs import unpacked
from raster.srgb import from_linear

_MATTE = Material(specular=0, name="cap")
_OPAQUE, _CLEAR = (Mesh(np.eye(3), [[0, 1, 2]], material=_MATTE, face_colors=[[1.0, 1, 1, alpha]]) for alpha in (1, 0))


class Rim(NamedTuple):
    """Segments in the plane, moved and scaled to lie within −1 to 1."""

    ends: Array
    ids: Array
    faces: Array
    origin: Array
    axes: Array
    """(3, 3): the plane's two, as long as its unit; and its normal."""

    def in_world(self, points: Array) -> Array:
        placed: Array = points @ self.axes[:2] + self.origin
        return placed


@memoized()
def rim_of(flat: Cut) -> Rim:
    table, ids = geometries_of(flat).table, flat.shown()
    ids = ids[table.rows["sides"][flat.mesh[ids]] == 3]
    columns = table.rows[["placement", "box"]][flat.mesh[ids]]
    matrices = to_world(flat.world[flat.tree.instances[ids]], columns)
    planes, sides = local_planes(flat.plane, matrices, columns)
    ids, planes, matrices = ids[sides == CROSSED], planes[sides == CROSSED], matrices[sides == CROSSED]
    axes = upright_axes(flat.plane[:3])[[2, 0, 1]]
    with np.errstate(all="ignore"):
        ends, owner, faces = contour_of(table, flat.mesh[ids], planes, axes @ matrices[:, :3])
        low, high = (ends.min((0, 1)), ends.max((0, 1))) if len(ends) else np.zeros((2, 2))
        middle, size = (low + high) / 2, (high - low).max() / 2
        ends = (ends - middle) / size
        kept = np.hypot(*(ends[:, 1] - ends[:, 0]).T) > 0
    origin = np.append(middle, -flat.plane[3]) @ axes
    return Rim(ends[kept], ids[owner[kept]], faces[kept], origin, axes * [[size], [size], [1]])


@memoized()
def caps_of(flat: Cut) -> tuple[Extra, ...]:
    """The opaque ones, and in a scene with see-through surfaces the others. Each instance has its own."""
    surfaces, rim = surfaces_of(flat.tree), rim_of(flat)
    if "triangles" not in surfaces.kinds:
        return ()
    looks = [_OPAQUE, _CLEAR][: 1 + (surfaces.any_layered or bool(surfaces.is_glass.any()))]
    bodies = _bodies(flat, rim.ids)
    if not len(bodies) or len((loops := loops_of(rim.ends, bodies)).starts) == 1:
        return tuple(Extra(look, [], rim.ids[:0]) for look in looks)
    # A loop has the mean colour of its segments, and belongs to the instance that has most of it.
    used = np.flatnonzero(loops.of_segment >= 0)
    loop, lengths = loops.of_segment[used], np.hypot(*(rim.ends[used, 1] - rim.ends[used, 0]).T)
    pairs, pair = np.unique(loop << 32 | rim.ids[used], return_inverse=True)
    best = np.lexsort([-np.bincount(pair, lengths), pairs >> 32])[np.unique(pairs >> 32, return_index=True)[1]]
    owners, weights = pairs[best] & 0xFFFFFFFF, lengths * np.isin(pair, best)
    sums = [np.bincount(loop, part * weights) for part in face_colors(flat, rim.ids[used], rim.faces[used]).T]
    colors = np.transpose(sums / np.bincount(loop, weights))
    colors = np.round(np.column_stack([from_linear(colors[:, :3]), colors[:, 3]]) * 255).astype(np.uint8)
    has_backs = surfaces.placement_columns[flat.tree.mesh[owners], 2] == 0
    points, triangles, labels = filled(loops, bodies[np.searchsorted(rim.ids, owners)], has_backs)
    is_clear = (colors[labels, 3] < 255) & (len(looks) > 1)
    return tuple(
        _extra(look, rim, points, triangles[chosen], owners[labels[chosen]], colors[labels[chosen]])
        for look, chosen in zip(looks, (~is_clear, is_clear), strict=False)
    )


def _bodies(flat: Cut, ids: Array) -> Array:
    """A closed mesh stands alone. Open ones under one transform are joined, as a solid with several materials needs."""
    instances, which = np.unique(ids, return_inverse=True)
    is_closed = geometries_of(flat).table.rows["is_closed"][flat.mesh[instances]]
    keys = np.column_stack([flat.world[flat.tree.instances[instances]].reshape(-1, 16), is_closed * (instances + 1)])
    bodies: Array = np.unique((keys + 0.0).view(f"V{8 * 17}")[:, 0], return_inverse=True)[1][which]
    return bodies


def _extra(look: Mesh, rim: Rim, points: Array, triangles: Array, owners: Array, colors: Array) -> Extra:
    if not len(triangles):
        return Extra(look, [], owners)
    order = np.argsort(owners, kind="stable")
    ids, face_starts = np.unique(owners[order], return_index=True)
    keys, faces = np.unique((owners[order, None] << 32 | triangles[order]).ravel(), return_inverse=True)
    vertices = rim.in_world(points[keys & 0xFFFFFFFF])
    normals = np.tile(rim.axes[2], (len(keys), 1))
    whole = Mesh(vertices, faces.reshape(-1, 3), normals, face_colors=colors[order], material=_MATTE, copy=False)
    starts = np.append(np.searchsorted(keys, ids << 32), len(keys)), np.append(face_starts, len(order))
    return Extra(look, unpacked(whole, *starts, [_MATTE] * len(ids)), ids, decal=2)
