"""FBX: skins, blend shapes and clips."""

import pickle

import numpy as np
import pytest

from raster.camera.transforms import rotate, translate
from raster.errors import ModelWarning
from tests.raster.formats.fbx_writer import (
    CONSTANT,
    CUBIC,
    FORMS,
    LINEAR,
    USER,
    File,
    Letter,
    bind,
    old_curve,
    shape,
    take,
)

TCB, TIME_INDEPENDENT, NO_OVERSHOOT, WEIGHTED = 0x200, 0x2000, 0x4000, 0x3000000


def left_edges(scene, *times):
    found = []
    for seconds in times:
        scene.pose(0, seconds)
        found.append(scene.bounds()[0, 0])
    return pytest.approx(found, abs=1e-3)


def sliding(keys, binary=True, **curve):
    model, _ = (file := File(binary=binary)).mesh(Lcl_Translation=(0, 7, 0))
    stack, base = file.clip("slide", 0.5, 2)
    file.curve(base, model, "Lcl Translation", keys, **curve)
    return file, model, stack


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_skin_starts_in_its_joints_pose(opened, form):
    file = File(**form)
    _, geometry = file.mesh(GeometricTranslation=(0, 0, 1), Lcl_Translation=(-3, 0, 0))
    joint = file.add("Model", "joint", "LimbNode", Lcl_Translation=(0, 5, 0))
    # The points with no weight stay with the model. The others' weights count as whole.
    bind(file, geometry, (joint, [2, 3, 99], [0.5, 1, 1], translate(0, -1, 0)))
    assert opened("a.fbx", bytes(file)).bounds().tolist() == [[-3, 0, 1], [1, 5, 1]]


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize(
    ("curve", "values"),
    [
        ({"flags": LINEAR}, [0, 1, 2, 5, 8]),
        ({"flags": CONSTANT}, [0, 0, 2, 2, 8]),
        ({"flags": CONSTANT | 0x100}, [0, 2, 2, 8, 8]),
        # Halfway along a Hermite span is the mean, plus an eighth of the difference between its slopes.
        ({"flags": USER, "tangents": (4, -4, 0, 0)}, [0, 2, 2, 6, 8]),
        ({"flags": CUBIC | TIME_INDEPENDENT}, [0, 1 + (2 - 4) / 8, 2, 5 + (4 - 6) / 8, 8]),
        ({"flags": CUBIC | TIME_INDEPENDENT | NO_OVERSHOOT}, [0, 1 - 4 / 8, 2, 5 + 4 / 8, 8]),
        ({"flags": CUBIC | TCB, "tangents": (0.5, 0, 0.0, 0)}, [0, 1 + (1 - 2) / 8, 2, 5 + (2 - 3) / 8, 8]),
    ],
)
def test_interpolation(opened, curve, values, binary):
    scene = opened("a.fbx", bytes(sliding({0: 0, 1: 2, 2: 8}, binary, **curve)[0]))
    assert [(clip.name, clip.start, clip.end) for clip in scene.clips] == [("slide", 0.5, 2)]
    assert left_edges(scene, -1, 0.5, 1, 1.5, 9) == values and scene.bounds()[0, 1] == 7


def test_weighted_tangents(opened):
    file, _, _ = sliding({0: 0, 1: 8}, flags=USER | WEIGHTED, tangents=(0, 0, 1000 << 16 | 9000, 0))
    # The Bézier's middle: its control points are at 0.9 s.
    assert left_edges(opened("a.fbx", bytes(file)), (0 + 3 * 0.9 + 3 * 0.9 + 1) / 8) == [4]


@pytest.mark.parametrize(
    ("mode", "values"), [("C", [0, 4]), ("R", [3, 1]), ("M", [1, 3]), ("A", [-1, 5]), ("K", [-1, 5])]
)
def test_curves_go_on_past_their_ends(opened, mode, values):
    ends = [(f"{end}-Extrapolation", [("Type", Letter(mode)), ("Repetition", -1)]) for end in ("Pre", "Post")]
    file, _, _ = sliding({0: 0, 1: 4}, binary=False, records=ends)
    assert left_edges(opened("a.fbx", bytes(file)), -0.25, 1.25) == values


@pytest.mark.parametrize(("mode", "expected"), [(0, 4 + 8 / 4), (1, 8), (2, 4 * 3 / 4 + 8 / 4)])
def test_layers(opened, mode, expected):
    file, model, stack = sliding({0: 4})
    file.curve(file.add("AnimationLayer", "", into=stack, BlendMode=mode, Weight=25), model, "Lcl Translation", {0: 8})
    assert left_edges(opened("a.fbx", bytes(file)), 1) == [expected]


