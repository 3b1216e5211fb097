"""Turning a stack of moving transforms into keys of one matrix, close enough together to blend between."""

import numpy as np

from raster.arrays import Array, ranges

DEGREES_A_KEY = 3.0
"""What is swung round strays from its circle by a three-thousandth of the radius."""
INSTANT = 1e-6
"""How long a jump takes, as a share of the time between two keys."""


def transforms(kind: str, rows: Array) -> Array:
    """(n, 4, 4) from rows of numbers: X Y Z to "translate" or "scale", X Y Z DEGREES to "rotate", or a "matrix".

    "lookat" takes an eye, a target and an up, and places a camera so.
    """
    if kind == "matrix":
        return rows.reshape(-1, 4, 4)
    matrices = np.tile(np.eye(4), (len(rows), 1, 1))
    if kind == "translate":
        matrices[:, :3, 3] = rows
    elif kind == "lookat":
        backward = _unit(rows[:, :3] - rows[:, 3:6])
        right = _unit(np.cross(rows[:, 6:], backward))
        matrices[:, :3] = np.stack([right, np.cross(backward, right), backward, rows[:, :3]], axis=2)
    elif kind == "scale":
        matrices[:, :3, :3] *= rows[:, None]
    else:
        crossing = np.cross(np.eye(3), _unit(rows[:, :3])[:, None])
        angles = np.radians(rows[:, 3])[:, None, None]
        matrices[:, :3, :3] += np.sin(angles) * crossing + (1 - np.cos(angles)) * crossing @ crossing
    return matrices


def _unit(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    scaled: Array = vectors / np.where(lengths, lengths, 1)
    return scaled


def divided(times: Array, parts: Array, jumps: Array) -> Array:
    """Rising times, with each span cut into its number of equal parts, and one more just before each that jumps."""
    gaps = np.diff(times)
    inside = np.repeat(times[:-1], parts) + ranges(np.zeros_like(parts), parts) * np.repeat(gaps / parts, parts)
    return np.unique(np.concatenate([inside, times[-1:], (times[1:] - INSTANT * gaps)[jumps]]))
