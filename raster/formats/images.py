"""Textures' pixels, decoded by Pillow. One that cannot be had is a warning, and the model shows without it."""

import io
from collections.abc import Callable, Hashable
from pathlib import Path

import numpy as np

from raster import limits
from raster.arrays import Array, frozen
from raster.formats.budget import LimitError
from raster.formats.side_files import SideFileError, locate, read_side_file
from raster.formats.source import Source, quoted

# Not all that Pillow knows: for EPS it would start another program.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "DDS", "AVIF", "TGA")


class Images:
    """A model's images as read-only (h, w, 4) uint8, each decoded once. None stands for one that was left out."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._decoded: dict[Hashable, Array | None] = {}

    def named(self, name: str, beside: Path | None = None) -> Array | None:
        """From a side file."""
        try:
            path = locate(self._source, name, beside)
        except SideFileError as error:
            self._source.warn(f"the texture {error}")
            return None
        return self.embedded(path, quoted(name), lambda: read_side_file(self._source, path))

    def embedded(self, key: Hashable, label: str, contents: Callable[[], bytes]) -> Array | None:
        if key not in self._decoded:
            try:
                self._decoded[key] = self._decode(contents(), f"the texture {label}")
            except SideFileError as error:
                self._source.warn(f"the texture {error}")
                self._decoded[key] = None
        return self._decoded[key]

    def _decode(self, data: bytes, what: str) -> Array | None:
        from PIL import Image

        try:
            with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
                width, height = image.size
                if max(width, height) > limits.IMAGE_SIDE:
                    raise LimitError(f"{what} is {width}×{height}, past the limit of {limits.IMAGE_SIDE} a side")
                self._source.budget.spend(4 * width * height, what, pixels=True)
                # Pillow would clip 16-bit grey to white.
                plain = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)) if image.mode[0] == "I" else image
                return frozen(np.asarray(plain if plain.mode == "RGBA" else plain.convert("RGBA")))
        except Image.DecompressionBombError:
            raise LimitError(f"{what} is past the limit of {2 * (Image.MAX_IMAGE_PIXELS or 0):,} pixels") from None
        except (LimitError, MemoryError):
            raise
        except Exception:  # Pillow's decoders raise many kinds.
            self._source.warn(f"{what} is left out: it is damaged, or not an image of a known kind")
            return None


def resized(image: Array, like: Array) -> Array:
    """`image` at the size of `like`, by the nearest pixel."""
    rows, columns = (((np.arange(like.shape[axis]) + 0.5) * image.shape[axis] / like.shape[axis]) for axis in (0, 1))
    return image.take(rows.astype(int), axis=0).take(columns.astype(int), axis=1)


def alpha_mode(image: Array | None, opacity: float = 1.0) -> str | None:
    """For formats that do not say: leaves and fences are cut out, glass is blended, and an unused alpha is ignored."""
    if image is None or opacity < 1 or image[..., 3].min() == 255:
        return None
    alpha = image[..., 3]
    if alpha.max() == 0:
        return "opaque"
    partial = np.count_nonzero((alpha > 25) & (alpha < 230))
    return "mask" if partial < np.count_nonzero(alpha > 25) / 4 else "blend"
