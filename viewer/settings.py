"""Defaults and keys: the bundled config/, then the user's own file. Imports stay light: every command reads them."""

import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from raster.options import Background, Options, Size, parse_background, parse_options, parse_size, suggestion
from viewer.interaction.keymap import KeyMap
from viewer.paths import CONFIG

VERSION = 1
"""Of the settings file's layout. A file that states none has the first."""


def _number(least: float, most: float, kind: type[float] = float) -> dict[str, Any]:
    def parse(value: Any) -> float:
        with suppress(ValueError):
            if least <= (number := kind(str(value))) <= most:
                return number
        raise ValueError(f"expected a {'whole ' * (kind is int)}number from {least} to {most}, not {value!r}")

    return {"parse": parse}


def _parse_backgrounds(value: Any) -> tuple[Background, ...]:
    return tuple(map(parse_background, value if isinstance(value, list) else [value]))


@dataclass(frozen=True)
class WindowSettings:
    """config/settings.toml holds the defaults and says what each means."""

    size: Size = field(metadata={"parse": parse_size})
    ui_scale: float = field(metadata=_number(0, 8))
    max_fps: float = field(metadata=_number(1, 1000))
    smooth_fps: float = field(metadata=_number(0, 1000))
    refine_passes: int = field(metadata=_number(0, 65536, int))
    terminal_rate: float = field(metadata=_number(0.01, 1000))
    fly_speed: float = field(metadata=_number(0, 100))
    eye_height: float = field(metadata=_number(0, 1e30))
    shift_boost: float = field(metadata=_number(0, 100))
    turn_speed: float = field(metadata=_number(0, 1000))
    drag_speed: float = field(metadata=_number(0, 10))
    look_speed: float = field(metadata=_number(-10, 10))
    zoom_step: float = field(metadata=_number(0.25, 4))
    glide_seconds: float = field(metadata=_number(0, 10))
    motion_seconds: float = field(metadata=_number(0.1, 600))
    gif_size: Size = field(metadata={"parse": parse_size})
    gif_fps: float = field(metadata=_number(1, 50))
    backgrounds: tuple[Background, ...] = field(metadata={"parse": _parse_backgrounds})


@dataclass(frozen=True)
class Settings:
    render: dict[str, Any]
    """Parsed render options from the settings files."""
    window: WindowSettings
    keys: KeyMap
    flags: dict[str, Any] = field(default_factory=dict)
    """Parsed render options from the command line."""

    def with_flags(self, given: Mapping[str, Any]) -> "Settings":
        """`given` holds render options as people write them; None means not given."""
        return replace(self, flags=self.flags | parse_options(given))

    def options(self, look: Mapping[str, Any]) -> dict[str, Any]:
        """The keywords for a `Renderer` of a scene with this look.

        Settings are only defaults, so the look beats them: a saved scene gives the same picture on any machine.
        """
        return {**self.render, **look, **self.flags}


def user_file() -> Path | None:
    """Where the user's settings are, if they have any. None for a user with no home folder."""
    if named := os.environ.get("ZOETROPE_SETTINGS"):
        return Path(named)
    import platformdirs

    try:
        return platformdirs.user_config_path("zoetrope", appauthor=False) / "settings.toml"
    except RuntimeError:
        return None


def load_settings(path: Path | None = None) -> Settings:
    """The bundled settings under those of `path`, by default the user's file. A ValueError names any mistake."""
    bundled = _read(CONFIG / "settings.toml")
    keys = KeyMap.from_table(_read(CONFIG / "keys.toml"))
    settings = Settings(parse_options(bundled["render"]), WindowSettings(**_window(bundled["window"])), keys)
    path = path or user_file()
    if path is None or not os.path.exists(path):
        return settings
    try:
        return _overridden(settings, _read(path))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _read(path: Path) -> dict[str, Any]:
    text = path.read_text(encoding="utf-8-sig")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # Quoting the line shows what cannot be seen, such as a no-break space.
        at = re.search(r"line (\d+)", str(error))
        line = f": {text.split(chr(10))[int(at[1]) - 1][:80]!r}" if at else ""
        raise ValueError(f"this is not TOML: {error}{line}") from None


def _overridden(settings: Settings, document: Mapping[str, Any]) -> Settings:
    known = {
        "render": [option.name for option in fields(Options) if option.metadata["flag"]],
        "window": [setting.name for setting in fields(WindowSettings)],
        "keys": list(settings.keys.bindings),
    }
    tables: dict[str, dict[str, Any]] = {title: {} for title in known}
    for title, table in document.items():
        if _plain(title) == "version":
            if str(table) != str(VERSION):
                raise ValueError(f"its version is {table!r}, and this release of Zoetrope reads version {VERSION}")
            continue
        if not isinstance(table, dict):
            raise ValueError(f"{title!r} is outside any table{_hint(_plain(title), None, known)}")
        if _plain(title) not in known:
            raise ValueError(f"there is no table [{title}]{suggestion(title, known) or '; use ' + ', '.join(known)}")
        for name, value in table.items():
            if _plain(name) not in known[_plain(title)]:
                raise ValueError(f"[{title}] has no setting {name!r}{_hint(_plain(name), _plain(title), known)}")
            tables[_plain(title)][_plain(name)] = value
    return Settings(
        settings.render | parse_options(tables["render"]),
        replace(settings.window, **_window(tables["window"])),
        settings.keys.rebound(tables["keys"]),
    )


def _plain(name: str) -> str:
    """Flags are written with hyphens, and people copy them."""
    return name.lower().replace("-", "_")


def _hint(name: str, title: str | None, known: Mapping[str, list[str]]) -> str:
    homes = " or ".join(f"[{home}]" for home, names in known.items() if name in names)
    return f"; it belongs under {homes}" if homes else suggestion(name, known[title] if title else ())


def _window(table: Mapping[str, Any]) -> dict[str, Any]:
    parsers = {setting.name: setting.metadata["parse"] for setting in fields(WindowSettings)}
    parsed = {}
    for name, value in table.items():
        try:
            parsed[name] = parsers[name](value)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    return parsed
