"""From a pixel, or a point in space, to the corner, centre, edge or face that was meant."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from raster.arrays import Array, Vector, unit
from raster.marks.anchors import Anchor
from raster.measuring.curves import Curve, Wireframe
from raster.measuring.part import part_of
from raster.scene.flat import Flat
from raster.scene.graph import names

Kind = Literal["vertex", "centre", "midpoint", "edge", "face"]
_MOST_TRACED = 4
"""Of the edges, and of the centres, that are nearest the aim."""
_PLAIN_VERTEX = 0.4
"""The share of the reach within which a vertex on no sharp edge still catches."""


@dataclass(frozen=True, eq=False, repr=False)
class Snap:
    kind: Kind
    position: Vector
    """In the world. On an exploded model, this is where the point is when assembled."""
    flat: Flat
    id: int
    triangle: int
    surface: Vector
    """A point of that triangle: the one that was aimed at, or the nearest."""
    curve: Curve | None = None
    """The line or arc that it lies on, or is the centre of."""
    normal: Vector | None = None
    """Of the face that it lies on."""

    def __repr__(self) -> str:
        return f"<Snap to the {self.kind} at ({', '.join(f'{at:.6g}' for at in self.position)}) of {self.path[-1]!r}>"

    @property
    def path(self) -> tuple[str, ...]:
        """The names from the root."""
        return names(self.flat.tree.path(self.flat.tree.instances[self.id]))

    @property
    def direction(self) -> Vector | None:
        """Of the straight edge that it lies along."""
        is_straight = self.curve and not self.curve.circle and self.kind != "vertex"
        return unit(self.curve.ends[1] - self.curve.ends[0]) if self.curve and is_straight else None

    def anchor(self, points: Array | list[Vector] | None = None) -> Anchor:
        """Fixes it, or other points in the world, to its part."""
        return Anchor.on(self.flat, self.id, self.triangle, self.position if points is None else points)

    def within(self, flat: Flat) -> "Snap":
        """The same feature, where its part has been shifted to in another state of the scene."""
        row, curve = flat.tree.instances[self.id], self.curve
        shift = flat.world[row, :3, 3] - self.flat.world[row, :3, 3]
        if curve:
            ends, circle = curve
            curve = Curve(ends + shift, circle and circle._replace(centre=circle.centre + shift))
        return replace(self, position=self.position + shift, surface=self.surface + shift, curve=curve, flat=flat)


class Aim(NamedTuple):
    """A ray or a point, and how near to it a feature must be."""

    origin: Vector
    across: Array
    """(2 or 3, 3): the directions in which a miss counts."""
    reach: Callable[[Array], Array]
    """At each of (n, 3) points."""
    depth: Callable[[Array], Array]
    """Of each of (n, 3) points, or NaN where something hides it."""

    def misses(self, points: Array) -> Array:
        """As shares of the reach."""
        return np.asarray(np.linalg.norm((points - self.origin) @ self.across.T, axis=1) / self.reach(points))

    def best(self, points: Array, most: int = 1, share: float = 1.0) -> list[int]:
        """Those within reach and in sight, nearest first. Of two in line, that is the one in front."""
        misses = self.misses(points)
        near = np.flatnonzero(misses <= share)
        depths = self.depth(points[near])
        near, depths = near[np.isfinite(depths)], depths[np.isfinite(depths)]
        if len(near) > 1:
            misses[near] += 0.2 * (depths - depths.min()) / (np.ptp(depths) + self.reach(points[near]))
        return list(near[np.argsort(misses[near])[:most]].tolist())

    def feet(self, segments: Array) -> Array:
        """(n, 2, 3) → the point of each that is nearest."""
        runs = segments[:, 1] - segments[:, 0]
        starts, seen = (segments[:, 0] - self.origin) @ self.across.T, runs @ self.across.T
        shares = -np.einsum("ij,ij->i", starts, seen) / np.maximum(np.einsum("ij,ij->i", seen, seen), 1e-300)
        return np.asarray(segments[:, 0] + shares.clip(0, 1)[:, None] * runs)


def snapped(flat: Flat, aim: Aim, wireframes: Iterable[tuple[int, Wireframe]], hit: Snap | None) -> Snap | None:
    """A point within reach beats an edge, which beats the face that was hit. `wireframes` each come with their id."""
    found = [snap for instance, wires in wireframes for snap in _features(flat, aim, instance, wires)]
    for are_edges in (False, True):
        rivals = [snap for snap in found if (snap.kind == "edge") == are_edges]
        for at in aim.best(np.reshape([snap.position for snap in rivals], (-1, 3))):
            is_own = hit is not None and hit.id == rivals[at].id
            return replace(rivals[at], triangle=hit.triangle, surface=hit.surface) if hit and is_own else rivals[at]
    if hit:
        part = part_of(flat, hit.id)
        corners = part.points[part.mesh.faces[hit.triangle]]
        for at in aim.best(corners, share=_PLAIN_VERTEX):
            return replace(hit, kind="vertex", position=corners[at], normal=None)
    return hit


def _features(flat: Flat, aim: Aim, instance: int, wires: Wireframe) -> Iterator[Snap]:
    def snap(kind: Kind, position: Vector, edge: int) -> Snap:
        surface = aim.feet(wires.segments[edge, None])[0]
        return Snap(kind, position, flat, instance, int(wires.faces[edge]), surface, wires.curve(edge))

    if not len(wires.faces):
        return
    bundles, centres, radii = wires.bundles
    # With room to spare, since in perspective the reach grows across a sphere.
    near = np.unique(bundles[(aim.misses(centres) - 2) * aim.reach(centres) <= 2 * radii])
    feet = aim.feet(wires.segments[near])
    for rank, at in enumerate(aim.best(feet, _MOST_TRACED)):
        ends, circle = wires.curve(edge := int(near[at]))
        yield from (snap("vertex", end, edge) for end in (*wires.segments[edge, wires.is_corner[edge]], *ends))
        if not circle:
            yield snap("midpoint", ends.mean(axis=0), edge)
        if rank == 0:
            # The facets' sides are chords, and the part's own edge is the arc.
            foot = circle.centre + circle.radius * unit(circle.parts_of(feet[at])[1]) if circle else feet[at]
            yield snap("edge", foot if aim.best(foot[None]) else feet[at], edge)
    edges, centres = wires.likely_centres
    for edge in edges[aim.best(centres, _MOST_TRACED)].tolist():
        if (circle := wires.curve(edge).circle) and circle.sweep > math.radians(80):
            yield snap("centre", circle.centre, edge)


def on_face(flat: Flat, instance: int, face: int, point: Vector) -> Snap:
    part = part_of(flat, instance)
    if part.mesh.kind == "triangles":
        return Snap("face", point, flat, instance, face, point, normal=part.normal(face))
    if part.mesh.kind == "lines":
        return Snap("edge", point, flat, instance, face, point)
    point = part.points[part.mesh.faces[face, 0]]
    return Snap("vertex", point, flat, instance, face, point)
