"""Single pictures, and arrays."""

import io
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from raster.arrays import Array
from raster.output.atomic import PathLike, atomic_write
from raster.output.names import STILL_SUFFIXES
from raster.output.pixels import is_opaque, on_white, rgba_copy

_JPEG = {"format": "JPEG", "quality": 92, "subsampling": "4:4:4"}
_SETTINGS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_level": 3},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".ppm": {"format": "PPM"},
}


def write_image(file: BinaryIO, pixels: Array, suffix: str) -> None:
    from PIL import Image

    rgba = rgba_copy(pixels)
    keeps_alpha = suffix == ".png" and not is_opaque(rgba)
    picture = Image.fromarray(rgba) if keeps_alpha else Image.fromarray(on_white(rgba)).convert("RGB")
    picture.save(file, **_SETTINGS[suffix])


def png_bytes(rgba: Array) -> bytes:
    buffer = io.BytesIO()
    write_image(buffer, rgba, ".png")
    return buffer.getvalue()


def save_image(path: PathLike, rgba: Array) -> None:
    """Writes (h, w, 3 or 4) uint8 in the format that the name asks for."""
    suffix = Path(path).suffix.lower()
    if suffix not in STILL_SUFFIXES:
        raise ValueError(f"{path}: a picture's name ends in one of {', '.join(STILL_SUFFIXES)}")
    with atomic_write(path) as file:
        write_image(file, rgba, suffix)


def save_arrays(path: PathLike, **arrays: Any) -> None:
    """Writes a compressed .npz file that `np.load` reads without pickle."""
    import zipfile

    # np.savez_compressed has no choice of level, and its level takes several times as long for a few percent.
    with atomic_write(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, value in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, value, allow_pickle=False)
