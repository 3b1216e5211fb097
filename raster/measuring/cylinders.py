"""The cylinders that a part's faces were cut from: bores, shafts and fillets."""

import heapq
import math
from collections.abc import Callable, Iterator

import numpy as np

from raster.arrays import Array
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
_MOST_TRIES = 300


def cylinder_at(part: Part, face: int) -> Circle | None:
    if face not in part.cylinders and part.mesh.kind == "triangles":
        found = (_grown(part, face, seed) for seed in _seeds(part, face))
        circle, faces = next(filter(None, found), (None, np.array([face])))
        part.cylinders |= dict.fromkeys(faces.tolist(), circle)
    return part.cylinders.get(face)


def cylinders_of(part: Part) -> list[tuple[float, int, Circle]]:
    """The area, a face and the shape of each that is found from the part's most folded faces."""
    if part.mesh.kind != "triangles":
        return []
    folds = np.where(part.flatness > _SMOOTH, 1 - part.flatness, 0).max(axis=1)
    curved, tries = np.flatnonzero(folds > 1e-6), 0
    for face in curved[np.argsort(-part.areas[curved], kind="stable")].tolist():
        if face not in part.cylinders and (tries := tries + (cylinder_at(part, face) is None)) > _MOST_TRIES:
            break
    found: dict[int, tuple[float, int, Circle]] = {}
    for face, circle in part.cylinders.items():
        if circle:
            area, first, _ = found.get(id(circle), (0.0, face, circle))
            found[id(circle)] = area + float(part.areas[face]), first, circle
    return list(found.values())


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
    along = circle.parts_of(part.points[part.joins.triangles[faces].ravel()])[0]
    outward = circle.parts_of(part.points[part.joins.triangles[face]].mean(axis=0))[1]
    centre, is_hole = circle.centre + circle.axis * (along.max() + along.min()) / 2, outward @ part.normals[face] < 0
    return circle._replace(centre=centre, length=float(np.ptp(along)), is_hole=bool(is_hole)), faces


def _is_one_of_many_strips(part: Part, faces: Array) -> bool:
    """One row of a sphere's or a torus's facets lies on a cylinder too, but has rows just like it on both sides."""
    others = part.joins.neighbours[faces]
    is_beyond = (others >= 0) & (part.flatness[faces] > _SMOOTH) & ~np.isin(others, faces)
    own, beyond = part.areas[faces[np.nonzero(is_beyond)[0]]], part.areas[others[is_beyond]]
    return bool(np.count_nonzero(abs(own - beyond) < 0.15 * (own + beyond)) > 0.75 * len(faces))


def _slack(part: Part, circle: Circle) -> float:
    return EXACT * min(circle.radius, 10 * circle.length) + part.noise


def _sample(part: Part, faces: Array) -> Array:
    if len(faces) > _MOST_FITTED:
        faces = np.random.default_rng(0).choice(faces, _MOST_FITTED)
    return np.asarray(part.points[np.unique(part.joins.triangles[faces])])


def _flooded(part: Part, face: int, circle: Circle) -> Array:
    is_seen, front, found = np.zeros(len(part.areas) + 1, bool), np.array([face]), []
    is_seen[[face, -1]] = True
    while len(front):
        corners = part.points[part.joins.triangles[front]]
        middles = np.linalg.norm(circle.parts_of(corners.mean(axis=1))[1], axis=1)
        # A flat that was milled on a shaft has its corners on the cylinder too, but not its middle.
        is_on = (circle.errors(corners).max(axis=1) <= _slack(part, circle)) & (middles > 0.92 * circle.radius)
        found.append(front := front[is_on])
        front = np.unique(part.joins.neighbours[front][part.flatness[front] > _SMOOTH])
        front = front[~is_seen[front]]
        is_seen[front] = True
    return np.concatenate(found)
