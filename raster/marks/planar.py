"""Boxes and segments on a page: what meets what."""

import numpy as np

from raster.arrays import Array
from raster.options import Size


def overlaps(boxes: Array, others: Array) -> Array:
    """(n, 4) and (m, 4), each left, top, right and bottom → (n, m) bool."""
    a, b = boxes.T[:, :, None], others.T
    is_met: Array = (a[0] < b[2]) & (b[0] < a[2]) & (a[1] < b[3]) & (b[1] < a[3])
    return is_met


def crossings(boxes: Array, segments: Array) -> Array:
    """(n,) how many segments pass through each box, by the separating axes."""
    starts, ends = segments[:, :2], segments[:, 2:4]
    normals, halves = (ends - starts)[:, ::-1] * (1, -1), (boxes[:, 2:] - boxes[:, :2]) / 2
    is_astride = abs((boxes[:, :2] + halves) @ normals.T - (starts * normals).sum(axis=1)) <= halves @ abs(normals).T
    is_near = overlaps(boxes, np.hstack([np.minimum(starts, ends), np.maximum(starts, ends)]))
    return np.asarray((is_astride & is_near).sum(axis=1))


def clipped(segments: Array, size: Size) -> Array:
    """(n, 2, 2) → the parts that are on the page (Liang and Barsky). Those with NaN are dropped."""
    starts, runs = segments[:, 0], segments[:, 1] - segments[:, 0]
    times = (np.array([[0, 0], size])[:, None] - starts) / np.where(runs == 0, 1e-12, runs)
    enters, leaves = times.min(axis=0).max(axis=1, initial=0), times.max(axis=0).min(axis=1, initial=1)
    parts: Array = starts[:, None] + np.column_stack([enters, leaves])[..., None] * runs[:, None]
    return parts.compress(enters <= leaves, axis=0)
