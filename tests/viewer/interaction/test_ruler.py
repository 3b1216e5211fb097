import numpy as np
import pytest
from PIL import Image

import raster
from tests.raster.measuring.solids import prism, stl_of, tube
from viewer.interaction import events
from viewer.interaction.metrics import Metrics
from viewer.interaction.view_model import Strokes

CENTRE, RIM, OUTSIDE = np.array([0, 0, 6.0]), np.array([3.0, 0, 6]), np.array([2.87, -4.1, 3])


@pytest.fixture
def pipe(open_files, folder):
    """Of radii 3 and 5, from z = 0 to 6."""
    (folder / "pipe.stl").write_text(stl_of(tube()))
    return open_files(folder / "pipe.stl")


@pytest.fixture
def block(open_files, folder):
    (folder / "block.stl").write_text(stl_of(prism([(0, 0), (4, 0), (4, 3), (0, 3)])))
    return open_files(folder / "block.stl")


def click(user, *points):
    for pixel in user.project(np.array(points)):
        user.click(pixel)


def shown(user):
    user.settle()
    user.settle()
    return user.words


def test_two_clicks_near_corners_give_the_exact_distance(block, capsys):
    block.press("n")
    for x, y in block.project(np.array([[0, 0, 0], [4, 3, 2]])):
        block.click((x + 2, y + 2))
    assert block.scene.marks[0].value == pytest.approx(np.sqrt(29), abs=1e-9)
    assert capsys.readouterr().out == "distance 5.3852  X 4   Y 3   Z 2\n"
    assert "5.3852" in shown(block)


def test_the_snap_shows_under_the_pointer_before_any_click(pipe):
    pipe.press("n")
    pipe.send(events.MouseMove(tuple(pipe.project(CENTRE[None])[0])))
    assert "centre" in shown(pipe)
    pipe.press("shift+n")
    assert "Ø 6" in shown(pipe) and not pipe.scene.marks
    pipe.send(events.MouseMove((150, 2)))
    assert "Ø 6" not in shown(pipe)
    click(pipe, CENTRE)
    pipe.send(events.MouseMove(tuple(np.add(pipe.project(CENTRE[None])[0], 1))))
    assert shown(pipe).count("Ø 6") == 1


def test_each_kind_is_measured_and_erased_in_turn(pipe):
    pipe.press("shift+n")
    click(pipe, OUTSIDE)
    pipe.press("shift+n")
    click(pipe, (5, 0, 6), CENTRE, (0, 5, 6))
    pipe.press("shift+n")
    click(pipe, OUTSIDE)
    pipe.press("esc")
    assert [mark.kind for mark in pipe.scene.marks] == ["diameter", "angle", "thickness"]
    assert [mark.value for mark in pipe.scene.marks] == pytest.approx([10, 90, 2], rel=0.02)
    assert "wall 2" in shown(pipe)
    pipe.press("backspace")
    assert "wall 2" not in shown(pipe) and "Ø 10" in shown(pipe)


def test_a_click_that_measures_nothing_says_why(block):
    block.press("shift+n")
    click(block, (1, 1, 2))
    assert "no circular edge" in block.said and not block.scene.marks


@pytest.mark.parametrize("keys", [("shift+n",), ("alt+n",)])
def test_marks_are_in_the_overlay_and_in_screenshots_but_not_under_it(pipe, folder, keys):
    pipe.press("alt+n", "alt+n")  # which leaves room for dimensions
    pipe.wait(0.5, 0.25)
    plain = pipe.picture().copy()
    pipe.press(*keys)
    click(pipe, RIM)
    assert np.array_equal(pipe.picture(), plain) and {"Ø 6", "10"} & set(shown(pipe))
    pipe.press("f12")
    marked = raster.render(pipe.scene, pipe.state.camera, size=pipe.state.size, dimensions=keys == ("alt+n",)).color
    saved = np.asarray(Image.open(folder / "pipe-1.png").convert("RGBA"))
    assert np.array_equal(saved, marked) and not np.array_equal(saved, plain)


def test_a_terminal_gets_characters_only(pipe):
    pipe.send(events.Resize((200, 120), Metrics((2, 4), in_cells=True, measure=lambda words, _: len(words))))
    pipe.press("shift+n")
    click(pipe, OUTSIDE)
    assert "Ø 10" in shown(pipe) and any("\u2800" < word <= "\u28ff" for word in shown(pipe))
    assert not any(isinstance(mark, Strokes) for piece in pipe.session.step(0).pieces for mark in piece.block.marks)
