"""An open scene, with the files that it came from and what the user has done to it."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from raster.arrays import Vector
from raster.camera.camera import Camera
from raster.camera.framing import Support, fitted
from raster.options import Options, Size
from raster.pipeline.renderer import Renderer
from raster.scene.graph import NodePath
from raster.scene.scene import Scene
from raster.scene.snapshot import Viewable
from viewer.commands.moment import Moment
from viewer.commands.opening import STANDARD_INPUT, Opener
from viewer.interaction.history import History
from viewer.interaction.navigation import levelled, shows_all
from viewer.interaction.outline import Outline
from viewer.interaction.player import Player
from viewer.interaction.selection import Selection

_FRAMED_MOMENTS = 13
_FRAMING_OPTIONS = ("dimensions", "ground", "isolate", "explode")

Aim = Callable[[Scene, Size], Camera]
Stamp = tuple[int, int] | None
"""A file's time and length, or None while it is missing."""
Stamps = dict[Path, Stamp]


@dataclass(frozen=True)
class Request:
    """What to open, and what the command line said about it."""

    files: tuple[Path, ...] = ()
    opener: Opener = field(default_factory=Opener)
    up: Vector | None = None
    aim: Aim = Scene.default_camera
    frames_whole: Callable[[Scene], bool] | None = None
    """Whether `aim` was left to frame the scene, and so may back off to keep a clip in sight."""
    moment: Moment = field(default_factory=Moment)
    """The clip to start with, and perhaps a time to pause at."""
    scene: Scene | None = None
    """A program's own scene, to show in place of files. Edits change it, so they need no saving."""
    takes_scene_size: bool = False
    """Whether the front end can change to the size that the first scene file asks for."""

    @property
    def stem(self) -> str:
        """What the files that are written are named after."""
        return self.files[0].stem if self.files and self.files[0] != STANDARD_INPUT else "scene"

    @property
    def title(self) -> str:
        names = [file.name for file in self.files] or ["scene"]
        return ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more"


@dataclass(eq=False)
class Document:
    request: Request
    scene: Scene
    stamps: Stamps
    selection: Selection
    outline: Outline
    player: Player
    span: float
    """The scene's diagonal as it was opened, which speeds and limits are measured by."""
    row: int = 0
    """The current node's."""
    history: History = field(default_factory=History)
    can_collide: bool = False
    """Whether questions about collision will now be quick."""
    read_stamp: Stamp = None
    """The first file's when it was read or saved. `stamps` moves on even if a reload is declined."""

    @classmethod
    def of(cls, request: Request, scene: Scene, stamps: Stamps) -> "Document":
        """Does all the measuring that grows with the scene, so call it off the event loop."""
        tree = scene.flat().tree
        root = tree.path(0)
        # A pose that a program has set is what it wants shown.
        is_posed = (snapshot := scene.snapshot()).posed(None) is not snapshot
        player = Player(tuple(scene.clips), len(scene.clips) * is_posed)
        return cls(request, scene, stamps, Selection.of(root), Outline(tree), player, extent(scene, root)[1] or 1.0)

    @property
    def unsaved(self) -> bool:
        return self.history.unsaved and self.request.scene is None

    def follow_graph(self) -> None:
        """Catches up with a program that has added or removed nodes or clips."""
        if (clips := tuple(self.scene.clips)) != self.player.clips:
            self.player, before = Player(clips), self.player
            self.player.take_up(before)
        if (tree := self.scene.flat().tree) is not self.outline.tree:
            self.outline = Outline(tree, self.outline.capacity)
            self.span = extent(self.scene, tree.path(0))[1] or 1.0
            self.select(self.selection.carried_to(self.scene.root_edge))

    def take_meshes(self, other: "Document") -> bool:
        """Returns False, and changes nothing, if the other's graph has another shape."""
        ours, theirs = self.outline.tree, other.outline.tree
        if not (np.array_equal(ours.edge, theirs.edge) and np.array_equal(ours.parent, theirs.parent)):
            return False
        for edge, twin in zip(ours.edges, theirs.edges, strict=True):
            edge.node.mesh = twin.node.mesh
        self.request, self.stamps = other.request, other.stamps | self.stamps
        return True

    def select(self, selection: Selection) -> None:
        self.selection, self.row = selection, self.outline.tree.row(selection.current)
        self.outline.reveal(self.row)

    def toggle(self, path: NodePath) -> None:
        self.history.edit("hide" if path[-1].visible else "show", path, visible=not path[-1].visible)

    def home(self, size: Size, options: Options) -> Camera:
        """The opening view. It leaves room for the ground's shadow, and for all of the clip."""
        request, scene, clip = self.request, self.scene, self.player.clip
        look, scene.look = scene.look, scene.look | {name: getattr(options, name) for name in _FRAMING_OPTIONS}
        try:
            camera = levelled(request.aim(scene, size), scene.up)
        finally:
            scene.look = look
        is_default = request.aim is Scene.default_camera and not scene.camera
        if not clip or not (request.frames_whole(scene) if request.frames_whole and not is_default else is_default):
            return camera
        support = self.sweep(options)
        wider = fitted(camera, support, size)
        return camera if wider.height > camera.height / 2 and shows_all(camera, support, size) else wider

    def sweep(self, options: Options) -> Support:
        """How far the scene reaches in all of the present clip, as these options show it. Any thread may ask it."""
        from raster.recording.staging import support_of

        look = self.scene.look | {"dimensions": options.dimensions}
        scene, clip = self.scene.snapshot().having(look), self.player.clip
        shown = Renderer(isolate=options.isolate, explode=options.explode).shown
        if clip is None:
            return lambda directions: shown(scene).support(directions)
        times = np.linspace(clip.start, clip.end, _FRAMED_MOMENTS).tolist()
        return support_of(lambda: (shown(scene.posed(clip, seconds)).snapshot() for seconds in times))

    def shows(self, path: NodePath) -> bool:
        """Whether anything at or below an instance is drawn."""
        flat = self.scene.flat()
        return bool(len(flat.shown(flat.tree.row(path))))


def read_document(request: Request) -> Document:
    # Taken first, so that a file that changes while it is read is read again.
    before = stamps_of(request.files)
    scene = request.scene or request.opener(request.files)
    if request.up is not None:
        scene.up = request.up
    document = Document.of(
        request, scene, stamps_of(scene.files - {file.absolute() for file in before}) | before if before else {}
    )
    if request.moment != Moment():
        document.player.start(request.moment.clip_of(scene), request.moment.time)
    document.read_stamp = next(iter(before.values()), None)
    return document


def stamps_of(files: Iterable[Path]) -> Stamps:
    stamps: Stamps = {}
    for file in files:
        try:
            status = os.stat(file)
            stamps[file] = status.st_mtime_ns, status.st_size
        except OSError:
            stamps[file] = None
    return stamps


def extent(scene: Viewable, path: NodePath) -> tuple[Vector, float]:
    """The centre and the diagonal of the box around an instance."""
    low, high = scene.bounds(path)
    return (low + high) / 2, float(np.linalg.norm(high - low))
