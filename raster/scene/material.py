"""What a surface is made of."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from raster import limits
from raster.arrays import Array, finite, frozen
from raster.options import Color

WRAPS = ("repeat", "clamp", "mirror")
ALPHA_MODES = ("opaque", "mask", "blend")
MAPS = ("texture", "metallic_roughness_map", "normal_map", "occlusion_map", "emissive_map")


class Texture:
    """An image and how to sample it. v = 0 is the image's bottom row.

    `image` is (h, w), or (h, w, 3 or 4), of uint8 or of floats from 0 to 1. Textures made from another's `.image`
    share its pixels. `transform` (2, 3) maps (u, v, 1) to the coordinates sampled; `uv_set` 1 reads the mesh's `uv2`.
    """

    def __init__(
        self,
        image: ArrayLike,
        wrap: str | tuple[str, str] = "repeat",
        nearest: bool = False,
        transform: ArrayLike = ((1, 0, 0), (0, 1, 0)),
        uv_set: int = 0,
    ) -> None:
        self.image = _rgba(np.asarray(image))
        self.wrap = (wrap, wrap) if isinstance(wrap, str) else tuple(wrap)
        if len(self.wrap) != 2 or not set(self.wrap) <= set(WRAPS):
            raise ValueError(f"a texture's wrap is one of {', '.join(WRAPS)}, or a pair of them, not {wrap!r}")
        if uv_set not in (0, 1):
            raise ValueError(f"a texture's uv_set is 0 or 1, not {uv_set!r}")
        self.nearest = nearest
        self.transform = finite(transform, (2, 3), "a texture's transform")
        self.uv_set = uv_set

    @cached_property
    def has_alpha(self) -> bool:
        return bool(self.image[..., 3].min() < 255)


def _rgba(image: Array) -> Array:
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


@dataclass(frozen=True, eq=False)
class Material:
    """Blinn-Phong, unless `metallic` or `roughness` is given: then glTF's metallic-roughness model.

    Colours are sRGB. `color`, `texture` and the mesh's colours multiply. Each map is a `Texture` or an image.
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
        color = finite((*self.color, 1.0) if len(self.color) == 3 else self.color, (4,), "a material's color")
        if color.min() < 0 or color.max() > 1:
            raise ValueError(f"a material's color runs from 0 to 1, not {self.color}")
        object.__setattr__(self, "color", tuple(color.tolist()))
        object.__setattr__(self, "emissive", tuple(finite(self.emissive, (3,), "a material's emissive").tolist()))
        for name in MAPS:
            if not isinstance(getattr(self, name), Texture | None):
                object.__setattr__(self, name, Texture(getattr(self, name)))
        if self.alpha_mode not in (None, *ALPHA_MODES):
            raise ValueError(f"alpha_mode is one of {', '.join(ALPHA_MODES)}, not {self.alpha_mode!r}")
        factors = (self.alpha_cutoff, self.specular, self.shininess, self.normal_scale, self.occlusion_strength)
        finite([*factors, self.metallic or 0, self.roughness or 0], (7,), "a material's factors")


PLAIN = Material(color=(0.70, 0.72, 0.76), name="default")
"""For a mesh with no material and no colours."""
WHITE = Material(name="default")
"""For a mesh with no material, so that its own colours show unchanged."""
