"""A texture in the form that the pipeline samples."""

import weakref

import numpy as np

from raster.arrays import Array
from raster.pipeline.layout import Map
from raster.scene.material import WRAPS, Texture

_pyramids: "weakref.WeakValueDictionary[tuple[int, bool], Array]" = weakref.WeakValueDictionary()
"""By the image's identity, for as long as a map uses them. That map keeps the image alive too."""


def map_of(texture: Texture, uses_alpha: bool) -> Map:
    height, width = texture.image.shape[:2]
    sizes = [(max(width >> level, 1), max(height >> level, 1)) for level in range(max(width, height).bit_length())]
    starts = np.cumsum([0, *(w * h for w, h in sizes)])
    key = id(texture.image), uses_alpha
    if (texels := _pyramids.get(key)) is None:
        texels = _pyramids[key] = _pyramid(texture.image, sizes, starts, uses_alpha)
    # v runs up the image, and t down it.
    matrix = texture.transform * [[1], [-1]]
    transform = np.zeros((2, 2, 2))
    transform[:, texture.uv_set] = matrix[:, :2]
    made = Map(
        texels=texels,
        level_starts=np.pad(starts, (0, 16 - len(starts))),
        last_level=len(sizes) - 1,
        width=width,
        height=height,
        wrap_u=WRAPS.index(texture.wrap[0]),
        wrap_v=WRAPS.index(texture.wrap[1]),
        is_nearest=texture.nearest,
        transform=transform.ravel(),
        offset=matrix[:, 2] + [0, 1],
    )
    made.__dict__["_image"] = texture.image
    return made


def _pyramid(image: Array, sizes: list[tuple[int, int]], starts: Array, uses_alpha: bool) -> Array:
    from PIL import Image

    # Pillow weights colours by alpha in RGBA, so that clear texels do not bleed. In RGBX it leaves them be.
    mode = "RGBA" if uses_alpha else "RGBX"
    picture = Image.frombuffer(mode, sizes[0], image, "raw", mode, 0, 1)
    texels = np.empty(starts[-1], np.int32)
    texels[: starts[1]] = image.view(np.int32).ravel()
    for size, start, end in zip(sizes[1:], starts[1:], starts[2:], strict=False):
        picture = picture.resize(size, Image.Resampling.BOX, reducing_gap=1.0)
        texels[start:end] = np.frombuffer(picture.tobytes(), np.int32)
    return texels
