import math
import sys

import numpy as np
import pytest

from tests.raster.formats import writers as w


@pytest.fixture
def bounds(opened):
    return lambda model: opened("a.glb", model.binary()).bounds()[:, :2].round(4).tolist()


@pytest.fixture
def mesh(opened):
    return lambda model, **more: w.meshes(opened("a.glb", model.binary(), **more))[0]


def test_names_hierarchy_and_instances_survive(opened):
    nodes = [{"name": "car", "children": [1, 2]}, {"name": "left", "mesh": 0}, {"mesh": 0, "translation": [2, 0, 0]}]
    scene = opened("a.glb", w.Gltf(nodes=[*nodes, {"name": "in no scene", "mesh": 0}]).binary())
    assert (w.paths(scene), len(w.meshes(scene))) == (["car/left", "car/mesh_2"], 1)


def test_a_node_scales_then_turns_then_moves(bounds):
    model = w.Gltf()
    model.node |= {"scale": [2, 1, 1], "rotation": [0, 0, 0.7071, 0.7071], "translation": [5, 0, 0]}
    assert bounds(model) == [[4, 0], [5, 2]]
    model.node["matrix"] = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 3, 4, 0, 1]
    assert bounds(model) == [[3, 4], [4, 5]]


def test_a_mirrored_one_sided_face_still_shows(opened, seen):
    model = w.Gltf().painted(pbrMetallicRoughness={"baseColorFactor": [1, 0, 0, 1]})
    model.node["scale"] = [-1, 1, 1]
    assert seen(opened("a.glb", model.binary()), (-0.5, 0.4)) == [w.RED]


def test_a_buffer_in_a_side_file(opened, refusal):
    model = w.Gltf()
    assert opened("a.gltf", model.text("my%20data.bin"), {"my data.bin": model.data}).summary().area == 1
    assert "'a.bin' is cut short" in refusal("a.gltf", model.text("a.bin"), {"a.bin": model.data[:20]})
    assert "'gone.bin' is missing" in refusal("a.gltf", model.text("gone.bin"))


def test_interleaved_and_quantized_positions(bounds):
    model = w.Gltf()
    view = model.view(np.pad(w.SQUARE * -32767, ((0, 0), (2, 1))).astype("<i2").tobytes(), byteStride=12)
    model.json["accessors"][0] |= {"bufferView": view, "byteOffset": 4, "componentType": 5122, "normalized": True}
    assert bounds(model) == [[-1, -1], [0, 0]]


def test_a_sparse_accessor(bounds):
    model = w.Gltf()
    indices, values = (
        {"bufferView": model.view(b"\2"), "componentType": 5121},
        model.view(np.float32([3, 4, 0]).tobytes()),
    )
    model.json["accessors"][0]["sparse"] = {"count": 1, "indices": indices, "values": {"bufferView": values}}
    assert bounds(model) == [[0, 0], [3, 4]]


@pytest.mark.parametrize(
    ("mode", "faces"),
    [
        (0, [[0], [1], [2], [3]]),
        (1, [[0, 1], [2, 3]]),
        (2, [[0, 1], [1, 2], [2, 3], [3, 0]]),
        (3, [[0, 1], [1, 2], [2, 3]]),
        (5, [[0, 1, 2], [2, 1, 3]]),
        (6, [[0, 1, 2], [0, 2, 3]]),
    ],
)
def test_every_mode(mesh, mode, faces):
    model = w.Gltf()
    model.mesh["primitives"] = [{"attributes": model.attributes, "mode": mode}]
    assert mesh(model).faces.tolist() == faces


def test_default_morph_weights(bounds):
    model = w.Gltf()
    model.primitive["targets"], model.mesh["weights"] = [{"POSITION": 0}], [0.5]
    assert bounds(model) == [[0, 0], [1.5, 1.5]]


