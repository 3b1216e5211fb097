import json
import os
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest

import raster
from raster.camera.transforms import rotate, scale, translate
from raster.formats.language.writer import scene_text, written_by_us
from raster.options import Options
from raster.scene.graph import names
from raster.scene.primitives import cube
from viewer.paths import MODELS

SIZE = (96, 72)
# Parts with one name, a name that is a keyword, and one that needs quotes.
GLTF = """{"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0, 4]}],
"nodes": [{"name": "axle", "children": [1, 2, 3]}, {"name": "wheel", "mesh": 0},
  {"name": "wheel", "mesh": 0, "translation": [1, 0, 0]}, {"name": "group", "mesh": 0, "translation": [0, 1, 0]},
  {"name": "a \\"b\\" # -> [2]", "mesh": 0, "translation": [1, 1, 0]}],
"meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
"accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
"bufferViews": [{"buffer": 0, "byteLength": 36}],
"buffers": [{"byteLength": 36,
  "uri": "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"}]}"""
GARAGE = """up 0 0 1  light l point 3 4 5 1 .9 .8 intensity 2 no-highlights
light m directional 0 0 1 .3 .3 .3 on-camera
mesh car car.gltf  mesh red car.gltf 1 0 0  mesh cross fourcubes.scene 0 1 0
torus grid .2 .4 1 sides 12 stripes 3 1 1 1 glass .6 translate 0 4 0
group parked translate 4 0 0 repeat 2 rotate 70 0 1 0 red"""


@pytest.fixture
def folder(tmp_path):
    for model in MODELS.iterdir():
        shutil.copy(model, tmp_path)
    (tmp_path / "car.gltf").write_text(GLTF)
    (tmp_path / "garage.scene").write_text(GARAGE)
    (tmp_path / "saved").mkdir()
    return tmp_path


def save(scene, camera, options, path, **more):
    path.write_text(scene_text(scene, camera, options, path.parent, **more), encoding="utf-8")
    return raster.load(path)


def edit_at_random(scene, chance):
    edges = scene.flat().tree.edges
    for edge in chance.sample(edges, min(len(edges), 12)):
        edge.transform = (
            translate(chance.random(), 0, 0.1) @ rotate(chance.uniform(0, 40), (1, 2, 3)) @ scale(1, 0.9, 1.1)
        )
    if len(edges) > 3:
        chance.choice([edge for edge in edges if edge.node.mesh]).visible = False


def state(scene):
    tree = scene.flat().tree
    last_edges = ((names(path), path[-1]) for path in map(tree.path, range(len(tree.edge))))
    return [(path, edge.visible, edge.transform.tolist(), edge.node.transform.tolist()) for path, edge in last_edges]


@pytest.mark.parametrize(
    "files",
    [
        ["fourcubes.scene"],
        ["scene.scene"],
        ["cube.dat"],
        ["car.gltf"],
        ["garage.scene"],
        ["car.gltf", "car.gltf", "garage.scene", "pyramid.dat", "fourcubes.scene"],
    ],
    ids="+".join,
)
def test_reopening_gives_the_same_graph_and_the_same_pixels_time_after_time(folder, files):
    scene, chance = raster.load([folder / name for name in files]), random.Random(1)
    renderer = raster.Renderer(SIZE, background="0.1,0.2,0.33:white", shadows=True, ao=False)
    for _ in range(2):
        edit_at_random(scene, chance)
        camera = scene.default_camera(SIZE)
        reopened = save(scene, camera, renderer.options_for(scene, camera), folder / "saved/a.scene")
        before, after = renderer.render(scene, camera), raster.render(reopened)
        assert (before.ids >= 0).any()
        assert np.abs(after.color.astype(int) - before.color).max() <= 1
        assert (after.ids == before.ids).all()
        assert state(reopened) == state(scene)
        assert (reopened.up.tolist(), reopened.lights) == (scene.up.tolist(), scene.lights)
        scene = reopened


