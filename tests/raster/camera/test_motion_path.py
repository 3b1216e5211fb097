import random

import numpy as np
import pytest

import raster
from raster.camera.motions import make_motion

CAMERA = raster.Camera.perspective((0, 0, 5), (0, 0, 0))
SQUARE = """version = 1
loop = true
[[key]]
time = 0
eye = [4, 1, 4]
target = [0, 0, 0]
[[key]]
time = 1
eye = [-4, 1, 4]
fov = 50
[[key]]
time = 4
eye = [-4, 1, -4]
target = [0, 1, 0]
[[key]]
time = 6
eye = [4, 1, -4]
"""


@pytest.fixture
def path_of(tmp_path):
    def make(text, camera=CAMERA, from_camera=False):
        (tmp_path / "a.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return make_motion(str(tmp_path / "a.toml"), camera, from_camera=from_camera)

    return make


def test_passes_each_key_at_its_time_and_holds_what_a_key_leaves_out(path_of):
    motion = path_of(SQUARE)
    keys = [motion(time / 8).camera for time in (0, 1, 4, 6)]
    assert np.allclose([key.eye for key in keys], [[4, 1, 4], [-4, 1, 4], [-4, 1, -4], [4, 1, -4]])
    assert np.allclose([key.target for key in keys], [[0, 0, 0], [0, 0, 0], [0, 1, 0], [0, 1, 0]])
    assert [key.fov for key in keys] == pytest.approx([30, 50, 50, 50])
    assert motion(0.06).camera.target.tolist() == [0, 0, 0]


@pytest.mark.parametrize("loop", ["true", "false"])
def test_position_and_direction_have_no_kink_even_where_the_loop_closes(path_of, loop):
    motion = path_of(SQUARE.replace("true", loop))
    cameras = [motion(step / 1200).camera for step in range(1200)]
    for track in (np.array([camera.eye for camera in cameras]), np.array([camera.axes[2] for camera in cameras])):
        velocity = track - np.roll(track, 1, axis=0)
        assert np.abs(velocity - np.roll(velocity, 1, axis=0)).max() < 0.08 * np.abs(velocity).max()


def test_an_open_path_goes_there_and_back(path_of):
    motion = path_of("[[key]]\neye = [0, 0, 9]\n[[key]]\neye = [0, 0, 3]")
    assert [motion(t).camera.eye[2] for t in (0, 0.25, 0.5, 0.75)] == pytest.approx([9, 6, 3, 6])


def test_a_given_camera_leads_in(path_of):
    motion = path_of(SQUARE, from_camera=True)
    assert motion(0).camera.eye.tolist() == [0, 0, 5]
    assert motion(0.2).camera.eye == pytest.approx([4, 1, 4])


@pytest.mark.parametrize("scale", [1e-4, 1, 1e6])
def test_relative_keys_suit_any_size(path_of, scale):
    camera = raster.Camera.perspective((0, 0, 5 * scale), (0, 0, 0))
    motion = path_of("[[key]]\n[[key]]\nturn = 90\ntilt = 30\ndistance = 0.4", camera)
    assert motion(0).camera.eye.tolist() == camera.eye.tolist()
    assert motion(0.5).camera.eye / scale == pytest.approx([3**0.5, 1, 0], abs=1e-9)


@pytest.mark.parametrize("last", ["", "[[key]]\nturn = 360"])
def test_a_loop_of_turns_keeps_going_the_same_way(path_of, last):
    motion = path_of(f"loop = true\n[[key]]\n[[key]]\nturn = 120\n[[key]]\nturn = 240\n{last}")
    for t in (0.1, 0.5, 0.9):
        assert motion(t).camera.eye == pytest.approx(make_motion("orbit", CAMERA)(t).camera.eye, abs=1e-9)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff# A path\n\n" + text,
        lambda text: text.replace("eye", "Eye").replace("key", "KEY"),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace("version = 1", 'version = "1"'),
    ],
)
def test_reads_the_file_as_people_save_it(path_of, change):
    assert path_of(change(SQUARE))(0.4).camera.eye.tolist() == path_of(SQUARE)(0.4).camera.eye.tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", r"at least one \[\[key\]\]"),
        ("version = 2\nwobble = 1", "version 2 of the path format"),
        ("[[key]]\ntargte = [0, 0, 0]", "key 1 has no 'targte'; did you mean 'target'"),
        ("[[key]]\neye = [0, 0]", "key 1: eye is three numbers"),
        ("[[key]]\neye = [0, 0, nan]", "key 1: eye is three numbers"),
        ("[[key]]\nfov = 180", "fov is a number above 0 and below 180"),
        ("[[key]]\ntime = 1\n[[key]]\ntime = 1", "key 2: its time, 1, must be later"),
        ("[[key]]\ntime = 1\n[[key]]", "every key a time, or none"),
        ("[[key]]\neye = [0, 0, 0]", "key 1: .*same point"),
        ("[[key]]\nfov = 4,5", "line 2"),
        (SQUARE.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_mistake_is_named(path_of, text, message):
    with pytest.raises(raster.FormatError, match=f"a.toml: .*{message}"):
        path_of(text)


def test_a_damaged_file_gives_a_path_or_a_format_error(path_of):
    chance = random.Random(0)
    outcomes = set()
    for _ in range(300):
        at = chance.randrange(len(SQUARE))
        text = SQUARE[:at] + chance.choice(["", "-", "e99", "0", "[", "\n", '"']) + SQUARE[at + chance.randrange(3) :]
        try:
            outcomes.add(bool(np.isfinite(path_of(text)(chance.random()).camera.view_matrix).all()))
        except raster.FormatError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
