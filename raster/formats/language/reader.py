"""The scene language (docs/scene-language.md): joins a file's statements into a graph."""

from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from raster.camera.transforms import IDENTITY
from raster.formats import loading
from raster.formats.common.shelves import archive_of
from raster.formats.language.clips import clips_of
from raster.formats.language.edits import Editor
from raster.formats.language.includes import Includes, Reference, is_scene_file
from raster.formats.language.statements import Group, Parser, Statements, Use
from raster.formats.language.view import apply_window
from raster.formats.language.words import STATEMENTS, TRANSFORMS, Words
from raster.formats.source import Source, quoted
from raster.options import suggestion
from raster.scene.graph import Node
from raster.scene.light import Light
from raster.scene.scene import Scene
from raster.scene.tree import count_nodes

PLACED_LIGHTS = 256
"""Lights that groups may make out of one, by repeating it."""


def read(source: Source, includes: Includes | None = None) -> Scene:
    words, shared = Words(source), includes or Includes()

    def load(reference: Reference) -> Scene:
        if not (reference.path.is_file() or archive_of(reference.path)):
            raise ValueError(f"there is no file {reference.path}")
        included = source.naming(reference.path, reference.assets)
        included.variant = reference.variant
        try:
            return read(included, shared) if is_scene_file(reference.path) else loading.read(included)
        except OSError as error:
            raise ValueError(f"cannot read {reference.path}: {error.strerror}") from None

    shared.reading.append(source.path.parent.resolve() / source.path.name)
    with np.errstate(over="ignore", invalid="ignore"):
        found = Parser(words, lambda name, reference: shared.node(name, reference, load)).parse()
        shared.reading.pop()
        return _Builder(words, found, shared).scene()


class _Builder:
    def __init__(self, words: Words, found: Statements, includes: Includes) -> None:
        self._words, self._found, self._includes = words, found, includes
        self._lamps: dict[str, Node] = {}
        """An empty node for each light that some group holds."""

    def scene(self) -> Scene:
        found = self._found
        for group in found.groups:
            self._fill(group)
        self._refuse_cycles()
        scene = Scene(root=self._root(), up=(0, 1, 0) if found.up is None else found.up)
        scene.look, scene.sources = found.look, self._includes.sources
        editor = Editor(self._words, scene.root_edge, found.version)
        for edit in found.edits:
            is_root = edit.start == scene.root.name and edit.start not in found.nodes
            editor.apply(edit, scene.root if is_root else self._node((edit.start, edit.at)))
        with self._words.checking(len(self._words.written)):
            # An included scene is checked as part of the whole, and only the outermost one's view counts.
            if self._includes.reading:
                count_nodes(scene.root)
                return scene
            if not scene.flat().tree.meshes:
                raise ValueError("the scene holds nothing to draw")
            scene.lights = [placed for name in found.lights for placed in self._placed(name, scene)] or None
            scene.marks = [self._checked(*label, scene) for label in found.labels]
            scene.clips = clips_of(list(scene.flat().tree.nodes))
            scene.metres_per_unit = self._includes.metres_per_unit(scene)
        if found.window:
            with self._words.checking(found.window.at):
                apply_window(found.window, scene)
        return scene

    def _checked(self, label: Any, at: int, scene: Scene) -> Any:
        try:
            if label.anchor.part:
                scene.find(label.anchor.part)
        except KeyError as error:
            raise self._words.error(error.args[0], at) from None
        return label

    def _node(self, use: Use) -> Node:
        name, at = use
        if name in self._found.nodes:
            return self._found.nodes[name]
        if name in self._found.lights:
            return self._lamps.setdefault(name, Node(name))
        near = suggestion(name, self._found.nodes) or suggestion(name.lower(), STATEMENTS | TRANSFORMS)
        near = next(
            (f"; did you mean {other!r}?" for other in self._found.nodes if other.lower() == name.lower()), near
        )
        raise self._words.error(f"nothing is named {quoted(name)}{near}", at)

    def _fill(self, group: Group) -> None:
        children = [self._node(use) for use in group.children]
        if group.repeat and children:
            with self._words.checking(group.children[0][1]):
                self._includes.spend(group.repeat * len(children))
                copies, placed = [], IDENTITY
                for index in range(group.repeat):
                    copies.append(Node(f"{children[0].name}_{index + 1}", None, placed, children))
                    placed = placed if group.step is None else placed @ group.step
            children = copies
        for child in children:
            group.node.add(child)

    def _refuse_cycles(self) -> None:
        """Groups that contain each other are not under any root, so they would otherwise just go missing."""
        groups = {group.node: group for group in self._found.groups}
        holds = {node: [self._node(use) for use in group.children] for node, group in groups.items()}
        try:
            TopologicalSorter({node: filter(groups.__contains__, held) for node, held in holds.items()}).prepare()
        except CycleError as error:
            ring = error.args[1][::-1]
            path = " -> ".join(node.name for node in ring)
            raise self._words.error(f"a group contains itself: {path}", groups[ring[0]].children[0][1]) from None

    def _root(self) -> Node:
        found = self._found
        if found.root:
            return self._node(found.root)
        contained = {name for group in found.groups for name, _ in group.children}
        tops = [node for name, node in found.nodes.items() if name not in contained]
        return tops[0] if len(tops) == 1 else Node(self._words.source.name, children=tops)

    def _placed(self, name: str, scene: Scene) -> list[Light]:
        """A light as written, or as it stands wherever groups have put it."""
        light = self._found.lights[name]
        if name not in self._lamps:
            return [light]
        flat = scene.flat()
        rows = np.isin(flat.tree.edge, flat.tree.edges_above.get(self._lamps[name], [])) & flat.visible
        if rows.sum() > PLACED_LIGHTS:
            raise ValueError(f"groups make {rows.sum():,} lights of {name!r}, past the limit of {PLACED_LIGHTS}")
        return list(filter(None, map(light.placed, flat.world[rows])))
