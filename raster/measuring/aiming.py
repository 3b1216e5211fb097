"""The two ways to point at a model: through a pixel of a frame, and by coordinates."""

import math
from dataclasses import replace

import numpy as np

from raster.arrays import Array, Vector, number, unit
from raster.marks.sight import Sight
from raster.measuring.fitting import square_to
from raster.measuring.part import part_of
from raster.measuring.snapping import Aim, Snap, on_face, snapped
from raster.scene.flat import Flat
from raster.scene.measure import enclosure

_MOST_PARTS = 4
_SPOKES = np.column_stack([np.cos(turns := np.linspace(0, math.tau, 16, endpoint=False)), np.sin(turns)])
_AROUND = np.indices((3, 3)).reshape(2, 9) - 1
_DEPTH_SLACK = 1.5
"""In pixels' widths."""
_POINT_REACH = 0.002
"""How near a feature coordinates must be to mean it, as a share of the scene's diagonal."""


def snap_pixel(sight: Sight, arrays: tuple[Array, Array, Array], at: tuple[float, float], reach: float) -> Snap | None:
    """`arrays` are a frame's depth, ids and triangles, and `reach` is in pixels."""
    (width, height), reach = sight.options.size, max(number(reach, "reach"), 1e-9)
    if not (0 <= at[0] < width and 0 <= at[1] < height):
        raise ValueError(f"pixel ({at[0]}, {at[1]}) is outside the {width}×{height} picture")
    pixel = int(at[0]), int(at[1])
    aim, parts = _through(sight, arrays[0], pixel, reach), _parts_round(arrays[1], pixel, reach)
    wireframes = [(instance, part_of(sight.flat, instance).creases) for instance in parts]
    if sight.section:
        wireframes += [(instance, part_of(sight.flat, instance).cut(sight.section)) for instance in parts]
    hit = _hit(sight, arrays, pixel)
    snap = snapped(sight.flat, aim, wireframes, hit)
    if not snap and (covered := _nearest_covered(arrays[1], pixel, reach)):
        # Just off an outline that is no edge, or between the points of a cloud.
        snap = _hit(sight, arrays, covered)
    return snap and snap.within(sight.assembled)


def snap_point(flat: Flat, point: Vector) -> Snap:
    """The feature at a point, or else the nearest point of the surface."""
    ids, reach = flat.shown(), _POINT_REACH * math.dist(*enclosure(flat)) or 1e-9
    if not len(ids):
        raise ValueError("there is nothing visible to measure")
    world, boxes = flat.world[flat.tree.instances[ids], :3], flat.mesh_bounds[flat.mesh[ids]]
    centres = np.einsum("nij,nj->ni", world[..., :3], boxes.mean(axis=1)) + world[..., 3]
    halves = np.einsum("nij,nj->ni", abs(world[..., :3]), np.ptp(boxes, axis=1) / 2)
    gaps, search = np.linalg.norm(np.maximum(abs(point - centres) - halves, 0), axis=1), reach
    hits: list[tuple[float, int, int, Vector]] = []
    while not hits:
        for instance in ids[gaps <= search].tolist():
            if nearest := part_of(flat, instance).nearest(point, search):
                hits.append((math.dist(point, nearest[0]), instance, nearest[1], nearest[0]))
        search = max(4 * search, gaps.min())
    aim = Aim(point, np.eye(3), lambda points: np.full(len(points), reach), lambda points: np.zeros(len(points)))
    wireframes = [(instance, part_of(flat, instance).creases) for instance in ids[gaps <= reach].tolist()]
    hit = on_face(flat, *min(hits, key=lambda hit: hit[0])[1:])
    return snapped(flat, aim, wireframes, hit) or hit


