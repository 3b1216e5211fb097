"""One pack of meshes, prepared: their records, and the arrays that those point into."""

import math
import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np

from raster.arrays import Array
from raster.caching import Memo
from raster.jit.struct import Table
from raster.jit.types import LANES
from raster.pipeline.prepare.clusters import Clusters
from raster.pipeline.prepare.normals import NO_ROWS, face_normals
from raster.pipeline.prepare.outline import Outline
from raster.pipeline.prepare.positions import Positions, positions_of
from raster.pipeline.prepare.record import HALF, Geometry
from raster.pipeline.prepare.topology import Topology, find_topology, normals_of
from raster.pipeline.prepare.volumes import place_clusters
from raster.scene.mesh import Mesh
from raster.scene.packs import Pack

_FEW_POINTS = 400


@dataclass(frozen=True, eq=False)
class Block:
    rows: Array
    """Of `Geometry`, one for each mesh."""
    arrays: dict[str, Array]
    outline: Outline


_TOPOLOGIES = Memo[Topology]("topologies", keep=8)
_UNMOVED = Memo[Block]("unmoved block")
"""For meshes that have only been given other colours."""


def preparation_of(mesh: Mesh) -> tuple[object, ...]:
    """Meshes that agree in this can be prepared together."""
    first = _first_pose(mesh)
    return (
        mesh.kind,
        mesh.crease_angle,
        first and (first.normals is None, _has_moved(mesh), mesh.material.double_sided),
        mesh.normals is None,
        mesh.tangents is None,
        mesh.uv is None,
        mesh.uv2 is None,
        mesh.colors is None,
        mesh.face_colors is None,
        mesh.interpolates_values,
        mesh.polygons is None,
    )


def _has_moved(mesh: Mesh) -> bool:
    first = mesh.first_pose
    return first is not None and not (mesh.vertices is first.vertices and mesh.normals is first.normals)


def _first_pose(mesh: Mesh) -> Mesh | None:
    """Whose topology it takes. Points that have moved are clustered afresh, as nothing keeps neighbours together."""
    return None if mesh.faces.shape[1] == 1 and _has_moved(mesh) else mesh.first_pose


