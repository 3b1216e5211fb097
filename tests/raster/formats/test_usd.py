"""USD: geometry, instancing, materials and cameras."""

import numpy as np
import pytest

import raster
from tests.raster.formats import writers as w
from tests.raster.formats.usd_writer import POINTS, crate, material, mesh, package, stage, texture

pytest.importorskip("pxr")
RED, GREEN, BLUE = [255, 0, 0], [0, 255, 0], [0, 0, 255]
BOUND = "rel material:binding = </paint>"
ST = 'texCoord2f[] primvars:st = [(0,0), (1,0), (1,1), (0,1)] (interpolation = "vertex")'
PAIR = "[(0,0,0), (1,0,0), (1,1,0), (0,1,0), (2,0,0), (2,1,0)]", "[4, 4]", "[0, 1, 2, 3, 1, 4, 5, 2]"


def moved(x, y=0):
    return f'double3 xformOp:translate = ({x}, {y}, 0)\nuniform token[] xformOpOrder = ["xformOp:translate"]'


@pytest.fixture
def shown(opened):
    return lambda *prims, **more: opened("a.usda", stage(*prims), **more)


def test_every_form_with_any_suffix_or_none(opened):
    text = stage(f'def Xform "top" {{\n{moved(2)}\n{mesh()}\n}}', about='upAxis = "Z"\nmetersPerUnit = 0.001')
    forms = [text, crate(text), package({"b.usdc": crate(text), "a.usda": stage()})]
    scenes = [opened(f"a.{suffix}", data) for data in forms for suffix in ("usd", "usda", "usdc", "usdz")]
    scenes += [*map(raster.load, forms), opened("a.zip", w.archive({"in/a.usdz": forms[2]}))]
    for scene in scenes:
        assert scene.bounds().tolist() == [[2, 0, 0], [3, 1, 0]] and scene.find("top").children[0].name == "part"
        assert scene.up.tolist() == [0, 0, 1] and scene.metres_per_unit == 0.001 and not scene.clips


