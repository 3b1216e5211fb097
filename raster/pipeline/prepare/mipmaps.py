"""Textures in the form that the pipeline samples. A large one's finest levels are made only if a pixel asks."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.jit.struct import Table
from raster.jit.threads import lock_that_forks_wait_for, run_parallel
from raster.pipeline.bilinear import FIXED
from raster.pipeline.map_groups import MapGroup, bundle_width
from raster.pipeline.prepare.resample import halve, paste, paste_shrunk
from raster.pipeline.shade.texture_record import Bundle, Level, Mipmap
from raster.scene.material import MAPS, Material
from raster.scene.picture import Picture
from raster.scene.texture import WRAPS
from raster.srgb import to_linear

_BYTES = np.arange(256, dtype=np.float32) / 255
_VALUES: dict[str, Array] = {"srgb": to_linear(_BYTES).astype(np.float32), "linear": _BYTES, "signed": 2 * _BYTES - 1}
_OPACITIES = np.append(_BYTES[:-1], np.float32(1 + 1 / 256))
"""What is opaque stays so, though the weights of its taps are rounded."""
_SIDE_OF_CHAIN = 2048
"""Levels finer than this come each from the picture itself, so none depends on which others are in memory."""
_TEXELS_AT_ONCE = 1 << 26
"""Pictures are decoded side by side until they add up to this, which bounds the memory that decoding takes."""
_NONE_YET = 99
_publishing = lock_that_forks_wait_for()


class Pyramid:
    """The bundles of a mipmap, with these numbers of channels."""

    def __init__(
        self, size: tuple[int, int], widths: Sequence[int], wrap: Sequence[str], nearest: bool = False
    ) -> None:
        self.size, self.widths, self.wrap = size, widths, wrap
        self.sizes = [(max(size[0] >> level, 1), max(size[1] >> level, 1)) for level in range(max(size).bit_length())]
        widths_and_heights = np.array(self.sizes).T
        texels = (widths_and_heights + 2).prod(axis=0)
        self.ends = np.cumsum(texels[::-1])[::-1]
        self.starts, levels = self.ends - texels, Table(Level, len(texels))
        rows = levels.rows
        rows["width"], rows["height"] = widths_and_heights
        # The border's texel is 0. With no fraction kept, half a texel more rounds to the nearest.
        rows["middle_x"], rows["middle_y"] = widths_and_heights / 2 + (FIXED + 0.5 + nearest / 2)
        rows["stride"], rows["start"] = widths_and_heights[0] + 2, self.starts
        rows["last_quad"] = self.ends - 1
        self.bundles = [Bundle(channels=width) for width in widths]
        self.mipmap = Mipmap(
            levels=levels,
            bundles=Table.of(Bundle, self.bundles),
            finest=_NONE_YET,
            wanted=_NONE_YET,
            wrap_s=WRAPS.index(wrap[0]),
            wrap_t=WRAPS.index(wrap[1]),
            fraction_bits=0 if nearest else 255,
        )
        self.address = self.mipmap.address

    def first_within(self, side: int) -> int:
        return ((max(self.size) - 1) // side).bit_length()

    def new_words(self, finest: int) -> list[Array]:
        """Blank, for each bundle. A last row is spare, which kernels may read with no weight."""
        return [np.zeros((self.ends[finest] + self.size[0] + 4) * width, np.uint16) for width in self.widths]

    def level(self, words: Array, bundle: int, level: int) -> Array:
        """From its start on."""
        return words[self.starts[level] * self.widths[bundle] :]

    def fill(self, words: Array, bundle: int, levels: range, first_halved: int, weighs_alpha: bool = False) -> None:
        """Gives these levels their borders, once those from `first_halved` on are made from the finer ones."""
        # The texels that the border repeats: those opposite, or those beside it.
        columns, rows = ([-2, 1] if each == "repeat" else [1, -2] for each in self.wrap)
        for level in levels:
            (width, height), channels, target = self.sizes[level], self.widths[bundle], self.level(words, bundle, level)
            if level >= first_halved:
                halve(self.level(words, bundle, level - 1), target, channels, *self.sizes[level - 1], weighs_alpha)
            image = target[: (height + 2) * (width + 2) * channels].reshape(height + 2, width + 2, channels)
            image[:, [0, -1]] = image[:, columns]
            image[[0, -1]] = image[rows]

    def publish(self, words: list[Array], finest: int) -> None:
        # Another thread may be sampling the words that these replace, and it finds its levels in either.
        vars(self).setdefault("_all_words", []).extend(words)
        for bundle, own in zip(self.bundles, words, strict=True):
            bundle.words = own
        self.mipmap.bundles.rows["words"] = [(own.ctypes.data, len(own), len(own)) for own in words]
        self.mipmap.finest = finest


class Sampler:
    """A group of a material's maps. Its `address` is that of a `Mipmap`."""

    def __init__(self, material: Material, group: MapGroup) -> None:
        self.group, self.pictures = group, {name: getattr(material, name).picture for name in group.maps}
        first = getattr(material, group.maps[0])
        widths = [bundle_width(bundle) for bundle in group.bundles]
        known, partners = _pyramids_of(first.picture), tuple(map(weakref.ref, self.pictures.values()))
        key = partners, group.bundles, first.wrap, first.nearest
        if key not in known:
            for gone in [each for each in known if not all(partner() for partner in each[0])]:
                del known[gone]
            known[key] = Pyramid(first.picture.size, widths, first.wrap, first.nearest)
        self.pyramid = known[key]
        self.mipmap, self.address = self.pyramid.mipmap, self.pyramid.address
        self._weighs_alpha = ("texture", 3) in group.bundles[0]

    def paste(self, picture: Picture, words: list[Array], finest: int) -> None:
        """Its channels, into the levels that come straight from it."""
        pyramid, names = self.pyramid, [name for name, own in self.pictures.items() if own is picture]
        pixels = picture.decode(MAPS[names[0]].blank).ravel()
        for number, bundle in enumerate(self.group.bundles):
            moves, tables = [], []
            for place, (name, channel) in ((place, each) for place, each in enumerate(bundle) if each.map in names):
                is_base = name == "texture" and self._weighs_alpha
                values: Array = _VALUES[MAPS[name].encoding] if channel < 3 else _OPACITIES if is_base else _BYTES
                moves.append((channel, place))
                tables.append(values.astype(np.float16).view(np.uint16))
                for level in range(max(finest, 1), pyramid.first_within(_SIDE_OF_CHAIN) + 1):
                    target = pyramid.level(words[number], number, level)[place:], pyramid.widths[number]
                    sizes = *pyramid.sizes[level], *picture.size
                    paste_shrunk(pixels, channel, values, *target, *sizes, is_base and channel < 3)
            if moves and not finest:
                target = pyramid.level(words[number], number, 0), pyramid.widths[number]
                paste(pixels, np.array(moves, np.int64), np.concatenate(tables), *target, *picture.size)

    def finish(self, number: int, words: list[Array], finest: int) -> None:
        """The other levels of a bundle."""
        levels, first_halved = range(finest, len(self.pyramid.sizes)), self.pyramid.first_within(_SIDE_OF_CHAIN) + 1
        self.pyramid.fill(words[number], number, levels, first_halved, self._weighs_alpha and not number)


