import pytest

from tests.raster.formats import writers as w
from tests.raster.formats.samples import SAMPLES


@pytest.mark.parametrize(
    ("tag", "lists", "area", "lines"),
    [
        ("polygons", "<p>0 1\n2</p><p/><p>0 2 3</p>", 1, 0),
        ("polygons", "<ph><p>0 1 2 3</p><h>4 5 6</h></ph>", 0.875, 0),
        ("triangles", "<p>0 1 2</p><p>0 2 3</p>", 1, 0),
        ("tristrips", "<p>0 1 3 2</p><p>4 5 6</p>", 1.125, 0),
        ("trifans", "<p>0 1 2 3</p><p>4 5 6</p>", 1.125, 0),
        ("lines", "<p>0 1 2 3</p>", 0, 2),
        ("linestrips", "<p>0 1 2</p><p>4 5</p>", 0, 3),
    ],
)
def test_every_kind_of_primitive(opened, tag, lists, area, lines):
    positions = [*w.SQUARE.tolist(), [0.25, 0.25, 0], [0.75, 0.25, 0], [0.25, 0.75, 0]]
    summary = opened("a.dae", w.collada(f"<{tag}>{w.VERTEX}{lists}</{tag}>", positions=positions)).summary()
    assert (summary.area, summary.lines) == (area, lines)


def test_corners_index_each_source_apart(opened):
    inputs = f'{w.VERTEX}<input semantic="TEXCOORD" source="#uv" offset="1"/>'
    (mesh,) = w.meshes(opened("a.dae", w.collada(f"<triangles>{inputs}<p>0 3 1 2 2 1 0 0 2 1 3 1</p></triangles>")))
    assert mesh.uv[mesh.faces].tolist() == w.SQUARE[[[3, 2, 1], [0, 1, 1]], :2].tolist()


def test_a_library_node_is_shared_and_the_last_transform_acts_first(opened):
    library = f'<library_nodes><node id="wheel">{w.INSTANCE}</node></library_nodes>'
    use = '<instance_node url="#wheel"/>'
    nodes = f'<node name="a">{use}</node><node name="b"><translate>5 0 0</translate><scale>2 3 1</scale>{use}</node>'
    scene = opened("a.dae", w.collada(nodes=nodes, more=library))
    assert (w.paths(scene), len(w.meshes(scene)), scene.bounds()[1].tolist()) == (["a/wheel", "b/wheel"], 1, [7, 3, 0])


def test_the_up_axis_and_a_camera(opened):
    scene = opened("a.dae", SAMPLES["dae"][1])
    assert (scene.up.tolist(), scene.cameras[0].eye.round(6).tolist()) == ([0, 0, 1], [1, 0, 5])


@pytest.mark.parametrize(
    ("channels", "alpha"),
    [
        ("", 1),
        ("<transparency><float>0</float></transparency>", 1),
        ("<transparent><color>1 1 1 .25</color></transparent>", 0.25),
        ('<transparent opaque="RGB_ZERO"><color>.25 .25 .25 1</color></transparent>', 0.75),
    ],
)
def test_colour_and_opacity(opened, channels, alpha):
    paint = w.collada_paint(f"<phong><diffuse><color>1 0 0 1</color></diffuse>{channels}</phong>")
    assert w.meshes(opened("a.dae", w.collada(more=paint)))[0].material.color == pytest.approx((1, 0, 0, alpha))


def test_faults_name_their_element_and_line(refusal):
    faults = {
        "<triangles> on line 7: its count is 3": w.collada(w.TRIANGLES.replace('count="2"', 'count="3"')),
        "line 7: <p> must hold only numbers": w.collada(w.TRIANGLES.replace("0 2 3", "0 two 3")),
        "other files are not followed": w.collada(nodes='<node><instance_node url="b.dae#x"/></node>'),
        "contains itself": w.collada(nodes='<node id="a"><instance_node url="#a"/></node>'),
    }
    for words, contents in faults.items():
        assert words in refusal("a.dae", contents)


@pytest.mark.parametrize(("joints", "heights"), [("hip knee", [4, 0, 5, 0]), ("hip lost", [0, 0, 0, 0])])
def test_only_its_own_joints_place_a_skinned_mesh(opened, joints, heights):
    stranger = '<node sid="hip"><translate>7 7 7</translate></node>'
    scene = opened("a.dae", w.collada(nodes=w.SKELETON + stranger, more=w.collada_skin(joints)))
    mesh = scene.flat().meshes[-1]
    assert w.paths(scene) == ["figure"]
    assert (mesh.vertices + 9).tolist() == (2 * w.SQUARE + [[0, 0, height] for height in heights]).tolist()


@pytest.mark.parametrize("fault", [{"counts": "1 1 1"}, {"pairs": "0 0 5 0 0 1 1 1"}, {"pairs": "0 0 0 7 0 1 1 1"}])
def test_weights_that_do_not_fit_their_skin(refusal, fault):
    assert "do not fit" in refusal("a.dae", w.collada(nodes=w.SKELETON, more=w.collada_skin(**fault)))
