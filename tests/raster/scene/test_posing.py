import copy
import pickle

import numpy as np
import pytest

import raster
from raster.camera.transforms import rotate, scale, translate
from raster.scene.clips import Channel, Clip, Cue
from raster.scene.flat import BLOCK
from raster.scene.graph import Skin
from raster.scene.measure import enclosure
from raster.scene.primitives import cube
from raster.scene.rig import Rig

Z = (0, 0, 1)


def turn(degrees):
    return 0, 0, np.sin(np.radians(degrees) / 2), np.cos(np.radians(degrees) / 2)


def world(scene, node, instance=0):
    flat = scene.flat()
    return flat.world[flat.tree.rows_of(node)[instance]]


def keyed(part, times, values, interpolation="linear", transform=None, **more):
    scene = raster.Scene()
    node = scene.add(cube(), transform, "box")
    scene.clips = [Clip("go", [Channel(node, part, times, values, interpolation, **more)])]
    return scene


def slider():
    return keyed("translation", [0, 2], [(0, 0, 0), (2, 0, 0)])


def arm():
    """A strip along x whose far end follows an elbow at x = 1, which turns a quarter in a second."""
    scene = raster.Scene()
    shoulder = scene.add(None, name="shoulder")
    elbow = shoulder.add(None, translate(1, 0, 0), "elbow")
    strip = raster.Mesh([(0, 0, 0), (0, 0, 1), (2, 0, 1), (2, 0, 0)], [(0, 1, 2, 3)], normals=[(0, 1, 0)] * 4)
    holder = scene.add(strip.with_rig(Rig([[0], [0], [1], [1]], [[1], [1], [2], [2]])), translate(5, 5, 5), "strip")
    holder.skin = Skin([shoulder, elbow], [np.eye(4), translate(-1, 0, 0)])
    scene.clips = [Clip("bend", [Channel(elbow, "rotation", [0, 1], [turn(0), turn(90)])])]
    return scene


@pytest.mark.parametrize(
    ("interpolation", "values", "expected"),
    [
        ("step", [1, 5], [1, 1, 1, 5, 5]),
        ("linear", [1, 5], [1, 1, 2, 5, 5]),
        # The cubic through (1, 1) and (3, 5) with slopes 2 and 10 is 2t³ − 10t² + 16t − 7.
        ("cubic", [(9, 1, 2), (10, 5, 9)], [1, 1, 1.25, 5, 5]),
    ],
)
def test_keys_are_interpolated_and_hold_outside(interpolation, values, expected):
    scene, seen = keyed("translation", [1, 3], np.multiply.outer(values, (1, 0, 0)), interpolation), []
    for seconds in (0, 1, 1.5, 3, 9):
        scene.pose("go", seconds)
        seen.append(world(scene, "box")[0, 3])
    assert seen == pytest.approx(expected)


def test_rotations_take_the_short_arc_at_an_even_speed_and_keep_the_other_parts():
    rest = translate(1, 2, 3) @ rotate(33, (1, 2, 3)) @ scale(-2, 3, 4)
    scene = keyed("rotation", [0, 1], [turn(0), np.negative(turn(160))], transform=rest)
    scene.pose(0, 0.25)
    assert world(scene, "box") == pytest.approx(translate(1, 2, 3) @ rotate(40, Z) @ scale(-2, 3, 4))


def test_matrix_keys_are_met_exactly_and_turn_between():
    sheared = rotate(170, (1, 1, 0)) @ [[-1, 0.5, 0, 1], [0, 1, 0, 2], [0, 0, 3, 3], [0, 0, 0, 1]]
    scene = keyed("matrix", [0, 1, 2], [np.eye(4), rotate(120, Z), sheared])
    for seconds, expected in ((0.5, rotate(60, Z)), (2, sheared)):
        scene.pose(0, seconds)
        assert world(scene, "box") == pytest.approx(expected)


def test_a_channel_may_repeat():
    scene = keyed("scale", [1, 3], [(1, 1, 1), (3, 1, 1)], loop=True)
    scene.pose(0, -1.5)
    assert world(scene, "box") == pytest.approx(scale(2.5, 1, 1))


