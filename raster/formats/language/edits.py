"""The scene language's `edit`: an edge's transform and switch, addressed by the path of names that leads to it."""

import re
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from raster.arrays import Matrix
from raster.camera.transforms import IDENTITY
from raster.errors import ModelWarning
from raster.formats.language.includes import ModelNode
from raster.formats.language.words import Words, spell_name, spell_transform
from raster.options import suggestion
from raster.scene.graph import Edge, Node

Step = tuple[str, int]
"""A child's name, and which of the children with that name it is, from 1."""

_WHICH = re.compile(r"\[([1-9]\d{0,8})\]")


@dataclass
class Edit:
    at: int
    """The word that it starts at."""
    start: str
    steps: list[Step]
    transform: Matrix | None = None
    hidden: bool = False


def read_edit(words: Words) -> Edit:
    edit = Edit(words.at, words.name("the path to edit"), [])
    while words.accept("->"):
        name = words.name("a child's name")
        which = _WHICH.fullmatch(words.key)
        words.at += bool(which)
        edit.steps.append((name, int(which[1]) if which else 1))
    edit.transform = words.transform()
    while words.clause("hidden"):
        edit.hidden, edit.transform = True, words.transform(edit.transform)
    return edit


def steps_from(node: Node, known_as: Callable[[str], str] = str) -> dict[Step, Edge]:
    seen: Counter[str] = Counter()
    steps = {}
    for edge in node.edges:
        name = known_as(edge.node.name)
        seen[name] += 1
        steps[name, seen[name]] = edge
    return steps


def _as_in_version_1(name: str) -> str:
    """Its files hold a model's names with the odd spaces made plain, and joiners and the like replaced."""
    if name.isprintable():
        return name
    return "".join(letter if letter.isprintable() else " " if letter.isspace() else "\ufffd" for letter in name)


def _without_latin_1(name: str) -> str:
    """And with each byte replaced that was not UTF-8, which is now read as a letter."""
    return re.sub("[\xa0-\xff]", "\ufffd", _as_in_version_1(name))


class Editor:
    """Applies edits, looking through each node's children only once."""

    def __init__(self, words: Words, root: Edge, version: int) -> None:
        self._words, self._root = words, root
        self._spellings = (_as_in_version_1, _without_latin_1) if version == 1 else (str,)
        self._steps: dict[tuple[Node, object], dict[Step, Edge]] = {}

    def apply(self, edit: Edit, start: Node) -> None:
        edge = self._follow(edit, start)
        if edge is not None and edit.transform is not None:
            with self._words.checking(edit.at):
                edge.transform = edge.transform @ edit.transform
        if edge is not None and edit.hidden:
            edge.visible = False

    def _follow(self, edit: Edit, node: Node) -> Edge | None:
        if not edit.steps and node is not self._root.node:
            raise self._words.error(f"{edit.start!r} is not the root: write PARENT -> {edit.start}", edit.at)
        edge, in_model = self._root, False
        for name, which in edit.steps:
            in_model |= isinstance(node, ModelNode)
            if (found := self._child(node, name, which)) is None:
                near = suggestion(name, {child.name for child in node.children} - {name})
                error = self._words.error(f"{node.name!r} has no child {spell_step((name, which))}{near}", edit.at)
                if not in_model:
                    raise error
                # A model may have been exported again since: the rest of the saved work still opens.
                warnings.warn(f"{error} (the edit is left out)", ModelWarning, stacklevel=2)
                return None
            edge, node = found, found.node
        return edge

    def _child(self, node: Node, name: str, which: int) -> Edge | None:
        for known_as in self._spellings if "\ufffd" in name else self._spellings[:1]:
            if (node, known_as) not in self._steps:
                self._steps[node, known_as] = steps_from(node, known_as)
            if edge := self._steps[node, known_as].get((known_as(name), which)):
                return edge
        return None


def spell_step(step: Step) -> str:
    return spell_name(step[0]) + (f" [{step[1]}]" if step[1] > 1 else "")


def spell_edit(edge: Edge) -> str:
    """What follows the path; nothing for an edge that is as it was made."""
    clauses = [] if edge.transform is IDENTITY else spell_transform(edge.transform)
    return " ".join(clauses if edge.visible else [*clauses, "hidden"])
