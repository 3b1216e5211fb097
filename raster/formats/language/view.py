"""The scene language's statements about how a scene is seen: `window`, `light` and `look`, read and spelt."""

import math
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from raster.camera.camera import DEFAULT_FOV, Camera
from raster.camera.framing import framed
from raster.formats.language.words import Words, spell_name, spell_numbers, spell_path
from raster.formats.source import note_file
from raster.options import Options, Size, parse_options, parse_size
from raster.scene.light import Light
from raster.scene.scene import Scene

_SWITCH_WORDS = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}
_NOT_SAVED = ("size", "view", "threads", "outputs")
"""The window holds the size and the view, and the others do not change the picture."""
_LIGHT_NUMBERS = {"intensity": ("intensity", 1), "range": ("range", 1), "aim": ("aim", 3), "spread": ("cone", 2)}
"""A clause's field, and how many numbers it takes. "cone" would start a statement."""
_LIGHT_SWITCHES = {"on-camera": ("on_camera", True), "no-highlights": ("highlights", False), "fades": ("fades", True)}


@dataclass
class Window:
    at: int
    """The word that it starts at."""
    size: Size | None = None
    lookat: list[float] | None = None
    lens: str | None = None
    opening: list[float] = field(default_factory=lambda: [DEFAULT_FOV])
    """The field of view, or the left, right, bottom and top."""
    near: float | None = None
    far: float | None = None
    film: dict[str, Any] = field(default_factory=dict)
    """The camera's aspect and shift, where they are given."""


def read_window(words: Words) -> Window:
    """Reads from a window's name up to its root."""
    window = Window(words.at)
    words.name("the window's name")
    while True:
        # The root may be called "size", but no number follows the root.
        before_numbers = ("size", "aspect", "shift") if words.is_number(1) else ()
        if not (key := words.clause("lookat", "perspective", "ortho", *before_numbers)):
            return window
        if key == "size":
            with words.checking(words.at):
                window.size = parse_size(words.numbers(2, key))
        elif key == "lookat":
            window.lookat = words.numbers(6, key)
            window.lookat += words.numbers(3, "lookat's up") if words.is_number() else (0, 1, 0)
        elif key in ("aspect", "shift"):
            window.film[key] = words.number(key) if key == "aspect" else tuple(words.numbers(2, key))
        else:
            window.lens, window.opening = key, words.numbers(1 if key == "perspective" else 4, key)
            window.near, window.far = (_plane(words, f"{key}'s {plane} plane") for plane in ("near", "far"))


def _plane(words: Words, what: str) -> float | None:
    return None if words.clause("auto") else words.number(what)


def apply_window(window: Window, scene: Scene) -> None:
    """Gives a scene the window's size and camera."""
    if window.size:
        scene.look["size"] = window.size
    if not window.lookat and not window.lens:
        return
    eye, target, up = np.reshape(window.lookat or (0, 0, 0, 0, 0, -1, 0, 1, 0), (3, 3))
    if window.lens == "ortho":
        camera = _ortho(window, Camera.orthographic(eye, target, up), scene.look)
    else:
        camera = Camera.perspective(eye, target, up, window.opening[0])
    camera = replace(camera, near=window.near, far=window.far, **window.film)
    if not window.lookat:
        # As in OpenGL the eye is at the origin, looking down −z, unless the scene is not in front of it.
        depth = -scene.bounds()[:, 2].mean()
        if (window.near or 0) < depth < (window.far or math.inf):
            camera = camera.moved(camera.eye, camera.eye - (0, 0, depth if depth > 0 else 1))
        else:
            fov = DEFAULT_FOV if camera.is_orthographic else window.opening[0]
            size = scene.look.get("size", Options.size)
            camera = framed(scene.support, size, scene.up, fov=fov, orthographic=camera.is_orthographic)
    scene.camera = camera


def _ortho(window: Window, camera: Camera, look: dict[str, Any]) -> Camera:
    left, right, bottom, top = window.opening
    width, height = right - left, top - bottom
    if not (0 < width < math.inf and 0 < height < math.inf):
        raise ValueError("ortho needs LEFT below RIGHT, and BOTTOM below TOP")
    aspect = None
    if "size" not in look:
        zoom = min(Options.size[0] / width, Options.size[1] / height)
        look["size"] = parse_size([max(1, round(side * zoom)) for side in (width, height)])
    elif not math.isclose(look["size"][0] / look["size"][1], width / height):
        aspect = width / height
    aside = np.array([left + right, bottom + top]) / 2 @ camera.axes[:2]
    return replace(camera.moved(camera.eye + aside, camera.target + aside), extent=height, aspect=aspect)


