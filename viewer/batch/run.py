"""A whole batch: find the models, skip what is up to date, share out the rest, and report."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from raster.camera.motion_file import read_keyframes
from raster.camera.motion_names import is_motion_file
from raster.formats.catalog import LISTED
from raster.formats.common.shelves import textures_beside
from raster.jit.threads import core_count
from raster.output.atomic import remove_drafts
from viewer.batch.discovery import find_models
from viewer.batch.ledger import Ledger
from viewer.batch.task import Outcome, Task
from viewer.commands.console import progress_bar, say
from viewer.commands.picture import Recipe

THUMBNAIL_SIZE = (256, 256)


def run_batch(
    given: Sequence[Path],
    folder: Path,
    suffix: str,
    recipe: Recipe,
    seconds: float,
    jobs: int | None,
    cluster: str | None,
) -> int:
    """Allows each model `seconds`, and returns the exit status."""
    failures: list[str] = []
    models = find_models(given, recipe.opener.assets, failures.append)
    if not models and not failures:
        raise ValueError(f"{', '.join(map(str, given))}: found no models; they end in {LISTED}")
    recipe = _for_workers(recipe)
    _make_folder(folder)
    ledger, top = Ledger(folder, recipe), os.path.abspath(folder)
    every = [Task(model.path, os.path.join(top, name + suffix), model.subfolders) for name, model in models.items()]
    tasks, made = ledger.still_to_do(every), 0
    current = len(every) - len(tasks)
    run = partial(_outcomes, recipe=recipe, seconds=seconds, jobs=jobs, cluster=cluster)
    try:
        spared = _inputs_among([task.output for task in tasks if ledger.is_foreign(task.output)], every, recipe, run)
        failures += [f"{output}: the output would replace an input" for output in spared]
        tasks = [task for task in tasks if task.output not in spared]
        with progress_bar(len(tasks), "file") as advance, closing(run(tasks)) as outcomes:
            for outcome in outcomes:
                for warning in outcome.warnings:
                    say(f"warning: {_shortened(warning)}")
                if outcome.error:
                    failures.append(outcome.error)
                else:
                    ledger.note(outcome)
                    made += 1
                advance()
    finally:
        remove_drafts({os.path.dirname(task.output) for task in tasks})
        for failure in sorted(failures):
            say(f"failed: {_shortened(failure)}")
    say(f"{made:,} made, {current:,} up to date, {len(failures):,} failed")
    return 1 if failures else 0


def _inputs_among(
    outputs: list[str], tasks: list[Task], recipe: Recipe, run: Callable[[list[Task]], Generator[Outcome, None, None]]
) -> set[str]:
    """Where pictures go among the models, one's place may be taken by another's texture. Only reading them tells."""
    if not outputs:
        return set()
    real = {os.path.realpath(output): output for output in outputs}
    above = {folder for output in real for folder in Path(output).parents}

    @cache
    def reaches(folder: str) -> bool:
        own, assets = Path(os.path.realpath(folder)), recipe.opener.assets
        return not above.isdisjoint([own, *textures_beside(own), assets and assets.resolve()])

    near = [task._replace(only_reads=True) for task in tasks if reaches(os.path.dirname(task.model))]
    with closing(run(near)) as outcomes:
        named = {os.path.realpath(path) for outcome in outcomes for path in outcome.stamps if "\0" not in path}
    return {output for path, output in real.items() if path in named}


def _make_folder(folder: Path) -> None:
    if folder.is_file():
        raise NotADirectoryError(f"{folder}: it is a file, and a batch's output is a folder")
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK | os.X_OK):
        raise PermissionError(f"{folder}: the folder is read-only")


def _for_workers(recipe: Recipe) -> Recipe:
    motion = recipe.motion
    if is_motion_file(motion):
        # A mistake in it is one error now, and not one for each model.
        read_keyframes(Path(motion))
        motion = os.path.abspath(motion)
    if (environment := recipe.settings.options({}).get("environment")) and Path(environment).suffix:
        os.stat(environment)
        place = {"environment": os.path.abspath(environment)}
        layer = "flags" if "environment" in recipe.settings.flags else "render"
        recipe = replace(recipe, settings=replace(recipe.settings, **{layer: getattr(recipe.settings, layer) | place}))
    opener = replace(recipe.opener, assets=recipe.opener.assets and recipe.opener.assets.absolute())
    return replace(_with_default(recipe, size=THUMBNAIL_SIZE), motion=motion, opener=opener)


def _with_default(recipe: Recipe, **options: object) -> Recipe:
    return replace(recipe, settings=replace(recipe.settings, flags=options | recipe.settings.flags))


def _outcomes(
    tasks: list[Task], recipe: Recipe, seconds: float, jobs: int | None, cluster: str | None
) -> Generator[Outcome, None, None]:
    if tasks and cluster:
        from viewer.batch.cluster import run_on_cluster

        yield from run_on_cluster(tasks, _with_default(recipe, threads=1), seconds, cluster)
    elif tasks:
        from viewer.batch.workers import run_locally

        workers = min(jobs or core_count(), len(tasks))
        yield from run_locally(tasks, _with_default(recipe, threads=max(1, core_count() // workers)), seconds, workers)


def _shortened(message: str) -> str:
    return message.removeprefix(os.path.join(os.getcwd(), ""))
