"""Cull: the clusters that are in view, each with its box in the image, sorted nearest first."""

import math

import numpy as np

from raster.arrays import Array, Matrix
from raster.jit.kernel import device, kernel
from raster.jit.struct import Table
from raster.jit.types import F32, LANES
from raster.pipeline.canvas import Canvas
from raster.pipeline.primitives.splats.prepare import prepared
from raster.pipeline.primitives.splats.record import CLUSTER, FAINTEST, Clusters, Placed
from raster.pipeline.tiles.record import TILE_HEIGHT, TILE_WIDTH, tile_count, tiles_across
from raster.scene.splats import Splats

MOST_SPLATS = 100_000_000
"""In one frame, counted over instances."""
_DRAFT_FAINTEST, _DRAFT_DENSITY = 0.04, 0.3
_SLACK = 0.15
"""As a share of the image, on each side."""
_MARGIN = 2.0
"""Pixels that the blur adds to a splat's radius."""


def visible_clusters(canvas: Canvas, ids: Array, to_camera: Matrix) -> Clusters:
    """Of these instances."""
    flat, view, lens = canvas.flat, canvas.view, canvas.view.lens
    used, which = np.unique(flat.mesh[ids], return_inverse=True)
    meshes = [mesh for mesh in map(flat.meshes.__getitem__, used.tolist()) if isinstance(mesh, Splats)]
    sizes = np.array([len(mesh.faces) for mesh in meshes])[which]
    if sizes.sum() > MOST_SPLATS:
        raise ValueError(f"the scene shows {sizes.sum():,} splats, past the limit of {MOST_SPLATS:,}")
    clouds, to_meshes = zip(*(prepared(mesh, canvas.cores) for mesh in meshes), strict=True)
    to_worlds = flat.world[flat.tree.instances[ids]] @ np.array(to_meshes)[which]
    to_cameras, plane = to_camera @ to_worlds, getattr(flat, "plane", None)
    placed, most = Table(Placed, len(ids)), int((-(-sizes // CLUSTER)).sum())
    placed.rows["cloud"], placed.rows["instance"] = np.array([cloud.address for cloud in clouds])[which], ids
    with np.errstate(over="ignore"):
        placed.rows["to_clip"] = (lens.to_clip @ to_cameras).reshape(-1, 16)
    placed.rows["eye"] = _eyes(to_cameras, view.camera.is_orthographic)
    placed.rows["plane"] = (0, 0, 0, -1) if plane is None else _within_one(np.asarray(plane) @ to_worlds)
    # The lens may see only a window of the image.
    window = (lens.to_clip - view.camera.projection(view.size))[:2, 2:] @ lens.to_clip[3, 2:]
    clusters = Clusters(
        lens=lens,
        placed=placed,
        farthest=-np.inf if view.camera.far is None else lens.farthest,
        log_faintest=math.log(_DRAFT_FAINTEST if canvas.view.is_draft else FAINTEST),
        density=_DRAFT_DENSITY if canvas.view.is_draft else np.inf,
        slack=(np.outer((-_SLACK, 1 + _SLACK), view.size) + window).ravel(),
        ranks=np.empty(most, np.int32),
        sources=np.empty(3 * most, np.int32),
        boxes=np.empty(4 * most, np.int32),
        tile_counts=np.zeros(tile_count(int(lens.width), int(lens.height)), np.int32),
    )
    _cull(clusters)
    order = np.sort(clusters.ranks[: clusters.count].astype(np.int64) << 32 | np.arange(clusters.count)) & 0xFFFFFFFF
    for name in ("ranks", "sources", "boxes"):
        setattr(clusters, name, getattr(clusters, name).reshape(most, -1).take(order, axis=0).ravel())
    return clusters


def _eyes(to_cameras: Array, is_orthographic: bool) -> Array:
    """That of an orthographic camera is infinitely far back."""
    inverses = np.linalg.pinv(to_cameras[:, :3, :3])
    eyes = np.ones((len(inverses), 4)) * (not is_orthographic)
    eyes[:, :3] = inverses[:, :, 2] if is_orthographic else -(inverses @ to_cameras[:, :3, 3:])[..., 0]
    return _within_one(eyes)


def _within_one(rows: Array) -> Array:
    scaled: Array = rows / np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-300)
    return scaled


@device
def rank_of(nearness: float) -> int:
    """An integer that is less for what is nearer."""
    bits = np.int64(np.float32(nearness).view(np.int32))
    return int(~(bits ^ (bits >> 31 & 0x7FFFFFFF)))


@device
def _range(matrix: F32, row: int, ratio: float, boxes: F32, at: int) -> tuple[float, float]:
    """Over a box, of a clip coordinate less `ratio` times W: its value at the middle, and how far it strays."""
    middle, reach = matrix[4 * row + 3] - ratio * matrix[15], 0.0
    for axis in range(3):
        slope = matrix[4 * row + axis] - ratio * matrix[12 + axis]
        middle, reach = middle + slope * boxes[at + axis], reach + abs(slope) * boxes[at + 3 + axis]
    return middle, reach


@device
def _stretch(matrix: F32, row: int, low: float, high: float) -> float:
    """The most pixels that a unit of length covers along an axis of the image, at W = 1."""
    at_low = at_high = 0.0
    for axis in range(3):
        at_low += (matrix[4 * row + axis] - low * matrix[12 + axis]) ** 2
        at_high += (matrix[4 * row + axis] - high * matrix[12 + axis]) ** 2
    return math.sqrt(max(at_low, at_high))


@device
def _span(
    matrix: F32, row: int, size: int, radius: float, boxes: F32, at: int, w: float, least_w: float
) -> tuple[int, int]:
    """The pixels along an axis that a cluster may cover. `radius` is in pixels at W = 1."""
    start, start_reach = _range(matrix, row, -_MARGIN, boxes, at)
    end, end_reach = _range(matrix, row, size + _MARGIN, boxes, at)
    if not (start + start_reach + radius >= 0 and end - end_reach - radius <= 0):
        return 0, 0
    # One that reaches the eye's plane may be anywhere.
    if not least_w > 1e-3 * w > 0:
        return 0, size
    middle = start / w - _MARGIN
    reach = (_range(matrix, row, middle, boxes, at)[1] + radius) / least_w + _MARGIN
    return int(min(max(middle - reach, 0), size)), int(min(max(middle + reach + 1, 0), size))


@device
def _groups_needed(clusters: Clusters, boxes: F32, at: int, stretch: float, least_w: float) -> int:
    """By the area of its box's largest side, as if that faced the eye."""
    x, y, z = boxes[at + 3], boxes[at + 4], boxes[at + 5]
    groups = 4 * max(x * y, y * z, z * x) * (stretch / least_w) ** 2 * clusters.density / LANES
    return int(groups) + 1 if 0 <= groups < CLUSTER // LANES and least_w > 0 else CLUSTER // LANES


@kernel
def _cull(clusters: Clusters) -> None:
    lens, slack, count = clusters.lens, clusters.slack, 0
    for index in range(len(clusters.placed)):
        matrix, boxes = clusters.placed[index].to_clip, clusters.placed[index].cloud.boxes
        across, down = _stretch(matrix, 0, slack[0], slack[2]), _stretch(matrix, 1, slack[1], slack[3])
        for at in range(0, len(boxes), 7):
            # Is the box wholly behind the eye, or wholly beside the image?
            w, w_reach = _range(matrix, 3, 0.0, boxes, at)
            if not w + w_reach > 0:
                continue
            left, right = _span(matrix, 0, lens.width, across * boxes[at + 6], boxes, at, w, w - w_reach)
            top, bottom = _span(matrix, 1, lens.height, down * boxes[at + 6], boxes, at, w, w - w_reach)
            if left >= right or top >= bottom:
                continue
            # How near can a centre be? Rounding must not bring one nearer.
            nearest = np.inf
            if w - w_reach > 1e-3 * w > 0:
                middle = _range(matrix, 2, 0.0, boxes, at)[0] / w
                nearest = middle + _range(matrix, 2, middle, boxes, at)[1] / (w - w_reach)
                nearest += 1e-5 * (abs(nearest) + 1)
            clusters.ranks[count] = rank_of(nearest)
            clusters.sources[3 * count], clusters.sources[3 * count + 1] = index, at // 7
            clusters.sources[3 * count + 2] = _groups_needed(clusters, boxes, at, min(across, down), w - w_reach)
            clusters.boxes[4 * count], clusters.boxes[4 * count + 1] = left, top
            clusters.boxes[4 * count + 2], clusters.boxes[4 * count + 3] = right, bottom
            count += 1
            for row in range(top // TILE_HEIGHT, (bottom - 1) // TILE_HEIGHT + 1):
                for column in range(left // TILE_WIDTH, (right - 1) // TILE_WIDTH + 1):
                    clusters.tile_counts[row * tiles_across(lens.width) + column] += 1
    clusters.count = count
