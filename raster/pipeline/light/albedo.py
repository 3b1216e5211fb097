"""Directional albedo: how much of an even light a lobe reflects, by the view's cosine and the roughness."""

import functools

import numpy as np

from raster.arrays import Array
from raster.jit.lanes import HalfTriple, Lanes, Triple, inline
from raster.jit.simd import clamp, floats, sqrt
from raster.jit.struct import Struct
from raster.jit.types import U16
from raster.pipeline.bilinear import FIXED, look_up
from raster.pipeline.light.sampling import hammersley

SIDE = 24
COSINES = np.maximum(np.linspace(0, 1, SIDE) ** 2, 1e-3)[None, :, None]
"""Of the columns, which are closer toward grazing."""
ROUGHNESSES = np.maximum(np.linspace(0, 1, SIDE), 0.02)[:, None, None]
_SAMPLES = 256


class AlbedoTable(Struct):
    words: U16
    """Four channels of float16."""


def albedo_table(*channels: Array) -> AlbedoTable:
    """From up to three (roughnesses, cosines) arrays."""
    texels = np.zeros((SIDE + 1, SIDE + 1, 4), np.float16)
    texels[:SIDE, :SIDE, : len(channels)] = np.stack(channels, axis=-1)
    return AlbedoTable(words=texels.view(np.uint16).ravel())


@inline
def albedo_at(table: AlbedoTable, cosine: Lanes, roughness: Lanes) -> HalfTriple:
    x, y = (floats(each) * (SIDE - 1) + FIXED for each in (sqrt(clamp(cosine, 0.0, 1.0)), clamp(roughness, 0.0, 1.0)))
    return Triple(*look_up(table.words, 4, SIDE + 1, x, y)[:3])


@functools.cache
def ggx_albedo() -> AlbedoTable:
    """The split sum (Karis, 2013): the factors on the reflectance head on, and on that at grazing. Third, the share
    of the light that one bounce loses, over what it keeps.

    Microfacets are drawn from those that the eye sees (Dupuy and Benyoub, 2023).
    """
    alpha, cos_view = (each.astype(np.float32) for each in (ROUGHNESSES**2, COSINES))
    heights, turns = (each.astype(np.float32) for each in hammersley(_SAMPLES))
    sin_view = np.sqrt(1 - cos_view**2)
    # Stretched so that the microfacets make a hemisphere, the view's reflections fill a spherical cap.
    length = np.hypot(alpha * sin_view, cos_view)
    z = (1 - heights) * (1 + cos_view / length) - cos_view / length
    radius = np.sqrt(np.maximum(1 - z * z, 0))
    x = alpha * (radius * np.cos(2 * np.pi * turns) + alpha * sin_view / length)
    y, z = alpha * radius * np.sin(2 * np.pi * turns), z + cos_view / length
    scale = 1 / np.sqrt(x * x + y * y + z * z)
    to_halfway = (x * sin_view + z * cos_view) * scale
    cos_light = np.maximum(2 * to_halfway * z * scale - cos_view, 0)
    # Smith's height-correlated masking, over the masking of the view alone.
    seen, lit = (np.sqrt(alpha**2 + (1 - alpha**2) * cosine**2) for cosine in (cos_view, cos_light))
    weights = cos_light * (cos_view + seen) / (cos_light * seen + cos_view * lit)
    grazing = (1 - to_halfway) * np.square(np.square(1 - to_halfway))
    factors = (weights * (1 - grazing)).mean(axis=2), (weights * grazing).mean(axis=2)
    return albedo_table(*factors, 1 / np.add(*factors) - 1)
