"""A mesh in the form that the pipeline draws."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.jit.struct import Table
from raster.jit.threads import start_beside
from raster.jit.types import LANES
from raster.pipeline.prepare.clusters import Clusters, cluster
from raster.pipeline.prepare.normals import corner_normals, face_normals
from raster.pipeline.prepare.record import HALF, VOLUME, Geometry
from raster.pipeline.prepare.solid import is_solid
from raster.pipeline.prepare.weld import weld
from raster.pipeline.scan.strokes import scan_lines, scan_points
from raster.pipeline.scan.triangles import scan_triangles
from raster.scene.flat import Flat
from raster.scene.mesh import Mesh

_SCANNERS = {"points": scan_points, "lines": scan_lines, "triangles": scan_triangles}
_FEW_POINTS = 400
_WORTH_A_THREAD = 20_000
_FAR_FROM_ORIGIN = 16
"""In sizes of the mesh. Nearer ones are not recentred, so that meshes which share vertices meet exactly."""


@dataclass(frozen=True, eq=False)
class Geometries:
    """In the order of `Flat.meshes`."""

    table: Table[Geometry]
    cluster_counts: Array


@memoized()
def geometries_of(flat: Flat) -> Geometries:
    table = Table.of(Geometry, [geometry_of(mesh) for mesh in flat.meshes])
    return Geometries(table, table.rows["cluster_count"].copy())


def mark_all_diagonals(flat: Flat) -> None:
    """Fills in `Geometry.diagonals`."""
    rows = geometries_of(flat).table.rows
    for index, mesh in enumerate(flat.meshes):
        mark_diagonals(mesh)
        rows["diagonals"][index] = geometry_of(mesh).diagonals.ctypes.data, len(mesh.faces), len(mesh.faces)


def geometry_of(mesh: Mesh) -> Geometry:
    geometry: Geometry = mesh.derived.get(Geometry) or mesh.derived.setdefault(Geometry, _prepare(mesh))
    return geometry


def _prepare(mesh: Mesh) -> Geometry:
    origin, unit = _placement(mesh.bounds)
    box = (mesh.bounds - origin) / unit
    positions = np.empty(mesh.vertices.shape, np.float32)
    with np.errstate(over="ignore", invalid="ignore"):  # of vertices that no face uses
        np.multiply(mesh.vertices - origin if origin.any() else mesh.vertices, np.float64(1 / unit), out=positions)
    faces, welded, facing = mesh.faces, mesh.faces, np.empty((0, 3), np.float32)
    is_closed: Callable[[], object] = bool
    if mesh.kind == "triangles":
        welded = weld(positions)[faces]
        is_closed = functools.partial(is_solid, positions, welded)
        if len(faces) > _WORTH_A_THREAD:
            is_closed = start_beside(is_closed).result
        facing = face_normals(positions, welded)
    normals, normal_of = corner_normals(mesh, positions, welded, facing)
    has_attributes = any(values is not None for values in (mesh.uv, mesh.uv2, mesh.colors, mesh.tangents))
    clusters = cluster(positions, box, faces if has_attributes else welded, facing, normals, normal_of)
    geometry = Geometry(
        sides=faces.shape[1],
        scan=_SCANNERS[mesh.kind].address,
        cluster_count=len(clusters.starts) - 1,
        is_closed=is_closed(),
        spacing=_spacing(clusters) if mesh.kind == "points" else 0,
        sparseness=min(math.sqrt(_FEW_POINTS / max(len(faces), 1)), 1),
        placement=(*origin, unit),
        box=(*(box[0] + box[1]) / 2, *(box[1] - box[0]) / 2),
        vertices=clusters.vertices.ravel(),
        corners=clusters.corners.ravel(),
        corner_words=clusters.corners.view(np.int32).ravel(),
        faces=clusters.faces,
        starts=clusters.starts.ravel(),
        volumes=clusters.volumes,
    )
    _add_attributes(geometry, mesh, clusters)
    return geometry


def _placement(bounds: Array) -> tuple[Array, float]:
    """An origin and a unit that bring the mesh within −1 to 1. The unit is a power of two, which rounds nothing."""
    size, reach = float((bounds[1] - bounds[0]).max()), float(np.abs(bounds).max())
    if reach > _FAR_FROM_ORIGIN * size:
        return (bounds[0] + bounds[1]) / 2, 2.0 ** math.frexp(size or reach)[1]
    return np.zeros(3), 2.0 ** math.frexp(reach)[1]


def _add_attributes(geometry: Geometry, mesh: Mesh, clusters: Clusters) -> None:
    sets = [uv for uv in (mesh.uv, mesh.uv2) if uv is not None]
    if sets:
        geometry.uv = np.hstack([sets[0], sets[-1]]).take(clusters.origins, axis=0).ravel()
    if mesh.tangents is not None:
        geometry.tangents = mesh.tangents.take(clusters.origins, axis=0).ravel()
    if mesh.colors is not None:
        geometry.colors = mesh.colors.view(np.int32).take(clusters.origins)
    if mesh.face_colors is not None:
        geometry.face_colors = mesh.face_colors.view(np.int32).take(clusters.faces)


def _spacing(clusters: Clusters) -> float:
    """The typical gap between points, if they lie on a surface. One point alone has an infinite gap."""
    counts = np.diff(clusters.starts[:, 1])
    halves = clusters.volumes.reshape(-1, VOLUME)[:, HALF : HALF + 3 * LANES].reshape(-1, 3, LANES)
    _, middle, longest = 2 * np.sort(halves.transpose(0, 2, 1).reshape(-1, 3)[: len(counts)]).T
    return float(np.median(np.maximum(np.sqrt(middle * longest / counts), longest / counts))) or math.inf


def mark_diagonals(mesh: Mesh) -> None:
    """Finds the sides that only split a polygon, which are not edges to the eye. Only drawing edges needs them."""
    geometry = geometry_of(mesh)
    if "diagonals" in mesh.derived:
        return
    bits = np.zeros(len(mesh.faces), np.int32)
    if mesh.polygons is not None:
        start, end = mesh.faces[:, [1, 2, 0]].ravel(), mesh.faces[:, [2, 0, 1]].ravel()
        sides = np.array([np.minimum(start, end), np.maximum(start, end), np.repeat(mesh.polygons, 3)])
        order = np.lexsort(sides)
        twins = np.flatnonzero(~np.diff(sides[:, order]).any(axis=0))
        is_diagonal = np.zeros(len(start), np.int32)
        is_diagonal[order[twins]] = is_diagonal[order[twins + 1]] = 1
        bits = is_diagonal.reshape(-1, 3) @ np.array([1, 2, 4], np.int32)
    geometry.diagonals = mesh.derived.setdefault("diagonals", bits[geometry.faces])
