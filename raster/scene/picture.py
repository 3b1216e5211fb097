"""Where a texture's pixels come from. A file's are decoded only when they are drawn, and are not kept."""

import os
import warnings
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from raster import limits
from raster.arrays import Array, StaysFrozen, frozen, numbers
from raster.caching import without_memos
from raster.errors import ModelWarning

Texel = tuple[int, int, int, int]
WHITE_TEXEL = (255, 255, 255, 255)


class DamagedImageError(ValueError):
    """The message is a whole warning, which names the model and the image."""


class Picture(StaysFrozen):
    """Pixels that `make(*arguments)` gives on demand, as (h, w, 4) uint8. Shared between textures and threads.

    `make` is a module's function, so that a picture can be pickled. Its arguments are an image file's bytes, an array,
    or other pictures to combine. `size` is (width, height). `may_have_alpha=False` spares a look at the pixels.
    """

    def __init__(
        self, size: tuple[int, int], make: Callable[..., Array], *arguments: Any, may_have_alpha: bool = True
    ) -> None:
        self._size, self.may_have_alpha = size, may_have_alpha
        self._make, self._arguments = make, arguments
        self._alpha = None if may_have_alpha else (False, "opaque")
        self._in_use: weakref.ref[Array] | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self._size

    def __getstate__(self) -> dict[str, Any]:
        return {**without_memos(self), "_in_use": None}

    def decode(self, blank: Texel = WHITE_TEXEL) -> Array:
        """Read-only (h, w, 4) uint8, top row first. While anyone holds the answer, asking again costs nothing.

        Damage that only decoding shows is a warning, and the answer is then `blank` throughout.
        """
        if self._in_use is not None and (pixels := self._in_use()) is not None:
            return pixels
        try:
            pixels = frozen(self._make(*self._arguments))
        except DamagedImageError as error:
            warnings.warn(str(error), ModelWarning, stacklevel=2)
            return frozen(np.tile(np.array(blank, np.uint8), (*self.size[::-1], 1)))
        self._in_use = weakref.ref(pixels)
        return pixels

    @property
    def has_alpha(self) -> bool:
        """Whether any pixel is less than opaque."""
        return self._judged_alpha()[0]

    @property
    def alpha_mode(self) -> str:
        """Leaves and fences are cut out, glass is blended, and an alpha that is unused is ignored."""
        return self._judged_alpha()[1]

    def _judged_alpha(self) -> tuple[bool, str]:
        if self._alpha is None:
            alpha = np.ascontiguousarray(self.decode()[..., 3])
            has_alpha = bool(alpha.min() < 255)
            if has_alpha and alpha.max() > 0:
                seen, solid = np.count_nonzero(alpha > 25), np.count_nonzero(alpha >= 230)
                self._alpha = True, "mask" if seen - solid < seen / 4 else "blend"
            else:
                self._alpha = has_alpha, "opaque"
        return self._alpha


def as_picture(given: Any) -> Picture:
    """From a Pillow image, or (h, w) or (h, w, 3 or 4) of uint8 or of floats from 0 to 1."""
    if isinstance(given, Picture):
        return given
    if isinstance(given, str | os.PathLike):
        raise TypeError(f"a texture is an image, not a file's name: pass PIL.Image.open({os.fspath(given)!r})")
    # As an array, a Pillow image would give its palette's indices, or its inks.
    if hasattr(given, "getbands"):
        _check_size(*given.size)
        given = pillow_pixels(given)
    image = numbers(given, "a texture")
    if image.ndim == 2:
        image = image[..., None]
    if image.ndim != 3 or image.shape[2] not in (1, 3, 4) or not image.size:
        raise ValueError(f"a texture must have shape (h, w), (h, w, 3) or (h, w, 4), not {image.shape}")
    height, width, channels = image.shape
    _check_size(width, height)
    if not (image.dtype == np.uint8 and channels == 4 and not image.flags.writeable and image.flags.c_contiguous):
        image = rgba_bytes(image, "a texture")
    return Picture((width, height), np.asarray, image, may_have_alpha=channels == 4)


def _check_size(width: int, height: int) -> None:
    if max(width, height) > limits.IMAGE_SIDE:
        raise ValueError(f"a texture of {width}×{height} is past the limit of {limits.IMAGE_SIDE} a side")


def pillow_pixels(image: Any) -> Array:
    """A Pillow image of any mode → read-only (h, w, 4) uint8."""
    width, height = image.size
    pixels = np.empty((height, width, 4), np.uint8)
    # In strips, which stay in cache. Converted whole, a large image would be in memory four times over.
    step = max(1, (1 << 18) // max(1, width))
    for top in range(0, height, step):
        strip = image.crop((0, top, width, min(top + step, height)))
        # Pillow would clip 16-bit grey to white, and floats to black.
        if strip.mode[0] in "IF":
            grey = np.asarray(strip)[..., None]
            strip = rgba_bytes(grey if strip.mode == "F" else (grey >> 8).astype(np.uint8), "a texture")
        elif strip.mode != "RGBA":
            strip = strip.convert("RGBA")
        pixels[top : top + step] = np.asarray(strip)
    return frozen(pixels)


def rgba_bytes(colors: Array, what: str) -> Array:
    """(..., 1, 3 or 4) integers from 0 to 255, or floats from 0 to 1 → a read-only (..., 4) uint8 copy."""
    if colors.dtype != np.uint8 and colors.size:
        top = 255 if colors.dtype.kind in "iu" and colors.max() > 1 else 1
        if not (colors.min() >= -0.01 and colors.max() <= top + 0.01):
            raise ValueError(f"{what} must hold floats from 0 to 1 or integers from 0 to 255")
        colors = np.clip(colors * np.float32(255 / top) + np.float32(0.5), 0, 255)
    result = np.full((*colors.shape[:-1], 4), 255, np.uint8)
    if colors.shape[-1] == 4:
        result[...] = colors
    else:
        # numpy is slow along rows of three.
        for channel in range(3):
            result[..., channel] = colors[..., channel % colors.shape[-1]]
    return frozen(result)
