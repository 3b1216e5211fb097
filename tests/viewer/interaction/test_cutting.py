"""Sections, exploded views and the print check, as a user works them."""

import numpy as np
import pytest

from viewer.interaction import events


def section(user):
    return user.state.options().section


def test_u_cuts_along_each_axis_toward_the_eye_and_then_not_at_all(cubes):
    whole, seen = cubes.picture(), []
    for _ in range(4):
        cubes.press("u")
        seen.append(section(cubes))
    assert seen[0] == "-z=0"
    assert sorted(text.strip("-=0") for text in seen) == ["", "x", "y", "z"]
    assert np.array_equal(cubes.picture(), whole)


def test_keys_and_the_slider_move_the_plane_and_picks_follow(cubes):
    cubes.press("u", "(")
    low, high = cubes.scene.bounds()[:, 2]
    assert float(section(cubes)[3:]) == pytest.approx(0.02 * (high - low))
    cubes.press("alt+u")
    assert section(cubes).startswith("z=0.0")
    cubes.press("alt+u")
    cubes.drag(cubes.spot("section"), (20, 0))
    place = float(section(cubes)[3:])
    assert 0.05 * high < place < high
    assert cubes.state.shot().pick(cubes.pixel("left", "leftright"), 1)[0].position[2] == pytest.approx(place, abs=1e-3)
    assert f"z = {place:.5g}" in cubes.words


def test_a_dragged_plane_keeps_up_with_the_cursor(cubes):
    cubes.state.looks["section"] = "x=0"
    start = cubes.project([(0, 0, 0)])[0]
    cubes.drag(tuple(map(int, start)), (30, 0), "alt+drag")
    assert cubes.project([(float(section(cubes)[2:]), 0, 0)])[0][0] - start[0] == pytest.approx(30, abs=2)


def test_a_section_starts_just_under_the_face_at_the_cursor(cubes):
    cubes.send(events.MouseMove(cubes.pixel("left", "leftright")))
    cubes.press("shift+u")
    assert section(cubes).startswith("-z=")
    assert 0 < float(section(cubes)[3:]) - cubes.scene.bounds()[0, 2] < 1e-3


def test_exploding_moves_the_parts_and_edits_nothing(cubes):
    cubes.press("home", "6")
    cubes.wait(1)
    assert np.ptp(cubes.state.posed().bounds(), axis=0)[0] > 1.5 * np.ptp(cubes.scene.bounds(), axis=0)[0]
    cubes.drag(cubes.spot("explode"), (-500, 0))
    assert cubes.state.options().explode < 0.01
    assert not cubes.unsaved


def test_the_explosion_plays_out_and_back(cubes):
    cubes.press("alt+6")
    amounts = []
    for _ in range(8):
        amounts.append(cubes.state.shot().options.explode)
        cubes.wait(cubes.state.settings.window.motion_seconds / 8, step=0.25)
    assert amounts[0] == 0
    assert max(amounts) == 1
    assert amounts[-1] < 0.5


@pytest.mark.parametrize("key", ["2", "4", "8"])
def test_xray_outlines_and_the_print_check_switch_on_and_off(cubes, key):
    plain = cubes.picture()
    cubes.press(key)
    assert (cubes.picture() != plain).any()
    cubes.press(key)
    assert np.array_equal(cubes.picture(), plain)


def test_the_print_check_gives_its_verdict_in_the_overlay(cubes):
    cubes.press("8")
    cubes.wait(0.2)
    assert "Watertight, 4 shells" in cubes.words