@memoized()
def _pyramids_of(_: Picture) -> dict[Any, Pyramid]:
    """Those of the groups that it is first in."""
    return {}


def mipmap_of(material: Material, group: MapGroup) -> Sampler:
    with _publishing:
        return Sampler(material, group)


def bundle_of(material: Material, which: tuple[MapGroup, int]) -> Bundle:
    return mipmap_of(material, which[0]).pyramid.bundles[which[1]]


def load_levels(samplers: Sequence[Sampler], longest_side: int, threads: int) -> list[tuple[Sampler, int]]:
    """Makes the levels up to `longest_side`, and any finer that were asked for. Returns what is not wholly loaded."""
    jobs = []
    for sampler in {sampler.address: sampler for sampler in samplers if sampler.mipmap.finest}.values():
        finest = min(sampler.pyramid.first_within(longest_side), int(sampler.mipmap.wanted))
        if finest < sampler.mipmap.finest:
            jobs.append((sampler, sampler.pyramid.new_words(finest), finest))
    if jobs:
        _make_levels(jobs, threads)
    return [(sampler, int(finest)) for sampler in samplers if (finest := sampler.mipmap.finest)]


def _make_levels(jobs: list[tuple[Sampler, list[Array], int]], threads: int) -> None:
    pastes = [(each, picture, *rest) for each, *rest in jobs for picture in dict.fromkeys(each.pictures.values())]
    largest = max(width * height for width, height in (job[0].pyramid.size for job in jobs))
    _share_out(Sampler.paste, pastes, min(threads, _TEXELS_AT_ONCE // largest))
    bundles = [(each, number, words, finest) for each, words, finest in jobs for number in range(len(words))]
    _share_out(Sampler.finish, bundles, threads)
    with _publishing:
        for sampler, words, finest in jobs:
            if finest < sampler.mipmap.finest:
                sampler.pyramid.publish(words, finest)


def _share_out(function: Callable[..., object], jobs: Sequence[Any], threads: int) -> None:
    waiting = iter(jobs)
    run_parallel(lambda _: [function(*job) for job in waiting], min(threads, len(jobs)))
