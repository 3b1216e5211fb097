import numpy as np
import pytest
import trimesh

import raster
from raster.camera.transforms import rotate, scale, translate
from raster.scene.collision import Surroundings

BALL = np.zeros((1, 3))
WALL = raster.Mesh([(0, -9, -9), (0, 9, -9), (0, 9, 9), (0, -9, 9)], [(0, 1, 2, 3)])


def around(scene, reach=(20, 20, 20), at=(0, 0, 0)):
    return Surroundings(scene.flat(), translate(*np.negative(at)), reach)


@pytest.mark.parametrize("seed", range(3))
def test_distances_agree_with_another_library_for_placed_and_deformed_meshes(seed):
    random = np.random.default_rng(seed)
    corners = (random.uniform(-4, 4, (1500, 1, 3)) + random.normal(0, 0.2, (1500, 3, 3))).reshape(-1, 3)
    first = raster.Mesh(corners + np.sin(corners[:, ::-1]), np.arange(4500).reshape(-1, 3))
    scene, placed = raster.Scene(), []
    for mesh in (first, first.with_vertices(corners)):
        matrix = translate(*random.normal(size=3)) @ rotate(70, random.normal(size=3)) @ scale(1, -2, 0.5)
        scene.add(mesh, matrix)
        placed.append(mesh.vertices @ matrix[:3, :3].T + matrix[:3, 3])
    triangles = np.reshape(placed, (-1, 3, 3))
    for point in random.uniform(-2, 2, (15, 3)):
        nearest = trimesh.triangles.closest_point(triangles, np.tile(point, (len(triangles), 1)))
        distance = np.linalg.norm(nearest - point, axis=1).min()
        near = around(scene, [1.01 * distance] * 3, point)
        assert near.touches(BALL, 1.001 * distance) and not near.touches(BALL, 0.999 * distance)
        assert len(near._triangles) < len(triangles) / 4


def test_the_floor_is_the_highest_visible_surface_below():
    scene = raster.Scene()
    slabs = [scene.add(WALL, translate(0, height, 0) @ rotate(90, (0, 0, 1))) for height in (-3, 1, 5)]
    scene.add(raster.Mesh([(0, 2, 0), (1, 2, 0), (0, 2, 1)]))
    heights, ids = around(scene).floors(np.array([(0.1, 4, 0.2), (0, 0, 0), (0, -4, 0), (10, 9, 0)]))
    assert heights.tolist() == pytest.approx([1, -3, -np.inf, -np.inf], abs=1e-5) and ids.tolist() == [1, 0, -1, -1]
    slabs[1].visible = False
    assert around(scene).floors(np.array([(0, 4, 0)]))[1].tolist() == [0]


@pytest.mark.parametrize("side", [1, -1])
def test_a_fast_ball_slides_along_a_thin_wall_from_either_side(side):
    scene = raster.Scene()
    scene.add(WALL)
    place, normals = around(scene).slid(np.array([2.0 * side, 0, 0]), np.array([-9.0 * side, 3, 0]), BALL, 0.5)
    assert place == pytest.approx((0.5 * side, 3, 0), abs=0.01) and normals[0] == pytest.approx((side, 0, 0), abs=1e-5)


def test_a_gap_too_narrow_stops_a_ball_outside_it_and_lets_out_one_inside():
    scene = raster.Scene()
    for x in (-0.3, 0.3):
        scene.add(WALL, translate(x, 0, 0))
    step = np.array([0, 0, 4.0])
    assert around(scene).slid(np.array([0, 0, -11.0]), step, BALL, 0.5)[0][2] < -9
    assert around(scene).slid(np.zeros(3), step, BALL, 0.5)[0] == pytest.approx(step)
