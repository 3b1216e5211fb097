"""An environment, prepared once: blurred for each roughness."""

import functools
import math
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from raster.arrays import Array
from raster.formats.common.inputs import note_file
from raster.pipeline.light.irradiance import Irradiance, fitted_irradiance
from raster.pipeline.light.octahedral import Octahedra
from raster.pipeline.light.prefilter import halved, prefiltered, texel_directions
from raster.pipeline.light.studio import studio_radiance
from raster.pipeline.resolve.tone import FRESNEL

STUDIO = "studio"
COARSE_SIDE = 64
_STUDIO_SIDE, _BLURRED_SIDE = 128, 256
_KEY_COSINE = math.cos(math.radians(32))
"""The brightest cone of this size is the light that `shadows` takes away."""


@dataclass(frozen=True, eq=False)
class Environment:
    """In its own space, where +y is up."""

    radiance: Octahedra
    irradiance: Irradiance
    coarse: Array
    """(64, 64, 3), octahedral."""
    key_direction: Array
    key_light: Array


def environment_named(name: str) -> Environment:
    if name == STUDIO:
        return _studio()
    note_file(Path(name))
    status = os.stat(name)
    return _from_file(os.path.abspath(name), status.st_mtime_ns, status.st_size)


@functools.cache
def _studio() -> Environment:
    directions, solid_angles = texel_directions(_STUDIO_SIDE)
    image = studio_radiance(directions)
    # As bright as gives back the base colour of a surface that faces the camera.
    facing = (image[..., 0] * solid_angles * np.maximum(directions[..., 2], 0)).sum() / math.pi
    image = (image / facing / (1 - FRESNEL)).astype(np.float32)
    return _prepared(image, image)


@functools.lru_cache(2)
def _from_file(path: str, *_version: int) -> Environment:
    from raster.formats.hdr import read_environment

    panorama = np.minimum(read_environment(path), np.float32(1e12))
    side = 1024 if panorama.shape[1] > 1500 else 512 if panorama.shape[1] > 400 else 256
    panorama = _shrunk(panorama, side)
    # What is blurred is sampled twice as finely as its source, or a small sun's light would depend on where it fell.
    soft = halved(_octahedral(_shrunk(panorama, _BLURRED_SIDE), 2 * _BLURRED_SIDE))
    return _prepared(soft, _octahedral(panorama, side))


def _shrunk(panorama: Array, height: int) -> Array:
    """To at most this height, by means."""
    for axis, most in enumerate((height, 2 * height)):
        length = panorama.shape[axis]
        if length > most:
            starts = np.arange(most) * length // most
            counts = np.expand_dims(np.diff(starts, append=length), (1 - axis, 2)).astype(np.float32)
            panorama = np.add.reduceat(panorama, starts, axis) / counts
    return panorama


def _octahedral(panorama: Array, side: int) -> Array:
    """From (h, w, 3) equirectangular, with +x in the middle."""
    height, width = panorama.shape[:2]
    x, y, z = np.moveaxis(texel_directions(side)[0], -1, 0)
    across = (0.5 + np.arctan2(z, x) / np.float32(math.tau)) * width + 0.5
    down = np.arccos(np.clip(y, -1, 1)) / np.float32(math.pi) * height + 0.5
    padded = np.pad(np.pad(panorama, [(0, 0), (1, 1), (0, 0)], "wrap"), [(1, 1), (0, 0), (0, 0)], "edge").reshape(-1, 3)
    at = down.astype(np.intp) * (width + 2) + across.astype(np.intp)
    right, lower = ((each - np.floor(each))[..., None] for each in (across, down))
    rows = [padded.take(at + row, 0) * (1 - right) + padded.take(at + row + 1, 0) * right for row in (0, width + 2)]
    image: Array = rows[0] * (1 - lower) + rows[1] * lower
    return image


def _prepared(image: Array, sharpest: Array) -> Environment:
    """From two octahedral images: one to blur, and one for mirrors."""
    chain = [image]
    while len(chain[-1]) > 4:
        chain.append(halved(chain[-1]))
    coarse = next(each for each in chain if len(each) == COARSE_SIDE)
    directions, solid_angles = texel_directions(COARSE_SIDE)
    directions, power = (
        directions.reshape(-1, 3).astype(float),
        (coarse * solid_angles[..., None]).reshape(-1, 3) / math.pi,
    )
    normals = texel_directions(16)[0].reshape(-1, 3)
    cosines = normals @ directions.T
    cones = cosines > _KEY_COSINE
    brightest = cones[(cones @ power.sum(axis=1)).argmax()]
    # Weighted by radiance once more, so that the sky round a sun does not pull it aside.
    toward = (power.astype(float) * coarse.reshape(-1, 3))[brightest].sum(axis=1) @ directions[brightest]
    toward = toward / np.linalg.norm(toward) if toward.any() else np.array([0.0, 1, 0])
    irradiance = fitted_irradiance(normals, np.maximum(cosines, 0) @ power, toward)
    return Environment(prefiltered(sharpest, chain), irradiance, coarse, toward, power[brightest].sum(axis=0))
