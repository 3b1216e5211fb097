import io

import pytest
from PIL import Image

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


@pytest.mark.parametrize("has_material", [False, True])
def test_a_gltf_files_vertex_colours_are_as_we_would_read_them(has_material):
    model = w.Gltf().painted(pbrMetallicRoughness={"metallicFactor": 0}) if has_material else w.Gltf()
    model.attributes["COLOR_0"] = model.accessor([[0.2159, 0, 1]] * 4)
    (mesh,) = w.meshes(raster.load(trimesh.load_scene(io.BytesIO(model.binary()), "glb")))
    assert mesh.colors[0].tolist() == [128, 0, 255, 255]


def test_a_physical_material_keeps_its_factors_and_maps():
    use = {"index": 0}
    factors = {"baseColorFactor": [0.2159, 0, 1, 0.4], "metallicFactor": 0.25, "roughnessFactor": 0.75}
    maps = {"normalTexture": use, "occlusionTexture": use, "emissiveTexture": use, "emissiveFactor": [0.2159, 0, 1]}
    model = w.Gltf().textured()
    model.painted(pbrMetallicRoughness=factors | {"metallicRoughnessTexture": use}, alphaMode="MASK", **maps)
    made = w.meshes(raster.load(trimesh.load_scene(io.BytesIO(model.binary()), "glb")))[0].material
    assert (*made.color, *made.emissive) == pytest.approx((0.5, 0, 1, 0.4, 0.5, 0, 1), abs=0.01)
    assert (made.metallic, made.roughness, made.alpha_mode) == (0.25, 0.75, "mask")
    assert made.normal_map and made.occlusion_map and made.emissive_map and made.metallic_roughness_map


def test_colours_from_elsewhere_are_srgb_and_none_are_made_up():
    (mesh,) = w.meshes(raster.load(trimesh.Trimesh(w.SQUARE, w.HALVES, vertex_colors=[[55, 0, 0]] * 4)))
    assert mesh.colors[0].tolist() == [55, 0, 0, 255]
    for bare in (trimesh.Trimesh(w.SQUARE, w.HALVES), trimesh.PointCloud(w.SQUARE)):
        (mesh,) = w.meshes(raster.load(bare))
        assert mesh.colors is mesh.face_colors is None


@pytest.mark.parametrize(("uv", "color"), [(w.SQUARE[:, :2], (1, 1, 1, 1)), (None, (0.2, 0, 0, 1))])
def test_a_simple_material_shows_its_image_undimmed_or_else_its_colour(uv, color):
    simple = trimesh.visual.material.SimpleMaterial(Image.open(io.BytesIO(w.image())), diffuse=[51, 0, 0, 255])
    given = trimesh.Trimesh(w.SQUARE, w.HALVES, visual=trimesh.visual.TextureVisuals(uv, simple))
    made = w.meshes(raster.load(given))[0].material
    assert (made.color, made.texture is None) == (color, uv is None)
