"""A COLLADA <mesh>: lists of primitives, whose corners index each of several sources apart."""

from collections import Counter
from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element

import numpy as np

from raster.arrays import Array
from raster.formats.collada.document import Document
from raster.formats.common.colors import unit_colors
from raster.formats.common.corners import as_indices, bad_index, fan_triangles, segments, split_seams, strip_triangles
from raster.formats.common.markup import where
from raster.formats.common.parts import Faces, Vertices, renumbered
from raster.scene.polygons import clip_ears

_KINDS = ("triangles", "polylist", "polygons", "tristrips", "trifans", "lines", "linestrips")
_WIDTHS = {"POSITION": 3, "NORMAL": 3, "TEXCOORD": 1, "COLOR": 3}
_MOST_INPUTS = 12


@dataclass(frozen=True)
class Surface:
    """One list of primitives."""

    symbol: str
    """What an instance binds a material to."""
    vertices: Vertices
    faces: Faces | None
    numbers: Array
    """For each vertex, the number of its position in the file, by which a skin knows it."""
    one_sided: bool = False
    uv_sets: dict[str, Array] = field(default_factory=dict)
    """By the number that the file gives each. `vertices.uv` is the first."""


def surfaces(document: Document, geometry: Element) -> list[Surface]:
    mesh = geometry.find("mesh")
    if mesh is None:
        kinds = ", ".join(f"<{child.tag}>" for child in geometry if child.tag not in ("asset", "extra"))
        document.source.warn(f"{kinds[:60] or 'empty'} geometry is left out: only meshes can be read")
        return []
    found = []
    for element in mesh:
        if element.tag in _KINDS and any(item.tag in ("p", "ph") for item in element):
            with document.source.place(where(element)):
                found.append(_surface(document, element))
    if not any(element.tag in _KINDS for element in mesh) and (shared := mesh.find("vertices")) is not None:
        inputs = {given.get("semantic"): given.get("source") for given in shared}
        colors = unit_colors(document.rows(inputs["COLOR"], 3)[:, :4]) if "COLOR" in inputs else None
        positions = document.rows(inputs["POSITION"], 3)[:, :3]
        found.append(Surface("", Vertices(positions, colors=colors), None, np.arange(len(positions))))
    return _with_backs_marked(found) if "SketchUp" in document.tool else found


def _with_backs_marked(found: list[Surface]) -> list[Surface]:
    """SketchUp writes a face with two materials twice, back to back. Each copy must show only from its front."""

    def outline(surface: Surface) -> tuple[float, ...]:
        used = surface.vertices.positions[surface.faces.corners if surface.faces else slice(None)]
        return (len(used), *used.min(axis=0, initial=np.inf).tolist(), *used.max(axis=0, initial=-np.inf).tolist())

    outlines = [outline(surface) for surface in found]
    uses = Counter(outlines)
    return [replace(item, one_sided=uses[own] == 2) for item, own in zip(found, outlines, strict=True)]


def _inputs(document: Document, element: Element) -> tuple[dict[str, tuple[int, Array]], int]:
    """The first input of each meaning, as its place among a corner's indices and its source; and how many places.

    Each set of texture coordinates has its own meaning, such as TEXCOORD1.
    """
    inputs: dict[str, tuple[int, Array]] = {}
    places = 0
    for given in element.iterfind("input"):
        offset = int(given.get("offset", 0))
        if not 0 <= offset < 64:
            raise ValueError(f"an input's offset is {offset}")
        places = max(places, offset + 1)
        for inner in document.get("vertices", given.get("source")) if given.get("semantic") == "VERTEX" else [given]:
            meaning = inner.get("semantic", "")
            is_usable = meaning == "POSITION" or document.find("source", inner.get("source")) is not None
            name = meaning + inner.get("set", "0").strip() if meaning == "TEXCOORD" else meaning
            if (
                meaning in _WIDTHS
                and name not in inputs
                and is_usable
                and (name == meaning or len(inputs) < _MOST_INPUTS)
            ):
                inputs[name] = offset, document.rows(inner.get("source"), _WIDTHS[meaning])
    return inputs, places


