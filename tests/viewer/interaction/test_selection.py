import numpy as np

import raster
from tests.viewer.interaction.fixtures import written
from viewer.interaction import events

CTRL = frozenset({"ctrl"})


def test_the_root_is_selected_at_the_start_and_has_no_halo(user):
    assert user.selected == ("grid",)
    assert np.array_equal(user.picture(), raster.render(user.scene, user.state.camera, size=(300, 300)).color)


def test_a_pick_prints_the_path_and_tells_instances_apart(cubes, capsys):
    for side in ("left", "right"):
        cubes.click(cubes.pixel(side, "leftright"), "ctrl+click")
        assert cubes.selected == ("grid", side, "leftright")
        assert capsys.readouterr().out == f"grid -> {side} -> leftright\n"


def test_the_background_selects_the_root(user, capsys):
    user.pick("top", "topbottom")
    capsys.readouterr()
    user.click((3, 3), "ctrl+click")
    assert user.state.document.selection.path == user.path("grid")
    assert capsys.readouterr().out == ""


def test_a_plain_click_selects_nothing(user):
    user.click(user.pixel("top", "topbottom"))
    assert user.selected == ("grid",)


def test_the_pick_window_is_four_pixels_wide(cubes):
    cubes.send(events.Resize((400, 300)))
    cubes.press("1", "5")
    cubes.wait(0.6)
    ids = raster.render(cubes.scene, cubes.state.camera, size=(400, 300)).ids
    last = int(np.flatnonzero(ids[150] >= 0).max())
    cubes.click((last + 1, 150), "ctrl+click")
    assert cubes.selected[-1] == "leftright"
    cubes.click((last + 4, 150), "ctrl+click")
    assert cubes.selected == ("grid",)


def test_picks_print_what_is_behind_and_cycle_through_it(user, capsys):
    near, far = (user.corners(name, "topbottom").mean(axis=0) for name in ("top", "bottom"))
    user.state.view.camera = raster.Camera.perspective(near + 2 * (near - far), far, (0, 0, 1))
    chosen = []
    for _ in range(3):
        user.click((150, 150), "ctrl+click")
        chosen.append(user.selected[1])
        assert capsys.readouterr().out == "grid -> top -> topbottom\ngrid -> bottom -> topbottom\n"
    assert chosen == ["top", "bottom", "top"]


def test_angle_brackets_move_along_the_path_and_stop_at_its_ends(user):
    user.pick("top", "topbottom")
    seen = []
    for key in "<<<>>>":
        user.press(key)
        seen.append(user.selected[-1])
    assert seen == ["top", "grid", "grid", "top", "topbottom", "topbottom"]


def test_a_symbol_is_found_by_what_was_typed(cubes):
    cubes.pick("top", "topbottom")
    cubes.send(events.KeyDown(",", frozenset({"shift"}), "<"))
    assert cubes.selected[-1] == "top"
    # On a German keyboard, > is Shift and <.
    cubes.send(events.KeyDown("<", frozenset({"shift"}), ">"))
    assert cubes.selected[-1] == "topbottom"


def test_the_halo_whitens_only_the_selected_instance_and_reaches_past_it(user):
    plain = user.picture().astype(int)
    user.pick("top", "topbottom")
    change = (user.picture() - plain)[..., :3]
    assert change.min() >= -1
    corners = user.corners("top", "topbottom")
    centre = (corners.min(axis=0) + corners.max(axis=0)) / 2
    shell = user.project(centre + 1.1 * (corners - centre)).clip(0, 300)
    rows, columns = np.nonzero(change.any(axis=2))
    assert np.allclose([columns.min(), rows.min()], shell.min(axis=0), atol=2.5)
    assert np.allclose([columns.max(), rows.max()], shell.max(axis=0), atol=2.5)


def test_a_groups_halo_covers_its_subtree_and_the_root_has_none(open_files, folder):
    user = open_files(written(folder, "skewed"))
    plain = user.picture()
    user.pick("left", "leftright")
    user.press("<", "<")
    changed = (user.picture() != plain).any(axis=2)
    assert [changed[user.pixel(side, "leftright")[::-1]] for side in ("left", "right")] == [True, True]
    user.press("<")
    assert np.array_equal(user.picture(), plain)


def test_a_drag_straight_after_a_pick_moves_what_was_picked(user):
    x, y = user.pixel("top", "topbottom")
    user.send(
        events.MouseDown("mouse1", (x, y), CTRL),
        events.MouseUp("mouse1", (x, y)),
        events.MouseDown("mouse2", (x, y)),
        events.MouseUp("mouse2", (x + 20, y)),
    )
    assert np.allclose(user.pixel("top", "topbottom"), (x + 20, y), atol=1)
    assert user.unsaved


def test_escape_goes_back_to_the_root(user):
    user.pick("top", "topbottom")
    user.press("esc")
    assert user.state.document.selection.path == user.path("grid")


def test_brackets_walk_the_tree_without_a_mouse(cubes):
    cubes.press("]", "]")
    assert cubes.selected == ("grid", "left", "leftright")
    cubes.press("[", "[", "[")
    assert cubes.selected == ("grid", "bottom", "topbottom")
