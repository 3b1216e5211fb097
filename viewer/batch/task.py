"""One model to one picture, in whichever process it is sent to."""

import os
import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from raster.errors import ModelWarning
from raster.formats.common.inputs import noting_absent, noting_files
from viewer.commands.console import describe
from viewer.commands.picture import Recipe, make_picture

ABSENT = "absent"
"""The stamp of what was looked for in every letter case."""


class Task(NamedTuple):
    """Absolute paths, since a worker may have another current folder."""

    model: str
    output: str
    subfolders: str | None = None
    only_reads: bool = False
    """Makes no picture, and only learns which files the model names."""


@dataclass
class Outcome:
    task: Task
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    stamps: dict[str, str] = field(default_factory=dict)
    """Of the picture and of each file that it was made from."""


def stamp(path: str) -> str:
    """Changes when the file does, or when it appears or goes."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_size}@{status.st_mtime_ns}"


def perform(task: Task, recipe: Recipe) -> Outcome:
    # Stamped first, so that a model that changes while it is drawn is drawn again next time.
    outcome = Outcome(task, stamps={task.model: stamp(task.model)})
    recipe = replace(recipe, opener=replace(recipe.opener, is_confined=True, subfolders=task.subfolders))
    with warnings.catch_warnings(record=True) as caught, noting_files() as files, noting_absent() as absent:
        warnings.simplefilter("always", ModelWarning)
        try:
            if task.only_reads:
                recipe.opener([Path(task.model)])
            else:
                files |= _draw(task, recipe)
        except Exception as error:
            outcome.error = about(task, describe(error))
    stamps = {path: stamp(path) for path in map(os.path.abspath, files)}
    outcome.stamps = stamps | dict.fromkeys(map(str, absent), ABSENT) | outcome.stamps
    outcome.warnings = list(dict.fromkeys(about(task, str(warning.message)) for warning in caught))
    return outcome


def _draw(task: Task, recipe: Recipe) -> set[Path]:
    """Returns the picture and the files that it was made from."""
    output = Path(task.output)
    # Where pictures go beside their models, an upload could leave one to someone else's file.
    if os.path.islink(output):
        raise ValueError("a link is in its picture's place")
    output.parent.mkdir(parents=True, exist_ok=True)
    return {output, *make_picture([Path(task.model)], output, recipe)}


def about(task: Task, message: str) -> str:
    """The message, naming the model once."""
    return message if message.startswith(task.model) else f"{task.model}: {message}"
