"""One model to one picture, in whichever process it is sent to."""

import functools
import os
import threading
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from raster.errors import ModelWarning
from viewer.commands.console import describe
from viewer.commands.picture import Recipe, make_picture


class Task(NamedTuple):
    """Absolute paths, since a worker may have another current folder."""

    model: str
    output: str


@dataclass
class Outcome:
    task: Task
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    stamps: dict[str, str] = field(default_factory=dict)
    """Of the picture and of each file that it was made from."""


_running = threading.local()


def stamp(path: str) -> str:
    """Changes when the file does, or when it appears or goes."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_size}@{status.st_mtime_ns}"


def perform(task: Task, recipe: Recipe) -> Outcome:
    _collect_warnings()
    # Stamped first, so that a model that changes while it is drawn is drawn again next time.
    outcome = _running.outcome = Outcome(task, stamps={task.model: stamp(task.model)})
    try:
        Path(task.output).parent.mkdir(parents=True, exist_ok=True)
        inputs = make_picture([Path(task.model)], Path(task.output), recipe)
        paths = [task.output, *(os.path.abspath(path) for path in inputs)]
        outcome.stamps = {path: stamp(path) for path in paths} | outcome.stamps
    except Exception as error:
        outcome.error = about(task, describe(error))
    finally:
        _running.outcome = None
    return outcome


def about(task: Task, message: str) -> str:
    """The message, naming the model once."""
    return message if message.startswith(task.model) else f"{task.model}: {message}"


@functools.cache
def _collect_warnings() -> None:
    """Sends each warning to the task on its thread. `catch_warnings` would mix up those of a threaded worker."""
    show = warnings.showwarning

    def collect(message: Warning | str, *rest: Any, **named: Any) -> None:
        if outcome := getattr(_running, "outcome", None):
            outcome.warnings.append(about(outcome.task, str(message)))
        else:
            show(message, *rest, **named)

    warnings.showwarning = collect
    warnings.simplefilter("always", ModelWarning)
