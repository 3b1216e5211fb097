"""A texture in the form that the pipeline samples."""

import weakref

import numpy as np

from raster.arrays import Array
from raster.pipeline.layout import Map
from raster.scene.material import WRAPS, Texture

_pyramids: "weakref.WeakValueDictionary[tuple[object, ...], Array]" = weakref.WeakValueDictionary()
"""By the image's identity, for as long as a map uses them. That map keeps the image alive too."""


def map_of(texture: Texture, uses_alpha: bool) -> Map:
    height, width = texture.image.shape[:2]
    sizes = [(max(width >> level, 1), max(height >> level, 1)) for level in range(max(width, height).bit_length())]
    starts = np.cumsum([0, *((w + 2) * (h + 2) for w, h in sizes)])
    key = id(texture.image), uses_alpha, texture.wrap
    if (texels := _pyramids.get(key)) is None:
        texels = _pyramids[key] = _pyramid(texture, sizes, starts, uses_alpha)
    # v runs up the image, and t down it.
    transform = texture.transform * [[1], [-1]] + [[0, 0, 0], [0, 0, 1]]
    made = Map(
        texels=texels,
        level_starts=np.pad(starts, (0, 16 - len(starts))),
        last_level=len(sizes) - 1,
        width=width,
        height=height,
        wrap_u=WRAPS.index(texture.wrap[0]),
        wrap_v=WRAPS.index(texture.wrap[1]),
        is_nearest=texture.nearest,
        uv_set=texture.uv_set,
        transform=transform.ravel(),
        to_texels=(transform * [[width], [height]]).ravel(),
    )
    made.__dict__["_image"] = texture.image
    return made


def _pyramid(texture: Texture, sizes: list[tuple[int, int]], starts: Array, uses_alpha: bool) -> Array:
    from PIL import Image

    # Pillow weights colours by alpha in RGBA, so that clear texels do not bleed. In RGBX it leaves them be.
    mode = "RGBA" if uses_alpha else "RGBX"
    picture = Image.frombuffer(mode, sizes[0], texture.image, "raw", mode, 0, 1)
    texels, pixels = np.empty(starts[-1], np.int32), texture.image
    # The texels that the border repeats: those opposite, or those beside it.
    columns, rows = ([-2, 1] if wrap == "repeat" else [1, -2] for wrap in texture.wrap)
    for index, (width, height) in enumerate(sizes):
        if index:
            picture = picture.resize((width, height), Image.Resampling.BOX, reducing_gap=1.0)
            pixels = np.asarray(picture)
        level = texels[starts[index] : starts[index + 1]].reshape(height + 2, width + 2)
        level[1:-1, 1:-1] = pixels.view(np.int32)[..., 0]
        level[:, [0, -1]] = level[:, columns]
        level[[0, -1]] = level[rows]
    return texels
