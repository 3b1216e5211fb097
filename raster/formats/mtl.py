"""MTL, the material libraries of OBJ files."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from raster.formats.common.colors import highlight
from raster.formats.common.images import GREY, Images, laid_like
from raster.formats.common.side_files import SideFileError, locate, read_side_file
from raster.formats.source import NUMBER, Source, decoded, printable, quoted
from raster.scene.material import PLAIN, Material
from raster.scene.picture import Picture
from raster.scene.texture import Texture

_LONGEST_LINE = 2_000
"""Far past any real one. Parsing a map's options takes the square of its length."""
_NUMBER = re.compile(NUMBER)
_MAP_WORDS = ("map_", "bump", "norm", "disp", "decal", "refl")
_MAP_OPTION = re.compile(
    rf"(?i)-(?:(blend[uv]|bm|boost|cc|clamp|colorspace|imfchan|texres|type)\s+(\S+)|(mm|o|s|t)((?:\s+{NUMBER}){{1,3}}))\s+"
)


@dataclass
class _Entry:
    """One `newmtl`: what follows each of its keywords, and the folder that its images are relative to."""

    folder: Path
    lines: dict[str, str] = field(default_factory=dict)

    def number(self, word: str) -> float | None:
        numbers = _numbers(self.lines.get(word, ""))
        return numbers[0] if numbers else None

    def color(self, word: str) -> tuple[float, float, float] | None:
        return _color(self.lines[word], word == "kd") if word in self.lines else None


# Thousands of materials repeat the same few lines.
@lru_cache(256)
def _numbers(text: str) -> tuple[float, ...]:
    words = filter(_NUMBER.fullmatch, text.partition("#")[0].split())
    return tuple(filter(math.isfinite, [float(word.replace(",", ".")) for word in words]))


@lru_cache(256)
def _color(text: str, may_be_bytes: bool) -> tuple[float, float, float] | None:
    """One number stands for a grey."""
    if not (numbers := _numbers(text)):
        return None
    scale = 255 if may_be_bytes and max(numbers) > 16 else 1
    red, green, blue = [min(max(number / scale, 0), 1) for number in (*numbers, numbers[0], numbers[0])[:3]]
    return red, green, blue


def _map_statement(rest: str) -> tuple[str, dict[str, str]]:
    """The image's name, and the options before it."""
    options = {}
    while found := _MAP_OPTION.match(rest):
        options[(found[1] or found[3]).lower()] = found[2] or found[4]
        rest = rest[found.end() :]
    name = re.sub(r"\s+(#\s|-bm\s).*", "", rest)
    return name if name.strip(".") else "", options


