"""Which models a batch covers, and where each one's picture goes."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from raster.formats.catalog import MODEL_SUFFIXES
from viewer.commands.console import describe
from viewer.paths import MODELS


def find_models(given: Sequence[Path], assets: Path | None, fail: Callable[[str], object]) -> dict[str, str]:
    """Each model's name in the mirrored tree → its absolute path. `fail` hears of what cannot be included.

    The tree starts at the deepest folder that holds everything given. A bundled model goes at its top.
    """
    paths = [Path(os.path.abspath(path)) for path in given]
    own = [path if path.is_dir() else path.parent for path in paths if path.parent != MODELS]
    top = os.path.commonpath(own or [MODELS])
    models: dict[str, str] = {}
    for path in paths:
        for model in _models_under(path, assets, fail) if path.is_dir() else [str(path)]:
            name = os.path.relpath(model, MODELS if path.parent == MODELS else top)
            if models.setdefault(name, model) != model:
                fail(f"{model}: its picture would replace that of {models[name]}")
    return models


def _models_under(top: Path, assets: Path | None, fail: Callable[[str], object]) -> Iterator[str]:
    """Leaves out what is hidden, such as .git and the ._ files of macOS, and folders that are links."""
    allowed = [folder.resolve() for folder in (top, assets) if folder]
    for folder, folders, files in os.walk(top, onerror=lambda error: fail(describe(error))):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            path = os.path.join(folder, name)
            if name.startswith(".") or not name.lower().endswith(MODEL_SUFFIXES):
                continue
            # An upload must not get a picture of someone else's model by linking to it.
            if os.path.islink(path) and not any(map(Path(os.path.realpath(path)).is_relative_to, allowed)):
                fail(f"{path}: it links to a file outside {top}; --assets DIR allows another folder")
            elif os.path.isfile(path):
                yield path
            else:
                fail(f"{path}: it is no ordinary file")
