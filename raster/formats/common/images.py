"""Textures' pixels, decoded by Pillow. One that cannot be had is a warning, and the model shows without it."""

import io
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from raster import limits
from raster.arrays import Array
from raster.formats.common.budget import LimitError
from raster.formats.common.side_files import SideFileError, locate, read_side_file
from raster.formats.common.source import Source, quoted
from raster.jit.threads import core_count
from raster.scene.material import picture_pixels

if TYPE_CHECKING:
    from PIL.Image import Image

# Not all that Pillow knows: for EPS it would start another program. AVIF is last, since an older Pillow stops at it.
_OTHER_FORMATS = ("BMP", "GIF", "PPM", "WEBP", "TIFF", "DDS", "TGA", "AVIF")


class Images:
    """A model's images as read-only (h, w, 4) uint8, each decoded once. None stands for one that was left out.

    With `wait=False` the answer is None, and the image is decoded on another core until it is asked for again.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self._decoders = ThreadPoolExecutor(core_count())
        self._started: dict[Hashable, Future[Array | None] | None] = {}
        self._paths: dict[tuple[str, Path | None], Path | None] = {}
        self._alpha_modes: dict[int, str] = {}

    def named(self, name: str, beside: Path | None = None, wait: bool = True) -> Array | None:
        """From a side file."""
        if (name, beside) not in self._paths:
            self._paths[name, beside] = None
            try:
                self._paths[name, beside] = locate(self._source, name, beside)
            except SideFileError as error:
                self._source.warn(f"the texture {error}")
        if (path := self._paths[name, beside]) is None:
            return None
        return self.embedded(path, quoted(name), lambda: read_side_file(self._source, path), wait)

    def embedded(self, key: Hashable, label: str, contents: Callable[[], bytes], wait: bool = True) -> Array | None:
        if key not in self._started:
            try:
                self._started[key] = self._decoders.submit(_pixels, self._opened(contents(), f"the texture {label}"))
            except SideFileError as error:
                self._source.warn(f"the texture {error}")
                self._started[key] = None
        if not wait or (started := self._started[key]) is None:
            return None
        if started.result() is None:
            self._source.warn(f"the texture {label} is left out: it is damaged, or not an image of a known kind")
        return started.result()

    def alpha_mode(self, image: Array | None, opacity: float = 1.0) -> str | None:
        """Worked out once for each image, since hundreds of materials may share one."""
        if image is None or opacity < 1:
            return None
        if id(image) not in self._alpha_modes:
            self._alpha_modes[id(image)] = alpha_mode(image)
        return self._alpha_modes[id(image)]

    def _opened(self, data: bytes, what: str) -> "Image | None":
        """With only its header read, and its size allowed."""
        from PIL import Image, JpegImagePlugin, PngImagePlugin

        try:
            # Image.open has a size limit of its own, which the textures of large scans are past.
            kind = {b"\x89P": PngImagePlugin.PngImageFile, b"\xff\xd8": JpegImagePlugin.JpegImageFile}.get(data[:2])
            image: Image.Image = kind(io.BytesIO(data)) if kind else Image.open(io.BytesIO(data), "r", _OTHER_FORMATS)
        except Image.DecompressionBombError:
            raise LimitError(f"{what} is past the limit of {2 * (Image.MAX_IMAGE_PIXELS or 0):,} pixels") from None
        except Exception:  # Pillow raises many kinds.
            return None
        width, height = image.size
        if max(width, height) > limits.IMAGE_SIDE:
            raise LimitError(f"{what} is {width}×{height}, past the limit of {limits.IMAGE_SIDE} a side")
        self._source.budget.spend(4 * width * height, what, pixels=True)
        return image


def _pixels(image: "Image | None") -> Array | None:
    if image is None:
        return None
    try:
        with image:
            return picture_pixels(image)
    except MemoryError:
        raise
    except Exception:
        return None


def resized(image: Array, like: Array) -> Array:
    """`image` at the size of `like`, by the nearest pixel."""
    rows, columns = (((np.arange(like.shape[axis]) + 0.5) * image.shape[axis] / like.shape[axis]) for axis in (0, 1))
    picked: Array = image[np.ix_(rows.astype(int), columns.astype(int))]
    return picked


def alpha_mode(image: Array) -> str:
    """For formats that do not say: leaves and fences are cut out, glass is blended, and an unused alpha is ignored."""
    alpha = image[..., 3]
    if alpha.min() == 255 or alpha.max() == 0:
        return "opaque"
    partial = np.count_nonzero((alpha > 25) & (alpha < 230))
    return "mask" if partial < np.count_nonzero(alpha > 25) / 4 else "blend"
