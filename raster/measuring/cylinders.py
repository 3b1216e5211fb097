"""The cylinders that a part's faces were cut from: bores, shafts and fillets."""

import heapq
import math
from collections.abc import Callable, Iterator

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.jit.kernel import device, kernel
from raster.jit.types import F64, I32, U8, F32x2, F64x2, I32x2
from raster.measuring.fitting import EXACT, WIDEST_FACET, Circle, fit_cylinder, least_spread
from raster.measuring.part import Part

_LEAST_SWEEP = math.radians(40)
_LEAST_VERTICES = 8
"""A cylinder has five degrees of freedom."""
_SEED_SPREAD = math.cos(math.radians(8))
_LARGEST_SEED = 200
_MOST_FITTED = 2000
_REFITS = 4
_SMOOTH = math.cos(WIDEST_FACET)
_DEEPEST_FACET = math.cos(WIDEST_FACET / 2)
_MOST_MISSES = 300


class _Found:
    def __init__(self, faces: int) -> None:
        self.cylinders: list[Circle | None] = [None, None]
        self.of_face = np.zeros(faces, np.int32)
        """Its place in that list: 0 if it has not been tried, and 1 if it lies on none."""


@memoized()
def _found_in(part: Part) -> _Found:
    return _Found(len(part.mesh.faces))


def cylinder_at(part: Part, face: int) -> Circle | None:
    found = _found_in(part)
    if not found.of_face[face] and part.mesh.kind == "triangles":
        if grown := next(filter(None, (_grown(part, face, seed) for seed in _seeds(part, face))), None):
            found.cylinders.append(grown[0])
            found.of_face[grown[1]] = len(found.cylinders) - 1
        else:
            found.of_face[face] = 1
    circle: Circle | None = found.cylinders[found.of_face[face]]
    return circle


def cylinders_of(part: Part) -> list[tuple[float, int, Circle]]:
    """The area, a face and the shape of each. Large faces are tried first, until many have lain on none."""
    if part.mesh.kind != "triangles":
        return []
    curved = np.flatnonzero(((part.flatness > _SMOOTH) & (part.flatness < 1 - 1e-6)).any(axis=1))
    found, misses = _found_in(part), 0
    for face in curved[np.argsort(-part.areas[curved], kind="stable")].tolist():
        if found.of_face[face] < 2 and (misses := misses + (cylinder_at(part, face) is None)) > _MOST_MISSES:
            break
    areas, (numbers, faces) = np.bincount(found.of_face, part.areas), np.unique(found.of_face, return_index=True)
    each = zip(numbers.tolist(), faces.tolist(), strict=True)
    return [(float(areas[at]), face, circle) for at, face in each if (circle := found.cylinders[at])]


def _seeds(part: Part, face: int) -> Iterator[Array]:
    """Small patches round a face that keep off the fillets and flats beside it, if one of these guesses holds."""
    area, corners = float(part.areas[face]), part.joins.triangles

    def shortness(own: int, side: int, _: int) -> float:
        return -math.dist(part.points[corners[own, side]], part.points[corners[own, side - 2]])

    def unlikeness(own: int, side: int, other: int) -> float:
        return abs(float(part.areas[other]) - area) / ((float(part.areas[other]) + area) or 1)

    for cost, least in ((shortness, _LEAST_VERTICES), (unlikeness, _LEAST_VERTICES), (shortness, 2 * _LEAST_VERTICES)):
        if (patch := _patch(part, face, cost, least)) is not None:
            yield patch


def _patch(part: Part, face: int, cost: Callable[[int, int, int], float], least: int) -> Array | None:
    """Grown over the cheapest sides until it has `least` vertices and curves enough to be fitted."""
    joins, normal = part.joins, part.normals[face] / (2 * part.areas[face] or 1)
    waiting, faces, vertices, spread = [(0.0, 0, face)], set[int](), set[int](), 1.0
    while waiting and len(faces) < _LARGEST_SEED and (len(vertices) < least or spread > _SEED_SPREAD):
        if (own := heapq.heappop(waiting)[2]) not in faces:
            faces.add(own)
            vertices.update(joins.triangles[own].tolist())
            spread = min(spread, abs(part.normals[own] @ normal) / (2 * part.areas[own]) if part.areas[own] else 1)
            for side, other in enumerate(joins.neighbours[own].tolist()):
                if other >= 0 and other not in faces and part.flatness[own, side] > _SMOOTH:
                    # Among equals, the nearer comes first.
                    heapq.heappush(waiting, (float(f"{cost(own, side, other):.3g}"), len(faces), other))
    return np.array(list(faces)) if len(vertices) >= _LEAST_VERTICES and spread < 1 - 1e-5 else None


