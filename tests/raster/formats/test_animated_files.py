import math

import numpy as np
import pytest

from tests.raster.formats import writers as w

POINTER = "KHR_animation_pointer"


def animated(path, values, times=(0, 2), model=None, **sampler):
    model = model or w.Gltf()
    target = (
        {"path": "pointer", "extensions": {POINTER: {"pointer": path}}} if "/" in path else {"node": 0, "path": path}
    )
    sampler = {"input": model.accessor(times), "output": model.accessor(values)} | sampler
    model.json["animations"] = [{"channels": [{"sampler": 0, "target": target}], "samplers": [sampler]}]
    return model


def corner(scene, seconds, clip=0):
    scene.pose(clip, seconds)
    return scene.bounds()[1].tolist()


@pytest.mark.parametrize(
    ("interpolation", "values", "x"),
    [
        ("STEP", [[0, 0, 0], [8, 0, 0]], 0),
        ("LINEAR", [[0, 0, 0], [8, 0, 0]], 2),
        ("CUBICSPLINE", [[9, 9, 9], [0, 0, 0], [4, 0, 0], [0, 0, 0], [8, 0, 0], [9, 9, 9]], 1.125 + 1.25),
    ],
)
def test_gltf_interpolations(opened, interpolation, values, x):
    scene = opened("a.glb", animated("translation", values, interpolation=interpolation).binary())
    assert [(clip.name, clip.start, clip.end) for clip in scene.clips] == [("animation_0", 0, 2)]
    assert corner(scene, 0.5) == pytest.approx([1 + x, 1, 0])
    assert corner(scene, 9) == [9, 1, 0]


@pytest.mark.parametrize("scale", [[0, 0, 0], [1, -1, 1]])
def test_a_node_that_is_flat_or_mirrored_at_rest_keeps_its_rotation(opened, scale):
    model = animated("scale", [[1, 1, 1], [3, 1, 1]])
    model.node |= {"scale": scale, "rotation": [0, 0, math.sqrt(0.5), math.sqrt(0.5)]}
    assert corner(opened("a.glb", model.binary()), 2) == pytest.approx([0, 3, 0], abs=1e-9)


def test_morph_weights_reach_every_primitive_even_one_that_uses_few_of_its_vertices(opened):
    model = animated("weights", [0, 0, 1, 0.5])
    lifts = [model.accessor([[0, 0, 0]] * 3 + [[0, 0, z]]) for z in (1, 4)]
    model.primitive["targets"], model.mesh["weights"] = [{"POSITION": lift} for lift in lifts], [0, 0.25]
    model.mesh["primitives"].append(model.primitive | {"indices": model.accessor([1, 2, 3], "B")})
    scene = opened("a.glb", model.binary())
    for seconds, height in ((None, 1), (2, 3)):
        scene.pose(seconds and 0, seconds or 0)
        assert [scene.bounds(part)[1, 2] for part in scene.find("part").children] == [height, height]


def test_a_pointer_shows_a_hidden_node(opened):
    model = animated("/nodes/0/extensions/KHR_node_visibility/visible", np.array([0, 1], np.uint8))
    model.node["extensions"] = {"KHR_node_visibility": {"visible": False}}
    scene = opened("a.glb", model.binary())
    assert (scene.bounds()[1].tolist(), corner(scene, 1.9), corner(scene, 2)) == ([0, 0, 0], [0, 0, 0], [1, 1, 0])


def test_a_pointer_zooms_a_camera(opened):
    nodes = [{"mesh": 0, "children": [1]}, {"camera": 0, "translation": [0, 0, 5]}]
    model = w.Gltf(cameras=[{"perspective": {"yfov": 1}}], nodes=nodes)
    scene = opened("a.glb", animated("/cameras/0/perspective/yfov", [1, math.pi / 2], model=model).binary())
    scene.pose(0, 2)
    assert scene.cameras[0].fov == pytest.approx(90)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"times": (2, 0)}, "in order"),
        ({"times": (0, math.nan)}, "finite"),
        ({"times": (0, 1, 2)}, "cannot have shape"),
        ({"interpolation": "CUBICSPLINE"}, "cannot have shape"),
        ({"interpolation": "WOBBLY"}, "'WOBBLY'"),
        ({"output": 99}, "accessors[99]"),
        ({"path": "colour"}, "'colour'"),
        ({"path": "/materials/0/emissiveFactor"}, "'emissiveFactor'"),
    ],
)
def test_a_damaged_gltf_sampler_leaves_the_still_model(opened, damage, cause):
    model = animated(**{"path": "translation", "values": [[5, 0, 0], [8, 0, 0]]} | damage)
    assert corner(opened("a.glb", model.binary(), warns=[cause]), 1) == [1, 1, 0]


