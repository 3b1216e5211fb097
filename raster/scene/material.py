"""What a surface is made of."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from raster import limits
from raster.arrays import Array, StaysFrozen, finite, frozen, numbers
from raster.options import Color, parse_color

WRAPS = ("repeat", "clamp", "mirror")
ALPHA_MODES = ("opaque", "mask", "blend")
MAPS = ("texture", "metallic_roughness_map", "normal_map", "occlusion_map", "emissive_map")
_FACTORS = ("alpha_cutoff", "specular", "shininess", "normal_scale", "occlusion_strength")
_BRIGHTEST = 10
"""What glows may be brighter than white, but a colour past this was meant as bytes."""


class Texture(StaysFrozen):
    """An image and how to sample it. v = 0 is the image's bottom row.

    `image` is a Pillow image, or (h, w) or (h, w, 3 or 4) of uint8 or of floats from 0 to 1. Textures made from
    another's `.image` share its pixels. `transform` (2, 3) maps (u, v, 1) to the coordinates sampled; `uv_set` 1 reads
    the mesh's `uv2`.
    """

    def __init__(
        self,
        image: ArrayLike,
        wrap: str | tuple[str, str] = "repeat",
        nearest: bool = False,
        transform: ArrayLike = ((1, 0, 0), (0, 1, 0)),
        uv_set: int = 0,
    ) -> None:
        self.image = _rgba(image)
        self.wrap = (wrap, wrap) if isinstance(wrap, str) else tuple(wrap)
        if len(self.wrap) != 2 or not set(self.wrap) <= set(WRAPS):
            raise ValueError(f"a texture's wrap is one of {', '.join(WRAPS)}, or a pair of them, not {wrap!r}")
        if uv_set not in (0, 1):
            raise ValueError(f"a texture's uv_set is 0 or 1, not {uv_set!r}")
        self.nearest = nearest
        self.transform = finite(transform, (2, 3), "a texture's transform")
        self.uv_set = uv_set

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self):
            raise AttributeError(f"a texture cannot change: make another from its image, with the new {name}")
        super().__setattr__(name, value)

    @cached_property
    def has_alpha(self) -> bool:
        return bool(self.image[..., 3].min() < 255)


def picture_pixels(picture: Any) -> Array:
    """A Pillow image of any mode → read-only (h, w, 4) uint8."""
    # Pillow would clip 16-bit grey to white, and floats to black.
    if picture.mode[0] in "IF":
        grey = np.asarray(picture)[..., None]
        return rgba_bytes(grey if picture.mode == "F" else (grey >> 8).astype(np.uint8), "a texture")
    return frozen(np.asarray(picture if picture.mode == "RGBA" else picture.convert("RGBA")))


def _rgba(given: Any) -> Array:
    if isinstance(given, str | os.PathLike):
        raise TypeError(f"a texture is an image, not a file's name: pass PIL.Image.open({os.fspath(given)!r})")
    # As an array, a Pillow image would give its palette's indices, or its inks.
    image = picture_pixels(given) if hasattr(given, "getbands") else numbers(given, "a texture")
    if image.ndim == 2:
        image = image[..., None]
    if image.ndim != 3 or image.shape[2] not in (1, 3, 4) or not image.size:
        raise ValueError(f"a texture must have shape (h, w), (h, w, 3) or (h, w, 4), not {image.shape}")
    if max(image.shape) > limits.IMAGE_SIDE:
        raise ValueError(
            f"a texture of {image.shape[1]}×{image.shape[0]} is past the limit of {limits.IMAGE_SIDE} a side"
        )
    if image.dtype == np.uint8 and image.shape[2] == 4 and not image.flags.writeable and image.flags.c_contiguous:
        return image
    return rgba_bytes(image, "a texture")


def rgba_bytes(colors: Array, what: str) -> Array:
    """(..., 1, 3 or 4) integers from 0 to 255, or floats from 0 to 1 → a read-only (..., 4) uint8 copy."""
    if colors.dtype != np.uint8 and colors.size:
        top = 255 if colors.dtype.kind in "iu" and colors.max() > 1 else 1
        if not (colors.min() >= -0.01 and colors.max() <= top + 0.01):
            raise ValueError(f"{what} must hold floats from 0 to 1 or integers from 0 to 255")
        colors = np.clip(colors * np.float32(255 / top) + np.float32(0.5), 0, 255)
    result = np.full((*colors.shape[:-1], 4), 255, np.uint8)
    result[..., : max(3, colors.shape[-1])] = colors
    return frozen(result)


def _color(value: Any, what: str, most: float, lengths: tuple[int, ...]) -> tuple[float, ...]:
    parts = numbers(parse_color(value) if isinstance(value, str) else value, what).astype(np.float64)
    if parts.ndim != 1 or len(parts) not in lengths or not (parts.min() >= 0 and parts.max() <= most):
        counts, span = " or ".join(map(str, lengths)), "1" if most == 1 else "about 1"
        raise ValueError(f"{what} is a name, #rrggbb or {counts} numbers from 0 to {span}, not {parts.tolist()}")
    return tuple(parts.tolist())


def glow_color(value: Any, what: str) -> tuple[float, ...]:
    """The colour of a light or of a glowing surface."""
    return _color(value, what, _BRIGHTEST, (3,))


@dataclass(frozen=True, eq=False)
class Material:
    """Blinn-Phong, unless `metallic` or `roughness` is given: then glTF's metallic-roughness model.

    Colours are sRGB, or names. `color`, `texture` and the mesh's colours multiply. A map is a `Texture` or an image.
    """

    color: tuple[float, ...] = (1.0, 1.0, 1.0)
    """Red, green, blue and optionally alpha. Held as four."""
    texture: Any = None
    alpha_mode: str | None = None
    """"opaque", "mask" or "blend". None blends if the colour, the texture or the mesh's colours have any alpha."""
    alpha_cutoff: float = 0.5
    specular: float = 0.18
    shininess: float = 48.0
    metallic: float | None = None
    roughness: float | None = None
    metallic_roughness_map: Any = None
    """Roughness in green, metalness in blue."""
    normal_map: Any = None
    normal_scale: float = 1.0
    occlusion_map: Any = None
    occlusion_strength: float = 1.0
    emissive: Color = (0.0, 0.0, 0.0)
    emissive_map: Any = None
    double_sided: bool = True
    """False lets `cull="auto"` drop the back faces."""
    unlit: bool = False
    name: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "color", (*_color(self.color, "a material's color", 1, (3, 4)), 1.0)[:4])
        object.__setattr__(self, "emissive", glow_color(self.emissive, "a material's emissive"))
        for name in MAPS:
            if not isinstance(getattr(self, name), Texture | None):
                object.__setattr__(self, name, Texture(getattr(self, name)))
        if self.alpha_mode not in (None, *ALPHA_MODES):
            raise ValueError(f"alpha_mode is one of {', '.join(ALPHA_MODES)}, not {self.alpha_mode!r}")
        for name in _FACTORS:
            finite(getattr(self, name), (), f"a material's {name}")
        for name in ("metallic", "roughness"):
            if not 0 <= finite(getattr(self, name) or 0, (), f"a material's {name}") <= 1:
                raise ValueError(f"a material's {name} runs from 0 to 1, not {getattr(self, name)}")

    def __reduce_ex__(self, protocol: Any) -> Any:
        # The defaults are known by identity, which pickle keeps for an object that it is given the name of.
        return "PLAIN" if self is PLAIN else "WHITE" if self is WHITE else super().__reduce_ex__(protocol)


PLAIN = Material(color=(0.70, 0.72, 0.76), name="default")
"""For a mesh with no material and no colours."""
WHITE = Material(name="default")
"""For a mesh with no material, so that its own colours show unchanged."""