def _grown(part: Part, face: int, faces: Array) -> tuple[Circle, Array] | None:
    """The cylinder through a patch, and all the faces that lie on it."""
    axis = least_spread(part.normal(faces) * np.sqrt(part.areas[faces])[:, None])
    for _ in range(_REFITS):
        circle = fit_cylinder(points := _sample(part, faces), axis)
        if not circle.errors(points).max() <= _slack(part, circle):
            return None
        before, faces, axis = faces, _flooded(part, face, circle), circle.axis
        if len(faces) < _LEAST_VERTICES - 2:
            return None
        if len(faces) == len(before):
            break
    if circle.sweep < _LEAST_SWEEP or _is_one_of_many_strips(part, faces):
        return None
    along = (part.points @ circle.axis).take(part.joins.triangles[faces]) - circle.centre @ circle.axis
    outward = circle.parts_of(part.points[part.joins.triangles[face]].mean(axis=0))[1]
    centre, is_hole = circle.centre + circle.axis * (along.max() + along.min()) / 2, outward @ part.normals[face] < 0
    return circle._replace(centre=centre, length=float(np.ptp(along)), is_hole=bool(is_hole)), faces


def _is_one_of_many_strips(part: Part, faces: Array) -> bool:
    """One row of a sphere's or a torus's facets lies on a cylinder too, but has rows just like it on both sides."""
    others = part.joins.neighbours[faces]
    is_beyond = (others >= 0) & (part.flatness[faces] > _SMOOTH) & ~np.isin(others, faces, kind="table")
    own, beyond = part.areas[faces[np.nonzero(is_beyond)[0]]], part.areas[others[is_beyond]]
    return bool(np.count_nonzero(abs(own - beyond) < 0.15 * (own + beyond)) > 0.75 * len(faces))


def _slack(part: Part, circle: Circle) -> float:
    return EXACT * min(circle.radius, 10 * circle.length) + part.noise


def _sample(part: Part, faces: Array) -> Array:
    if len(faces) > _MOST_FITTED:
        faces = np.random.default_rng(0).choice(faces, _MOST_FITTED)
    return np.asarray(part.points[np.unique(part.joins.triangles[faces])])


def _flooded(part: Part, face: int, circle: Circle) -> Array:
    joins, slack = part.joins, _slack(part, circle)
    queue, is_seen = np.empty(len(part.areas), np.int32), np.zeros(len(part.areas), np.uint8)
    shape = np.array([*circle.centre, *circle.axis, circle.radius, slack])
    return queue[: _flood(part.points, joins.triangles, joins.neighbours, part.flatness, shape, face, is_seen, queue)]


@device
def _radius(shape: F64, x: float, y: float, z: float) -> float:
    x, y, z = x - shape[0], y - shape[1], z - shape[2]
    along = x * shape[3] + y * shape[4] + z * shape[5]
    return math.sqrt((x - along * shape[3]) ** 2 + (y - along * shape[4]) ** 2 + (z - along * shape[5]) ** 2)


@device
def _is_on(points: F64x2, triangles: I32x2, face: int, shape: F64) -> bool:
    x = y = z = 0.0
    for corner in range(3):
        at = triangles[face, corner]
        x, y, z = x + points[at, 0], y + points[at, 1], z + points[at, 2]
        if abs(_radius(shape, points[at, 0], points[at, 1], points[at, 2]) - shape[6]) > shape[7]:
            return False
    # A flat that was milled on a shaft has its corners on the cylinder too, but not its middle.
    return bool(_radius(shape, x / 3, y / 3, z / 3) > _DEEPEST_FACET * shape[6])


@kernel
def _flood(
    points: F64x2, triangles: I32x2, neighbours: I32x2, flatness: F32x2, shape: F64, face: int, is_seen: U8, queue: I32
) -> int:
    """Lists the faces on a cylinder that are reached over no sharp fold. `shape` ends with the radius and the slack."""
    queue[0], is_seen[face] = face, 1
    done, count = 0, int(_is_on(points, triangles, face, shape))
    while done < count:
        own, done = queue[done], done + 1
        for side in range(3):
            other = neighbours[own, side]
            if other >= 0 and not is_seen[other] and flatness[own, side] > _SMOOTH:
                is_seen[other] = 1
                if _is_on(points, triangles, other, shape):
                    queue[count], count = other, count + 1
    return count
