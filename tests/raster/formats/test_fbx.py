"""FBX: its two forms, hierarchy, layers, cameras and refusals."""

import struct

import numpy as np
import pytest

import raster
from raster.camera.transforms import rotate, scale, translate
from tests.raster.formats.fbx_writer import FORMS, SQUARE, File, layer

every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
PAIR = np.vstack([SQUARE, [(2, 0, 0), (2, 1, 0)]])
TWO_FACES = ((0, 1, 2, 3), (1, 4, 5, 2))
X, Y, Z = np.eye(3)


def world(scene, name):
    flat = scene.flat()
    return flat.world[flat.tree.rows_of(name)[0]]


def euler(angles, order="XYZ"):
    first, second, third = (rotate(angles["XYZ".index(axis)], np.eye(3)["XYZ".index(axis)]) for axis in order)
    return third @ second @ first


@every_form
def test_every_form_gives_the_same_scene(opened, form):
    file = File(**form, UpAxis=2, UnitScaleFactor=2.54)
    parent = file.add("Model", 'a "b"::c', "Null", Lcl_Translation=(-10, 0.5, 0.0))
    file.mesh("plate", PAIR, ((0, 1, 2, 3), (1, 4, 5)), into=parent)
    scene = opened("a.fbx", bytes(file))
    assert scene.find('a "b"::c').children[0].name == "plate"
    assert scene.bounds().tolist() == [[-10, 0.5, 0], [-8, 1.5, 0]] and scene.summary().area == 1.5
    assert scene.metres_per_unit == 0.0254 and scene.up.tolist() == [0, 0, 1] and not scene.clips


def test_it_is_known_without_a_name():
    for binary in (True, False):
        (file := File(binary=binary)).mesh()
        assert raster.load(bytes(file)).summary().triangles == 2


@pytest.mark.parametrize(("number", "order"), list(enumerate(["XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX"])))
def test_the_whole_chain_of_transforms(opened, number, order):
    names = "Lcl_Translation RotationOffset RotationPivot PreRotation Lcl_Rotation PostRotation ScalingOffset"
    names += " ScalingPivot Lcl_Scaling"
    rows = np.random.default_rng(number).uniform(-50, 50, (9, 3))
    shift, offset, pivot, pre, turn, post, scale_offset, scale_pivot, size = rows
    (file := File()).mesh(RotationOrder=number, **dict(zip(names.split(), map(tuple, rows.tolist()), strict=True)))
    turned = euler(pre) @ euler(turn, order) @ np.linalg.inv(euler(post))
    expected = translate(*shift + offset + pivot) @ turned @ translate(*scale_offset + scale_pivot - pivot)
    assert np.allclose(world(opened("a.fbx", bytes(file)), "part"), expected @ scale(*size) @ translate(*-scale_pivot))


def test_templates_fill_in_and_rotation_active_switches_the_axes(opened):
    file = File()
    file.templates["Model"] = {"RotationActive": 0, "Lcl_Translation": (0, 0, 7)}
    file.mesh("off", PreRotation=(0, 0, 90))
    file.mesh("on", PreRotation=(0, 0, 90), RotationActive=1, Lcl_Translation=(0, 0, 0))
    scene = opened("a.fbx", bytes(file))
    assert np.allclose(world(scene, "off"), translate(0, 0, 7)) and np.allclose(world(scene, "on"), rotate(90, Z))


@pytest.mark.parametrize(
    ("mode", "linear"),
    [
        (0, rotate(30, X) @ rotate(40, Z) @ scale(2, 3, 4) @ scale(1, 5, 1)),
        (1, rotate(30, X) @ scale(2, 3, 4) @ rotate(40, Z) @ scale(1, 5, 1)),
        (2, rotate(30, X) @ rotate(40, Z) @ scale(1, 5, 1)),
    ],
)
def test_inherit_modes(opened, mode, linear):
    file = File()
    parent = file.add("Model", "parent", Lcl_Rotation=(30, 0, 0), Lcl_Scaling=(2, 3, 4))
    file.mesh(into=parent, InheritType=mode, Lcl_Translation=(1, 1, 0), Lcl_Rotation=(0, 0, 40), Lcl_Scaling=(1, 5, 1))
    expected = translate(*(rotate(30, X) @ (2, 3, 0, 1))[:3]) @ linear
    assert np.allclose(world(opened("a.fbx", bytes(file)), "part"), expected)


