"""MTL, the material libraries of OBJ files."""

import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from raster.formats.common.colors import highlight
from raster.formats.common.images import Images
from raster.formats.common.side_files import SideFileError, locate, read_side_file
from raster.formats.common.source import NUMBER, Source, decoded, printable, quoted
from raster.scene.material import PLAIN, Material
from raster.scene.texture import Texture

_LONGEST_LINE = 2_000
"""Far past any real one. Parsing a map's options takes the square of its length."""
_UNDER_A_TEXTURE = ((0, 0, 0), (0.4, 0.4, 0.4))
"""What Maya and trimesh write as `Kd` where a texture gives the colour. Neither is meant to dim it."""
_MAP_OPTION = re.compile(
    rf"(?i)-(?:(blend[uv]|bm|boost|cc|clamp|colorspace|imfchan|texres|type)\s+(\S+)|(mm|o|s|t)((?:\s+{NUMBER}){{1,3}}))\s+"
)


@dataclass
class _Entry:
    """One `newmtl`: what follows each of its keywords, and the folder that its images are relative to."""

    folder: Path
    lines: dict[str, str] = field(default_factory=dict)

    def number(self, word: str) -> float | None:
        return next(iter(_numbers(self.lines.get(word, ""))), None)

    def color(self, word: str) -> tuple[float, float, float] | None:
        """One number stands for a grey."""
        numbers = _numbers(self.lines.get(word, ""))
        scale = 255 if max(numbers, default=0) > 16 and word == "kd" else 1
        red, green, blue = (min(max(number / scale, 0), 1) for number in [*numbers, *numbers[:1] * 2, 0, 0, 0][:3])
        return (red, green, blue) if numbers else None


def _numbers(text: str) -> list[float]:
    words = text.partition("#")[0].lower().split()
    numbers = (float(word.replace(",", ".")) for word in words if re.fullmatch(NUMBER, word))
    return [number for number in numbers if math.isfinite(number)]


class Library:
    """The materials of an OBJ file's `mtllib` lines. Only those that are used have their images read."""

    def __init__(self, source: Source, lines: list[str]) -> None:
        self._source = source
        self._images = Images(source)
        self._entries: dict[str, _Entry] = {}
        self._made: dict[tuple[str, bool], Material] = {}
        self._read: set[Path] = set()
        found = [self._read_line(line) for line in dict.fromkeys(lines) if line]
        self._is_whole = bool(found) and all(found)
        self._folded = {name.casefold(): entry for name, entry in self._entries.items()}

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
                return locate(self._source, f"{self._source.path.stem}.mtl")
            except SideFileError:
                raise error from None

    def _parse(self, library: Source) -> None:
        entry = _Entry(library.path.parent)
        for line in map(decoded, library.utf8.splitlines()):
            word, rest = [*line.strip(" \t\0\x1a").split(maxsplit=1), "", ""][:2]
            if word.lower() == "newmtl":
                entry = self._entries[rest.strip()] = _Entry(library.path.parent)
            else:
                entry.lines[word.lower()] = rest.strip()[:_LONGEST_LINE]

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
        texture = self._diffuse_map(entry) if mapped else None
        glow = self._texture(entry, "map_ke") if mapped else None
        color = entry.color("kd")
        if color is None or (entry.lines.get("map_kd") and color in _UNDER_A_TEXTURE):
            color = (1.0, 1.0, 1.0) if texture else (PLAIN.color[0], PLAIN.color[1], PLAIN.color[2])
        opacity, emissive = _opacity(entry), entry.color("ke") or (0.0, 0.0, 0.0)
        specular, shininess = highlight(entry.color("ks"), entry.number("ns"))
        roughness, metallic = ((entry.color(word) or [None])[0] for word in ("pr", "pm"))
        return Material(
            (*color, opacity),
            texture,
            "auto",
            specular=0 if entry.number("illum") in (0, 1) else specular,
            shininess=shininess,
            metallic=None if roughness is None else metallic or 0,
            roughness=roughness,
            normal_map=self._normal_map(entry) if mapped else None,
            emissive=(1.0, 1.0, 1.0) if glow and not any(emissive) else emissive,
            emissive_map=glow,
            name=name,
        )

    def _texture(self, entry: _Entry, word: str) -> Texture | None:
        rest, options = entry.lines.get(word, ""), {}
        while found := _MAP_OPTION.match(rest):
            options[(found[1] or found[3]).lower()] = found[2] or found[4]
            rest = rest[found.end() :]
        name = re.sub(r"\s+(#\s|-bm\s).*", "", rest)
        image = self._images.named(name, entry.folder) if name.strip(".") else None
        if image is None:
            return None
        scale, offset = [*_numbers(options.get("s", "")), 1, 1], [*_numbers(options.get("o", "")), 0, 0]
        wrap = "clamp" if options.get("clamp", "").lower() == "on" else "repeat"
        return Texture(image, wrap, transform=[[scale[0], 0, offset[0]], [0, scale[1], offset[1]]])

    def _diffuse_map(self, entry: _Entry) -> Texture | None:
        """`map_Kd`, with `map_d` as its alpha."""
        texture, mask = self._texture(entry, "map_kd"), self._texture(entry, "map_d")
        picture = mask and self._images.cut_out(texture.picture if texture else None, mask.picture)
        like = texture or mask
        return Texture(picture, like.wrap, transform=like.transform) if picture and like else texture

    def _normal_map(self, entry: _Entry) -> Texture | None:
        """Blender writes normal maps as bump maps. Those are blue; true height maps are grey, and ignored."""
        for word in ("norm", "map_kn", "map_bump", "bump"):
            if texture := self._texture(entry, word):
                red, green, blue, _ = texture.picture.decode()[:: 1 + texture.picture.size[1] // 32, ::8].mean(
                    axis=(0, 1)
                )
                if blue > 40 + max(red, green):
                    return texture
        return None


def _opacity(entry: _Entry) -> float:
    """Exporters disagree on which way `Tr` runs, and none means a surface to be invisible."""
    dissolve, transparency = entry.number("d"), entry.number("tr")
    opacity = dissolve if dissolve is not None else 1 - (transparency or 0)
    return opacity if 0 < opacity < 1 else 1.0