@pytest.mark.parametrize(
    ("skin", "cause"),
    [({"joints": [0]}, "do not fit"), ({"joints": [0, 7]}, "nodes[7]"), ({"joints": []}, "one raster.Node or more")],
)
def test_a_damaged_gltf_skin_is_named(refusal, skin, cause):
    model = w.Gltf(skins=[skin])
    model.node["skin"] = 0
    model.attributes |= {"JOINTS_0": model.accessor(np.ones((4, 4)), "B"), "WEIGHTS_0": model.accessor(np.eye(4), "f")}
    assert cause in refusal("a.glb", model.binary())


STACK = f"""<node id="part"><translate sid="place">0 0 0</translate><rotate sid="turn">0 0 1 0</rotate>
<matrix sid="m">1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</matrix>{w.INSTANCE}</node>"""


def animation(target, values, times=(0, 2), kind="LINEAR", name="a", **tangents):
    rows = {"INPUT": [[time] for time in times], "OUTPUT": values, **tangents}
    sources = "".join(w.collada_source(name + meaning, numbers) for meaning, numbers in rows.items())
    sources += f'<source id="{name}INTERPOLATION"><Name_array>{f"{kind} " * len(times)}</Name_array></source>'
    inputs = "".join(f'<input semantic="{key}" source="#{name}{key}"/>' for key in (*rows, "INTERPOLATION"))
    inner = f'{sources}<sampler id="{name}s">{inputs}</sampler><channel source="#{name}s" target="{target}"/>'
    return f'<library_animations><animation id="{name}"><animation>{inner}</animation></animation></library_animations>'


SLID = np.eye(4) + 8 * np.eye(4, k=3)


@pytest.mark.parametrize(
    ("moves", "expected"),
    [
        (animation("part/place", [[0, 0, 0], [8, 0, 4]]), [3, 1, 1]),
        (animation("part/place.Y", [[0], [8]]), [1, 3, 0]),
        (animation("part/place.Y", [[0], [8]], kind="STEP"), [1, 1, 0]),
        (animation("part/place.Y", [[0], [4], [9]], (0, 1, 1)), [1, 3, 0]),
        (animation("part/turn.ANGLE", [[0], [720]]), [0, 0, 0]),
        (animation("part/m", [np.eye(4).ravel(), SLID.ravel()]), [3, 1, 0]),
        (animation("part/m(3)(1)", [[0], [8]]), [1, 3, 0]),
        (
            animation("part/place.X", [[0], [8]], kind="HERMITE", IN_TANGENT=[[0]] * 2, OUT_TANGENT=[[0]] * 2),
            [2.25, 1, 0],
        ),
        # Halfway along this curve, the time is 0.5 and the value 4.
        (
            animation("part/place.X", [[0], [8]], kind="BEZIER", OUT_TANGENT=[[0, 0]] * 2, IN_TANGENT=[[2 / 3, 8]] * 2),
            [5, 1, 0],
        ),
        (animation("part/visibility", [[0], [1]], kind="STEP"), [0, 0, 0]),
    ],
    ids=range(10),
)
def test_collada_channels(opened, moves, expected):
    assert corner(opened("a.dae", w.collada(nodes=STACK, more=moves)), 0.5) == pytest.approx(expected, abs=2e-3)


def test_collada_splines_that_are_not_followed_say_so(opened):
    moves = animation("part/place.Y", [[0], [8]], kind="BSPLINE")
    scene = opened("a.dae", w.collada(nodes=STACK, more=moves), warns=["joined by straight lines"])
    assert corner(scene, 0.5) == pytest.approx([1, 3, 0])


