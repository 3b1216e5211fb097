import pickle

import numpy as np
import pytest

import raster
from raster.camera.transforms import rotate, scale, translate
from raster.formats.language.clips import loop_seconds
from raster.formats.language.writer import scene_text
from raster.options import Options
from tests.raster.formats.test_animated_files import animated

Y = (0, 1, 0)


def world(scene, seconds, name="c", clip=0):
    scene.pose(clip, seconds)
    flat = scene.flat()
    return flat.world[flat.tree.rows_of(name)[0]]


def resaved(scene, folder):
    (folder / "saved.scene").write_text(scene_text(scene, scene.default_camera((8, 8)), Options(), folder))
    return raster.load(folder / "saved.scene")


@pytest.mark.parametrize(
    ("clauses", "seconds", "expected"),
    [
        ("spin 4 0 1 0", 1.1, rotate(99, Y)),
        ("SPIN 4 0 -2 0 phase .25", 5, rotate(-180, Y)),
        ("scale 1 1 3 spin 4 0 1 0 translate 2 0 0", 0.5, scale(1, 1, 3) @ rotate(45, Y) @ translate(2, 0, 0)),
        ("swing 4 30 1 0 0", 3, rotate(-30, (1, 0, 0))),
        ("bob 2 0 3 0 bevel .1 spin 4 0 1 0", 0.5, translate(0, 3, 0) @ rotate(45, Y)),
        ("keys 4 translate at 1 0 0 0 at 2 4 0 0", 1.25, translate(1, 0, 0)),
        ("keys 4 translate at 1 0 0 0 at 2 6 0 0", 0, translate(2, 0, 0)),
        ("keys 4 translate ease at 0 0 0 0 at 2 32 0 0", 0.5, translate(5, 0, 0)),
        ("keys 3 scale step at 0 1 1 1 at 1 2 2 2", 0.99, scale(1)),
        ("keys 3 scale step at 0 1 1 1 at 1 2 2 2", 1, scale(2)),
        ("keys 3 scale step at 0 1 1 1 at 1 2 2 2", 2.99, scale(2)),
        ("keys 2 rotate at 0 0 0 1 0 at 2 720 0 1 0", 1.25, rotate(450, Y)),
        ("keys 2 translate at 0 0 0 0 at 2 8 0 0", 1.75, translate(7, 0, 0)),
        ("keys 2 translate at 0 0 0 0 at 2 8 0 0", 2, np.eye(4)),
        ("keys 2 translate at 1 5 0 0", 0.3, translate(5, 0, 0)),
        ("follow 8  0 0 2  2 0 0  0 0 -2  -2 0 0", 2, translate(2, 0, 0) @ rotate(180, Y)),
    ],
)
def test_a_movement_is_where_it_says_and_survives_saving(opened, folder, clauses, seconds, expected):
    scene = opened("a.scene", f"cube c 1 0 0 {clauses}")
    at_rest = scene.flat().world[0]
    assert world(scene, 0) == pytest.approx(at_rest)
    assert world(scene, scene.clips[0].end) == pytest.approx(at_rest)
    for each in (scene, resaved(scene, folder), pickle.loads(pickle.dumps(scene))):
        assert world(each, seconds) == pytest.approx(expected, abs=2e-3)