def test_skipping_a_parents_scale_keeps_what_the_parent_inherited(opened):
    file = File()
    top = file.add("Model", "top", Lcl_Scaling=(2, 2, 2))
    middle = file.add("Model", "middle", into=top, InheritType=0, Lcl_Scaling=(3, 3, 3))
    file.mesh(into=middle, InheritType=2, Lcl_Translation=(1, 0, 0))
    assert np.allclose(world(opened("a.fbx", bytes(file)), "part"), translate(6, 0, 0) @ scale(2))


def test_a_geometric_transform_is_not_inherited(opened):
    file = File()
    parent, _ = file.mesh("parent", GeometricTranslation=(5, 0, 0), GeometricScaling=(2, 2, 2))
    file.mesh("child", into=parent)
    scene = opened("a.fbx", bytes(file))
    assert scene.bounds().tolist() == [[0, 0, 0], [7, 2, 0]] and np.allclose(world(scene, "child"), np.eye(4))


def test_instances_share_geometry_and_keep_their_own_materials(opened):
    file = File()
    first, geometry = file.mesh("first")
    others = [file.add("Model", name, "Mesh") for name in ("second", "third")]
    red, blue = (file.add("Material", name) for name in ("red", "blue"))
    for model, material in zip([first, *others], (red, red, blue), strict=True):
        file.connect(material, model)
    for model in others:
        file.connect(geometry, model)
    scene = opened("a.fbx", bytes(file))
    one, two, three = (scene.find(name).mesh for name in ("first", "second", "third"))
    assert one is two and three.vertices is one.vertices and (one.material.name, three.material.name) == ("red", "blue")


def test_hidden_models_and_coarser_levels_do_not_show(opened):
    file = File()
    group = file.add("Model", "levels", "LodGroup")
    file.mesh("fine", into=group)
    file.mesh("coarse", SQUARE * 2, into=group)
    file.mesh("hidden", SQUARE * 3, Visibility=0.0)
    assert opened("a.fbx", bytes(file)).summary().area == 1


@pytest.mark.parametrize("is_indexed", [False, True])
@pytest.mark.parametrize(
    ("mapping", "rows"),
    [
        ("ByPolygonVertex", range(8)),
        ("ByVertice", [0, 1, 2, 3, 1, 4, 5, 2]),
        ("ByPolygon", [0] * 4 + [1] * 4),
        ("AllSame", [0] * 8),
    ],
)
@pytest.mark.parametrize(
    ("kind", "field", "width"), [("Normal", "normals", 3), ("UV", "uv", 2), ("Color", "colors", 4)]
)
def test_each_corner_gets_its_value_in_every_mode(opened, kind, field, width, mapping, rows, is_indexed):
    values = np.random.default_rng(0).integers(0, 256, (max(rows) + 1, width)) / 255
    stored = (
        layer(kind, values[::-1], mapping, range(len(values))[::-1]) if is_indexed else layer(kind, values, mapping)
    )
    (file := File()).mesh(points=PAIR, faces=TWO_FACES, records=[stored])
    mesh = opened("a.fbx", bytes(file)).find("part").mesh
    found = getattr(mesh, field) / (255 if kind == "Color" else 1)
    for polygon, triangle in zip(mesh.polygons, mesh.faces, strict=True):
        for vertex in triangle:
            corner = PAIR[list(TWO_FACES[polygon])].tolist().index(mesh.vertices[vertex].tolist())
            assert np.allclose(found[vertex, :3], values[rows[4 * polygon + corner], :3])


def test_corners_that_agree_share_a_vertex(opened):
    (file := File()).mesh(points=PAIR, faces=TWO_FACES, records=[layer("Normal", [(0, 0, 1)] * 8)])
    assert len(opened("a.fbx", bytes(file)).find("part").mesh.vertices) == 6


def test_a_layer_that_is_too_short_is_left_out(opened):
    (file := File()).mesh(records=[layer("Normal", [(0, 1, 0)] * 3)])
    assert opened("a.fbx", bytes(file), warns=["Normals of 'part'"]).find("part").mesh.normals is None


def test_a_bent_quad_folds_along_its_shorter_diagonal(opened):
    (file := File()).mesh(points=[(-5, 0, 1), (0, -1, 0), (5, 0, 1), (0, 1, 0)])
    assert opened("a.fbx", bytes(file)).summary().area == pytest.approx(2 * 26**0.5)