def test_a_pose_lies_over_the_graph_and_under_edits():
    scene = slider()
    scene.pose(0, 1)
    scene.root.edges[0].transform = rotate(90, Z)
    assert world(scene, "box")[:3, 3] == pytest.approx((0, 1, 0))
    assert (scene.find("box").transform == np.eye(4)).all()
    scene.pose(None)
    assert world(scene, "box") == pytest.approx(rotate(90, Z))


def test_keys_show_a_hidden_node_but_not_a_hidden_edge():
    scene = keyed("visible", [0, 1], [False, True])
    scene.find("box").visible = False
    scene.pose(0, 1)
    assert scene.summary().objects == 1
    scene.root.edges[0].visible = False
    assert scene.summary().objects == 0


def test_copies_play_at_their_own_times():
    one, crowd = slider(), raster.Scene()
    holders = [crowd.add(one, time_offset=offset) for offset in (0, 0.5, 1.5)]
    crowd.pose("go", 1)
    assert [clip.name for clip in crowd.clips] == ["go"]
    assert [world(crowd, "box", at)[0, 3] for at in range(3)] == pytest.approx([1, 1.5, 0.5])
    crowd.pose("go", 0.25, holders[1])
    crowd.pose(None, node=holders[2])
    assert [world(crowd, "box", at)[0, 3] for at in range(3)] == pytest.approx([1, 0.75, 0])
    crowd.remove(*holders)
    assert crowd.clips == []


def drive(node, seconds):
    return [node], translate(seconds, 0, 0)[None], {}, {node: seconds < 5}


def test_a_driver_plays_through_cues_and_in_copies():
    scene = raster.Scene()
    box, other = scene.add(cube(), name="box"), raster.Node("original")
    inner = Clip("", (), 0, 9, driver=lambda seconds: drive(other, seconds)).retargeted({other: box})
    scene.pose(Clip(cues=[Cue(inner, speed=2, offset=1)]), 3)
    assert (world(scene, box)[0, 3], scene.summary().objects) == (7, 0)


def test_a_skin_follows_its_joints_alone():
    scene = arm()
    assert scene.bounds() == pytest.approx(np.array([(0, 0, 0), (2, 0, 1)]))
    scene.pose(0, 1)
    assert scene.bounds() == pytest.approx(np.array([(0, 0, 0), (1, 1, 1)]))
    assert scene.summary().area == pytest.approx(2**0.5)
    assert scene.flat().meshes[-1].normals[3] / 4 == pytest.approx((-1, 0, 0), abs=1e-6)


def test_dragging_a_skinned_mesh_or_the_whole_moves_it_once():
    scene = arm()
    scene.root.edges[1].transform = translate(0, 3, 0)
    scene.root_edge.transform = translate(0, 0, 7)
    assert scene.bounds()[0] == pytest.approx((0, 3, 7))


def test_each_copy_of_a_skin_has_its_own_joints_and_those_alike_share_a_shape():
    one, crowd = arm(), raster.Scene()
    holders = [crowd.add(one, translate(10.1 * at, 0, 0) @ rotate(7 * at, (1, 0, 0))) for at in range(3)]
    crowd.pose(0, 1, holders[1])
    assert [np.ptp(crowd.bounds(each)[:, 0]) for each in holders] == pytest.approx([2, 1, 2])
    assert len(set(crowd.flat().mesh)) == 2


def test_morph_targets_add_up_and_keys_replace_the_nodes_weights():
    scene = raster.Scene()
    rig = Rig(morphs=[[(1, 0, 0), (0, 0, 0)], ([1], [(0, 4, 0)])])
    node = scene.add(raster.Mesh([(0, 0, 0), (0, 0, 1)]).with_rig(rig))
    scene.flat()
    node.morph_weights = 2, 1
    assert scene.bounds()[1].tolist() == [2, 4, 1]
    scene.pose(Clip("", [Channel(node, "weights", [0, 1], [(0, 0), (1, 0.5)])]), 0.5)
    assert scene.bounds()[1].tolist() == [0.5, 1, 1]


def test_cameras_and_lights_ride_on_nodes():
    scene = slider()
    box = scene.find("box")
    box.camera, box.light = raster.Camera.perspective((0, 0, 4), (0, 0, 0)), raster.Light(position=(0, 1, 0))
    scene.viewpoints = [box]
    scene.pose(Clip("", [*scene.clips[0].channels, Channel(box, "extent", [0], [0.25])]), 1)
    assert (scene.cameras[0].eye.tolist(), scene.cameras[0].extent) == ([1, 0, 4], 0.25)
    assert [light.position for light in scene.flat().lights] == [(1, 1, 0)]
    box.visible = False
    assert scene.flat().lights == ()