def _surface(document: Document, element: Element) -> Surface:
    inputs, places = _inputs(document, element)
    place, positions = inputs.pop("POSITION")
    indices, sides = _Primitives(document, positions[:, :3], place, places).read(element)
    kept, faces = renumbered(Faces(_checked(indices[:, place], positions), sides), len(positions))
    numbers = np.arange(*kept.indices(len(positions))) if isinstance(kept, slice) else kept
    # Exporters write −1, or an index into an empty source, for a corner that has no such value.
    labels = {
        name: indices[:, at].astype(np.int32) for name, (at, rows) in inputs.items() if len(rows) and len(indices)
    }
    found = {}
    if labels:
        corners, originals, witness = split_seams(faces.corners, len(numbers), list(labels.values()))
        found = {name: inputs[name][1].take(label[witness], axis=0, mode="clip") for name, label in labels.items()}
        numbers, faces = numbers[originals], replace(faces, corners=corners)
    uv_sets = {
        name.removeprefix("TEXCOORD"): rows.take([0, 1], axis=1, mode="clip")
        for name, rows in found.items()
        if name.startswith("TEXCOORD")
    }
    vertices = Vertices(
        positions[numbers, :3],
        found["NORMAL"][:, :3] if "NORMAL" in found else None,
        next(iter(uv_sets.values()), None),
        unit_colors(found["COLOR"][:, :4]) if "COLOR" in found else None,
    )
    return Surface(element.get("material", ""), vertices, faces, numbers, uv_sets=uv_sets)


def _checked(values: Array, positions: Array) -> Array:
    corners, wrong = as_indices(values, len(positions))
    if wrong is not None:
        raise ValueError(bad_index(values[wrong], len(positions)))
    return corners


@dataclass(frozen=True)
class _Primitives:
    document: Document
    positions: Array
    place: int
    """Which of a corner's indices is its position's."""
    places: int

    def read(self, element: Element) -> tuple[Array, Array]:
        """(corners, places) indices, and how many corners each face has."""
        corners, sides = self._corners(element.findall("p"))
        if element.tag == "polygons":
            holed = [self._with_holes(item) for item in element.iterfind("ph")]
            return np.concatenate([corners, *holed]), np.append(sides, np.full(sum(map(len, holed)) // 3, 3))
        if element.tag == "polylist":
            sides, wrong = as_indices(self.document.numbers(element.find("vcount")), len(corners) + 1)
            if wrong is not None or sides.sum() != len(corners):
                raise ValueError(f"its <vcount> does not add up to the {len(corners):,} corners in its <p>")
            return corners, sides
        faces = self._faces(element, corners, sides)
        return corners[faces.ravel()], np.full(len(faces), faces.shape[1])

    def _faces(self, element: Element, corners: Array, sides: Array) -> Array:
        """(faces, 2 or 3) rows of `corners`."""
        rows, ends = np.arange(len(corners)), np.cumsum(sides)
        if element.tag == "linestrips":
            return segments(rows, sides)
        if element.tag == "trifans":
            return np.concatenate([fan_triangles(fan) for fan in np.split(rows, ends[:-1])])
        if element.tag == "tristrips":
            return np.insert(rows, ends, 0).take(strip_triangles(np.insert(corners[:, self.place], ends, -1)))
        width, declared = 2 if element.tag == "lines" else 3, int(element.get("count", 0))
        # Some exporters count the corners.
        if len(rows) % width or (len(rows) < width * declared and declared != len(rows)):
            raise ValueError(f"its count is {declared:,}, but its <p> holds {len(rows):,} corners")
        return rows.reshape(-1, width)

    def _corners(self, elements: list[Element]) -> tuple[Array, Array]:
        """(corners, places) indices, and how many corners each element has."""
        numbers, counts = self.document.lists(elements)
        if len(uneven := counts[counts % self.places != 0]):
            raise ValueError(f"a list holds {uneven[0]:,} indices, and each corner needs {self.places}")
        return numbers.reshape(-1, self.places), counts // self.places

    def _with_holes(self, element: Element) -> Array:
        corners, sides = self._corners(list(element))
        if len(corners) < 3:
            return corners[:0]
        points = self.positions[_checked(corners[:, self.place], self.positions)]
        return corners.take(clip_ears(points, np.cumsum(sides)).ravel(), axis=0)
