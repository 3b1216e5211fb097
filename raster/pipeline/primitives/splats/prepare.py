"""A mesh of splats in clusters, eight splats to a vector. It is prepared when first drawn, and keeps the result."""

import math
from typing import NamedTuple

import numpy as np

from raster.arrays import Array, Matrix
from raster.caching import Memo
from raster.camera.transforms import scale, translate
from raster.jit.struct import aligned_zeros
from raster.jit.threads import run_parallel
from raster.jit.types import LANES
from raster.pipeline.prepare.clusters import morton_curve
from raster.pipeline.prepare.positions import Positions
from raster.pipeline.primitives.splats.record import CLUSTER, DEGREE_STARTS, FAINTEST, SHAPE, Cloud
from raster.scene.splats import Splats

_CHUNK = 128 * CLUSTER
"""Splats that are packed at once, within the processor's cache."""
_SIZE_CLASSES = 6
_SIGMAS = math.sqrt(-2 * math.log(FAINTEST))
_LARGEST = 1e12
"""In sizes of the cloud. Past this, products would overflow."""


class Prepared(NamedTuple):
    cloud: Cloud
    to_mesh: Matrix
    """The cloud is centred and about 1 across, so that float32 serves at any size and offset."""


_PREPARED = Memo[Prepared]("prepared splats")


def prepared(splats: Splats, threads: int) -> Prepared:
    return _PREPARED.get(splats.twin or splats, lambda: _prepare(splats, threads))