class Library:
    """The materials of an OBJ file's `mtllib` lines. Only those that are used have their images read."""

    def __init__(self, source: Source, lines: list[str], needs_one: bool) -> None:
        """With `needs_one`, a file that names no library gets the one named after it, if that is there."""
        self._source = source
        self._images = Images(source)
        self._entries: dict[str, _Entry] = {}
        self._made: dict[tuple[str, bool], Material] = {}
        self._holds_normals: dict[Picture, bool] = {}
        self._read: set[Path] = set()
        found = [self._read_line(line) for line in dict.fromkeys(lines) if line]
        if needs_one and not found:
            with suppress(SideFileError):
                self._parse(Source(path := self._namesake(), data=read_side_file(source, path)))
        self._is_whole = bool(found) and all(found)
        self._folded = {name.casefold(): entry for name, entry in self._entries.items()}
        likely = [name for name, entry in self._entries.items() if "map_kd" in entry.lines] or list(self._entries)
        self._sole = likely[0] if len(likely) == 1 else ""

    def implied(self, *names: str) -> str:
        """For a file that never selects a material: the one named like its part, or the only one, or the only image."""
        return next((name for name in names if name.casefold() in self._folded), self._sole)

    def _read_line(self, line: str) -> bool:
        """A line names one file, perhaps with spaces in its name, or several."""
        names = re.split(r'(?i)(?<=\.mtl)"?\s+', line)
        for name in names:
            try:
                path = self._locate(name)
                if path not in self._read:
                    self._read.add(path)
                    self._parse(Source(path, data=read_side_file(self._source, path)))
            except SideFileError as error:
                self._source.warn(f"the material library {error}")
                return False
        return True

    def _locate(self, name: str) -> Path:
        """Where a model and its library were renamed together, the line still has the old name."""
        try:
            return locate(self._source, name)
        except SideFileError as error:
            try:
                return self._namesake()
            except SideFileError:
                raise error from None

    def _namesake(self) -> Path:
        return locate(self._source, f"{self._source.path.stem}.mtl")

    def _parse(self, library: Source) -> None:
        entry = unnamed = _Entry(library.path.parent)
        for line in map(decoded, library.utf8.splitlines()):
            word, rest = [*line.strip(" \t\0\x1a").split(maxsplit=1), "", ""][:2]
            word, rest = word.lower(), rest.strip()
            if word == "newmtl":
                entry = self._entries[rest or "default"] = _Entry(unnamed.folder)
            else:
                entry.lines[word] = rest[:_LONGEST_LINE]
                if word.startswith(_MAP_WORDS):
                    self._images.mention(_map_statement(entry.lines[word])[0], entry.folder)
        if entry is unnamed and entry.lines.keys() & {"kd", "map_kd"}:
            self._entries.setdefault("default", entry)

    def material(self, name: str, mapped: bool) -> Material | None:
        """For a mesh that has texture coordinates, or has none."""
        kind = name, mapped
        if name and kind not in self._made:
            entry = self._entries.get(name) or self._folded.get(name.casefold())
            if entry is None and self._is_whole and name.strip("()").lower() not in ("null", "none", "default"):
                self._source.warn(f"the material {quoted(name)} is in no library")
            label = printable(name)
            self._made[kind] = self._make(entry, mapped, label) if entry else replace(PLAIN, name=label)
        return self._made.get(kind)

    def _make(self, entry: _Entry, mapped: bool, name: str) -> Material:
        def texture(word: str) -> Texture | None:
            return self._texture(entry, word) if mapped and word in entry.lines else None

        # Scanners put their photograph on the ambient colour, to keep it from being lit twice.
        is_ambient = "map_kd" not in entry.lines and not any(entry.color("kd") or ())
        diffuse, mask, glow = texture("map_ka" if is_ambient else "map_kd"), texture("map_d"), texture("map_ke")
        color, emissive = _diffuse_color(entry, diffuse), entry.color("ke") or (0.0, 0.0, 0.0)
        if mask:
            diffuse = laid_like(
                self._images.cut_out(diffuse.picture if diffuse else None, mask.picture), diffuse or mask
            )
        specular, shininess = highlight(entry.color("ks"), entry.number("ns"))
        bumps = filter(None, map(texture, ("norm", "map_kn", "map_bump", "bump")))
        return Material(
            (*color, _opacity(entry)),
            diffuse,
            "auto",
            specular=0 if entry.number("illum") in (0, 1) else specular,
            shininess=shininess,
            normal_map=next(filter(self._is_normal_map, bumps), None),
            emissive=(1.0, 1.0, 1.0) if glow and not any(emissive) else emissive,
            emissive_map=glow,
            name=name,
            **self._physical(entry, texture("map_pr"), texture("map_pm"), shininess),
        )

    def _physical(
        self, entry: _Entry, rough: Texture | None, metal: Texture | None, shininess: float
    ) -> dict[str, Any]:
        """MTL's extension for physical materials. A map stands in place of its number."""
        roughness, metallic, coat, coat_roughness = (
            (entry.color(word) or [None])[0] for word in ("pr", "pm", "pc", "pcr")
        )
        if roughness is None and not (metallic or rough or metal):
            return {}
        green, blue = ((each.picture, GREY) if each else None for each in (rough, metal))
        # Walter et al. 2007 match a Phong exponent to a microfacet width, which is the square of the roughness.
        roughness = (2 / (shininess + 2)) ** 0.25 if roughness is None else roughness
        return {
            "roughness": 1 if rough else roughness,
            "metallic": 1 if metal else metallic or 0,
            "metallic_roughness_map": laid_like(self._images.packed(None, green, blue), rough or metal),
            "clearcoat": coat or 0,
            "clearcoat_roughness": coat_roughness or 0,
        }

    def _texture(self, entry: _Entry, word: str) -> Texture | None:
        name, options = _map_statement(entry.lines[word])
        if not name or (picture := self._images.named(name, entry.folder)) is None:
            return None
        scale, offset = [*_numbers(options.get("s", "")), 1, 1], [*_numbers(options.get("o", "")), 0, 0]
        wrap = "clamp" if options.get("clamp", "").lower() == "on" else "repeat"
        return Texture(picture, wrap, transform=[[scale[0], 0, offset[0]], [0, scale[1], offset[1]]])

    def _is_normal_map(self, texture: Texture) -> bool:
        """Blender writes normal maps as bump maps. Those are blue; true height maps are grey, and ignored."""
        if texture.picture not in self._holds_normals:
            pixels = texture.picture.decode()
            red, green, blue, _ = pixels[:: 1 + len(pixels) // 32, ::8].mean(axis=(0, 1))
            self._holds_normals[texture.picture] = blue > 40 + max(red, green)
        return self._holds_normals[texture.picture]


def _diffuse_color(entry: _Entry, texture: Texture | None) -> tuple[float, ...]:
    """Under a texture, exporters leave their own default grey or black, which is not meant to dim it."""
    color = entry.color("kd")
    if texture and (color is None or max(color) - min(color) < 0.01):
        return 1.0, 1.0, 1.0
    return PLAIN.color[:3] if color is None or (entry.lines.get("map_kd") and not any(color)) else color


def _opacity(entry: _Entry) -> float:
    """Exporters disagree on which way `Tr` runs, and none means a surface to be invisible."""
    dissolve, transparency = entry.number("d"), entry.number("tr")
    opacity = dissolve if dissolve is not None else 1 - (transparency or 0)
    return opacity if 0 < opacity < 1 else 1.0