@pytest.mark.parametrize(
    "camera",
    [
        raster.Camera.orthographic((3, 4, 9), (0, 0.1, 0), (1, 1, 0), height=7.3, near=-2, far=10),
        replace(raster.Camera.orthographic((3, 4, 9), (0, 0, 0), height=8), aspect=0.7),
        raster.Camera.perspective((5e6, 1, 1e-7), (0, 0, 0), fov=1e-4, near=4e6),
        raster.Camera.view3d((0, 1, -6), (0, 0, 1), (0, 1, 0), 2, 3, 1.5, 0, 6.5),
        raster.Camera.opencv([[90, 0, 40], [0, 70, 30], [0, 0, 1]], translate(0, 0, 10), SIZE),
    ],
)
def test_any_camera_is_kept(folder, camera):
    scene = raster.load(folder / "fourcubes.scene")
    kept = save(scene, camera, Options(size=SIZE), folder / "a.scene").camera
    assert kept.projection(SIZE) @ kept.view_matrix == pytest.approx(
        camera.projection(SIZE) @ camera.view_matrix, rel=1e-12
    )
    assert (kept.near, kept.far) == (camera.near, camera.far)


def test_a_saved_scene_moves_with_its_models_and_needs_no_other_scene_file(folder):
    scene = raster.load(folder / "garage.scene")
    save(scene, scene.default_camera(SIZE), Options(background=()), folder / "saved/a.scene")
    (folder / "moved").mkdir()
    for name in ("saved", "car.gltf"):
        (folder / name).rename(folder / "moved" / name)
    (folder / "fourcubes.scene").unlink()
    reopened = raster.load(folder / "moved/saved/a.scene")
    assert state(reopened) == state(scene)
    assert reopened.look["background"] == ()


ODD_NAMES = ["a\u3000b", "a\xa0b", "9.41\u202fAM", "\u0645\u200c\u06cc", "\U0001f468\u200d\U0001f527", 'a\\"\xa0']


@pytest.mark.parametrize("name", [*ODD_NAMES, os.fsdecode(b"caf\xe9"), "two\nlines"], ids=ascii)
def test_any_path_and_any_name_survive_saving(tmp_path, name):
    path = tmp_path / name / f"{name}.gltf"
    try:
        path.parent.mkdir()
    except OSError:
        pytest.skip("this file system cannot hold such a name")
    path.write_text(GLTF.replace('"axle"', json.dumps(name)))
    scene = raster.load(path)
    scene.root.edges[0].node.edges[0].transform = translate(1, 2, 3)
    reopened = save(scene, scene.default_camera(SIZE), Options(), tmp_path / "a.scene")
    assert state(reopened) == state(scene)
    assert list(reopened.sources.values()) == [path]


@pytest.mark.parametrize("name", ODD_NAMES[:-1], ids=ascii)
def test_odd_spaces_and_joiners_can_be_typed_in_quotes(tmp_path, name):
    (tmp_path / f"{name}.gltf").write_text(GLTF)
    (tmp_path / "a.scene").write_text(f'mesh car "{name}.gltf"', encoding="utf-8")
    assert raster.load(tmp_path / "a.scene").summary().triangles == 4


def test_the_assets_folder_is_remembered(tmp_path):
    for name in ("model", "library"):
        (tmp_path / name).mkdir()
    (tmp_path / "library/a.mtl").write_text("newmtl red\nKd 1 0 0\n")
    (tmp_path / "model/a.obj").write_text("mtllib ../library/a.mtl\nusemtl red\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    scene = raster.load(tmp_path / "model/a.obj", assets=tmp_path / "library")
    reopened = save(scene, scene.default_camera(SIZE), Options(), tmp_path / "a.scene", assets=tmp_path / "library")
    assert reopened.flat().tree.meshes[0].material.color == pytest.approx((1, 0, 0, 1))


def test_only_an_untouched_saved_file_counts_as_ours(folder):
    scene, path = raster.load(folder / "cube.dat"), folder / "a.scene"
    assert not written_by_us(path)
    save(scene, scene.default_camera(SIZE), Options(), path)
    saved = path.read_bytes()
    assert b"\nversion 2\n" in saved
    changes = {
        saved: True,
        saved.replace(b"\n", b"\r\n"): True,
        saved + b"# mine\n": False,
        saved.replace(b"\n", b" mine\n", 1): False,
        saved.replace(b"smooth", b"flat"): False,
        np.arange(256, dtype=np.uint8).tobytes(): False,
    }
    for data, ours in changes.items():
        path.write_bytes(data)
        assert written_by_us(path) is ours
    assert not written_by_us(folder / "fourcubes.scene")


def test_a_mesh_from_no_file_is_refused_rather_than_lost(folder):
    scene = raster.load(folder / "fourcubes.scene")
    scene.add(cube(), name="extra")
    with pytest.raises(ValueError, match="'extra'"):
        scene_text(scene, scene.camera, Options(), folder)
