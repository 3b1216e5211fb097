import gc
import weakref

import numpy as np
import pytest

import raster
from raster.camera.transforms import rotate, transform_points, translate
from raster.pipeline.prepare import block
from raster.pipeline.prepare.geometry import geometries_of
from raster.scene.primitives import cube, cylinder, sphere, torus
from tests.raster.scene.test_posing import arm

CAMERA = raster.Camera.perspective((1, 2, 4), (0, 0, 0))
FRONT = raster.Camera.orthographic((0, 0, 9), (0, 0, 0), height=2)
TURN = translate(0.1, 0, 0) @ rotate(70, (1, 2, 3))


def frame_of(subject, camera=CAMERA, **options):
    return raster.render(subject, camera, size=(64, 64), **options)


def bare(mesh, **options):
    return raster.Mesh(mesh.vertices, mesh.faces, **options)


def assert_alike(frame, other):
    both = (frame.ids >= 0) & (other.ids >= 0)
    assert both.sum() > 100
    assert ((frame.ids >= 0) != (other.ids >= 0)).sum() <= 2
    assert (abs(frame.normals - other.normals).max(axis=2)[both] > 0.02).sum() <= 2


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("mesh", [bare(cylinder()), bare(torus()), cube()])
def test_moved_vertices_are_drawn_as_a_moved_node_is(mesh, threads, monkeypatch):
    monkeypatch.setattr("raster.pipeline.prepare.geometry.FACES_PER_THREAD", 3)
    moved = mesh.with_vertices(transform_points(TURN, mesh.vertices))
    assert_alike(frame_of(moved, threads=threads), frame_of(raster.Node("", mesh, TURN)))


def hinge(degrees):
    reach, rise = np.cos(np.radians(degrees / 2)), -np.sin(np.radians(degrees / 2))
    return [(x * reach, y, abs(x) * rise) for x in (-1, 0, 1) for y in (-1, 1)]


@pytest.mark.parametrize(("first", "then", "expected"), [(10, 90, 0), (90, 20, np.sin(np.radians(10)))])
def test_creases_stay_those_of_the_first_pose(first, then, expected):
    mesh = raster.Mesh(hinge(first), [(0, 2, 3, 1), (2, 4, 5, 3)]).with_vertices(hinge(then))
    assert frame_of(mesh, FRONT).normals[32, 32, 0] == pytest.approx(expected, abs=0.03)


def test_the_first_poses_own_normals_tell_its_creases():
    rounded = raster.Mesh(hinge(90), [(0, 2, 3, 1), (2, 4, 5, 3)], normals=np.add(hinge(90), (0, 0, 1)) * (1, 0, 1))
    assert frame_of(rounded.with_vertices(hinge(80)), FRONT).normals[32, 32, 0] == pytest.approx(0, abs=0.03)


def test_vertices_that_met_in_the_first_pose_can_part():
    corners = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 0), (0, 1, 0), (-1, 0, 0)], float)
    apart, faces = corners - np.repeat([(0, 0, 0), (0, 1, 0)], 3, axis=0), [(0, 1, 2), (3, 4, 5)]
    for first in (corners, 0 * corners):
        assert_alike(frame_of(raster.Mesh(first, faces).with_vertices(apart)), frame_of(raster.Mesh(apart, faces)))


def test_a_solid_that_turns_partly_inside_out_keeps_its_faces():
    ball = bare(sphere())
    x, y, z = ball.vertices.T
    # Its volume is still positive.
    pinched = ball.with_vertices(np.column_stack([x, y, z * np.clip(-8 * x + 1, -1, 1)]))
    assert_alike(frame_of(pinched, FRONT), frame_of(pinched, FRONT, cull="none"))
    assert (frame_of(pinched, FRONT).depth == frame_of(pinched, FRONT, cull="none").depth).all()


def test_new_vertices_and_colours_repeat_neither_the_layout_nor_the_topology(monkeypatch):
    found = []
    monkeypatch.setattr(block, "find_topology", lambda *a, f=block.find_topology, **k: found.append(1) or f(*a, **k))
    scene = raster.Scene()
    node = scene.add(bare(cube(), colors=np.zeros((24, 3))))
    tree = scene.flat().tree
    for step in (1, 2, 3):
        node.mesh = node.mesh.with_vertices(node.mesh.vertices * 1.1).with_colors(np.full((24, 3), 60 * step))
        assert frame_of(scene, shading="unlit").color[32, 32, 0] == 60 * step
    assert (scene.flat().tree, len(found)) == (tree, 2)
    assert scene.bounds()[1] == pytest.approx([0.5 * 1.1**3] * 3)
    node.mesh = node.mesh.with_colors(np.tile((255, 255, 255, 0), (24, 1)))
    assert frame_of(scene, background="black").color[32, 32, 0] == 0


