import numpy as np
import pytest

from raster.camera.framing import FILL
from tests.viewer.interaction.fixtures import written
from viewer.interaction import events
from viewer.paths import MODELS


@pytest.mark.parametrize(
    ("key", "axis", "sign"), [("w", 2, -1), ("s", 2, 1), ("a", 0, -1), ("d", 0, 1), ("e", None, 1), ("q", None, -1)]
)
def test_flying_moves_the_camera_whatever_is_selected(cubes, key, axis, sign):
    cubes.pick("top", "topbottom")
    start = cubes.state.camera
    cubes.hold(key, 0.5, 0.25)
    direction = sign * (np.array([0, 1, 0]) if axis is None else start.axes[axis])
    expected = 0.5 * cubes.state.settings.window.fly_speed * start.height * direction
    assert np.allclose(cubes.state.camera.eye - start.eye, expected, atol=0.01)
    assert np.allclose(cubes.state.camera.axes, start.axes)
    assert not cubes.unsaved


def test_held_keys_go_by_time_and_not_by_frames_and_shift_is_faster(open_files, folder):
    def flown(key, step):
        user = open_files(written(folder, "fourcubes"))
        start = user.state.camera.eye
        user.hold(key, 0.4, step)
        return np.linalg.norm(user.state.camera.eye - start)

    assert flown("d", 0.2) == pytest.approx(flown("d", 0.02), rel=0.01)
    assert flown("shift+d", 0.2) == pytest.approx(3 * flown("d", 0.2), rel=0.01)


def test_speed_suits_the_scenes_size(open_files, folder):
    pictures = []
    for size in (1e-4, 1e5):
        (folder / "a.scene").write_text(f"cube box 1 0 0 group all scale {size} {size} {size} box")
        user = open_files(folder / "a.scene")
        user.send(events.Resize((64, 64)))
        user.hold("w", 0.5, 0.25)
        pictures.append(user.project(user.corners("box")))
    assert np.allclose(*pictures)


def test_a_tap_between_two_frames_still_moves(cubes):
    eye = cubes.state.camera.eye
    cubes.press("left")
    cubes.wait(0.5)
    assert not np.allclose(cubes.state.camera.eye, eye)


def test_ctrl_s_never_flies_and_losing_focus_lets_go_of_keys(cubes):
    eye = cubes.state.camera.eye
    cubes.hold("ctrl+s", 0.2)
    assert np.array_equal(cubes.state.camera.eye, eye)
    cubes.send(events.KeyDown("w"), events.FocusLost())
    cubes.wait(1, 0.25)
    stopped = cubes.state.camera.eye
    cubes.wait(0.5, 0.25)
    assert np.array_equal(cubes.state.camera.eye, stopped)


def test_arrows_orbit_without_tipping_over_and_ctrl_arrows_look(cubes):
    start = cubes.state.camera
    cubes.hold("up", 3, 0.25)
    above = cubes.state.camera
    assert np.allclose(above.eye / start.distance, (0, 1, 0), atol=1e-3)
    assert np.allclose(above.axes[0], start.axes[0]) and np.allclose(above.target, start.target)
    cubes.press("home")
    cubes.wait(0.5, 0.25)
    cubes.hold("ctrl+right", 0.25, 0.25)
    assert np.allclose(cubes.state.camera.eye, start.eye)
    assert cubes.project(start.target)[0] < 100


def test_plus_and_minus_zoom_past_the_files_far_plane(cubes):
    start = cubes.state.camera.distance
    cubes.hold("-", 1, 0.25)
    assert cubes.state.camera.distance == pytest.approx(3 * start, rel=0.01)
    assert len(np.unique(cubes.picture().reshape(-1, 4), axis=0)) > 2
    cubes.hold("+", 1, 0.25)
    assert cubes.state.camera.distance == pytest.approx(start, rel=0.01)


@pytest.mark.parametrize("orthographic", [False, True])
def test_the_wheel_zooms_toward_the_cursor_and_never_through_the_surface(user, orthographic):
    user.press(*["5"] * orthographic)
    user.wait(0.5, 0.25)
    user.pick("top", "topbottom")
    cursor, height = user.state.cursor, user.state.camera.height
    point = user.state.shot().pick(cursor, window=1)[0].position
    for _ in range(3):
        user.send(events.Wheel(1))
        user.wait(0.05)
        assert np.allclose(user.project(point), np.add(cursor, 0.5), atol=0.05)
    user.wait(0.3)
    assert user.state.camera.height == pytest.approx(height / 1.2**3)
    user.send(*[events.Wheel(10)] * 3)
    user.wait(0.3)
    assert user.state.shot().pick(cursor, window=1)[0].path[-2:] == ("top", "topbottom")


