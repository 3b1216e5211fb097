"""Image files, through Pillow. Opening one reads its header and checks that it is whole; decoding comes later."""

import io
import struct
import zlib
from typing import TYPE_CHECKING

from raster import limits
from raster.arrays import Array
from raster.formats.common.budget import LimitError
from raster.formats.source import Source
from raster.scene.picture import DamagedImageError, Picture, pillow_pixels

if TYPE_CHECKING:
    from PIL.Image import Image

# Not all that Pillow knows: for EPS it would start another program. AVIF is last, since an older Pillow stops at it.
_OTHER_FORMATS = ("BMP", "GIF", "PPM", "WEBP", "TIFF", "DDS", "TGA", "AVIF")
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT")
_DENSEST_PNG = 8 * 1032
"""Pixels to a byte: one bit each, at deflate's best ratio."""
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"


def open_picture(data: bytes, what: str, source: Source) -> Picture | None:
    """None, with a warning, if it cannot be shown."""
    from PIL import Image

    if data.startswith(b"\xabKTX"):
        source.warn(f"{what} is left out: KTX images cannot be decoded")
        return None
    cause = f"{what} is left out: it is damaged, or not an image of a known kind"
    try:
        data, is_whole = _bare_png(data) if data.startswith(b"\x89PNG") else (data, False)
        image = _opened(data)
    except Image.DecompressionBombError:
        raise LimitError(f"{what} is past the limit of {2 * (Image.MAX_IMAGE_PIXELS or 0):,} pixels") from None
    except Exception:  # Pillow raises many kinds.
        source.warn(cause)
        return None
    width, height = image.size
    if max(width, height) > limits.IMAGE_SIDE:
        raise LimitError(f"{what} is {width}×{height}, past the limit of {limits.IMAGE_SIDE} a side")
    source.budget.spend(4 * width * height, what, pixels=True)
    may_have_alpha = image.has_transparency_data
    if not (is_whole or _looks_whole(image, data) or _loads(image, data)):
        source.warn(cause)
        return None
    return Picture(image.size, _decoded, data, str(source.error(cause)), may_have_alpha=may_have_alpha)


def _opened(data: bytes) -> "Image":
    from PIL import Image, JpegImagePlugin, PngImagePlugin

    # Image.open has a size limit of its own, which the textures of large scans are past.
    kind = {b"\x89P": PngImagePlugin.PngImageFile, b"\xff\xd8": JpegImagePlugin.JpegImageFile}.get(data[:2])
    return kind(io.BytesIO(data)) if kind else Image.open(io.BytesIO(data), "r", _OTHER_FORMATS)


def _bare_png(data: bytes) -> tuple[bytes, bool]:
    """Only the chunks that make the pixels, and whether all is there and sums rightly.

    Editors leave megabytes of history in the others, at which Pillow refuses the image.
    """
    view, start, is_sound = memoryview(data), 8, True
    kept = [view[:8]]
    while start + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, start)
        if kind == b"IEND":
            is_bare = sum(map(len, kept)) == start
            return data if is_bare else b"".join([*kept, _PNG_END]), is_sound
        chunk, start = view[start : start + size + 12], start + size + 12
        if kind in _PIXEL_CHUNKS:
            kept.append(chunk)
            is_sound &= zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:], "big")
    return b"".join(kept), False


def _looks_whole(image: "Image", data: bytes) -> bool:
    """For the formats that are slow to decode. Opening a WebP or an AVIF file has checked its lengths."""
    if image.format == "JPEG":
        return data.rfind(b"\xff\xd9") > data.rfind(b"\xff\xda")  # The end marker follows the last scan.
    return image.format in ("WEBP", "AVIF")


def _loads(image: "Image", data: bytes) -> bool:
    if image.format == "PNG" and image.width * image.height > _DENSEST_PNG * len(data):
        return False
    try:
        image.load()
    except MemoryError:
        raise
    except Exception:
        return False
    return True


def _decoded(data: bytes, complaint: str) -> Array:
    try:
        with _opened(data) as image:
            return pillow_pixels(image)
    except MemoryError:
        raise
    except Exception:
        raise DamagedImageError(complaint) from None
