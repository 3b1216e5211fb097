import numpy as np

import raster
from viewer.interaction import events
from viewer.interaction.outline import Outline


def place(user, part, *ending):
    return user.spot(part, user.state.document.outline.tree.row(user.path(*ending)))


def large_tree():
    leaf = raster.Node("leaf")
    row = raster.Node("row", children=[leaf] * 316)
    return raster.Scene(root=raster.Node("all", children=[row] * 316)).flat().tree


def test_clicking_a_row_selects_that_instance_only_while_the_tree_is_open(user):
    user.press("tab")
    line = place(user, "name", "right", "leftright")
    user.press("tab")
    user.click(line)
    assert user.selected == ("grid",)
    user.press("tab")
    user.click(line)
    assert user.selected[-2:] == ("right", "leftright")


def test_a_switch_turns_a_node_off_and_on_and_can_be_undone(user):
    user.press("tab")
    counts = []
    for ending in (("top",), ("grid",), ("grid",)):
        user.click(place(user, "switch", *ending))
        counts.append(user.scene.summary().objects)
    assert counts == [3, 0, 3] and user.selected == ("grid",)
    user.press("ctrl+z", "ctrl+z", "ctrl+z")
    assert user.scene.summary().objects == 4


def test_a_pick_unfolds_the_tree_to_its_row(cubes):
    outline = cubes.state.document.outline
    cubes.press("tab")
    cubes.click(place(cubes, "fold", "left"))
    assert len(outline.listed) == 8
    cubes.pick("left", "leftright")
    assert len(outline.listed) == 9


def test_the_wheel_and_the_scrollbar_scroll_the_tree_and_not_the_view(cubes):
    cubes.press("tab")
    outline, eye = cubes.state.document.outline, cubes.state.view.goal.eye
    cubes.send(events.Resize((300, 140)))
    cubes.send(events.MouseMove((50, 60)), events.Wheel(-1))
    cubes.wait(0.5, 0.25)
    assert outline.first == 3 and np.array_equal(cubes.state.camera.eye, eye)
    cubes.drag(cubes.spot("scrollbar"), (0, 200))
    assert [row for row, _ in outline.lines(9)] == [5, 6, 7, 8]


def test_typing_finds_nodes_by_name_and_does_nothing_else(user):
    user.press("/")
    user.send(*(events.KeyDown(letter.lower(), typed=letter) for letter in "TRigx"))
    assert len(user.state.search.rows) == 0 and not user.unsaved
    found = []
    for key in ("backspace", "down", "down", "up"):
        user.press(key)
        found.append(user.selected[-2:])
    assert found == [("left", "leftright"), ("right", "leftright")] * 2
    user.press("enter", "x")
    assert user.state.shows_tree and not user.path("right", "leftright")[-1].visible


def test_a_search_leaves_only_its_last_match_unfolded(cubes):
    outline = cubes.state.document.outline
    outline.fold(outline.tree.depth > 0)
    cubes.press("/")
    cubes.send(*(events.KeyDown(letter, typed=letter) for letter in "topb"), events.KeyDown("down"))
    assert cubes.selected == ("grid", "bottom", "topbottom")
    assert [outline.tree.node_at(row).name for row in np.flatnonzero(~outline.folded)] == ["grid", "bottom"]


def test_a_large_tree_opens_folded_and_lists_only_what_is_in_sight():
    tree = large_tree()
    outline = Outline(tree, 31)
    assert len(tree.edge) > 100_000 and len(outline.listed) == 317
    outline.reveal(90_001)
    assert len(outline.listed) == 317 + 316
    assert 90_001 in [row for row, _ in outline.lines(9)] and len(outline.lines(9)) == 31


def test_listed_rows_are_those_with_no_folded_ancestor():
    tree, random = large_tree(), np.random.default_rng(1)
    outline = Outline(tree, 31)
    for row in random.choice(tree.levels[1], 60):
        outline.toggle_fold(row)
    assert np.array_equal(outline.listed[1:], 1 + np.flatnonzero(~outline.folded[tree.parent[1:]]))
    outline.toggle_fold(0)
    assert outline.listed.tolist() == [0]