def prepare(pack: Pack, threads: int) -> Block:
    one = pack.meshes[0]
    if _first_pose(one) is None:
        positions = positions_of(pack)
        topology, normals = find_topology(pack, positions, threads, will_change=False)
        bare = _placed(one, topology, positions, normals, threads)
    elif _has_moved(one):
        topology = _shared_topology(pack, threads)
        bare = _posed(pack, topology, threads)
    else:
        topology = _shared_topology(pack, threads)
        bare = _UNMOVED.get(topology, lambda: _posed(pack, topology, threads))
    attributes, rows = _attributes(pack, topology), bare.rows.copy()
    _point_at(rows, attributes)
    if one.interpolates_values:
        skipped = np.arange(len(rows)) * (len(attributes["face_colors"]) // len(rows))
        rows["face_colors"] += skipped[:, None] * (4, -1, -1)
    return Block(rows, bare.arrays | attributes, bare.outline)


def _posed(pack: Pack, topology: Topology, threads: int) -> Block:
    one, positions = pack.meshes[0], positions_of(pack)
    of_faces = face_normals(positions.points, topology.outline.faces, threads) if topology.fans else NO_ROWS
    given = None if one.normals is None else pack.joined("normals")
    return _placed(one, topology, positions, normals_of(pack, given, topology.fans, of_faces, threads), threads)


def _placed(one: Mesh, topology: Topology, positions: Positions, normals: Array, threads: int) -> Block:
    """With no attributes but positions and normals. `one` is any of the meshes."""
    clusters, places, sides = topology.clusters, topology.volume_places, one.faces.shape[1]
    # A closed surface that has moved may pass through itself, and show its inside.
    has_moved = _has_moved(one)
    has_cones = sides == 3 and not (has_moved and one.material.double_sided)
    vertices, volumes = place_clusters(clusters, places, positions.points, normals, has_cones, threads)
    arrays = {
        "vertices": vertices,
        "corners": clusters.corners.ravel(),
        "corner_words": clusters.corners.view(np.int32).ravel(),
        "faces": clusters.faces,
        "starts": clusters.starts.ravel(),
        "volumes": volumes,
    }
    rows = _records(positions, clusters, places, arrays)
    rows["sides"] = sides
    rows["is_closed"] = False if has_moved else topology.is_closed
    if sides == 1:
        rows["sparseness"] = np.minimum(np.sqrt(_FEW_POINTS / np.diff(topology.outline.face_starts)), 1)
        rows["spacing"] = _spacings(clusters, places, volumes)
    return Block(rows, arrays, topology.outline)


def _shared_topology(pack: Pack, threads: int) -> Topology:
    """That of the meshes' first poses, which is kept with the first of those."""
    firsts, has_normals = [mesh.first_pose or mesh for mesh in pack.meshes], pack.meshes[0].normals is not None

    def find() -> Topology:
        # Which way given normals face can be told only from a pose that has them.
        source = pack if has_normals and firsts[0].normals is None else Pack(firsts)
        return find_topology(source, positions_of(source), threads, will_change=True, keeps_normals=has_normals)[0]

    return _TOPOLOGIES.get(firsts[0], find, (has_normals, *map(weakref.ref, firsts)))


def _attributes(pack: Pack, topology: Topology) -> dict[str, Array]:
    one, arrays = pack.meshes[0], {}
    if sets := [name for name in ("uv", "uv2") if getattr(one, name) is not None]:
        arrays["uv"] = topology.per_vertex(pack, sets[0], sets[-1])
    if one.tangents is not None:
        arrays["tangents"] = topology.per_vertex(pack, "tangents")
    if one.interpolates_values:
        scaled: list[Any] = [(mesh.color_scale, mesh.values) for mesh in pack.meshes]
        places = np.concatenate([scale.place_words(values) for scale, values in scaled])
        arrays["colors"] = places.take(topology.clusters.origins)
        arrays["face_colors"] = np.concatenate([scale.table for scale, _ in scaled]).view(np.int32).ravel()
    elif one.colors is not None:
        arrays["colors"] = topology.per_vertex(pack, "colors").view(np.int32)
    if one.face_colors is not None:
        arrays["face_colors"] = pack.joined("face_colors").view(np.int32).take(topology.outline.order)
    return arrays


def _records(positions: Positions, clusters: Clusters, places: Array, arrays: dict[str, Array]) -> Array:
    rows, (lows, highs) = Table(Geometry, len(positions.boxes)).rows, positions.boxes.transpose(1, 0, 2)
    rows["cluster_count"], rows["placement"] = np.diff(clusters.firsts), positions.placements
    rows["box"] = np.hstack([lows + highs, highs - lows]) / 2
    _point_at(rows, arrays)
    for name, skipped in (("starts", 2 * clusters.firsts[:-1]), ("volumes", places[clusters.firsts[:-1]])):
        rows[name] += skipped[:, None] * (arrays[name].itemsize, -1, -1)
    return rows


def _point_at(rows: Array, arrays: dict[str, Array]) -> None:
    for name, array in arrays.items():
        rows[name] = array.ctypes.data, len(array), len(array)


def _spacings(clusters: Clusters, places: Array, volumes: Array) -> Array:
    """The median gap between each mesh's points, if they lie on a surface. One point alone has an infinite gap."""
    counts, firsts = np.diff(clusters.starts[:, 1]), clusters.firsts
    _, middle, longest = 2 * np.sort(volumes[places[:, None] + HALF + LANES * np.arange(3)]).T
    gaps = np.maximum(np.sqrt(middle * longest / counts), longest / counts)
    gaps = gaps[np.lexsort([gaps, np.repeat(np.arange(len(firsts) - 1), np.diff(firsts))])]
    twice_middle = firsts[:-1] + firsts[1:] - 1
    medians = (gaps[twice_middle // 2] + gaps[(twice_middle + 1) // 2]) / 2
    return np.where(medians > 0, medians, math.inf)
