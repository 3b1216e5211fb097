import io

import pytest

import raster
from tests.raster.formats import writers as w

trimesh = pytest.importorskip("trimesh")


def test_a_mesh_and_a_cloud_keep_their_colours():
    (mesh,) = w.meshes(raster.load(trimesh.Trimesh(w.SQUARE, w.HALVES, face_colors=[w.RED, w.BLUE])))
    assert mesh.face_colors[:, :3].tolist() == [w.RED, w.BLUE]
    (cloud,) = w.meshes(raster.load(trimesh.PointCloud(w.SQUARE, [[*w.GREEN, 255]] * 4)))
    assert (cloud.kind, cloud.colors[0, :3].tolist()) == ("points", w.GREEN)


def test_a_path_becomes_lines():
    assert raster.load(trimesh.load_path(w.SQUARE[:3])).summary().lines == 2


def test_a_scene_keeps_its_names_places_and_textures(seen):
    model = w.Gltf().textured()
    model.node["translation"] = [0, 0, 7]
    scene = raster.load(trimesh.load_scene(io.BytesIO(model.binary()), "glb"))
    assert (w.paths(scene), scene.bounds()[1].tolist()) == (["part"], [1, 1, 7])
    assert seen(scene, *w.QUARTERS) == [w.RED, w.GREEN, w.BLUE, w.WHITE]
