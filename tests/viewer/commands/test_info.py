import json

import pytest

import raster
from raster.scene.clips import Channel, Clip
from raster.scene.primitives import cube
from tests.raster.formats import writers as w
from viewer.commands.info import print_scene


@pytest.fixture
def info(capsys):
    def printed(scene):
        print_scene(scene, ["a"], as_json=True)
        facts = json.loads(capsys.readouterr().out)
        print_scene(scene, ["a"], as_json=False)
        return facts, capsys.readouterr().out

    return printed


def test_will_it_print(info):
    scene = raster.Scene()
    scene.add(cube((1, 2, 3)))
    facts, text = info(scene)
    assert (facts["watertight"], facts["volume"], facts["shells"]) == (True, pytest.approx(6), 1)
    assert "volume      6\n  watertight  yes\n  shells      1\n" in text
    scene.add(raster.Mesh(w.SQUARE, w.HALVES))
    facts, text = info(scene)
    assert [facts[name] for name in ("volume", "open_edges", "non_manifold_edges", "shells")] == [None, 4, 0, 2]
    assert "watertight  no, with 4 open edges\n" in text and "volume" not in text


def test_clips_variants_and_the_unit(info):
    scene = raster.Scene()
    node = scene.add(cube())
    facts, text = info(scene)
    assert (facts["clips"], facts["variants"], facts["metres_per_unit"], "unit" in text) == ([], [], None, False)
    scene.clips = [Clip("hop", [Channel(node, "translation", [0.5, 2], [(0, 0, 0), (0, 1, 0)])])]
    scene.variants, scene.metres_per_unit = ["beach"], 0.001
    facts, text = info(scene)
    assert (facts["clips"], facts["metres_per_unit"]) == ([{"name": "hop", "start": 0.5, "end": 2}], 0.001)
    assert all(words in text for words in ("0  hop  0.5 to 2 s", "variants (1)\n  beach", "unit        0.001 m"))


def test_materials_that_are_alike_are_listed_once(info):
    scene = raster.Scene()
    for color in ("red", "red", "blue"):
        scene.add(cube().with_material(raster.Material(color, sheen_color_map=[[0, 1]], name="paint")))
    assert [(each["color"][0], each["objects"], each["maps"]) for each in info(scene)[0]["materials"]] == [
        (1, 2, {"sheen_color_map": [2, 1]}),
        (0, 1, {"sheen_color_map": [2, 1]}),
    ]
