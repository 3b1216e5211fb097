"""The courses' two .dat formats: indexed faces, and format c, whose first word is `c`.

They are small, so they are read in plain Python, which needs no compiling.
"""

import re
from collections import deque
from dataclasses import dataclass

import numpy as np

from raster.arrays import Array
from raster.formats.common.colors import unit_colors
from raster.formats.common.parts import Faces, Vertices, meshes_of, node_of
from raster.formats.source import Source, quoted
from raster.scene.graph import Node
from raster.scene.material import Material
from raster.scene.scene import Scene


@dataclass(frozen=True)
class IndexedFaces:
    vertices: Array
    """(n, 3)"""
    faces: list[list[int]]
    colors: Array | None
    """(faces, 3) from 0 to 1, if the file has them."""


@dataclass(frozen=True)
class Group:
    """One group of a format c file."""

    corners: Array
    """(n, 6): the position and normal of each polygon's corners in turn."""
    sides: list[int]
    """How many corners each polygon has."""
    color: tuple[float, ...]


class _Numbers:
    """The numbers at the start of each line. From the first word on, a line is a label."""

    def __init__(self, source: Source, start: int = 0) -> None:
        self.source = source
        self._lines = ("\n" * source.text.count("\n", 0, start) + source.text[start:]).split("\n")
        self.line = 0
        self._left: deque[float] = deque()

    def waiting(self) -> int:
        """How many numbers the current line still holds, moving on if it has none. Zero at the end of the file."""
        while not self._left and self.line < len(self._lines):
            self._left = deque(_leading_numbers(self._lines[self.line]))
            self.line += 1
        return len(self._left)

    def is_counted_list(self) -> bool:
        """Whether what waits is a count of three or more, and then just that many numbers."""
        return self.waiting() > 3 and self._left[0] == len(self._left) - 1

    def take(self, count: int, what: str) -> list[float]:
        if self.waiting() < count:
            if not "".join(self._lines[self.line :]).strip():
                raise self.source.error(f"the file is cut short, at {what}", self.line)
            found = quoted(self._lines[self.line - 1])
            raise self.source.error(f"expected {count} numbers for {what}, not {found}", self.line)
        return [self._left.popleft() for _ in range(count)]

    def count(self, what: str) -> int:
        (value,) = self.take(1, what)
        if value < 0 or not value.is_integer():
            raise self.source.error(f"{what} must be a whole number, not {value:g}", self.line)
        if value > len(self.source.data):
            raise self.source.error(f"{what} is {value:,.0f}, more than the file can hold", self.line)
        return int(value)

    def finish(self) -> None:
        """A closing note may follow the data. A line of nothing but numbers means that a count was too low."""
        if self.waiting() and self.waiting() == len(self._lines[self.line - 1].split()):
            self.source.warn("the numbers from here on are left out: the counts above do not cover them", self.line)


def _leading_numbers(line: str) -> list[float]:
    numbers = []
    for word in line.partition("#")[0].split():
        # Several commas in one word separate numbers, and one is a decimal mark.
        parts = word.rstrip(",;").replace(";", " ").replace(",", " " if word.count(",") > 1 else ".").split()
        try:
            numbers += [float(part) for part in parts]
        except ValueError:
            break
    return numbers


def _format_c_mark(source: Source) -> re.Match[str] | None:
    """The line that holds the `c`, if it comes before any line of numbers."""
    found = re.search(r"(?im)^[ \t]*(?:(c)[ \t]*(?:$|[#/(|])|[-+.\d]+(?:[\s,;]|$))", source.text)
    return found if found and found[1] else re.match(r"(?i)\s*(c)\s", source.text)


def parse_indexed(source: Source) -> IndexedFaces:
    numbers = _Numbers(source)
    vertices = [numbers.take(3, f"vertex {index}") for index in range(numbers.count("the number of vertices"))]
    faces = []
    colors: list[list[float]] = []
    for index in range(numbers.count("the number of faces")):
        faces.append(_face(numbers, index, len(vertices)))
        # Colours are optional: without them the next face follows.
        if colors or (index == 0 and numbers.waiting() > 1 and not numbers.is_counted_list()):
            colors.append(numbers.take(3, f"the colour of face {index}"))
    numbers.finish()
    return IndexedFaces(np.array(vertices).reshape(-1, 3), faces, unit_colors(np.array(colors)) if colors else None)


def _face(numbers: _Numbers, index: int, vertex_count: int) -> list[int]:
    face = []
    for _ in range(numbers.count(f"the number of vertices in face {index}")):
        (corner,) = numbers.take(1, f"face {index}")
        if not (0 <= corner < vertex_count and corner.is_integer()):
            cause = f"face {index} names vertex {corner:g}, but the vertices are numbered 0 to {vertex_count - 1}"
            raise numbers.source.error(cause, numbers.line)
        face.append(int(corner))
    return face


def parse_groups(source: Source) -> list[Group]:
    """A format c file."""
    mark = _format_c_mark(source)
    if mark is None:
        raise source.error("a format c file starts with the letter c", 1)
    numbers = _Numbers(source, start=mark.end(1))
    groups = []
    for group in range(1, numbers.count("the number of groups") + 1):
        corners, sides = [], []
        for polygon in range(1, numbers.count(f"the number of polygons in group {group}") + 1):
            place = f"polygon {polygon} of group {group}"
            sides.append(numbers.count(f"the number of vertices in {place}"))
            corners += [numbers.take(6, f"a vertex in {place}") for _ in range(sides[-1])]
        color = unit_colors(np.array([numbers.take(3, f"the colour of group {group}")]))[0]
        groups.append(Group(np.array(corners).reshape(-1, 6), sides, tuple(color.tolist())))
    numbers.finish()
    return groups


def read(source: Source) -> Scene:
    if not _format_c_mark(source):
        model = parse_indexed(source)
        corners = np.array([corner for face in model.faces for corner in face], np.int32)
        faces = Faces(corners, np.array([len(face) for face in model.faces], int), colors=model.colors)
        return Scene(root=node_of(source.name, meshes_of(Vertices(model.vertices), faces)))
    root = Node(source.name)
    for number, group in enumerate(parse_groups(source), 1):
        vertices = Vertices(group.corners[:, :3], normals=group.corners[:, 3:])
        faces = Faces(np.arange(len(group.corners)), np.array(group.sides, int))
        root.add(node_of(f"group_{number}", meshes_of(vertices, faces, Material(group.color, name=f"group_{number}"))))
    return Scene(root=root)
