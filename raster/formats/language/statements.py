"""A scene file's statements, read one after another. Names are not looked up yet: one may be used before it is made."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from raster.arrays import Matrix, Vector, unit
from raster.formats.language.edits import Edit, read_edit
from raster.formats.language.includes import Reference
from raster.formats.language.labels import read_label
from raster.formats.language.movements import WrittenNode, read_steps
from raster.formats.language.shapes import read_shape
from raster.formats.language.view import Window, read_light, read_look, read_window
from raster.formats.language.words import FIRST_SHAPES, SHAPES, STATEMENTS, TRANSFORMS, VERSION, Words
from raster.formats.source import quoted
from raster.options import suggestion
from raster.scene.graph import Node
from raster.scene.light import Light

Use = tuple[str, int]
"""A name, and the word where it is used."""


@dataclass
class Group:
    node: Node
    children: list[Use]
    repeat: int | None = None
    step: Matrix | None = None
    """What moves each repeat on from the one before."""


@dataclass
class Statements:
    version: int = 1
    nodes: dict[str, Node] = field(default_factory=dict)
    groups: list[Group] = field(default_factory=list)
    lights: dict[str, Light] = field(default_factory=dict)
    edits: list[Edit] = field(default_factory=list)
    labels: list[tuple[Any, int]] = field(default_factory=list)
    """Each with its last word."""
    look: dict[str, Any] = field(default_factory=dict)
    up: Vector | None = None
    window: Window | None = None
    root: Use | None = None


class Parser:
    def __init__(self, words: Words, include: Callable[[str, Reference], Node]) -> None:
        self._words, self._include = words, include
        self._found = Statements()

    def parse(self) -> Statements:
        words = self._words
        self._skip_title()
        while words.key:
            start, key = words.at, words.key
            if words.is_movement():
                raise words.error(f"only a solid or a group takes {key}: put what is to move in a group", start)
            word = words.take("a statement")
            if key not in STATEMENTS:
                hint = suggestion(word[:20].lower(), STATEMENTS - {word.lower()})
                if word.lower() in STATEMENTS:
                    hint = ", because this file names a node so; put that name in quotes"
                raise words.error(f"{quoted(word)} does not start a statement{hint}")
            with words.checking(start):
                self._statement(key)
        return self._found

    def _skip_title(self) -> None:
        """Passes over a first line of prose, which someone forgot to make a comment."""
        words = self._words
        if not words.key or words.key in STATEMENTS or suggestion(words.key[:20], STATEMENTS):
            return
        lines = list(words.lines())
        length = lines.count(lines[0])
        if words.keys[length] in STATEMENTS and sum(map(words.is_number, range(length))) < 3:
            words.source.warn(f"took {quoted(' '.join(words.written[:length]))} for a title; # starts one", lines[0])
            words.at = length

    def _statement(self, key: str) -> None:
        words, found = self._words, self._found
        if key in SHAPES or key in ("group", "mesh"):
            self._define(key)
        elif key == "light":
            name = self._new_name(found.lights)
            found.lights[name] = read_light(words)
        elif key == "edit":
            found.edits.append(read_edit(words))
        elif key == "label":
            found.labels.append((read_label(words), words.at - 1))
        elif key == "look":
            found.look |= read_look(words)
        elif key == "up":
            found.up = unit(words.numbers(3, key), key)
        elif key == "window":
            if found.window:
                raise words.error("a scene has only one window")
            found.window = read_window(words)
            found.root = words.name("the window's root"), words.at - 1
        else:
            found.version = words.whole(key)
            if found.version > VERSION:
                raise ValueError(f"this is version {found.version} of the language, and this Zoetrope reads {VERSION}")

    def _new_name(self, taken: dict[str, Any]) -> str:
        name = self._words.name()
        if name in taken:
            raise self._words.error(f"{quoted(name)} is defined twice")
        return name

    def _define(self, key: str) -> None:
        words = self._words
        if words.key in ("group", "mesh", "window"):
            raise words.error(f"{key} needs a name, and {words.key!r} is one only in quotes", words.at)
        name = shown = self._new_name(self._found.nodes)
        if words.accept("as"):
            shown = words.name("the name to show")
        if key == "group":
            node = self._group(shown)
        elif key == "mesh":
            node = self._include(shown, self._reference())
        else:
            node = read_shape(words, key, shown)
        self._found.nodes[name] = node

    def _reference(self) -> Reference:
        words = self._words
        path, given = words.path("a file's name"), dict[str, Any](assets=words.source.assets)
        color = words.color() if words.is_number() else None
        while key := words.clause("assets", "variant", "play"):
            given[key] = words.path("a folder") if key == "assets" else words.name(f"a name after {key}")
        return Reference(path, color, phase=words.phase(), **given)

    def _group(self, name: str) -> Node:
        words = self._words
        group = Group(WrittenNode(name, read_steps(words, [])), [])
        if words.accept("repeat"):
            group.repeat, group.step = words.whole("repeat"), words.transform()
        while not self._ends_children():
            group.children.append((words.name(), words.at - 1))
        self._found.groups.append(group)
        return group.node

    def _ends_children(self) -> bool:
        words = self._words
        key = words.key
        if words.is_movement():
            raise words.error(f"a group's {key} comes before its children, and before any repeat", words.at)
        if key in TRANSFORMS and words.is_number(1):
            raise words.error(f"a group's {key} comes before its children", words.at)
        if key not in words.bare_names:
            return not key or key in STATEMENTS
        # "sphere sphere 1 0 0" gave the word a second meaning, and what follows tells which this is.
        if key in FIRST_SHAPES:
            return words.is_number(2) or words.keys[words.at + 2] == "as"
        return words.keys[words.at + 2] in ("directional", "point") if key == "light" else key in STATEMENTS
