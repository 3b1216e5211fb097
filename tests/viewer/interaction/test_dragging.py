import numpy as np
import pytest

from raster.camera.transforms import rotate
from viewer.interaction import events, history

PART = ("left", "leftright")


def middle(corners):
    return (corners.min(axis=0) + corners.max(axis=0)) / 2


def edited(user):
    return [edge for edge in user.scene.flat().tree.edges if not np.array_equal(edge.transform, np.eye(4))]


@pytest.mark.parametrize("how", ["shift+drag", "middle drag"])
@pytest.mark.parametrize("orthographic", [False, True])
def test_a_moved_part_stays_with_the_cursor(user, how, orthographic):
    user.press(*["5"] * orthographic)
    user.wait(0.5, 0.25)
    user.pick(*PART)
    before, other = user.corners(*PART), user.corners("right", "leftright")
    user.drag((100, 100), (-37, 22), how)
    after = user.corners(*PART)
    assert np.allclose(user.project(middle(after)) - user.project(middle(before)), (-37, 22))
    assert np.allclose(after - before, after[0] - before[0])
    assert (after[0] - before[0]) @ user.state.camera.axes[2] == pytest.approx(0, abs=1e-9)
    assert np.array_equal(user.corners("right", "leftright"), other)


@pytest.mark.parametrize(("offset", "axis"), [((50, 0), 1), ((0, 50), 0)])
def test_a_part_turns_rigidly_about_the_screens_axes(user, offset, axis):
    user.pick(*PART)
    before = user.corners(*PART)
    user.drag((100, 100), offset)
    turn = rotate(50 * user.state.settings.window.drag_speed, user.state.camera.axes[axis])[:3, :3]
    assert np.allclose(user.corners(*PART), middle(before) + (before - middle(before)) @ turn.T)


def test_a_part_scales_evenly_about_its_centre(user):
    user.pick(*PART)
    before = user.corners(*PART)
    user.drag((100, 100), (150, 0), "right drag")
    assert np.allclose(user.corners(*PART), middle(before) + 2 * (before - middle(before)))


def test_the_transform_above_the_current_node_is_the_one_edited(user):
    user.pick(*PART)
    user.press("<")
    user.drag((100, 100), (30, 10))
    assert edited(user) == [user.path("left")[-1]]


def test_a_drag_shows_at_once_and_is_composed_only_on_release(user):
    user.pick(*PART)
    plain, before = user.picture(), user.corners(*PART)
    user.drag((100, 100), (30, 0), "middle drag", release=False)
    shown = user.picture()
    assert not np.array_equal(shown, plain)
    assert not np.allclose(user.corners(*PART), before)
    assert edited(user) == [] and not user.unsaved
    user.send(events.MouseUp("mouse2", (130, 100)))
    assert np.array_equal(user.picture(), shown)
    assert user.unsaved


def test_the_route_of_a_drag_makes_no_difference(user):
    user.pick(*PART)
    edge = user.path(*PART)[-1]
    user.drag((100, 100), (40, -25), steps=1)
    direct = edge.transform
    user.press("r")
    user.drag((100, 100), (-90, 70), steps=30, release=False)
    user.send(events.MouseUp("mouse1", (140, 75)))
    assert np.array_equal(edge.transform, direct)


def test_drags_add_up_until_r_resets_only_that_transform(user):
    user.pick(*PART)
    start = np.array(user.pixel(*PART))
    for key in (">", ">", "<"):
        user.press(key)
        user.drag((100, 100), (-10, 0), "middle drag")
    assert np.allclose(user.pixel(*PART), start - (30, 0), atol=1)
    user.press(">", "r")
    assert edited(user) == [user.path("left")[-1]]


@pytest.mark.parametrize("stop", [events.KeyDown("esc"), events.FocusLost()])
@pytest.mark.parametrize("on_part", [True, False])
def test_a_cancelled_drag_changes_nothing(user, stop, on_part):
    if on_part:
        user.pick(*PART)
    before, selected = user.picture(), user.selected
    user.drag((100, 100), (40, 30), release=False)
    user.send(stop, events.MouseMove((160, 160)), events.MouseUp("mouse1", (160, 160)))
    assert np.array_equal(user.picture(), before)
    assert user.selected == selected and not user.unsaved


def test_a_slip_during_a_click_is_no_edit(cubes):
    cubes.pick(*PART)
    cubes.drag((100, 100), (1, 1))
    assert not cubes.unsaved


def test_at_the_root_drags_move_the_view_and_r_resets_it(user):
    start, picture = user.state.camera, user.picture()
    user.drag((100, 100), (50, 0))
    orbited = user.state.camera
    assert np.allclose(orbited.eye, rotate(-20, (0, 1, 0))[:3, :3] @ start.eye)
    user.drag((100, 100), (20, -10), "shift+drag")
    assert np.allclose(user.project(start.target), (170, 140))
    user.drag((100, 100), (150, 0), "right drag")
    assert user.state.camera.distance == pytest.approx(start.distance / 2)
    assert edited(user) == [] and not user.unsaved
    user.press("r")
    assert np.array_equal(user.picture(), picture)


def test_a_part_under_a_flattened_ancestor_is_refused_by_name(open_files, folder):
    (folder / "flat.scene").write_text("cube box 1 0 0  group sheet scale 1 1 0 box  group all sheet")
    user = open_files(folder / "flat.scene")
    user.press("[")
    user.drag((100, 100), (30, 0))
    assert "box cannot be moved" in user.said
    assert not user.unsaved


def test_every_kind_of_edit_is_undone_and_redone(user):
    user.pick(*PART)
    pictures = [user.picture()]
    for how in ("drag", "middle drag", "right drag", "r", "x"):
        user.drag((100, 100), (25, 5), how) if "drag" in how else user.press(how)
        pictures.append(user.picture())
    for expected in pictures[-2::-1]:
        user.press("ctrl+z")
        assert np.array_equal(user.picture(), expected)
    assert not user.unsaved
    user.press("ctrl+z")
    assert "Nothing to undo" in user.said
    for expected in pictures[1:]:
        user.press("ctrl+y")
        assert np.array_equal(user.picture(), expected)


def test_a_new_edit_ends_redo(cubes):
    cubes.pick(*PART)
    cubes.press("x", "ctrl+z")
    cubes.drag((100, 100), (20, 0))
    cubes.press("ctrl+y")
    assert cubes.path(*PART)[-1].visible


def test_edits_too_old_to_undo_still_count_as_unsaved(cubes, monkeypatch):
    monkeypatch.setattr(history, "_MOST_EDITS", 2)
    cubes.pick(*PART)
    cubes.press("x", "x", "x", "ctrl+z", "ctrl+z", "ctrl+z")
    assert not cubes.path(*PART)[-1].visible
    assert cubes.unsaved


def test_a_hidden_part_cannot_be_picked_and_drags_then_move_the_view(cubes):
    cubes.pick(*PART)
    eye = cubes.state.camera.eye
    cubes.press("x")
    cubes.drag((100, 100), (5, 0))
    assert edited(cubes) == [] and not np.allclose(cubes.state.camera.eye, eye)
    cubes.click(cubes.pixel(*PART), "ctrl+click")
    assert cubes.selected == ("grid",)
