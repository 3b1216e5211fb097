"""Opening, watching and saving. Nothing here drops an unsaved edit without asking, or writes over a user's file."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from raster.camera.camera import Camera
from raster.formats.catalog import SUFFIXES
from raster.options import Size
from viewer.commands import console
from viewer.commands.moment import Moment
from viewer.interaction.document import Document, Request, Stamps, read_document, stamps_of
from viewer.interaction.looks import ENVIRONMENT_SUFFIXES, light_with
from viewer.interaction.navigation import freed
from viewer.interaction.notices import Answer, Prompt
from viewer.interaction.saving import save_document
from viewer.interaction.state import State
from viewer.interaction.view import View

WATCH_PERIOD = 0.25


class Files:
    def __init__(self, state: State) -> None:
        self._state = state
        self._browsed: Path | None = None
        """Where stepping through the folder has got to, even if that file would not open."""
        self._watched = 0.0
        self._seen: Stamps = {}
        self.arrived: Callable[[], object] | None = None
        """Puts a scene that has loaded in place of the open one. The session calls it when no answer is awaited."""

    def open_first(self, request: Request, then: Callable[[], object] | None) -> None:
        """The files on the command line. Any error ends the program."""
        state, size = self._state, self._state.size

        def read() -> tuple[Document, Camera, Size | None]:
            document = read_document(request)
            wanted = document.scene.look.get("size") if request.takes_scene_size else None
            return document, state.home(document, wanted or size), wanted

        def show(loaded: tuple[Document, Camera, Size | None]) -> None:
            document, camera, wanted = loaded
            state.wanted_size = wanted
            self._adopt(document, camera)
            if then:
                then()

        def fail(error: Exception) -> None:
            raise error

        self._browsed = next(iter(request.files), None)
        state.jobs.start("load", f"Loading {request.title}", read, show, fail)

    def drop(self, files: Sequence[Path]) -> None:
        lights = [file for file in files if file.suffix.lower() in ENVIRONMENT_SUFFIXES]
        if models := [file for file in files if file not in lights]:
            self.open(models)
        for file in lights:
            light_with(self._state, file)

    def next_variant(self) -> None:
        """Reads the files again, and takes only their materials if it can, so that edits and their history stay."""
        state, document = self._state, self._state.document
        if not (document.scene.variants and document.request.files):
            state.notices.say("This model has no material variants")
            return
        choices, opener = [None, *document.scene.variants], document.request.opener
        variant = choices[(choices.index(opener.variant) + 1) % len(choices) if opener.variant in choices else 1]
        request = replace(document.request, opener=replace(opener, variant=variant), moment=Moment())

        def show(loaded: Document) -> None:
            if not document.take_meshes(loaded):
                self._offer("Save your edits before changing the variant?", loaded, None)
            state.notices.say(f"Variant: {variant or 'the default'}")

        state.ask(partial(read_document, request), show, "Loading the variant")

    def open(self, files: Sequence[Path]) -> None:
        """Several files make one scene. A folder stands for its first model."""
        state = self._state
        if len(files) == 1 and files[0].is_dir():
            folder, files = files[0], models_in(files[0])[:1]
            if not files:
                raise ValueError(f"{folder}: there is no model in this folder")
        before = state.document.request
        request = Request(tuple(files), replace(before.opener, variant=None), before.up)
        size, self._browsed = state.size, files[0]

        def read() -> tuple[Document, Camera]:
            document = read_document(request)
            return document, state.home(document, size)

        self._forget_loads()
        state.jobs.start(
            "load",
            f"Loading {request.title}",
            read,
            lambda loaded: self._offer(f"Save your edits before opening {request.title}?", *loaded),
        )

    def step(self, by: int) -> None:
        """To the next or the previous model in the folder, wrapping round."""
        if (here := self._browsed) is None:
            raise ValueError("this scene came from no folder")
        models = sorted({*models_in(here.parent), here}, key=_natural_order)
        index = (models.index(here) + by) % len(models)
        if len(models) == 1:
            self._state.notices.say("This folder has no other model")
        else:
            self._state.notices.say(f"{models[index].name}  ·  {index + 1} of {len(models)}")
            self.open([models[index]])

    def watch(self, now: float) -> None:
        """Reloads once a changed file has stayed the same for a moment, since its writer may not have finished."""
        state, document = self._state, self._state.document
        if now - self._watched < WATCH_PERIOD or state.jobs.busy("load") or state.prompt or self.arrived:
            return
        self._watched = now
        stamps, before = stamps_of(document.stamps), self._seen
        self._seen = stamps
        if stamps == document.stamps or stamps != before:
            return
        document.stamps = stamps
        request = replace(document.request, moment=Moment())

        def fail(error: Exception) -> None:
            state.notices.standing = console.describe(error)
            state.reporter.say(state.notices.standing)

        def offer(loaded: Document) -> None:
            state.notices.standing = None
            self._offer(f"{request.title} changed on disk. Save your edits before reloading?", loaded, None)

        state.jobs.start("load", f"Reloading {request.title}", lambda: read_document(request), offer, fail)

    def quit(self) -> None:
        self._confirm("Save your edits before closing?", lambda: setattr(self._state, "running", False))

    def answer(self, answer: Answer) -> None:
        prompt, self._state.prompt = self._state.prompt, None
        if prompt and answer == "save":
            self.save(then=prompt.proceed)
        elif prompt and answer == "discard":
            prompt.proceed()

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        state = self._state

        def saved(target: Path) -> None:
            state.notices.standing = None
            state.report_saved(target)
            then()

        state.ask(partial(save_document, state.document, state.view.goal, state.options_to_save()), saved, "Saving")

    def rescue(self) -> None:
        """To a fresh file, since nobody has said that an earlier save may go."""
        state = self._state
        if state.running and state.document.unsaved:
            target = save_document(state.document, state.view.goal, state.options_to_save(), may_replace=False)
            state.reporter.say(f"your unsaved edits are in {target}")

    def _forget_loads(self) -> None:
        self._state.jobs.forget("load")
        self.arrived = None

    def _offer(self, question: str, document: Document, camera: Camera | None) -> None:
        # Asked only now, so that edits made during a long load count, and a broken file asks nothing.
        self.arrived = lambda: self._confirm(question, lambda: self._adopt(document, camera))

    def _confirm(self, question: str, proceed: Callable[[], object]) -> None:
        state = self._state
        if state.document.unsaved:
            state.prompt, state.drag, state.mouse_look = Prompt(question, proceed), None, False
            state.steering.release_all()
        else:
            proceed()

    def _adopt(self, document: Document, camera: Camera | None) -> None:
        """With no camera this is a reload, which keeps the view and the selection."""
        state = self._state
        document.outline.capacity = state.document.outline.capacity
        is_another = camera is not None
        if camera is None:
            camera = freed(state.view.goal)
            document.select(state.document.selection.carried_to(document.scene.root_edge))
            document.player.take_up(state.document.player)
            state.notices.say(f"Reloaded {document.request.title}")
        # What a scene file says of its own look beats keys that were pressed for another.
        elif document.scene.look:
            state.looks = {name: value for name, value in state.looks.items() if name not in document.scene.look}
        if is_another:
            state.looks.pop("section", None)
        state.document, state.view, state.is_open = document, View(camera), True
        state.drag = state.search = state.inspection = state.notices.standing = None
        if state.ruler:
            state.ruler.use(state.ruler.kind)


def models_in(folder: Path) -> list[Path]:
    files = (
        file for file in folder.iterdir() if file.name.lower().endswith(SUFFIXES) and not file.name.startswith(".")
    )
    return sorted(filter(Path.is_file, files), key=_natural_order)


def _natural_order(file: Path) -> tuple[list[str | int], str]:
    """part2 comes before part10."""
    parts = re.split(r"([0-9]+)", file.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], file.name
