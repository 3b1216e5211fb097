"""What front ends other than the window rely on."""

import math
import threading

import numpy as np

import raster
from tests.viewer.interaction.fixtures import written
from viewer.interaction import events
from viewer.interaction.metrics import Metrics
from viewer.interaction.reporter import Reporter
from viewer.interaction.view_model import Polygon, Text

CELLS = Metrics((2, 4), in_cells=True, measure=lambda words, _: len(words))


def as_lines(user):
    columns, rows = CELLS.in_units(user.state.window)
    lines = [[" "] * columns for _ in range(rows)]
    for piece in user.shown.pieces:
        for mark in piece.block.marks:
            box = mark.box.moved(piece.left, piece.top)
            assert not isinstance(mark, Polygon) and min(box) >= 0 and box.right <= columns and box.bottom <= rows
            for line in lines[box.top : box.bottom]:
                line[box.left : box.right] = mark.words if isinstance(mark, Text) else " " * box.width
    return ["".join(line) for line in lines]


def test_the_overlay_fits_a_grid_of_cells_and_can_be_clicked_there(cubes):
    cubes.send(events.Resize((160, 96), CELLS), events.Act("tree"))
    row = next(index for index, line in enumerate(as_lines(cubes)) if "▾ right" in line)
    cubes.click((20, 4 * row + 1))
    assert as_lines(cubes)[0].rstrip().endswith("grid -> right")
    cubes.press("x", "ctrl+q")
    assert any("Don't save" in line for line in as_lines(cubes))
    cubes.click(cubes.spot("answer", "cancel"))
    cubes.click(cubes.spot("action", "help"))
    assert any("move along the path" in line for line in as_lines(cubes))


def test_a_key_with_no_release_moves_the_view_for_a_moment(cubes):
    eyes = [cubes.state.camera.eye]
    cubes.send(events.KeyDown("left", brief=True))
    for _ in range(2):
        cubes.wait(1)
        eyes.append(cubes.state.camera.eye)
    assert not np.allclose(eyes[0], eyes[1]) and np.array_equal(eyes[1], eyes[2])


def test_words_go_to_the_reporter_and_nowhere_else(open_files, folder, capsys):
    reporter, heard = Reporter(), []
    reporter.answer = reporter.say = heard.append
    user = open_files(written(folder, "fourcubes"), reporter=reporter)
    user.pick("left", "leftright")
    user.press("ctrl+s")
    assert heard[-2:] == ["grid -> left -> leftright", "saved fourcubes-1.scene"] and capsys.readouterr() == ("", "")


def test_a_programs_own_scene_is_followed_and_needs_no_steps_at_rest(open_files, folder):
    scene, woken = raster.load(written(folder, "fourcubes")), threading.Event()
    user = open_files(scene=scene)
    user.state.jobs.wake = woken.set
    user.pick("left", "leftright")
    before = user.picture()
    scene.remove(scene.find("left"))
    assert not np.array_equal(user.picture(), before) and user.selected == ("grid",) and woken.is_set()
    user.press("]", "x")
    user.wait(4, 0.25)
    assert user.session.patience(user.now) == math.inf
    user.press("ctrl+q")
    assert not user.state.running