@np.errstate(all="ignore")
def _prepare(splats: Splats, threads: int) -> Prepared:
    (middle, unit), rows = splats.spread, splats.faces[:, 0]
    unit = unit or float(np.nan_to_num(np.abs(splats.scales[rows[0]]).max(), posinf=0)) or 1.0
    origin = middle.astype(splats.vertices.dtype)
    centres = ((splats.vertices - origin) / unit).astype(np.float32, copy=False)
    faces = _in_clusters(splats, centres, rows)
    degree = math.isqrt(splats.harmonics.shape[2] + 1) - 1 if splats.colors is None else 0
    shapes = aligned_zeros(len(faces) // LANES * SHAPE, np.float32).reshape(-1, SHAPE // LANES, LANES)
    harmonics = np.empty((len(shapes), DEGREE_STARTS[degree] // LANES, LANES), np.int32)
    boxes, starts = np.empty((len(faces) // CLUSTER, 7), np.float32), range(0, len(faces), _CHUNK)
    waiting = iter(starts)

    @np.errstate(all="ignore")
    def pack(_: int) -> None:
        for start in waiting:
            own = faces[start : start + _CHUNK]
            taken, groups = (
                rows[np.where(own < 0, faces[-CLUSTER], own)],
                slice(start // LANES, (start + _CHUNK) // LANES),
            )
            fields = _shapes(splats, taken, centres, unit, own < 0)
            shapes[groups] = fields.reshape(len(fields), -1, LANES).transpose(1, 0, 2)
            boxes[start // CLUSTER : (start + _CHUNK) // CLUSTER] = _boxes(fields).T
            if degree:
                harmonics[groups] = _paired(np.ascontiguousarray(splats.harmonics[taken]), degree)

    run_parallel(pack, min(threads, len(starts)))
    cloud = Cloud(
        shapes=shapes.ravel(),
        harmonics=harmonics.ravel(),
        words=DEGREE_STARTS[degree],
        antialiased=splats.antialiased,
        boxes=boxes.ravel(),
        faces=faces,
    )
    return Prepared(cloud, translate(*origin.tolist()) @ scale(unit))


def _in_clusters(splats: Splats, centres: Array, rows: Array) -> Array:
    """The faces by size, and each size along a Morton curve. The last cluster is filled with −1."""
    x, y, z = np.abs(splats.scales).T
    sizes = np.maximum(np.maximum(x, y), z)[rows]
    usual = np.quantile(np.nan_to_num(sizes[:: 1 + len(sizes) // 4096]), 0.75)
    classes = np.nan_to_num(np.log2(sizes / usual) / 2 + 0.5).clip(0, _SIZE_CLASSES - 1).astype(np.uint8)
    by_size, counts = np.argsort(classes, kind="stable").astype(np.int32), np.bincount(classes)
    starts = np.append(0, np.cumsum(counts))
    # A far sky is drawn in, or it would leave the subject few of the curve's cells.
    contracted = Positions(centres / (1 + np.abs(centres)), np.empty(0), np.tile([[-1.0], [1.0]], (len(counts), 1, 3)))
    curve = morton_curve(contracted, rows[by_size, None], starts)
    order = by_size[(curve.keys & np.repeat(curve.face_masks, counts)) + np.repeat(starts[:-1], counts)]
    # Each run of eight neighbours gives its weightiest splat to the cluster's first group, and so on.
    weights = (splats.opacities * (x * y + y * z + z * x))[rows[order]]
    runs = np.pad(np.arange(len(order), dtype=np.int32), (0, -len(order) % CLUSTER), constant_values=-1).reshape(
        -1, LANES
    )
    runs = np.take_along_axis(runs, np.argsort(-np.append(weights, -1)[runs], axis=1, kind="stable"), axis=1)
    return np.append(order, np.int32(-1))[runs].reshape(-1, CLUSTER // LANES, LANES).transpose(0, 2, 1).ravel()


def _shapes(splats: Splats, rows: Array, centres: Array, unit: float, is_padding: Array) -> Array:
    """(16, n)."""
    x, y, z, w = quaternions = np.ascontiguousarray(splats.rotations.take(rows, axis=0).T)
    twice = 2 / np.maximum(np.einsum("ij,ij->j", quaternions, quaternions), 1e-30)
    turned = np.array(
        [
            [-y * y - z * z, x * y + z * w, x * z - y * w],
            [x * y - z * w, -x * x - z * z, y * z + x * w],
            [x * z + y * w, y * z - x * w, -x * x - y * y],
        ]
    )
    axes = (turned * twice + np.eye(3, dtype=np.float32)[..., None]) * (splats.scales.take(rows, axis=0) / unit).T[
        :, None
    ]
    tints = splats.tints.take(rows, axis=0) if splats.colors is None else splats.colors[rows, :3] / np.float32(255)
    opacities = splats.opacities[rows].clip(FAINTEST / 2, 1)
    opacities[is_padding] = FAINTEST / 2
    fields = np.vstack([centres.take(rows, axis=0).T, axes.reshape(9, -1), np.log(opacities), tints.T])
    # What is not a number, or too large to work with, is not drawn.
    is_broken = ~(np.abs(fields) < _LARGEST).all(axis=0)
    fields[:, is_broken] = 0
    fields[12, is_broken] = math.log(FAINTEST / 2)
    return fields


def _boxes(fields: Array) -> Array:
    centres, axes = np.ascontiguousarray(fields[:3]).reshape(3, -1, CLUSTER), fields[3:12].reshape(3, 3, -1)
    low, high = centres.min(axis=2), centres.max(axis=2)
    radii = _SIGMAS * np.sqrt((axes * axes).sum(axis=1).max(axis=0).reshape(-1, CLUSTER).max(axis=1))
    return np.vstack([(low + high) / 2, (high - low) / 2, radii])


def _paired(harmonics: Array, degree: int) -> Array:
    """(n, 3, terms) → (n / 8, words, 8). Each degree has an odd number of coefficients, and repeats its last."""
    terms, places = harmonics.shape[2], []
    for level in range(1, degree + 1):
        places += [
            channel * terms + term for term in range(level * level - 1, level * (level + 2)) for channel in range(3)
        ]
        places.append(places[-1])
    bits = (harmonics.reshape(-1, LANES, 3 * terms).view(np.uint32) + 0x8000).transpose(0, 2, 1)
    words: Array = bits[:, places[::2]] & 0xFFFF0000 | bits[:, places[1::2]] >> 16
    return words.view(np.int32)
