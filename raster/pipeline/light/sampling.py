"""Evenly spread samples, in a fixed order."""

import numpy as np

from raster.arrays import Array


def radical_inverse(numbers: Array, base: int) -> Array:
    """Van der Corput's sequence: each number's digits, mirrored about the point."""
    total, scale = np.zeros(numbers.shape), 1.0
    while numbers.any():
        scale /= base
        numbers, digits = np.divmod(numbers, base)
        total += digits * scale
    return total


def hammersley(count: int) -> tuple[Array, Array]:
    """Points in the unit square."""
    return (np.arange(count) + 0.5) / count, radical_inverse(np.arange(count), 2) + 0.5 / count


def about_z(cosines: Array, turns: Array) -> Array:
    """(…, 3) unit vectors."""
    sines, angles = np.sqrt(np.maximum(1 - cosines**2, 0)), 2 * np.pi * turns
    return np.stack([sines * np.cos(angles), sines * np.sin(angles), cosines], axis=-1)


def ggx_halfways(alpha: float, count: int) -> Array:
    """(count, 3) normals of microfacets, drawn in proportion to D · cos (Walter and others, 2007)."""
    first, second = hammersley(count)
    return about_z(np.sqrt((1 - first) / (1 + (alpha**2 - 1) * first)), second)
