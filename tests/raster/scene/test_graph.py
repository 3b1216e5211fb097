import copy
import itertools
import pickle
import random

import numpy as np
import pytest

import raster
from raster import limits
from raster.camera.transforms import rotate, scale, transform_points, translate
from raster.scene import flat, measure
from raster.scene.graph import names
from raster.scene.primitives import cone, cube

CUBE, CONE = cube(), cone(5)


def walk(edge, above=None, path=(), shown=True):
    """Each instance's path, mesh, world matrix and visibility, by plain recursion."""
    node, path = edge.node, (*path, edge.node.name)
    world = (np.eye(4) if above is None else above) @ edge.transform @ node.transform
    shown = shown and edge.visible and node.visible
    if node.mesh:
        yield path, node.mesh, world, shown
    for below in node.edges:
        yield from walk(below, world, path, shown)


def box_round(points):
    joined = np.concatenate(points or [np.zeros((1, 3))])
    return np.array([joined.min(axis=0), joined.max(axis=0)])


def edit_at_random(rng, nodes):
    """`nodes` is in an order in which none contains an earlier one."""
    index = rng.randrange(len(nodes))
    node, action = nodes[index], rng.choice(["add", "share", "remove", "mesh", "name", *["move", "hide"] * 4])
    part = rng.choice([node, *node.edges])
    if action == "add":
        nodes.append(node.add(rng.choice([CUBE, CONE, None])))
    elif action == "share" and nodes[index + 1 :]:
        node.add(rng.choice(nodes[index + 1 :]))
    elif action == "remove" and node.edges:
        node.remove(rng.choice(node.children))
    elif action == "mesh":
        node.mesh = rng.choice([CUBE, CONE, None])
    elif action == "name":
        node.name = f"renamed {len(nodes)}"
    elif action == "move":
        place, stretch = ([rng.uniform(-2, 2) for _ in range(3)] for _ in range(2))
        part.transform = translate(*place) @ rotate(rng.uniform(0, 360), stretch) @ scale(*stretch)
    elif action == "hide":
        part.visible = rng.random() < 0.8


@pytest.mark.parametrize("seed", range(4))
def test_after_any_edits_the_arrays_agree_with_a_walk(seed, monkeypatch):
    for module in (flat, measure):
        monkeypatch.setattr(module, "BLOCK", 3)
    rng, scene = random.Random(seed), raster.Scene()
    nodes = [scene.root]
    for _ in range(12):
        nodes.append(rng.choice(nodes).add(CUBE))
    for _ in range(80):
        for _ in range(rng.randint(1, 3)):
            edit_at_random(rng, nodes)
        moment, expected = scene.flat(), list(walk(scene.root_edge))
        rows = moment.tree.instances
        assert [names(moment.tree.path(row)) for row in rows] == [path for path, *_ in expected]
        assert moment.visible[rows].tolist() == [shown for *_, shown in expected]
        assert np.allclose(moment.world[rows], np.reshape([world for *_, world, _ in expected], (-1, 4, 4)))
        drawn = [(mesh, world) for _, mesh, world, shown in expected if shown]
        boxes = [transform_points(world, list(itertools.product(*mesh.bounds.T))) for mesh, world in drawn]
        assert measure.enclosure(moment) == pytest.approx(box_round(boxes))
        triangles = [transform_points(world, mesh.vertices)[mesh.faces] for mesh, world in drawn]
        area = sum(np.linalg.norm(np.cross(*np.diff(each, axis=1).swapaxes(0, 1)), axis=1).sum() for each in triangles)
        summary = scene.summary()
        assert (summary.objects, summary.triangles) == (len(drawn), sum(map(len, triangles)))
        assert summary.area == pytest.approx(area / 2)
        assert summary.bounds == pytest.approx(box_round([each.reshape(-1, 3) for each in triangles]))


