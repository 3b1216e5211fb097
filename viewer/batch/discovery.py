"""Which models a batch covers, what each may read, and where its picture goes.

A batch may hold many people's uploads, in a folder for each, so no file may reach into another's folder.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from raster.formats.catalog import MODEL_SUFFIXES
from raster.formats.common.letters import folded
from raster.formats.common.shelves import Folders, textures_beside
from viewer.commands.console import describe, say
from viewer.paths import MODELS

_FOR_SIDE_FILES = (
    r"(.*[ ._-])?(tex(tures?)?|maps?|images?|imgs?|materials?|mtl|skins?|fbm|buffers?|bin|assets|resources|files|data)"
    r"([ ._-]?\d+k?)?"
)
"""How exporters and people name a folder of side files: maps, chair.fbm, textures_2k."""
_SIDE_FILES = (".mtl", ".bin", ".png", ".jpg", ".jpeg", ".webp", ".tga", ".bmp", ".tif", ".tiff", ".dds", ".ktx2")
"""A shell's * names these along with their models."""
_OTHER_ARCHIVES = (".7z", ".rar", ".tar", ".tgz", ".tar.gz", ".bz2", ".xz", ".zst")


class Model(NamedTuple):
    path: str
    subfolders: str
    """As `Folders` takes it."""


def find_models(given: Sequence[Path], assets: Path | None, fail: Callable[[str], object]) -> dict[str, Model]:
    """By their names in the mirrored tree. `fail` hears of what cannot be included.

    The tree starts at the deepest folder that holds everything given. A bundled model goes at its top.
    """
    paths = [Path(os.path.abspath(path)) for path in given]
    own = [path if path.is_dir() else path.parent for path in paths if path.parent != MODELS]
    tree = _Tree(Path(os.path.commonpath(own or [MODELS])), assets, fail)
    models: dict[str, Model] = {}
    paths = [path for path in paths if not (path.name.lower().endswith(_SIDE_FILES) and path.is_file())]
    for path in filter(tree.admits, paths):
        for model in tree.search(path) if path.is_dir() else [Model(str(path), tree.subfolders(path))]:
            name = os.path.relpath(model.path, MODELS if path.parent == MODELS else tree.top)
            if models.setdefault(name, model).path != model.path:
                fail(f"{model.path}: its picture would replace that of {models[name].path}")
    return models


class _Tree:
    def __init__(self, top: Path, assets: Path | None, fail: Callable[[str], object]) -> None:
        self.top, self._assets, self._fail = top, assets, fail
        self._holds_models, self._shares = cache(_holds_models), cache(_shares)
        self._named_like_side_files = cache(_named_like_side_files)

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

    def subfolders(self, file: Path, searched: Path | None = None) -> str:
        """A file that lies loose beside the uploaders' folders may read only those that are meant for side files.

        A folder that holds a model is an uploader's, whatever its name.
        """
        folder, allowed = file.parent, ".*"
        barred = [".."] if any(map(self._holds_models, textures_beside(folder))) else []
        if folder == self.top or (folder == searched and self._shares(folder)):
            allowed = rf"\.\.|{_FOR_SIDE_FILES}"
            barred += self._named_like_side_files(folder)
            # SketchUp puts the textures of chair.dae in chair/. Among uploads, that could be anyone's name.
            if not self._shares(folder):
                allowed += f"|{re.escape(folded(file.stem))}"
        return "".join(rf"(?!{re.escape(name)}\Z)" for name in barred) + f"(?:{allowed})"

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


def _holds_models(folder: Path) -> bool:
    names = () if os.path.islink(folder) else (name for _, files in _walk(folder) for name in files)
    return any(name.lower().endswith(MODEL_SUFFIXES) for name in names)


def _shares(folder: Path) -> bool:
    """Whether there are models in the folders below."""
    return any(map(_holds_models, _folders_in(folder)))


def _named_like_side_files(folder: Path) -> list[str]:
    """The uploaders in this folder whose names would let others in."""
    alike = (each for each in _folders_in(folder) if re.fullmatch(_FOR_SIDE_FILES, folded(each.name), re.DOTALL))
    return [folded(each.name) for each in alike if _holds_models(each)]


def _folders_in(folder: Path) -> list[Path]:
    return [folder / name for _, inner, _ in islice(os.walk(folder), 1) for name in inner if not name.startswith(".")]


def _walk(top: Path, on_error: Callable[[OSError], object] | None = None) -> Iterator[tuple[Path, list[str]]]:
    """Leaves out what is hidden, such as .git and the ._ files of macOS, and folders that are links."""
    for folder, folders, files in os.walk(top, onerror=on_error):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield Path(folder), sorted(name for name in files if not name.startswith("."))