def test_a_path_is_followed_at_a_steady_speed(opened):
    scene = opened("a.scene", "cube c 1 0 0 follow 1  0 0 0  1 0 0  9 2 0  9 0 9  0 0 0")
    places = np.array([world(scene, step / 200) for step in range(201)])
    steps = np.diff(places[:, :3, 3], axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    assert np.ptp(lengths) < 0.03 * lengths.mean()
    assert (np.einsum("na,na->n", steps, places[1:, :3, 2]) > 0.9 * lengths).all()


@pytest.mark.parametrize(
    ("periods", "length"), [([4], 4), ([3, 4], 12), ([4, 1.33], 4), ([100, 7], 100), ([2, 3.417], 10.251)]
)
def test_the_loop_holds_whole_cycles(periods, length):
    assert loop_seconds(periods) == pytest.approx(length)


def test_the_new_words_are_still_names(opened):
    scene = opened("a.scene", "lathe spin 1 0 0 profile 1 0 1 1 cube 5 0 1 0 group bob bob 2 0 1 0 spin 5")
    assert ([child.name for child in scene.root.children], world(scene, 0.5, "bob")[1, 3]) == (["spin", "5"], 1)


SLIDER = animated("translation", [[0, 0, 0], [8, 0, 0]]).binary()


def test_an_included_model_keeps_its_clips_and_each_use_has_its_own_time(opened, folder):
    scene = opened("a.scene", "mesh one m.glb", {"m.glb": SLIDER})
    assert [clip.name for clip in scene.clips] == ["animation_0"]
    assert world(resaved(scene, folder), 1, "part")[0, 3] == 4
    (folder / "inner.scene").write_text("mesh a m.glb phase .5  mesh b m.glb play none  group g bob 4 0 1 0 a b")
    scene = opened("outer.scene", "mesh inner inner.scene  mesh c m.glb 1 0 0")
    for each in (scene, resaved(scene, folder)):
        assert [(clip.name, clip.end) for clip in each.clips] == [("scene", 4), ("animation_0", 2)]
        each.pose(0, 2.5)
        lows = [each.bounds(each.find(name))[0, :2] for name in "abc"]
        assert np.array(lows) == pytest.approx(np.array([[6, -(0.5**0.5)], [0, -(0.5**0.5)], [2, 0]]), abs=1e-3)


def test_a_skinned_model_is_saved_with_its_edits_and_plays_on(shared, tmp_path):
    scene = raster.load(shared / "animated/khronos/Fox.glb")
    scene.root.edges[0].transform = translate(5, 0, 0)
    scene.pose("Run", 0.3)
    reopened = resaved(scene, tmp_path)
    reopened.pose("Run", 0.3)
    assert [clip.name for clip in reopened.clips] == ["Survey", "Walk", "Run"]
    assert reopened.bounds() == pytest.approx(scene.bounds())


def test_the_look_survives_saving_and_its_panorama_is_beside_the_scene(opened, folder, tmp_path):
    text = 'cube c 1 0 0 look environment "sky/a b.hdr" look skybox on look tone-map none look exposure -1'
    scene = opened("a.scene", text, {"sky/a b.hdr": b""})
    options = raster.Renderer().options_for(scene)
    saved = scene_text(scene, scene.default_camera((8, 8)), options, tmp_path)
    (tmp_path / "b.scene").write_text(saved)
    assert 'look environment "model/sky/a b.hdr"' in saved
    assert raster.Renderer().options_for(raster.load(tmp_path / "b.scene")) == options
    assert folder / "sky/a b.hdr" in scene.files
    with pytest.raises(raster.FormatError, match="side file"):
        raster.load(f'cube c 1 0 0 look environment "{folder}/sky/a b.hdr"'.encode(), format="scene")


def test_every_field_of_a_light_survives_saving(opened, folder):
    scene = opened("a.scene", "cube c 1 0 0")
    given = {"color": (1, 0.5, 0), "intensity": 9, "highlights": False, "on_camera": True, "fades": True, "range": 7}
    given |= {"position": (1, 2, 3), "aim": (0, -1, 0), "cone": (5, 20)}
    scene.lights = [raster.Light(**given)]
    assert {"direction", *given} == vars(scene.lights[0]).keys()
    assert resaved(scene, folder).lights == scene.lights


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cube c 1 0 0 spin 0 1 0", "spin starts with its seconds"),
        ("cube c 1 0 0 spin 4 0 1 cube d 0 0 0", "needs 3 numbers"),
        ("cube c 1 0 0 swing 4 30 0 0 0", "must not be zero"),
        ("cube c 1 0 0 follow 4 0 0 0 1 0 0", "three different points"),
        ("cube c 1 0 0 keys 4 at 0 1 1 1", "translate, rotate or scale"),
        ("cube c 1 0 0 keys 4 scale at 2 1 1 1 at 1 2 2 2", "must rise"),
        ("cube c 1 0 0 keys 4 rotate at 0 0 0 1 0 at 1 1e9 0 1 0", "100 turns"),
        ("cube c 1 0 0 group g c spin 4 0 1 0", "before its children"),
        ("mesh m m.glb spin 4 0 1 0", "only a solid or a group"),
        ("mesh m m.glb play Walk", "no clip is named 'Walk'"),
    ],
)
def test_a_mistake_is_named(refusal, text, cause):
    assert cause in refusal("a.scene", text, {"m.glb": SLIDER})