def test_moving_one_node_of_many_measures_one_block_again(monkeypatch):
    scene = raster.Scene()
    nodes = [scene.add(CUBE) for _ in range(3 * flat.BLOCK)]
    before = scene.flat()
    measure.enclosure(before)
    measured, enclose = [], measure._enclose
    monkeypatch.setattr(measure, "_enclose", lambda *given: measured.append(given[1:]) or enclose(*given))
    nodes[flat.BLOCK + 5].transform = translate(9, 0, 0)
    assert measure.enclosure(scene.flat())[1, 0] == 9.5
    assert [ids.tolist() for (ids,) in measured] == [[list(range(flat.BLOCK, 2 * flat.BLOCK))]]
    assert scene.flat().tree is before.tree
    assert measure.enclosure(before)[1, 0] == 0.5


def test_a_scene_within_others_follows_its_edits():
    part, whole = raster.Scene(), raster.Scene()
    node = part.add(CUBE)
    part.root_edge.transform = scale(2)
    left, right = (whole.add(part, translate(x, 0, 0)) for x in (-5, 5))
    assert whole.bounds()[:, 0].tolist() == [-6, 6]
    node.transform = translate(1, 0, 0)[:3]
    assert [whole.bounds(each)[0, 0] for each in (left, right)] == [-4, 6]
    assert part.bounds()[0, 0] == 1


def test_nodes_are_found_by_their_present_names():
    scene = raster.Scene()
    first, second = scene.add(CUBE), scene.add(CUBE)
    assert scene.find("cube_1") is second
    scene.remove(first)
    assert scene.add(CUBE).name == "cube_2"
    assert scene.find("cube_1") is second
    second.name = "wheel"
    assert scene.find("wheel") is second
    with pytest.raises(KeyError, match="did you mean 'wheel'"):
        scene.find("weel")
    with pytest.raises(KeyError, match="not in this scene"):
        scene.bounds(first)


def test_the_default_camera_follows_the_scene_its_up_and_the_size():
    scene = raster.Scene()
    node = scene.add(cube((9, 1, 1)))
    eyes = [scene.default_camera(size).eye for size in ((80, 60), (60, 80))]
    scene.up = (0, 0, 2)
    eyes.append(scene.default_camera((60, 80)).eye)
    node.transform = scale(2)
    assert scene.default_camera((60, 80)).eye == pytest.approx(2 * eyes[-1])
    assert len(np.unique(eyes, axis=0)) == 3
    assert scene.up.tolist() == [0, 0, 1]


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda scene: pickle.loads(pickle.dumps(scene))])
def test_a_copy_of_the_deepest_graph_is_its_own(copied):
    scene = raster.Scene()
    node = scene.root
    for _ in range(limits.NESTING - 2):
        node = node.add(None, translate(1, 0, 0))
    node.add(CUBE, name="tip")
    reach = scene.bounds()[1, 0]
    other = copied(scene)
    assert other.bounds()[1, 0] == reach
    assert not other.root.children[0].transform.flags.writeable
    other.find("tip").transform = translate(1, 0, 0)
    assert (other.bounds()[1, 0], scene.bounds()[1, 0]) == (reach + 1, reach)


def test_a_cycle_is_named_and_can_be_undone():
    scene = raster.Scene()
    node = scene.add(CUBE, name="a")
    node.add(scene.root)
    with pytest.raises(ValueError, match="scene -> a -> scene"):
        scene.summary()
    node.remove(scene.root)
    assert scene.summary().objects == 1


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda scene: scene.add(CUBE, translate(1, 2, 3).T), "transpose it"),
        (lambda scene: scene.add(CUBE, (1, 2, 3)), r"\(4, 4\) or \(3, 4\)"),
        (lambda scene: scene.add(CUBE, "wheel"), "transform must be numeric"),
        (lambda scene: scene.add(CUBE, scale(np.nan)), "finite"),
        (lambda scene: scene.add(CUBE, name=0), "name is a string"),
        (lambda scene: scene.add("a.obj"), "meshes and nodes, not str"),
        (lambda scene: scene.remove(CUBE), "not a child"),
        (lambda scene: setattr(scene.root, "mesh", "a.obj"), "raster.Mesh or None"),
        (lambda scene: setattr(scene.root, "material", raster.Material()), "no attribute 'material'"),
        (lambda scene: raster.Scene([CUBE]), "scene.add takes meshes"),
        (lambda scene: raster.Node("a", children=[CUBE]), "raster.Node, not Mesh"),
    ],
)
def test_a_mistake_names_its_cause_and_changes_nothing(mistake, message):
    scene = raster.Scene()
    with pytest.raises((TypeError, ValueError, AttributeError), match=message):
        mistake(scene)
    assert scene.summary().objects == 0


