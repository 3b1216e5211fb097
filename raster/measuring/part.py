"""One instance of a mesh where it stands, with what measuring needs to know of its surface."""

import math
from typing import NamedTuple

import numpy as np

from raster.arrays import Array, Vector, cross
from raster.caching import cached, memoized
from raster.measuring.curves import Wireframe
from raster.measuring.fitting import square_to
from raster.scene.adjacency import adjacency, ends_of
from raster.scene.flat import Flat
from raster.scene.mesh import Mesh
from raster.scene.shells import welded

_SHARP = math.cos(math.radians(28))
"""Under a chamfer's 30°, and over the facets of all but the coarsest cylinders."""
_ROUNDING = 3e-7
"""Of float32, which most files have been through."""
_CHUNK = 1 << 15


class Joins(NamedTuple):
    triangles: Array
    """(t, 3) with one vertex for each place. Any that then has no area is kept, and joined to nothing."""
    neighbours: Array
    """(t, 3) the triangle across each side, or −1."""
    is_against: Array
    """(t, 3) whether that is wound the other way."""
    is_rim: Array
    """(t, 3) once for each edge that has one triangle, or more than two."""


@memoized()
def _joins(mesh: Mesh) -> Joins:
    triangles = welded(mesh.vertices, np.array([0, len(mesh.vertices)])).take(mesh.faces)
    a, b, c = triangles.T
    kept = np.flatnonzero((a != b) & (b != c) & (c != a)).astype(np.int32)
    found = adjacency(whole := triangles.take(kept, axis=0), len(mesh.vertices))
    halves = np.arange(whole.size, dtype=np.int32)
    ones = halves[(found.leaders != halves) & (found.uses.take(found.leaders) == 2)]
    twos, across, is_against = found.leaders.take(ones), np.full(whole.size, -1, np.int32), np.zeros(whole.size, bool)
    across[ones], across[twos] = kept.take(twos // 3), kept.take(ones // 3)
    is_against[ones] = is_against[twos] = whole.take(ones) == whole.take(twos)
    joins = Joins(triangles, np.full(triangles.shape, -1, np.int32), *np.zeros((2, *triangles.shape), bool))
    for field, values in zip(joins[1:], (across, is_against, (found.uses > 0) & (found.uses != 2)), strict=True):
        field[kept if len(kept) < len(triangles) else ...] = values.reshape(-1, 3)
    return joins


class Part:
    def __init__(self, flat: Flat, instance: int) -> None:
        self.mesh: Mesh = flat.meshes[flat.mesh[instance]]
        self._world = world = flat.world[flat.tree.instances[instance]]
        self.noise = _ROUNDING * float(abs(self.mesh.bounds).max() * np.linalg.norm(world[:3, :3], 2))
        """How far rounding may have moved a point. Coordinates that are float64 may still have been float32."""
        self.noise = min(self.noise, 1e-4 * float(np.linalg.norm(world[:3, :3] @ np.ptp(self.mesh.bounds, axis=0))))

    @cached
    def points(self) -> Array:
        with np.errstate(invalid="ignore"):  # vertices that no face names
            return np.asarray(self.mesh.vertices @ self._world[:3, :3].T + self._world[:3, 3])

    @property
    def joins(self) -> Joins:
        return _joins(self.mesh)

    @cached
    def normals(self) -> Array:
        """(t, 3), each twice its triangle's area long. Those of a closed part point out, however it is wound."""
        normals, volume, faces = np.empty((len(self.mesh.faces), 3)), 0.0, self.mesh.faces
        for rows in (slice(start, start + _CHUNK) for start in range(0, len(faces), _CHUNK)):
            a, b, c = self.points.take(faces[rows].T, axis=0)
            normals[rows] = cross((b - a).T, (c - a).T).T
            volume += np.einsum("ij,ij", a - self.points[faces[0, 0]], normals[rows])
        is_inward = np.linalg.det(self._world) < 0 if self.joins.is_rim.any() else volume < 0
        return np.negative(normals, out=normals) if is_inward else normals

    @cached
    def areas(self) -> Array:
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", self.normals, self.normals)) / 2)

    def normal(self, faces: Array | int) -> Array:
        return np.asarray(self.normals[faces] / np.maximum(2 * self.areas[faces], 1e-300)[..., None])

    @cached
    def flatness(self) -> Array:
        """(t, 3): the cosine of the fold across each side, which is 1 at a rim and beside a triangle of no area."""
        joins, normals = self.joins, self.normal(np.arange(len(self.areas))).astype(np.float32)
        cosines = np.einsum("tj,tsj->ts", normals, normals.take(joins.neighbours, axis=0))
        np.negative(cosines, out=cosines, where=joins.is_against)
        is_sliver = self.areas <= self.noise * np.sqrt(self.areas.mean()) / 10
        cosines[(joins.neighbours < 0) | is_sliver[:, None] | is_sliver.take(joins.neighbours)] = 1
        return np.asarray(cosines)

    @cached
    def creases(self) -> Wireframe:
        """Its sharp and open edges, or the lines that it is made of."""
        faces = self.mesh.faces
        if self.mesh.kind != "triangles":
            lines = np.empty((0, 2), int)
            if self.mesh.kind == "lines":
                lines = welded(self.mesh.vertices, np.array([0, len(self.points)])).take(faces)
            return Wireframe(self.points, lines, np.arange(len(lines)), self.noise)
        is_first = self.joins.neighbours > np.arange(len(faces), dtype=np.int32)[:, None]
        halves = np.flatnonzero(self.joins.is_rim | (is_first & (self.flatness < _SHARP)))
        return Wireframe(self.points, ends_of(self.joins.triangles, halves), halves // 3, self.noise)

    @memoized()
    def cut(self, plane: tuple[float, ...]) -> Wireframe:
        """Where it meets the plane ax + by + cz + d = 0."""
        heights = self.points @ plane[:3] + plane[3]
        heights[abs(heights) <= self.noise] = 0
        triangles = self.joins.triangles if self.mesh.kind == "triangles" else np.empty((0, 3), int)
        is_above = (heights >= 0).take(triangles)
        halves = np.flatnonzero(is_above != is_above[:, [1, 2, 0]])
        ends = ends_of(triangles, halves).astype(np.int64)
        ends = np.where(heights[ends[:, :1]] >= 0, ends, ends[:, ::-1])
        # A vertex in the plane is one point, whichever edge led to it.
        keys = ends[:, 0] * len(heights) + np.where(heights[ends[:, 0]] == 0, ends[:, 0], ends[:, 1])
        _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
        (above, below), (high, low) = self.points[ends[first].T], heights[ends[first].T]
        crossings = above + (below - above) * (high / (high - low))[:, None]
        return Wireframe(crossings, numbers.reshape(-1, 2), halves[::2] // 3, self.noise)

    def ray(self, start: Vector, way: Vector, least: float) -> tuple[float, int] | None:
        """The distance and face of the first hit past `least` along a unit vector."""
        frame = np.vstack([square_to(way), way])
        x, y, z = frame @ self.points.T - (frame @ start)[:, None]
        near = self._faces_astride([x > self.noise, x < -self.noise, y > self.noise, y < -self.noise])
        x, y, z = (each[self.mesh.faces[near].T] for each in (x, y, z))
        weights = cross(x, y)
        with np.errstate(divide="ignore", invalid="ignore"):
            weights /= weights.sum(axis=0)
            distances = (weights * z).sum(axis=0)
        hits = np.flatnonzero((weights >= -1e-7).all(axis=0) & (distances > least))
        return min(zip(distances[hits].tolist(), near[hits].tolist(), strict=True), default=None)

    def nearest(self, point: Vector, reach: float) -> tuple[Vector, int] | None:
        """The point of it that is nearest to another, and its face, if that is within reach."""
        offsets = (self.points - point).T
        near = self._faces_astride([*(offsets > reach), *(offsets < -reach)])
        corners = self.points[self.mesh.faces[near]] - point
        sides = np.roll(corners, -1, axis=1) - corners
        shares = -(corners * sides).sum(axis=2) / np.maximum((sides * sides).sum(axis=2), 1e-300)
        feet = corners + shares.clip(0, 1)[..., None] * sides
        if self.mesh.kind == "triangles":
            normals = np.cross(sides[:, :1], sides[:, 1:2])
            is_over = ((np.cross(corners, sides) * normals).sum(axis=2) > 0).all(axis=1)
            normals = normals[is_over]
            heights = (corners[is_over, :1] * normals).sum(axis=2) / (normals**2).sum(axis=2)
            feet[is_over] = normals * heights[..., None]
        distances = np.linalg.norm(feet, axis=2)
        if not distances.size or distances.min() > reach:
            return None
        row, side = np.unravel_index(distances.argmin(), distances.shape)
        return point + feet[row, side], int(near[row])

    def _faces_astride(self, outsides: list[Array]) -> Array:
        """Those whose corners are not all outside in the same way (Cohen and Sutherland)."""
        codes = sum(is_out.view(np.uint8) << np.uint8(bit) for bit, is_out in enumerate(outsides))
        return np.flatnonzero(np.bitwise_and.reduce([np.take(codes, corner) for corner in self.mesh.faces.T]) == 0)


@memoized(keep=32)
def part_of(flat: Flat, instance: int) -> Part:
    return Part(flat, instance)
