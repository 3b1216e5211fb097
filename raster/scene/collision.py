"""What a body would touch or stand on. Every visible triangle is solid, from both sides, where the pose puts it."""

from collections.abc import Sequence

import numpy as np

from raster.arrays import Array, Matrix, Vector
from raster.caching import memoized
from raster.jit.kernel import device, kernel
from raster.jit.types import F64, I64, F32x2, F64x2
from raster.scene.flat import Flat
from raster.scene.hierarchy import hierarchy_of, triangles_within
from raster.scene.mesh import Mesh

_MOST_PUSHES = 8
_SKIN = 1.002
"""A body is pushed out to this many radii, so that rounding does not leave it touching."""
_MOST_STRIDES = 64
_LARGE = 20_000
"""Triangles in a mesh whose hierarchy takes too long to build between two frames."""


class Surroundings:
    """The triangles within `reach` of a frame's origin along each of its axes. Questions are asked in that frame.

    `to_frame` takes the world there, with y up and lengths of about 1.
    """

    def __init__(self, flat: Flat, to_frame: Matrix, reach: Sequence[float] | Array) -> None:
        half, linear = np.array(reach, np.float64), to_frame[:3, :3]
        ids, centres, extents = _instance_boxes(flat)
        ids = ids[(np.abs(centres @ linear.T + to_frame[:3, 3]) <= half + extents @ np.abs(linear.T)).all(axis=1)]
        placements, shapes = to_frame @ flat.world[flat.tree.instances[ids]], flat.mesh[ids]
        triangles, owners = [np.empty((0, 9), np.float32)], [ids[:0]]
        for shape in set(shapes.tolist()):
            uses = shapes == shape
            found, which = triangles_within(flat.meshes[shape], placements[uses], half)
            triangles.append(found)
            owners.append(ids[uses][which])
        self._triangles, self._ids = np.concatenate(triangles), np.concatenate(owners)

    def floors(self, points: Array) -> tuple[Array, Array]:
        """(k, 3) → the height and the id of the highest surface straight below each; −inf and −1 for none."""
        heights, which = np.full(len(points), -np.inf), np.full(len(points), -1)
        _floors(self._triangles, np.ascontiguousarray(points, np.float64), heights, which)
        which[which >= 0] = self._ids[which[which >= 0]]
        return heights, which

    def touches(self, centres: Array, radius: float) -> bool:
        """Whether any of one or more spheres does."""
        return _nearest(self._triangles, centres.reshape(-1, 3), radius, np.empty(3)) < radius

    def freed(self, place: Vector, spheres: Array, radius: float) -> tuple[Vector, list[Vector]] | None:
        """Pushes a body, made of spheres at (k, 3) offsets, out of what it touches. None if it is wedged.

        Returns its place and the normals that it was pushed along.
        """
        normals: list[Vector] = []
        away = np.empty(3)
        for _ in range(_MOST_PUSHES):
            distance = _nearest(self._triangles, spheres + place, radius, away)
            if distance >= radius:
                return place, normals
            if not distance:
                break
            normals.append(away / distance)
            place = place + (_SKIN * radius - distance) * normals[-1]
        return None

    def slid(self, place: Vector, step: Vector, spheres: Array, radius: float) -> tuple[Vector, list[Vector]]:
        """As `freed`, after moving a body as far as it can go along `step`. A wedged body goes through, to get out."""
        if not len(self._triangles):
            return place + step, []
        start = self.freed(place, spheres, radius)
        place, normals = start or (place, [])
        # Strides of half a radius cannot pass through anything.
        strides, is_free = int(2 * np.linalg.norm(step) / radius) + 1, start is not None
        for _ in range(min(strides, _MOST_STRIDES)):
            if moved := self.freed(place + step / strides, spheres, radius):
                place, normals, is_free = moved[0], normals + moved[1], True
            elif is_free:
                break
            else:
                place = place + step / strides
        return place, normals


def prepare(flat: Flat) -> None:
    """Does ahead of time what would make the first question slow. Any thread may call it."""
    for mesh in flat.meshes:
        if mesh.kind == "triangles" and len(mesh.faces) >= _LARGE:
            hierarchy_of(mesh)
    # Trivial questions load the kernels, or compile them.
    triangles, _ = triangles_within(Mesh(np.eye(3), [(0, 1, 2)]), np.eye(4)[None], np.ones(3))
    _floors(triangles, np.empty((0, 3)), np.empty(0), np.empty(0, np.int64))
    _nearest(triangles, np.empty((0, 3)), 1.0, np.empty(3))


