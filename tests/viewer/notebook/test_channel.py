"""A real session feeding a browser that is only a list of messages."""

import io
import math
import threading
import time

import numpy as np
import pytest
from PIL import Image

import raster
from tests.viewer.notebook.lab import ROOT
from viewer.interaction.document import Request
from viewer.interaction.events import Act
from viewer.interaction.session import Session
from viewer.link import paced, thinned
from viewer.notebook.channel import Channel
from viewer.settings import load_settings


class Kernel:
    def __init__(self, **options):
        self.scene, self.sent, self.view = raster.load(ROOT / "models/fourcubes.scene"), [], None
        settings = paced(load_settings()).with_flags({"size": (200, 120), **options})
        self.session = Session(Request(scene=self.scene), settings)
        self.state, self.channel = self.session.state, Channel(lambda *update: self.sent.append(update))
        self.answers = True
        self.channel.receive([{"kind": "shown", "id": "one"}])

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            self.state.jobs.wait(0.01)
            self.step()

    def step(self, is_in_cell=False):
        if self.answers and self.sent:
            self.channel.receive([{"kind": "answer", "number": self.sent[-1][0]["number"]}])
        list(self.channel.events())
        may_draw = self.channel.is_ready(now := time.perf_counter())
        self.view = thinned(self.session.step(now, may_draw), self.view)
        self.patience = min(self.channel.present(self.view, 1, now, is_in_cell), self.session.patience(now))

    def rest(self):
        self.step()
        self.until(lambda: self.patience == math.inf)

    def pictures(self):
        return [Image.open(io.BytesIO(files[0])) for _, files in self.sent if files]


@pytest.fixture
def start(own_folder):
    kernels = []
    yield lambda **options: kernels.append(Kernel(**options)) or kernels[-1]
    for kernel in kernels:
        kernel.session.close()


def test_a_few_passes_are_sent_then_the_last_exactly_and_then_nothing_is_done(start):
    kernel = start(refine=20, shadows=True)
    kernel.rest()
    wanted = kernel.view.picture
    assert wanted.passes == 20 and 2 <= len(kernel.pictures()) <= 5
    assert np.array_equal(kernel.pictures()[-1], wanted.frame.color[..., :3])


def test_a_change_to_the_lights_or_the_floor_shows(start):
    kernel = start(refine=1, ground=True)
    for name, value in {"look": {}, "lights": [raster.Light((0, 1, -1))], "up": "x"}.items():
        setattr(kernel.scene, name, value)
        kernel.sent.clear()
        kernel.rest()
        assert kernel.pictures(), name


def test_only_the_parts_of_the_overlay_that_changed_are_sent(start):
    kernel = start(refine=1)
    kernel.rest()
    kernel.sent.clear()
    kernel.session.handle(Act("help"))
    kernel.rest()
    (message, files), *_ = kernel.sent
    assert not files and message["pieces"][0] == 0 and "Controls" in str(message["pieces"][-1])


def test_a_browser_that_falls_behind_misses_frames_and_ends_with_a_sharp_one(start):
    kernel = start(refine=1)
    kernel.rest()
    kernel.answers = False
    kernel.session.handle(Act("play_orbit"))
    kernel.until(lambda: kernel.channel._link.wait(time.perf_counter()) > 5)
    count, stalled = len(kernel.sent), time.monotonic()
    kernel.until(lambda: time.monotonic() > stalled + 0.3)
    assert len(kernel.sent) == count
    kernel.session.handle(Act("pause"))
    kernel.answers = True
    kernel.rest()
    assert kernel.view.picture.shot.same_picture(kernel.state.shot())
    assert np.array_equal(kernel.pictures()[-1], kernel.view.picture.frame.color[..., :3])


@pytest.mark.parametrize("by_subshell", [False, True])
def test_a_busy_cell_waits_for_answers_only_if_it_could_hear_them(start, by_subshell):
    kernel = start(refine=1)
    kernel.rest()
    kernel.answers, hiding = False, [{"kind": "hidden", "id": "one"}]
    if by_subshell:
        (thread := threading.Thread(target=kernel.channel.receive, args=[hiding])).start()
        thread.join()
    else:
        kernel.channel.receive(hiding)
    kernel.sent.clear()
    kernel.step(is_in_cell=True)
    assert ["pieces" in message for message, _ in kernel.sent] == [True] * (not by_subshell)
