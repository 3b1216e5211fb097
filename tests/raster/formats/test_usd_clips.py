"""USD: time samples, skeletons and blend shapes."""

import numpy as np
import pytest

from tests.raster.formats.usd_writer import POINTS, mesh, stage

pytest.importorskip("pxr")
CLOCK = "startTimeCode = 10\nendTimeCode = 30\ntimeCodesPerSecond = 10"


def shifted(x):
    return f"((1,0,0,0), (0,1,0,0), (0,0,1,0), ({x},0,0,1))"


@pytest.fixture
def playing(opened):
    return lambda *prims, **more: opened("a.usda", stage(*prims, about=CLOCK), **more)


def widths(scene, *times):
    """The least and the greatest x at each time."""
    found = []
    for seconds in times:
        scene.pose(0, seconds)
        found += scene.bounds()[:, 0].tolist()
    return pytest.approx(found, abs=1e-3)


def test_a_turn_goes_the_long_way_on_the_stages_clock(playing):
    scene = playing(
        mesh('float xformOp:rotateZ.timeSamples = {10: 0, 30: 360}\nuniform token[] xformOpOrder = ["xformOp:rotateZ"]')
    )
    assert [(clip.start, clip.end) for clip in scene.clips] == [(1, 3)]
    assert widths(scene, 0, 1.25, 2) == [0, 1, -(0.5**0.5), 0.5**0.5, -1, 0]


def test_visibility(playing):
    scene = playing(mesh('token visibility.timeSamples = {10: "invisible", 20: "inherited"}'))
    assert scene.summary().objects == 0
    scene.pose(0, 2)
    assert scene.summary().objects == 1


def test_points_with_time_samples(playing):
    def moving(last):
        return mesh(f"point3f[] points.timeSamples = {{10: {POINTS}, 20: {POINTS.replace('1', '3')}, 30: {last}}}")

    assert widths(playing(moving(POINTS)), 1.5, 2, 2.75) == [0, 2, 0, 3, 0, 1.5]
    assert not playing(moving("[(0,0,0)]"), warns=["its number of points changes"]).clips


def test_instances_move(playing):
    lists = "rel prototypes = </crowd/part>\nint[] protoIndices = [0, 0]"
    lists += "\npoint3f[] positions.timeSamples = {10: [(0,0,0), (1,0,0)], 30: [(-4,0,0), (9,0,0)]}"
    assert widths(playing(f'def PointInstancer "crowd" {{\n{lists}\n{mesh()}\n}}'), 2) == [-2, 6]


def rigged(own, animation):
    return f"""def SkelRoot "root" {{
        rel skel:skeleton = </root/bones>\nrel skel:animationSource = </root/move>
        {mesh(own)}
        def Skeleton "bones" {{
            uniform token[] joints = ["hip", "hip/knee"]\ntoken visibility = "invisible"
            uniform matrix4d[] bindTransforms = [{shifted(1)}, {shifted(3)}]
            uniform matrix4d[] restTransforms = [{shifted(1)}, {shifted(2)}]
        }}
        def SkelAnimation "move" {{\n{animation}\n}}
    }}"""


KNEE = f"""uniform token[] joints = ["hip/knee"]\nhalf3[] scales = [(1,1,1)]
    float3[] translations.timeSamples = {{10: [(2,0,0)], 20: [(6,0,0)]}}
    quatf[] rotations.timeSamples = {{20: [(1,0,0,0)], 30: [({np.cos(np.pi / 2)},0,0,1)]}}"""


def test_a_skin_with_its_own_order_of_joints(playing):
    own = f"""uniform token[] skel:joints = ["hip/knee", "hip"]\nmatrix4d primvars:skel:geomBindTransform = {shifted(1)}
        int[] primvars:skel:jointIndices = [1,0, 0,1, 0,1, 1,0] (\nelementSize = 2\ninterpolation = "vertex"\n)
        float[] primvars:skel:jointWeights = [1,0, .5,.5, .5,.5, 1,0] (\nelementSize = 2\ninterpolation = "vertex"\n)"""
    assert widths(playing(rigged(own, KNEE)), 1, 2) == [1, 2, 1, 4]


def test_a_mesh_that_follows_one_joint(playing):
    own = "int[] primvars:skel:jointIndices = [1]\nfloat[] primvars:skel:jointWeights = [1]"
    assert widths(playing(rigged(own, KNEE)), 1.5, 3) == [2, 3, 9, 10]


def test_a_blend_shape_with_an_in_between(playing):
    own = """uniform token[] skel:blendShapes = ["wide"]\nrel skel:blendShapeTargets = </root/part/shape>
        def BlendShape "shape" {
            uniform int[] pointIndices = [0]\nuniform vector3f[] offsets = [(-6,0,0)]
            uniform point3f[] inbetweens:half = [(-4,0,0)] (weight = 0.5)
        }"""
    animation = 'uniform token[] blendShapes = ["other", "wide"]'
    animation += "\nfloat[] blendShapeWeights.timeSamples = {10: [1, 0], 30: [0, 1]}"
    assert widths(playing(rigged(own, animation)), 1.5, 2, 2.5) == [-2, 1, -4, 1, -5, 1]
