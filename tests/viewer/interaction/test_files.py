import shutil
import threading
from pathlib import Path

import numpy as np
import pytest

import raster
from raster.output.atomic import fresh_name
from tests.viewer.interaction.fixtures import written
from viewer.interaction import events, saving
from viewer.paths import MODELS


def edit(user):
    user.pick("left", "leftright")
    user.drag((100, 100), (30, 20))


def title(user):
    return user.state.document.request.title


def test_a_saved_scene_reopens_as_the_same_picture(user, scene_file, open_files):
    original = scene_file.read_bytes()
    edit(user)
    user.pick("top", "topbottom")
    user.press("x", "esc", "f2", "f7")
    user.drag((100, 100), (-30, 10))
    user.press("ctrl+s")
    saved = Path(f"{scene_file.stem}-1.scene")
    assert f"Saved {saved}" in user.said and not user.unsaved
    assert np.array_equal(open_files(saved).picture(), user.picture())
    assert np.array_equal(raster.render(saved).color, user.picture())
    assert scene_file.read_bytes() == original
    assert "Reloaded" not in user.said


def test_saving_again_replaces_our_own_file_until_someone_edits_it(cubes, folder):
    edit(cubes)
    cubes.press("ctrl+s", "x", "ctrl+s")
    (saved,) = folder.glob("*.scene")
    assert raster.load(saved).summary().objects == 3
    theirs = saved.read_text() + "# mine\n"
    saved.write_text(theirs)
    cubes.press("x", "ctrl+s")
    assert saved.read_text() == theirs and len(list(folder.glob("*.scene"))) == 2


def test_two_windows_never_save_over_each_other(cubes, open_files, folder):
    cubes.press("ctrl+s")
    other = open_files(folder / "fourcubes-1.scene")
    other.pick("top", "topbottom")
    other.press("x", "ctrl+s")
    edit(cubes)
    cubes.press("ctrl+s")
    assert raster.load("fourcubes-1.scene").summary().objects == 3
    assert title(cubes) != "fourcubes-1.scene" and not cubes.unsaved


def test_undoing_past_a_save_is_unsaved(cubes):
    edit(cubes)
    cubes.press("ctrl+s", "ctrl+z")
    assert cubes.unsaved
    cubes.press("ctrl+y")
    assert not cubes.unsaved


@pytest.mark.parametrize("close", [[events.Close()], [events.KeyDown("q", frozenset({"ctrl"})), events.KeyUp("q")]])
def test_closing_asks_only_about_edits(cubes, close):
    cubes.drag((100, 100), (30, 0))
    cubes.send(*close)
    assert not cubes.state.running


@pytest.mark.parametrize(
    ("key", "runs", "saves"), [("enter", False, 1), ("n", False, 0), ("esc", True, 0), ("d", True, 0)]
)
def test_the_answers_to_closing(cubes, folder, key, runs, saves):
    edit(cubes)
    cubes.send(events.Close())
    assert cubes.state.running and "closing" in cubes.state.prompt.question
    cubes.press(key)
    assert (cubes.state.running, len(list(folder.glob("*.scene")))) == (runs, saves)


def test_a_key_that_was_already_held_answers_nothing(cubes):
    edit(cubes)
    cubes.send(events.Close(), events.KeyDown("n", repeated=True))
    assert cubes.state.prompt and cubes.state.running


def test_the_question_has_buttons(cubes):
    edit(cubes)
    cubes.send(events.Close())
    cubes.click(cubes.spot("answer", "discard"))
    assert not cubes.state.running


def test_a_failed_save_keeps_the_window_and_the_edits(cubes, monkeypatch):
    monkeypatch.setattr(saving, "fresh_name", lambda *_: Path("absent/a.scene"))
    edit(cubes)
    cubes.send(events.Close())
    cubes.press("enter")
    assert cubes.state.running and cubes.unsaved and "folder does not exist" in cubes.said
    monkeypatch.setattr(saving, "fresh_name", fresh_name)


def test_a_drop_opens_files_and_asks_first_if_it_must(cubes):
    drop = events.Drop((MODELS / "cube.dat", MODELS / "pyramid.dat"))
    edit(cubes)
    cubes.send(drop)
    cubes.press("esc")
    assert title(cubes) == "fourcubes.scene" and cubes.unsaved
    cubes.send(drop)
    cubes.press("n")
    assert title(cubes) == "cube.dat, pyramid.dat" and cubes.scene.summary().objects == 2


def test_a_bad_drop_is_explained_and_loses_nothing(cubes, folder):
    (folder / "bad.stl").write_text("<html>")
    edit(cubes)
    cubes.send(events.Drop((folder / "bad.stl",)))
    assert "bad.stl" in cubes.said and cubes.unsaved and cubes.state.prompt is None


def test_a_first_file_that_will_not_open_ends_the_program(open_files, folder):
    (folder / "bad.scene").write_text("cube")
    with pytest.raises(raster.FormatError, match=r"bad\.scene"):
        open_files(folder / "bad.scene")


