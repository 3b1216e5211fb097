"""--max-size: an animation drawn smaller and smaller, until its file is small enough."""

import re
from collections.abc import Callable
from pathlib import Path

from raster.options import Size
from raster.output.atomic import atomic_write
from viewer.commands import console

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30}
_GROWTH = 1.6
"""A file's size goes as about this power of the picture's width: edges cost more than areas."""
_SMALLEST_SIDE = 16


def parse_bytes(text: str) -> int:
    match = re.fullmatch(r"(\d{1,12}\.?\d*|\.\d+) ?((?:[kmg]i?)?)b?", text.strip().lower())
    if not match or (count := int(float(match[1]) * _UNITS[match[2]])) < 1000:
        raise ValueError(f"expected a file's size of 1kB or more, such as 2MB or 500kB, not {text!r}")
    return count


def write_within(most_bytes: int, output: Path, size: Size, write: Callable[[Path, Size], object]) -> None:
    """`write` makes the animation at a path and a size. Only the one that fits reaches `output`."""
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory(prefix="zoetrope-") as folder:
        trial, tried, share = Path(folder, f"trial{output.suffix}"), size, 1.0
        write(trial, tried)
        while (taken := trial.stat().st_size) > most_bytes:
            if max(tried) <= _SMALLEST_SIDE:
                raise ValueError(f"{output}: even at {tried[0]}x{tried[1]} it is {taken:,} bytes; use fewer --frames")
            share = max(share * 0.97 * (most_bytes / taken) ** (1 / _GROWTH), _SMALLEST_SIDE / max(size))
            tried = max(1, round(size[0] * share)), max(1, round(size[1] * share))
            write(trial, tried)
        with trial.open("rb") as source, atomic_write(output) as file:
            shutil.copyfileobj(source, file)
    if tried != size:
        console.say(f"{output}: drawn at {tried[0]}x{tried[1]}, to fit in {most_bytes:,} bytes")