def test_walking_gives_each_instance_with_its_place_in_the_world():
    scene = raster.Scene()
    cart = scene.add(None, translate(0, 5, 0), "cart")
    wheel = cart.add(cube(), translate(1, 0, 0), "wheel")
    scene.add(wheel)
    cart.visible = False
    assert [(each.path[1:], each.id, each.visible, *each.world_transform[:2, 3]) for each in scene.walk()] == [
        ((), None, True, 0, 0),
        (("cart",), None, False, 0, 5),
        (("cart", "wheel"), 0, False, 1, 5),
        (("wheel",), 1, True, 1, 0),
    ]
    assert [(each.node, each.mesh) for each in scene.walk("cart")] == [(cart, None), (wheel, wheel.mesh)]
    assert (scene.world_transform(wheel) == translate(1, 5, 0)).all()


def test_up_may_be_named():
    assert [raster.Scene(up=name).up.tolist() for name in ("z", "-Y", "+x")] == [[0, 0, 1], [0, -1, 0], [1, 0, 0]]
    with pytest.raises(ValueError, match="an axis such as"):
        raster.Scene().up = "north"


def test_many_meshes_measure_as_each_does_alone():
    rng, scene = np.random.default_rng(3), raster.Scene()
    for number in range(40):
        # Some vertices are not used.
        mesh = raster.Mesh(rng.normal(size=(9, 3)), rng.integers(0, 9, (3, 3)))
        scene.add(mesh, rotate(9 * number, (1, 2, 3)) @ np.diag([2, 2 + number % 2, 2, 1]))
    corners = [each.mesh.vertices[each.mesh.faces] @ each.world_transform[:3, :3].T for each in list(scene.walk())[1:]]
    a, b, c = np.concatenate(corners).transpose(1, 0, 2)
    assert scene.summary().area == pytest.approx(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2)
    assert scene.bounds() == pytest.approx(np.array([np.min([a, b, c], axis=(0, 1)), np.max([a, b, c], axis=(0, 1))]))


def test_moments_share_a_lineup_until_something_else_is_shown():
    scene = raster.Scene()
    node, lineups = scene.add(cube()), []
    for name, value in (("transform", scale(2)), ("transform", scale(3)), ("visible", False)):
        setattr(node, name, value)
        lineups.append(scene.flat().lineup)
    assert lineups[0] is lineups[1] is not lineups[2]


def test_any_axis_may_be_named_and_an_offset_may_be_a_column():
    assert np.array_equal(rotate(30, "-Z"), rotate(30, (0, 0, -1)))
    assert raster.Camera.perspective((1, 2, 3), (0, 0, 0), up="z").up.tolist() == [0, 0, 1]
    assert raster.Camera.orthographic((1, 2, 3), (0, 0, 0), height=1, up="x").up.tolist() == [1, 0, 0]
    assert np.array_equal(translate([[1], [2], [3]]), translate(1, 2, 3))


def test_a_list_of_meshes_and_nodes_is_drawn_as_one_scene():
    box = raster.Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)])
    frame = raster.render([box, raster.Node("beside", box, translate(2, 0, 0))], size=32)
    assert np.unique(frame.ids).tolist() == [-1, 0, 1]