def test_text_as_editors_save_it(opened):
    text = stage(mesh()).decode()
    for data in (text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16"), f"My model\n\n{text}"):
        assert opened("a.usda", data).summary().area == 1


def test_refusals_name_the_cause(refusal):
    assert refusal("a.usda", b"\n" + stage("def Mesh {")).startswith(", line 5: ")
    assert "not a USD file" in refusal("a.usd", "some words")
    assert "damaged or cut short" in refusal("a.usdc", crate(stage(mesh()))[:300])
    assert "no USD layer" in refusal("a.usdz", package({"a.png": b"x"}))


def test_a_damaged_prim_is_left_out(shown):
    scene = shown(
        mesh(), mesh("", POINTS, "[3]", "[0, 1, 9]", name="bad"), warns=["'/bad' is left out: a face names vertex 9"]
    )
    assert scene.summary().objects == 1


def test_left_handed_faces_are_turned_and_holes_are_dropped(shown):
    made = shown(mesh('uniform token orientation = "leftHanded"\nint[] holeIndices = [1]', *PAIR)).find("part").mesh
    a, b, c = made.vertices[made.faces].transpose(1, 0, 2)
    assert np.cross(b - a, c - a).tolist() == [[0, 0, -1]] * 2 and made.bounds[1, 0] == 1


@pytest.mark.parametrize(
    "primvar",
    [
        '[(1,0,0), (0,1,0)] (interpolation = "uniform")',
        '[(0,1,0), (1,0,0)] (interpolation = "faceVarying")\nint[] primvars:displayColor:indices = [1,1,1,1,0,0,0,0]',
    ],
)
def test_display_colours(shown, seen, primvar):
    assert seen(shown(mesh(f"color3f[] primvars:displayColor = {primvar}", *PAIR)), (0.5, 0.5), (1.5, 0.5)) == [
        RED,
        GREEN,
    ]


def test_a_colour_is_inherited_and_is_linear(shown, seen):
    scene = shown(f'def Xform "top" {{\ncolor3f[] primvars:displayColor = [(0.216, 0, 1)]\n{mesh()}\n}}')
    assert seen(scene, (0.5, 0.5)) == [[128, 0, 255]]


def test_subsets(shown, seen):
    subset = 'def GeomSubset "right" {\nint[] indices = [1, 7]\nrel material:binding = </green>\n}'
    paints = (
        material("color3f inputs:diffuseColor = (1,0,0)"),
        material("color3f inputs:diffuseColor = (0,1,0)", name="green"),
    )
    assert seen(shown(mesh(f"{BOUND}\n{subset}", *PAIR), *paints), (0.5, 0.5), (1.5, 0.5)) == [RED, GREEN]


@pytest.mark.parametrize(
    ("prim", "reach", "area"),
    [
        ('Cube "a" {\ndouble size = 4', (2, 2, 2), 96),
        ('Sphere "a" {', (1, 1, 1), 4 * np.pi),
        ('Cylinder "a" {\ndouble height = 6\nuniform token axis = "X"', (3, 1, 1), 14 * np.pi),
        ('Cone "a" {\ndouble height = 4\ndouble radius = 3', (3, 3, 2), 24 * np.pi),
        ('Capsule "a" {\nuniform token axis = "Y"', (0.5, 1, 0.5), 2 * np.pi),
        ('Plane "a" {\ndouble width = 4', (2, 1, 0), 8),
        ('Plane "a" {\ndouble width = 4\nuniform token axis = "Y"', (2, 0, 1), 8),
        ('Plane "a" {\ndouble width = 4\nuniform token axis = "X"', (0, 1, 2), 8),
    ],
)
def test_simple_shapes(shown, prim, reach, area):
    summary = shown(f"def {prim}\n}}").summary()
    assert np.allclose(summary.bounds, [np.negative(reach), reach]) and summary.area == pytest.approx(area, rel=0.003)


@pytest.mark.parametrize(
    ("settings", "lines", "bounds"),
    [
        ('uniform token type = "linear"', 3, [0, 0, 1, 1]),
        ('uniform token type = "linear"\nuniform token wrap = "periodic"', 4, [0, 0, 1, 1]),
        ("", 6, [0, 0, 0.75, 1]),
        ('uniform token basis = "catmullRom"', 6, [1, 0, 1.125, 1]),
        ('uniform token basis = "bspline"\nuniform token wrap = "pinned"', 18, [0, 0, 23 / 24, 1]),
    ],
)
def test_curves(shown, settings, lines, bounds):
    summary = shown(
        f'def BasisCurves "a" {{\n{settings}\nint[] curveVertexCounts = [4]\npoint3f[] points = {POINTS}\n}}'
    ).summary()
    assert summary.lines == lines and np.ravel(np.array(summary.bounds)[:, :2]) == pytest.approx(bounds)


def test_points(shown):
    colors = 'color3f[] primvars:displayColor = [(1,0,0), (0,1,0), (0,0,1), (0,0,0)] (interpolation = "vertex")'
    cloud = shown(f'def Points "b" {{\npoint3f[] points = {POINTS}\n{colors}\n}}').find("b").mesh
    assert cloud.kind == "points" and cloud.colors[:3, :3].tolist() == [RED, GREEN, BLUE]


def test_what_is_not_meant_to_be_seen(shown):
    proxy = f'def Scope "proxy" {{\nuniform token purpose = "proxy"\n{mesh(moved(5))}\n}}'
    unseen = [
        mesh('uniform token purpose = "guide"', name="guide"),
        mesh('token visibility = "invisible"', name="hidden"),
        f'class "kind" {{\n{mesh()}\n}}\nover "unused" {{\n{mesh()}\n}}\ndef "off" (active = false) {{\n{mesh()}\n}}',
    ]
    assert shown(mesh(), proxy, *unseen).summary().objects == 1
    assert shown(proxy).bounds()[0, 0] == 5


def test_a_prim_may_leave_its_parents_transform_behind(shown):
    child = mesh(moved(1).replace('["', '["!resetXformStack!", "'))
    assert shown(f'def Xform "top" {{\n{moved(10)}\n{child}\n}}').bounds()[0, 0] == 1


def test_instances_share_meshes_unless_their_materials_differ(shown, seen):
    uses = [
        f'def Xform "use{x}" (\ninstanceable = true\nreferences = </kind>\n) {{\n{moved(x)}\n{BOUND * (x < 2)}\n}}'
        for x in range(3)
    ]
    colored = mesh("color3f[] primvars:displayColor = [(0,0,1)]")
    scene = shown(f'class Xform "kind" {{\n{colored}\n}}', *uses, material("color3f inputs:diffuseColor = (1,0,0)"))
    assert scene.find("use0").children == scene.find("use1").children
    assert seen(scene, (0.5, 0.5), (1.5, 0.5), (2.5, 0.5)) == [RED, RED, BLUE]


def test_a_point_instancer(shown):
    lists = """rel prototypes = </crowd/kinds/part>\nint[] protoIndices = [0, 0, 0]\nint64[] invisibleIds = [2]
        point3f[] positions = [(0,0,0), (5,0,0), (50,0,0)]\nfloat3[] scales = [(1,1,1), (2,2,2), (1,1,1)]"""
    scene = shown(f'def PointInstancer "crowd" {{\n{lists}\nover "kinds" {{\n{mesh(moved(0, 1))}\n}}\n}}')
    assert scene.bounds().tolist() == [[0, 1, 0], [7, 4, 0]] and scene.summary().objects == 2


def test_cameras(shown):
    lens = "float focalLength = 50\nfloat verticalAperture = 25"
    (camera,) = shown(mesh(), f'def Camera "eye" {{\n{lens}\n{moved(3)}\n}}').cameras
    assert camera.extent == pytest.approx(0.5) and camera.eye.tolist() == [3, 0, 0] and camera.target[2] < 0


def test_a_texture_on_its_own_coordinates_with_a_transform(shown, seen):
    other = ST.replace(":st", ":other").replace("(0,0), (1,0), (1,1), (0,1)", "(1,0), (0,0), (0,1), (1,1)")
    shift = """def Shader "shift" {\nuniform token info:id = "UsdTransform2d"\nfloat2 inputs:translation = (0, 0.5)
        float2 inputs:in.connect = </paint/reader.outputs:result>\nfloat2 outputs:result\n}
        def Shader "reader" {\nuniform token info:id = "UsdPrimvarReader_float2"\nstring inputs:varname = "other"
        float2 outputs:result\n}"""
    image = texture("a.png", "float2 inputs:st.connect = </paint/shift.outputs:result>")
    paint = material("color3f inputs:diffuseColor.connect = </paint/map.outputs:rgb>", image, shift)
    scene = shown(mesh(f"{BOUND}\n{ST}\n{other}"), paint, side={"a.png": w.image()})
    assert seen(scene, (0.25, 0.25), (0.75, 0.25), (0.75, 0.75)) == [GREEN, RED, BLUE]


def test_udim_tiles(shown, seen):
    paint = material("color3f inputs:diffuseColor.connect = </paint/map.outputs:rgb>", texture("a.<UDIM>.png"))
    tiles = {f"a.{tile}.png": w.image([[color]]) for tile, color in {1001: RED, 1002: GREEN, 1011: BLUE}.items()}
    scene = shown(mesh(f"{BOUND}\n{ST.replace('1', '2')}"), paint, side=tiles)
    assert seen(scene, (0.25, 0.25), (0.75, 0.25), (0.25, 0.75)) == [RED, GREEN, BLUE]


def test_each_input_reads_its_channel_with_its_scale_and_bias(shown):
    links = {"roughness": "r", "metallic": "g", "opacity": "b", "occlusion": "g"}
    inputs = "\n".join(
        f"float inputs:{name}.connect = </paint/map.outputs:{channel}>" for name, channel in links.items()
    )
    image = texture("a.png", "float4 inputs:scale = (-1, 1, 1, 1)\nfloat4 inputs:bias = (1, 0, 0, 0)")
    paint = material(f"{inputs}\nfloat inputs:opacityThreshold = 0.25", image)
    made = shown(mesh(f"{BOUND}\n{ST}"), paint, side={"a.png": w.image([[(55, 70, 90)]])}).find("part").mesh.material
    assert made.metallic_roughness_map.image[0, 0, 1:3].tolist() == [200, 70] and made.metallic == made.roughness == 1
    assert made.texture.image[0, 0, 3] == 90 and made.occlusion_map.image[0, 0, 0] == 70
    assert (made.alpha_mode, made.alpha_cutoff) == ("mask", 0.25)


def test_a_comment_ends_at_a_lone_carriage_return(opened):
    assert opened("a.usda", b"#usda 1.0\n# note\r" + mesh().replace("\n", "\r").encode()).summary().triangles == 2
