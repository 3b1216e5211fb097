"""USD's simple shapes and NURBS patches, and its curves as lines."""

from typing import Any

import numpy as np

from raster.arrays import Array, ranges
from raster.formats.common.budget import Budget
from raster.formats.common.corners import segments
from raster.formats.common.nurbs import Basis, nurbs_surface
from raster.formats.common.parts import Faces, Vertices
from raster.formats.usd.timeline import Timeline
from raster.scene import primitives
from raster.scene.mesh import Mesh

SHAPES = ("Cube", "Sphere", "Cylinder", "Cylinder_1", "Cone", "Capsule", "Capsule_1", "Plane")
_SIDES = 64
_AXES = {"X": [1, 2, 0], "Y": [0, 1, 2], "Z": [2, 0, 1]}
"""Which of a shape's own axes, of which y is the long one, becomes x, y and z."""
_STEPS = 6
"""Lines to a span of a cubic curve."""
_BASES = {
    "bezier": (3, np.array([[1, 0, 0, 0], [-3, 3, 0, 0], [3, -6, 3, 0], [-1, 3, -3, 1]])),
    "bspline": (1, np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6),
    "catmullRom": (1, np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2),
}
"""How many points each span moves on by, and the weights of its four for 1, t, t² and t³."""


def shape_key(prim: Any, timeline: Timeline) -> tuple[Any, ...]:
    """The arguments of `shape_mesh`."""

    def value(*names: str) -> Any:
        return next((found.item() for name in names if (found := timeline.array(prim, name)).size), 0)

    bottom, top = value("radiusBottom", "radius", "width"), value("radiusTop", "radius", "length")
    return prim.GetTypeName().removesuffix("_1"), value("axis") or "Z", value("height", "size"), bottom, top


def shape_mesh(kind: str, axis: str, height: float, bottom: float, top: float) -> Mesh:
    """`bottom` and `top` are radii, or a plane's width and length."""
    if kind == "Cube":
        return primitives.cube((abs(height),) * 3)
    if kind == "Plane":
        across, deep = (top, bottom) if axis == "Z" else (bottom, top)
        corners = np.array([(-1, 0, 1), (1, 0, 1), (1, 0, -1), (-1, 0, -1)]) * (across / 2, 0, deep / 2)
        corners = corners[:, _AXES[axis]]
        uv = corners[:, {"X": [2, 1], "Y": [0, 2], "Z": [0, 1]}[axis]] > 0
        return Mesh(corners, [(0, 1, 2, 3)], uv=uv)
    if kind in ("Sphere", "Capsule"):
        angles = np.linspace(0, np.pi / 2, _SIDES // 4 + 1)
        dome = np.column_stack([np.sin(angles[::-1]), np.sin(angles)])
        profile = np.vstack([dome[::-1] * (bottom, -bottom) - (0, height / 2), dome * top + (0, height / 2)])
    else:
        profile = np.array([(0, -0.5), (bottom, -0.5), (0 if kind == "Cone" else top, 0.5), (0, 0.5)]) * (1, height)
    mesh = primitives.lathe(profile, _SIDES, name=kind.lower())
    normals = None if mesh.normals is None else mesh.normals[:, _AXES[axis]]
    return Mesh(mesh.vertices[:, _AXES[axis]], mesh.faces, normals, mesh.uv, name=mesh.name)


def patch_surface(prim: Any, points: Array, timeline: Timeline, budget: Budget) -> tuple[Vertices, Faces]:
    if timeline.array(prim, "trimCurve:counts").size:
        raise ValueError("trimmed NURBS cannot be read")
    weights = timeline.array(prim, "pointWeights")
    net = np.column_stack([points, weights if len(weights) else np.ones(len(points))])
    bases = [Basis(int(timeline.array(prim, f"{axis}Order")), timeline.array(prim, f"{axis}Knots")) for axis in "uv"]
    vertices, faces = nurbs_surface(net.reshape(-1, int(timeline.array(prim, "uVertexCount")), 4), bases, budget)
    is_turned = prim.GetAttribute("orientation").Get() == "leftHanded"
    return vertices, Faces(faces.corners[::-1], faces.sides) if is_turned else faces


def curve_lines(prim: Any, points: Array, timeline: Timeline) -> tuple[Array, Array, Array, Array]:
    """Vertices, (lines, 2), and for each vertex the nearest of `points` and its curve.

    NURBS and Hermite curves are drawn straight through their points.
    """
    counts = timeline.array(prim, "curveVertexCounts").astype(np.int64)
    if counts.sum() != len(points) or counts.min(initial=1) < 1:
        raise ValueError(f"its curves have {counts.sum():,} points between them, but it has {len(points):,}")
    kind, basis, wrap = (str(timeline.array(prim, name)) for name in ("type", "basis", "wrap"))
    stride, matrix = _BASES[basis] if kind == "cubic" else (1, np.array([[1, 0], [-1, 1]]))
    width, steps = len(matrix), _STEPS if kind == "cubic" else 1
    # A pinned curve reaches its ends by way of a point past each, mirrored from the one before.
    pad = int(wrap == "pinned" and kind == "cubic" and stride == 1)
    spans = (counts // stride if wrap == "periodic" else (counts + 2 * pad - width) // stride + 1).clip(0)
    sides = np.where(spans > 0, spans * steps + 1, 0)
    curve, place = np.repeat(np.arange(len(counts)), sides), ranges(np.zeros_like(sides), sides)
    span = np.minimum(place // steps, spans[curve] - 1)
    weights = (place / steps - span)[:, None] ** np.arange(width) @ matrix
    first, count = (np.cumsum(counts) - counts)[curve, None], counts[curve, None]
    wanted = span[:, None] * stride + np.arange(width) - pad
    held = wanted % count if wrap == "periodic" else wanted.clip(0, count - 1)
    controls = points[first + held]
    if pad:
        controls = 2 * controls - points[first + (2 * held - wanted).clip(0, count - 1)]
    nearest = np.take_along_axis(first + held, weights.argmax(axis=1)[:, None], axis=1)[:, 0]
    return np.einsum("vk,vkc->vc", weights, controls), segments(np.arange(len(curve)), sides), nearest, curve
