"""What an output's name asks for. Light to import, so that a wrong name or rate is refused before any work."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from raster.output.atomic import PathLike

STILL_SUFFIXES = (".png", ".jpg", ".jpeg", ".ppm")
ANIMATION_SUFFIXES = (".gif", ".webp", ".mp4")
ARRAYS_SUFFIX = ".npz"

_LEAST_FPS, _MOST_FPS = 0.01, 1000
_NUMBER = re.compile(r"%(0\d{0,2}|\d?)d(?![A-Za-z])")
"""%d, %4d or %04d, but nothing in my%20duck or 100%done."""


def check_fps(fps: float) -> None:
    if not _LEAST_FPS <= fps <= _MOST_FPS:
        raise ValueError(f"fps runs from {_LEAST_FPS} to {_MOST_FPS}, not {fps:g}")


def has_number(path: PathLike) -> bool:
    return bool(_NUMBER.search(Path(path).name))


def is_numbered(path: PathLike) -> bool:
    """Whether this names a picture for each frame, as frames/%04d.png does."""
    return Path(path).suffix.lower() in STILL_SUFFIXES and has_number(path)


def is_animation(path: PathLike) -> bool:
    return Path(path).suffix.lower() in ANIMATION_SUFFIXES or is_numbered(path)


def numbered(path: PathLike, number: int) -> Path:
    """As in ffmpeg, %4d pads with zeros too."""
    return Path(path).with_name(_NUMBER.sub(lambda match: f"%0{match[1]}d" % number, Path(path).name))


def is_one_of(pattern: PathLike, path: PathLike) -> bool:
    """Whether `path` is among the numbered pictures that `pattern` names."""
    real = Path(path).resolve()
    numbers = re.findall(r"(?=(\d+))", real.name) if is_numbered(pattern) else []
    return any(numbered(pattern, int(number)).resolve() == real for number in numbers)


def check_not_input(output: PathLike, inputs: Iterable[PathLike]) -> None:
    for given in filter(os.path.exists, inputs):
        if (os.path.exists(output) and os.path.samefile(given, output)) or is_one_of(output, given):
            raise ValueError(f"{output}: the output would replace an input")
