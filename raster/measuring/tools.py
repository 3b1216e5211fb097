"""From the places that someone points at to a measurement."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from raster.arrays import Vector, cross, finite, unit
from raster.marks.units import metres_in
from raster.measuring.aiming import snap_point
from raster.measuring.cylinders import cylinder_at, cylinders_of
from raster.measuring.measurements import Angle, Diameter, Distance, Measurement, Thickness, are_parallel
from raster.measuring.part import Part, part_of
from raster.measuring.snapping import Snap, on_face
from raster.options import suggestion
from raster.scene.flat import Flat, Tree
from raster.scene.graph import Node
from raster.scene.snapshot import Viewable

_MOST_PIECES = 24


def measure(scene: Viewable, kind: str, *places: Any) -> Measurement:
    """A "distance", "diameter", "angle" or "thickness". Each place is a point in the world, or from `frame.snap`.

    A diameter may be of a node or a name instead, and is then that of its largest cylinder.
    """
    if not isinstance(scene, Viewable):
        raise TypeError(f"expected a Scene, not {type(scene).__name__}: raster.load makes one")
    check_count(kind, len(places))
    if kind == "diameter" and isinstance(places[0], str | Node):
        return some_diameters(scene, places[0])[0]
    if any(place is None for place in places):
        raise ValueError("a place is None: there was nothing to snap to at its pixel")
    flat = scene.flat()
    snaps = [each if isinstance(each, Snap) else snap_point(flat, finite(each, (3,), "a place")) for each in places]
    measurement = TOOLS[kind][0](*snaps)
    measurement.metres_per_unit = _metres_per_unit(scene)
    return measurement


def diameters(scene: Viewable, node: Node | str | None = None) -> list[Diameter]:
    """Of each cylinder in the first instance of a node or a name, or in the whole scene, largest in area first."""
    flat, found = scene.flat(), []
    for instance in flat.shown(0 if node is None else _row_of(flat.tree, node)).tolist():
        part = part_of(flat, instance)
        for area, face, circle in cylinders_of(part):
            corners = part.points[part.mesh.faces[face]].mean(axis=0)
            middle = corners - circle.axis * circle.parts_of(corners)[0]
            found.append((area, diameter := Diameter(on_face(flat, instance, face, middle), circle)))
            diameter.metres_per_unit = _metres_per_unit(scene)
    return [diameter for _, diameter in sorted(found, key=lambda each: -each[0])]


def some_diameters(scene: Viewable, node: Node | str | None) -> list[Diameter]:
    if not (found := diameters(scene, node)):
        raise ValueError(f"{'the model' if node is None else repr(node)} has no cylindrical face")
    return found


def _row_of(tree: Tree, node: Node | str) -> int:
    """A name that no node has may be part of one, in any letter case."""
    if isinstance(node, str):
        names = dict.fromkeys(each.name for each in tree.nodes)
        if not (alike := [node] if node in names else [name for name in names if node.casefold() in name.casefold()]):
            raise ValueError(f"no node is named {node!r}{suggestion(node, names)}")
        return min(int(tree.rows_of(name)[0]) for name in alike[:_MOST_PIECES])
    return int(tree.rows_of(node)[0])


def check_count(kind: str, count: int) -> None:
    if kind not in TOOLS:
        raise ValueError(f"a measurement is one of {', '.join(TOOLS)}, not {kind!r}{suggestion(str(kind), TOOLS)}")
    if count not in (counts := TOOLS[kind][1]):
        raise ValueError(f"{kind} takes {' or '.join(map(str, counts))} place{'s' * (counts != (1,))}, not {count}")


def is_complete(kind: str, snaps: list[Snap]) -> bool:
    """Two faces or straight edges make an angle. Anything else needs a third point."""
    is_pair = kind == "angle" and len(snaps) == 2 and all(map(_has_lie, snaps))
    return is_pair or len(snaps) == TOOLS[kind][1][-1]


def _metres_per_unit(scene: Viewable) -> float | None:
    return metres_in(scene.look.get("units"), scene.metres_per_unit)


def _has_lie(snap: Snap) -> bool:
    return snap.normal is not None or snap.direction is not None


def _diameter(at: Snap) -> Diameter:
    circle = (at.curve and at.curve.circle) or cylinder_at(part_of(at.flat, at.id), at.triangle)
    if not circle:
        raise ValueError("there is no circular edge or cylindrical face there")
    return Diameter(at, circle)


def _angle(*snaps: Snap) -> Angle:
    if len(snaps) == 3:
        if any((end.position == snaps[1].position).all() for end in snaps[::2]):
            raise ValueError("an angle needs two points apart from its corner, which is the second")
        return Angle([snaps[at].anchor() for at in (1, 0, 2)], snaps)
    if not all(map(_has_lie, snaps)):
        raise ValueError("an angle is between two faces or straight edges, or else at the second of three points")
    first, second = sorted(snaps, key=lambda snap: snap.normal is not None)
    corner, *arms = _corner_between(first, second)
    lengths = [math.dist(corner, snap.position) for snap in (first, second)]
    ends = [corner + arm * max(length, 0.3 * max(lengths), 1e-9) for arm, length in zip(arms, lengths, strict=True)]
    return Angle([first.anchor([corner, ends[0]]), second.anchor([ends[1]])], snaps)


def _corner_between(first: Snap, second: Snap) -> tuple[Vector, Vector, Vector]:
    """Where two edges or faces meet, and the way along each toward where it was pointed at. An edge comes first."""
    one, two = (np.asarray(snap.direction if snap.normal is None else snap.normal) for snap in (first, second))
    run = second.position - first.position
    is_mixed = (first.normal is None) != (second.normal is None)
    if abs(one @ two) < 1e-4 if is_mixed else are_parallel(one, two):
        raise ValueError("those two are parallel")
    if is_mixed:
        corner = first.position + one * (run @ two) / (one @ two)
        one = one * math.copysign(1, (first.position - corner) @ one)
        foot = second.position - corner if are_parallel(one, two) else one - two * (one @ two)
        return corner, one, unit(foot if foot.any() else cross(two, np.roll(two, 1) + 0.5))
    if first.normal is not None:
        hinge = unit(cross(one, two))
        one, two = cross(hinge, one), cross(hinge, two)
    steps = np.linalg.lstsq(np.column_stack([one, -two]), run)[0]
    return first.position + steps[0] * one, one * math.copysign(1, -steps[0]), two * math.copysign(1, -steps[1])


def _thickness(at: Snap) -> Thickness:
    """Along the normal to the far side. At a cylinder, to the true surface and not to its facets."""
    part = part_of(at.flat, at.id)
    if part.mesh.kind != "triangles":
        raise ValueError(f"{part.mesh.kind} have no thickness")
    start = near_side = at.surface
    inward = -part.normal(at.triangle)
    if circle := cylinder_at(part, at.triangle):
        outward = circle.parts_of(start)[1]
        inward = unit(outward) * math.copysign(1, outward @ inward)
        near_side = start - outward + circle.radius * unit(outward)
    hits = [(hit, other) for other in _pieces(at.flat, at.id) if (hit := other.ray(start, inward, 10 * part.noise))]
    if not hits:
        raise ValueError("the surface has no other side there")
    (distance, face), other = min(hits, key=lambda each: each[0])
    far_side = start + distance * inward
    if circle := cylinder_at(other, face):
        for _ in range(3):
            outward = circle.parts_of(far_side)[1]
            if abs(slope := unit(outward) @ inward) > 0.5:
                far_side = far_side + inward * (circle.radius - np.linalg.norm(outward)) / slope
    return Thickness(at, near_side, far_side)


def _pieces(flat: Flat, instance: int) -> list[Part]:
    """A part; and if it is open, those beside it in the graph, since a file splits a solid of several materials."""
    part, parent = part_of(flat, instance), flat.tree.parent[flat.tree.instances[instance]]
    ids = flat.shown(max(parent, 0)) if part.joins.is_rim.any() else np.empty(0, int)
    others = (part_of(flat, other) for other in ids[ids != instance][:_MOST_PIECES].tolist())
    return [part, *(other for other in others if other.mesh.kind == "triangles" and other.joins.is_rim.any())]


TOOLS: dict[str, tuple[Callable[..., Measurement], tuple[int, ...]]] = {
    "distance": (Distance, (2,)),
    "diameter": (_diameter, (1,)),
    "angle": (_angle, (2, 3)),
    "thickness": (_thickness, (1,)),
}
"""What makes each kind from its snaps, and how many it takes."""