def test_only_its_joints_place_a_skinned_mesh(bounds):
    model = w.Gltf(scenes=[{"nodes": [0, 1]}])
    model.attributes["JOINTS_0"] = model.accessor(np.zeros((4, 4)), "B")
    model.attributes["WEIGHTS_0"] = model.accessor([[1, 0, 0, 0]] * 4)
    model.json["skins"] = [
        {"joints": [1], "inverseBindMatrices": model.accessor([np.diag([2, 2, 2, 1]).ravel().tolist()])}
    ]
    model.node |= {"skin": 0, "translation": [100, 0, 0]}
    model.json["nodes"].append({"translation": [0, 5, 0]})
    assert bounds(model) == [[0, 5], [2, 7]]


def test_gpu_instances_share_their_mesh(opened):
    model = w.Gltf()
    model.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}}
    scene = opened("a.glb", model.binary())
    assert (scene.summary().objects, len(w.meshes(scene)), scene.bounds()[1].tolist()) == (4, 1, [2, 2, 0])


def test_cameras_come_in_the_files_order_and_only_on_request(opened):
    cameras = [{"perspective": {"yfov": math.pi / 3}}, {"orthographic": {"ymag": 2}}]
    nodes = [{"mesh": 0, "children": [1, 2]}, {"camera": 1}, {"camera": 0, "translation": [0, 0, 5]}]
    scene = opened("a.glb", w.Gltf(cameras=cameras, nodes=nodes).binary())
    first, second = scene.cameras
    assert (first.eye.tolist(), first.target.tolist(), first.fov) == ([0, 0, 5], [0, 0, 0], pytest.approx(60))
    assert (second.height, scene.camera) == (4, None)


@pytest.mark.parametrize(
    ("camera", "planes"),
    [
        ({"perspective": {"yfov": 1, "znear": 2}}, (2, None)),
        ({"orthographic": {"ymag": 1, "znear": 0, "zfar": 4}}, (0, 4)),
        ({"perspective": {"yfov": 1, "znear": 0, "zfar": 4}}, (None, 4)),
        ({"perspective": {"yfov": 1, "znear": 2, "zfar": "far"}}, (2, None)),
    ],
)
def test_a_camera_keeps_its_clip_planes_whatever_its_nodes_scale(opened, camera, planes):
    nodes = [{"mesh": 0, "children": [1]}, {"camera": 0, "scale": [3, 3, 3]}]
    (read,) = opened("a.glb", w.Gltf(cameras=[camera], nodes=nodes).binary()).cameras
    assert (read.near, read.far) == planes


def test_linear_colours_become_srgb(mesh):
    model = w.Gltf().painted(pbrMetallicRoughness={"baseColorFactor": [0.2159, 0, 1, 0.5]}, alphaMode="BLEND")
    model.attributes["COLOR_0"] = model.accessor([[0.2159, 0, 1]] * 4)
    assert mesh(model).material.color == pytest.approx((128 / 255, 0, 1, 0.5), abs=1e-3)
    assert mesh(model).colors[0].tolist() == [128, 0, 255, 255]


def test_each_map_reaches_the_material(mesh):
    maps = {name: {"index": 0} for name in ("normalTexture", "occlusionTexture", "emissiveTexture")}
    model = w.Gltf(samplers=[{"wrapS": 33071, "wrapT": 33648, "magFilter": 9728}]).textured(material=maps)
    model.json["textures"][0]["sampler"] = 0
    made = mesh(model).material
    assert made.texture.image is made.normal_map.image is made.occlusion_map.image is made.emissive_map.image
    assert (made.texture.wrap, made.texture.nearest, made.double_sided) == (("clamp", "mirror"), True, False)


@pytest.mark.parametrize(
    ("placing", "colors"),
    [
        ({"offset": [0.5, 0]}, [w.GREEN, w.RED, w.WHITE, w.BLUE]),
        ({"scale": [1, -1]}, [w.BLUE, w.WHITE, w.RED, w.GREEN]),
        ({"rotation": math.pi / 2}, [w.BLUE, w.RED, w.WHITE, w.GREEN]),
    ],
)
def test_a_texture_transform(opened, seen, placing, colors):
    model = w.Gltf().textured(extensions={"KHR_texture_transform": placing})
    assert seen(opened("a.glb", model.binary()), *w.QUARTERS) == colors


