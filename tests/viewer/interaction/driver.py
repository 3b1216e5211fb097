"""Plays the user for a session: sends it events on a made-up clock, and waits for its threads."""

from dataclasses import replace

import numpy as np

from raster.scene.graph import names
from viewer.interaction import events
from viewer.interaction.bindings import Binding
from viewer.interaction.document import Request
from viewer.interaction.session import Session
from viewer.interaction.view_model import Text
from viewer.settings import load_settings

# The four cubes again, under ancestors that turn and stretch them unevenly.
SKEWED = """
cube topbottom .8 .2 .2  cube leftright .2 .2 .8
group top translate 0 1 0 topbottom   group bottom translate 0 -1 0 topbottom
group left translate -1 0 0 rotate 25 1 1 0 scale .7 1 .5 leftright
group right translate 1 0 0 rotate -40 0 1 1 scale .5 .9 1 leftright
group arm rotate 20 0 0 1 scale 1.6 .8 1.2 left right
group grid rotate 15 0 1 0 scale 1.5 2 1 arm top bottom
window skewed size 300 300 lookat 2 2 -14 0 0 0 perspective 30 1 40 grid
"""


class Driver:
    def __init__(self, *files, settings=None, motion=None, reporter=None, refine_passes=0, **request):
        settings = settings or load_settings()
        settings = replace(settings, window=replace(settings.window, refine_passes=refine_passes))
        request = Request(files, takes_scene_size="size" not in settings.flags, **request)
        self.session = Session(request, settings, motion, reporter)
        self.state = self.session.state
        self.now = 0.0
        self.wait(0.05)

    def settle(self):
        self.tick()
        while self.state.jobs.pending:
            self.state.jobs.wait()
            self.tick()

    def tick(self):
        self.shown = self.session.step(self.now)
        if size := self.state.wanted_size:
            self.state.wanted_size = None
            self.session.handle(events.Resize(size))

    def wait(self, seconds, step=0.05):
        self.settle()
        for _ in range(round(seconds / step)):
            self.now += step
            self.settle()

    def send(self, *sent):
        for event in sent:
            self.session.handle(event)
        self.settle()

    def press(self, *chords):
        for chord in map(Binding.parse, chords):
            self.send(events.KeyDown(chord.key, chord.modifiers), events.KeyUp(chord.key))

    def hold(self, written, seconds, step=0.05):
        chord = Binding.parse(written)
        self.send(events.KeyDown(chord.key, chord.modifiers))
        self.wait(seconds, step)
        self.send(events.KeyUp(chord.key, chord.modifiers))
        self.wait(1.2, step)

    def click(self, position, how="click"):
        self.drag(position, (0, 0), how)

    def drag(self, start, offset, how="drag", steps=2, release=True):
        chord = Binding.parse(how)
        start, end = tuple(map(int, start)), tuple(map(int, np.add(start, offset)))
        self.send(events.MouseDown(chord.key, start, chord.modifiers))
        for point in np.linspace(start, end, steps + 1)[1:].round().astype(int):
            self.send(events.MouseMove(tuple(point.tolist())))
        if release:
            self.send(events.MouseUp(chord.key, end))

    def path(self, *ending):
        """The first instance whose path ends in these names."""
        tree = self.scene.flat().tree
        return next(path for path in map(tree.path, range(len(tree.edge))) if names(path)[-len(ending) :] == ending)

    def corners(self, *ending):
        """(n, 3): an instance's vertices in the world, as the window shows them."""
        flat, path = self.state.shot().still().flat(), self.path(*ending)
        world = flat.world[flat.tree.row(path)]
        return path[-1].node.mesh.vertices @ world[:3, :3].T + world[:3, 3]

    def pixel(self, *ending):
        """Where an instance's centre shows."""
        return tuple(self.project(self.corners(*ending).mean(axis=0)).astype(int).tolist())

    def project(self, points):
        return self.state.camera.project(points, self.state.size) + self.state.box[:2]

    def pick(self, *ending):
        self.click(self.pixel(*ending), "ctrl+click")
        assert self.selected[-len(ending) :] == ending

    def spot(self, kind, value=None):
        """The pixel at the middle of something to click."""
        boxes = (
            spot.box.moved(piece.left, piece.top)
            for piece in self.shown.pieces
            for spot in piece.block.spots
            if spot.kind == kind and value in (None, spot.value)
        )
        left, top, width, height = next(boxes)
        return tuple(np.multiply((left + width / 2, top + height / 2), self.state.metrics.unit).astype(int).tolist())

    @property
    def words(self):
        """All the text over the picture."""
        return [mark.words for piece in self.shown.pieces for mark in piece.block.marks if isinstance(mark, Text)]

    def picture(self):
        """What the window shows once it has come to rest."""
        self.wait(0.7, 0.35)
        return self.state.painter.picture.frame.color.copy()

    @property
    def scene(self):
        return self.state.document.scene

    @property
    def selected(self):
        return names(self.state.document.selection.current)

    @property
    def unsaved(self):
        return self.state.document.history.unsaved

    @property
    def said(self):
        return " | ".join(message.text for message in self.state.notices.messages)
