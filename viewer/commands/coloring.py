"""From --values, --colormap, --range and --label to a model coloured by numbers."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from raster.arrays import Array
    from raster.scene.mesh import Mesh
    from raster.scene.scene import Scene


@dataclass(frozen=True)
class Coloring:
    """A field for each flag. None is not given."""

    values: Path | None = None
    colormap: str | None = None
    range: Any = None
    """The lowest and the highest."""
    label: str | None = None

    def apply(self, scene: "Scene") -> None:
        """With no file, to the values that the model has of its own."""
        tree = scene.flat().tree
        if self.values:
            if len(tree.meshes) != 1:
                raise ValueError(f"--values is for a model of one mesh, and this has {len(tree.meshes):,}")
            scene.files.add(self.values)
            values, title = _read(self.values)
            try:
                painted = {tree.meshes[0]: self._painted(tree.meshes[0], values, None, title)}
            except ValueError as error:
                raise ValueError(f"{self.values}: {error}") from None
        else:
            painted = {
                mesh: self._painted(mesh, mesh.values, (scale.low, scale.high), scale.label)
                for mesh in tree.meshes
                if (scale := mesh.color_scale) and mesh.values is not None
            }
        if not painted:
            raise ValueError("the model has no values of its own to colour by: give --values FILE")
        for node in tree.nodes:
            if node.mesh in painted:
                node.mesh = painted[node.mesh]

    def _painted(self, mesh: "Mesh", values: "Array", ends: Any, label: str) -> "Mesh":
        label = label if self.label is None else self.label
        return mesh.with_values(values, self.range or ends, colormap=self.colormap, label=label)


def _read(path: Path) -> tuple["Array", str]:
    """From .npy, or text with a number on each line; and the title above those, if there is one."""
    import numpy as np

    from raster.formats.source import Source

    if path.suffix.lower() == ".npy":
        try:
            return np.load(path), ""
        except (ValueError, EOFError):
            raise ValueError(f"{path}: it is damaged, or not an array of numbers") from None
    source = Source(path)
    rows = [(at, word) for at, line in enumerate(source.text.splitlines(), 1) if (word := line.strip(' \t,;"'))]
    values, title = [], ""
    for at, word in rows:
        try:
            values.append(float(word))
        except ValueError:
            if word.startswith("#"):
                continue
            if values or not re.search(r"[^\W\deE]", word):
                raise source.error(
                    f"expected one number, with a point for its decimals, not {word[:40]!r}", at
                ) from None
            title = word
    return np.array(values), title