def test_collada_clips_choose_their_animations_and_their_times(opened):
    clips = """<library_animation_clips><animation_clip id="x" start="1" end="1.5"><instance_animation url="#a"/>
    </animation_clip><animation_clip id="c" name="up"><instance_animation url="#b"/></animation_clip>
    </library_animation_clips>"""
    more = animation("part/place.X", [[0], [8]]) + animation("part/place.Y", [[0], [4]], name="b") + clips
    scene = opened("a.dae", w.collada(nodes=STACK, more=more))
    assert [(clip.name, clip.start, clip.end) for clip in scene.clips] == [("x", 1, 1.5), ("up", 0, 2)]
    assert (corner(scene, 1), corner(scene, 1, "up")) == ([5, 1, 0], [1, 3, 0])


@pytest.mark.parametrize(("method", "x"), [("NORMALIZED", 2), ("RELATIVE", 2.5)])
def test_a_collada_morph(opened, method, x):
    target = f"""<library_geometries><geometry id="big"><mesh>{w.collada_source("far", 3 * w.SQUARE)}
    <vertices id="v"><input semantic="POSITION" source="#far"/></vertices></mesh></geometry></library_geometries>"""
    morph = f"""<library_controllers><controller id="grow"><morph source="#shape" method="{method}">
    <source id="t"><IDREF_array>big</IDREF_array></source>{w.collada_source("k", [[0.5]])}<targets>
    <input semantic="MORPH_TARGET" source="#t"/><input semantic="MORPH_WEIGHT" source="#k"/></targets>
    </morph></controller></library_controllers>"""
    nodes = '<node><instance_controller url="#grow"/></node>'
    scene = opened("a.dae", w.collada(nodes=nodes, more=target + morph + animation("k(0)", [[0], [1]])))
    assert (scene.bounds()[1, 0], corner(scene, 0)[0], corner(scene, 1)[0]) == (x, 1, x)


def test_a_collada_camera_zooms(opened):
    camera = """<library_cameras><camera id="eye"><optics><technique_common><perspective><xfov sid="xfov">90</xfov>
    <aspect_ratio>2</aspect_ratio><znear>.5</znear><zfar>7</zfar></perspective></technique_common></optics></camera>
    </library_cameras>"""
    nodes = STACK + '<node><instance_camera url="#eye"/></node>'
    scene = opened("a.dae", w.collada(nodes=nodes, more=camera + animation("eye/xfov", [[90], [120]])))
    scene.pose(0, 2)
    assert (scene.cameras[0].extent, scene.cameras[0].near, scene.cameras[0].far) == pytest.approx((3**0.5, 0.5, 7))


@pytest.mark.parametrize(("tool", "low"), [("Blender 3.4.1", [6, 0, 0]), ("Blender 2.79", [3, 0, 0]), ("", [3, 0, 0])])
def test_blenders_bind_shape_is_relative_to_the_armature(opened, tool, low):
    asset = f"<asset><contributor><authoring_tool>{tool}</authoring_tool></contributor></asset>"
    nodes = """<node><translate>3 0 0</translate><node sid="hip"/><node sid="knee"/>
    <node><instance_controller url="#body"/></node></node>"""
    skin = w.collada_skin(counts="1 1 1 1", pairs="0 0 " * 4)
    assert opened("a.dae", w.collada(nodes=nodes, more=asset + skin)).bounds()[0].tolist() == low


@pytest.mark.parametrize(
    ("moves", "cause"),
    [
        (animation("part/place", [[1], [8]]), "do not fit 'part/place'"),
        (animation("part/place(7)", [[1], [8]]), "do not fit"),
        (animation("part/place.X", [[1], [8], [9]]), "2 times, but 3 numbers"),
        (animation("part/place.X", [[1], [8]], (2, 0)), "in order"),
        (animation("lost/place.X", [[1], [8]]), "'place'"),
        (animation("part/place.X", [[1], [8]], kind="BEZIER", IN_TANGENT=[[0]], OUT_TANGENT=[[0]]), "tangents"),
    ],
    ids=range(6),
)
def test_a_damaged_collada_sampler_leaves_the_still_model(opened, moves, cause):
    scene = opened("a.dae", w.collada(nodes=STACK, more=moves), warns=[cause])
    assert (scene.clips, scene.summary().triangles) == ([], 2)