def _through(sight: Sight, depth: Array, pixel: tuple[int, int], reach: float) -> Aim:
    camera, size = sight.camera, sight.options.size
    near, far = camera.unproject([np.add(pixel, 0.5)] * 2, [0, camera.distance], size)

    def depths(points: Array) -> Array:
        return np.asarray((camera.eye - points) @ camera.axes[2])

    def pixel_widths(points: Array) -> Array:
        zooms = np.ones(len(points)) if camera.is_orthographic else abs(depths(points)) + 1e-100
        return camera.extent / size[1] * zooms

    def seen_depths(points: Array) -> Array:
        own, slack = depths(points), _DEPTH_SLACK * pixel_widths(points)
        x, y = np.nan_to_num(camera.project(points, size)).clip(0, size).astype(int).T[..., None] + _AROUND[:, None]
        # An edge lies between pixels, so it is hidden only if those all round it are nearer.
        is_seen = own - slack <= depth[y.clip(0, size[1] - 1), x.clip(0, size[0] - 1)].max(axis=1)
        is_seen &= own > (camera.near or 0)
        if sight.section:
            is_seen &= points @ sight.section[:3] + sight.section[3] <= 0.01 * slack
        return np.where(is_seen, own, np.nan)

    return Aim(far, square_to(unit(far - near)), lambda points: reach * pixel_widths(points), seen_depths)


def _hit(sight: Sight, arrays: tuple[Array, Array, Array], pixel: tuple[int, int]) -> Snap | None:
    depth, instance, face = (array[pixel[::-1]].item() for array in arrays)
    if instance < 0:
        return None
    camera, part = sight.camera, part_of(sight.flat, instance)
    point, deeper = camera.unproject([np.add(pixel, 0.5)] * 2, [depth, depth + camera.distance], sight.options.size)
    way, slack = unit(deeper - point), 0.5 * camera.extent / sight.options.size[1] * (camera.is_orthographic or depth)
    if face >= 0 and part.mesh.kind != "triangles":
        return on_face(sight.flat, instance, face, point)
    # Depth is float32, so the point is put on its plane exactly.
    if face >= 0 and (slope := part.normal(face) @ way):
        height = (part.points[part.mesh.faces[face, 0]] - point) @ part.normal(face)
        if abs(height) < slack or not sight.section:
            return on_face(sight.flat, instance, face, point + way * np.clip(height / slope, -slack, slack))
    if sight.section and len((cut := part.cut(sight.section)).faces):
        normal = np.array(sight.section[:3])
        point = point - normal * (point @ normal + sight.section[3])
        feet = Aim(point, np.eye(3), np.ones_like, np.zeros_like).feet(cut.segments)
        edge = int(np.linalg.norm(feet - point, axis=1).argmin())
        return replace(on_face(sight.flat, instance, int(cut.faces[edge]), feet[edge]), position=point, normal=normal)
    return on_face(sight.flat, instance, max(face, 0), point)


def _parts_round(ids: Array, pixel: tuple[int, int], reach: float) -> list[int]:
    """The first that are met on the way out from a pixel. A hole's centre may be far from the part that it is in."""
    radii = np.concatenate([np.arange(0, reach, 2), reach * 1.15 ** np.arange(26)])
    x, y = (pixel + np.multiply.outer(radii, _SPOKES).reshape(-1, 2)).round().astype(int).T
    met = ids[y.clip(0, len(ids) - 1), x.clip(0, ids.shape[1] - 1)]
    return list(dict.fromkeys(met[met >= 0].tolist()))[:_MOST_PARTS]


def _nearest_covered(ids: Array, pixel: tuple[int, int], reach: float) -> tuple[int, int] | None:
    left, top = (max(0, round(at - reach)) for at in pixel)
    y, x = np.nonzero(ids[top : round(pixel[1] + reach) + 1, left : round(pixel[0] + reach) + 1] >= 0)
    if not len(x):
        return None
    nearest = np.hypot(x + left - pixel[0], y + top - pixel[1]).argmin()
    return int(x[nearest]) + left, int(y[nearest]) + top
