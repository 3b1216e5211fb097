"""The scene language's solids: the clauses that describe one, and the mesh that they stand for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from raster.formats.language.movements import Step, WrittenNode, read_steps
from raster.formats.language.words import Words, spell_numbers
from raster.options import Color
from raster.scene import figures, primitives
from raster.scene.material import Material
from raster.scene.mesh import Mesh
from raster.scene.picture import rgba_bytes
from raster.scene.restyling import repainted

Clause = tuple[str, tuple[float, ...]]

_POINTS, _POINTS_IN_SPACE = -2, -3
"""In place of a count of numbers: any number of pairs, or of triples."""


def _arrow(**given: Any) -> Mesh:
    start, end = np.array([given.pop("from", (0, 0, 0)), given.pop("to", (0, 1, 0))])
    if (start == end).all():
        raise ValueError("an arrow's from and to are the same point")
    return figures.arrows(start, end - start, **given)


_ROUND = {"sides": 1, "lobes": 3, "stripes": 4}
_SURFACE = {"shine": 2, "metal": 1, "glass": 1, "emissive": 3}
_SOLIDS: dict[str, tuple[Callable[..., Mesh], dict[str, int]]] = {
    "cube": (primitives.cube, {**_SURFACE, "size": 3, "bevel": 1}),
    "sphere": (primitives.sphere, {**_SURFACE, **_ROUND}),
    "cylinder": (primitives.cylinder, {**_SURFACE, **_ROUND, "top": 1}),
    "cone": (primitives.cone, {**_SURFACE, **_ROUND}),
    "torus": (primitives.torus, {**_SURFACE, **_ROUND, "thickness": 1}),
    "lathe": (primitives.lathe, {**_SURFACE, **_ROUND, "profile": _POINTS}),
    "prism": (primitives.prism, {**_SURFACE, "outline": _POINTS}),
    "line": (lambda through: figures.lines(through), {"through": _POINTS_IN_SPACE, "width": 1}),
    "arrow": (_arrow, {**_SURFACE, "from": 3, "to": 3, "thickness": 1}),
}
"""Each solid's maker, and how many numbers each of its clauses takes."""
_CLAUSES = frozenset(clause for _, counts in _SOLIDS.values() for clause in counts)


@dataclass(frozen=True)
class Shape:
    """A solid as it was written, which is also how it is saved."""

    kind: str
    color: Color
    clauses: tuple[Clause, ...]

    def spelt(self) -> list[str]:
        return [spell_numbers(self.color), *(f"{key} {spell_numbers(values)}" for key, values in self.clauses)]

    def painted(self, color: Color) -> "Shape":
        return Shape(self.kind, color, tuple(clause for clause in self.clauses if clause[0] != "stripes"))


class ShapeNode(WrittenNode):
    def __init__(self, name: str, shape: Shape, steps: list[Step]) -> None:
        super().__init__(name, steps, shape_mesh(shape))
        self.shape = shape


def read_shape(words: Words, kind: str, name: str) -> ShapeNode:
    """Reads what follows a solid's name."""
    start, color, counts = words.at, words.color(), _SOLIDS[kind][1]
    clauses, steps = [], read_steps(words, [])
    while key := words.clause(*_CLAUSES):
        if key not in counts:
            raise words.error(f"a {kind} takes {', '.join(counts)}, but not {key}")
        values = words.numbers(max(0, counts[key]), key)
        while counts[key] < 0 and (words.is_number() or not values):
            values += words.numbers(-counts[key], f"each point of the {key}")
        clauses.append((key, tuple(values)))
        read_steps(words, steps)
    with words.checking(start):
        return ShapeNode(name, Shape(kind, color, tuple(clauses)), steps)


@lru_cache(maxsize=4096)
def shape_mesh(shape: Shape) -> Mesh:
    """Solids that are written alike are one mesh, and those that differ only in their surface share geometry."""
    given = dict(shape.clauses)
    form = tuple(clause for clause in shape.clauses if clause[0] not in (*_SURFACE, "stripes", "width"))
    geometry = _geometry(shape.kind, form)
    if "stripes" not in given:
        return geometry.with_material(_material(shape.color, given))
    count, *other = given["stripes"]
    x, _, z = geometry.vertices[geometry.faces].mean(axis=1).T
    stripe = np.floor(np.arctan2(x, z) / np.pi % 2 * _whole(count, "stripes")).astype(int) % 2
    colors = rgba_bytes(np.array([shape.color, other]), "a stripe's colour")
    return repainted(geometry, _material((1, 1, 1), given), colors[stripe])


@lru_cache(maxsize=256)
def _geometry(kind: str, clauses: tuple[Clause, ...]) -> Mesh:
    make, counts = _SOLIDS[kind]
    arguments: dict[str, Any] = {}
    for key, values in clauses:
        if key == "lobes":
            arguments.setdefault(key, []).append((_whole(values[0], key), *values[1:]))
        elif key == "sides":
            arguments[key] = _whole(values[0], key)
        elif counts[key] < 0:
            arguments[key] = np.reshape(values, (-1, -counts[key]))
        else:
            arguments[key] = values if len(values) > 1 else values[0]
    for key, count in counts.items():
        if count < 0 and key not in arguments:
            raise ValueError(f"a {kind} needs the word {key}, and then its points")
    return make(**arguments)


def _whole(value: float, what: str) -> int:
    if not (value.is_integer() and 1 <= value <= primitives.MOST_SIDES):
        raise ValueError(f"{what} needs a whole number up to {primitives.MOST_SIDES}, not {value:g}")
    return int(value)


def _material(color: Color, given: dict[str, tuple[float, ...]]) -> Material:
    for key in _SURFACE.keys() & given.keys():
        fractions = given[key][:1] if key == "shine" else given[key]
        if min(given[key]) < 0 or max(fractions) > 1:
            raise ValueError(f"{key} runs from 0 to 1, not {spell_numbers(given[key])}")
    surface: dict[str, Any] = {"emissive": given.get("emissive", (0, 0, 0))}
    if "shine" in given:
        surface["specular"], surface["shininess"] = given["shine"]
    if "width" in given:
        surface["line_width"] = given["width"][0]
    if "metal" in given:
        surface["metallic"], surface["roughness"] = 1.0, given["metal"][0]
    return Material((*color, *given.get("glass", ())), **surface)
