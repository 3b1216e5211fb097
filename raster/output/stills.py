"""Single pictures, and arrays."""

import io
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple

import numpy as np

from raster.arrays import Array
from raster.output.atomic import PathLike, atomic_write
from raster.output.pixels import is_opaque, on_white, rgba_copy

_JPEG = {"format": "JPEG", "quality": 92, "subsampling": "4:4:4"}
_SETTINGS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG"},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".ppm": {"format": "PPM"},
    ".webp": {"format": "WEBP", "quality": 90},
}
_FREE_PADDING = 1 << 24
"""Characters that an array of paths may hold, however little of it is text."""

Target = PathLike | BinaryIO
"""A file's name, or a stream that is open for writing bytes."""


def suffix_for(target: Target, format: str | None) -> str:
    """That of `format`, such as "png", or else of the target's name."""
    name = target if isinstance(target, str | os.PathLike) else getattr(target, "name", None)
    if format is None and not isinstance(name, str | os.PathLike):
        raise ValueError('a stream has no name to take the format from: give one, such as format="png"')
    return (Path(name or "").suffix if format is None else "." + format.removeprefix(".")).lower()


@contextmanager
def _opened(target: Target) -> Iterator[BinaryIO]:
    if isinstance(target, str | os.PathLike):
        with atomic_write(target) as file:
            yield file
    else:
        yield target


def settings_for(suffix: str, quality: int | None) -> dict[str, Any]:
    """Pillow's keywords."""
    if quality is None:
        return _SETTINGS[suffix]
    if "quality" not in _SETTINGS.get(suffix, ()) or not 1 <= quality <= 100:
        raise ValueError(f"quality runs from 1 to 100 and is for JPEG and WebP, not {quality} for {suffix}")
    return _SETTINGS[suffix] | {"quality": int(quality), "lossless": quality == 100}


def write_image(file: BinaryIO, pixels: Array, suffix: str, quality: int | None = None) -> None:
    from PIL import Image

    rgba, settings = rgba_copy(pixels), settings_for(suffix, quality)
    keeps_alpha = suffix in (".png", ".webp") and not is_opaque(rgba)
    picture = Image.fromarray(rgba) if keeps_alpha else Image.fromarray(on_white(rgba)).convert("RGB")
    picture.save(file, **settings)


def png_bytes(rgba: Array) -> bytes:
    buffer = io.BytesIO()
    write_image(buffer, rgba, ".png")
    return buffer.getvalue()


def save_image(target: Target, rgba: Array, format: str | None = None, quality: int | None = None) -> None:
    """Writes (h, w, 3 or 4) uint8 in the format that is given, or that the name asks for."""
    suffix = suffix_for(target, format)
    if suffix not in _SETTINGS:
        raise ValueError(f"{format or target}: a picture's name ends in one of {', '.join(_SETTINGS)}")
    with _opened(target) as file:
        write_image(file, rgba, suffix, quality)


def save_depth(target: Target, depth: Array, scale: float) -> None:
    """A 16-bit grey PNG of depth × scale, with 0 for the background, as RGB-D data sets have it."""
    from PIL import Image

    if isinstance(target, str | os.PathLike) and suffix_for(target, None) != ".png":
        raise ValueError(f"{target}: a depth picture's name ends in .png")
    is_hit = np.isfinite(depth)
    if not 0 < scale < np.inf:
        raise ValueError(f"a depth's scale is a positive number, not {scale}")
    levels = np.rint(np.where(is_hit, depth, 0).astype(np.float64) * scale)
    if levels.max() > 0xFFFF:
        farthest = depth[is_hit].max()
        raise ValueError(f"a depth of {farthest:g} does not fit 16 bits: give a scale below {0xFFFF / farthest:.3g}")
    with _opened(target) as file:
        # What is nearer than one level is still not the background.
        Image.fromarray(np.maximum(levels, is_hit).astype(np.uint16)).save(file, **_SETTINGS[".png"])


def save_mask(target: Target, mask: Array) -> None:
    """An 8-bit grey PNG, 255 where the mask is true."""
    from PIL import Image

    with _opened(target) as file:
        Image.fromarray(mask * np.uint8(255)).save(file, **_SETTINGS[".png"])


def path_arrays(paths: list[str]) -> dict[str, Array]:
    """An array pads each string to its longest. Those that would bloat it are cut, and kept whole as JSON beside it."""
    width = max(_FREE_PADDING, 4 * sum(map(len, paths))) // max(1, len(paths))
    long = {index: path for index, path in enumerate(paths) if len(path) > width}
    if not long:
        return {"paths": np.array(paths, str)}
    cut = [path[: width - 1] + "…" if len(path) > width else path for path in paths]
    return {"paths": np.array(cut, str), "long_paths": np.array(json.dumps(long))}


class Stack(NamedTuple):
    """An array that is saved layer by layer, and so is never whole in memory."""

    length: int
    layers: Iterable[Array]


def save_arrays(target: Target, **arrays: Any) -> None:
    """Writes a compressed .npz file that `np.load` reads without pickle."""
    import zipfile

    # np.savez_compressed has no choice of level, and its level takes several times as long for a few percent.
    with _opened(target) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, value in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                if isinstance(value, Stack):
                    _write_stack(member, value)
                else:
                    np.save(member, value, allow_pickle=False)


def _write_stack(file: IO[bytes], stack: Stack) -> None:
    from numpy.lib import format as npy

    for number, layer in enumerate(stack.layers):
        if not number:
            header = npy.header_data_from_array_1_0(layer) | {"shape": (stack.length, *layer.shape)}
            npy.write_array_header_1_0(file, header)
        file.write(layer.data)
