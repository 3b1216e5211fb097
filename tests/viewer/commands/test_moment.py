import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import raster
from tests.raster.formats import writers as w
from tests.raster.formats.test_animated_files import animated
from viewer import front_ends
from viewer.cli import main
from viewer.interaction.document import read_document

FIXED = "--size 48x24 --eye 4 0 20 --target 4 0 0"


@pytest.fixture(autouse=True)
def models(own_folder):
    model = animated("translation", [[0, 0, 0], [8, 0, 0]], (1, 1.4))
    model.json["animations"].append(model.json["animations"][0] | {"name": "Slide"})
    model.node["translation"] = [0, 3, 0]
    Path("in").mkdir()
    Path("in/a.glb").write_bytes(model.binary())
    Path("in/still.glb").write_bytes(w.Gltf().binary())


def pixels(path):
    return np.asarray(Image.open(path).convert("RGBA"))


def posed(clip, seconds):
    scene = raster.load("in/a.glb")
    scene.pose(clip, seconds)
    return raster.render(scene, raster.Camera.perspective((4, 0, 20), (4, 0, 0)), size=(48, 24)).color


@pytest.mark.parametrize(
    ("flags", "clip", "seconds"),
    [
        ("", None, 0),
        ("--time 1.2", 0, 1.2),
        ("--clip slide", 1, 1),
        ("--clip 1 --time 9", 1, 9),
        ("--clip none", None, 0),
    ],
)
def test_a_still_keeps_the_rest_pose_unless_asked(flags, clip, seconds):
    assert main(shlex.split(f"in/a.glb -o a.png {FIXED} {flags}")) == 0
    assert (pixels("a.png") == posed(clip, seconds)).all()


@pytest.mark.parametrize(
    ("flags", "count", "first"),
    [("", 10, (0, 1)), ("--time 1.2 --frames 3", 3, (0, 1.2)), ("--clip none --motion none", 1, (None, 0))],
)
def test_an_animation_plays_the_first_clip_unless_asked(flags, count, first):
    assert main(shlex.split(f"in/a.glb -o out/%d.png {FIXED} {flags}")) == 0
    assert len(list(Path("out").iterdir())) == count
    assert (pixels("out/0.png") == posed(*first)).all()


def test_a_missing_clip_is_an_error_but_a_batch_shows_its_still_models(capsys):
    assert main(["in/a.glb", "-o", "a.gif", "--clip", "Slid"]) == 1
    assert "did you mean 'Slide'?" in capsys.readouterr().err
    assert main(shlex.split(f"in -o out/ --jobs 1 {FIXED} --clip Slide --time 1.2")) == 0
    assert [(pixels(path) == posed(1, 1.2)).all() for path in sorted(Path("out").glob("*.png"))] == [True, False]


def answer(capsys, line):
    assert main(shlex.split(f"{line} --json")) == 0
    return json.loads(capsys.readouterr().out)


def test_the_description_and_the_measures_follow_the_pose(capsys):
    Path("a.scene").write_text("cube fixed 1 1 1\ncube slider 1 1 1 keys 4 translate at 0 2 0 0 at 2 8 0 0")
    for flags, reach in (("", 2.5), ("--time 1", 5.5)):
        assert answer(capsys, f"a.scene {flags}")["bounds"][1][0] == pytest.approx(reach)
        [across] = answer(capsys, f"a.scene {flags} --measure 'distance -.5,.5,.5 2.5,.5,.5'")
        assert across["value"] == pytest.approx(reach + 0.5)


def test_the_description_is_of_what_is_isolated_in_the_units_given(capsys):
    Path("a.scene").write_text("cube small 1 1 1\ncube large 1 1 1 translate 5 0 0 scale 2 2 2")
    facts = answer(capsys, "a.scene --isolate large --units in")
    assert (facts["volume"], facts["shells"], facts["metres_per_unit"]) == (pytest.approx(8), 1, 0.0254)


def test_the_viewer_opens_at_the_clip_and_the_time(monkeypatch):
    requests = []
    monkeypatch.setattr(front_ends, "explore", lambda request, *_: requests.append(request))
    assert main(shlex.split("in/a.glb --clip slide --time 1.2 --view front")) == 0
    document = read_document(requests[0])
    clip, seconds = document.player.moment
    assert (clip.name, seconds, document.player.paused) == ("Slide", pytest.approx(1.2), True)
    assert requests[0].frames_whole(document.scene)
