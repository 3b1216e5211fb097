"""Textures in the form that the pipeline samples. A large one's finest levels are made only if a pixel asks."""

import weakref
from collections.abc import Sequence

import numpy as np

from raster.arrays import Array
from raster.jit.threads import run_parallel
from raster.pipeline.prepare.resample import resample
from raster.pipeline.shade.texture_record import Levels, Map, Mipmap
from raster.pipeline.surfaces import holds_color
from raster.scene.material import MAPS, Material
from raster.scene.picture import Picture
from raster.scene.texture import WRAPS
from raster.srgb import to_linear

_TABLES = {
    True: np.concatenate([np.tile(to_linear(np.arange(256) / 255), 3), np.arange(256) / 255]).astype(np.float32)
    * 65535,
    False: np.tile(np.arange(256, dtype=np.float32), 4),
}
"""For a colour or not: the value of each byte of each channel."""
_TEXELS_AT_ONCE = 1 << 26
"""Pictures are decoded side by side until they add up to this, which bounds the memory that decoding takes."""
_NONE_YET = 99

_mipmaps: "weakref.WeakKeyDictionary[Picture, dict[tuple[object, ...], Mipmap]]" = weakref.WeakKeyDictionary()


class Sampler:
    """One of a material's maps. Its `address` is that of a `Map`."""

    def __init__(self, material: Material, name: str) -> None:
        self.name, self.texture = name, (texture := getattr(material, name))
        self.weighs_alpha = name == "texture" and material.alpha_mode != "opaque" and texture.has_alpha
        variants = _mipmaps.setdefault(texture.picture, {})
        key = holds_color(name), self.weighs_alpha, texture.wrap
        if key not in variants:
            variants.setdefault(key, Mipmap(levels=Levels(finest=_NONE_YET), wanted=_NONE_YET))
        self.mipmap = variants[key]
        self._record = Map(
            mipmap=self.mipmap,
            wrap_s=WRAPS.index(texture.wrap[0]),
            wrap_t=WRAPS.index(texture.wrap[1]),
            is_nearest=texture.nearest,
            # v runs up the image, and t down it.
            transform=(texture.transform * [[1], [-1]] + [[0, 0, 0], [0, 0, 1]]).ravel(),
        )
        self.address = self._record.address

    def load(self, finest: int) -> None:
        pixels = self.texture.picture.decode(MAPS[self.name])
        levels = levels_of(pixels, finest, self.texture.wrap, holds_color(self.name), self.weighs_alpha)
        # Another thread may be sampling the levels that these replace.
        vars(self.mipmap).setdefault("_earlier", []).extend([self.mipmap.levels, levels])
        self.mipmap.levels = levels


def load_levels(samplers: Sequence[Sampler], longest_side: int, threads: int) -> list[tuple[Sampler, int]]:
    """Makes the levels up to `longest_side`, and any finer that were asked for. Returns what is not wholly loaded."""
    jobs = []
    for sampler in {id(sampler.mipmap): sampler for sampler in samplers if sampler.mipmap.levels.finest}.values():
        usual = ((max(sampler.texture.picture.size) - 1) // longest_side).bit_length()
        if (finest := min(usual, int(sampler.mipmap.wanted))) < sampler.mipmap.levels.finest:
            jobs.append((sampler, finest))
    waiting = iter(jobs)
    largest = max(
        (width * height for width, height in (sampler.texture.picture.size for sampler, _ in jobs)), default=1
    )

    def work(_: int) -> None:
        for sampler, finest in waiting:
            sampler.load(finest)

    run_parallel(work, min(threads, len(jobs), _TEXELS_AT_ONCE // largest))
    return [(sampler, int(finest)) for sampler in samplers if (finest := sampler.mipmap.levels.finest)]


def levels_of(
    pixels: Array, finest: int, wrap: Sequence[str], is_color: bool, weighs_alpha: bool, coarsest: int = _NONE_YET
) -> Levels:
    """From (h, w, 4) bytes, or words of linear light."""
    height, width = pixels.shape[:2]
    count = min(max(width, height).bit_length(), coarsest + 1)
    shapes = [(max(height >> level, 1) + 2, max(width >> level, 1) + 2, 4) for level in range(count)]
    starts = np.cumsum([0, *(rows * columns * (level >= finest) for level, (rows, columns, _) in enumerate(shapes))])
    texels = np.empty(4 * starts[-1], np.uint16 if is_color else np.uint8)
    # The texels that the border repeats: those opposite, or those beside it.
    columns, rows = ([-2, 1] if each == "repeat" else [1, -2] for each in wrap)
    source, border = pixels, 0
    for level, shape in enumerate(shapes):
        if level < finest and not level:
            continue
        is_kept = level >= finest
        target = (
            texels[4 * starts[level] : 4 * starts[level + 1]].reshape(shape)
            if is_kept
            else np.empty(shape, texels.dtype)
        )
        if level == 0 and source.dtype == target.dtype:
            target[1:-1, 1:-1] = source
        else:
            resample(source, border, target, _TABLES[is_color], weighs_alpha and level > 0)
        target[:, [0, -1]] = target[:, columns]
        target[[0, -1]] = target[rows]
        source, border = target, 1
    return Levels(
        **{"words" if is_color else "bytes": texels},
        starts=np.pad(starts, (0, 16 - len(starts))),
        finest=finest,
        coarsest=count - 1,
        width=width,
        height=height,
    )