@memoized()
def _instance_boxes(flat: Flat) -> tuple[Array, Array, Array]:
    """The ids of the visible triangle meshes, and the centres and half sizes of their boxes in the world."""
    ids = flat.shown()
    ids = ids[np.array([mesh.kind == "triangles" for mesh in flat.meshes], bool)[flat.mesh[ids]]]
    world, (low, high) = flat.world[flat.tree.instances[ids], :3], flat.mesh_bounds[flat.mesh[ids]].swapaxes(0, 1)
    centres = np.einsum("nij,nj->ni", world[..., :3], (low + high) / 2) + world[..., 3]
    return ids, centres, np.einsum("nij,nj->ni", np.abs(world[..., :3]), (high - low) / 2)


_Triple = tuple[float, float, float]


@device
def _corner(triangles: F32x2, triangle: int, corner: int, points: F64x2, point: int) -> _Triple:
    """As seen from a point."""
    return (
        triangles[triangle, 3 * corner] - points[point, 0],
        triangles[triangle, 3 * corner + 1] - points[point, 1],
        triangles[triangle, 3 * corner + 2] - points[point, 2],
    )


@device
def _dot(a: _Triple, b: _Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@device
def _cross(a: _Triple, b: _Triple) -> _Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@device
def _on_edge(a: _Triple, b: _Triple) -> _Triple:
    """The point of a segment that is nearest the origin."""
    along = b[0] - a[0], b[1] - a[1], b[2] - a[2]
    share = min(max(-_dot(a, along) / max(_dot(along, along), 1e-300), 0.0), 1.0)
    return a[0] + share * along[0], a[1] + share * along[1], a[2] + share * along[2]


@device
def _on_triangle(a: _Triple, b: _Triple, c: _Triple) -> _Triple:
    """The point of a triangle that is nearest the origin: its foot on the plane, or else a point of an edge."""
    ab, bc, ca = _cross(a, b), _cross(b, c), _cross(c, a)
    normal = ab[0] + bc[0] + ca[0], ab[1] + bc[1] + ca[1], ab[2] + bc[2] + ca[2]
    if min(_dot(ab, normal), _dot(bc, normal), _dot(ca, normal)) > 0:
        share = _dot(a, normal) / _dot(normal, normal)
        return share * normal[0], share * normal[1], share * normal[2]
    best, second, third = _on_edge(a, b), _on_edge(b, c), _on_edge(c, a)
    best = second if _dot(second, second) < _dot(best, best) else best
    return third if _dot(third, third) < _dot(best, best) else best


@device
def _is_clear(triangles: F32x2, triangle: int, axis: int, value: float, margin: float) -> bool:
    a, b, c = triangles[triangle, axis], triangles[triangle, 3 + axis], triangles[triangle, 6 + axis]
    return bool(min(a, b, c) > value + margin or max(a, b, c) < value - margin)


@kernel
def _nearest(triangles: F32x2, points: F64x2, radius: float, away: F64) -> float:
    """The least distance from any point to any triangle, up to `radius`. `away` gets the line to that point."""
    least = radius
    for point in range(len(points)):
        for triangle in range(len(triangles)):
            if (
                _is_clear(triangles, triangle, 1, points[point, 1], least)
                or _is_clear(triangles, triangle, 0, points[point, 0], least)
                or _is_clear(triangles, triangle, 2, points[point, 2], least)
            ):
                continue
            a, b = _corner(triangles, triangle, 0, points, point), _corner(triangles, triangle, 1, points, point)
            touch = _on_triangle(a, b, _corner(triangles, triangle, 2, points, point))
            if _dot(touch, touch) < least * least:
                least = _dot(touch, touch) ** 0.5
                away[0], away[1], away[2] = -touch[0], -touch[1], -touch[2]
    return least


@kernel
def _floors(triangles: F32x2, points: F64x2, heights: F64, which: I64) -> None:
    for point in range(len(points)):
        for triangle in range(len(triangles)):
            if _is_clear(triangles, triangle, 0, points[point, 0], 0.0):
                continue
            a, b = _corner(triangles, triangle, 0, points, point), _corner(triangles, triangle, 1, points, point)
            c = _corner(triangles, triangle, 2, points, point)
            # Barycentric weights, seen from above, share a sign inside the triangle.
            u, v, w = _cross(b, c)[1], _cross(c, a)[1], _cross(a, b)[1]
            if (min(u, v, w) >= 0 or max(u, v, w) <= 0) and u + v + w != 0:
                rise = (u * a[1] + v * b[1] + w * c[1]) / (u + v + w)
                if rise <= 0 and points[point, 1] + rise > heights[point]:
                    heights[point], which[point] = points[point, 1] + rise, triangle
