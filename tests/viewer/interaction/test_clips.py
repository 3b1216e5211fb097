"""The timeline, and editing what moves."""

import numpy as np
import pytest

import raster
from raster.scene.clips import Channel, Clip
from tests.viewer.interaction.test_arcade import CUBE
from viewer.interaction import events
from viewer.interaction.navigation import shows_all


@pytest.fixture
def user(open_files):
    """A cube that slides along x at one unit a second; or, in the second clip, far up."""
    scene = raster.Scene()
    cube = scene.add(CUBE, name="cube")
    ends = {"slide": (2, 0, 0), "rise": (0, 20, 0)}
    scene.clips = [Clip(name, [Channel(cube, "translation", [0, 2], [(0, 0, 0), end])]) for name, end in ends.items()]
    user = open_files(scene=scene)
    user.send(events.Resize((700, 200)))
    user.press("home")
    user.place = lambda: user.corners("cube").min(axis=0)
    return user


def test_the_first_clip_plays_and_keys_pause_step_and_speed_it(user):
    start = user.place()[0]
    user.wait(0.5, 0.25)
    assert user.place()[0] == pytest.approx(start + 0.5)
    user.press("shift+k", "shift+k")
    user.wait(1, 0.25)
    assert user.place()[0] == pytest.approx(start + 0.5)
    user.press("space", "k", "k", "j")
    user.wait(0.5, 0.25)
    assert user.place()[0] == pytest.approx((round(30 * (start + 0.5)) + 1) / 30)


def test_the_timeline_scrubs_and_its_buttons_work(user):
    middle = user.spot("timeline")
    user.drag((middle[0] - 50, middle[1]), (50, 40), release=False)
    user.wait(0.5, 0.25)
    assert user.place()[0] == pytest.approx(1, abs=0.02)
    user.send(events.MouseMove((5000, 0)))
    assert user.place()[0] == pytest.approx(2)
    user.send(events.MouseUp("mouse1", (5000, 0)))
    user.click(user.spot("action", "play_clip"))
    assert user.state.document.player.paused


def test_the_next_clip_is_kept_in_sight_and_the_last_is_the_rest_pose(user):
    user.wait(0.5, 0.25)
    user.press("shift+p")
    user.wait(1.75, 0.25)
    assert user.place() == pytest.approx((0, 17.5, 0))
    assert shows_all(user.state.camera, user.state.posed().support, user.state.size)
    user.press("shift+p")
    user.wait(0.5, 0.25)
    assert not user.place().any() and "No clip" in user.words


def test_a_moving_part_is_dragged_undone_and_saved_with_its_clip(open_files, folder):
    (file := folder / "lift.scene").write_text("cube box .8 .2 .2  group lift bob 4 0 1 0 box  group all lift")
    user = open_files(file)
    user.send(events.Resize((300, 300)))
    user.wait(0.5, 0.25)
    user.press("]")
    before, pixel = user.corners("box"), user.pixel("box")
    user.drag(pixel, (40, 0), "shift+drag", release=False)
    user.wait(0.5, 0.25)
    user.send(events.MouseUp("mouse1", (pixel[0] + 40, pixel[1])))
    user.press("space")
    moved = user.corners("box")
    assert user.pixel("box") == pytest.approx((pixel[0] + 40, pixel[1]), abs=1)
    user.press("ctrl+z")
    assert np.allclose(user.corners("box"), before)
    user.press("ctrl+y", "ctrl+s")
    saved = raster.load("lift-1.scene")
    saved.pose(0, user.state.document.player.elapsed)
    assert saved.bounds() == pytest.approx(np.array([moved.min(axis=0), moved.max(axis=0)]))
