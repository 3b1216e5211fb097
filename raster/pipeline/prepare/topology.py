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
    """None if no later pose will need normals computed."""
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
    """And this pose's normals, as `normals_of` gives them. Unless it `keeps_normals`, they only tell its creases."""
    one, points = pack.meshes[0], positions.points
    faces = _rechecked(pack.faces.copy() if will_change else pack.faces, len(points) - 1)
    curve = _start(threads, partial(morton_curve, positions, faces, pack.face_starts))
    given = None if one.normals is None else pack.joined("normals")
    drawn, fans, normal_of_corner, of_faces = faces, None, faces.ravel(), NO_ROWS
    is_closed: Callable[[], Array] = partial(np.zeros, len(pack.meshes), bool)
    if one.kind == "triangles":
        welded = weld(points[:-1], pack.vertex_starts).take(faces)
        is_usable = np.zeros(1, bool) if given is None else _are_usable(given)
        angles = NO_ROWS if keeps_normals and is_usable.all() else rows_of_four(len(faces))
        of_faces = face_normals(points, welded, threads, angles)
        is_closed = _start(threads, partial(are_solid, points, welded, of_faces, pack.face_starts))
        if len(angles):
            corners, crease = welded, one.crease_angle
            if given is not None and is_usable.all():
                corners, crease = _split_by_normal(faces, welded, given), 180
            fans, normal_of_corner = find_fans(corners.ravel(), len(points), of_faces, angles, crease)
            if keeps_normals and is_usable.any():
                normal_of_corner = np.where(is_usable[faces.ravel()], faces.ravel() + fans.count, normal_of_corner)
        del angles
        # Vertices at one place are drawn as one, unless they may come apart or differ in something else.
        if not will_change and all(each is None for each in (one.uv, one.uv2, one.colors, one.tangents)):
            drawn = welded
    normals = normals_of(pack, given if keeps_normals else None, fans, of_faces, threads)
    fans = fans if will_change else None
    may_oppose = given is not None or one.crease_angle > 90
    clusters = cut_clusters(curve(), drawn, of_faces if may_oppose else NO_ROWS, normals, normal_of_corner)
    outline = Outline(
        faces, pack.face_starts, None if one.polygons is None else pack.joined("polygons"), clusters.faces
    )
    return Topology(fans, clusters, outline, is_closed()), normals


def normals_of(pack: Pack, given: Array | None, fans: Fans | None, of_faces: Array, threads: int) -> Array:
    """The rows that clusters name: those of the fans, then the given ones, and one to spare."""
    computed = [] if fans is None else [fan_normals(fans, of_faces, threads)]
    if given is None:
        return computed[0] if computed else np.zeros((pack.vertex_starts[-1] + 1, 3), np.float32)
    return np.concatenate([*(rows[: fans.count, :3] for rows in computed if fans), given, given[:1]])


def _rechecked(faces: Array, vertex_count: int) -> Array:
    """A mesh may have adopted them as a view of an array that can still be written to."""
    if faces.view(np.uint32).max() >= vertex_count:
        raise ValueError("a mesh's faces were overwritten after it was made")
    return faces


def _start(threads: int, task: Callable[[], Any]) -> Callable[[], Any]:
    """Returns what gives its result."""
    return start_beside(task).result if threads > 1 else task


def _are_usable(normals: Array) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        lengths = np.abs(normals) @ np.ones(3, np.float32)
    are_usable: Array = (lengths > 0) & (lengths < np.inf)
    return are_usable


def _split_by_normal(faces: Array, welded: Array, normals: Array) -> Array:
    """The faces, with only those vertices welded that also have nearly the same normal."""
    leaders = np.arange(len(normals))
    leaders[faces] = welded
    steps = np.round(normals / abs(normals).max(axis=1, keepdims=True) * 127 + 127).astype(np.int64)
    _, firsts, which = np.unique(leaders * np.int64(1 << 24) + steps @ (1 << 16, 1 << 8, 1), True, True)
    split: Array = firsts.astype(np.int32)[which][faces]
    return split
