"""The public names together, as a user meets them."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import raster
from raster.camera.transforms import translate
from raster.scene.primitives import sphere
from tests.raster.pipeline.scenes import FRONT, scene_of, square

ROOT = Path(__file__).parents[2]


def test_importing_the_package_loads_nothing_until_a_name_is_used():
    code = """
import sys, raster
assert "numpy" not in sys.modules
for name in raster.__all__:
    assert getattr(raster, name).__name__ == name
assert not {"numba", "pygame", "viewer"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_render_takes_a_path_a_scene_a_node_or_a_mesh():
    path = ROOT / "models/pyramid.dat"
    scene = raster.load(path)
    masks = [raster.render(each, size=(40, 30)).ids >= 0 for each in (path, str(path), [path], scene, scene.root)]
    assert masks[0].any()
    assert all((mask == masks[0]).all() for mask in masks)
    assert raster.render(square(), FRONT, size=(4, 4)).depth == pytest.approx(5)


def test_each_kind_of_edit_shows_in_the_next_frame():
    scene, renderer = raster.Scene(), raster.Renderer((4, 4), shading="unlit", background="black")

    def seen():
        frame = renderer.render(scene, FRONT)
        return frame.color[1, 1, :3].tolist(), round(float(frame.depth[1, 1]), 4)

    node = scene.add(square(color="red"))
    assert seen() == ([255, 0, 0], 5)
    node.transform = translate(0, 0, 1)
    assert seen() == ([255, 0, 0], 4)
    node.mesh = node.mesh.with_material(raster.Material("blue"))
    assert seen() == ([0, 0, 255], 4)
    cover = scene.add(square(2))
    assert seen() == ([255, 255, 255], 3)
    cover.visible = False
    assert seen() == ([0, 0, 255], 4)
    scene.remove(node, cover)
    assert seen() == ([0, 0, 0], np.inf)


def test_of_two_equal_depths_the_later_wins():
    frame = raster.render(scene_of(square(color="red"), square(color="blue")), FRONT, size=(4, 4), shading="unlit")
    assert (frame.ids == 1).all()
    assert (frame.color == (0, 0, 255, 255)).all()


def test_an_orthographic_camera_sees_behind_its_eye_only_on_request():
    scene = scene_of(square(0), square(6))
    wide = raster.Camera.orthographic((0, 0, 5), (0, 0, 0), near=-10)
    depths = [raster.render(scene, camera, size=(4, 4)).depth[1, 1] for camera in (FRONT, wide)]
    assert depths == pytest.approx([5, -1])


def test_normals_are_right_to_about_a_tenth_of_a_degree():
    for normal in np.random.default_rng(0).normal(size=(20, 3)):
        normal[2] = abs(normal[2]) + 0.2
        drawn = raster.render(square(mesh_options={"normals": [normal] * 4}), FRONT, size=(2, 2)).normals[0, 0]
        assert np.degrees(np.linalg.norm(drawn - normal / np.linalg.norm(normal))) < 0.2


def colors(renderer, scene, camera):
    return renderer.render(scene, camera).color


def test_a_spawned_worker_draws_what_its_parent_does(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    rng = np.random.default_rng(0)
    textured = square(-1, texture=rng.random((8, 8, 3)))
    scene = scene_of(raster.Mesh(rng.normal(size=(500, 3))), sphere(), textured, lights=[raster.Light((1, 1, 2))])
    job = raster.Renderer((64, 48), background="white"), scene, raster.Camera.perspective((1, 1, 9), (0, 0, 0))
    expected = colors(*job)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert (pool.submit(colors, *job).result(120) == expected).all()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_may_come_while_the_scene_is_being_flattened(monkeypatch):
    from raster.scene import scene as module

    scene, flatten = scene_of(square()), module.flatten
    worker = multiprocessing.get_context("fork").Process(target=scene.summary, daemon=True)

    def fork_first(*given):
        monkeypatch.undo()
        worker.start()
        return flatten(*given)

    monkeypatch.setattr(module, "flatten", fork_first)
    scene.flat()
    worker.join(60)
    assert worker.exitcode == 0
