import shlex
import threading

import numpy as np
import pytest
from PIL import Image, ImageSequence

import raster
from raster.options import SHADINGS
from tests.viewer.interaction.fixtures import written
from viewer import cli
from viewer.interaction import capture, events


def read(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGBA"))


def gif(path):
    with Image.open(path) as image:
        frames = [(np.asarray(one.convert("RGBA")), one.info["duration"]) for one in ImageSequence.Iterator(image)]
    return [frame.astype(int) for frame, _ in frames], sum(duration for _, duration in frames)


def test_screenshots_get_fresh_names_and_leave_out_the_halo(cubes):
    plain = cubes.picture()
    cubes.pick("top", "topbottom")
    cubes.send(events.KeyDown("f12"), events.KeyDown("f12"))
    assert "fourcubes-2.png" in cubes.said
    assert all(np.array_equal(read(f"fourcubes-{number}.png"), plain) for number in (1, 2))


@pytest.mark.parametrize("keys", [(), ("5", "7", "m", "f2", "f3", "f7")])
def test_the_printed_command_reproduces_the_view(user, capsys, keys):
    user.press(*keys)
    user.wait(0.5, 0.25)
    user.drag((100, 100), (33, -21))
    user.send(events.Resize((211, 170)))
    user.press("c")
    words = shlex.split(capsys.readouterr().out)
    assert cli.main(words[1:]) == 0
    assert np.array_equal(read(words[-1]), user.picture())


def test_the_printed_command_holds_whatever_the_settings_and_the_last_save_say(open_files, folder, capsys):
    (folder / "settings.toml").write_text("[render]\nedges = true")
    user = open_files(written(folder, "fourcubes"))
    for keys in (("f2",), ("f3", "ctrl+s", "f3")):
        user.press(*keys, "c")
        assert cli.main(shlex.split(capsys.readouterr().out)[1:]) == 0
        assert np.array_equal(read("view.png"), user.picture())


def test_g_records_one_whole_loop_of_the_playing_motion(cubes):
    cubes.send(events.Resize((64, 48)))
    first = cubes.picture()
    cubes.press("o")
    cubes.wait(1, 0.25)
    cubes.press("g")
    frames, milliseconds = gif("fourcubes-1.gif")
    assert milliseconds == 6000 and len(frames) > 140
    assert np.abs(frames[0] - first).mean() < 1 < np.abs(frames[40] - first).mean()


def test_g_records_free_flight_until_pressed_again(cubes, folder):
    cubes.send(events.Resize((64, 48)))
    cubes.press("g")
    cubes.hold("right", 0.4)
    cubes.wait(0.5, 0.25)
    assert not list(folder.glob("*.gif"))
    cubes.press("g")
    frames, milliseconds = gif("fourcubes-1.gif")
    assert milliseconds == pytest.approx(400 + 1200 + 500, abs=40)
    assert np.abs(frames[-1] - cubes.picture()).mean() < 1 < np.abs(frames[0] - frames[-1]).mean()


def test_the_window_carries_on_while_a_gif_is_written(cubes, monkeypatch):
    gate, encode = threading.Event(), capture._encode
    monkeypatch.setattr(capture, "_encode", lambda *given: gate.wait() and encode(*given))
    cubes.press("g")
    before = cubes.state.painter.picture
    for key in "gm":
        cubes.session.handle(events.KeyDown(key))
    while cubes.state.painter.picture is before:
        cubes.now += 0.01
        cubes.session.step(cubes.now)
        cubes.state.jobs.wait(0.01)
    writing = len(cubes.state.writing)
    gate.set()
    cubes.settle()
    assert writing == 1 and "Saved fourcubes-1.gif" in cubes.said


def test_closing_finishes_a_recording(cubes):
    cubes.press("g")
    cubes.wait(0.2)
    cubes.send(events.Close())
    cubes.session.finish()
    assert gif("fourcubes-1.gif")[1] == pytest.approx(200, abs=40)


def test_m_steps_through_every_shading(cubes):
    for shading in (*SHADINGS[1:], SHADINGS[0]):
        cubes.press("m")
        assert np.array_equal(cubes.picture(), raster.render(cubes.scene, shading=shading, color_bar=False).color)


@pytest.mark.parametrize(
    ("key", "name"), [("f2", "edges"), ("f3", "grid"), ("f4", "shadows"), ("f5", "ground"), ("f6", "ao")]
)
def test_each_look_has_a_key(cubes, key, name):
    for on in (True, False):
        cubes.press(key)
        assert np.array_equal(cubes.picture(), raster.render(cubes.scene, **{name: on}).color)
        assert getattr(cubes.state.options(), name) == on


def test_i_explains_the_pixel_under_the_cursor_until_the_view_moves(user, capsys):
    x, y = user.pixel("top", "topbottom")
    user.send(events.MouseMove((x, y)))
    user.press("i")
    report = raster.render(user.scene, outputs=("color", "depth", "ids", "triangles")).inspect(x, y)
    assert report.path == ("grid", "top", "topbottom")
    assert capsys.readouterr().out == f"{report}\n" and user.state.inspection.text == str(report)
    user.drag((100, 100), (30, 0))
    assert user.state.inspection is None