@pytest.mark.parametrize(("key", "backward"), [("1", (0, 0, 1)), ("3", (1, 0, 0)), ("7", (0, 1, 0)), ("9", (1, 1, 1))])
def test_named_views_are_reached_by_easing_round_the_target(cubes, key, backward):
    cubes.hold("-", 0.5, 0.25)
    start = cubes.state.camera
    cubes.press(key)
    eyes = [start.eye]
    for _ in range(10):
        cubes.wait(0.05)
        eyes.append(cubes.state.camera.eye)
    steps = np.linalg.norm(np.diff(eyes, axis=0), axis=1)
    assert 0 < steps[0] < steps[4] / 2 and steps[8] < steps[4] / 2
    assert np.allclose(np.linalg.norm(eyes, axis=1), start.distance)
    assert np.allclose(cubes.state.camera.axes[2], backward / np.linalg.norm(backward))


def test_five_switches_projection_and_keeps_the_size(cubes):
    start = cubes.state.camera
    for orthographic in (True, False):
        cubes.press("5")
        for _ in range(5):
            cubes.wait(0.1, 0.1)
            assert cubes.state.camera.height == pytest.approx(start.height)
        assert cubes.state.camera.is_orthographic == orthographic
    assert cubes.state.camera.fov == pytest.approx(30)


def test_f_frames_the_selection(user):
    user.pick("left", "leftright")
    axes = user.state.camera.axes
    user.press("f")
    user.wait(0.5, 0.25)
    assert np.abs(user.project(user.corners("left", "leftright")) - 150).max() == pytest.approx(150 * FILL, abs=0.5)
    assert np.allclose(user.state.camera.axes, axes)


def test_mouse_look_turns_the_eye_until_escape(cubes):
    start = cubes.state.camera
    cubes.press("l")
    cubes.send(events.MouseMove((0, 0), (50, 30)))
    x, y = cubes.project(start.target)
    assert x < 130 and y < 140 and np.array_equal(cubes.state.camera.eye, start.eye)
    cubes.press("esc")
    cubes.send(events.MouseMove((0, 0), (50, 30)))
    assert np.allclose(cubes.project(start.target), (x, y))


def test_o_orbits_about_the_selection_and_space_pauses(user):
    user.pick("top", "topbottom")
    start, pixel = user.state.camera.eye, user.pixel("top", "topbottom")
    user.press("o")
    user.wait(1.5, 0.25)
    assert np.allclose(user.pixel("top", "topbottom"), pixel, atol=1)
    user.press("space")
    paused = user.state.camera.eye
    user.wait(0.5, 0.25)
    assert np.array_equal(user.state.camera.eye, paused) and np.linalg.norm(paused - start) > 5
    user.press("o")
    user.wait(0.5, 0.25)
    assert np.allclose(user.state.camera.eye, start)


def test_b_drives_by_and_z_dolly_zooms_until_the_user_steers(cubes):
    start = cubes.state.camera
    cubes.press("b")
    cubes.wait(1, 0.25)
    assert np.allclose(cubes.state.camera.axes, start.axes) and cubes.project(start.target)[0] < 100
    cubes.press("esc", "z")
    cubes.wait(1, 0.25)
    assert cubes.state.camera.fov < 20 and cubes.state.camera.height == pytest.approx(start.height)
    cubes.hold("a", 0.1)
    assert cubes.state.view.playback is None


def test_t_spins_only_the_selection_and_is_no_edit(user):
    user.pick("left", "leftright")
    before, other = user.corners("left", "leftright"), user.corners("right", "leftright")
    user.press("t")
    user.wait(3, 0.25)
    centre = before.mean(axis=0)
    assert np.allclose(user.corners("left", "leftright"), centre + (before - centre) * (-1, 1, -1))
    assert np.array_equal(user.corners("right", "leftright"), other) and not user.unsaved
    user.press("t")
    assert np.array_equal(user.corners("left", "leftright"), before)


def test_the_command_line_can_start_a_motion_and_set_up(open_files):
    user = open_files(MODELS / "fourcubes.scene", motion="orbit", up=np.array([0.0, 0, 1]))
    height = user.state.camera.eye[2]
    user.wait(1, 0.25)
    assert user.state.view.playback.t > 0.1 and user.state.camera.eye[2] == pytest.approx(height)
