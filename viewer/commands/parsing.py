"""Reading flags as people type them, and naming the one that a near miss meant."""

import argparse
import math
import os
import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any, NoReturn

from raster.options import suggestion
from viewer.commands.console import say

_NEGATIVE = r"-([\d.]|[xyzXYZ](=|$))"
_SEPARATORS = {"--size": "x", "--color": ",", "--background": ",", "--up": ","}
_is_number = re.compile(r"-?[\d.]+").fullmatch
_MEANT = {
    "--size": "s resolution res width dpi image-size window-size pixels",
    "--samples": "aa msaa ssaa antialias antialiasing anti-aliasing supersample",
    "--background": "bg bgcolor bg-color background-color",
    "--background transparent": "transparent alpha no-background",
    "--shading": "shader mode style",
    "--shading wireframe": "wireframe wire",
    "--shading xray": "xray x-ray ghost",
    "--shading print": "print check print-check watertight",
    "--section": "cut slice cross-section cutaway clip-plane",
    "--outlines": "silhouette creases feature-edges",
    "--ao": "ssao ambient-occlusion occlusion",
    "--ground": "floor",
    "--output": "out save screenshot export",
    "--eye": "position camera-position",
    "--target": "lookat look-at focal-point center centre",
    "--azimuth": "yaw angle rotate",
    "--elevation": "pitch tilt",
    "--zoom": "scale distance",
    "--frames": "duration length seconds",
    "--ortho": "orthographic parallel",
    "--motion": "turntable orbit spin",
    "--clip": "animation",
    "--environment": "hdri hdr env",
    "--assets": "textures texture-dir",
    "--jobs": "workers processes",
    "--timeout": "time-limit",
    "--info": "stats",
    "--color": "colour material-color model-color",
    "--color-bar": "colorbar colourbar colour-bar legend scalar-bar",
    "--values": "scalars scalar",
    "--colormap": "cmap colourmap color-map",
    "--range": "clim vmin vmax",
    "--views": "sheet multiview poses cameras",
    "--max-size": "max-bytes file-size target-size",
}
"""What other programs call our flags."""


class Parser(argparse.ArgumentParser):
    """Gives one-line errors, takes flags and files in any order, and takes -1e-5 and -z as values."""

    def read(self, words: Sequence[str]) -> argparse.Namespace:
        self._refuse_spaced(words)
        # argparse takes a word that starts with a space for a value.
        given = self.parse_intermixed_args([f" {word}" if re.match(_NEGATIVE, word) else word for word in words])
        return argparse.Namespace(**{name: _as_typed(value) for name, value in vars(given).items()})

    def _refuse_spaced(self, words: Sequence[str]) -> None:
        """Numbers of one value that are typed apart would be taken for the names of files."""
        for at, word in enumerate(words):
            if separator := _SEPARATORS.get(word):
                numbers = list(takewhile(_is_number, words[at + 1 :]))
                if len(numbers) > 1 and not any(map(os.path.exists, numbers[1:])):
                    self.error(f"{word} takes one word: {word} {separator.join(numbers)}")

    def error(self, message: str) -> NoReturn:
        if unknown := re.match(r"unrecognized arguments:(?: .*?)?? (--?[A-Za-z][\w-]*)", message):
            message = f"there is no option {unknown[1]}{self._nearest(unknown[1].lstrip('-').lower())}"
        say(message.removeprefix("argument ").replace("' -", "'-"))
        raise SystemExit(2)

    def _nearest(self, name: str) -> str:
        flags = re.findall(r"--[a-z][\w-]*\w", self.format_help())
        for meant, names in _MEANT.items():
            if name.replace("_", "-") in names.split() and meant.split()[0] in flags:
                return f"; did you mean {meant!r}?"
        # Dashes in common would make any short word look near.
        return suggestion(name, (flag[2:] for flag in flags)).replace("'", "'--", 1)


def _as_typed(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_as_typed, value))
    return value[1:] if isinstance(value, str) and re.match(f" {_NEGATIVE}", value) else value


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def checked(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """An argparse type that keeps the parser's own message."""

    def convert(text: str) -> Any:
        try:
            return parse(_as_typed(text))
        except (ValueError, OverflowError) as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number, not {text!r}")


def positive(text: str) -> float:
    if (value := number(text)) <= 0:
        raise argparse.ArgumentTypeError(f"expected a number above 0, not {text!r}")
    return value


def at_least(least: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"expected a whole number from {least} up, not {text!r}")
        return int(text)

    return convert


def axis(text: str) -> tuple[float, ...]:
    if named := re.fullmatch(r"([+-]?)([xyz])", text.strip().lower()):
        return tuple(float(f"{named[1]}1") if letter == named[2] else 0.0 for letter in "xyz")
    if text.count(",") == 2 and any(vector := tuple(map(number, text.split(",")))):
        return vector
    raise argparse.ArgumentTypeError(f"expected x, y, z, -x, -y, -z or a direction such as 0,1,1, not {text!r}")