def test_past_poses_are_freed_at_once():
    scene, mesh = raster.Scene(), bare(cube())
    node, arrays = scene.add(mesh), []
    frame_of(scene)
    gc.disable()
    try:
        for step in range(1, 5):
            node.mesh = node.mesh.with_vertices(mesh.vertices * step)
            frame_of(scene)
            arrays.append(weakref.ref(geometries_of(scene.flat()).blocks[-1]))
        assert [each() is None for each in arrays[:2]] == [True, True]
    finally:
        gc.enable()


def test_what_a_frame_tells_follows_the_pose():
    scene, camera = arm(), raster.Camera.orthographic((0.5, 9, 0.5), (0.5, 0, 0.5), height=4)
    rest = frame_of(scene, camera)
    scene.pose(0, 1)
    frame, strip = frame_of(scene, camera), scene.find("strip").mesh
    x = (np.arange(64)[frame.mask("strip")[32]] - 31.5) / 16 + 0.5
    assert (len(x), rest.mask("strip")[32].sum()) == (16, 32)
    assert frame.depth[32, 24:40] == pytest.approx(9 - x, abs=1e-3)
    assert frame.interpolate(strip, strip.vertices[:, 0])[32, 24:40] == pytest.approx(2 * x, abs=1e-3)
    assert frame.inspect(32, 32).screen[:, 0].max() == pytest.approx(40)
    assert raster.pick(scene, camera, (64, 64), (50, 32)) == []


def test_shadows_follow_new_vertices():
    def picture(scene):
        return frame_of(scene, shadows=True, ground=True).color.astype(int)

    mesh, scene = bare(cube()), raster.Scene()
    node = scene.add(mesh)
    picture(scene)
    node.mesh = mesh.with_vertices(mesh.vertices * (0.3, 1, 2))
    assert abs(picture(scene) - picture(bare(node.mesh))).max() <= 2


@pytest.mark.parametrize("options", [{}, {"edges": True}, {"shading": "unlit"}])
def test_meshes_prepared_together_are_drawn_as_they_are_alone(options):
    def parts():
        rng = np.random.default_rng(5)
        for number in range(24):
            solid = (cube, torus, cylinder)[number % 3]()
            vertices = solid.vertices * rng.uniform(0.1, 0.5) + rng.uniform(-0.7, 0.7, 3) * (number > 2)
            faces = (solid.faces, solid.faces[:, ::-1], solid.faces[:, :2], None, [(0, 1, 2, 3)])[number % 5]
            colors = rng.uniform(size=(len(vertices if faces is None else faces), 3))
            yield raster.Mesh(vertices, faces, face_colors=colors)

    together, alone = (raster.Node(children=[raster.Node("", mesh) for mesh in parts()]) for _ in range(2))
    for child in alone.children:
        frame_of(child)
    assert (frame_of(together, **options).color == frame_of(alone, **options).color).all()


@pytest.mark.parametrize("crease_angle", [40, 180])
def test_the_two_sides_of_a_curved_sheet_keep_their_own_normals(crease_angle):
    one_side = [(0, 2, 3), (0, 3, 1), (2, 4, 5), (2, 5, 3)]
    sheet = raster.Mesh(hinge(30), [*one_side, *np.fliplr(one_side)], crease_angle=crease_angle)
    assert_alike(frame_of(sheet, FRONT), frame_of(raster.Mesh(hinge(30), one_side), FRONT))


def test_an_unused_vertex_that_is_not_finite_is_welded_to_nothing():
    mesh = raster.Mesh([(np.nan, 0, 0), (0, 0, 0), (1, 0, 0), (0, 1, 0)], [(1, 2, 3)])
    assert frame_of(mesh, FRONT).ids[24, 40] == 0


def test_joints_that_throw_every_vertex_out_of_range_leave_the_bind_pose():
    scene = arm()
    scene.find("shoulder").transform = translate(1e300, 0, 0)
    with pytest.warns(raster.ModelWarning, match="not finite"):
        assert frame_of(scene, None).mask("strip").any()
