"""What earlier runs made, kept in the output folder so that a run does only what is missing or stale."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from raster.formats.common.shelves import Listings
from raster.output.atomic import atomic_write
from viewer import __version__
from viewer.batch.task import ABSENT, Outcome, Task, stamp
from viewer.commands.picture import Recipe

_NAME = ".zoetrope-done.jsonl"
"""A line for each picture: [its path, a digest of how it was made, {path: stamp}]. The last line for a picture holds.

The digest covers our version, so a line that another version wrote, like one cut short, only means a new picture.
"""


class Ledger:
    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self._path = folder / _NAME
        self._listings, self._lines = Listings(), self._read()
        flags, defaults = (
            sorted(item for item in options.items() if item[0] != "threads")
            for options in (recipe.settings.flags, recipe.settings.render)
        )
        rest = {**vars(recipe), "settings": (flags, defaults)}
        self._digest = hashlib.sha256(repr((__version__, rest)).encode()).hexdigest()[:16]

    def still_to_do(self, tasks: list[Task]) -> list[Task]:
        """Those whose picture is missing, or was made another way or from files that have changed."""
        return [task for task in tasks if not self._is_current(task)]

    def is_foreign(self, output: str) -> bool:
        """Whether an ordinary file is there that no batch left."""
        return stamp(output) not in ("", self._entry(output)[2].get(output)) and not os.path.islink(output)

    def _entry(self, output: str) -> Any:
        return json.loads(self._lines.get(output, '["", "", {}]'))

    def _is_current(self, task: Task) -> bool:
        _, digest, stamps = self._entry(task.output)
        return digest == self._digest and task.model in stamps and all(map(self._holds, stamps, stamps.values()))

    def _holds(self, path: str, was: str) -> bool:
        return self._listings.find(Path(path)) is None if was == ABSENT else stamp(path) == was

    def _read(self) -> dict[str, bytes]:
        """Each picture's line. Where others are in the file too, it is written again without them."""
        lines, count = {}, 0
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            for line in file:
                count += 1
                with suppress(ValueError):
                    match json.loads(line):
                        case [str(output), str(), dict()] if line.endswith(b"\n"):
                            lines[output] = line
        if count > len(lines):
            # Windows replaces no file that another batch has open.
            with suppress(PermissionError), atomic_write(self._path) as compacted:
                compacted.writelines(lines.values())
        return lines

    def note(self, done: Outcome) -> None:
        """Opened for each line, since another batch may have replaced the file, and written in one piece."""
        with self._path.open("ab", buffering=0) as file:
            file.write(json.dumps([done.task.output, self._digest, done.stamps]).encode() + b"\n")
