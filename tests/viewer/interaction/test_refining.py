"""A view at rest gets better by itself."""

import shlex
import threading

import numpy as np
import pytest

from raster.pipeline.refinement import Refinement
from tests.viewer.interaction.fixtures import written
from tests.viewer.interaction.test_capture import read
from viewer import cli
from viewer.interaction import events
from viewer.settings import load_settings


@pytest.fixture
def resting(open_files, folder):
    return open_files(written(folder, "skewed"), refine_passes=5)


def at_rest(user):
    user.wait(0.5, 0.5)  # a frame that had to compile is first drawn again
    return user.picture()


def test_a_view_at_rest_becomes_what_refine_gives_and_then_goes_idle(resting, capsys):
    live = resting.state.painter.picture.frame.color.copy()
    refined = at_rest(resting)
    assert resting.state.painter.picture.passes == 5 and not np.array_equal(refined, live)
    resting.press("c", "f12")
    assert cli.main(shlex.split(capsys.readouterr().out)[1:]) == 0
    assert np.array_equal(read("view.png"), refined) and np.array_equal(read("skewed-1.png"), refined)
    resting.pick("top", "topbottom")
    at_rest(resting)
    resting.press("f12")
    assert np.array_equal(read("skewed-2.png"), refined)
    picture = resting.state.painter.picture
    resting.wait(12, 0.25)
    assert resting.state.painter.picture is picture and resting.session.patience(resting.now) >= 0.25


def test_a_new_frame_does_not_wait_for_a_pass_which_is_then_dropped(resting, monkeypatch):
    gate, step, painter, jobs = threading.Event(), Refinement.step, resting.state.painter, resting.state.jobs
    steps = []
    monkeypatch.setattr(Refinement, "step", lambda self: gate.wait(30) and (steps.append(self) or step(self)))
    try:
        while not jobs.busy("refine"):
            resting.now += 0.1
            resting.tick()
        resting.session.handle(events.KeyDown("f2"))
        while not painter.picture.shot.options.edges:
            resting.tick()
        assert jobs.busy("refine") and not steps
    finally:
        gate.set()
    resting.settle()
    assert len(steps) == 1 and painter.picture.shot.options.edges and not painter.picture.passes


def test_the_refine_option_sets_the_passes_at_rest_and_leaves_moving_frames_quick(open_files, folder):
    file = written(folder, "skewed")
    plain, user = open_files(file), open_files(file, settings=load_settings().with_flags({"refine": 3}))
    live = plain.picture()
    assert np.array_equal(user.state.painter.picture.frame.color, live)
    assert not np.array_equal(at_rest(user), live) and user.state.painter.picture.passes == 3
    user.press("f10")
    assert np.array_equal(user.picture(), live)


def test_nothing_is_refined_while_it_moves_or_in_a_shading_that_cannot_be(resting):
    resting.press("o")
    resting.wait(1, 0.1)
    assert not resting.state.painter.picture.passes
    resting.press("space")
    resting.state.looks["shading"] = "ids"
    resting.wait(3, 0.25)
    assert resting.state.painter.progress is None and not resting.state.painter.picture.passes
