"""Which models a batch covers, what each may read, and where its picture goes.

A batch may hold many people's uploads, in a folder for each, so no file may reach into another's folder.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from raster.formats.catalog import MODEL_SUFFIXES
from raster.formats.common.letters import folded
from raster.formats.common.shelves import Folders
from viewer.commands.console import describe, say
from viewer.paths import MODELS

_FOR_SIDE_FILES = (
    r"(.*[ ._-])?(tex(tures?)?|maps?|images?|imgs?|materials?|mtl|skins?|fbm|buffers?|bin|assets|resources|files|data)"
    r"([ ._-]?\d+k?)?"
)
"""How exporters and people name a folder of side files: maps, chair.fbm, textures_2k."""
_OTHER_ARCHIVES = (".7z", ".rar", ".tar", ".tgz", ".tar.gz", ".bz2", ".xz", ".zst")


class Model(NamedTuple):
    path: str
    subfolders: str | None
    """As `Folders` takes it."""


def find_models(given: Sequence[Path], assets: Path | None, fail: Callable[[str], object]) -> dict[str, Model]:
    """By their names in the mirrored tree. `fail` hears of what cannot be included.

    The tree starts at the deepest folder that holds everything given. A bundled model goes at its top.
    """
    paths = [Path(os.path.abspath(path)) for path in given]
    own = [path if path.is_dir() else path.parent for path in paths if path.parent != MODELS]
    tree = _Tree(Path(os.path.commonpath(own or [MODELS])), assets, fail)
    models: dict[str, Model] = {}
    for path in filter(tree.admits, paths):
        for model in tree.search(path) if path.is_dir() else [Model(str(path), tree.subfolders(path))]:
            name = os.path.relpath(model.path, MODELS if path.parent == MODELS else tree.top)
            if models.setdefault(name, model).path != model.path:
                fail(f"{model.path}: its picture would replace that of {models[name].path}")
    return models


class _Tree:
    def __init__(self, top: Path, assets: Path | None, fail: Callable[[str], object]) -> None:
        self.top, self._assets, self._fail = top, assets, fail
        self._is_shared: dict[Path, bool] = {}

    def search(self, start: Path) -> Iterator[Model]:
        for folder, files in _walk(start, lambda error: self._fail(describe(error))):
            for name in files:
                if name.lower().endswith(_OTHER_ARCHIVES):
                    say(f"warning: {folder / name}: only .zip and .gz archives are opened; unpack it first")
                elif name.lower().endswith(MODEL_SUFFIXES):
                    subfolders = self.subfolders(path := folder / name, start)
                    if not self._stays_home(path, subfolders):
                        continue
                    if os.path.isfile(path):
                        yield Model(str(path), subfolders)
                    else:
                        self._fail(f"{path}: it is no ordinary file")

    def subfolders(self, file: Path, searched: Path | None = None) -> str | None:
        """A file that lies loose beside the uploaders' folders may read only those that are meant for side files."""
        folder = file.parent
        if folder != self.top and not (folder == searched and self._shares(folder)):
            return None
        # SketchUp puts the textures of chair.dae in chair/. Among uploads, that could be anyone's name.
        if os.path.isdir(folder / file.stem) and not self._shares(folder):
            return f"{_FOR_SIDE_FILES}|{re.escape(folded(file.stem))}"
        return _FOR_SIDE_FILES

    def _shares(self, folder: Path) -> bool:
        """Whether there are models in the folders below."""
        if folder not in self._is_shared:
            names = (name for inner, files in _walk(folder) if inner != folder for name in files)
            self._is_shared[folder] = any(name.lower().endswith(MODEL_SUFFIXES) for name in names)
        return self._is_shared[folder]

    def admits(self, given: Path) -> bool:
        """What is named is no more trusted than what is found, since a shell's * may have named it."""
        if given == self.top:
            return self._stays_home(given, None)
        steps = [step for step in (given, *given.parents) if self.top in step.parents]
        return all(self._stays_home(step, self.subfolders(step)) for step in steps)

    def _stays_home(self, path: Path, subfolders: str | None) -> bool:
        """A link may lead only to what a model in its place could read."""
        if not os.path.islink(path):
            return True
        target = Path(os.path.realpath(path))
        if Folders(path.parent, self._assets, subfolders=subfolders).allows(
            target / "*" if target.is_dir() else target
        ):
            return True
        remedy = f"{path.name}{os.sep} follows it" if path == self.top else "--assets DIR allows another"
        self._fail(f"{path}: it links to another folder than its own; {remedy}")
        return False


def _walk(top: Path, on_error: Callable[[OSError], object] | None = None) -> Iterator[tuple[Path, list[str]]]:
    """Leaves out what is hidden, such as .git and the ._ files of macOS, and folders that are links."""
    for folder, folders, files in os.walk(top, onerror=on_error):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield Path(folder), sorted(name for name in files if not name.startswith("."))
