"""Simple solids, closed and wound outward. By default each is 1 unit across, centred on the origin, with axis Y."""

import itertools
import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, cross, finite
from raster.scene.mesh import Mesh

SIDES = 64
"""Round enough that an outline shows no corners at the size of a window."""
MOST_SIDES = 1024
_FACETED = 8
"""With this many sides or fewer, they are meant to show."""
_CREASE = math.cos(math.radians(40))
"""A profile that bends by more than this has an edge there."""

Lobe = tuple[float, float, float]
"""A wave in a lathe's radius: how many times round, its depth as a share of the radius, and where a crest lies."""


def cube(size: ArrayLike = (1, 1, 1), bevel: float = 0.0) -> Mesh:
    """A box. `bevel` is the width of a chamfer on each edge, shaded as if rounded."""
    half = finite(size, (3,), "a cube's size") / 2
    if not 0 <= bevel < half.min():
        raise ValueError("a cube's size must be positive, and its bevel less than half of its shortest side")
    # Each corner of the box has three vertices, one on each face that meets there.
    signs = np.repeat(list(itertools.product((-1, 1), repeat=3)), 3, axis=0)
    normals = signs * np.tile(np.eye(3), (8, 1))
    vertices = signs * (half - bevel) + normals * bevel
    index = np.arange(24).reshape(2, 2, 2, 3)
    polygons = list(index.reshape(8, 3)) if bevel else []
    for axis in range(3):
        along = np.moveaxis(index, axis, 0)
        polygons += [face[..., axis].ravel()[[0, 1, 3, 2]] for face in along]
        if bevel:
            polygons += list(np.delete(along, axis, 3).transpose(1, 2, 0, 3).reshape(4, 4)[:, [0, 1, 3, 2]])
    return Mesh(vertices, [_outward(vertices, polygon) for polygon in polygons], normals, name="cube")


def _outward(vertices: Array, polygon: Array) -> Array:
    """A face of a convex solid round the origin, wound to face away from it."""
    a, b, c = vertices[polygon[:3]]
    return polygon if cross(b - a, c - a) @ a > 0 else polygon[::-1]