def test_page_keys_step_through_the_folder_in_natural_order_and_past_bad_files(open_files, folder):
    for name in ("part1.dat", "Part10.DAT", "part2.dat", "notes.txt"):
        shutil.copy(MODELS / "cube.dat", folder / name)
    (folder / "part3.dat").write_text("nonsense")
    user = open_files(folder / "part1.dat")
    user.send(events.Resize((40, 40)))
    seen = []
    for key in ("pagedown",) * 4 + ("pageup",):
        user.press(key)
        seen.append(title(user))
    assert seen == ["part2.dat", "part2.dat", "Part10.DAT", "part1.dat", "Part10.DAT"]
    user.send(events.Drop((folder,)))
    assert title(user) == "part1.dat"


def test_a_changed_file_reloads_with_the_camera_and_selection_kept(user, scene_file):
    user.drag((100, 100), (20, 10))
    user.pick("top", "topbottom")
    eye, old = user.state.camera.eye, user.scene
    scene_file.write_text(scene_file.read_text().replace("cube topbottom", "sphere topbottom"))
    user.wait(0.8, 0.4)
    assert user.scene.summary().triangles > old.summary().triangles
    assert np.array_equal(user.state.camera.eye, eye) and user.selected == ("grid", "top", "topbottom")


def test_a_changed_model_inside_a_scene_file_reloads_it(open_files, folder):
    shutil.copy(MODELS / "cube.dat", "part.dat")
    Path("a.scene").write_text("mesh part part.dat  window w size 40 40 part")
    user = open_files(folder / "a.scene")
    shutil.copy(MODELS / "pyramid.dat", "part.dat")
    user.wait(0.8, 0.4)
    assert user.scene.summary().triangles == raster.load("part.dat").summary().triangles


def test_a_file_that_no_longer_parses_leaves_the_old_scene_until_it_is_mended(user, scene_file):
    good, old = scene_file.read_text(), user.scene
    scene_file.write_text(good + "\ngroup broken translate 1")
    user.wait(20, 4)
    assert user.scene is old and scene_file.name in user.state.notices.standing
    scene_file.write_text(good)
    user.wait(0.8, 0.4)
    assert user.scene is not old and user.state.notices.standing is None


def test_a_reload_asks_once_before_it_drops_edits(user, scene_file):
    edit(user)
    scene_file.write_text(scene_file.read_text() + "\n")
    user.wait(0.8, 0.4)
    assert "changed on disk" in user.state.prompt.question
    user.press("esc")
    user.wait(1.2, 0.4)
    assert user.state.prompt is None and user.unsaved


def test_the_window_works_during_a_slow_load_and_edits_made_meanwhile_count(cubes, folder, monkeypatch):
    gate = threading.Event()
    load = raster.load
    monkeypatch.setattr(raster, "load", lambda files: gate.wait() and load(files))
    cubes.pick("top", "topbottom")
    cubes.session.handle(events.Drop((written(folder, "skewed"),)))
    cubes.session.handle(events.KeyDown("x"))
    cubes.session.step(cubes.now)
    was_hidden, labels = cubes.unsaved, [job.label for job in cubes.state.jobs.pending]
    gate.set()
    cubes.settle()
    assert was_hidden and "Loading skewed.scene" in labels
    assert "opening skewed.scene" in cubes.state.prompt.question


@pytest.mark.parametrize("odd", ["\u3000", "\xa0", "\u202f", "\u200d", "\u200c", "\udce9", '"', "#", "\\"])
@pytest.mark.parametrize("is_rescue", [False, True])
def test_edits_to_a_model_with_an_odd_path_are_saved_and_open_again(open_files, folder, odd, is_rescue):
    (model := folder / f"a{odd}b" / f"c{odd}d.obj").parent.mkdir()
    text = f"v 0 0 0\nv 1 0 0\nv 0 1 0\no e{odd.strip('#')}f\nf 1 2 3\no g\nf 3 2 1\n"
    model.write_bytes(text.encode(errors="surrogateescape"))
    user = open_files(model)
    user.press("[", "[", "x")
    user.session.close() if is_rescue else user.press("ctrl+s")
    (saved,) = folder.glob("*.scene")
    again = open_files(saved)
    assert not again.path(user.selected[-1])[-1].visible and again.scene.summary().objects == 1


def test_a_changed_side_file_reloads_the_model(open_files, folder):
    (folder / "a.obj").write_text("mtllib a.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    (folder / "a.mtl").write_text("newmtl m\nKd 1 0 0\n")
    user = open_files(folder / "a.obj")
    red = user.picture()
    (folder / "a.mtl").write_text("newmtl m\nKd 0 0 1.0\n")
    user.wait(1)
    assert user.picture()[..., 0].sum() < red[..., 0].sum() and "Reloaded" in user.said


def test_edits_go_to_the_home_folder_if_the_current_one_is_gone(cubes, folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    (gone := folder / "gone").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    edit(cubes)
    cubes.session.close()
    assert (folder / "fourcubes-1.scene").exists()
