"""A picture, and how to sample it."""

from typing import Any

from numpy.typing import ArrayLike

from raster.arrays import Array, StaysFrozen, finite
from raster.scene.picture import Picture, as_picture

WRAPS = ("repeat", "clamp", "mirror")
_UNMOVED = finite(((1, 0, 0), (0, 1, 0)), (2, 3), "a texture's transform")


class Texture(StaysFrozen):
    """An image and how to sample it. v = 0 is the image's bottom row.

    `image` is a Pillow image, or (h, w) or (h, w, 3 or 4) of uint8 or of floats from 0 to 1. Textures made from
    another's `.picture` or `.image` share its pixels. `transform` (2, 3) maps (u, v, 1) to the coordinates sampled;
    `uv_set` 1 reads the mesh's `uv2`.
    """

    def __init__(
        self,
        image: ArrayLike | Picture,
        wrap: str | tuple[str, ...] = "repeat",
        nearest: bool = False,
        transform: ArrayLike = _UNMOVED,
        uv_set: int = 0,
    ) -> None:
        self.picture = as_picture(image)
        self.wrap = (wrap, wrap) if isinstance(wrap, str) else tuple(wrap)
        if len(self.wrap) != 2 or not set(self.wrap) <= set(WRAPS):
            raise ValueError(f"a texture's wrap is one of {', '.join(WRAPS)}, or a pair of them, not {wrap!r}")
        if uv_set not in (0, 1):
            raise ValueError(f"a texture's uv_set is 0 or 1, not {uv_set!r}")
        self.nearest = bool(nearest)
        self.transform = _UNMOVED if transform is _UNMOVED else finite(transform, (2, 3), "a texture's transform")
        self.uv_set = int(uv_set)

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self) or name == "image":
            raise AttributeError(f"a texture cannot change: make another from its image, with the new {name}")
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: held for name, held in vars(self).items() if name != "_image"}

    @property
    def image(self) -> Array:
        """Read-only (h, w, 4) uint8, kept once it is asked for."""
        image: Array = vars(self).setdefault("_image", self.picture.decode())
        return image

    @property
    def has_alpha(self) -> bool:
        return self.picture.has_alpha