def sphere(sides: int = SIDES, lobes: Iterable[Lobe] = ()) -> Mesh:
    latitudes = np.linspace(-np.pi / 2, np.pi / 2, 2 * max(1, _checked(sides) // 4) + 1)
    profile = np.column_stack([np.cos(latitudes), np.sin(latitudes)]) / 2
    profile[[0, -1], 0] = 0
    return lathe(profile, sides, lobes, "sphere")


def cylinder(sides: int = SIDES, top: float = 1.0, lobes: Iterable[Lobe] = ()) -> Mesh:
    """`top` is the width of its upper end."""
    return lathe([(0, -0.5), (0.5, -0.5), (top / 2, 0.5), (0, 0.5)], sides, lobes, "cylinder")


def cone(sides: int = SIDES, lobes: Iterable[Lobe] = ()) -> Mesh:
    return lathe([(0, -0.5), (0.5, -0.5), (0, 0.5)], sides, lobes, "cone")


def torus(sides: int = SIDES, thickness: float = 0.25, lobes: Iterable[Lobe] = ()) -> Mesh:
    """`thickness` is the width of its tube."""
    if not 0 < thickness < 0.5:
        raise ValueError(f"a torus's thickness is between 0 and 0.5, not {thickness}")
    around = 4 * round(max(1.0, min(_checked(sides) / 4, sides * math.sqrt(thickness) / 4)))
    angles = np.arange(around + 1) % around * (2 * np.pi / around)
    profile = np.column_stack([1 - thickness + thickness * np.cos(angles), thickness * np.sin(angles)]) / 2
    return lathe(profile, sides, lobes, "torus")


def lathe(profile: ArrayLike, sides: int = SIDES, lobes: Iterable[Lobe] = (), name: str = "lathe") -> Mesh:
    """What (k, 2) points (radius, y) sweep round Y. Closed if they start and end on the axis, or at one point."""
    points = _distinct(profile, 2, "a profile")
    if points[:, 0].min() < 0 or not points[:, 0].any():
        raise ValueError("a radius must not be negative, and one at least must be above zero")
    if _signed_area(np.vstack([(0, points[0, 1]), points, (0, points[-1, 1])])) < 0:
        points = points[::-1]
    angles = np.arange(_checked(sides)) * (2 * np.pi / sides)
    spokes = np.column_stack([np.sin(angles), np.cos(angles)])
    waves = [depth * np.cos(count * (angles - math.radians(crest))) for count, depth, crest in lobes]
    # Each band between two points of the profile has two rings of its own, so that a crease can have two normals.
    rings = np.stack([points[:-1], points[1:]], axis=1).reshape(-1, 2)
    vertices = _swept(rings, spokes * (1 + np.sum(waves, axis=0))[..., None])
    normals = _swept(_profile_normals(points), spokes) if sides > _FACETED and not waves else None

    index = np.arange(len(vertices)).reshape(-1, 2, sides)
    following = np.roll(index, -1, axis=2)
    quads = np.stack([index[:, 0], following[:, 0], following[:, 1], index[:, 1]], axis=2)
    # On the axis a quad has an edge of no length, and is a triangle.
    keep = np.ones(quads.shape, bool)
    keep[points[:-1, 0] == 0, :, 1] = keep[points[1:, 0] == 0, :, 2] = False
    keep[(points[:-1, 0] == 0) & (points[1:, 0] == 0)] = False
    counts = keep.sum(axis=2).ravel()
    return Mesh(vertices, quads[keep], normals, sides=counts[counts > 0], name=name)


def _swept(rings: Array, spokes: Array) -> Array:
    """(k, 2) of (radius, y) and (sides, 2) of (x, z) → (k · sides, 3)."""
    across = rings[:, None, :1] * spokes
    heights = np.broadcast_to(rings[:, None, 1], across.shape[:2])
    return np.stack([across[..., 0], heights, across[..., 1]], axis=2).reshape(-1, 3)


def _profile_normals(points: Array) -> Array:
    """(2 · bands, 2): each band's normal at its two ends, shared with its neighbour where they meet gently."""
    steps = np.diff(points, axis=0)
    own = np.column_stack([steps[:, 1], -steps[:, 0]]) / np.hypot(*steps.T)[:, None]
    before, after = np.roll(own, 1, axis=0), np.roll(own, -1, axis=0)
    if (points[0] != points[-1]).any():
        # At a pole the neighbour is the band itself, on the far side of the axis.
        before[0] = own[0] * (-1 if points[0, 0] == 0 else 1, 1)
        after[-1] = own[-1] * (-1 if points[-1, 0] == 0 else 1, 1)
    ends = [own + other * ((own * other).sum(axis=1) > _CREASE)[:, None] for other in (before, after)]
    return np.stack(ends, axis=1).reshape(-1, 2)


def prism(outline: ArrayLike) -> Mesh:
    """A polygon of (k, 2) points (x, y), which may be concave, drawn out from z = −0.5 to 0.5."""
    points = _distinct(outline, 3, "an outline")
    if (points[0] == points[-1]).all():
        points = points[:-1]
    area, count = _signed_area(points), len(points)
    if not area:
        raise ValueError("an outline must enclose some area")
    points = points if area > 0 else points[::-1]
    vertices = np.column_stack([np.tile(points, (2, 1)), np.repeat([-0.5, 0.5], count)])
    back = np.arange(count)
    following = np.roll(back, -1)
    walls = np.column_stack([back, following, following + count, back + count])
    return Mesh(vertices, [back[::-1], back + count, *walls], name="prism")


def _checked(sides: int) -> int:
    if not 3 <= sides <= MOST_SIDES:
        raise ValueError(f"sides runs from 3 to {MOST_SIDES}, not {sides}")
    return sides


def _distinct(given: ArrayLike, fewest: int, what: str) -> Array:
    """(k, 2) finite points, with none the same as the one before."""
    points = finite(given, (len(np.asarray(given)), 2), what)
    kept: Array = points[np.diff(points, axis=0, prepend=np.nan).any(axis=1)]
    if not fewest <= len(kept) <= MOST_SIDES:
        raise ValueError(f"{what} has from {fewest} to {MOST_SIDES} different points, not {len(kept)}")
    return kept


def _signed_area(points: Array) -> float:
    x, y = points.T
    return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
