"""Where the bundled data is: inside this package when installed, and beside it in a checkout."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_DATA = _PACKAGE if (_PACKAGE / "config").is_dir() else _PACKAGE.parent

MODELS = _DATA / "models"
CONFIG = _DATA / "config"
DEFAULT_MODEL = "scene"


def bundled_models() -> dict[str, Path]:
    """By name. Where two files share one, a scene file wins."""
    files = sorted((path for path in MODELS.glob("*.*") if path.is_file()), key=lambda path: path.suffix == ".scene")
    return {path.stem: path for path in files}


def find_model(name: str) -> Path:
    """The file that a name on the command line means: a bundled model's, unless a file has that name."""
    return Path(name) if os.path.isfile(name) else bundled_models().get(name, Path(name))
