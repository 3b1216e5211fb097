"""Saves a loaded scene, with its edits and its view, in the scene language. Model files are named, not copied."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from raster.camera.camera import Camera
from raster.formats.language.edits import spell_edit, spell_step, steps_from
from raster.formats.language.includes import ModelNode, Reference, is_scene_file
from raster.formats.language.labels import spell_labels
from raster.formats.language.movements import spell_steps
from raster.formats.language.shapes import ShapeNode
from raster.formats.language.view import spell_light, spell_look, spell_window
from raster.formats.language.words import VERSION, spell_name, spell_numbers, spell_path
from raster.options import Options
from raster.scene.graph import Node
from raster.scene.scene import Scene

_HEADING = "# Saved by Zoetrope, which saves over this file only while it is unchanged. Checksum "


def scene_text(
    scene: Scene, camera: Camera, options: Options, folder: Path, assets: Path | None = None, variant: str | None = None
) -> str:
    """The text of a scene file for `folder` that gives the same picture. `assets` and `variant` are `load`'s.

    Raises ValueError if the scene holds a mesh that came from no file.
    """
    folder = Path(folder).resolve()
    graph = _Graph(scene, folder, Reference(folder, None, assets, variant))
    lines = [f"version {VERSION}", f"up {spell_numbers(scene.up)}", *spell_look(options, folder), ""]
    lines += [spell_light(light, f"light_{index + 1}") for index, light in enumerate(scene.lights or ())]
    lines += [*map(graph.definition, graph.labels), "", *graph.edits(), *spell_labels(scene.marks)]
    body = "\n".join([*lines, spell_window(camera, options.size, graph.labels[scene.root]), ""])
    return f"{_heading(body)}\n{body}"


def written_by_us(path: Path) -> bool:
    """Whether a file is just as `scene_text` made it, so that saving over it loses nobody's writing."""
    try:
        heading, _, body = Path(path).read_text(encoding="utf-8").partition("\n")
    except (OSError, UnicodeError):
        return False
    return heading == _heading(body)


def _heading(body: str) -> str:
    return _HEADING + hashlib.sha256(body.encode()).hexdigest()[:16]


class _Graph:
    """The nodes that get a statement: all but those inside model files.

    Other scene files are written out in full, so that a saved scene never depends on one that it may replace.
    """

    def __init__(self, scene: Scene, folder: Path, opened_as: Reference) -> None:
        self._scene, self._folder, self._opened_as = scene, folder, opened_as
        self._references: dict[Node, Reference] = {}
        self.labels: dict[Node, str] = {}
        """What statements call each node, already spelt: its name, or a made-up one where that is taken."""
        self._label(self._gather())

    def _gather(self) -> list[Node]:
        nodes, seen = [self._scene.root], {self._scene.root}
        for node in nodes:
            path = self._scene.sources.get(node)
            if isinstance(node, ModelNode):
                self._references[node] = node.reference
            elif path and not is_scene_file(path):
                self._references[node] = replace(self._opened_as, path=path)
            else:
                fresh = [child for child in dict.fromkeys(node.children) if child not in seen]
                seen.update(fresh)
                nodes += fresh
        return nodes

    def _label(self, nodes: list[Node]) -> None:
        names, uses = {node.name for node in nodes}, dict[str, int]()
        for node in nodes:
            label = node.name
            while (count := uses.get(node.name, 0)) and label in names:
                label, uses[node.name] = f"{node.name}_{count + 1}", count + 1
            uses.setdefault(node.name, 1)
            names.add(label)
            self.labels[node] = spell_name(label)

    def definition(self, node: Node) -> str:
        label, name = self.labels[node], spell_name(node.name)
        named = label if label == name else f"{label} as {name}"
        if reference := self._references.get(node):
            return " ".join(["mesh", named, *self._spell_reference(reference)])
        placed = spell_steps(node)
        if isinstance(node, ShapeNode) and not node.edges:
            return " ".join([node.shape.kind, named, *node.shape.spelt(), *placed])
        if node.mesh:
            raise ValueError(f"cannot save {node.name!r}: its mesh came from no file that a scene could name")
        return " ".join(["group", named, *placed, *(self.labels[edge.node] for edge in node.edges)])

    def _spell_reference(self, reference: Reference) -> Iterator[str]:
        yield spell_path(reference.path, self._folder)
        if reference.color:
            yield spell_numbers(reference.color)
        if reference.assets:
            yield f"assets {spell_path(reference.assets, self._folder)}"
        yield from (f"{key} {spell_name(name)}" for key in ("variant", "play") if (name := getattr(reference, key)))
        if reference.phase:
            yield f"phase {spell_numbers([reference.phase])}"

    def edits(self) -> Iterator[str]:
        if change := spell_edit(self._scene.root_edge):
            yield f"edit {self.labels[self._scene.root]} {change}"
        for node, label in self.labels.items():
            if node.edges:
                yield from _edits_below(node, label, inside=node in self._references)


def _edits_below(top: Node, label: str, inside: bool) -> Iterator[str]:
    """The edits on a node's edges and, `inside` a model, on all below: each by the first path that reaches it."""
    reached, seen = [(top, label)], {top}
    for node, path in reached:
        for step, edge in steps_from(node).items():
            if change := spell_edit(edge):
                yield f"edit {path} -> {spell_step(step)} {change}"
            if inside and edge.node.edges and edge.node not in seen:
                seen.add(edge.node)
                reached.append((edge.node, f"{path} -> {spell_step(step)}"))
