"""The Gz renderer's shading. It works on raw colour values, with no sRGB step. The defaults are the course's."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, finite
from raster.options import Color
from raster.scene.light import Point

SHADINGS = ("flat", "gouraud", "phong")
_TOWARD_EYE = np.array([0.0, 0.0, -1.0])


class GzLight(NamedTuple):
    direction: Point
    """Toward the light, in image space, and used at the length that it has."""
    color: Color


@dataclass(frozen=True, eq=False)
class Shader:
    """A coefficient or the ambient light is one number, or three."""

    shading: str = "flat"
    lights: tuple[GzLight, ...] = (
        GzLight((-0.7071, 0.7071, 0.0), (0.5, 0.5, 0.9)),
        GzLight((0.0, -0.7071, -0.7071), (0.9, 0.2, 0.3)),
        GzLight((0.7071, 0.0, -0.7071), (0.2, 0.7, 0.3)),
    )
    ambient_light: float | Color = 0.3
    ka: float | Color = 0.1
    kd: float | Color = 0.7
    ks: float | Color = 0.3
    power: float = 32.0

    def __post_init__(self) -> None:
        if self.shading not in SHADINGS:
            raise ValueError(f"shading is one of {', '.join(SHADINGS)}, not {self.shading!r}")
        lights = (finite(light, (2, 3), "a light's direction and colour").tolist() for light in self.lights)
        object.__setattr__(self, "lights", tuple(GzLight(*map(tuple, light)) for light in lights))
        for name in ("ambient_light", "ka", "kd", "ks"):
            finite(getattr(self, name), (3,) if np.ndim(getattr(self, name)) else (), name)
        if not 0 <= self.power < np.inf:
            raise ValueError(f"power must be a number from 0 up, not {self.power}")

    def lit(self, normals: Array) -> Array:
        """(n, 3) unit normals in image space → (n, 3) colours from 0 to 1."""
        facing = np.where((normals @ _TOWARD_EYE < 0)[:, None], -normals, normals)
        color = np.zeros(normals.shape) + np.multiply(self.ka, self.ambient_light)
        for light in self.lights:
            diffuse = facing @ light.direction
            # R · E, where R = 2 (N · L) N − L.
            mirrored = np.clip(2 * diffuse * (facing @ _TOWARD_EYE) - _TOWARD_EYE @ light.direction, 0, 1)
            specular = np.where(diffuse > 0, mirrored**self.power, 0)
            color += np.maximum(diffuse, 0)[:, None] * np.multiply(self.kd, light.color)
            color += specular[:, None] * np.multiply(self.ks, light.color)
        return np.clip(color, 0, 1)


def flat_color(normals: ArrayLike) -> Array:
    """(..., 3) → (..., 3): the colour that the course's application gives a triangle, from its first normal."""
    strength = np.minimum(np.abs(np.asarray(normals) @ (0.707, 0.5, 0.5)), 1)
    colors: Array = np.multiply.outer(strength, (0.95, 0.65, 0.88))
    return colors


def normalized(vectors: Array) -> Array:
    """(..., 3) at length 1. Zero stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Array = vectors / np.where(lengths > 0, lengths, 1)
    return scaled


def to_bytes(colors: Array) -> Array:
    """The frame buffer holds twelve bits, and a file gets the top eight."""
    levels: Array = (np.clip(colors, 0, 1) * 4095).astype(np.uint16) >> 4
    return levels.astype(np.uint8)
