"""From the files on a command line to a scene."""

import functools
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import raster
from raster.formats.arrival import as_source
from raster.formats.catalog import SUFFIXES
from raster.formats.common.shelves import Folders
from raster.formats.source import Source
from viewer.commands.coloring import Coloring
from viewer.commands.measuring import Asked, mark

if TYPE_CHECKING:
    from raster.scene.scene import Scene

STANDARD_INPUT = Path("-")


@dataclass(frozen=True)
class Opener:
    """All that decides how files are read."""

    assets: Path | None = None
    variant: str | None = None
    format: str | None = None
    """That of standard input, and of any file whose name tells none."""
    is_confined: bool = False
    """Whether a scene file too reaches only a model's folders."""
    subfolders: str | None = None
    """As `Folders` takes it."""
    coloring: Coloring | None = None
    measures: tuple[Asked, ...] = ()
    """To be drawn on what is read."""

    def __call__(self, files: Iterable[Path]) -> "Scene":
        scene = raster.load(map(self._source, files))
        if self.coloring:
            self.coloring.apply(scene)
        mark(scene, self.measures)
        return scene

    def _source(self, file: Path) -> Source:
        if file == STANDARD_INPUT:
            return as_source(_piped(), self.assets, self.format, self.variant, "standard input")
        if not self.is_confined and (file.is_fifo() or not file.name.lower().endswith(SUFFIXES)):
            return as_source(file, self.assets, self.format, self.variant)
        shelf = Folders(file.parent, self.assets, is_confined=self.is_confined, subfolders=self.subfolders)
        return Source(file, self.assets, shelf=shelf, variant=self.variant)


@functools.cache
def _piped() -> bytes:
    """Kept, since a window may load it again."""
    if sys.stdin is None or sys.stdin.isatty():
        raise ValueError("- stands for standard input, and nothing is piped to it")
    return sys.stdin.buffer.read()