def test_lines_show_only_where_there_is_no_surface(opened):
    file = File()
    lists = ("Points", SQUARE), ("PointsIndex", np.array([0, 1, -3, 3, -1], np.int32))
    file.add("Geometry", "", "Line", *lists, into=file.add("Model", "wire", "Line"))
    assert opened("a.fbx", bytes(file)).summary().lines == 3
    file.mesh()
    assert opened("a.fbx", bytes(file)).summary().lines == 0


@pytest.mark.parametrize(
    ("lens", "extent"),
    [
        ({"FieldOfView": 90}, 2),
        ({"ApertureMode": 1, "FieldOfView": 90, "AspectWidth": 200, "AspectHeight": 100}, 1),
        ({"ApertureMode": 3, "FocalLength": 50.8, "FilmHeight": 1}, 0.5),
        ({"CameraProjectionType": 1, "OrthoZoom": 2}, 60),
    ],
)
def test_cameras(opened, lens, extent):
    (file := File()).mesh()
    model = file.add("Model", "eye", "Camera", Lcl_Translation=(0, 0, 9), Lcl_Rotation=(0, 90, 0))
    file.add("NodeAttribute", "", "Camera", into=model, **lens)
    file.add("Model", "Producer Top", "Camera")
    (camera,) = opened("a.fbx", bytes(file)).cameras
    assert camera.extent == pytest.approx(extent) and np.allclose(camera.eye, 9 * Z) and np.allclose(camera.up, Y)
    assert np.allclose(camera.target[:2], 0) and camera.target[2] < 9


def test_a_camera_faces_its_target(opened):
    target, _ = (file := File()).mesh(Lcl_Translation=(0, 0, -4))
    file.connect(target, file.add("Model", "eye", "Camera", Lcl_Rotation=(50, 0, 0)), "LookAtProperty")
    (camera,) = opened("a.fbx", bytes(file)).cameras
    assert np.allclose(camera.target[:2], 0) and camera.target[2] < 0 and np.allclose(camera.up, Y)


def test_text_as_editors_save_it(opened):
    (file := File(binary=False)).mesh(Lcl_Translation=(1, 2, 3))
    text = bytes(file).decode().replace(" a: ", " ; a remark }\n a: ").replace("1.0,", "1.0\n\t,")
    for data in (
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
        f"My model\n{text}".replace("\n", "\r"),
    ):
        assert opened("a.fbx", data).bounds().tolist() == [[1, 2, 3], [2, 3, 3]]


@every_form
def test_a_file_that_is_cut_short_is_refused(refusal, form):
    (file := File(**form)).mesh()
    data = bytes(file)
    for end in range(40, data.index(b"Takes") - 30, 37):
        assert "cut short" in refusal("a.fbx", data[:end])


def test_refusals_name_the_cause(refusal):
    (file := File(binary=False)).mesh(faces=[(0, 1, 9)])
    assert refusal("a.fbx", bytes(file)).endswith("a face names vertex 9, but they are numbered 0 to 3")
    line = bytes(file).count(b"\n", 0, bytes(file).index(b" a: ")) + 1
    assert refusal("a.fbx", bytes(file).replace(b"1.0", b"one")).startswith(f", line {line}: an array holds 'one'")
    assert "version 5800" in refusal("a.fbx", bytes(File(5800)))
    assert "not an FBX file" in refusal("a.fbx", "some words")
    file = File()
    file.add("Geometry", "", "TrimNurbsSurface", into=(model := file.add("Model", "hull")))
    assert "NURBS" in refusal("a.fbx", bytes(file))
    file.connect(model, file.add("Model", "child", into=model))
    assert "cycle" in refusal("a.fbx", bytes(file))


def test_an_array_that_claims_too_much_is_refused_before_it_is_unpacked(refusal):
    (file := File()).mesh()
    stated = b"d" + struct.pack("<II", 12, 1)
    assert "past the limit" in refusal("a.fbx", bytes(file).replace(stated, b"d" + struct.pack("<II", 3 << 28, 1)))
    assert "15 numbers is damaged" in refusal("a.fbx", bytes(file).replace(stated, b"d" + struct.pack("<II", 15, 1)))


def test_a_long_list_outgrows_the_first_index(opened):
    count = 3000
    (file := File(6100, binary=False)).mesh(points=SQUARE, faces=[(0, 1, 2)] * count)
    assert opened("a.fbx", bytes(file).replace(b", ", b",")).summary().triangles == count
