from dataclasses import replace

import numpy as np
import pytest

import raster
from raster.camera.transforms import scale, transform_points, translate
from raster.camera.view3d import View3D, perspective, rotate_onto_axes, rotate_x, rotate_y, rotate_z, shear_z
from raster.scene.primitives import cube

SIZE = (100, 100)
VIEW = View3D(vrp=(0.5, 0.5, -2), vpn=(0, 0, 1), vup=(0, 1, 0), d=2, du=1, dv=1, front=0, back=10)
PUBLISHED = {
    (0, 0, 0): (75, 75),
    (1, 0, 0): (25, 75),
    (1, 1, 0): (25, 25),
    (0, 1, 0): (75, 25),
    (0, 0, 1): (70, 70),
    (1, 0, 1): (30, 70),
    (1, 1, 1): (30, 30),
    (0, 1, 1): (70, 30),
}
CORNERS, PIXELS = np.array(list(PUBLISHED)), np.array(list(PUBLISHED.values()))


def drawn(view, transform=None):
    scene = raster.Scene()
    scene.add(None, transform).add(cube(), translate(0.5, 0.5, 0.5))
    return raster.render(scene, view.camera, size=SIZE, samples=1, cull="none")


def box(frame):
    rows, columns = np.nonzero(frame.ids >= 0)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def width(view):
    return np.ptp(view.project(CORNERS, SIZE)[:, 0])


def test_the_corners_land_on_the_published_pixels():
    assert VIEW.project(CORNERS, SIZE) == pytest.approx(PIXELS)
    assert VIEW.camera.project(CORNERS, SIZE) == pytest.approx(PIXELS)
    assert box(drawn(VIEW)) == (25, 25, 75, 75)


def test_each_step_does_what_it_says():
    steps = VIEW.steps(SIZE)
    far_corner = (0.5 + 3, 0.5 + 3, 8)
    places = [transform_points(step.so_far, far_corner) for step in steps]
    expected = [(3, 3, 10), (3, 3, 10), (3, 3, 12), (1, 1, 1), (1 / 6,) * 3, (-50, -50, 1 / 6), (0, 0, 1 / 6)]
    assert np.array(places) == pytest.approx(np.array(expected))
    assert np.linalg.multi_dot([step.matrix for step in reversed(steps)]) == pytest.approx(VIEW.matrix(SIZE))


@pytest.mark.parametrize("seed", range(20))
def test_the_matrix_agrees_with_the_camera(seed):
    random = np.random.default_rng(seed)
    view = View3D(*random.normal(size=(3, 3)), *random.uniform(0.2, 5, 3), 0, 20)
    points = view.camera.target + random.normal(size=(30, 3)) + 8 * view.vpn / np.linalg.norm(view.vpn)
    assert view.project(points, (320, 200)) == pytest.approx(view.camera.project(points, (320, 200)))


def test_a_farther_centre_of_projection_makes_the_cube_bigger_and_in_the_end_parallel():
    widths = [width(replace(VIEW, d=d)) for d in (0.5, 1, 2, 4, 8)]
    assert (np.diff(widths) > 0).all()
    assert replace(VIEW, d=1e7).project(CORNERS, SIZE) == pytest.approx(100 - 100 * CORNERS[:, :2], abs=1e-3)


def test_vup_turns_the_picture_about_its_centre():
    turned = replace(VIEW, vup=rotate_z(30)[:3, 1]).project(CORNERS, SIZE)
    assert (turned - 50) @ (1, 1j) == pytest.approx((PIXELS - 50) @ (1, 1j) * np.exp(-1j * np.radians(30)))


def test_a_larger_window_makes_the_cube_smaller():
    assert [width(replace(VIEW, du=side, dv=side)) for side in (0.5, 1, 2)] == pytest.approx([100, 50, 25])


def test_the_dolly_zoom_holds_the_near_face():
    assert [width(replace(VIEW, d=d, du=2 * d / (d + 2), dv=2 * d / (d + 2))) for d in (1, 9)] == pytest.approx(
        [50, 50]
    )


def test_front_and_back_count_from_the_vrp():
    assert drawn(VIEW).depth[50, 50] == pytest.approx(4)
    assert drawn(replace(VIEW, front=2.5)).depth[50, 50] == pytest.approx(5)
    assert drawn(replace(VIEW, front=2.2, back=2.8)).ids[50, 50] == -1
    assert drawn(replace(VIEW, front=2.2, back=2.8)).ids.max() == 0
    assert drawn(replace(VIEW, back=1.9)).ids.max() == -1


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        (rotate_x(90), (1, -4, 2)),
        (rotate_y(90), (4, 2, -1)),
        (rotate_z(90), (-2, 1, 4)),
        (rotate_onto_axes((0, 1, 0), (0, 0, 1), (1, 0, 0)), (2, 4, 1)),
        (shear_z(0.5, -1), (3, -2, 4)),
        (perspective(2), (0.5, 1, 2)),
    ],
)
def test_transforms(matrix, expected):
    assert transform_points(matrix, (1, 2, 4)) == pytest.approx(expected)


@pytest.mark.parametrize(
    "matrix", [shear_z(0.8, 0.3) @ scale(0.7), translate(0.2, 0.2, -2) @ perspective(2) @ translate(-0.3, 0, 3)]
)
def test_transforms_hold_in_the_scene_graph(matrix):
    pixels = VIEW.project(transform_points(matrix, CORNERS), SIZE)
    assert box(drawn(VIEW, matrix)) == pytest.approx((*pixels.min(axis=0), *pixels.max(axis=0)), abs=0.51)
