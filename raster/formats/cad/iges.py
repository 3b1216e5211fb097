"""IGES. `cascadio` drops its colours, so the entities of each colour are tessellated in a pass of their own."""

import re
from collections import Counter

from raster.formats.cad.tessellation import tessellated
from raster.formats.source import Source
from raster.scene.graph import Node
from raster.scene.material import Material
from raster.scene.scene import Scene
from raster.scene.tree import count_nodes

Color = tuple[float, ...] | None

_UNITS = {1: 0.0254, 2: 1e-3, 4: 0.3048, 5: 1609.344, 6: 1.0, 7: 1e3, 8: 2.54e-5, 9: 1e-6, 10: 1e-2, 11: 2.54e-8}
_UNIT_NAMES = {b"IN": 1, b"INCH": 1, b"FT": 4, b"MI": 5, b"M": 6, b"KM": 7, b"MIL": 8, b"UM": 9, b"CM": 10, b"UIN": 11}
_NUMBERED_COLORS = (None, (0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (1, 0, 1), (0, 1, 1), (1, 1, 1))
_COLOR, _GROUP, _DRAWING = 314, 402, 404
_SURFACES = {108, 114, 118, 120, 122, 128, 140, 143, 144, 186, 190, 192, 194, 196, 198, _GROUP, 408, 510, 514}
# The fields of a directory entry.
_KIND, _START, _MATRIX, _STATUS, _PEN, _LINES, _FORM = 0, 1, 6, 8, 12, 13, 14
_NUMBERING = re.compile(rb"[SGDPT] *\d+\s*")
_MOST_COLORS = 16
"""Each pass parses the whole file. Rarer colours are left plain."""


def read(source: Source) -> Scene:
    with source.place("its directory"):
        file = _File(source)
        unit, (colors, groups) = file.unit(), file.colors()
    kept = [color for color, _ in Counter(colors.values()).most_common(_MOST_COLORS)] or [None]
    colors = {entry: color if color in kept else None for entry, color in colors.items()}
    root = Node(source.name)
    # Faces that stand alone are sewn together, which takes longer than tessellating them.
    for group in groups if len(kept) > 1 else ():
        file.empty(group)
    for index, color in enumerate(passes := dict.fromkeys([*kept, *colors.values()])):
        # What is not known to be a surface goes with the first colour.
        others = [entry for entry in file.entries if (colors[entry] != color if entry in colors else index)]
        if part := tessellated(source, file.without(others if len(passes) > 1 else []), "iges", 0.001 / unit):
            part.name = "plain" if color is None else "#" + bytes(round(255 * level) for level in color).hex()
            material = color and Material(color, name=part.name)
            for node in count_nodes(part):
                node.mesh = node.mesh.with_material(material) if node.mesh and material else node.mesh
            root.add(part)
    scene = Scene(root=root)
    scene.metres_per_unit = unit
    return scene


class _File:
    def __init__(self, source: Source) -> None:
        self.sections: dict[bytes, list[bytes]] = {letter: [] for letter in (b"S", b"G", b"D", b"P", b"T")}
        lines = source.utf8.splitlines()
        if len(lines) == 1:
            lines = re.findall(rb"(?s).{80}", lines[0])
        for line in lines:
            # A stray line may come before the first section or after the last.
            if _NUMBERING.fullmatch(line, 72):
                self.sections[line[72:73]].append(line[:72])
        if not self.sections[b"G"]:
            raise source.error("an IGES file has lines of 80 columns, with S, G, D, P or T in column 73", 1)
        if not self.sections[b"T"]:
            raise source.error("the file is cut short: it has no closing T line", len(lines))
        self.heading = b"".join(self.sections[b"G"])
        marks = re.match(rb"(?s) *(?:1H(.))?.(?:1H(.))?", self.heading)
        self.comma, self.stop = (marks and marks[1]) or b",", (marks and marks[2]) or b";"
        self.entries = range(1, len(self.sections[b"D"]), 2)

    def field(self, entry: int, index: int) -> int:
        line = self.sections[b"D"][entry - 1 + index // 10]
        return int(line[index % 10 * 8 :][:8].strip().replace(b" ", b"0") or 0)

    def parameters(self, entry: int) -> list[bytes]:
        start = self.field(entry, _START) - 1
        text = b"".join(line[:64] for line in self.sections[b"P"][start : start + self.field(entry, _LINES)])
        return text.partition(self.stop)[0].split(self.comma)[1:]

    def unit(self) -> float:
        values, rest = [], self.heading
        for _ in range(15):
            string = re.match(rb" *(\d+)H", rest)
            end = rest.find(self.comma, string.end() + int(string[1]) if string else 0)
            values.append(rest[string.end() if string else 0 : end].strip())
            rest = rest[end + 1 :]
        flag = int(values[13]) if values[13].isdigit() else 1
        return _UNITS.get(flag) or _UNITS[_UNIT_NAMES.get(values[14].upper(), 2)]

    def colors(self) -> tuple[dict[int, Color], list[int]]:
        """Of the surfaces that stand alone, or will once some groups are emptied; and those groups."""
        alone = (entry for entry in self.entries if self.field(entry, _STATUS) // 10_000 % 100 == 0)
        waiting: list[tuple[int, Color]] = [(entry, None) for entry in alone]
        colors: dict[int, Color] = {}
        groups: dict[int, None] = {}
        for entry, inherited in waiting:
            if entry not in self.entries or (kind := self.field(entry, _KIND)) not in _SURFACES:
                continue
            color = self._color(self.field(entry, _PEN)) or inherited
            if kind != _GROUP or self.field(entry, _MATRIX):
                colors[entry] = color
            elif self.field(entry, _FORM) in (1, 7, 14, 15) and entry not in groups:
                count, *members = self.parameters(entry)
                waiting += [(int(member), color) for member in members[: int(count)]]
                groups[entry] = None
        return colors, list(groups)

    def _color(self, pen: int) -> Color:
        if -pen in self.entries and self.field(-pen, _KIND) == _COLOR:
            red, green, blue = (float(level.upper().replace(b"D", b"E")) for level in self.parameters(-pen)[:3])
            return tuple(min(max(0, level / 100), 1) for level in (red, green, blue))
        return _NUMBERED_COLORS[pen] if 0 <= pen < len(_NUMBERED_COLORS) else None

    def empty(self, group: int) -> None:
        lines, start = self.sections[b"P"], self.field(group, _START) - 1
        for index in range(len(lines))[start : start + self.field(group, _LINES)]:
            text = b"%d%b0%b" % (_GROUP, self.comma, self.stop) if index == start else b""
            lines[index] = text.ljust(64) + lines[index][64:]

    def without(self, hidden: list[int]) -> bytes:
        """The file, with these entities as the notes of a drawing: OpenCASCADE takes only those that nothing names."""
        start, heading, directory, parameters, _ = (list(lines) for lines in self.sections.values())
        if hidden:
            words = [b"%d%b" % (number, self.comma) for number in (_DRAWING, 0, len(hidden), *hidden)]
            words[-1] = words[-1][:-1] + self.stop
            lines = [b"%-64b%8d" % (b"".join(words[at : at + 8]), len(directory) + 1) for at in range(0, len(words), 8)]
            directory += (
                b"%8d" * 9 % (_DRAWING, len(parameters) + 1, *[0] * 7),
                b"%8d" * 5 % (_DRAWING, 0, 0, len(lines), 0),
            )
            parameters += lines
        sections = {b"S": start or [b""], b"G": heading, b"D": directory, b"P": parameters}
        sections[b"T"] = [b"".join(b"%b%7d" % (letter, len(lines)) for letter, lines in sections.items())]
        return b"".join(
            b"%-72b%b%7d\n" % (line, letter, number)
            for letter, lines in sections.items()
            for number, line in enumerate(lines, 1)
        )
