import random
import shutil
import warnings

import numpy as np
import pytest

import raster
from raster.errors import ModelWarning
from raster.formats.language import includes
from viewer.paths import MODELS

HANDOUT = (
    "cube topbottom .8 .2 .2 cube leftright .2 .2 .8 group top translate 0 1 0 topbottom "
    "group bottom translate 0 -1 0 topbottom group left translate -1 0 0 leftright "
    "group right translate 1 0 0 leftright group grid scale 2 2 2 left right top bottom "
    "window fourcubes size 300 300 lookat 2 2 -10 0 0 0 perspective 30 1 20 grid"
)
EVERYTHING = """version 1 up 0 0 1 look shadows on look background "#123:white"
light sun directional 1 2 3 1 1 1 intensity .5 on-camera   light lamp point 0 3 0 1 .5 .5
cube a 1 0 0 size 1 2 3 bevel .1 shine .5 20   sphere b 0 1 0 sides 8 glass .5 lobes 3 .1 0 translate 2 0 0
torus c as "a ring" 0 0 1 sides 12 thickness .2 stripes 2 1 1 1   lathe d 1 1 0 sides 5 profile 0 0 1 0 0 1
prism e 0 1 1 metal .3 emissive .1 0 0 outline 0 0 1 0 0 1   mesh m cube.dat .5 .5 .5
group ring rotate 30 0 1 0 repeat 3 translate 3 0 0 a b   # a comment
group all matrix 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 ring c d e m m lamp
edit all -> m [2] translate 1 2 3 hidden
window w size 64 48 lookat 9 9 9 0 0 0 0 0 1 ortho -4 4 -3 3 auto 50 shift .1 0 all"""