def spell_window(camera: Camera, size: Size, root: str) -> str:
    lines = [f"window saved size {spell_numbers(size)}"]
    lines.append("lookat " + "  ".join(map(spell_numbers, (camera.eye, camera.target, camera.up))))
    planes = " ".join(
        "auto" if at in (None, math.inf) else spell_numbers([at or 0]) for at in (camera.near, camera.far)
    )
    if camera.is_orthographic:
        half_width, half_height = camera.extent * size[0] / size[1] / 2, camera.extent / 2
        lines.append(f"ortho {spell_numbers((-half_width, half_width, -half_height, half_height))} {planes}")
    else:
        lines.append(f"perspective {math.degrees(2 * math.atan(camera.extent / 2)):.15g} {planes}")
    if camera.aspect is not None:
        lines.append(f"aspect {spell_numbers([camera.aspect])}")
    if any(camera.shift):
        lines.append(f"shift {spell_numbers(camera.shift)}")
    return "\n    ".join([*lines, root])


def read_light(words: Words) -> Light:
    """Reads what follows a light's name."""
    start, kind = words.at, words.take("directional or point").lower()
    if kind not in ("directional", "point"):
        raise words.error(f"a light is directional or point, not {kind!r}")
    given: dict[str, Any] = {"direction" if kind == "directional" else "position": words.numbers(3, f"a {kind} light")}
    given["color"] = words.numbers(3, "a light's colour")
    if max(given["color"]) > 10:
        raise words.error(f"a light's colour runs from 0 to about 1, not {spell_numbers(given['color'])}")
    while key := words.clause(*_LIGHT_NUMBERS, *_LIGHT_SWITCHES):
        if key in _LIGHT_SWITCHES:
            given[_LIGHT_SWITCHES[key][0]] = _LIGHT_SWITCHES[key][1]
        else:
            name, count = _LIGHT_NUMBERS[key]
            given[name] = tuple(words.numbers(count, key)) if count > 1 else words.number(key)
    with words.checking(start):
        return Light(**given)


def spell_light(light: Light, name: str) -> str:
    place = f"{'directional' if light.direction else 'point'} {spell_numbers(light.direction or light.position or ())}"
    clauses = [f"light {name} {place}  {spell_numbers(light.color)}"]
    for key, (field_name, _) in _LIGHT_NUMBERS.items():
        if (value := getattr(light, field_name)) != getattr(Light, field_name):
            clauses.append(f"{key} {spell_numbers(np.atleast_1d(value))}")
    return " ".join(clauses + [key for key, (name, value) in _LIGHT_SWITCHES.items() if getattr(light, name) == value])


def read_look(words: Words) -> dict[str, Any]:
    """Reads an option's name and its value."""
    start, name = words.at, words.name("an option").lower().replace("-", "_")
    value: Any = words.name(f"a value for {name}")
    if name == "view":
        raise words.error("a scene's view is its window's lookat, and no look", start)
    if name in ("background", "color") and words.is_number(-1):
        words.at -= 1
        value = words.color()
    if _is_file(name, value):
        words.at -= 1
        with words.checking(start):
            value = str(path := words.path("a file's name"))
        note_file(path)
    try:
        return parse_options({name: _SWITCH_WORDS.get(str(value).lower(), value)})
    except ValueError as error:
        hint = "; # starts a comment unless it is in quotes" if name in ("background", "color") else ""
        raise words.error(f"{error}{hint}", start) from None


def spell_look(options: Options, folder: Path) -> list[str]:
    """A statement for every option that shapes the picture, so that other defaults cannot change it."""
    values = {option.name: getattr(options, option.name) for option in fields(options) if option.name not in _NOT_SAVED}
    if not isinstance(values.get("background_image"), str):
        values.pop("background_image", None)
    return [f"look {name} {_spell_value(name, value, folder)}" for name, value in values.items() if value is not None]


def _is_file(name: str, value: Any) -> bool:
    return name == "background_image" or (name == "environment" and bool(Path(value).suffix))


def _spell_value(name: str, value: Any, folder: Path) -> str:
    if _is_file(name, value):
        return spell_path(value, folder)
    if name == "color":
        return spell_name(_spell_color(value))
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple):
        return spell_name(":".join(map(_spell_color, value))) if value else "transparent"
    return spell_name(value) if isinstance(value, str) else str(value)


def _spell_color(color: tuple[float, ...]) -> str:
    if all(round(part * 255) / 255 == part for part in color):
        return "#" + bytes(round(part * 255) for part in color).hex()
    return spell_numbers(color).replace(" ", ",")
