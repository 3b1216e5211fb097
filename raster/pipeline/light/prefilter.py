"""Blurring an environment by GGX's lobe, once for each roughness (Karis, 2013).

Each of a few samples reads a level as coarse as the solid angle that it stands for (Křivánek and Colbert, 2008).
"""

import functools
import math

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import kernel
from raster.jit.memory import load, store_rows
from raster.jit.simd import cross, floats, normalized, select, triple, widened
from raster.jit.threads import run_parallel
from raster.jit.types import F32, LANES, F32x2
from raster.pipeline.bilinear import FIXED
from raster.pipeline.light.octahedral import CHANNELS, Octahedra, light_on_level
from raster.pipeline.light.sampling import ggx_halfways

BRIGHTEST = 6e4
"""Within half precision, with room for rounding."""
_LEVELS = ((256, 32), (128, 64), (64, 128), (32, 256), (32, 256), (32, 512), (32, 1024))
"""After the mirror's: each one's side, and its samples for a texel."""
LEVEL_OF_ROUGHNESS = (-0.6 * len(_LEVELS), 1.6 * len(_LEVELS), 0.0)
"""A polynomial, which spends more levels where the lobe is narrow."""


@functools.lru_cache(8)
def texel_directions(side: int) -> tuple[Array, Array]:
    """(side, side, 3) unit vectors, and (side, side) solid angles."""
    z, x = (np.indices((side, side), np.float32) * 2 + 1) / np.float32(side) - 1
    directions, lengths = octahedral_directions(x, z)
    return directions, 4 / side**2 / lengths**3


def octahedral_directions(x: Array, z: Array) -> tuple[Array, Array]:
    """From −1 to 1 across and down → (…, 3) unit vectors, and how far along them the octahedron is."""
    y = 1 - abs(x) - abs(z)
    fold = np.maximum(-y, 0)
    points = np.stack([x - np.copysign(fold, x), y, z - np.copysign(fold, z)], axis=-1)
    lengths = np.sqrt(np.einsum("...i,...i", points, points))
    return points / lengths[..., None], lengths


def halved(image: Array) -> Array:
    """An octahedral image, by means that are weighted by solid angle."""
    weights = texel_directions(len(image))[1][..., None]
    light, total = (
        each[::2, ::2] + each[1::2, ::2] + each[::2, 1::2] + each[1::2, 1::2] for each in (image * weights, weights)
    )
    mean: Array = light / total
    return mean


def _packed(images: list[Array]) -> Octahedra:
    """From images of three channels, or of eight. None is larger than the first."""
    sides = np.array([len(image) for image in images])
    tops = np.cumsum(sides + 2) - sides - 2
    # With a spare row, which rounding can reach with no weight.
    texels = np.zeros((tops[-1] + sides[-1] + 3, sides[0] + 2, CHANNELS), np.float16)
    for image, top, side in zip(images, tops, sides, strict=True):
        level = texels[top : top + side + 2, : side + 2]
        level[1:-1, 1:-1, : image.shape[2]] = np.minimum(image, BRIGHTEST)
        # Past each side lies the same side, reversed.
        level[[0, -1], 1:-1] = level[[1, -2], -2:0:-1]
        level[:, [0, -1]] = level[::-1, [1, -2]]
    packed = Octahedra(words=texels.view(np.uint16).ravel(), stride=sides[0] + 2, last_level=len(images) - 1)
    packed.places[: len(images)] = np.column_stack([sides / 2, tops + sides / 2 + (FIXED + 0.5)])
    return packed


def _resampled(images: list[Array], jobs: list[tuple[int, Array]]) -> list[Array]:
    """For each side and its samples of these levels, (side, side, 4)."""
    # Scaled so that a sun fits in half precision.
    scale = max(float(images[0].max()) / BRIGHTEST, 1)
    source = _packed([image[..., :3] / scale for image in images])
    results = [np.empty((side, side, 4), np.float32) for side, _ in jobs]
    waiting = iter(list(zip(jobs, results, strict=True)))

    def work(_: int) -> None:
        for (side, samples), result in waiting:
            axes = np.ascontiguousarray(texel_directions(side)[0].reshape(-1, 3).T)
            _blur(source, axes, (samples * (1, 1, 1, scale, 1)).astype(np.float32), result.ravel())

    _blur.load()  # here, where Ctrl+C can stop it
    run_parallel(work, 2)
    return results


def prefiltered(sharpest: Array, chain: list[Array]) -> Octahedra:
    """A level for each roughness, from an octahedral image for mirrors, and one with its halvings to blur."""
    (a, b, _), side, jobs = LEVEL_OF_ROUGHNESS, len(chain[0]), []
    for level, (most, count) in enumerate(_LEVELS, 1):
        roughness = (math.sqrt(b * b + 4 * a * level) - b) / (2 * a)
        jobs.append((min(most, side), _samples(roughness**2, count, side)))
    blurred = _resampled(chain, jobs)
    # Each level is joined by the next, enlarged.
    levels = [np.pad(sharpest, [(0, 0), (0, 0), (0, 1)]), *blurred]
    enlarged = _resampled(
        blurred, [(len(levels[level]), np.array([[0, 0, 1, 1, level]])) for level in range(len(blurred))]
    )
    return _packed([np.dstack(pair) for pair in zip(levels, [*enlarged, levels[-1]], strict=True)])


def _samples(alpha: float, count: int, side: int) -> Array:
    """(k, 5): a direction about +z, its weight, and the level to read. The eye is taken to look along the normal."""
    halfways = ggx_halfways(alpha, count)
    cosines = halfways[:, 2]
    directions = 2 * cosines[:, None] * halfways - (0, 0, 1)
    density = (alpha / (cosines**2 * (alpha**2 - 1) + 1)) ** 2 / (4 * math.pi)
    levels = 0.5 * np.log2(side**2 / (4 * math.pi * count * density)) + 0.25
    # Smith's masking at its greatest: that of the roughest surface, or of any that is seen from aside.
    weights = 1 - 1 / (1 + np.maximum(directions[:, 2], 0))
    rows: Array = np.column_stack([directions, weights / weights.sum(), levels])[weights > 0]
    return rows


@kernel
def _blur(source: Octahedra, axes: F32x2, samples: F32x2, blurred: F32) -> None:
    count = axes.shape[1]
    for at in range(0, count, LANES):
        axis = triple(load(axes, at), load(axes, count + at), load(axes, 2 * count + at))
        across = normalized(cross(select(abs(axis.y) < 0.99, triple(0.0, 1.0, 0.0), triple(1.0, 0.0, 0.0)), axis))
        along, total = cross(axis, across), triple(0.0, 0.0, 0.0)
        for sample in samples:
            direction = across * sample[0] + along * sample[1] + axis * sample[2]
            finer = min(max(int(sample[4]), 0), source.last_level)
            share = min(max(sample[4] - finer, 0.0), 1.0) * (finer < source.last_level)
            for level in range(finer, finer + 1 + (share > 0)):
                weight = sample[3] * (share if level > finer else 1 - share)
                total += widened(light_on_level(source, direction, level)) * weight
        store_rows(blurred, at, 1, total.x, total.y, total.z, floats(0.0))