@pytest.fixture
def load(tmp_path):
    shutil.copy(MODELS / "cube.dat", tmp_path)

    def load(text, name="a.scene"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return raster.load(tmp_path / name)

    return load


def paths(scene):
    tree = scene.flat().tree
    return [" -> ".join(edge.node.name for edge in tree.path(row)) for row in tree.instances]


@pytest.mark.parametrize(
    "text",
    [
        HANDOUT,
        HANDOUT.replace(" ", "\r"),
        HANDOUT.replace(" group", " # cube x\r\n\r\n\tGROUP").replace("scale 2 2 2", "Scale 2, 2, 2.0e0;"),
        HANDOUT.replace(" leftright", ' "leftright"').encode("utf-16"),
        HANDOUT[HANDOUT.index("window") :] + " " + HANDOUT[: HANDOUT.index("window")],
        (MODELS / "fourcubes.scene").read_text(),
    ],
)
def test_the_handouts_scene_however_it_is_typed(load, text):
    scene = load(text)
    assert paths(scene) == [
        "grid -> left -> leftright",
        "grid -> right -> leftright",
        "grid -> top -> topbottom",
        "grid -> bottom -> topbottom",
    ]
    assert scene.bounds().tolist() == [[-3, -3, -1], [3, 3, 1]]
    assert scene.find("left").children[0] is scene.find("right").children[0]
    assert scene.find("topbottom").mesh.material.color == (0.8, 0.2, 0.2, 1)
    camera = scene.camera
    assert (camera.eye.tolist(), camera.near, camera.far, scene.look) == ([2, 2, -10], 1, 20, {"size": (300, 300)})
    assert camera.fov == pytest.approx(30)


def test_a_title_on_top_is_passed_over_with_a_warning(load):
    with pytest.warns(ModelWarning, match="title"):
        assert load("My 4 cubes\n\n" + HANDOUT).summary().objects == 4


def test_the_last_transform_acts_first_and_belongs_to_the_node(load):
    scene = load("cube c 1 1 1 group g translate 10 0 0 rotate 90 0 0 1 scale 4 2 1 c")
    assert scene.bounds() == pytest.approx(np.array([[9, -2, -0.5], [11, 2, 0.5]]))
    assert all((edge.transform == np.eye(4)).all() for edge in scene.flat().tree.edges)


def test_what_no_group_holds_goes_under_a_root_named_for_the_file(load):
    assert paths(load("cube c 1 1 1 cone k 1 1 1 group g c")) == ["a -> k", "a -> g -> c"]


def test_every_statement_together(load):
    scene = load(EVERYTHING)
    assert paths(scene)[:2] == ["all -> ring -> a_1 -> a", "all -> ring -> a_1 -> b"]
    assert scene.find("a_3").transform[0, 3] == 6
    assert scene.up.tolist() == [0, 0, 1]
    assert scene.look["shadows"] is True
    assert scene.look["background"] == ((17 / 255, 34 / 255, 51 / 255), (1, 1, 1))
    assert [(light.intensity, light.on_camera) for light in scene.lights] == [(0.5, True), (1, False)]
    a, b, e = (scene.find(name).mesh.material for name in "abe")
    assert (a.specular, a.shininess, b.color[3], e.roughness, e.emissive) == (0.5, 20, 0.5, 0.3, (0.1, 0, 0))
    assert np.unique(scene.find("a ring").mesh.face_colors, axis=0).tolist() == [[0, 0, 255, 255], [255] * 4]
    first, second = scene.root.edges[4:6]
    assert (first.visible, second.visible, second.transform[:3, 3].tolist()) == (True, False, [1, 2, 3])


@pytest.mark.parametrize(
    "name", ["up", "look", "torus", "matrix", "size", "hidden", "as", "sphere", "light", "9", '"window"']
)
def test_a_node_may_be_named_with_a_word_of_the_language(load, name):
    scene = load(f"group g {name} {name} sphere {name} 1 0 0 group top g window w size 9 9 top")
    assert paths(scene) == ["top -> g -> " + name.strip('"')] * 2


def test_a_light_in_a_group_is_placed_by_it(load):
    scene = load("light l point 1 0 0 1 1 1 cube c 1 1 1 group g translate 0 5 0 repeat 2 scale 3 3 3 l c")
    assert [light.position for light in scene.lights] == [(1, 5, 0), (3, 5, 0)]


@pytest.mark.parametrize(
    ("size", "expected"), [("size 200 100", (200, 100)), ("size 50 90", (50, 90)), ("", (800, 400))]
)
def test_an_ortho_window_spans_the_picture(load, size, expected):
    scene = load(f"cube c 1 1 1 window w {size} lookat 0 0 5 0 0 0 ortho -1 3 0 2 1 9 c")
    assert scene.look["size"] == expected
    assert scene.camera.project([(-1, 2, 0), (3, 0, 1)], expected) == pytest.approx(np.array([(0, 0), expected]))


def test_with_no_lookat_the_eye_is_at_the_origin_unless_that_would_show_nothing(load):
    text = "cube c 1 1 1 translate 0 0 {} window w perspective 40 1 20 c"
    assert load(text.format(-5)).camera.eye.tolist() == [0, 0, 0]
    assert load(text.format(0)).camera.distance > 1


def test_near_and_far_hold_as_written(load):
    text = "cube c 1 1 1 window w size 20 20 lookat 0 0 5 0 0 0 perspective 30 {} c"
    depths = [raster.render(load(text.format(planes))).depth[10, 10] for planes in ("1 20", "5 20", "1 4")]
    assert depths == pytest.approx([4.5, 5.5, np.inf])


def test_each_mesh_statement_has_its_own_name_and_colour_over_shared_geometry(load, tmp_path):
    (tmp_path / "Parts").mkdir()
    shutil.copy(MODELS / "cube.dat", tmp_path / "Parts/My Cube.dat")
    scene = load(r'mesh own "parts\my cube.DAT" mesh red "Parts/My Cube.dat" 1 0 0')
    own, red = (node.mesh for node in scene.root.children)
    assert paths(scene) == ["a -> own", "a -> red"]
    assert own.face_colors is not None
    assert (red.face_colors, red.material.color) == (None, (1, 0, 0, 1))
    assert own.vertices is red.vertices


def test_a_scene_can_hold_another_and_edit_one_use_of_it(load):
    load(HANDOUT, "cross.scene")
    scene = load("mesh one cross.scene mesh two cross.scene 0 1 0 edit two -> grid -> left hidden")
    assert scene.summary().objects == 7
    assert paths(scene)[0] == "a -> one -> grid -> left -> leftright"
    assert scene.camera is None


def test_an_edit_that_a_changed_model_has_no_place_for_is_a_warning(load):
    with pytest.warns(ModelWarning, match="no child wheel"):
        assert load("mesh m cube.dat edit m -> wheel hidden").summary().objects == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cube wheel 1 0 0\ngroup car wheal", "line 2: nothing is named 'wheal'; did you mean 'wheel'"),
        ("cube WHEEL 1 0 0 group car wheel", "did you mean 'WHEEL'"),
        ("cube c 1 0 0 group g tranlsate 1 0 0 c", "did you mean 'translate'"),
        ("cube c 1 0 0\ngroup ping c pong\ngroup pong ping", "contains itself: p.ng -> p.ng -> p.ng"),
        ("cube c 1 0 0 group a b group b a", "contains itself"),
        ("cube c 1 0 0\n\n\ncube c 0 1 0", "line 4: 'c' is defined twice"),
        ("cueb c 1 0 0\ncube d 1 0 0", "line 1: .*did you mean 'cube'"),
        ("box c 1 0 0\ncube d 1 0 0", "line 1: 'box' does not start"),
        ("cube c 255 0 0", "from 0 to 1"),
        ("cube c 0,5 0,5 0,5", "decimal point"),
        ("cube c 1 0", "file ends"),
        ("cube c 1 nan 0", "'nan' is not one"),
        ('cube "c 1 0 0', "quote is not closed"),
        ("cube c\x1b[2J 1 0 0", "control characters"),
        ("cube c 1 0 0 sides 5", "a cube takes"),
        ("sphere s 1 0 0 sides 1e9", "sides"),
        ("lathe s 1 0 0", "profile"),
        ("cube window 1 0 0 group house window door roof", "only in quotes"),
        ("cube c 1 0 0 group g c translate 1 0 0", "before its children"),
        ("cube c 1 0 0 group g rotate 30 0 0 0 c", "axis"),
        ("cube c 1 0 0 group g scale 1e300 1 1 scale 1e300 1 1 c", "finite"),
        ("cube c 1 0 0 group g repeat 1e12 c", "limit"),
        ("cube c 1 0 0 group g c edit g -> d hidden", "no child d"),
        ("cube c 1 0 0 group g c edit c hidden", "not the root"),
        ("cube c 1 0 0 window w lookat 0 0 0 0 0 0 c", "same point"),
        ("cube c 1 0 0 window w lookat 0 0 5 0 0 0 perspective 30 0 9 c", "near plane"),
        ("cube c 1 0 0 window w c window x c", "one window"),
        ("cube c 1 0 0 look shadow on", "did you mean 'shadows'"),
        ("cube c 1 0 0 look view top", "window's lookat"),
        ("look background #123456\ncube c 1 0 0", "in quotes"),
        ("version 3 hologram h", "version 3"),
        ("# nothing", "nothing to draw"),
        ("\nmesh m missing.obj", "line 2: there is no file"),
        ("mesh m a.scene", "includes itself: a.scene -> a.scene"),
        ("cube g0 1 0 0" + "".join(f" group g{n + 1} g{n} g{n}" for n in range(60)), "limit"),
        ("cube g0 1 0 0" + "".join(f" group g{n + 1} g{n}" for n in range(3000)), "limit"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_file_gets_one_line_with_the_cause(load, text, cause):
    with pytest.raises(raster.FormatError, match=f"a.scene.*{cause}") as raised:
        load(text)
    assert str(raised.value).isprintable()


def test_includes_that_cycle_nest_or_multiply_are_refused(load, tmp_path, monkeypatch):
    (tmp_path / "b.scene").write_text("mesh m ./a.scene")
    with pytest.raises(raster.FormatError, match=r"a\.scene -> b\.scene -> a\.scene"):
        load("mesh m b.scene")
    (tmp_path / "0.scene").write_text("cube c 1 1 1")
    for level in range(60):
        (tmp_path / f"{level + 1}.scene").write_text(f"mesh a {level}.scene mesh b {level}.scene")
    monkeypatch.setattr(includes, "COPIED_NODES", 2000)
    for level, cause in ((60, "nest past"), (40, "limit of 2,000")):
        with pytest.raises(raster.FormatError, match=cause):
            load(f"mesh m {level}.scene")


@pytest.mark.parametrize("seed", range(4))
def test_a_mutated_file_renders_or_is_refused(load, seed):
    chance, outcomes = random.Random(seed), set()
    strange = ["0", "-1", "1e308", "-1e308", "1e-320", "nan", "99999", '"', '""', "#", "[9]", "\0", "é", "..", "/"]
    for _ in range(150):
        words = EVERYTHING.split(" ")
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(words))
            words[at : at + chance.randint(0, 1)] = chance.choice(
                [[], [chance.choice(words)], [chance.choice(strange)]]
            )
        text = " ".join(words)
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.simplefilter("ignore", ModelWarning)
            try:
                scene = load(text[: chance.randrange(len(text))] if chance.random() < 0.2 else text)
            except raster.FormatError:
                outcomes.add("refused")
                continue
        outcomes.add(raster.render(scene, size=(16, 12), shadows=False).color.shape)
    assert outcomes == {"refused", (12, 16, 4)}