def test_added_rotations_compose(opened):
    model, _ = (file := File()).mesh()
    stack, base = file.clip("turn")
    file.curve(base, model, "Lcl Rotation", {0: 90}, "X")
    file.curve(file.add("AnimationLayer", "", into=stack, Weight=50), model, "Lcl Rotation", {0: 120}, "Z")
    (scene := opened("a.fbx", bytes(file))).pose(0, 0)
    assert np.allclose(scene.flat().world[1], rotate(90, (1, 0, 0)) @ rotate(60, (0, 0, 1)))


def test_euler_curves_turn_the_long_way(opened):
    model, _ = (file := File()).mesh()
    file.curve(file.clip("spin")[1], model, "Lcl Rotation", {0: 0, 1: 360}, "Z")
    assert left_edges(opened("a.fbx", bytes(file)), 0.5) == [-1]


def test_a_child_makes_up_for_its_parents_growth(opened):
    file = File()
    parent = file.add("Model", "parent")
    file.mesh(into=parent, InheritType=2, Lcl_Translation=(1, 0, 0))
    file.curve(file.clip("grow")[1], parent, "Lcl Scaling", {0: 1, 1: 3})
    (scene := opened("a.fbx", bytes(file))).pose(0, 1)
    assert scene.bounds()[:, 0] == pytest.approx([3, 4])


def test_a_motion_with_no_mesh_shows_its_skeleton(opened):
    file = File()
    hip = file.add("Model", "hip", "LimbNode", Lcl_Translation=(5, 0, 0))
    file.add("Model", "knee", "LimbNode", into=hip, Lcl_Translation=(0, 2, 0))
    file.curve(file.clip("kick")[1], hip, "Lcl Rotation", {0: 0, 1: 90}, "Z")
    scene = opened("a.fbx", bytes(file))
    assert scene.summary().lines == 1 and left_edges(scene, 0, 1) == [5, 3]


def test_visibility(opened):
    model, _ = (file := File()).mesh(Lcl_Translation=(-2, 0, 0), Visibility=0)
    file.mesh("other")
    file.curve(file.clip("blink")[1], model, "Visibility", {0: 1, 1: 0}, "Visibility", CONSTANT)
    assert left_edges(opened("a.fbx", bytes(file)), 0.5, 1) == [-2, 0]


def test_in_betweens(opened):
    _, geometry = (file := File()).mesh()
    shapes = file.add("Deformer", "", "BlendShape", into=geometry)
    stops = "FullWeights", np.array([50.0, 100.0])
    slider = file.add("Deformer", "", "BlendShapeChannel", stops, into=shapes, DeformPercent=25)
    for reach in (-4, -6):
        file.add("Geometry", "", "Shape", *shape([0], [(reach, 0, 0)]), into=slider)
    file.curve(file.clip("smile")[1], slider, "DeformPercent", {0: 0, 2: 200}, "DeformPercent")
    scene = opened("a.fbx", bytes(file))
    assert scene.bounds()[0, 0] == -2 and left_edges(scene, 0, 0.5, 0.75, 1, 1.5) == [0, -4, -5, -6, -8]


@pytest.mark.parametrize("binary", [True, False])
def test_takes(opened, binary):
    model, _ = (file := File(6100, binary)).mesh(records=[("Shape", "wide", list(shape([0], [(-1, 0, 0)])))])
    slide = "Channel", "T", [old_curve("X", "0,0,L;1,2,U,s,4,-4,n;2,8,C,s;3,9,U,a,n")]
    take(file, "go", model, ("Channel", "Transform", [slide]), old_curve("wide", "3,0,L;4,100,L"))
    scene = opened("a.fbx", bytes(file))
    assert [(clip.name, clip.end) for clip in scene.clips] == [("go", 1)]
    assert left_edges(scene, 0.5, 1.5, 2.5, 3.5) == [1, 6, 8, 8.5]


def test_an_empty_stack_is_no_clip_and_one_with_no_span_has_its_keys(opened):
    model, _ = (file := File()).mesh()
    file.clip("Take 001")
    file.curve(file.clip("walk", 0, 0)[1], model, "Lcl Translation", {1: 0, 3: 1})
    assert [(clip.name, clip.start, clip.end) for clip in opened("a.fbx", bytes(file)).clips] == [("walk", 1, 3)]


def test_a_pickled_scene_plays_without_its_file(opened):
    pickled = pickle.dumps(opened("a.fbx", bytes(sliding({0: 0, 1: 2})[0])))
    assert b"Kaydara" not in pickled and left_edges(pickle.loads(pickled), 0.5) == [1]


def test_a_damaged_curve_is_a_warning_when_it_plays(opened):
    scene = opened("a.fbx", bytes(sliding({0: 3, 1: np.nan})[0]))
    with pytest.warns(ModelWarning, match="the clip 'slide' is left out: a key is not finite"):
        assert left_edges(scene, 0.5) == [0]
