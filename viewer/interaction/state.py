"""Everything that a session knows. Handlers change it, and the overlay reads it."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from raster.camera.camera import Camera
from raster.options import Options, Size
from raster.scene.measure import enclosure
from raster.scene.scene import Scene
from raster.scene.snapshot import Snapshot
from viewer.commands import console
from viewer.interaction.document import Document, Request
from viewer.interaction.dragging import Drag
from viewer.interaction.events import Point
from viewer.interaction.jobs import Jobs, Result
from viewer.interaction.keymap import FLIGHT_ACTIONS, KeyMap
from viewer.interaction.metrics import Metrics
from viewer.interaction.navigation import focused, freed
from viewer.interaction.notices import COMPILING, Notices, Prompt
from viewer.interaction.painter import Painter
from viewer.interaction.palette import Palette
from viewer.interaction.reporter import Reporter
from viewer.interaction.search import Search
from viewer.interaction.shot import Shot
from viewer.interaction.steering import Steering
from viewer.interaction.view import View
from viewer.interaction.view_model import Box, Spot
from viewer.settings import Settings

if TYPE_CHECKING:
    from viewer.interaction.ruler import Ruler

_TREE_WIDTH = 300


@dataclass(frozen=True)
class Inspection:
    position: Point
    text: str
    shot: Shot


@dataclass(eq=False)
class Take:
    """A recording. The shots of a free flight gather here, and are drawn once it ends."""

    began: float
    size: Size
    shots: list[Shot] = field(default_factory=list)
    written: int = 0
    abandoned: bool = False


class State:
    def __init__(self, settings: Settings, reporter: Reporter) -> None:
        self.settings, self.reporter = settings, reporter
        self.bindings = settings.keys
        """As they lie on this keyboard."""
        self.uses_pad = False
        """Whether a gamepad was touched more lately than the mouse or a key."""
        self.metrics = Metrics()
        self.window: Size = settings.flags.get("size", settings.window.size)
        self.wanted_size: Size | None = None
        """In points: what the first scene file asks for, until the front end takes it."""
        self.cursor: Point | None = None
        """In the window's pixels."""
        self.hovered: Spot | None = None
        self.running = True
        self.is_open = False

        self.document = Document.of(Request(), Scene(), {})
        """Empty, with no files, until the first has loaded."""
        self.view = View(Camera.perspective((0, 0, 1), (0, 0, 0)))
        self.looks: dict[str, Any] = {}
        """The render options that keys have changed. They beat all others."""
        self.environments: list[str] = []
        """The files that were dropped to light the scene."""
        self.steering = Steering()
        self.drag: Drag | None = None
        self.is_scrubbing = False
        self.mouse_look = False
        self.is_solid = True
        """Whether walls stop flight."""

        self.notices = Notices()
        self.prompt: Prompt | None = None
        self.shows_help = False
        self.help_scroll = 0.0
        self.shows_tree = False
        self.search: Search | None = None
        """While there is one, what is typed goes to it."""
        self.palette: Palette | None = None
        self.ruler: Ruler | None = None
        """While that tool is out."""
        self.inspection: Inspection | None = None
        self.take: Take | None = None
        self.writing: list[Take] = []

        self.compiled_at = -math.inf
        self.jobs = Jobs(self.complain)
        self.painter = Painter(self.jobs, settings.window, self.complain)

    @property
    def keys(self) -> KeyMap:
        """Those to tell the user of."""
        return self.bindings.by_device[self.uses_pad]

    @property
    def tree_width(self) -> int:
        """In the overlay's units."""
        return min(self.metrics.x(_TREE_WIDTH), self.metrics.in_units(self.window)[0] // 2) if self.shows_tree else 0

    @property
    def box(self) -> Box:
        """The pixels that the picture has: the window's, less the tree's."""
        left = round(self.tree_width * self.metrics.unit[0])
        return Box(left, 0, self.window[0] - left, self.window[1])

    @property
    def size(self) -> Size:
        return self.box[2:]

    @property
    def camera(self) -> Camera:
        return self.drag.camera(self.view.camera) if self.drag else self.view.camera

    @property
    def is_underway(self) -> bool:
        """Whether the user is walking or flying, when turning is steering and not orbiting."""
        return bool(self.view.walker or (self.steering.held.intersection(FLIGHT_ACTIONS) and not self.view.ride))

    @property
    def centre(self) -> Point:
        return self.size[0] // 2, self.size[1] // 2

    @property
    def aim(self) -> Point:
        """The pixel that the user points at: the centre, if there is no cursor to be seen."""
        if self.mouse_look or self.uses_pad or self.cursor is None:
            return self.centre
        box = self.box
        return min(max(self.cursor[0] - box.left, 0), box.width - 1), min(max(self.cursor[1], 0), box.height - 1)

    def resize(self, window: Size, metrics: Metrics) -> bool:
        """Returns whether the picture's size changed."""
        before, self.window, self.metrics = self.size, window, metrics
        if self.size != before:
            self.view.camera = freed(self.view.camera)
        return self.size != before

    def home(self, document: Document, size: Size) -> Camera:
        return document.home(size, self.options(document))

    def options(self, document: Document | None = None) -> Options:
        chosen = self.settings.options((document or self.document).scene.look) | self.looks
        chosen.update(size=self.size, outputs=("color",))
        return Options(**chosen)

    def options_to_save(self) -> Options:
        """With the size in points, which is how a window takes it on any screen."""
        size = tuple(max(1, round(side * self.metrics.points_per_pixel)) for side in self.window)
        return replace(self.options(), size=(size[0], size[1]))

    def posed(self) -> Snapshot:
        """And exploded, if it is shown so."""
        scene = self.document.scene.snapshot()
        return Shot(scene, self.camera, self.options(), moment=self.document.player.moment).shown().snapshot()

    def refocus(self, then: Callable[[], object] = lambda: None) -> None:
        """After flight, moves the pivot to what is in front of the eye."""
        view = self.view
        if not view.needs_pivot or view.camera.is_orthographic:
            then()
            return
        shot, centre, view.needs_pivot = self.shot(), self.centre, False

        def find() -> float:
            hits = shot.pick(centre, window=1) or shot.pick(centre, window=min(shot.options.size) // 4 + 1)
            middle = (shot.camera.eye - enclosure(shot.flat).mean(axis=0)) @ shot.camera.axes[2]
            return hits[0].depth if hits else middle if middle > 0.05 * self.document.span else shot.camera.distance

        def focus(depth: float) -> None:
            view.carry(partial(focused, depth=depth))
            then()

        self.ask(find, focus)

    def shot(self) -> Shot:
        """What should be shown now."""
        document, playback = self.document, self.view.playback
        path = document.selection.current
        # A halo's edges would be taken for the part's own, by someone who is measuring.
        is_plain = self.ruler or (self.view.ride and path == self.view.ridden)
        halo = path if document.selection.level and not is_plain else None
        shot = Shot(document.scene.snapshot(), self.camera, self.options(), halo, moment=document.player.moment)
        if self.drag and (grip := self.drag.grip):
            return (
                replace(shot, preview=(grip.placement.edge, self.drag.transform(grip))) if self.drag.started else shot
            )
        return playback.posed(shot, playback.t) if playback and playback.turns_subject else shot

    def drop_stale_answers(self, shot: Shot) -> None:
        """An explained pixel holds only for its view."""
        if (asked := self.inspection) and (asked.shot.viewpoint, asked.shot.flat) != (shot.viewpoint, shot.flat):
            self.inspection = None

    def ask(self, work: Callable[[], Result], then: Callable[[Result], object], label: str = "Working") -> None:
        """Works something out off the event loop. Input waits for the answer, so the graph holds still meanwhile."""
        self.jobs.start("ask", label, work, then)

    def note_compiling(self) -> None:
        """Called from any thread as a kernel begins to compile."""
        if self.compiled_at == -math.inf:
            self.reporter.say(COMPILING.lower())
        self.compiled_at = time.perf_counter()

    def report_saved(self, file: Path) -> None:
        self.notices.say(f"Saved {file}", "good")
        self.reporter.say(f"saved {file}")

    def complain(self, error: Exception) -> None:
        text = console.describe(error)
        if all(message.text != text for message in self.notices.messages):
            self.reporter.say(text)
        self.notices.say(text, "error")
