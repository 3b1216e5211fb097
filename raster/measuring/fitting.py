"""Circles and cylinders through points, by least squares."""

import math
from typing import NamedTuple

import numpy as np

from raster.arrays import Array, Vector, cross

WIDEST_FACET = math.radians(46)
"""An octagon is taken for a circle, and a hexagon is not."""
EXACT = 2e-4
"""How far from a circle, as a share of its radius, the vertices that a CAD program put on it may lie."""
_ITERATIONS = 8


class Circle(NamedTuple):
    """An arc, or with a `length` part of a cylinder, which reaches half of that each way from the centre."""

    centre: Vector
    axis: Vector
    radius: float
    start: Vector
    """The direction from the centre in which the arc begins, to run anticlockwise about the axis."""
    sweep: float
    """In radians."""
    length: float = 0.0
    is_hole: bool | None = None
    """Known only for a cylinder."""

    def parts_of(self, points: Array) -> tuple[Array, Array]:
        """Of each point's offset from the centre: its length along the axis, and the vector square to that."""
        along = (points - self.centre) @ self.axis
        return along, points - self.centre - along[..., None] * self.axis

    def errors(self, points: Array) -> Array:
        """How far each point is from the cylinder through it."""
        return np.asarray(abs(np.linalg.norm(self.parts_of(points)[1], axis=-1) - self.radius))


def square_to(axis: Vector) -> Array:
    """(2, 3): unit vectors that make a right-handed frame with a unit axis."""
    first = cross(axis, np.eye(3)[abs(axis).argmin()])
    first /= math.sqrt(first @ first)
    return np.array([first, cross(axis, first)])


def least_spread(rows: Array) -> Vector:
    """The direction in which (n, 3) vectors reach least."""
    return np.array(np.linalg.eigh(rows.T @ rows)[1][:, 0])


def fit_circle(points: Array, axis: Vector | None = None) -> Circle:
    """In the points' own plane, or as they are seen along an axis (Kåsa 1976)."""
    middle = points.mean(axis=0)
    axis = least_spread(points - middle) if axis is None else axis
    frame = square_to(axis)
    flat = (points - middle) @ frame.T
    centre = np.linalg.lstsq(2 * flat.T @ flat, (flat * flat).sum(axis=1) @ flat, rcond=1e-15)[0]
    x, y = (flat - centre).T
    angles = np.sort(np.arctan2(y, x))
    gaps = np.diff(angles, prepend=angles[-1] - math.tau)
    first, gap = angles[gaps.argmax()], float(gaps.max())
    start, radius = math.cos(first) * frame[0] + math.sin(first) * frame[1], float(np.hypot(x, y).mean())
    return Circle(middle + centre @ frame, axis, radius, start, math.tau - gap * (gap > WIDEST_FACET))


def fit_cylinder(points: Array, axis: Vector) -> Circle:
    """From a guess at its axis, by Gauss and Newton's method."""
    circle = fit_circle(points, axis)
    for _ in range(_ITERATIONS):
        frame, (along, outward) = square_to(circle.axis), circle.parts_of(points)
        radii = np.linalg.norm(outward, axis=1)
        ways = outward @ frame.T / np.maximum(radii, 1e-300)[:, None]
        reach = float(abs(along).max()) or 1.0
        slopes = np.column_stack([ways, ways * along[:, None] / reach, np.ones(len(points))])
        step = np.linalg.lstsq(slopes, radii - circle.radius, rcond=1e-9)[0]
        axis = circle.axis + step[2:4] @ frame / reach
        circle = fit_circle(points, axis / math.sqrt(axis @ axis))
        if abs(step[2:4]).max() < 1e-7 * circle.radius:
            break
    along = circle.parts_of(points)[0]
    middle = circle.centre + circle.axis * (along.max() + along.min()) / 2
    return circle._replace(centre=middle, length=float(np.ptp(along)))