def test_a_cut_out_leaves_nothing(opened, seen):
    model = w.Gltf().textured({"uri": w.data_uri(w.image([[[*w.RED, 255], [*w.RED, 0]]]))}, {"alphaMode": "MASK"})
    assert seen(opened("a.glb", model.binary()), *w.QUARTERS[:2]) == [w.RED, None]


def test_webp(mesh):
    model = w.Gltf(extensionsRequired=["EXT_texture_webp"]).textured({"uri": w.data_uri(w.image(kind="WEBP"))})
    model.json["textures"] = [{"extensions": {"EXT_texture_webp": {"source": 0}}}]
    assert mesh(model).material.texture.image[0, 0, :3].tolist() == w.RED


@pytest.mark.parametrize("encoding", [{}, {"preserve_order": True}, {"create_metadata": True}])
def test_draco(mesh, encoding):
    model = w.Gltf().textured().draco(tex_coord=w.SQUARE[:, :2].astype(float), **encoding)
    found = mesh(model)
    assert len(found.faces) == 2
    assert np.allclose(found.uv, [0, 1] + [1, -1] * found.vertices[:, :2], atol=0.01)


def test_damaged_draco_data(refusal):
    model = w.Gltf().draco()
    model.json["bufferViews"][-1]["byteLength"] = 20
    assert "KHR_draco_mesh_compression data is damaged" in refusal("a.glb", model.binary())


def test_meshopt_with_and_without_its_decoder(bounds, refusal, monkeypatch):
    packed = pytest.importorskip("meshopt").encode_gltf_buffer(w.SQUARE * 3, "ATTRIBUTES")
    model = w.Gltf()
    where = model.json["bufferViews"][model.view(packed)] | {"count": 4, "byteStride": 12, "mode": "ATTRIBUTES"}
    model.json["bufferViews"][0]["extensions"] = {"EXT_meshopt_compression": where}
    assert bounds(model) == [[0, 0], [3, 3]]
    monkeypatch.setitem(sys.modules, "meshopt", None)
    assert bounds(model) == [[0, 0], [1, 1]]
    model.json["extensionsRequired"] = ["EXT_meshopt_compression"]
    assert "EXT_meshopt_compression needs the extra zoetrope[meshopt]" in refusal("a.glb", model.binary())


def test_what_cannot_be_read_is_named(refusal):
    assert "'EXT_mesh_other'" in refusal("a.glb", w.Gltf(extensionsRequired=["EXT_mesh_other"]).binary())
    assert "version '1.0'" in refusal("a.gltf", w.Gltf(asset={"version": "1.0"}).text())
    assert "meshes[3], but there are 1" in refusal("a.glb", w.Gltf(nodes=[{"mesh": 3}]).binary())


def test_a_cycle(refusal):
    nodes = [{"name": "ping", "children": [1]}, {"name": "pong", "mesh": 0, "children": [0]}]
    assert "ping -> pong -> ping" in refusal("a.glb", w.Gltf(nodes=nodes).binary())


@pytest.mark.parametrize(
    "change",
    [
        {"textures": []},
        {"images": []},
        {"images": [{"mimeType": "image/png"}]},
        {"images": [{"uri": "data:image/png;base64,A"}]},
    ],
)
def test_a_texture_that_leads_to_no_image_is_one_warning(opened, change):
    model = w.Gltf().textured()
    model.json |= change
    (mesh,) = w.meshes(opened("a.glb", model.binary(), warns=["textures[0] is left out"]))
    assert (len(mesh.faces), mesh.material.texture) == (2, None)


def test_what_exporters_write_for_nothing(opened, seen):
    model = w.Gltf().textured(material={"normalTexture": {}, "emissiveFactor": None})
    model.node |= {"matrix": None, "children": [1]}
    model.json["nodes"].append({"mesh": 1, "children": None})
    model.json["meshes"].append({"name": "empty"})
    model.json["textures"][0]["sampler"] = -1
    assert seen(opened("a.glb", model.binary()), *w.QUARTERS) == [w.RED, w.GREEN, w.BLUE, w.WHITE]