def test_a_snapshot_and_its_variants_leave_each_other_and_the_scene_alone():
    scene = slider()
    still = scene.snapshot()
    later = still.posed("go", 2)
    lifted = later.moved(scene.root_edge, translate(0, 5, 0))
    scene.find("box").transform = scale(9)
    scene.look["grid"] = True
    assert [each.bounds().mean(axis=0).tolist() for each in (still, later, lifted)] == [[0, 0, 0], [2, 0, 0], [2, 5, 0]]
    assert lifted.posed(0, 1).bounds().tolist() == [[0.5, 4.5, -0.5], [1.5, 5.5, 0.5]]
    assert not still.look
    with pytest.raises(AttributeError, match="snapshot"):
        still.camera = None


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda scene: pickle.loads(pickle.dumps(scene))])
def test_a_copy_keeps_its_clips_and_its_pose(copied):
    scene = arm()
    scene.pose(0, 1)
    assert scene.bounds() == pytest.approx(copied(scene).bounds())


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: slider().pose("og"), "no clip is named 'og'.*'go'"),
        (lambda: slider().pose(1), "no clip 1"),
        (lambda: slider().pose(0, np.nan), "finite"),
        (lambda: keyed("scale", [1, 0], np.ones((2, 3))), "in order"),
        (lambda: keyed("scale", [0, 1], np.ones((2, 3)), "cubic"), "cannot have shape"),
        (lambda: keyed("scale", [0], [(np.inf, 1, 1)]), "finite"),
        (lambda: Rig([[-1]], [[1]]), "whole numbers"),
        (lambda: cube().with_rig(Rig(morphs=[([99], [(0, 0, 1)])])), "does not fit"),
        (lambda: cube().with_rig(Rig(np.zeros((99, 1)), np.ones((99, 1)))), "weights 99 vertices"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises((ValueError, LookupError), match=message):
        mistake()


def test_a_skin_with_too_few_joints_never_reaches_the_kernel():
    scene = arm()
    scene.find("strip").skin = Skin([scene.root])
    with pytest.raises(ValueError, match="follows joint 1"):
        scene.bounds()


def test_skins_of_many_sizes_are_moved_as_the_formula_says():
    rng, scene, expected = np.random.default_rng(2), raster.Scene(), []
    joints = [scene.add(None, translate(*rng.normal(size=3)) @ rotate(40 * at, (1, at, 2))) for at in range(5)]
    for count in (3, 9, 4):
        points, tangents = rng.normal(size=(count, 3)), np.column_stack([rng.normal(size=(count, 3)), -np.ones(count)])
        bones, weights = rng.integers(0, 3, (count, 2)), rng.uniform(0.1, 1, (count, 2))
        weights[-1] = 0
        node = scene.add(raster.Mesh(points, tangents=tangents).with_rig(Rig(bones, weights)))
        node.skin = Skin(chosen := rng.permutation(joints)[:3])
        blend = np.einsum("vk,vkab->vab", weights, np.array([joint.transform for joint in chosen])[bones])
        blend[-1] = np.eye(4)
        linear, shift = blend[:, :3, :3] / blend[:, 3:, 3:], blend[:, :3, 3] / blend[:, 3:, 3]
        expected += [np.einsum("vab,vb->va", linear, each) + w for each, w in ((points, shift), (tangents[:, :3], 0))]
    meshes = [each.mesh for each in scene.walk() if each.mesh]
    found = [array for mesh in meshes for array in (mesh.vertices, mesh.tangents[:, :3])]
    assert np.concatenate(found) == pytest.approx(np.concatenate(expected), abs=1e-5)


def test_the_box_that_a_frame_is_clipped_to_follows_joints_that_are_far_off_in_the_graph():
    scene = arm()
    strip = scene.find("strip")
    scene.remove(strip)
    scene.add(raster.Node(children=[raster.Node("", cube())] * 2 * BLOCK))
    scene.add(strip)
    assert enclosure(scene.flat())[1, 0] == pytest.approx(2)
    scene.find("elbow").transform = translate(8, 0, 0)
    assert enclosure(scene.flat())[1, 0] == pytest.approx(9)
