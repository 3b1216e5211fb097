"""From a view back to the command that reproduces it."""

import math
import os
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from raster.camera.camera import Camera
from raster.formats.common.letters import printable
from raster.options import Options
from raster.output.atomic import PathLike
from raster.scene.scene import Scene
from viewer.commands.opening import Opener
from viewer.commands.parsing import flag_of


def command_line(
    files: Sequence[PathLike],
    scene: Scene,
    camera: Camera,
    options: Options,
    output: str = "view.png",
    opener: Opener | None = None,
    moment: tuple[int, float] | None = None,
) -> str:
    """Quoted for a shell. `moment` is a clip's number and a time."""
    names = [f"./{name}" if name.startswith("-") and name != "-" else name for name in map(str, files)]
    words = [*names, *_camera_flags(camera, scene), *_look_flags(options, scene)]
    given = {"assets": opener.assets, "variant": opener.variant, "format": opener.format} if opener else {}
    words += [f"--{name}={value}" for name, value in given.items() if value]
    for name, value in vars(opener.coloring).items() if opener and opener.coloring else ():
        words += [] if value is None else ["--range", *_numbers(value)] if name == "range" else [f"--{name}={value}"]
    words += ["--clip", str(moment[0]), "--time", *_numbers(moment[1:])] if moment else []
    return " ".join(map(_for_windows if sys.platform == "win32" else _for_posix, ["zoetrope", *words, "-o", output]))


def _for_posix(word: str) -> str:
    """Control codes and bytes that are not UTF-8 are spelt out, as bash and zsh read them."""
    if printable(word) == word:
        return shlex.quote(word)
    spelt = (chr(byte) if 32 <= byte < 127 and byte not in b"'\\" else f"\\x{byte:02x}" for byte in os.fsencode(word))
    return f"$'{''.join(spelt)}'"


def _for_windows(word: str) -> str:
    """Double quotes serve both cmd and PowerShell. What PowerShell would run inside them is escaped for it."""
    if re.fullmatch(r"[\w./\\:-]+", word, re.ASCII):
        return word
    escaped = re.sub('[$`"“”„]', r"`\g<0>", printable(word))
    return '"' + re.sub(r"\\+$", r"\g<0>\g<0>", escaped) + '"'


def _numbers(values: Iterable[float]) -> list[str]:
    # Every digit: a rounded eye would move edges by a sample, and far from the origin by much more.
    return [repr(float(value) + 0.0).removesuffix(".0") for value in values]


def _camera_flags(camera: Camera, scene: Scene) -> list[str]:
    words = ["--eye", *_numbers(camera.eye), "--target", *_numbers(camera.target)]
    along = int(np.abs(scene.up).argmax())
    on_axis = np.count_nonzero(scene.up) == 1
    words += ["--up", "-" * bool(scene.up[along] < 0) + "xyz"[along] if on_axis else ",".join(_numbers(scene.up))]
    if (camera.up != scene.up).any():
        words += ["--camera-up", *_numbers(camera.up)]
    if camera.is_orthographic:
        words += ["--height", *_numbers([camera.extent])]
    else:
        words += ["--fov", f"{math.degrees(2 * math.atan(camera.extent / 2)):.14g}"]
    for name in ("near", "far", "aspect"):
        if (value := getattr(camera, name)) is not None and math.isfinite(value):
            words += [flag_of(name), *_numbers([value])]
    return words + (["--shift", *_numbers(camera.shift)] if any(camera.shift) else [])


def _look_flags(options: Options, scene: Scene) -> list[str]:
    words = []
    for option in fields(Options):
        value = getattr(options, option.name)
        if option.metadata["flag"] and value not in (None, scene.look.get(option.name, option.default)):
            if option.metadata["metavar"]:
                words += [flag_of(option.name), _written(option.name, value)]
            else:
                words.append(flag_of(option.name if value else f"no-{option.name}"))
    return words


def _written(name: str, value: Any) -> str:
    if name == "size":
        return "x".join(map(str, value))
    if name == "color":
        return _color(value)
    if name == "background":
        return ":".join(map(_color, value)) or "transparent"
    return str(value)


def _color(color: Sequence[float]) -> str:
    levels = [round(part * 255) for part in color]
    return "#" + bytes(levels).hex() if [level / 255 for level in levels] == list(color) else ",".join(_numbers(color))
