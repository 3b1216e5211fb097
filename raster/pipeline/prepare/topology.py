"""All that a pack of meshes keeps from one pose to the next: its creases, its clusters, and whether it is closed."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from raster.arrays import Array
from raster.caching import cached
from raster.jit.threads import start_beside
from raster.pipeline.prepare.clusters import Clusters, cut_clusters, morton_curve
from raster.pipeline.prepare.creases import Fans, find_fans
from raster.pipeline.prepare.normals import NO_ROWS, face_normals, fan_normals, rows_of_four
from raster.pipeline.prepare.outline import Outline
from raster.pipeline.prepare.positions import Positions
from raster.pipeline.prepare.solid import are_solid
from raster.pipeline.prepare.volumes import volume_places
from raster.scene.packs import Pack
from raster.scene.weld import weld


@dataclass(frozen=True, eq=False)
class Topology:
    fans: Fans | None
    """None if no normal needs computing."""
    clusters: Clusters
    outline: Outline
    is_closed: Array
    _gathered: dict[tuple[str, ...], tuple[list[Array], Array]] = field(default_factory=dict)

    @cached
    def volume_places(self) -> Array:
        return volume_places(self.clusters)

    def per_vertex(self, pack: Pack, *names: str) -> Array:
        """These arrays side by side, for the clusters' vertices. The latest is kept, as few change with the pose."""
        arrays, held = [getattr(mesh, name) for mesh in pack.meshes for name in names], self._gathered.get(names)
        if held is None or not all(map(operator.is_, arrays, held[0])):
            columns = np.hstack([pack.joined(name) for name in names]) if names[1:] else pack.joined(*names)
            held = self._gathered[names] = arrays, columns.take(self.clusters.origins, axis=0).ravel()
        return held[1]


def find_topology(
    pack: Pack, positions: Positions, threads: int, *, will_change: bool, keeps_normals: bool = True
) -> tuple[Topology, Array]:
    """And the normals of this pose, as `normals_of` gives them.

    Unless it `keeps_normals`, the meshes' own only tell where it is sharp.
    """
    first, points, faces = pack.meshes[0], positions.points, pack.faces
    # The mesh checked its faces, but may have adopted them as a view of an array that can still be written to.
    faces = faces.copy() if will_change else faces
    if faces.view(np.uint32).max() >= len(points) - 1:
        raise ValueError("a mesh's faces were overwritten after it was made")
    curve = _start(threads, partial(morton_curve, positions, faces, pack.face_starts))
    given = None if first.normals is None else pack.joined("normals")
    if first.kind != "triangles":
        normals = normals_of(pack, given if keeps_normals else None, None, NO_ROWS, threads)
        clusters = cut_clusters(curve(), faces, NO_ROWS, normals, faces.ravel())
        return Topology(None, clusters, _outline(pack, faces, clusters), np.zeros(len(pack.meshes), bool)), normals
    leaders = weld(points[:-1], pack.vertex_starts)
    welded = leaders.take(faces)
    is_closed = _start(threads, partial(are_solid, points, welded, pack.face_starts))
    is_usable = None if given is None else _are_usable(given)
    fans, normal_of_corner = None, faces.ravel()
    if is_usable is not None and is_usable.all() and keeps_normals:
        of_faces = face_normals(points, welded, threads)
    else:
        corners, crease = welded.ravel(), first.crease_angle
        if given is not None and is_usable is not None and is_usable.all():
            corners, crease = _split_by_normal(leaders, given).take(faces).ravel(), 180
        of_faces = face_normals(points, welded, threads, angles := rows_of_four(len(faces)))
        fans, fan_of_corner = find_fans(corners, len(points), of_faces, angles, crease)
        if is_usable is not None and keeps_normals:
            fan_of_corner = np.where(
                is_usable[normal_of_corner], normal_of_corner + np.int32(fans.count), fan_of_corner
            )
        normal_of_corner = fan_of_corner
    normals = normals_of(pack, given if keeps_normals else None, fans, of_faces, threads)
    # Vertices at one place are drawn as one, unless they differ in something else or may come apart.
    may_differ = will_change or any(each is not None for each in (first.uv, first.uv2, first.colors, first.tangents))
    clusters = cut_clusters(curve(), faces if may_differ else welded, of_faces, normals, normal_of_corner)
    return Topology(fans, clusters, _outline(pack, faces, clusters), is_closed()), normals


def normals_of(pack: Pack, given: Array | None, fans: Fans | None, of_faces: Array, threads: int) -> Array:
    """The rows that clusters name: those of the fans, then the given ones, and one to spare."""
    computed = [] if fans is None else [fan_normals(fans, of_faces, threads)]
    if given is None:
        return computed[0] if computed else np.zeros((pack.vertex_starts[-1] + 1, 3), np.float32)
    return np.concatenate([*(rows[: fans.count, :3] for rows in computed if fans), given, given[:1]])


def _outline(pack: Pack, faces: Array, clusters: Clusters) -> Outline:
    polygons = None if pack.meshes[0].polygons is None else pack.joined("polygons")
    return Outline(faces, pack.face_starts, polygons, clusters.faces)


def _start(threads: int, task: Callable[[], Any]) -> Callable[[], Any]:
    """Returns what gives its result."""
    return start_beside(task).result if threads > 1 else task


def _are_usable(normals: Array) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        lengths = np.abs(normals) @ np.ones(3, np.float32)
    are_usable: Array = (lengths > 0) & (lengths < np.inf)
    return are_usable


def _split_by_normal(leaders: Array, normals: Array) -> Array:
    """For each vertex, the first that has its position and nearly its normal."""
    steps = np.round(normals / abs(normals).max(axis=1, keepdims=True) * 127 + 127).astype(np.int64)
    _, firsts, which = np.unique(leaders * np.int64(1 << 24) + steps @ (1 << 16, 1 << 8, 1), True, True)
    split: Array = firsts.astype(np.int32)[which]
    return split
